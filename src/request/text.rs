//! A request as the model reads it: every tool, system block and message, in order, as plain text.

use serde_json::Value;

use super::{Request, blocks, text_of};

pub fn render(request: &Request) -> String {
    let tools = request.tools().iter().map(|tool| {
        let name = tool["name"].as_str().unwrap_or_default();
        let description = tool["description"].as_str().unwrap_or_default();
        format!("=== tool {name}\n{description}\n{}\n", tool["input_schema"])
    });
    let system = request.system().iter().map(|block| format!("=== system\n{}\n", of_block(block)));
    let messages = request.messages().iter().map(|message| {
        let content: Vec<String> = blocks(message.get("content")).iter().map(of_block).collect();
        format!("=== {} message\n{}\n", message["role"].as_str().unwrap_or("?"), content.join("\n"))
    });
    tools.chain(system).chain(messages).collect()
}

pub fn of_block(block: &Value) -> String {
    text_of(block).map_or_else(|| block.to_string(), str::to_owned)
}

//! Text that 0.2.0 delivered late is a part of its own, wherever in a message it stands.

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::snapshots::inputs::{message, text};

fn delivery(source: &str) -> String {
    format!(
        "<postponed from=\"{source}\">\nThis belongs to the sky:\nFly.\n\n# Environment\nLand.\n</postponed>"
    )
}

fn inspect(home: &Scratch, messages: &[Value]) -> Value {
    home.write("body.json", json!({"model": "m", "messages": messages}).to_string());
    home.trimtab(&["inspect", "body.json", "--json"]).ok().json()
}

/// Each as its kind and its name, in the order of the alphabet.
fn parts(messages: &[Value]) -> Vec<String> {
    let report = inspect(&Scratch::new(), messages);
    let parts = report["parts"].as_array().unwrap().iter().filter(|part| part["kind"] != "framing");
    let mut names: Vec<_> = parts
        .map(|part| {
            format!("{} {}", part["kind"].as_str().unwrap(), part["name"].as_str().unwrap())
        })
        .collect();
    names.sort();
    names
}

fn result(content: &str) -> [Value; 2] {
    let call = json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "1", "content": [text(content)]});
    [json!({"role": "assistant", "content": [call]}), json!({"role": "user", "content": [result]})]
}

#[test]
fn in_a_reminder_or_a_system_message() {
    let both = format!("A hook says: {}\n{}", delivery("tool:Bash"), delivery("mcp:sky"));
    let expected = ["postponed mcp:sky", "postponed tool:Bash"];
    let reminder = format!("<system-reminder>\n{both}\n</system-reminder>\n");
    assert_eq!(parts(&[message("user", &reminder)]), expected);
    assert_eq!(parts(&[message("system", &both)]), expected);

    let among_others = format!("Today's date is fine.\n\n{both}\n\nYou are powered by wind.");
    let others = ["reminder date", "reminder model"];
    assert_eq!(parts(&[message("system", &among_others)]), [expected, others].concat());
}

#[test]
fn in_the_result_of_a_refused_call() {
    let refusal = format!("Not yet.\n\n{}", delivery("tool:Bash"));
    assert_eq!(
        parts(&result(&refusal)),
        ["history tool calls", "postponed tool:Bash", "tool_result Bash"]
    );
}

#[test]
fn a_mention_of_the_tag_stays_what_it_is() {
    let torn = delivery("tool:Bash").replace("</postponed>", "");
    for mention in ["<postponed from=\"x\">\nA comment.\n</postponed>", "<postponed from=\"", &torn]
    {
        assert_eq!(parts(&result(mention)), ["history tool calls", "tool_result Bash"]);
    }
}

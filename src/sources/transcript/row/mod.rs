//! The format of a transcript's rows. No other module names a row's keys or types.
//!
//! The format is internal to Claude Code, so unknown rows and keys are ignored. There are two ways
//! to read a row: [`RowSummary`] for the scan of a whole history, and [`Row`] for everything else.

mod content;
mod summary;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::content::{AttachmentSummary, ContentBlock, SkimmedText};
pub use self::summary::{MessageSummary, RowSummary};
use super::records;
use crate::cache::host_count::{HostCount, ModelCount, Used};
use crate::policy::prompts::prompt;
use crate::request::origin::{Class, Mode, Origin};
use crate::request::usage::Usage;
use crate::request::{Request, blocks, parts};
use crate::support::error::Result;
use crate::support::files;
use crate::support::text::without_bom;

/// The model of a reply that Claude Code wrote itself, such as an error message.
const SYNTHETIC_MODEL: &str = "<synthetic>";
const COMPACT_BOUNDARY: &str = "compact_boundary";
const SHAPE_TYPE: &str = "api-request-shape";
const PROMPT_SNAPSHOT: &str = "prompt_snapshot";
const QUEUED_PROMPT: &str = "queued_command";
const TOOL_CALL: &str = "tool_use";
const TOOL_RESULT: &str = "tool_result";
/// Attachments and notices that come with nearly every turn, or that the model never sees.
const ROUTINE_ROWS: [&str; 5] = [
    "total_tokens_reminder",
    PROMPT_SNAPSHOT,
    "turn_duration",
    "stop_hook_summary",
    "local_command",
];
const COMMAND_TAG: &str = "<command-name>";
/// How the texts start that Claude Code itself puts in the user's rows.
const OWN_TAGS: [&str; 5] = ["<system-reminder>", "<local-command-", "<ide_", "<bash-", "<task-"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    /// A prompt or a tool result.
    User,
    /// A part of a reply. The rows of one reply share its message id.
    Assistant,
    /// Text that Claude Code added to the conversation, such as a reminder or a listing.
    Attachment,
    /// A note of Claude Code's own, such as the mark of a compaction.
    System,
    /// A request as it was sent. See [`RequestRow`].
    Request,
    /// The tools and system prompt that many requests share.
    Shape,
    /// A message of a request that no other row holds.
    Blob,
    /// A name for the conversation.
    Title,
    /// Claude Code's own count of what the conversation has cost so far.
    Cost,
    /// News of a running tool or subagent.
    Progress,
    Other,
}

/// Where a title comes from. The later ones say more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TitleSource {
    Command,
    Prompt,
    Summary,
    Generated,
    User,
}

impl RowKind {
    fn from_name(name: Option<&str>) -> Self {
        match name {
            Some("user") => Self::User,
            Some("assistant") => Self::Assistant,
            Some("attachment") => Self::Attachment,
            Some("system") => Self::System,
            Some("api-request") => Self::Request,
            Some(SHAPE_TYPE) => Self::Shape,
            Some("api-request-blob") => Self::Blob,
            Some("custom-title" | "ai-title" | "summary") => Self::Title,
            Some("cost-state") => Self::Cost,
            Some("progress") => Self::Progress,
            _ => Self::Other,
        }
    }
}

/// A whole row. Each field is read when asked for, so one of the wrong type loses only itself.
pub struct Row(Value);

/// A request's tools and system prompt. Either may be missing.
#[derive(Default)]
pub struct Shape {
    pub tools: Option<Value>,
    pub system: Option<Value>,
}

/// Something that the model or the user invoked.
pub enum Invocation<'a> {
    Tool {
        name: &'a str,
        input: &'a Value,
    },
    /// A slash command that the user typed.
    Command {
        name: &'a str,
    },
}

/// Something that happened between two requests.
pub enum RowEvent<'a> {
    Prompt,
    Command(&'a str),
    ToolCall(&'a str),
    ToolResult,
    Image,
    Attachment(&'a str),
    /// A row that Claude Code writes for the user, and not for the model.
    Notice(&'a str),
    ApiError,
}

/// Calls `visit` for each row of a file, and returns how many lines were damaged.
pub fn read_each(path: &Path, mut visit: impl FnMut(Row) -> ControlFlow<()>) -> Result<usize> {
    records::each(fs_err::File::open(path)?, |record| Row::parse(record.bytes).map(&mut visit))
}

impl Row {
    pub fn parse(line: &[u8]) -> Option<Self> {
        records::parse(line).map(Self)
    }

    pub fn kind(&self) -> RowKind {
        RowKind::from_name(self.0["type"].as_str())
    }

    /// Tells a row from any other JSON object.
    pub fn has_transcript_keys(&self) -> bool {
        self.0["type"].is_string() && self.0.get("sessionId").is_some()
    }

    pub fn timestamp(&self) -> Option<&str> {
        self.0["timestamp"].as_str()
    }

    /// Whether the row is a subagent's. Old transcripts hold those in the conversation's own file.
    pub fn is_sidechain(&self) -> bool {
        self.0["isSidechain"] == true
    }

    pub fn is_compact_boundary(&self) -> bool {
        self.0["subtype"] == COMPACT_BOUNDARY
    }

    /// Whether the row is part of a reply from the API, in the conversation that its file is for.
    pub fn is_own_reply(&self, in_subagent_file: bool) -> bool {
        self.kind() == RowKind::Assistant
            && self.model() != Some(SYNTHETIC_MODEL)
            && (in_subagent_file || !self.is_sidechain())
    }

    /// A transcript does not record the kind of login.
    pub fn origin(&self) -> Origin {
        Origin {
            host: self.0["version"].as_str().map(str::to_owned),
            model: self.model().map(str::to_owned),
            mode: self.mode(),
            login: None,
        }
    }

    pub fn mode(&self) -> Option<Mode> {
        self.0["entrypoint"].as_str().map(Mode::of_entry_point)
    }

    fn model(&self) -> Option<&str> {
        self.0["message"]["model"].as_str()
    }

    pub fn message_id(&self) -> Option<&str> {
        self.0["message"]["id"].as_str()
    }

    /// The message's content as the API has it: a string or a list of blocks.
    pub fn content(&self) -> &Value {
        &self.0["message"]["content"]
    }

    pub fn usage(&self) -> Option<Usage> {
        Usage::deserialize(self.0["message"].get("usage")?).ok()
    }

    pub fn into_message(mut self) -> Value {
        take(&mut self.0, "message").unwrap_or_default()
    }

    pub fn invocations(&self) -> impl Iterator<Item = Invocation<'_>> {
        blocks(Some(self.content())).iter().filter_map(invocation)
    }

    /// Whether it is a prompt of the user's, be it one that waited in the queue. Old rows name no origin.
    pub fn is_typed_by_user(&self) -> bool {
        let is_queued = self.attachment_id() == QUEUED_PROMPT;
        let about = if is_queued { &self.0["attachment"] } else { &self.0 };
        match about["origin"]["kind"].as_str() {
            Some(kind) => kind == "human",
            None if is_queued => about["commandMode"] == "prompt",
            None => self.typed_text().is_some(),
        }
    }

    /// Leaves out what comes with every request.
    pub fn events(&self) -> Vec<RowEvent<'_>> {
        let notice = self.0["subtype"].as_str().unwrap_or_default();
        if self.0["isApiErrorMessage"] == true || notice == "api_error" {
            return vec![RowEvent::ApiError];
        }
        let name = if self.kind() == RowKind::System { notice } else { self.attachment_id() };
        let is_routine = name.is_empty() || ROUTINE_ROWS.contains(&name);
        match self.kind() {
            RowKind::User | RowKind::Assistant if self.0["isMeta"] != true => {
                blocks(Some(self.content())).iter().filter_map(|block| self.event(block)).collect()
            }
            RowKind::System => match invocation(&self.0["content"]) {
                Some(Invocation::Command { name }) => vec![RowEvent::Command(name)],
                _ if is_routine => Vec::new(),
                _ => vec![RowEvent::Notice(name)],
            },
            RowKind::Attachment if !is_routine => vec![RowEvent::Attachment(name)],
            _ => Vec::new(),
        }
    }

    fn event<'a>(&self, block: &'a Value) -> Option<RowEvent<'a>> {
        let is_image = |block: &Value| block["type"] == "image";
        match invocation(block) {
            Some(Invocation::Tool { name, .. }) => Some(RowEvent::ToolCall(name)),
            _ if self.kind() == RowKind::Assistant => None,
            Some(Invocation::Command { name }) => Some(RowEvent::Command(name)),
            None if is_image(block) || blocks(block.get("content")).iter().any(is_image) => {
                Some(RowEvent::Image)
            }
            None if block["type"] == TOOL_RESULT => Some(RowEvent::ToolResult),
            None => crate::request::text_of(block)
                .filter(|text| is_typed(text))
                .map(|_| RowEvent::Prompt),
        }
    }

    /// A cost row's figures, without its place in the transcript. `None` if it has no total.
    pub fn host_count(&self) -> Option<HostCount> {
        let models = self.0["modelUsage"].as_object().into_iter().flatten();
        Some(HostCount {
            began: self.0["startTime"].as_u64(),
            cost_usd: self.0["totalCostUSD"].as_f64()?,
            models: models.map(|(model, usage)| model_count(model, usage)).collect(),
            has_guessed_price: self.0["hasUnknownModelCost"] == true,
            ..HostCount::default()
        })
    }

    /// What a title row or one of the user's rows would call the conversation.
    pub fn title(&self) -> Option<(TitleSource, &str)> {
        let (source, key) = match self.0["type"].as_str()? {
            "custom-title" => (TitleSource::User, "customTitle"),
            "ai-title" => (TitleSource::Generated, "aiTitle"),
            "summary" => (TitleSource::Summary, "summary"),
            _ => return self.typed_text(),
        };
        Some((source, self.0[key].as_str()?))
    }

    fn typed_text(&self) -> Option<(TitleSource, &str)> {
        if self.0["isMeta"] == true || self.0["isCompactSummary"] == true {
            return None;
        }
        if let Some(Invocation::Command { name }) = self.invocations().next() {
            return Some((TitleSource::Command, name));
        }
        let mut texts = blocks(Some(self.content())).iter().filter_map(crate::request::text_of);
        Some((TitleSource::Prompt, texts.find(|text| is_typed(text))?))
    }

    /// The id of the request row that a reply answers.
    pub fn request_ref(&self) -> Option<&str> {
        self.0["requestRef"].as_str()
    }

    /// `None` when a request row is damaged.
    pub fn into_request(self) -> Option<RequestRow> {
        RequestRow::deserialize(self.0).ok()
    }

    pub fn shape_hash(&self) -> Option<&str> {
        self.0["shapeHash"].as_str()
    }

    pub fn into_shape(mut self) -> Option<Shape> {
        let mut shape = take(&mut self.0, "shape").filter(|shape| !shape.is_null())?;
        Some(Shape { tools: take(&mut shape, "tools"), system: take(&mut shape, "system") })
    }

    /// Before Claude Code recorded requests, it kept the tools and system prompt in an attachment.
    pub fn is_prompt_snapshot(&self) -> bool {
        self.attachment_id() == PROMPT_SNAPSHOT
    }

    /// The snapshot as it is stored. [`snapshot_tool`] and [`snapshot_system`] give the API's form.
    pub fn into_snapshot(mut self) -> Shape {
        let mut snapshot = take(&mut self.0, "attachment").unwrap_or_default();
        Shape { tools: take(&mut snapshot, "tools"), system: take(&mut snapshot, "systemPrompt") }
    }

    /// What an attachment is, such as `skill_listing`. Empty for any other row.
    pub fn attachment_id(&self) -> &str {
        self.0["attachment"]["type"].as_str().unwrap_or_default()
    }

    /// The message contents that an attachment put before the model.
    pub fn rendered(&self) -> impl Iterator<Item = &Value> {
        blocks(self.0.get("rendered")).iter().map(|part| &part["content"])
    }

    /// Whether an attachment was sent in a system message, and not in the user's.
    pub fn is_rendered_as_system(&self) -> bool {
        self.0["renderedRole"] == "system"
    }

    /// An attachment's text, also in old transcripts, which do not record how it was rendered.
    pub fn attachment_text(&self) -> String {
        let rendered: String = self.rendered().filter_map(Value::as_str).collect();
        if !rendered.is_empty() {
            return without_reminder_tags(&rendered).to_owned();
        }
        let attachment = &self.0["attachment"];
        let keys = ["content", "addedLines", "addedBlocks", "files"];
        let stored = blocks(keys.iter().find_map(|key| attachment.get(key)));
        let text = |entry: &Value| match (entry["path"].as_str(), entry["content"].as_str()) {
            (Some(path), Some(content)) => Some(parts::with_file_heading(path, content)),
            _ => entry.as_str().map(str::to_owned),
        };
        Vec::from_iter(stored.iter().filter_map(text)).join("\n")
    }

    /// The tools and system prompt of a shape or a snapshot, as a request with no messages.
    pub fn into_opening(self) -> Option<Request> {
        let (tools, system) = if self.is_prompt_snapshot() {
            let Shape { tools, system } = self.into_snapshot();
            let tools: Value = blocks(Some(&tools?)).iter().map(snapshot_tool).collect();
            (Some(tools), system.as_ref().and_then(snapshot_system).map(Value::from))
        } else {
            self.into_shape().map(|shape| (shape.tools, shape.system))?
        };
        let fields =
            [("tools", tools), ("system", system), ("messages", Some(Value::Array(Vec::new())))];
        let body = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
        Request::from_value(body.collect()).ok()
    }
}

fn is_typed(text: &str) -> bool {
    !OWN_TAGS.iter().any(|tag| text.trim_start().starts_with(tag))
}

/// Tells from the bytes of one of the user's rows, which is much faster than parsing its content.
pub fn is_tool_result(line: &[u8]) -> bool {
    static MARK: LazyLock<Finder<'static>> =
        LazyLock::new(|| Finder::new(&format!("\"{TOOL_RESULT}\"")).into_owned());
    MARK.find(line).is_some()
}

/// Claude Code stores the brake's text like a reply, although no request went out.
pub fn is_brakes_stop(line: &[u8]) -> bool {
    memchr::memmem::find(line, prompt!("brake/stopped").as_bytes()).is_some()
}

/// Tells from the bytes of an attachment's row.
pub fn may_be_queued_prompt(line: &[u8]) -> bool {
    memchr::memmem::find(line, QUEUED_PROMPT.as_bytes()).is_some()
}

fn model_count(model: &str, usage: &Value) -> ModelCount {
    // No conversation comes near the limit, which keeps sums from overflowing.
    let count = |key: &str| usage[key].as_u64().filter(|count| *count < 1 << 48);
    let written_1h = count("cacheCreationEphemeral1hInputTokens");
    let used = Used {
        input: count("inputTokens").unwrap_or(0),
        output: count("outputTokens").unwrap_or(0),
        read: count("cacheReadInputTokens").unwrap_or(0),
        written: count("cacheCreationInputTokens").unwrap_or(0),
        written_1h: written_1h.unwrap_or(0),
        web_searches: count("webSearchRequests").unwrap_or(0),
    };
    let cost_usd = usage["costUSD"].as_f64().unwrap_or(0.0);
    ModelCount { model: model.into(), used, has_lifetimes: written_1h.is_some(), cost_usd }
}

fn take(object: &mut Value, key: &str) -> Option<Value> {
    object.get_mut(key).map(Value::take)
}

pub fn invocation(block: &Value) -> Option<Invocation<'_>> {
    if block["type"] == TOOL_CALL {
        return Some(Invocation::Tool { name: block["name"].as_str()?, input: &block["input"] });
    }
    let (_, after_tag) = crate::request::text_of(block)?.split_once(COMMAND_TAG)?;
    let (name, _) = after_tag.split_once('<')?;
    Some(Invocation::Command { name })
}

/// The `.meta.json` file beside a subagent's transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SubagentMetadata {
    pub description: Option<String>,
    pub agent_type: Option<String>,
    model: Option<String>,
    model_not_named: bool,
}

impl SubagentMetadata {
    /// Old versions note a model only if the call named it.
    pub fn may_have_inherited_model(&self) -> bool {
        (self.model.is_none() || self.model_not_named) && self.agent_type.as_deref() != Some("fork")
    }

    pub fn beside(transcript: &Path) -> Option<Self> {
        let text = files::read_optional(&transcript.with_extension("meta.json")).ok()??;
        serde_json::from_str(without_bom(&text)).ok()
    }
}

/// A row stores a reminder with its tags, even where the request had none.
pub fn without_reminder_tags(text: &str) -> &str {
    text.trim_start_matches("<system-reminder>\n").trim_end_matches("\n</system-reminder>")
}

/// A tool of a prompt snapshot, in the API's form.
pub fn snapshot_tool(tool: &Value) -> Value {
    let schema = tool["schema"].get("input_schema").unwrap_or(&tool["schema"]);
    serde_json::json!({"name": tool["name"], "description": tool["description"], "input_schema": schema})
}

/// The system prompt of a snapshot as one text. Entries that start with `__` are markers, not text.
pub fn snapshot_system(system: &Value) -> Option<String> {
    let entries = blocks(Some(system)).iter().filter_map(Value::as_str);
    let sections: Vec<&str> = entries.filter(|entry| !entry.starts_with("__")).collect();
    (!sections.is_empty()).then(|| sections.join("\n\n"))
}

/// A recorded request. Its messages are the first `keep` of request `base`, then those in `tail`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestRow {
    pub id: String,
    pub timestamp: Option<Timestamp>,
    pub version: Option<String>,
    query_source: String,
    pub shape_hash: String,
    /// The body without its tools, system prompt and messages.
    pub params: Map<String, Value>,
    pub base: Option<String>,
    pub keep: u16,
    /// Hashes of messages.
    pub tail: Vec<String>,
    pub cache_control: Vec<CacheMarker>,
}

#[derive(Debug, Deserialize)]
pub struct CacheMarker {
    /// The keys and indexes that lead from the body to the marked block.
    pub path: Vec<Value>,
    pub value: Value,
}

impl RequestRow {
    /// `None` when the line is damaged.
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub fn message_count(&self) -> usize {
        usize::from(self.keep) + self.tail.len()
    }

    pub fn class(&self) -> Class {
        let source = self.query_source.as_str();
        if source.starts_with("agent:") {
            Class::Subagent
        } else if source.is_empty() || source == "sdk" || source.starts_with("repl_main_thread") {
            Class::Main
        } else {
            Class::Side
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_of_the_wrong_type_loses_only_itself() {
        let line = br#"{"type":"assistant","version":7,"isSidechain":"no","rendered":3,
            "message":{"model":"kite","usage":{"input_tokens":5}}}"#;
        let row = Row::parse(line).unwrap();
        assert!(row.is_own_reply(false));
        assert_eq!(row.origin(), Origin { model: Some("kite".into()), ..Origin::default() });
        assert_eq!(row.usage().unwrap().tokens().input, 5);
    }
}

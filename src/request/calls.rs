//! What a tool call was about: the file, command or URL that its input names.

use serde_json::Value;

/// A longer subject, such as a script given as a command, goes by its start.
const SUBJECT_LIMIT_BYTES: usize = 500;

/// The keys of an input that can name its subject. The first that is there decides.
const SUBJECT_KEYS: [(&str, SubjectKind); 12] = [
    ("file_path", SubjectKind::File),
    ("notebook_path", SubjectKind::File),
    ("command", SubjectKind::Command),
    ("url", SubjectKind::Url),
    ("uri", SubjectKind::Url),
    ("pattern", SubjectKind::Search),
    ("query", SubjectKind::Search),
    ("path", SubjectKind::File),
    ("skill", SubjectKind::Task),
    ("description", SubjectKind::Task),
    ("task_id", SubjectKind::Task),
    ("bash_id", SubjectKind::Task),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ToolCall {
    pub tool: String,
    /// `None` when the input names nothing that we know.
    pub subject: Option<Subject>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    pub kind: SubjectKind,
    /// On one line.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubjectKind {
    File,
    Command,
    Url,
    Search,
    /// What a subagent, a skill or a background job was asked to do.
    Task,
}

impl ToolCall {
    pub fn new(tool: &str, input: &Value) -> Self {
        let subject = SUBJECT_KEYS.iter().find_map(|&(key, kind)| {
            let name = on_one_line(input[key].as_str()?);
            (!name.is_empty()).then_some(Subject { kind, name })
        });
        Self { tool: tool.to_owned(), subject }
    }

    /// The call that a reminder describes. That is how a file arrives which the user mentions with
    /// `@`, or which Claude Code attaches again after a compaction.
    pub fn described_in(reminder: &str) -> Option<Self> {
        let line = reminder.strip_prefix("Called the ")?.lines().next()?;
        let (tool, input) = line.split_once(" tool with the following input: ")?;
        Some(Self::new(tool, &serde_json::from_str(input).ok()?))
    }

    pub fn subject_kind(&self) -> Option<SubjectKind> {
        self.subject.as_ref().map(|subject| subject.kind)
    }
}

/// A call with each text of its input as the model wrote it, and not as JSON escapes it.
pub fn readable(tool: &str, input: &Value) -> String {
    let mut lines = vec![tool.to_owned()];
    add_fields("", input, &mut lines);
    lines.join("\n")
}

fn add_fields(path: &str, value: &Value, lines: &mut Vec<String>) {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                add_fields(&below(key), field, lines);
            }
        }
        Value::Array(items) => {
            for (number, item) in (1..).zip(items) {
                add_fields(&below(&format!("{number}")), item, lines);
            }
        }
        Value::String(text) if text.contains('\n') => lines.push(format!("{path}:\n{text}")),
        Value::String(text) => lines.push(format!("{path}: {text}")),
        other => lines.push(format!("{path}: {other}")),
    }
}

/// The tool whose result a reminder holds. It follows the reminder that describes the call.
pub fn tool_answering_in(reminder: &str) -> Option<&str> {
    let line = reminder.strip_prefix("Result of calling the ")?.lines().next()?;
    Some(line.split_once(" tool")?.0)
}

fn on_one_line(text: &str) -> String {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(SUBJECT_LIMIT_BYTES)];
    let mut line = start.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    if start.len() < text.len() {
        line.push('…');
    }
    line
}

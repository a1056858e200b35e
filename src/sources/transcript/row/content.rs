//! The blocks and attachments of a skimmed row: what each is, and how large it was.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::summary::{RowSummary, Text, read};
use super::{COMMAND_TAG, PROMPT_SNAPSHOT, TOOL_CALL, TOOL_RESULT};
use crate::request::blocks;
use crate::sources::transcript::skim;

/// Attachments with a text that is for the user, and not for the model.
const UNSENT: [&str; 2] = ["hook_system_message", "hook_non_blocking_error"];

pub enum ContentBlock<'a> {
    Text(SkimmedText<'a>),
    Image(usize),
    Call { id: Option<Text<'a>>, tool: Text<'a>, input: SkimmedText<'a> },
    Result { call: Option<Text<'a>>, content: SkimmedText<'a> },
}

/// Any JSON value of a skimmed row.
#[derive(Clone, Copy, Default)]
pub struct SkimmedText<'a>(&'a str);

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct BlockFields<'a> {
    r#type: &'a str,
    id: Option<Text<'a>>,
    tool_use_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    text: Option<&'a RawValue>,
    input: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    source: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct AttachmentSummary<'a> {
    #[serde(rename = "type")]
    pub id: &'a str,
    pub hook_name: Option<Text<'a>>,
    pub filename: Option<Text<'a>>,
    /// Of a resource, or of an agent, that the user mentioned.
    pub server: Option<Text<'a>>,
    pub agent_type: Option<Text<'a>>,
    // Old transcripts do not record the rendered text. One of these is nearest to it.
    content: Option<&'a RawValue>,
    snippet: Option<&'a RawValue>,
    prompt: Option<&'a RawValue>,
    added_lines: Option<&'a RawValue>,
    added_blocks: Option<&'a RawValue>,
    files: Option<&'a RawValue>,
    skills: Option<&'a RawValue>,
    tools: Option<&'a RawValue>,
    #[serde(skip)]
    rendered: Option<&'a RawValue>,
}

impl<'a> RowSummary<'a> {
    pub fn blocks(&self) -> Vec<ContentBlock<'a>> {
        let Some(content) = self.message.as_ref().and_then(|message| message.content) else {
            return Vec::new();
        };
        if content.get().starts_with('"') {
            return vec![ContentBlock::Text(SkimmedText(content.get()))];
        }
        let blocks: Vec<BlockFields<'a>> = read(Some(content)).unwrap_or_default();
        blocks.into_iter().filter_map(BlockFields::into_block).collect()
    }

    pub fn skimmed_attachment(&self) -> &'a str {
        self.attachment.map_or("", RawValue::get)
    }

    pub fn attachment(&self) -> Option<AttachmentSummary<'a>> {
        Some(AttachmentSummary { rendered: self.rendered, ..read(self.attachment)? })
    }
}

impl<'a> BlockFields<'a> {
    fn into_block(self) -> Option<ContentBlock<'a>> {
        let skimmed = |field: Option<&'a RawValue>| SkimmedText(field.map_or("", RawValue::get));
        Some(match self.r#type {
            "text" => ContentBlock::Text(skimmed(self.text)),
            "image" | "document" => ContentBlock::Image(skimmed(self.source).bytes()),
            TOOL_CALL | "server_tool_use" => {
                ContentBlock::Call { id: self.id, tool: self.name?, input: skimmed(self.input) }
            }
            kind if kind.ends_with(TOOL_RESULT) => {
                ContentBlock::Result { call: self.tool_use_id, content: skimmed(self.content) }
            }
            _ => return None,
        })
    }
}

impl<'a> SkimmedText<'a> {
    pub fn bytes(self) -> usize {
        skim::full_length(self.0).saturating_sub(2)
    }

    /// Whether it is a string that opens so, perhaps as an error.
    pub fn opens_with(self, plain_words: &str) -> bool {
        let text = self.0.strip_prefix('"').unwrap_or_default();
        text.trim_start_matches("<tool_use_error>").starts_with(plain_words)
    }

    fn has_block_with(self, key: &str) -> bool {
        self.0.starts_with('[') && self.0.contains(key)
    }

    pub fn has_image(self) -> bool {
        self.has_block_with(r#""media_type""#)
    }

    pub fn typed_command(self) -> Option<&'a str> {
        Some(self.0.split_once(COMMAND_TAG)?.1.split_once('<')?.0)
    }

    /// The tools that a result of ToolSearch loads.
    pub fn loaded_tools(self) -> Vec<String> {
        if !self.has_block_with(r#""tool_reference""#) {
            return Vec::new();
        }
        let content = self.value();
        blocks(Some(&content))
            .iter()
            .filter_map(|block| Some(block["tool_name"].as_str()?.to_owned()))
            .collect()
    }

    pub fn value(self) -> Value {
        serde_json::from_str(self.0).unwrap_or_default()
    }
}

impl AttachmentSummary<'_> {
    pub fn is_prompt_snapshot(&self) -> bool {
        self.id == PROMPT_SNAPSHOT
    }

    pub fn has_tools(&self) -> bool {
        self.tools.is_some()
    }

    /// Zero for one that the model never sees.
    pub fn sent_bytes(&self) -> usize {
        const LIST_OF_CONTENT: usize = r#"[{"content":""}]"#.len();
        if let Some(rendered) = self.rendered {
            return skim::full_length(rendered.get()).saturating_sub(LIST_OF_CONTENT);
        }
        let Self { content, snippet, prompt, added_lines, added_blocks, files, skills, .. } = *self;
        let stored = [content, snippet, prompt, added_lines, added_blocks, files, skills];
        let text = stored.into_iter().flatten().next().filter(|_| !UNSENT.contains(&self.id));
        text.map_or(0, |text| SkimmedText(text.get()).bytes())
    }
}

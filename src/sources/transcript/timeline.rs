//! Feeds a chain's timeline from its rows, as the scan passes them.

use std::collections::HashMap;
use std::sync::Arc;

use super::row::{AttachmentSummary, ContentBlock, Row, RowSummary, SkimmedText};
use super::skim;
use crate::cache::chain::BilledRequest;
use crate::cache::timeline::{Feature, SpanKind, Timeline};
use crate::cache::timeline_builder::{Arriving, TimelineBuilder};
use crate::policy::postponed::REFUSAL_OPENING;
use crate::request::calls::ToolCall;
use crate::request::parts::{self, INSTRUCTIONS, PartKind};
use crate::sources::arrivals::{kind_of_attachment, kind_of_call, name_of_call};
use crate::sources::ids::short_id;
use crate::sources::shared_parts::SharedParts;

/// The JSON around a call or a result.
const BLOCK_BYTES: usize = 60;
/// A shorter reminder is not worth splitting, and many differ each time.
const SHORTEST_SPLIT: usize = 200;

#[derive(Default)]
pub struct TimelineReader {
    builder: TimelineBuilder,
    /// Each call that has no result yet, or that loads a skill.
    calls: HashMap<u64, Arriving>,
    /// The skill whose text is to follow.
    skill: Option<Arriving>,
    has_shapes: bool,
}

/// A row, and what reading it takes.
pub struct ScannedRow<'a> {
    pub summary: &'a RowSummary<'a>,
    pub line: &'a [u8],
    /// `None` where sizes are enough, and names and parts are not wanted.
    pub shared: Option<&'a SharedParts>,
}

impl ScannedRow<'_> {
    fn name(&self, name: &str) -> Option<Arc<str>> {
        self.shared.map(|_| name.into())
    }
}

impl TimelineReader {
    pub fn finish(self, replies: &[BilledRequest]) -> Timeline {
        self.builder.finish(replies)
    }

    pub fn add_compaction(&mut self, request: usize, row: &RowSummary<'_>) {
        self.builder.add_compaction(request, row.is_automatic_compaction());
    }

    /// `request` is the one that sends the reply back.
    pub fn add_reply(&mut self, request: usize, row: &ScannedRow<'_>, reply: &mut BilledRequest) {
        self.skill = None;
        for block in row.summary.blocks() {
            let thing = match block {
                ContentBlock::Text(text) => Arriving::new(SpanKind::Reply, None, text.bytes()),
                ContentBlock::Call { id, tool, input } => {
                    reply.has_calls = true;
                    self.call(request, row, id.as_deref(), &tool, input)
                }
                ContentBlock::Result { call, content } => {
                    self.add_result(request, call.as_deref(), content, row);
                    continue;
                }
                ContentBlock::Image(_) => continue,
            };
            let tokens = thing.bytes as f64 / PartKind::History.bytes_per_token();
            reply.shown_output_tokens += tokens as f32;
            self.builder.add(request, thing);
        }
    }

    fn call(
        &mut self,
        request: usize,
        row: &ScannedRow<'_>,
        id: Option<&str>,
        tool: &str,
        input: SkimmedText<'_>,
    ) -> Arriving {
        let mut thing = Arriving::new(kind_of_call(tool), None, input.bytes() + BLOCK_BYTES);
        if row.shared.is_some() {
            let input = input.value();
            self.builder.add_uses(request, Feature::used_by_call(tool, &input));
            thing.name = Some(skim::start_of(&name_of_call(&ToolCall::new(tool, &input))).into());
        }
        if thing.kind == SpanKind::SkillBody {
            self.skill = Some(thing.clone());
        }
        self.calls.extend(id.map(|id| (short_id(id), thing.clone())));
        thing
    }

    pub fn add_user_row(&mut self, request: usize, row: &ScannedRow<'_>) {
        for block in row.summary.blocks() {
            let thing = match block {
                ContentBlock::Text(text) => self.users_text(request, row, text),
                ContentBlock::Image(bytes) => {
                    Arriving { is_image: true, ..Arriving::new(SpanKind::Prompt, None, bytes) }
                }
                ContentBlock::Call { id, tool, input } => {
                    self.call(request, row, id.as_deref(), &tool, input)
                }
                ContentBlock::Result { call, content } => {
                    self.add_result(request, call.as_deref(), content, row);
                    continue;
                }
            };
            self.builder.add(request, thing);
        }
    }

    fn users_text(
        &mut self,
        request: usize,
        row: &ScannedRow<'_>,
        text: SkimmedText<'_>,
    ) -> Arriving {
        let bytes = text.bytes();
        if row.summary.is_summary() {
            let kind =
                if text.opens_with("<handoff>") { SpanKind::Handoff } else { SpanKind::Summary };
            return Arriving::new(kind, None, bytes);
        }
        if let Some(command) = text.typed_command() {
            self.builder.add_uses(request, Feature::used_by_command(command));
            let name = row.name(command.trim_start_matches('/'));
            self.skill = Some(Arriving::new(SpanKind::SkillBody, name, 0));
        }
        let source = row.summary.source_call().and_then(|id| self.calls.get(&short_id(&*id)));
        match source.or(self.skill.as_ref()).filter(|_| row.summary.is_meta()) {
            Some(skill) => Arriving { bytes, ..skill.clone() },
            None => Arriving::new(SpanKind::Prompt, None, bytes),
        }
    }

    fn add_result(
        &mut self,
        request: usize,
        call: Option<&str>,
        content: SkimmedText<'_>,
        row: &ScannedRow<'_>,
    ) {
        let id = short_id(call.unwrap_or_default());
        let call = self.calls.remove(&id);
        if let Some(skill) = call.as_ref().filter(|call| call.kind == SpanKind::SkillBody) {
            self.calls.insert(id, skill.clone());
        }
        let loaded_tools = content.loaded_tools();
        if !loaded_tools.is_empty() {
            for tool in loaded_tools {
                self.builder.add(request, Arriving::new(SpanKind::LoadedTool, row.name(&tool), 0));
            }
            return;
        }
        let mut thing = call.unwrap_or_else(|| Arriving::new(SpanKind::OtherTool, None, 0));
        if content.opens_with(REFUSAL_OPENING) {
            thing.kind = SpanKind::Refusal;
        }
        let bytes = content.bytes() + BLOCK_BYTES;
        self.builder.add(request, Arriving { bytes, is_image: content.has_image(), ..thing });
    }

    pub fn add_shape(&mut self, request: usize, row: &ScannedRow<'_>) {
        self.has_shapes = true;
        self.add_opening(request, row, row.summary.shape_hash.as_deref().map(str::as_bytes));
    }

    fn add_opening(&mut self, request: usize, row: &ScannedRow<'_>, identity: Option<&[u8]>) {
        let split = || {
            let opening = Row::parse(row.line).and_then(Row::into_opening);
            opening.as_ref().map(parts::by_source).unwrap_or_default()
        };
        let parts = row.shared.map(|shared| shared.get(identity.unwrap_or(row.line), split));
        self.builder.add_opening(request, row.line.len(), parts.filter(|it| !it.is_empty()));
    }

    pub fn add_attachment(&mut self, request: usize, row: &ScannedRow<'_>) {
        let Some(attachment) = row.summary.attachment() else { return };
        if attachment.is_prompt_snapshot() {
            if attachment.has_tools() && !self.has_shapes {
                self.add_opening(request, row, Some(row.summary.skimmed_attachment().as_bytes()));
            }
            return;
        }
        let mentioned_agent = attachment.agent_type.as_deref().map(|it| Feature::Agent(it.into()));
        self.builder.add_uses(request, attachment.server.as_deref().map(Feature::server));
        self.builder.add_uses(request, mentioned_agent);
        let kind = kind_of_attachment(attachment.id);
        let bytes = attachment.sent_bytes();
        if bytes == 0 {
            return;
        }
        let mut thing = Arriving::new(kind, row.name(name_of(&attachment)), bytes);
        let is_worth_splitting = match kind {
            SpanKind::Listing | SpanKind::Hook => true,
            SpanKind::Reminder => bytes >= SHORTEST_SPLIT,
            _ => kind.is_instructions(),
        };
        if let Some(shared) = row.shared.filter(|_| is_worth_splitting) {
            let id = if kind.is_instructions() { INSTRUCTIONS } else { attachment.id };
            let text = Row::parse(row.line).map(|row| row.attachment_text()).unwrap_or_default();
            thing.parts = Some(shared.get((id, &text), || parts::of_attachment(id, &text)));
        }
        self.builder.add(request, thing);
    }
}

fn name_of<'a>(attachment: &'a AttachmentSummary<'_>) -> &'a str {
    let names = [&attachment.hook_name, &attachment.filename, &attachment.server];
    names.into_iter().find_map(Option::as_deref).unwrap_or(attachment.id)
}

//! Answers the host's events for one conversation.

use super::conversation::Conversation;
use super::deferral::{self, Deferral, Hints, Place};
use super::event::{Answer, Event, Section};
use super::listing;
use super::prompts::Family;
use super::rules::{Kind, Target};
use super::sentence::fingerprint;
use super::texts::Texts;
use crate::config::Action;
use crate::handoff::{self, Handoff, Message};
use crate::host::version_numbers;

/// Before this version, a resume follows a kept row back into the history that was compacted away.
const KEEPS_ROWS_SINCE: [u32; 3] = [2, 1, 358];

pub struct Engine<'a> {
    conversation: &'a mut Conversation,
    pub texts: Texts,
}

impl<'a> Engine<'a> {
    pub fn new(conversation: &'a mut Conversation) -> Self {
        let texts = Texts::new(conversation.config.rules_in_effect(), conversation.compaction());
        Self { conversation, texts }
    }

    pub fn answer(&mut self, event: Event) -> Answer {
        match event {
            Event::Open => self.conversation.opening(),
            Event::Compose { model, traits, sections } => {
                Answer::Compose { sections: self.compose(model, &traits, sections) }
            }
            Event::Pool { pool } => Answer::Pool {
                hidden: pool.into_iter().filter(|tool| self.texts.own.hides_tool(tool)).collect(),
            },
            Event::Task { model } => {
                Answer::Task { notes: Family::of(&model).map(Family::subagent_notes) }
            }
            Event::Fork { instructions } => {
                Answer::Fork { prompt: handoff::request(&instructions) }
            }
            Event::Handoff { notes, messages, is_compacting, host_version } => {
                self.handoff(&notes, &messages, is_compacting, &host_version)
            }
            Event::Tool { name, description, is_deferred, pool } => {
                self.tool(&name, &description, is_deferred, &pool)
            }
            Event::Attachment { name, text, is_subagent, pool, foreign } => {
                let key = fingerprint(&text);
                if !is_subagent && self.conversation.passed.contains(&key) {
                    return Answer::Attachment { text: Some(text) };
                }
                let target = Target::new(Kind::Attachment, &name);
                let answer = match listing::entry_kind(&name) {
                    Some(kind) => self.texts.listing(target, kind, &text, &foreign),
                    None if name == deferral::LIST => {
                        self.deferred_list(&text, is_subagent, &pool).unwrap_or_default()
                    }
                    None if name == listing::MCP_INSTRUCTIONS => {
                        let capped = self.texts.server_instructions(&text, &pool);
                        self.texts.trim(target, &capped)
                    }
                    None => self.texts.trim(target, &text),
                };
                let answer = Some(answer).filter(|answer| !answer.is_empty());
                if !is_subagent && answer.as_ref() == Some(&text) {
                    self.conversation.passed.insert(key);
                }
                Answer::Attachment { text: answer }
            }
        }
    }

    fn compose(&mut self, model: String, traits: &[String], stock: Vec<Section>) -> Vec<Section> {
        let has_trait = |name: &str| traits.iter().any(|t| t == name);
        if has_trait("bare") {
            return stock;
        }
        // `/context` composes a prompt only to measure it, perhaps before the model is chosen.
        let family = Family::of(self.conversation.first_model.as_ref().unwrap_or(&model));
        if !has_trait("analysis") {
            self.conversation.first_model.get_or_insert(model);
        }
        let mut sections: Vec<Section> = Vec::new();
        for section in stock {
            let text = self.texts.trim(Target::new(Kind::Section, &section.id), &section.text);
            if !text.is_empty() {
                sections.push(Section { text, ..section });
            }
        }
        let appended = self
            .texts
            .own
            .append
            .iter()
            .map(|(name, text)| Section::ours(&format!("append:{name}"), text.clone()));
        for mut ours in family.map(Family::sections).unwrap_or_default().into_iter().chain(appended)
        {
            if let Some(action) = self.texts.own.for_text(&Target::new(Kind::Section, &ours.id)) {
                ours.text = super::texts::apply(action, &ours.text);
            }
            if !ours.text.is_empty() && !sections.iter().any(|section| section.id == ours.id) {
                sections.push(ours);
            }
        }
        sections
    }

    fn handoff(
        &mut self,
        notes: &str,
        messages: &[Message],
        is_compacting: bool,
        host: &str,
    ) -> Answer {
        let Handoff { first, tail, text, copy, carried } =
            Handoff::new(notes, messages, &self.conversation.carried);
        if is_compacting && first.is_some() {
            self.conversation.carried = carried;
        }
        let keeps_rows = version_numbers(host).is_none_or(|version| version >= KEEPS_ROWS_SINCE);
        Answer::Handoff { first, text, tail, keeps_rows, notice: String::new(), copy }
    }

    fn tool(&mut self, name: &str, description: &str, by_host: bool, pool: &[String]) -> Answer {
        let mut description = self.texts.trim(Target::new(Kind::Tool, name), description);
        // An old host cannot take a tool out of the session. There a hidden one is deferred, and never named.
        let by_rule = match self.texts.own.tool_placement(name) {
            Some(Action::Hide) => true,
            Some(Action::Defer) => name.starts_with("mcp__"),
            _ => false,
        };
        let deferral = self.deferral(pool, &[], Place::ToolSearch);
        if name == deferral::SEARCH_TOOL {
            description = deferral.search_description(description);
        }
        Answer::Tool {
            description,
            is_deferred: by_host || by_rule || deferral.tools.contains_key(name),
        }
    }

    fn deferred_list(&mut self, list: &str, is_subagent: bool, pool: &[String]) -> Option<String> {
        let list = self.texts.trim(Target::new(Kind::Attachment, deferral::LIST), list);
        let list = deferral::without(&list, |tool| self.texts.own.hides_tool(tool))?;
        let listed = deferral::names(&list);
        // MCP servers come and go, so the host's own tools are the better mark of its first list.
        let (servers, own): (Vec<_>, Vec<_>) =
            listed.iter().map(|&tool| tool.to_owned()).partition(|tool| tool.starts_with("mcp__"));
        let tools = if own.is_empty() { servers } else { own };
        let place =
            if is_subagent || tools.is_empty() { Place::ToolSearch } else { Place::List { tools } };
        let deferral = self.deferral(pool, &listed, place);
        if is_subagent { deferral.subagent_list(&list) } else { deferral.main_list(&list) }
    }

    /// What this conversation defers. The first call settles it.
    fn deferral(&mut self, pool: &[String], listed: &[&str], named_in: Place) -> &Deferral {
        self.conversation.deferral.get_or_insert_with(|| {
            let shipped = deferral::shipped();
            let hint = |tool: &String| match self.texts.own.tool_placement(tool) {
                None => shipped.lean.get(tool).cloned(),
                // The host names its own, and all MCP tools.
                Some(Action::Defer)
                    if !listed.contains(&tool.as_str())
                        && (!listed.is_empty() || !tool.starts_with("mcp__")) =>
                {
                    Some(
                        shipped
                            .lean
                            .get(tool)
                            .or(shipped.other.get(tool))
                            .cloned()
                            .unwrap_or_default(),
                    )
                }
                Some(_) => None,
            };
            let tools: Hints =
                pool.iter().filter_map(|tool| Some((tool.clone(), hint(tool)?))).collect();
            Deferral { tools, named_in }
        })
    }
}

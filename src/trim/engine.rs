//! Answers the host's events for one conversation.

use super::conversation::Conversation;
use super::deferral::{self, Deferral, Hints, Place};
use super::event::{Answer, Event, Section};
use super::listing;
use super::prompts::Family;
use super::review::Seen;
use super::rewrite::rewrite;
use super::rules::{Kind, Rule, Target};
use super::sentence::fingerprint;
use crate::config::Compaction;
use crate::handoff::{self, Handoff, Message};
use crate::host::version_numbers;

/// Before this version, a resume follows a kept row back into the history that was compacted away.
const KEEPS_ROWS_SINCE: [u32; 3] = [2, 1, 358];

pub struct Engine<'a> {
    conversation: &'a mut Conversation,
    /// Each text that the rules were tried on.
    pub seen: Vec<Seen>,
    /// Lines for the host's debug log.
    pub log: Vec<String>,
}

impl<'a> Engine<'a> {
    pub fn new(conversation: &'a mut Conversation) -> Self {
        Self { conversation, seen: Vec::new(), log: Vec::new() }
    }

    pub fn answer(&mut self, event: Event) -> Answer {
        match event {
            Event::Open => self.conversation.opening(),
            Event::Compose { model, traits, sections } => {
                Answer::Compose { sections: self.compose(model, &traits, sections) }
            }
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
                let answer = match listing::entry_kind(&name) {
                    Some(kind) => Some(self.listing(&name, kind, &text, &foreign)),
                    None if name == deferral::LIST => self.deferred_list(&text, is_subagent, &pool),
                    None => Some(self.trim(Target::new(Kind::Attachment, name), &text)),
                };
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
            let text = self.trim(Target::new(Kind::Section, &section.id), &section.text);
            if !text.is_empty() {
                sections.push(Section { text, ..section });
            }
        }
        for ours in family.map(Family::sections).unwrap_or_default() {
            if !sections.iter().any(|section| section.id == ours.id) {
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
        let mut description = self.trim(Target::new(Kind::Tool, name), description);
        let deferral = self.deferral(pool, || Place::ToolSearch);
        if name == deferral::SEARCH_TOOL {
            description = deferral.search_description(description);
        }
        Answer::Tool { description, is_deferred: by_host || deferral.tools.contains_key(name) }
    }

    fn deferred_list(&mut self, list: &str, is_subagent: bool, pool: &[String]) -> Option<String> {
        let list = self.trim(Target::new(Kind::Attachment, deferral::LIST), list);
        let deferral = self.deferral(pool, || match deferral::names(&list).first() {
            Some(&first) if !is_subagent => Place::List { first_tool: first.to_owned() },
            _ => Place::ToolSearch,
        });
        if is_subagent { deferral.subagent_list(&list) } else { deferral.main_list(&list) }
    }

    fn deferral(&mut self, pool: &[String], place: impl FnOnce() -> Place) -> &Deferral {
        self.conversation.deferral.get_or_insert_with(|| {
            let mut tools: Hints = deferral::shipped().lean;
            tools.retain(|name, _| pool.contains(name));
            Deferral { tools, named_in: place() }
        })
    }

    fn listing(&mut self, name: &str, kind: Kind, text: &str, foreign: &[String]) -> String {
        let pieces = listing::pieces(text);
        let mut frame = self.frame(name, &pieces).into_iter();
        let trimmed = pieces.iter().map(|piece| match piece.name {
            None => frame.next().unwrap_or_default(),
            Some(entry) if foreign.iter().any(|name| name == entry) => piece.text.to_owned(),
            Some(entry) => {
                let stock = piece.description();
                piece.text.replacen(stock, &self.trim(Target::new(kind, entry), stock), 1)
            }
        });
        trimmed.collect()
    }

    /// The texts around a listing's entries, trimmed as one so that each rule counts once.
    fn frame(&mut self, name: &str, pieces: &[listing::Piece<'_>]) -> Vec<String> {
        let target = Target::new(Kind::Attachment, name);
        let around = || pieces.iter().filter(|piece| piece.name.is_none()).map(|piece| piece.text);
        let rules = target.rules().unwrap_or_default().rules;
        self.trim(target, &around().collect::<String>());
        around().map(|text| rewrite(text, &rules).text).collect()
    }

    /// The shipped rules, with the text on compaction made to agree with the conversation's mode.
    fn rules(&self, target: &Target) -> Vec<Rule> {
        let mut rules = target.rules().unwrap_or_default().rules;
        if target.kind == Kind::Section && target.id == "context_management" {
            match self.conversation.compaction() {
                Some(Compaction::Handoff) => {}
                Some(Compaction::BuiltIn) => rules.clear(),
                None => rules.iter_mut().for_each(|rule| rule.with.clear()),
            }
        }
        rules
    }

    fn trim(&mut self, target: Target, stock: &str) -> String {
        let rules = self.rules(&target);
        let result = rewrite(stock, &rules);
        for (rule, _) in rules.iter().zip(&result.fired).filter(|(_, fired)| !**fired) {
            self.log.push(format!("rule {target}/{} found nothing at {:?}", rule.id, rule.anchor));
        }
        self.seen.push(Seen { target, stock: stock.to_owned(), sent: result.text.clone() });
        result.text
    }
}

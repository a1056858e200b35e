//! Answers the host's events for one conversation.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::deferral::{self, Deferral, Hints, Place};
use super::event::{Answer, Event, Section};
use super::listing;
use super::review::Seen;
use super::rewrite::rewrite;
use super::rules::{Kind, Target};
use super::sentence::fingerprint;
use crate::config::Config;

/// What a conversation began with. It is kept across resumes, because a request that differs from
/// the one before it costs the whole cache.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub config: Config,
    watch: Vec<String>,
    deferral: Option<Deferral>,
    /// Attachments that went out unchanged. A resume asks about those again, perhaps of newer rules.
    passed: BTreeSet<String>,
}

impl Conversation {
    pub fn begin(config: Config) -> Self {
        let ruled = Target::all().filter(|t| matches!(t.kind, Kind::Tool | Kind::Attachment));
        let deferred =
            deferral::shipped().lean.into_keys().map(|name| Target::new(Kind::Tool, name));
        let mut watch: Vec<String> = ruled.chain(deferred).map(|t| t.to_string()).collect();
        watch.push("compose".into());
        Self { config, watch, deferral: None, passed: BTreeSet::new() }
    }
}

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
            Event::Open => Answer::Open { watch: self.conversation.watch.clone() },
            Event::Compose { sections } => Answer::Compose { sections: self.compose(sections) },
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

    fn compose(&mut self, sections: Vec<Section>) -> Vec<Section> {
        let trimmed = sections.into_iter().map(|section| Section {
            text: self.trim(Target::new(Kind::Section, &section.id), &section.text),
            ..section
        });
        trimmed.collect()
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

    fn trim(&mut self, target: Target, stock: &str) -> String {
        let rules = target.rules().unwrap_or_default().rules;
        let result = rewrite(stock, &rules);
        for (rule, _) in rules.iter().zip(&result.fired).filter(|(_, fired)| !**fired) {
            self.log.push(format!("rule {target}/{} found nothing at {:?}", rule.id, rule.anchor));
        }
        self.seen.push(Seen { target, stock: stock.to_owned(), sent: result.text.clone() });
        result.text
    }
}

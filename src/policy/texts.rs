//! Decides what goes out for one text: the user's own rule if there is one, else the shipped rules.

use std::collections::BTreeSet;

use super::config::Compaction;
use super::moments::Moment;
use super::own_rules::{Action, OwnRules};
use super::postponed::{self, Postponed, Source};
use super::prompts::prompt;
use super::review::Seen;
use super::rewrite::rewrite;
use super::rules::{Rule, Target, TargetKind};
use super::{listing, moments};

pub struct Texts {
    pub own: OwnRules,
    /// `None` when the user has switched compaction off.
    compaction: Option<Compaction>,
    pub reader: Reader,
    /// Each text that was decided on, with what was postponed of it.
    pub seen: Vec<Seen>,
    /// Lines for the host's debug log.
    pub log: Vec<String>,
    /// The bytes that the user's own rules have taken out, since this was last reset.
    pub cut_by_user: i64,
}

/// What has to be known of the agent that is to read the next texts.
#[derive(Default)]
pub struct Reader {
    /// Its conversation began under the plugin of 0.1.0, which cannot deliver anything later.
    pub is_from_first_release: bool,
    /// The moments that have already come. A text that waits for one of them stays where it is.
    pub moments_past: BTreeSet<String>,
    /// The entries that it gets by name only.
    pub by_name: Option<ByName>,
}

pub enum ByName {
    Skills,
    /// Role agents stand in for them, so they are there only for a text that names one.
    BuiltInAgents,
}

impl Texts {
    pub fn new(own: OwnRules, compaction: Option<Compaction>) -> Self {
        let reader = Reader::default();
        Self { own, compaction, reader, seen: Vec::new(), log: Vec::new(), cut_by_user: 0 }
    }

    /// What the model reads for this text. An empty answer leaves it out.
    pub fn trim(&mut self, target: Target, stock: &str) -> String {
        let mut postponed = Vec::new();
        let sent = match self.own.for_text(&target).cloned() {
            None => self.apply_shipped_rules(&target, stock, &mut postponed),
            // The user wants less of this text, so nothing of it comes later either.
            Some(cap @ Action::Cap(_)) => {
                apply(&cap, &self.apply_shipped_rules(&target, stock, &mut Vec::new()))
            }
            Some(action) => apply(&action, stock),
        };
        if self.own.is_text_ruled_by_user(&target) {
            self.cut_by_user += bytes_cut(stock, &sent);
        }
        self.seen.push(Seen { target, stock: stock.to_owned(), sent: sent.clone(), postponed });
        sent
    }

    fn apply_shipped_rules(
        &mut self,
        target: &Target,
        stock: &str,
        postponed: &mut Vec<Postponed>,
    ) -> String {
        let rules = self.rules(target);
        let result = rewrite(stock, &rules);
        for (rule, has_fired) in rules.iter().zip(result.fired) {
            if !has_fired {
                self.log
                    .push(format!("rule {target}/{} found nothing at {:?}", rule.id, rule.anchor));
            }
        }
        for (moment, text) in result.postponed {
            let path = result.path.map(str::to_owned);
            postponed.push(Postponed { source: Source::Text(target.clone()), moment, text, path });
        }
        result.text
    }

    /// One entry of a listing. The shipped rules never touch one that the host did not write.
    pub fn entry(
        &mut self,
        target: Target,
        entry: &listing::Piece<'_>,
        is_foreign: bool,
    ) -> String {
        let name = target.id.clone();
        let stock = entry.description();
        let sent = if self.is_by_name(&target, is_foreign) {
            String::new()
        } else if !is_foreign {
            self.trim(target, stock)
        } else if let Some(action) = self.own.for_text(&target) {
            let sent = apply(action, stock);
            self.cut_by_user += bytes_cut(stock, &sent);
            sent
        } else {
            stock.to_owned()
        };
        let line_end = &entry.text[entry.text.trim_end().len()..];
        match sent.as_str() {
            unchanged if unchanged == stock => entry.text.to_owned(),
            "" => format!("- {name}{line_end}"),
            _ => format!("- {name}: {sent}{line_end}"),
        }
    }

    pub fn is_by_name(&self, target: &Target, is_foreign: bool) -> bool {
        match (&self.reader.by_name, target.kind) {
            (Some(ByName::Skills), TargetKind::Skill) => !self.own.wants_stock(target),
            (Some(ByName::BuiltInAgents), TargetKind::Agent) => {
                let is_default = target.id == listing::DEFAULT_AGENT;
                !is_foreign && !is_default && self.own.for_text(target).is_none()
            }
            _ => false,
        }
    }

    pub fn listing(
        &mut self,
        target: Target,
        kind: TargetKind,
        text: &str,
        foreign: &[String],
    ) -> String {
        if self.own.for_text(&target).is_some() {
            return self.trim(target, text);
        }
        let pieces = listing::pieces(text);
        let rules = self.rules(&target);
        // The texts around the entries are logged as one, so that each rule counts once.
        let around = pieces.iter().filter(|piece| piece.name.is_none()).map(|piece| piece.text);
        self.trim(target, &around.collect::<String>());
        let mut trimmed = String::new();
        for piece in &pieces {
            trimmed += &match piece.name {
                None => rewrite(piece.text, &rules).text,
                Some(name) => {
                    let is_foreign = foreign.iter().any(|foreign_name| foreign_name == name);
                    self.entry(Target::new(kind, name), piece, is_foreign)
                }
            };
        }
        trimmed
    }

    /// `deferred` names the servers whose tools have to be loaded, as those spell them.
    pub fn server_instructions(
        &mut self,
        text: &str,
        tools: &[String],
        deferred: &BTreeSet<String>,
    ) -> String {
        let has_tools =
            |server: &str| tools.iter().any(|tool| listing::mcp_server(tool) == Some(server));
        let mut trimmed = String::new();
        let mut postponed = Vec::new();
        for piece in listing::servers(text, has_tools) {
            let server = listing::in_tool_names(piece.name.unwrap_or_default());
            let Some(action) = piece.name.and_then(|name| self.own.for_server(name)) else {
                trimmed += piece.text;
                continue;
            };
            let (heading, body) = piece.text.split_once('\n').unwrap_or((piece.text, ""));
            let instructions = body.trim_end();
            let can_wait = deferred.contains(&server) && !self.reader.is_from_first_release;
            let kept = match postponed::opening_and_rest(instructions) {
                Some((opening, rest)) if *action == Action::Later && can_wait => {
                    postponed.push(Postponed::of_server(server, rest));
                    format!("{opening}\n{}", prompt!("postponed/server"))
                }
                _ => apply(action, instructions),
            };
            if piece.name.is_some_and(|name| self.own.users_rule_for_server(name).is_some()) {
                self.cut_by_user += bytes_cut(instructions, &kept);
            }
            trimmed += format!("{heading}\n{kept}").trim_end();
            trimmed += &body[instructions.len()..];
        }

        let sent =
            self.trim(Target::new(TargetKind::Attachment, listing::MCP_INSTRUCTIONS), &trimmed);
        // A rule on the whole attachment outranks those on its servers.
        if sent == trimmed
            && let Some(seen) = self.seen.last_mut()
        {
            seen.postponed.extend(postponed);
        }
        sent
    }

    /// The shipped rules that hold for this reader, with the text on compaction made to agree with the mode.
    fn rules(&self, target: &Target) -> Vec<Rule> {
        let is_stored_by_host = matches!(target.kind, TargetKind::Section | TargetKind::Tool);
        if self.reader.is_from_first_release && !is_stored_by_host {
            return target.first_release_rules();
        }
        let mut rules = target.rules().unwrap_or_default().rules;
        rules.retain(|rule| rule.until.as_ref().is_none_or(|moment| self.can_wait(target, moment)));
        if target.kind == TargetKind::Section && target.id == "context_management" {
            match self.compaction {
                Some(Compaction::Handoff) => {}
                Some(Compaction::BuiltIn) => rules.clear(),
                None => {
                    for rule in &mut rules {
                        rule.with.clear();
                    }
                }
            }
        }
        rules
    }

    fn can_wait(&self, target: &Target, moment: &str) -> bool {
        // The tools and the system prompt are the same whatever the first prompt says, so that the
        // cache can share them.
        let is_shared = match target.kind {
            TargetKind::Section => true,
            TargetKind::Tool => moments::all().get(moment).is_some_and(Moment::has_prompt),
            _ => false,
        };
        let is_open = is_shared || !self.reader.moments_past.contains(moment);
        is_open && !self.reader.is_from_first_release
    }
}

/// Negative if the text has grown.
pub fn bytes_cut(stock: &str, sent: &str) -> i64 {
    stock.len() as i64 - sent.len() as i64
}

pub fn apply(action: &Action, text: &str) -> String {
    match action {
        Action::Drop | Action::Collapse | Action::Cap(0) => String::new(),
        Action::Replace(replacement) => replacement.clone(),
        Action::Cap(limit) if text.chars().count() > *limit => {
            text.chars().take(limit - 1).chain(['…']).collect()
        }
        _ => text.to_owned(),
    }
}

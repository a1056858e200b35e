//! Decides what goes out for one text: the user's own rule if there is one, else the shipped rules.

use super::config::Compaction;
use super::listing;
use super::own_rules::{Action, OwnRules};
use super::review::SeenText;
use super::rewrite::rewrite;
use super::rules::{Rule, Target, TargetKind};

pub struct Texts {
    pub own: OwnRules,
    /// `None` when the user has switched compaction off.
    compaction: Option<Compaction>,
}

/// What goes out for a text, and how that came about.
#[derive(Default)]
pub struct Trimmed {
    /// An empty text is left out.
    pub text: String,
    /// The bytes that the user's own rules took out.
    pub cut_by_user: i64,
    /// Each of the host's texts that was decided on.
    pub seen: Vec<SeenText>,
    /// A line for each shipped rule that found nothing.
    pub misses: Vec<String>,
}

/// What has to be known of a listing's entries and of its reader.
pub struct Entries<'a> {
    pub kind: TargetKind,
    /// The names of those that the user or another plugin wrote.
    pub foreign: &'a [String],
    pub by_name: Option<ByName>,
}

/// The entries that a reader gets by name only.
#[derive(Clone, Copy)]
pub enum ByName {
    Skills,
    /// Role agents stand in for them, so they are there only for a text that names one.
    BuiltInAgents,
}

impl Trimmed {
    pub fn unchanged(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    /// Takes over how a part came about, and returns its text.
    pub fn absorb(&mut self, part: Self) -> String {
        self.cut_by_user += part.cut_by_user;
        self.seen.extend(part.seen);
        self.misses.extend(part.misses);
        part.text
    }

    fn by_user(action: &Action, stock: &str) -> Self {
        let text = apply(action, stock);
        Self { cut_by_user: bytes_cut(stock, &text), text, ..Self::default() }
    }
}

impl Texts {
    pub fn new(own: OwnRules, compaction: Option<Compaction>) -> Self {
        Self { own, compaction }
    }

    pub fn trim(&self, target: Target, stock: &str) -> Trimmed {
        let mut trimmed = match self.own.for_text(&target) {
            None => self.by_shipped_rules(&target, stock),
            Some(cap @ Action::Cap(_)) => {
                let shortened = self.by_shipped_rules(&target, stock);
                Trimmed { text: apply(cap, &shortened.text), ..shortened }
            }
            Some(action) => Trimmed::unchanged(&apply(action, stock)),
        };
        if self.own.is_text_ruled_by_user(&target) {
            trimmed.cut_by_user = bytes_cut(stock, &trimmed.text);
        }
        trimmed.seen.push(SeenText { target, stock: stock.to_owned(), sent: trimmed.text.clone() });
        trimmed
    }

    fn by_shipped_rules(&self, target: &Target, stock: &str) -> Trimmed {
        let rules = self.rules(target);
        let result = rewrite(stock, &rules);
        let missed = rules.iter().zip(result.fired).filter(|(_, has_fired)| !has_fired);
        let as_line =
            |rule: &Rule| format!("rule {target}/{} found nothing at {:?}", rule.id, rule.anchor);
        let misses = missed.map(|(rule, _)| as_line(rule)).collect();
        Trimmed { text: result.text, misses, ..Trimmed::default() }
    }

    pub fn listing(&self, target: Target, text: &str, entries: &Entries<'_>) -> Trimmed {
        if self.own.for_text(&target).is_some() {
            return self.trim(target, text);
        }
        let pieces = listing::pieces(text, entries.foreign);
        let rules = self.rules(&target);
        // The texts around the entries are logged as one, so that each rule counts once.
        let around = pieces.iter().filter(|piece| piece.name.is_none()).map(|piece| piece.text);
        let mut whole = self.trim(target, &around.collect::<String>());
        whole.text.clear();
        for piece in &pieces {
            let text = match piece.name {
                None => rewrite(piece.text, &rules).text,
                Some(name) => whole.absorb(self.entry(name, piece, entries)),
            };
            whole.text += &text;
        }
        whole
    }

    /// The shipped rules never touch an entry that the host did not write.
    fn entry(
        &self,
        name: &str,
        entry: &listing::ListingPiece<'_>,
        entries: &Entries<'_>,
    ) -> Trimmed {
        let target = Target::new(entries.kind, name);
        let is_foreign = entries.foreign.iter().any(|foreign| foreign == name);
        let stock = entry.description();
        let mut trimmed = if self.is_by_name(&target, is_foreign, entries.by_name) {
            Trimmed::default()
        } else if !is_foreign {
            self.trim(target, stock)
        } else if let Some(action) = self.own.for_text(&target) {
            Trimmed::by_user(action, stock)
        } else {
            Trimmed::unchanged(stock)
        };
        let line_end = &entry.text[entry.text.trim_end().len()..];
        trimmed.text = match trimmed.text.as_str() {
            unchanged if unchanged == stock => entry.text.to_owned(),
            "" => format!("{}{line_end}", entry.label()),
            description => format!("{}: {description}{line_end}", entry.label()),
        };
        trimmed
    }

    pub fn is_by_name(&self, target: &Target, is_foreign: bool, by_name: Option<ByName>) -> bool {
        match (by_name, target.kind) {
            (Some(ByName::Skills), TargetKind::Skill) => !self.own.wants_stock(target),
            (Some(ByName::BuiltInAgents), TargetKind::Agent) => {
                let is_default = target.id == listing::DEFAULT_AGENT;
                !is_foreign && !is_default && self.own.for_text(target).is_none()
            }
            _ => false,
        }
    }

    /// `tools` are those of the session, by which a server's name is told from a heading in its text.
    pub fn server_instructions(&self, text: &str, tools: &[String]) -> Trimmed {
        let has_tools =
            |server: &str| tools.iter().any(|tool| tool.starts_with(&format!("mcp__{server}__")));
        let mut whole = Trimmed::default();
        let mut servers = String::new();
        for piece in listing::servers(text, has_tools) {
            let Some(action) = piece.name.and_then(|name| self.own.for_server(name)) else {
                servers += piece.text;
                continue;
            };
            let (heading, body) = piece.text.split_once('\n').unwrap_or((piece.text, ""));
            let instructions = body.trim_end();
            let kept = whole.absorb(Trimmed::by_user(action, instructions));
            servers += format!("{heading}\n{kept}").trim_end();
            servers += &body[instructions.len()..];
        }
        let target = Target::new(TargetKind::Attachment, listing::MCP_INSTRUCTIONS);
        whole.text = whole.absorb(self.trim(target, &servers));
        whole
    }

    /// The shipped rules, with the text on compaction made to agree with the mode.
    fn rules(&self, target: &Target) -> Vec<Rule> {
        let mut rules = target.rules().unwrap_or_default().rules;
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

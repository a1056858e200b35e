//! Decides what goes out for one text: the user's own rule if there is one, else the shipped rules.

use super::config::Compaction;
use super::listing;
use super::own_rules::{Action, OwnRules};
use super::review::Seen;
use super::rewrite::rewrite;
use super::rules::{Rule, Target, TargetKind};

pub struct Texts {
    pub own: OwnRules,
    /// `None` when the user has switched compaction off.
    compaction: Option<Compaction>,
    /// Each text that was decided on.
    pub seen: Vec<Seen>,
    /// Lines for the host's debug log.
    pub log: Vec<String>,
}

impl Texts {
    pub fn new(own: OwnRules, compaction: Option<Compaction>) -> Self {
        Self { own, compaction, seen: Vec::new(), log: Vec::new() }
    }

    /// What the model reads for this text. An empty answer leaves it out.
    pub fn trim(&mut self, target: Target, stock: &str) -> String {
        let sent = match self.own.for_text(&target) {
            None => self.apply_shipped_rules(&target, stock),
            Some(&Action::Cap(limit)) => {
                apply(&Action::Cap(limit), &self.apply_shipped_rules(&target, stock))
            }
            Some(action) => apply(action, stock),
        };
        self.seen.push(Seen { target, stock: stock.to_owned(), sent: sent.clone() });
        sent
    }

    fn apply_shipped_rules(&mut self, target: &Target, stock: &str) -> String {
        let rules = self.rules(target);
        let result = rewrite(stock, &rules);
        for (rule, has_fired) in rules.iter().zip(result.fired) {
            if !has_fired {
                self.log
                    .push(format!("rule {target}/{} found nothing at {:?}", rule.id, rule.anchor));
            }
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
        let sent = if !is_foreign {
            self.trim(target, stock)
        } else if let Some(action) = self.own.for_text(&target) {
            apply(action, stock)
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

    pub fn server_instructions(&self, text: &str, tools: &[String]) -> String {
        let has_tools =
            |server: &str| tools.iter().any(|tool| listing::mcp_server(tool) == Some(server));
        let trimmed = listing::servers(text, has_tools).into_iter().map(|piece| {
            let Some(action) = piece.name.and_then(|server| self.own.for_server(server)) else {
                return piece.text.to_owned();
            };
            let (heading, body) = piece.text.split_once('\n').unwrap_or((piece.text, ""));
            let kept = format!("{heading}\n{}", apply(action, body.trim_end()));
            format!("{}{}", kept.trim_end(), &body[body.trim_end().len()..])
        });
        trimmed.collect()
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

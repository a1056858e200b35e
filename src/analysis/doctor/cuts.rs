//! Works out each cut from the untrimmed request, and looks for it in the request that was really sent.

use std::collections::HashSet;

use serde::Serialize;

use crate::host::{Home, settings_files};
use crate::install::journal::Journal;
use crate::policy::config::{Config, Profile};
use crate::policy::own_rules::Action;
use crate::policy::review::Review;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::switches;
use crate::policy::texts::{self, Texts};
use crate::policy::{deferral, listing, settings};
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Request, text};

#[derive(Serialize)]
pub struct Cut {
    pub name: String,
    pub landed: bool,
    /// A setting that stays at the user's own value.
    #[serde(skip)]
    pub is_users_choice: bool,
}

pub struct Checked {
    pub cuts: Vec<Cut>,
    pub unreviewed_bytes: usize,
}

struct Sent<'a> {
    request: &'a Request,
    parts: Vec<Part>,
    text: String,
}

fn cut(name: String, landed: bool) -> Cut {
    Cut { name, landed, is_users_choice: false }
}

pub fn check(
    place: &Home,
    config: &Config,
    journal: &Journal,
    stock: &Request,
    sent: &Request,
) -> Checked {
    let sent = Sent { request: sent, parts: parts::by_source(sent), text: text::render(sent) };
    let can_compact =
        !place.variable("DISABLE_COMPACT").is_some_and(|value| settings::is_on(&value));
    let mut texts = Texts::new(config.rules_in_effect(), can_compact.then_some(config.compaction));
    let stock_parts = parts::by_source(stock);

    let mut cuts: Vec<Cut> =
        stock_parts.iter().filter_map(|part| text_cut(&mut texts, stock, part, &sent)).collect();
    let shipped = deferral::shipped().lean;
    for tool in stock_parts.iter().filter(|part| part.kind == PartKind::Tool).map(|part| &part.name)
    {
        let verb = match texts.own.tool_placement(tool) {
            Some(Action::Hide) => "hide",
            Some(Action::Defer) => "defer",
            None if shipped.contains_key(tool) => "defer",
            _ => continue,
        };
        cuts.push(cut(format!("{verb} tool:{tool}"), !sent.has(PartKind::Tool, tool)));
    }
    for part in stock_parts.iter().filter(|part| part.kind == PartKind::McpToolNames) {
        let hidden: Vec<_> = deferral::names(&part.text)
            .into_iter()
            .filter(|name| texts.own.hides_tool(name))
            .collect();
        let is_gone = |name: &&str| !sent.text.contains(&format!("{name}\n"));
        cuts.extend(
            (!hidden.is_empty()).then(|| {
                cut(format!("hide tools of mcp:{}", part.name), hidden.iter().all(is_gone))
            }),
        );
    }
    let user = settings_files::read(&place.config().settings());
    for entry in
        switches::wanted(config.profile, &journal.groups).into_iter().map(|switch| switch.entry)
    {
        let is_users_choice = entry.found_in(&user).is_some()
            && !entry.is_in(&user)
            && !journal.settings.contains(&entry);
        let landed = entry.path.last().and_then(|key| sent.shows(key));
        cuts.extend(landed.map(|landed| Cut {
            name: format!("setting {}", entry.name()),
            landed,
            is_users_choice,
        }));
    }

    let unknown =
        stock_parts.iter().filter(|part| part.kind == PartKind::Unknown).map(|part| part.bytes);
    Checked {
        cuts,
        unreviewed_bytes: Review::from_seen(&texts.seen).unreviewed_bytes()
            + unknown.sum::<usize>(),
    }
}

fn text_cut(texts: &mut Texts, stock: &Request, part: &Part, sent: &Sent<'_>) -> Option<Cut> {
    let untagged = part.text.replace("<system-reminder>", "").replace("</system-reminder>", "");
    let entry = listing::Piece { name: None, text: &untagged };
    let (kind, before) = match part.kind {
        PartKind::Tool => (TargetKind::Tool, stock.tool(&part.name)?["description"].as_str()?),
        PartKind::System => (TargetKind::Section, untagged.trim()),
        PartKind::Reminder => (TargetKind::Attachment, untagged.trim()),
        PartKind::Skill => (TargetKind::Skill, entry.description()),
        PartKind::Agent => (TargetKind::Agent, entry.description()),
        PartKind::McpInstructions => {
            let before = untagged.split_once('\n')?.1.trim();
            let after = texts::apply(texts.own.for_server(&part.name)?, before);
            return (after != before)
                .then(|| cut(format!("mcp:{}", part.name), !sent.text.contains(before)));
        }
        _ => return None,
    };
    let target = Target::new(kind, &part.name);
    // The billing block and the identity line reach no hook.
    if target.rules().is_none() && (texts.own.for_text(&target).is_none() || part.is_fixed_header())
    {
        return None;
    }
    let after = texts.trim(target.clone(), before);
    let lines = |text| {
        str::lines(text).map(str::trim).filter(|line| !line.is_empty()).collect::<HashSet<_>>()
    };
    let (old, new) = (lines(before), lines(&after));
    let is_gone = !sent.has(part.kind, &part.name) && !sent.text.contains(before);
    let landed = match new.difference(&old).collect::<Vec<_>>() {
        // The host's own cap on a skill may shorten our text once more.
        added if !added.is_empty() => {
            added.iter().all(|line| sent.text.contains(&line[..line.floor_char_boundary(60)]))
                && !sent.text.contains(before)
        }
        _ => old.difference(&new).all(|line| !sent.text.contains(line)),
    };
    (after != before).then(|| cut(target.to_string(), landed || is_gone))
}

impl Sent<'_> {
    fn has(&self, kind: PartKind, name: &str) -> bool {
        self.parts.iter().any(|part| part.kind == kind && part.name == name)
    }

    /// Whether the request shows a setting at work. `None` for one that leaves no trace there.
    fn shows(&self, key: &str) -> Option<bool> {
        let lacks_tool = |tool| {
            self.request.tool(tool).is_none() && !deferral::names(&self.text).contains(&tool)
        };
        let mut skills = self.parts.iter().filter(|part| part.kind == PartKind::Skill);
        Some(match key {
            "enableWorkflows" => lacks_tool("Workflow"),
            "disableBundledSkills" => !self.has(PartKind::Skill, "update-config"),
            "autoMemoryEnabled" => !self.has(PartKind::System, "memory"),
            "skillListingMaxDescChars" => {
                let cap = Profile::Minimal.definition().skill_description_cap()?;
                skills.all(|skill| skill.text.chars().count() <= skill.name.len() + cap + 8)
            }
            "outputStyle" => self.text.contains("trimtab:Concise"),
            "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT" => !self.has(PartKind::System, "actions"),
            _ => return None,
        })
    }
}

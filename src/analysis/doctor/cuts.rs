//! Works out each cut from the untrimmed request, and looks for it in the request that was really sent.

use std::collections::HashSet;

use crate::host::{Home, settings_files};
use crate::install::journal::Journal;
use crate::policy::config::{Config, Profile};
use crate::policy::own_rules::{Action, OwnRules};
use crate::policy::review::Review;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::settings::{self, Entry};
use crate::policy::switches;
use crate::policy::texts::{self, ByName, Texts};
use crate::policy::{deferral, listing};
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Request, text};

/// Claude Code's own cap on a skill may shorten our text once more, so only a line's start is sought.
const SOUGHT_LINE_BYTES: usize = 60;

pub struct CheckedCut {
    pub subject: CutSubject,
    pub has_landed: bool,
    /// A setting that stays at the user's own value.
    pub is_users_choice: bool,
}

pub enum CutSubject {
    Text(Target),
    ServerInstructions(String),
    DeferredTool(String),
    HiddenTool(String),
    HiddenServerTools(String),
    Setting(Entry),
}

pub struct CheckedCuts {
    pub cuts: Vec<CheckedCut>,
    pub unreviewed_bytes: usize,
}

struct SentRequest<'a> {
    request: &'a Request,
    parts: Vec<Part>,
    /// Without what the user wrote, which may repeat any text that was cut.
    text: String,
}

impl CheckedCut {
    fn new(subject: CutSubject, has_landed: bool) -> Self {
        Self { subject, has_landed, is_users_choice: false }
    }
}

pub fn check(
    home: &Home,
    config: &Config,
    journal: &Journal,
    untrimmed: &Request,
    sent: &Request,
) -> CheckedCuts {
    let sent = SentRequest::new(sent);
    let can_compact =
        !home.variable("DISABLE_COMPACT").is_some_and(|value| settings::is_on(&value));
    let texts = Texts::new(config.rules_in_effect(), can_compact.then_some(config.compaction));
    let by_name = config.has_role_agents().then_some(ByName::BuiltInAgents);
    let parts = parts::by_source(untrimmed);
    let parts_of_kind = |kind| parts.iter().filter(move |part| part.kind == kind);

    let mut cuts = Vec::new();
    let mut seen = Vec::new();
    for part in &parts {
        let Some((target, before)) = ruled_text(&texts.own, untrimmed, part) else { continue };
        if texts.is_by_name(&target, false, by_name) {
            let entry = listing::ListingPiece { name: None, text: sent.text_of(part) };
            cuts.push(CheckedCut::new(CutSubject::Text(target), entry.description().is_empty()));
            continue;
        }
        let after = texts.trim(target.clone(), &before);
        seen.extend(after.seen);
        if after.text != before {
            let place = sent.place_of(part);
            let is_gone = !sent.has(part.kind, &part.name) && !place.contains(&before);
            let has_landed = is_gone || shows_rewrite(place, &before, &after.text);
            cuts.push(CheckedCut::new(CutSubject::Text(target), has_landed));
        }
    }
    let rules = &texts.own;
    for instructions in parts_of_kind(PartKind::McpInstructions) {
        cuts.extend(instructions_cut(rules, instructions, &sent));
    }
    cuts.extend(parts_of_kind(PartKind::Tool).filter_map(|tool| tool_cut(rules, tool, &sent)));
    let name_lists = parts_of_kind(PartKind::McpToolNames);
    cuts.extend(name_lists.filter_map(|names| server_tools_cut(rules, names, &sent)));
    cuts.extend(setting_cuts(home, config, journal, &sent));

    let unknown_bytes: usize = parts_of_kind(PartKind::Unknown).map(|part| part.bytes).sum();
    let unreviewed_bytes = Review::from_seen(&seen).unreviewed_bytes() + unknown_bytes;
    CheckedCuts { cuts, unreviewed_bytes }
}

/// The text that the plugin is given for this part, if some rule is about it.
fn ruled_text(rules: &OwnRules, untrimmed: &Request, part: &Part) -> Option<(Target, String)> {
    let target = part.target()?;
    let untagged = without_tags(&part.text);
    let text = match target.kind {
        TargetKind::Tool => untrimmed.tool(&part.name)?["description"].as_str()?,
        TargetKind::Section | TargetKind::Attachment => untagged.trim(),
        TargetKind::Skill | TargetKind::Agent => {
            listing::ListingPiece { name: None, text: &untagged }.description()
        }
    };
    let has_own_rule = rules.for_text(&target).is_some() && !part.is_fixed_header();
    (has_own_rule || target.rules().is_some()).then(|| (target, text.to_owned()))
}

fn instructions_cut(
    rules: &OwnRules,
    instructions: &Part,
    sent: &SentRequest<'_>,
) -> Option<CheckedCut> {
    let server = instructions.name.as_str();
    let text = without_tags(&instructions.text);
    let (_heading, body) = text.split_once('\n')?;
    let before = body.trim();
    let is_cut = texts::apply(rules.for_server(server)?, before) != before;
    let has_landed = !sent.text_of(instructions).contains(before);
    is_cut.then(|| CheckedCut::new(CutSubject::ServerInstructions(server.into()), has_landed))
}

fn tool_cut(rules: &OwnRules, tool: &Part, sent: &SentRequest<'_>) -> Option<CheckedCut> {
    let name = tool.name.clone();
    let subject = match rules.tool_placement(&name) {
        Some(Action::Hide) => CutSubject::HiddenTool(name),
        Some(Action::Defer) => CutSubject::DeferredTool(name),
        None if deferral::shipped().lean.contains_key(&name) => CutSubject::DeferredTool(name),
        _ => return None,
    };
    Some(CheckedCut::new(subject, !sent.has(PartKind::Tool, &tool.name)))
}

fn server_tools_cut(rules: &OwnRules, names: &Part, sent: &SentRequest<'_>) -> Option<CheckedCut> {
    let mut hidden = deferral::names(&names.text);
    hidden.retain(|name| rules.hides_tool(name));
    if hidden.is_empty() {
        return None;
    }
    let are_gone = hidden.iter().all(|name| !deferral::names(sent.text_of(names)).contains(name));
    Some(CheckedCut::new(CutSubject::HiddenServerTools(names.name.clone()), are_gone))
}

fn setting_cuts(
    home: &Home,
    config: &Config,
    journal: &Journal,
    sent: &SentRequest<'_>,
) -> Vec<CheckedCut> {
    let user_settings = settings_files::read(&home.config().settings());
    let mut cuts = Vec::new();
    for switch in switches::wanted(config.profile, &journal.groups) {
        let entry = switch.entry;
        let Some(has_landed) = sent.shows_setting(&entry) else { continue };
        let is_users_choice = entry.found_in(&user_settings).is_some()
            && !entry.is_in(&user_settings)
            && !journal.settings.contains(&entry);
        cuts.push(CheckedCut { subject: CutSubject::Setting(entry), has_landed, is_users_choice });
    }
    cuts
}

fn without_tags(text: &str) -> String {
    text.replace("<system-reminder>", "").replace("</system-reminder>", "")
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn shows_rewrite(sent: &str, before: &str, after: &str) -> bool {
    let old_lines = distinct_lines(before);
    let new_lines = distinct_lines(after);
    if new_lines.is_subset(&old_lines) {
        return old_lines.difference(&new_lines).all(|line| !sent.contains(line));
    }
    let is_sent = |line: &&str| sent.contains(&line[..line.floor_char_boundary(SOUGHT_LINE_BYTES)]);
    new_lines.difference(&old_lines).all(is_sent) && !sent.contains(before)
}

impl<'a> SentRequest<'a> {
    fn new(request: &'a Request) -> Self {
        const USERS_OWN: [PartKind; 3] =
            [PartKind::Hook, PartKind::Instructions, PartKind::History];
        let parts = parts::by_source(request);
        let of_host = parts.iter().filter(|part| !USERS_OWN.contains(&part.kind));
        let text = of_host.map(|part| format!("{}\n", part.text)).collect();
        Self { request, parts, text }
    }

    /// Where the cut of a part shows. A section or a reminder is known by its words, so a rewrite can rename it.
    fn place_of(&self, untrimmed: &Part) -> &str {
        match untrimmed.kind {
            PartKind::System | PartKind::Reminder => &self.text,
            _ => self.text_of(untrimmed),
        }
    }

    fn has(&self, kind: PartKind, name: &str) -> bool {
        self.parts.iter().any(|part| part.kind == kind && part.name == name)
    }

    /// What became of a part of the untrimmed request. Empty if it is gone.
    fn text_of(&self, untrimmed: &Part) -> &str {
        let is_same = |part: &&Part| part.kind == untrimmed.kind && part.name == untrimmed.name;
        self.parts.iter().find(is_same).map_or("", |part| &part.text)
    }

    fn offers_tool(&self, tool: &str) -> bool {
        self.request.tool(tool).is_some()
            || deferral::names(&text::render(self.request)).contains(&tool)
    }

    /// Whether the request shows a setting at work. `None` for one that leaves no trace there.
    fn shows_setting(&self, entry: &Entry) -> Option<bool> {
        Some(match entry.path.last()?.as_str() {
            "enableWorkflows" => !self.offers_tool("Workflow"),
            "disableBundledSkills" => !self.has(PartKind::Skill, "update-config"),
            "autoMemoryEnabled" => !self.has(PartKind::System, "memory"),
            "skillListingMaxDescChars" => {
                self.are_skills_within(Profile::Minimal.definition().skill_description_cap()?)
            }
            "outputStyle" => self.text.contains("trimtab:Concise"),
            "CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT" => !self.has(PartKind::System, "actions"),
            _ => return None,
        })
    }

    fn are_skills_within(&self, cap: usize) -> bool {
        // Room for the dash, the colon and the ellipsis of a listing's entry.
        const PUNCTUATION: usize = 8;
        let mut skills = self.parts.iter().filter(|part| part.kind == PartKind::Skill);
        skills.all(|skill| skill.text.chars().count() <= skill.name.len() + cap + PUNCTUATION)
    }
}

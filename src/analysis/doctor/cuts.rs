//! Works out each cut from the untrimmed request, and looks for it in the request that was really sent.

use std::collections::HashSet;

use crate::analysis::postponed::{self, PostponedText};
use crate::host::{Home, settings_files};
use crate::install::journal::Journal;
use crate::policy::config::{Config, Profile};
use crate::policy::own_rules::{Action, OwnRules};
use crate::policy::postponed::{Postponed, Source, opening_and_rest};
use crate::policy::review::Review;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::settings::{self, Entry};
use crate::policy::switches;
use crate::policy::texts::{self, ByName, Texts};
use crate::policy::{deferral, listing, sentence};
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Request, text};

/// Claude Code's own cap on a skill may shorten our text once more, so only a line's start is sought.
const SOUGHT_LINE_BYTES: usize = 60;

pub struct Cut {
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
    pub cuts: Vec<Cut>,
    pub postponed: Vec<PostponedText>,
    pub unreviewed_bytes: usize,
}

struct SentRequest<'a> {
    request: &'a Request,
    parts: Vec<Part>,
    text: String,
}

impl Cut {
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
    let sent =
        SentRequest { request: sent, parts: parts::by_source(sent), text: text::render(sent) };
    let can_compact =
        !home.variable("DISABLE_COMPACT").is_some_and(|value| settings::is_on(&value));
    let mut texts = Texts::new(config.rules_in_effect(), can_compact.then_some(config.compaction));
    texts.reader.by_name = config.has_role_agents().then_some(ByName::BuiltInAgents);
    let parts = parts::by_source(untrimmed);
    let parts_of_kind = |kind| parts.iter().filter(move |part| part.kind == kind);

    let mut cuts = Vec::new();
    cuts.extend(parts.iter().filter_map(|part| text_cut(&mut texts, untrimmed, part, &sent)));
    let rules = &texts.own;
    let mut server_rests = Vec::new();
    for instructions in parts_of_kind(PartKind::McpInstructions) {
        cuts.extend(instructions_cut(rules, instructions, &sent, &mut server_rests));
    }
    cuts.extend(parts_of_kind(PartKind::Tool).filter_map(|tool| tool_cut(rules, tool, &sent)));
    let name_lists = parts_of_kind(PartKind::McpToolNames);
    cuts.extend(name_lists.filter_map(|names| server_tools_cut(rules, names, &sent)));
    cuts.extend(setting_cuts(home, config, journal, &sent));

    let unknown_bytes: usize = parts_of_kind(PartKind::Unknown).map(|part| part.bytes).sum();
    let unreviewed_bytes = Review::from_seen(&texts.seen).unreviewed_bytes() + unknown_bytes;
    // What still stands where Claude Code put it has not been postponed.
    let mut taken_out: Vec<_> = texts.seen.iter().flat_map(|seen| &seen.postponed).collect();
    taken_out.extend(&server_rests);
    taken_out.retain(|text| !sent.has_in_place(text));
    CheckedCuts { cuts, postponed: postponed::list(taken_out, &sent.parts), unreviewed_bytes }
}

fn text_cut(
    texts: &mut Texts,
    untrimmed: &Request,
    part: &Part,
    sent: &SentRequest<'_>,
) -> Option<Cut> {
    let untagged = without_tags(&part.text);
    let entry = listing::Piece { name: None, text: &untagged };
    let (kind, before) = match part.kind {
        PartKind::Tool => (TargetKind::Tool, untrimmed.tool(&part.name)?["description"].as_str()?),
        PartKind::System => (TargetKind::Section, untagged.trim()),
        PartKind::Reminder => (TargetKind::Attachment, untagged.trim()),
        PartKind::Skill => (TargetKind::Skill, entry.description()),
        PartKind::Agent => (TargetKind::Agent, entry.description()),
        _ => return None,
    };
    let target = Target::new(kind, &part.name);
    let has_own_rule = texts.own.for_text(&target).is_some() && !part.is_fixed_header();
    if target.rules().is_none() && !has_own_rule {
        return None;
    }
    if texts.is_by_name(&target, false) {
        let entry =
            listing::Piece { name: None, text: sent.text_from(&Source::Text(target.clone())) };
        return Some(Cut::new(CutSubject::Text(target), entry.description().is_empty()));
    }
    let after = texts.trim(target.clone(), before);
    if after == before {
        return None;
    }
    let is_gone = !sent.has(part.kind, &part.name) && !sent.text.contains(before);
    Some(Cut::new(CutSubject::Text(target), is_gone || sent.shows_rewrite(before, &after)))
}

fn instructions_cut(
    rules: &OwnRules,
    instructions: &Part,
    sent: &SentRequest<'_>,
    server_rests: &mut Vec<Postponed>,
) -> Option<Cut> {
    let server = instructions.name.as_str();
    let text = without_tags(&instructions.text);
    let (_heading, body) = text.split_once('\n')?;
    let before = body.trim();
    let action = rules.for_server(server)?;
    let name = listing::in_tool_names(server);
    // The rest can wait only where the server's tools have to be loaded, since that is its moment.
    let can_wait = *action == Action::Later && sent.has(PartKind::McpToolNames, &name);
    let after = sent.text_from(&Source::Server(name.clone()));
    let has_landed = match opening_and_rest(before).filter(|_| can_wait) {
        Some((opening, rest)) => {
            server_rests.push(Postponed::of_server(name, rest));
            after.contains(opening) && !after.contains(rest)
        }
        None if texts::apply(action, before) == before => return None,
        None => !after.contains(before),
    };
    Some(Cut::new(CutSubject::ServerInstructions(server.into()), has_landed))
}

fn tool_cut(rules: &OwnRules, tool: &Part, sent: &SentRequest<'_>) -> Option<Cut> {
    let name = tool.name.clone();
    let subject = match rules.tool_placement(&name) {
        Some(Action::Hide) => CutSubject::HiddenTool(name),
        Some(Action::Defer) => CutSubject::DeferredTool(name),
        None if deferral::shipped().lean.contains_key(&name) => CutSubject::DeferredTool(name),
        _ => return None,
    };
    Some(Cut::new(subject, !sent.has(PartKind::Tool, &tool.name)))
}

fn server_tools_cut(rules: &OwnRules, names: &Part, sent: &SentRequest<'_>) -> Option<Cut> {
    let mut hidden = deferral::names(&names.text);
    hidden.retain(|name| rules.hides_tool(name));
    if hidden.is_empty() {
        return None;
    }
    let are_gone = hidden.iter().all(|name| !sent.text.contains(&format!("{name}\n")));
    Some(Cut::new(CutSubject::HiddenServerTools(names.name.clone()), are_gone))
}

fn setting_cuts(
    home: &Home,
    config: &Config,
    journal: &Journal,
    sent: &SentRequest<'_>,
) -> Vec<Cut> {
    let user_settings = settings_files::read(&home.config().settings());
    let mut cuts = Vec::new();
    for switch in switches::wanted(config.profile, &journal.groups) {
        let entry = switch.entry;
        let Some(has_landed) = sent.shows_setting(&entry) else { continue };
        let is_users_choice = entry.found_in(&user_settings).is_some()
            && !entry.is_in(&user_settings)
            && !journal.settings.contains(&entry);
        cuts.push(Cut { subject: CutSubject::Setting(entry), has_landed, is_users_choice });
    }
    cuts
}

fn without_tags(text: &str) -> String {
    text.replace("<system-reminder>", "").replace("</system-reminder>", "")
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

impl SentRequest<'_> {
    fn has(&self, kind: PartKind, name: &str) -> bool {
        self.parts.iter().any(|part| part.kind == kind && part.name == name)
    }

    /// Empty if the request lacks it.
    fn text_from(&self, source: &Source) -> &str {
        let part = self.parts.iter().find(|part| part.source().as_ref() == Some(source));
        part.map_or("", |part| &part.text)
    }

    fn has_in_place(&self, postponed: &Postponed) -> bool {
        let text = self.text_from(&postponed.source);
        sentence::split(&postponed.text).iter().all(|sentence| text.contains(sentence.text))
    }

    fn offers_tool(&self, tool: &str) -> bool {
        self.request.tool(tool).is_some() || deferral::names(&self.text).contains(&tool)
    }

    fn shows_rewrite(&self, before: &str, after: &str) -> bool {
        let old_lines = distinct_lines(before);
        let new_lines = distinct_lines(after);
        if new_lines.is_subset(&old_lines) {
            return old_lines.difference(&new_lines).all(|line| !self.text.contains(line));
        }
        let is_sent =
            |line: &&str| self.text.contains(&line[..line.floor_char_boundary(SOUGHT_LINE_BYTES)]);
        new_lines.difference(&old_lines).all(is_sent) && !self.text.contains(before)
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

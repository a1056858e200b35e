//! What would cut each part of a request, given what is installed and what the conversation used.

use std::collections::{BTreeMap, BTreeSet};

use super::server_of;
use crate::analysis::features::Feature;
use crate::install::plugin;
use crate::policy::config::Config;
use crate::policy::fix::{Change, Fix, Rule, RuleKind};
use crate::policy::own_rules::OwnRules;
use crate::policy::rewrite::rewrite;
use crate::policy::rules::Target;
use crate::policy::{deferral, listing};
use crate::request::calls::SubjectKind;
use crate::request::parts::{Item, Part, PartKind};
use crate::sources::config_file;
use crate::support::paths::ConfigDir;

/// A smaller part, or group of parts, is not worth a fix.
const LARGE_BYTES: usize = 1000;
/// How many characters of a skill's description are enough to tell what it is for.
const SKILL_CAP: u32 = 160;
/// A shorter entry would gain next to nothing from that cap.
const LONG_SKILL_BYTES: usize = 250;
/// Nearly every conversation needs these, so deferring them would only cost requests.
const EVERYDAY_TOOLS: [&str; 8] =
    ["Bash", "Edit", "Glob", "Grep", "Read", "Skill", "ToolSearch", "Write"];

/// trimtab, as this user has it.
#[derive(Default)]
pub struct Installation {
    has_plugin: bool,
    pub config: Config,
}

impl Installation {
    /// A mistake in the config must not stop an inspection, so it becomes a note.
    pub fn of_user(notes: &mut Vec<String>) -> Self {
        let Ok(folder) = ConfigDir::of_user() else { return Self::default() };
        let has_plugin = plugin::is_installed(&folder);
        let config = config_file::load(&folder).unwrap_or_else(|failure| {
            notes.push(format!("your own rules and prices were left out: {}", failure.message));
            Config::default()
        });
        Self { has_plugin, config }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Trim {
    Absent,
    /// Installed, but with no sign of it in this request.
    Pending,
    Applied,
}

/// What one MCP server adds to the request.
#[derive(Default)]
struct ServerSize {
    bytes: usize,
    loaded_tool_bytes: usize,
    has_tools: bool,
    has_instructions: bool,
}

pub struct Hints<'a> {
    used: &'a BTreeSet<Feature>,
    trim: Trim,
    rules: OwnRules,
    built_in: BTreeSet<Target>,
    deferred_by_trim: deferral::Hints,
    has_tool_search: bool,
    servers: BTreeMap<String, ServerSize>,
    /// Of the skills, and of the agents, that were never used.
    unused_bytes: BTreeMap<PartKind, usize>,
}

impl<'a> Hints<'a> {
    pub fn new(parts: &[Part], used: &'a BTreeSet<Feature>, installation: &Installation) -> Self {
        let is_ours = |part: &Part| match part.kind {
            PartKind::System => part.name.starts_with("trimtab:"),
            kind => kind == PartKind::Postponed,
        };
        let trim = if parts.iter().any(is_ours) {
            Trim::Applied
        } else if installation.has_plugin {
            Trim::Pending
        } else {
            Trim::Absent
        };
        let mut hints = Self {
            used,
            trim,
            rules: installation.config.rules_in_effect(),
            built_in: Target::all().collect(),
            deferred_by_trim: deferral::shipped().lean,
            has_tool_search: parts.iter().any(|part| part.name == deferral::SEARCH_TOOL),
            servers: BTreeMap::new(),
            unused_bytes: BTreeMap::new(),
        };
        for part in parts {
            if let Some(server) = server_of(part) {
                hints.servers.entry(server).or_default().add(part);
            } else if hints.is_unused(part) {
                *hints.unused_bytes.entry(part.kind).or_default() += part.bytes;
            }
        }
        hints
    }

    pub fn is_server_used(&self, server: &str) -> bool {
        self.used.contains(&Feature::Server(server.into()))
    }

    /// Whether a part is there for the model to call on, and it never did.
    pub fn is_unused(&self, part: &Part) -> bool {
        let name = part.name.clone();
        let feature = match (server_of(part), part.kind) {
            (Some(server), _) => Feature::Server(server),
            (None, PartKind::Tool) => Feature::Tool(name),
            (None, PartKind::Skill) => Feature::Skill(name),
            (None, PartKind::Agent) => Feature::Agent(name),
            _ => return false,
        };
        !self.used.contains(&feature)
    }

    /// Whether a skill or an agent is one of Claude Code's own.
    pub fn is_built_in(&self, part: &Part) -> bool {
        part.target().is_some_and(|target| self.built_in.contains(&target))
    }

    pub fn for_part(&self, part: &Part) -> Option<Fix> {
        if let Some(server) = server_of(part) {
            // A deferred definition takes no tokens, so there is nothing to gain on it.
            return self.for_server(&server).filter(|_| part.kind != PartKind::DeferredTool);
        }
        let is_listed = matches!(part.kind, PartKind::Skill | PartKind::Agent);
        let bytes_at_stake = if is_listed && self.is_unused(part) {
            self.unused_bytes.get(&part.kind).copied().unwrap_or(0)
        } else {
            part.bytes
        };
        if bytes_at_stake < LARGE_BYTES {
            return None;
        }
        let fix = off_switch(part).or_else(|| self.trim_it(part)).or_else(|| self.own_cut(part))?;
        Some(self.unless_configured(fix))
    }

    /// Deferring loses nothing, so it comes first wherever it gets most of the saving.
    fn for_server(&self, server: &str) -> Option<Fix> {
        let size = self.servers.get(server)?;
        if self.is_server_used(server) {
            return None;
        }
        let hide = Rule::hide_server_tools(server);
        if self.has_tool_search && 2 * size.loaded_tool_bytes >= size.bytes {
            return Some(self.unless_configured(defer(&hide.id)));
        }
        let mut rules = Vec::new();
        rules.extend(size.has_tools.then_some(hide));
        rules.extend(size.has_instructions.then(|| Rule::new(RuleKind::CollapseServer, server)));
        let fix = Fix::rules(rules).giving_up("no conversation can use the server");
        Some(self.unless_configured(fix))
    }

    fn trim_it(&self, part: &Part) -> Option<Fix> {
        if self.trim == Trim::Applied || !self.would_trim_cut(part) {
            return None;
        }
        Some(match self.trim {
            Trim::Absent => Fix::new(Change::Profile(None)),
            _ => Fix::manual("start a new conversation, which the installed plugin trims"),
        })
    }

    fn would_trim_cut(&self, part: &Part) -> bool {
        if part.kind == PartKind::Tool && self.deferred_by_trim.contains_key(&part.name) {
            return true;
        }
        let Some(target) = part.target() else { return false };
        let entry = listing::Piece { name: None, text: &part.text };
        let is_listed = matches!(part.kind, PartKind::Skill | PartKind::Agent);
        let text = if is_listed { entry.description() } else { &part.text };
        rewrite(text, &target.rules().unwrap_or_default().rules).fired.contains(&true)
    }

    /// A rule or a step of the user's own.
    fn own_cut(&self, part: &Part) -> Option<Fix> {
        let name = part.name.as_str();
        let is_unused = self.is_unused(part);
        Some(match part.kind {
            PartKind::Tool if is_unused && !EVERYDAY_TOOLS.contains(&name) => defer(name),
            PartKind::Skill if is_unused && part.bytes >= LONG_SKILL_BYTES => {
                Fix::rule(RuleKind::CapSkill(SKILL_CAP), name)
                    .giving_up("the model sees only the start of each description")
            }
            PartKind::Skill if is_unused && !self.is_built_in(part) => {
                Fix::rule(RuleKind::CollapseSkill, name).giving_up("the model sees only each name")
            }
            PartKind::Agent if is_unused && !self.is_built_in(part) => {
                Fix::rule(RuleKind::HideAgent, name)
                    .giving_up("the model cannot start a hidden agent")
            }
            PartKind::Instructions => Fix::manual("shorten it, or list it in claudeMdExcludes"),
            PartKind::Reminder if is_droppable(part) => Fix::rule(RuleKind::DropAttachment, name)
                .giving_up("the model never gets this reminder"),
            PartKind::ToolResult => lower_output_limit(part),
            PartKind::History | PartKind::Image => Fix::manual("/compact"),
            _ => return None,
        })
    }

    /// A second line for one id would make the user's file invalid.
    fn unless_configured(&self, mut fix: Fix) -> Fix {
        let Change::Rules(rules) = &mut fix.change else { return fix };
        rules.retain(|rule| !rule.is_decided_in(&self.rules));
        if rules.is_empty() {
            return Fix::manual(
                "your trimtab.toml has a rule for it, which new conversations follow",
            );
        }
        fix
    }
}

impl ServerSize {
    fn add(&mut self, part: &Part) {
        match part.kind {
            PartKind::McpInstructions => self.has_instructions = true,
            _ => self.has_tools = true,
        }
        if part.kind == PartKind::Tool {
            self.loaded_tool_bytes += part.bytes;
        }
        if part.estimated_tokens > 0 {
            self.bytes += part.bytes;
        }
    }
}

fn defer(tools: &str) -> Fix {
    Fix::rule(RuleKind::DeferTool, tools).giving_up("loading a tool takes one more request")
}

/// The setting that removes a part whole.
fn off_switch(part: &Part) -> Option<Fix> {
    match (part.kind, part.name.as_str()) {
        (PartKind::Tool, "Artifact") => Some(
            Fix::setting(&["enableArtifact"], false).giving_up("the model cannot publish pages"),
        ),
        (PartKind::System, "memory") => Some(
            Fix::setting(&["autoMemoryEnabled"], false)
                .giving_up("the model keeps no notes between conversations"),
        ),
        _ => None,
    }
}

/// A rule needs an id to name the reminder by, and a listing is cut entry by entry.
fn is_droppable(reminder: &Part) -> bool {
    reminder.repeats > 0 && reminder.has_id && listing::entry_kind(&reminder.name).is_none()
}

fn output_limit(results: &Part) -> Option<&'static str> {
    match results.name.as_str() {
        "Bash" => Some("BASH_MAX_OUTPUT_LENGTH"),
        "Read" => Some("CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"),
        _ => results.server.as_ref().map(|_| "MAX_MCP_OUTPUT_TOKENS"),
    }
}

fn lower_output_limit(results: &Part) -> Fix {
    Fix::manual(output_limit(results).map_or("/compact".into(), |limit| format!("lower {limit}")))
}

/// A result stays until the next compaction, so the step is mostly for the next time.
pub fn for_item(part: &Part, item: &Item) -> Option<Fix> {
    if item.bytes < LARGE_BYTES {
        return None;
    }
    if part.kind != PartKind::ToolResult {
        return Some(Fix::manual("/compact"));
    }
    let next_time = match item.call.subject_kind() {
        Some(SubjectKind::File) => "ask for only the lines that matter",
        Some(SubjectKind::Command) => "make the command print less",
        Some(SubjectKind::Url) => "let a subagent read the page",
        Some(SubjectKind::Search) => "narrow the search",
        Some(SubjectKind::Task) => "ask for a shorter report",
        None => return Some(lower_output_limit(part)),
    };
    Some(Fix::manual(format!("/compact; next time, {next_time}")))
}

//! What one chain carried on every request, and what it used.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::analysis::features::{self, Feature};
use crate::cache::chain::Chain;
use crate::policy::config::Compaction;
use crate::policy::deferral;
use crate::policy::listing::{self, mcp_server};
use crate::policy::own_rules::OwnRules;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts::Texts;
use crate::request::parts::{self, Part, PartKind};
use crate::request::{Request, blocks, json_length};
use crate::sources::captures::Capture;
use crate::sources::transcript::activity::{self, Activity, Shape};
use crate::support::error::{Failure, Result};

/// Estimated tokens, as sent and as the lean profile would send them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub sent: f64,
    pub trimmed: f64,
}

/// The tokens of one MCP server, by what a rule can do about them.
#[derive(Clone, Copy, Default)]
pub struct ServerSize {
    pub loaded_tools: f64,
    /// Of the tools that are deferred.
    pub tool_names: f64,
    pub instructions: f64,
}

#[derive(Default)]
pub struct Profile {
    pub carried: BTreeMap<Feature, Size>,
    /// Each server that is carried.
    pub servers: BTreeMap<String, ServerSize>,
    pub used: BTreeSet<Feature>,
    /// The tokens of each deferred tool that was loaded.
    pub loaded: BTreeMap<String, f64>,
    /// Why the rest is incomplete, if it is.
    pub failure: Option<Failure>,
    has_shape: bool,
    /// The MCP tools and servers already counted. Claude Code lists them again after a compaction.
    announced: BTreeSet<String>,
}

/// Remembers how each text trims, since thousands of chains share a few texts.
#[derive(Default)]
pub struct Profiler {
    hasher: RandomState,
    saved_bytes_by_hash: Mutex<HashMap<u64, usize>>,
}

impl Profiler {
    pub fn profile(&self, chain: &Chain) -> Profile {
        let mut profile = Profile::default();
        let outcome = if chain.captures.is_empty() {
            activity::read(&chain.file, |activity| match activity {
                Activity::Shape(shape) => self.add_shape(&mut profile, shape),
                Activity::Attachment { id, text } => self.add_attachment(&mut profile, id, text),
                Activity::Invocation(invocation) => {
                    profile.used.extend(features::used_by(&invocation))
                }
            })
        } else {
            self.add_captures(&mut profile, &chain.captures)
        };
        profile.failure = outcome.err();
        profile
    }

    fn add_captures(&self, profile: &mut Profile, files: &[PathBuf]) -> Result<()> {
        for (index, file) in files.iter().enumerate() {
            let request = Capture::open(file)?.loaded.request;
            let field = |name: &str| request.body().get(name).cloned();
            self.add_shape(profile, &Shape { tools: field("tools"), system: field("system") });
            let contents =
                request.messages().iter().flat_map(|message| blocks(message.get("content")));
            for invocation in contents.filter_map(activity::invocation) {
                profile.used.extend(features::used_by(&invocation));
            }
            // A server that connects late is only in the later requests.
            let is_first = index == 0;
            if is_first || index + 1 == files.len() {
                for part in parts::by_source(&request) {
                    self.add_part(profile, &part, is_first);
                }
            }
        }
        Ok(())
    }

    fn add_part(&self, profile: &mut Profile, part: &Part, is_from_first_request: bool) {
        match part.kind {
            PartKind::Skill => self.add_listing(profile, TargetKind::Skill, &part.text),
            PartKind::Agent => self.add_listing(profile, TargetKind::Agent, &part.text),
            PartKind::McpInstructions => profile.add_server_instructions(&part.text),
            PartKind::McpToolNames => profile.add_deferred_names(&part.text),
            PartKind::Reminder if is_from_first_request && part.has_id => {
                self.add_attachment(
                    profile,
                    &part.name,
                    activity::without_reminder_tags(&part.text),
                );
            }
            _ => {}
        }
    }

    /// Only the first shape counts as carried. Later ones show which deferred tools were loaded.
    fn add_shape(&self, profile: &mut Profile, shape: &Shape) {
        let is_first = !profile.has_shape;
        profile.has_shape |= !blocks(shape.tools.as_ref()).is_empty();
        for tool in blocks(shape.tools.as_ref()) {
            let Some(name) = tool["name"].as_str() else { continue };
            if tool["defer_loading"] == true {
                profile.loaded.insert(name.into(), tokens(PartKind::Tool, json_length(tool)));
            } else if is_first {
                self.add_tool(profile, name, tool);
            }
        }
        if is_first && let Some(system) = &shape.system {
            self.add_sections(profile, system);
        }
    }

    fn add_tool(&self, profile: &mut Profile, name: &str, tool: &Value) {
        if let Some(server) = mcp_server(name) {
            let size = profile.carry_server(server, PartKind::Tool, json_length(tool));
            size.loaded_tools += tokens(PartKind::Tool, json_length(tool));
            return;
        }
        let description = tool["description"].as_str().unwrap_or_default();
        let saved = self.saved_bytes(Target::new(TargetKind::Tool, name), description);
        profile.carry(Feature::Tool(name.into()), PartKind::Tool, json_length(tool), saved);
    }

    fn add_sections(&self, profile: &mut Profile, system: &Value) {
        let Ok(request) = Request::from_value(json!({"system": system, "messages": []})) else {
            return;
        };
        for part in parts::by_source(&request) {
            if part.kind == PartKind::System {
                let target = Target::new(TargetKind::Section, &part.name);
                let saved = self.saved_bytes(target, &part.text);
                profile.carry(
                    Feature::Section(part.name),
                    PartKind::System,
                    part.text.len(),
                    saved,
                );
            }
        }
    }

    fn add_attachment(&self, profile: &mut Profile, id: &str, text: &str) {
        if let Some(kind) = listing::entry_kind(id) {
            self.add_listing(profile, kind, text);
        } else if id == listing::MCP_INSTRUCTIONS {
            profile.add_server_instructions(text);
        } else if id == deferral::LIST {
            profile.add_deferred_names(text);
        } else {
            let saved = self.saved_bytes(Target::new(TargetKind::Attachment, id), text);
            profile.carry(Feature::Attachment(id.into()), PartKind::Reminder, text.len(), saved);
        }
    }

    /// A listing of skills or agents.
    fn add_listing(&self, profile: &mut Profile, kind: TargetKind, text: &str) {
        for piece in listing::pieces(text, &[]) {
            let Some(name) = piece.name else { continue };
            let feature = if kind == TargetKind::Skill {
                Feature::Skill(name.into())
            } else {
                Feature::Agent(name.into())
            };
            // An entry that is listed again replaces the earlier one.
            profile.carried.remove(&feature);
            let description = piece.description();
            let saved = self.saved_bytes(Target::new(kind, name), description);
            profile.carry(feature, PartKind::Reminder, description.len(), saved);
        }
    }

    /// The bytes that the shipped rules take out of a text.
    fn saved_bytes(&self, target: Target, text: &str) -> usize {
        let hash = self.hasher.hash_one((target.to_string(), text));
        if let Some(&saved) = self.remembered().get(&hash) {
            return saved;
        }
        // The lock is not held meanwhile, so that other threads can go on.
        let trimmed_length = Texts::new(OwnRules::default(), Some(Compaction::Handoff))
            .trim(target, text)
            .text
            .len();
        let saved = text.len().saturating_sub(trimmed_length);
        self.remembered().insert(hash, saved);
        saved
    }

    fn remembered(&self) -> MutexGuard<'_, HashMap<u64, usize>> {
        self.saved_bytes_by_hash.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Profile {
    pub fn has_tool_search(&self) -> bool {
        self.carried.contains_key(&Feature::Tool(deferral::SEARCH_TOOL.into()))
    }

    fn carry_server(&mut self, server: &str, kind: PartKind, bytes: usize) -> &mut ServerSize {
        self.carry(Feature::Server(server.into()), kind, bytes, 0);
        self.servers.entry(server.into()).or_default()
    }

    fn carry(&mut self, feature: Feature, kind: PartKind, bytes: usize, saved_bytes: usize) {
        let size = self.carried.entry(feature).or_default();
        size.sent += tokens(kind, bytes);
        size.trimmed += tokens(kind, bytes.saturating_sub(saved_bytes));
    }

    fn add_server_instructions(&mut self, text: &str) {
        for piece in listing::servers(text, |_| false) {
            if let Some(name) = piece.name
                && self.announced.insert(name.into())
            {
                // The heading stays, whatever the rule.
                let body = piece.text.split_once('\n').map_or("", |(_, body)| body.trim_end());
                let size = self.carry_server(
                    &listing::in_tool_names(name),
                    PartKind::Reminder,
                    body.len(),
                );
                size.instructions += tokens(PartKind::Reminder, body.len());
            }
        }
    }

    fn add_deferred_names(&mut self, text: &str) {
        for tool in deferral::names(text) {
            if let Some(server) = mcp_server(tool)
                && self.announced.insert(tool.into())
            {
                let line_length = tool.len() + 1;
                let size = self.carry_server(server, PartKind::McpToolNames, line_length);
                size.tool_names += tokens(PartKind::McpToolNames, line_length);
            }
        }
    }
}

fn tokens(kind: PartKind, bytes: usize) -> f64 {
    bytes as f64 / kind.bytes_per_token()
}

//! What one chain carried on every request, and what it used.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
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
use crate::request::parts::{self, PartKind};
use crate::request::{Request, blocks, json_length};
use crate::sources::transcript::activity::{self, Activity, Shape};

/// Estimated tokens, as sent and as the lean profile would send them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub sent: f64,
    pub trimmed: f64,
}

#[derive(Default)]
pub struct Profile {
    pub carried: BTreeMap<Feature, Size>,
    pub used: BTreeSet<Feature>,
    /// The tokens of each deferred tool that was loaded.
    pub loaded: BTreeMap<String, f64>,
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
        // A chain of captures has no transcript to read, and its profile stays empty.
        let _ = activity::read(&chain.file, |activity| match activity {
            Activity::Shape(shape) => self.add_shape(&mut profile, shape),
            Activity::Attachment { id, text } => self.add_attachment(&mut profile, id, text),
            Activity::Invocation(invocation) => profile.used.extend(features::used_by(&invocation)),
        });
        profile
    }

    /// Only the first shape counts as carried. Later ones show which deferred tools were loaded.
    fn add_shape(&self, profile: &mut Profile, shape: &Shape) {
        let is_first = !profile.carried.keys().any(|feature| matches!(feature, Feature::Tool(_)));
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
        let feature = match mcp_server(name) {
            Some(server) => Feature::Server(server.into()),
            None => Feature::Tool(name.into()),
        };
        let description = tool["description"].as_str().unwrap_or_default();
        let saved = self.saved_bytes(Target::new(TargetKind::Tool, name), description);
        profile.carry(feature, PartKind::Tool, json_length(tool), saved);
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
        for piece in listing::pieces(text) {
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
        let trimmed_length =
            Texts::new(OwnRules::default(), Some(Compaction::Handoff)).trim(target, text).len();
        let saved = text.len().saturating_sub(trimmed_length);
        self.remembered().insert(hash, saved);
        saved
    }

    fn remembered(&self) -> MutexGuard<'_, HashMap<u64, usize>> {
        self.saved_bytes_by_hash.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Profile {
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
                let server = Feature::Server(listing::in_tool_names(name));
                self.carry(server, PartKind::Reminder, piece.text.len(), 0);
            }
        }
    }

    fn add_deferred_names(&mut self, text: &str) {
        for tool in deferral::names(text) {
            if let Some(server) = mcp_server(tool)
                && self.announced.insert(tool.into())
            {
                let line_length = tool.len() + 1;
                self.carry(Feature::Server(server.into()), PartKind::McpToolNames, line_length, 0);
            }
        }
    }
}

fn tokens(kind: PartKind, bytes: usize) -> f64 {
    bytes as f64 / kind.bytes_per_token()
}

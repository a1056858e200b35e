//! What one chain carried on every request, and what it used.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use memchr::memmem;
use serde_json::{Value, json};

use crate::cache::chain::Chain;
use crate::policy::config::Compaction;
use crate::policy::deferral;
use crate::policy::listing::{self, mcp_server};
use crate::policy::own_rules::OwnRules;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::texts::Texts;
use crate::request::parts::{self, PartKind};
use crate::request::{Request, blocks, json_length};
use crate::sources::transcript::lines;
use crate::sources::transcript::scan::key;

/// Something that is listed on every request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Tool(String),
    Section(String),
    Attachment(String),
    Skill(String),
    Agent(String),
    Server(String),
}

/// Estimated tokens, as sent and as the lean profile would send them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub sent: f64,
    pub trimmed: f64,
}

#[derive(Default)]
pub struct Profile {
    pub carried: BTreeMap<Item, Size>,
    pub used: BTreeSet<Item>,
    /// The tokens of each deferred tool that was loaded.
    pub loaded: BTreeMap<String, f64>,
    /// The MCP tools and servers already counted. The host lists them again after a compaction.
    announced: BTreeSet<String>,
}

/// Remembers how each text trims, since thousands of chains share a few texts.
#[derive(Default)]
pub struct Profiler(Mutex<HashMap<u64, usize>>);

impl Profiler {
    pub fn of(&self, chain: &Chain) -> Profile {
        let mut profile = Profile::default();
        let Ok(file) = fs_err::File::open(&chain.file) else { return profile };
        let marks = [
            r#""tool_use""#,
            r#""api-request-shape""#,
            "<command-name>",
            r#"_delta""#,
            r#""prompt_snapshot""#,
        ]
        .map(memmem::Finder::new);
        let mut has_replied = false;
        let _ = lines::each(file, |line| {
            let line = line.filter(|line| {
                !has_replied || marks.iter().any(|mark| mark.find(line.bytes).is_some())
            });
            if let Some(row) =
                line.and_then(|line| serde_json::from_slice::<Value>(line.bytes).ok())
            {
                self.take(&mut profile, &row, has_replied);
                has_replied |= row["type"] == "assistant";
            }
            ControlFlow::Continue(())
        });
        profile
    }

    fn take(&self, profile: &mut Profile, row: &Value, has_replied: bool) {
        let attachment = &row["attachment"];
        match (
            row["type"].as_str().unwrap_or_default(),
            attachment["type"].as_str().unwrap_or_default(),
        ) {
            ("api-request-shape", _) => {
                self.shape(profile, &row["shape"]["tools"], &row["shape"]["system"])
            }
            (_, "prompt_snapshot") if attachment.get("tools").is_some() => {
                self.shape(profile, &attachment["tools"], &attachment["systemPrompt"])
            }
            ("attachment", id) if !has_replied || id.ends_with("_delta") => {
                let rendered: String = blocks(row.get("rendered"))
                    .iter()
                    .filter_map(|part| part["content"].as_str())
                    .collect();
                let text = if rendered.is_empty() {
                    attachment["content"].as_str().unwrap_or_default()
                } else {
                    &rendered
                };
                self.attachment(
                    profile,
                    id,
                    text.trim_start_matches("<system-reminder>\n")
                        .trim_end_matches("\n</system-reminder>"),
                );
            }
            _ => blocks(row["message"].get("content"))
                .iter()
                .for_each(|block| profile.used.extend(uses(block))),
        }
    }

    fn shape(&self, profile: &mut Profile, tools: &Value, system: &Value) {
        let is_first = !profile.carried.keys().any(|item| matches!(item, Item::Tool(_)));
        for (tool, name) in
            blocks(Some(tools)).iter().filter_map(|tool| Some((tool, tool["name"].as_str()?)))
        {
            let bytes = json_length(tool);
            if tool["defer_loading"] == true {
                profile.loaded.insert(name.into(), bytes as f64 / PartKind::Tool.bytes_per_token());
            } else if is_first {
                let saved = self.saved(
                    Target::new(TargetKind::Tool, name),
                    tool["description"].as_str().unwrap_or_default(),
                );
                let item = mcp_server(name)
                    .map_or(Item::Tool(name.into()), |server| Item::Server(server.into()));
                profile.carry(item, PartKind::Tool, bytes, saved);
            }
        }
        let request = Request::from_value(json!({"system": system, "messages": []}))
            .ok()
            .filter(|_| is_first);
        for part in
            request.iter().flat_map(parts::by_source).filter(|part| part.kind == PartKind::System)
        {
            let saved = self.saved(Target::new(TargetKind::Section, &part.name), &part.text);
            profile.carry(Item::Section(part.name), PartKind::System, part.text.len(), saved);
        }
    }

    fn attachment(&self, profile: &mut Profile, id: &str, text: &str) {
        let prose = PartKind::Reminder;
        if let Some(kind) = listing::entry_kind(id) {
            for (piece, name) in
                listing::pieces(text).iter().filter_map(|piece| Some((piece, piece.name?)))
            {
                let item = if kind == TargetKind::Skill {
                    Item::Skill(name.into())
                } else {
                    Item::Agent(name.into())
                };
                profile.carried.remove(&item);
                profile.carry(
                    item,
                    prose,
                    piece.description().len(),
                    self.saved(Target::new(kind, name), piece.description()),
                );
            }
        } else if id == listing::MCP_INSTRUCTIONS {
            for (piece, name) in listing::servers(text, |_| false)
                .iter()
                .filter_map(|piece| Some((piece, piece.name?)))
            {
                if profile.announced.insert(name.into()) {
                    profile.carry(
                        Item::Server(listing::in_tool_names(name)),
                        prose,
                        piece.text.len(),
                        0,
                    );
                }
            }
        } else if id == deferral::LIST {
            for (tool, server) in
                deferral::names(text).into_iter().filter_map(|tool| Some((tool, mcp_server(tool)?)))
            {
                if profile.announced.insert(tool.into()) {
                    profile.carry(
                        Item::Server(server.into()),
                        PartKind::McpToolNames,
                        tool.len() + 1,
                        0,
                    );
                }
            }
        } else {
            profile.carry(
                Item::Attachment(id.into()),
                prose,
                text.len(),
                self.saved(Target::new(TargetKind::Attachment, id), text),
            );
        }
    }

    /// The bytes that the shipped rules take out of a text.
    fn saved(&self, target: Target, text: &str) -> usize {
        let (id, known) = (key(&format!("{target}{text}")), || {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)
        });
        let remembered = known().get(&id).copied();
        remembered.unwrap_or_else(|| {
            let saved = text.len().saturating_sub(
                Texts::new(OwnRules::default(), Some(Compaction::Handoff)).trim(target, text).len(),
            );
            known().insert(id, saved);
            saved
        })
    }
}

impl Profile {
    fn carry(&mut self, item: Item, kind: PartKind, bytes: usize, saved: usize) {
        let size = self.carried.entry(item).or_default();
        size.sent += bytes as f64 / kind.bytes_per_token();
        size.trimmed += bytes.saturating_sub(saved) as f64 / kind.bytes_per_token();
    }
}

fn uses(block: &Value) -> Vec<Item> {
    let (input, owned) = (&block["input"], |name: &str| name.trim_start_matches('/').to_owned());
    let Some(tool) = block["name"].as_str().filter(|_| block["type"] == "tool_use") else {
        let typed = crate::request::text_of(block)
            .and_then(|text| text.split_once("<command-name>")?.1.split_once('<'));
        return typed.map(|(name, _)| Item::Skill(owned(name))).into_iter().collect();
    };
    let detail = match tool {
        "Skill" => input["skill"].as_str().map(|name| Item::Skill(owned(name))),
        "Agent" | "Task" => {
            Some(Item::Agent(owned(input["subagent_type"].as_str().unwrap_or("general-purpose"))))
        }
        _ => mcp_server(tool).map(|server| Item::Server(server.into())),
    };
    [Item::Tool(tool.into())].into_iter().chain(detail).collect()
}

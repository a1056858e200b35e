//! Asks the real Claude Code, offline, what it loads: at the start, and when a file is read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::inventory::Inventory;
use super::planner::Move;
use crate::analysis::trial::PROMPT;
use crate::host::api::fake::{FakeApi, FakeReply, Script};
use crate::host::{Home, Host, Launch, settings_files};
use crate::policy::markdown::outline;
use crate::request::Request;
use crate::request::origin::{Class, Mode};
use crate::support::error::{Failure, Result};
use crate::support::paths::{self, ConfigDir};
use crate::support::text::start_of;

/// With hooks and MCP servers off, none of these settings starts a program or opens a connection.
const HARMLESS_SETTINGS: [&str; 15] = [
    "$schema",
    "attribution",
    "claudeMdExcludes",
    "cleanupPeriodDays",
    "disabledMcpjsonServers",
    "effortLevel",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "hooks",
    "includeCoAuthoredBy",
    "language",
    "model",
    "outputStyle",
    "permissions",
    "plansDirectory",
];

/// Claude Code in this project, with no hook and no MCP server.
pub struct Loader {
    host: Host,
    home: Home,
    timeout: Duration,
}

/// What a move was seen to do.
pub struct Proof {
    /// What the instruction files weigh in the first request, in prompt bytes.
    pub bytes_before: usize,
    pub bytes_after: usize,
}

impl Loader {
    pub fn new(host: Host, config: ConfigDir, folder: PathBuf, timeout: Duration) -> Result<Self> {
        if !settings_files::is_trusted(&folder)? {
            require_harmless_settings(&folder)?;
        }
        Ok(Self { host, home: Home::Own { config, folder, is_trusted: true }, timeout })
    }

    pub fn inventory(&self) -> Result<Inventory> {
        let requests = self.requests(Vec::new())?;
        Ok(Inventory::of_request(&requests[0], &self.home))
    }

    /// Takes a move that has been made, and the inventory from before it.
    pub fn prove(&self, made: &Move, before: &Inventory) -> Result<Proof> {
        let reads = made.files_to_read().into_iter().map(|input| ("Read", input));
        let requests = self.requests(vec![FakeReply::calls(reads)])?;
        let after = Inventory::of_request(&requests[0], &self.home);
        let still_loaded = BTreeSet::from_iter(after.files.iter().map(|file| &file.real_path));
        if still_loaded.contains(&made.destination) {
            let name = before.name_of(&made.destination);
            return Err(Failure::new(format!("Claude Code still loads {name} at the start")));
        }
        let is_lost = |path| !still_loaded.contains(path) && !made.leaving.contains(path);
        if let Some(lost) = before.files.iter().find(|file| is_lost(&file.real_path)) {
            return Err(Failure::new(format!("Claude Code would no longer load {}", lost.name)));
        }
        if after.prompt_bytes() >= before.prompt_bytes() {
            return Err(Failure::new("the first request is no smaller"));
        }
        let new_messages = requests[1].messages().get(requests[0].messages().len()..);
        require_whole(
            &made.text,
            &new_messages.unwrap_or_default().iter().map(strings_in).collect::<String>(),
        )?;
        Ok(Proof { bytes_before: before.prompt_bytes(), bytes_after: after.prompt_bytes() })
    }

    /// The first request, and the one after each reply.
    fn requests(&self, replies: Vec<FakeReply>) -> Result<Vec<Request>> {
        let count = replies.len() + 1;
        let api = FakeApi::playing(Script::main(replies))?;
        let mut launch =
            Launch::new(&self.host, &self.home, Mode::Print).prompt(PROMPT).unrecorded();
        launch.settings.insert("disableAllHooks".into(), json!(true));
        // Claude Code refuses this flag where an organisation chooses the servers.
        let may_turn_servers_off = !paths::managed_dir().join("managed-mcp.json").exists();
        let launch = launch
            .env("TRIMTAB", "off")
            .args(may_turn_servers_off.then_some("--strict-mcp-config"))
            .args(["--permission-mode", "default", "--allowedTools", "Read"]);
        let mut running = launch.start_offline(&api.url())?;
        let all = running.wait_for(self.timeout, |_| {
            let of_main = api.received().into_iter().filter(|it| it.class() == Class::Main);
            Some(Vec::from_iter(of_main.map(|it| it.request))).filter(|all| all.len() >= count)
        });
        all.map_err(|failure| {
            Failure::new(format!("{} sent no request: {failure}", self.host.path().display()))
                .hint("check that it is Claude Code and starts by itself; --timeout waits longer")
        })
    }
}

/// Claude Code reads a project's instruction files only together with its settings.
fn require_harmless_settings(folder: &Path) -> Result<()> {
    for file in settings_files::project_files(folder) {
        let settings = settings_files::read(&file);
        if let Some(key) = settings.keys().find(|key| !HARMLESS_SETTINGS.contains(&key.as_str())) {
            let message = format!("sets `{key}`, and Claude Code does not trust this folder yet");
            return Err(Failure::new(message)
                .within(file.display())
                .hint("start `claude` here once, and trust the folder"));
        }
    }
    Ok(())
}

fn strings_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings_in).collect(),
        Value::Object(fields) => fields.values().map(strings_in).collect(),
        _ => String::new(),
    }
}

/// Line by line and in order, since a Read numbers the lines.
fn require_whole(text: &str, mut arrived: &str) -> Result<()> {
    for line in outline::sent_body(text).lines().map(str::trim) {
        let Some((_, rest)) = arrived.split_once(line) else {
            let line = start_of(line, 60);
            return Err(Failure::new(format!("after a Read, the request lacks the line {line:?}")));
        };
        arrived = rest;
    }
    Ok(())
}

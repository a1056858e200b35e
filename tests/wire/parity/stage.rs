//! One side of a comparison: a home whose hooks all keep a log, and everything that its runs sent.

use std::collections::BTreeMap;

use serde_json::{Map, json};
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::host::{Launch, Running};
use trimtab::request::origin::{Class, Mode};
use walkdir::WalkDir;

use super::accounts::without_ids;
use crate::setup::SETTINGS;
use crate::support::*;
use crate::validity::assert_valid;

const HOOK_EVENTS: [&str; 10] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
    "Stop",
];

/// Logs what it ran for. A script can give one event more to do, in `on-<event>`.
const HOOK: &str = r#"cd "$(dirname "$0")"
about=$(grep -oE '"(tool_name|source|trigger|agent_type)":"[^"]*"' | tr '\n' ' ')
echo "$1 $about" >> hooks.log
[ ! -e "on-$1" ] || . "./on-$1""#;

pub struct Stage {
    pub world: World,
    pub received: Vec<Received>,
    /// Each print run's exit code and output.
    pub endings: Vec<(u32, String)>,
}

impl Stage {
    pub fn new(world: World) -> Self {
        let hook = world.script("hook", HOOK);
        let mut hooks = Map::new();
        for event in HOOK_EVENTS {
            let command = json!({"type": "command", "command": format!("{hook} {event}")});
            hooks.insert(event.into(), json!([{"hooks": [command]}]));
        }
        let allowed = ["Bash", "Edit", "Write", "Read", "Skill", "mcp__tracker"];
        let settings = json!({"hooks": hooks, "permissions": {"allow": allowed}});
        for (key, value) in settings.as_object().unwrap() {
            world.set_key(SETTINGS, &[key], value.clone());
        }
        world.write("home/.gitconfig", "[user]\nname = Pilot\nemail = pilot@example.invalid\n");
        Self { world, received: Vec::new(), endings: Vec::new() }
    }

    /// A path in the project, for a tool call.
    pub fn file(&self, name: &str) -> String {
        self.world.path("project").join(name).to_str().unwrap().to_owned()
    }

    /// One `claude -p`. Each after the first resumes the conversation.
    pub fn say(&mut self, prompt: &str, replies: impl IntoIterator<Item = FakeReply>) {
        self.say_with(prompt, Script::main(replies), &[]);
    }

    pub fn say_with(&mut self, prompt: &str, script: Script, args: &[&str]) {
        let api = FakeApi::playing(script).unwrap();
        let mut running =
            self.launch(Mode::Print, prompt).args(args).start_offline(&api.url()).unwrap();
        let code = running.wait_for_exit(PATIENCE).unwrap();
        self.endings.push((code, without_ids(&running.output())));
        self.keep(api.received());
    }

    /// One terminal session, which ends when `typing` does.
    pub fn type_in(
        &mut self,
        prompt: &str,
        script: Script,
        typing: impl Fn(&mut Running, &FakeApi),
    ) {
        self.type_in_with(prompt, script, &[], typing);
    }

    pub fn type_in_with(
        &mut self,
        prompt: &str,
        script: Script,
        args: &[&str],
        typing: impl Fn(&mut Running, &FakeApi),
    ) {
        let api = FakeApi::playing(script).unwrap();
        let mut running =
            self.launch(Mode::Interactive, prompt).args(args).start_offline(&api.url()).unwrap();
        typing(&mut running, &api);
        await_quiet(&running);
        drop(running);
        // Titles and suggestions race the conversation.
        let mut received = api.received();
        received.retain(|request| class_header(request) != "auxiliary");
        self.keep(received);
    }

    fn launch(&self, mode: Mode, prompt: &str) -> Launch<'_> {
        let resume = (!self.received.is_empty()).then_some("--continue");
        self.world.launch(mode, prompt).args(resume).env("MCP_CONNECTION_NONBLOCKING", "false")
    }

    fn keep(&mut self, received: Vec<Received>) {
        for request in received {
            assert_valid(&request.request);
            self.received.push(request);
        }
    }

    /// Sorted, because parallel calls run their hooks in any order.
    pub fn hooks_that_ran(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.world.read("hooks.log").lines().map(Into::into).collect();
        lines.sort();
        lines
    }

    /// Those of the project and of its memory, by name.
    pub fn files(&self) -> BTreeMap<String, String> {
        let project = WalkDir::new(self.world.path("project")).into_iter();
        let in_project = project.filter_entry(|entry| entry.file_name() != ".git").flatten();
        let paths = in_project.map(|entry| entry.into_path()).chain(self.world.stored("/memory/"));
        let with_text = paths.filter_map(|path| Some((fs_err::read(&path).ok()?, path)));
        let entry = |(bytes, path): (Vec<u8>, std::path::PathBuf)| {
            (without_ids(path.to_str().unwrap()), String::from_utf8_lossy(&bytes).into_owned())
        };
        with_text.map(entry).collect()
    }

    /// Every commit that was ever made, and the state of the work tree. A commit's id holds its time,
    /// so an amendment within the second is the same commit.
    pub fn git_history(&self) -> String {
        let commands = [
            "git log --reflog --all --format='%T %f' | sed -E 's/-[0-9a-f]{7}-/-/' | sort -u",
            "git log --format=%T",
            "git status --short --branch",
        ];
        Ran::run(self.world.command("sh").args(["-c", &commands.join("; ")])).ok().stdout
    }

    pub fn memory_file(&self, name: &str) -> String {
        let project = trimtab::sources::transcript::layout::slug(&self.world.path("project"));
        let path = self.world.path(&format!("home/.claude/projects/{project}/memory/{name}"));
        path.to_str().unwrap().to_owned()
    }

    pub fn compactions(&self) -> usize {
        self.received.iter().filter(|request| class_header(request) == "compaction").count()
    }

    /// The main conversation's last request, as text.
    pub fn last_context(&self) -> String {
        reads(of_class(&self.received, Class::Main).last().unwrap())
    }
}

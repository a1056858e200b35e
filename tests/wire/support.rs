//! A scratch home with a pinned host in it, and ways to look at what that host sends.

use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use trimtab::analysis::trial::{Trial, Variant};
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
pub use trimtab::host::{FIRST_RECORDING, NEWEST, OLDEST, UNREVIEWED};
use trimtab::host::{Home, Host, Launch, PINNED, Running, Sandbox};
use trimtab::request::origin::{Class, Mode};
use trimtab::request::{BILLING_PREFIX, Request, blocks, text, text_of};
use walkdir::WalkDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_trimtab");
/// As the manual lists them, and not read from the rules.
pub const DEFERRED_BY_LEAN: [&str; 7] = [
    "Artifact",
    "AskUserQuestion",
    "ListAgents",
    "ReportFindings",
    "ScheduleWakeup",
    "SendFeedback",
    "Workflow",
];
pub const RECORD: &str = "/trimtab/record.json";
pub const HANDOFFS: &str = "/trimtab/handoffs/";
pub const SESSION: &str = "5b1d0c3e-7a42-4f6b-9c18-2e0d9a7f4b61";
/// Only a stuck run gets near this.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The versions that a test loops over: the oldest and the newest, or with `TRIMTAB_ALL_HOSTS` all four.
pub fn hosts() -> Vec<&'static str> {
    match std::env::var_os("TRIMTAB_ALL_HOSTS") {
        Some(_) => vec![OLDEST, FIRST_RECORDING, UNREVIEWED, NEWEST],
        None => vec![OLDEST, NEWEST],
    }
}

/// Those of them that the rules are written for.
pub fn pinned_hosts() -> Vec<&'static str> {
    hosts().into_iter().filter(|version| PINNED.contains(version)).collect()
}

/// Those that `TRIMTAB_SEEDS` names, or else these.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("TRIMTAB_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").expect("a range, such as 0..300");
    start.parse().unwrap()..end.parse().unwrap()
}

pub struct World {
    pub host: Host,
    pub place: Home,
}

/// What a command left behind.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new(version: &str) -> Self {
        let host = Host::resolve(version).unwrap();
        Self { host, place: Home::Clean(Sandbox::new().unwrap()) }
    }

    pub fn installed(version: &str) -> Self {
        let world = Self::new(version);
        world.setup(&[]);
        world
    }

    pub fn setup(&self, args: &[&str]) -> Ran {
        self.trimtab(&[&["setup", "--yes", "--no-measure"], args].concat()).ok()
    }

    pub fn sandbox(&self) -> &Sandbox {
        let Home::Clean(sandbox) = &self.place else { unreachable!() };
        sandbox
    }

    /// A path under the folder that holds `home` and `project`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.sandbox().root().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    pub fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap()
    }

    /// The files under the config folder whose path holds this.
    pub fn stored(&self, part: &str) -> Vec<PathBuf> {
        let entries = WalkDir::new(self.path("home/.claude")).sort_by_file_name().into_iter();
        let paths = entries.flatten().map(|entry| entry.into_path());
        paths.filter(|path| path.is_file() && path.to_string_lossy().contains(part)).collect()
    }

    /// Sets one key of a JSON file, such as `home/.claude/settings.json`.
    pub fn set_key(&self, file: &str, path: &[&str], value: Value) {
        let text = fs_err::read_to_string(self.path(file)).unwrap_or_else(|_| "{}".into());
        let mut document: Value = serde_json::from_str(&text).unwrap();
        *path.iter().fold(&mut document, |node, key| &mut node[key]) = value;
        self.write(file, document.to_string());
    }

    pub fn script(&self, relative: &str, body: &str) -> String {
        let path = self.write(relative, format!("#!/bin/sh\n{body}\n"));
        fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        path
    }

    /// From now on the host runs on a dummy subscription.
    pub fn log_in(&mut self) {
        // The first two arguments are the settings that would take the login away. Their variables stay.
        let wrapper = format!(
            "[ \"$1\" = --settings ] && shift 2\nunset ANTHROPIC_API_KEY\nCLAUDE_CODE_OAUTH_TOKEN=dummy-login exec {} \"$@\"",
            self.host.path().display()
        );
        self.host = Host::resolve(&self.script("logged-in/claude", &wrapper)).unwrap();
    }

    /// Makes the installed plugin call a shell script in place of the binary.
    pub fn swap_binary(&self, body: &str) {
        let file = "home/.claude/skills/trimtab/hooks/command.ts";
        self.write(file, self.read(file).replace(BINARY, &self.script("stand-in", body)));
    }

    /// From this call on, counted from 1, `fault` runs in the binary's place. It can run that as `real`.
    pub fn fail_from_call(&self, call: usize, fault: &str) {
        let calls = self.write("calls", "");
        self.swap_binary(&format!(
            r#"real() {{ printf %s "$line" | {BINARY} hook; }}
            while IFS= read -r line || [ -n "$line" ]; do
              echo >> {calls}
              if [ $(wc -l < {calls}) -lt {call} ]; then real; else {fault}; fi
            done"#
        ));
    }

    /// Writes a plugin with this hooks module, and returns its folder.
    pub fn plugin(&self, name: &str, module: &str) -> PathBuf {
        self.write(
            &format!("{name}/.claude-plugin/plugin.json"),
            json!({"name": name}).to_string(),
        );
        self.write(&format!("{name}/hooks/hooks.json"), r#"{"modules": ["./register.ts"]}"#);
        self.write(&format!("{name}/hooks/register.ts"), module);
        self.path(name)
    }

    /// Adds the clock to a run, with the right time on it.
    pub fn clock_flag(&self) -> String {
        crate::clock::install(self.sandbox().root()).unwrap()
    }

    /// A tool call can do the same by writing to `../ahead`.
    pub fn put_clock_ahead(&self, seconds: u32) {
        self.write(crate::clock::FILE, seconds.to_string());
    }

    /// Gives the user two MCP servers, three skills, an agent and a CLAUDE.md.
    pub fn furnish(&self) {
        let replies = r#"
              *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"},"instructions":"Ask the '$1' first.\n\n## Good Habits\nThen wait."}' ;;
              *'"tools/list"'*) tool='","description":"Looks it up.","inputSchema":{"type":"object"}}'
                result='{"tools":[{"name":"t0'$tool',{"name":"t1'$tool']}' ;;
              *'"tools/call"'*) result='{"content":[{"type":"text","text":"found"}]}' ;;"#;
        let server = self.script("server", &crate::mcp::server(replies));
        let mut state: Value = serde_json::from_str(&self.read("home/.claude.json")).unwrap();
        for name in ["tracker", "warehouse"] {
            state["mcpServers"][name] = json!({"command": server, "args": [name]});
        }
        self.write("home/.claude.json", state.to_string());
        for n in 0..3 {
            let skill = format!(
                "---\nname: kite-{n}\ndescription: Fly kite {n} {}.\n---\nHold on.",
                "high ".repeat(80)
            );
            self.write(&format!("home/.claude/skills/kite-{n}/SKILL.md"), skill);
        }
        self.write(
            "home/.claude/agents/judge.md",
            "---\nname: judge\ndescription: Judges kites.\n---\nJudge.",
        );
        self.write("project/CLAUDE.md", "# Kites\n\nKeep the line taut.\n");
    }

    /// A sealed command. Its PATH leads to the pinned host, and to no other `claude` first.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let path = format!("{}:/usr/bin:/bin", self.host.path().parent().unwrap().display());
        command.env_clear().envs(self.sandbox().environment()).env("PATH", path);
        command
            .env("XDG_CACHE_HOME", trimtab::support::paths::cache_dir().unwrap().parent().unwrap());
        command.env("TRIMTAB_MANAGED_DIR", self.path("managed"));
        command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        command.current_dir(self.sandbox().project()).stdin(Stdio::null());
        command
    }

    pub fn trimtab(&self, args: &[&str]) -> Ran {
        Ran::run(self.command(BINARY).args(args))
    }

    pub fn trial(&self, mode: Mode, model: &str) -> Trial<'_> {
        let (host, model) = (self.host.clone(), Some(model.to_owned()));
        Trial { host, home: &self.place, mode, model, timeout: PATIENCE, binary: BINARY.into() }
    }

    /// The first request of a plain `claude -p`.
    pub fn first(&self, adjust: impl FnOnce(Launch<'_>) -> Launch<'_>) -> Request {
        let trial = self.trial(Mode::Print, "opus");
        trial.observe_with(Variant::AsInstalled, Class::Main, adjust).unwrap().received.request
    }

    pub fn launch(&self, mode: Mode, prompt: &str) -> Launch<'_> {
        let launch = Launch::new(&self.host, &self.place, mode).prompt(prompt);
        let log = self.path("debug.log");
        launch.args(["--permission-mode", "default", "--debug-file", log.to_str().unwrap()])
    }

    /// Plays one print-mode run to its end, and returns every request.
    pub fn talk(&self, prompt: &str, script: Script, args: &[&str]) -> Vec<Received> {
        play(self.launch(Mode::Print, prompt).args(args), &FakeApi::playing(script).unwrap())
    }
}

pub fn play(launch: Launch<'_>, api: &FakeApi) -> Vec<Received> {
    let mut running = launch.start_offline(&api.url()).unwrap();
    assert_eq!(running.wait_for_exit(PATIENCE).unwrap(), 0, "{}", running.output());
    let received = api.received();
    for request in &received {
        crate::validity::assert_valid(&request.request);
    }
    received
}

/// Waits for the main conversation's request with this number, counted from 1.
pub fn await_main(running: &mut Running, api: &FakeApi, number: usize) -> Request {
    let nth = |_: &Running| of_class(&api.received(), Class::Main).into_iter().nth(number - 1);
    running.wait_for(PATIENCE, nth).unwrap()
}

/// Types a line into a terminal session once that has gone quiet.
pub fn enter(running: &mut Running, line: &str) {
    for keys in [line, "\r"] {
        await_quiet(running);
        running.type_keys(keys).unwrap();
    }
}

pub fn await_quiet(running: &Running) {
    let mut before = String::new();
    while std::mem::replace(&mut before, running.output()) != before {
        std::thread::sleep(Duration::from_millis(400));
    }
}

impl Ran {
    pub fn run(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        assert!(all.contains(words), "no {words:?} in:\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value = serde_json::from_str(&self.stdout).expect(&self.stderr);
        assert_eq!(document["format"], 1);
        document
    }
}

pub fn bash(command: &str) -> FakeReply {
    FakeReply::call("Bash", json!({"command": command}))
}

pub fn echo(word: &str) -> FakeReply {
    bash(&format!("echo {word}"))
}

/// The reply, with usage which says that the window is full.
pub fn overflow(reply: FakeReply) -> FakeReply {
    reply.billed(json!({"input_tokens": 990_000, "output_tokens": 5}))
}

pub fn class_header(received: &Received) -> &str {
    received.header("x-claude-code-request-class").unwrap()
}

pub fn classes(received: &[Received]) -> Vec<&str> {
    received.iter().map(class_header).collect()
}

/// An old host sends its first request before the MCP servers have connected.
pub fn await_servers() -> FakeReply {
    bash("sleep 1.5")
}

pub fn of_class(received: &[Received], class: Class) -> Vec<Request> {
    received.iter().filter(|r| r.class() == class).map(|r| r.request.clone()).collect()
}

pub fn reads(request: &Request) -> String {
    text::render(request)
}

pub fn description<'a>(request: &'a Request, tool: &str) -> &'a str {
    request.tool(tool).and_then(|tool| tool["description"].as_str()).expect(tool)
}

pub fn share(trimmed: &Request, stock: &Request) -> f64 {
    100.0 * trimmed.bytes().total as f64 / stock.bytes().total as f64
}

/// What the API's cache key is made of, in order. Written apart from trimtab's own cache model.
pub fn cache_key(request: &Request) -> Vec<String> {
    let plain = |block: &Value| {
        let mut block = text_of(block).map_or_else(|| block.clone(), Value::from);
        block.as_object_mut().map(|keys| keys.shift_remove("cache_control"));
        block.to_string()
    };
    let tools = request.tools().iter().filter(|tool| tool["defer_loading"] != true).map(plain);
    let system = request.system().iter().map(plain).filter(|text| !text.contains(BILLING_PREFIX));
    let messages = request.messages().iter().flat_map(|message| {
        blocks(message.get("content")).iter().map(|b| format!("{} {}", message["role"], plain(b)))
    });
    tools.chain(system).chain(messages).collect()
}

#[track_caller]
pub fn assert_each_extends_the_last(requests: &[Request]) {
    assert!(requests.len() > 1);
    for (at, pair) in requests.windows(2).enumerate() {
        let (before, after) = (cache_key(&pair[0]), cache_key(&pair[1]));
        assert!(after.len() > before.len());
        for (old, new) in before.iter().zip(&after) {
            assert_eq!(old, new, "request {} breaks the prefix", at + 2);
        }
    }
}

pub fn is_running(id_file: &Path) -> bool {
    let id = fs_err::read_to_string(id_file).unwrap();
    let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

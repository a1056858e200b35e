//! `capture` goes where plain `claude` goes, or refuses. The oracle is the host in the same set-up.
//!
//! Every run has a loopback decoy as the shell's base URL, so a missed setting cannot lead off the machine.

mod gateway;

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use self::gateway::{Behaviour, Gateway, INPUT_TOKENS, make_certificates, over_tls};
use crate::support::{BINARY, FIRST_RECORDING, NEWEST, OLDEST, Ran, UNREVIEWED, World};

const STATE: &str = "home/.claude.json";
const USER: &str = "home/.claude/settings.json";
const PROJECT: &str = "project/.claude/settings.json";
const LOCAL: &str = "project/.claude/settings.local.json";

struct Scene {
    world: World,
    decoy: Gateway,
    folder: PathBuf,
    shell: Vec<(&'static str, String)>,
    args: Vec<String>,
}

impl Scene {
    fn new(version: &str) -> Self {
        let world = World::new(version);
        let folder = world.path("project");
        Self { world, decoy: Gateway::plain(), folder, shell: Vec::new(), args: Vec::new() }
    }

    /// Replaces the `env` of a JSON file.
    fn set(&self, file: &str, env: Value) {
        let text = fs_err::read_to_string(self.world.path(file)).unwrap_or("{}".into());
        let mut contents: Value = serde_json::from_str(&text).unwrap();
        contents["env"] = env;
        self.world.write(file, contents.to_string());
    }

    /// A base URL on the decoy whose path tells which source it came from.
    fn named(&self, source: &str) -> Value {
        json!({"ANTHROPIC_BASE_URL": format!("{}/{source}", self.decoy.url)})
    }

    fn trust_only(&self, folder: &str) {
        let projects =
            json!({self.world.path(folder).to_str().unwrap(): {"hasTrustDialogAccepted": true}});
        self.world.write(STATE, json!({"projects": projects}).to_string());
    }

    fn sh(&self, script: &str) {
        let git = "git() { command git -c user.name=a -c user.email=a@b -c protocol.file.allow=always \"$@\"; }";
        Ran::run(self.world.command("sh").args(["-ec", &format!("{git}\n{script}")])).ok();
    }

    fn command(&self, program: impl AsRef<std::path::Path>) -> Command {
        let mut command = self.world.command(program);
        command.current_dir(&self.folder);
        command.env("ANTHROPIC_BASE_URL", format!("{}/shell", self.decoy.url));
        command.env("ANTHROPIC_API_KEY", "dummy-key").env("CLAUDE_CODE_MAX_RETRIES", "0");
        command.envs(self.shell.iter().cloned());
        command
    }

    fn plain(&self) -> Ran {
        Ran::run(self.command(self.world.host.path()).args(["-p", "hi"]).args(&self.args))
    }

    fn capture(&self, flags: &[&str]) -> Ran {
        let mut command = self.command(BINARY);
        command.args(["capture", "--json", "--out"]).arg(self.world.path("out")).args(flags);
        Ran::run(command.args(["--", "-p", "hi"]).args(&self.args))
    }

    fn live(&self) -> Ran {
        self.capture(&["--live"])
    }

    fn first_capture(ran: &Ran) -> Value {
        let text = fs_err::read_to_string(ran.json()["files"][0].as_str().unwrap()).unwrap();
        serde_json::from_str(&text).unwrap()
    }

    /// Both runs succeed, and each server sees the same of both. Returns what they saw.
    #[track_caller]
    fn assert_same_route(&self, servers: &[&Gateway]) -> String {
        let seen = || {
            let mut seen = Vec::new();
            for server in servers.iter().chain([&&self.decoy]) {
                let mut requests = server.take_requests();
                // The number of tunnels is up to each client.
                requests.dedup_by(|next, last| next == last && last.starts_with("CONNECT"));
                seen.push(requests);
            }
            seen
        };
        self.plain().ok().says("pong");
        let stock = seen();
        let ran = self.live().ok().says("pong");
        assert_eq!(seen(), stock, "{:?} {:?}", self.shell, self.args);
        assert_eq!(Self::first_capture(&ran)["usage"]["input_tokens"], INPUT_TOKENS);
        stock.concat().join("\n")
    }

    #[track_caller]
    fn assert_refuses(&self, reason: &str) -> Ran {
        let ran = self.live().exits(2).says(reason);
        assert_eq!(self.decoy.take_requests(), [""; 0]);
        ran
    }
}

#[test]
fn the_state_files_endpoint_is_used_on_every_host() {
    for version in [OLDEST, FIRST_RECORDING, UNREVIEWED, NEWEST] {
        let scene = Scene::new(version);
        scene.set(STATE, scene.named("state"));
        assert!(scene.assert_same_route(&[]).starts_with("/state/"));
    }
}

#[test]
fn flags_choose_among_the_sources_as_they_do_for_the_host() {
    let mut scene = Scene::new(NEWEST);
    for (file, name) in [(STATE, "state"), (USER, "user"), (PROJECT, "project"), (LOCAL, "local")] {
        scene.set(file, scene.named(name));
    }
    let flag = json!({"env": scene.named("flag")}).to_string();
    for args in [
        &[][..],
        &["--setting-sources", "user"],
        &["--setting-sources="],
        &["--bare"],
        &["--restricted"],
        &["--settings", &flag],
        &["--settings", &flag, "--settings", "{}"],
    ] {
        scene.args = args.iter().map(|arg| arg.to_string()).collect();
        scene.assert_same_route(&[]);
    }
}

#[test]
fn files_that_the_host_ignores_or_finds_elsewhere_count_as_for_the_host() {
    let mut scene = Scene::new(NEWEST);
    scene.world.write(USER, json!({"permissions": 3, "env": scene.named("invalid")}).to_string());
    assert!(scene.assert_same_route(&[]).starts_with("/shell/"));

    scene.set("moved/.claude.json", scene.named("moved"));
    scene.shell = vec![("CLAUDE_CONFIG_DIR", scene.world.path("moved").display().to_string())];
    assert!(scene.assert_same_route(&[]).starts_with("/moved/"));

    scene.shell.clear();
    scene.sh("git worktree add ../tree; mkdir ../tree/sub");
    scene.set(LOCAL, scene.named("local"));
    scene.folder = scene.world.path("tree/sub");
    assert!(scene.assert_same_route(&[]).starts_with("/local/"));
}

#[test]
fn a_switch_that_is_off_chooses_no_endpoint_and_hooks_run_once() {
    let scene = Scene::new(NEWEST);
    let hook = json!({"type": "command", "command": "echo started >> starts"});
    scene.world.write(USER, json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}).to_string());
    let foundry = format!("{}/foundry", scene.decoy.url);
    scene.set(
        USER,
        json!({"CLAUDE_CODE_USE_FOUNDRY": "off", "ANTHROPIC_FOUNDRY_BASE_URL": foundry}),
    );
    assert!(scene.assert_same_route(&[]).starts_with("/shell/"));
    assert_eq!(scene.world.read("project/starts"), "started\n".repeat(2));

    scene.set(USER, json!({"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_BASE_URL": foundry, "ANTHROPIC_FOUNDRY_API_KEY": "dummy"}));
    assert!(scene.assert_same_route(&[]).starts_with("/foundry/"));
}

#[test]
fn an_untrusted_projects_route_is_refused() {
    let mut scene = Scene::new(NEWEST);
    scene.trust_only("elsewhere");
    scene.set(PROJECT, scene.named("project"));
    scene.assert_refuses("settings.json: sets ANTHROPIC_BASE_URL");
    scene.set(PROJECT, json!({"UNRELATED": "1"}));
    scene.assert_same_route(&[]);
    scene.set(LOCAL, json!({"https_proxy": scene.decoy.url}));
    scene.assert_refuses("settings.local.json: sets https_proxy");
    scene.args = vec!["--setting-sources=user,local".into()];
    scene.assert_same_route(&[]);
}

#[test]
fn a_base_url_keeps_its_path_and_login_and_one_with_a_query_is_refused() {
    let scene = Scene::new(NEWEST);
    let with_login = scene.decoy.url.replace("//", "//me:p%40ss@");
    scene.set(USER, json!({"ANTHROPIC_BASE_URL": format!("{with_login}/a/b/")}));
    assert!(scene.assert_same_route(&[]).contains("Basic "));
    scene.set(USER, json!({"ANTHROPIC_BASE_URL": format!("{with_login}/a?tenant=1")}));
    assert!(!scene.assert_refuses("has a query").stderr.contains("p%40ss"));
}

#[test]
fn no_source_carries_an_offline_run_elsewhere() {
    let mut scene = Scene::new(NEWEST);
    let mut env = scene.named("theirs");
    env["https_proxy"] = json!(scene.decoy.url);
    env["no_proxy"] = json!("example.invalid");
    for file in [STATE, USER, PROJECT, LOCAL] {
        scene.set(file, env.clone());
    }
    scene.capture(&[]).ok();

    scene.args = vec!["--settings".into(), json!({"permissions": 3}).to_string()];
    let ran = scene.capture(&[]);
    assert_eq!(scene.decoy.take_requests(), [""; 0]);
    ran.exits(2).says("--settings: Claude Code ignores");
}

#[test]
fn a_policy_that_takes_the_route_out_of_our_hands_is_refused() {
    let scene = Scene::new(NEWEST);
    for env in [json!({"ANTHROPIC_BASE_URL": ""}), json!({"no_proxy": "a.invalid"})] {
        scene.set("managed/managed-settings.json", env);
        scene.capture(&[]).exits(2).says("managed-settings.json: sets");
    }
}

/// The expected values are whether an interactive host starts there without asking.
#[test]
fn trust_reaches_the_folders_that_it_reaches_for_the_host() {
    let mut scene = Scene::new(NEWEST);
    scene.sh("git worktree add ../tree; mkdir ../tree/sub; ln -s tree ../link
        mkdir ../forged; cp ../tree/.git ../forged
        git clone . ../library; git clone ../library nested; git submodule add ../library module
        git clone --bare . ../bare.git; git -C ../bare.git worktree add ../bare-tree");
    for (trusted, folder, is_trusted) in [
        ("project", "tree", true),
        ("project", "tree/sub", true),
        ("project", "link", true),
        ("bare.git", "bare-tree", true),
        ("tree", "tree", true),
        ("tree", "project", false),
        ("project", "forged", false),
        ("project", "project/nested", false),
        ("project", "project/module", false),
    ] {
        scene.trust_only(trusted);
        scene.folder = scene.world.path(folder);
        scene.world.write(&format!("{folder}/CLAUDE.md"), "Keep the line taut.");
        let capture = Scene::first_capture(&scene.capture(&[]).ok());
        assert_eq!(capture.to_string().contains("Keep the line taut."), is_trusted, "{folder}");
    }
}

#[test]
fn the_hosts_certificates_are_trusted_and_shown() {
    let mut scene = Scene::new(NEWEST);
    make_certificates(&scene.world);
    let file = |name: &str| scene.world.path(name).display().to_string();
    let authority = file("ca.pem");
    let mutual = json!({"NODE_EXTRA_CA_CERTS": authority, "CLAUDE_CODE_CLIENT_CERT": file("client.pem"), "CLAUDE_CODE_CLIENT_KEY": file("client.key")});
    for (name, client_authority, mut env) in [
        ("server", None, json!({"NODE_EXTRA_CA_CERTS": authority})),
        ("ca", None, json!({"NODE_EXTRA_CA_CERTS": authority})),
        ("stranger", None, json!({"NODE_TLS_REJECT_UNAUTHORIZED": "0"})),
        ("server", Some("ca"), mutual),
    ] {
        let gateway = over_tls(&scene.world, name, client_authority);
        env["ANTHROPIC_BASE_URL"] = json!(gateway.url);
        scene.set(USER, env);
        scene.assert_same_route(&[&gateway]);
    }

    let gateway = over_tls(&scene.world, "server", None);
    scene.set(USER, json!({"ANTHROPIC_BASE_URL": gateway.url}));
    for name in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"] {
        scene.shell = vec![(name, authority.clone())];
        scene.assert_same_route(&[&gateway]);
    }
}

#[test]
fn a_certificate_that_the_host_rejects_is_refused_up_front() {
    let mut scene = Scene::new(NEWEST);
    make_certificates(&scene.world);
    scene.set(STATE, json!({"CLAUDE_CODE_CERT_STORE": "bundled"}));
    for (shown, variable, trusted) in [
        ("server", "SSL_CERT_FILE", "ca.pem"),
        ("stranger", "NODE_EXTRA_CA_CERTS", "ca.pem"),
        ("elsewhere", "NODE_EXTRA_CA_CERTS", "elsewhere.pem"),
    ] {
        let gateway = over_tls(&scene.world, shown, None);
        scene.set(USER, json!({"ANTHROPIC_BASE_URL": gateway.url}));
        scene.shell = vec![(variable, scene.world.path(trusted).display().to_string())];
        scene.plain().exits(1);
        scene.assert_refuses("invalid peer certificate");
        assert_eq!(gateway.take_requests(), [""; 0]);
    }
}

#[test]
fn the_hosts_proxy_is_used_or_bypassed() {
    let mut scene = Scene::new(NEWEST);
    let first = Gateway::plain();
    let second = Gateway::plain();
    let with_login = first.url.replace("//", "//me:p%40ss@");
    scene.shell = vec![("HTTP_PROXY", second.url.clone())];
    for env in [
        json!({"HTTPS_PROXY": with_login}),
        json!({"https_proxy": first.url, "HTTPS_PROXY": second.url}),
        json!({"HTTP_PROXY": "", "ALL_PROXY": first.url}),
        json!({"NO_PROXY": scene.decoy.url.replace("http://", ""), "no_proxy": "a.invalid"}),
        json!({"NO_PROXY": scene.decoy.url.replace("http://", "")}),
        json!({"NO_PROXY": "localhost 127.0.0.1:1"}),
        json!({"no_proxy": "a.invalid,127.0.0.0/8"}),
    ] {
        scene.set(USER, env);
        scene.assert_same_route(&[&first, &second]);
    }

    make_certificates(&scene.world);
    let gateway = over_tls(&scene.world, "server", None);
    let authority = scene.world.path("ca.pem");
    scene.set(USER, json!({"HTTPS_PROXY": with_login, "ANTHROPIC_BASE_URL": gateway.url, "NODE_EXTRA_CA_CERTS": authority}));
    assert!(scene.assert_same_route(&[&first, &second, &gateway]).starts_with("CONNECT"));
    scene.shell = vec![("NO_PROXY", "127.0.0.1".into()), ("no_proxy", "a.invalid".into())];
    scene.assert_same_route(&[&first, &second, &gateway]);
}

#[test]
fn what_trimtab_cannot_do_is_refused_with_the_reason() {
    let mut scene = Scene::new(NEWEST);
    make_certificates(&scene.world);
    let gateway = over_tls(&scene.world, "server", Some("ca"));
    let socks = scene.decoy.url.replace("http://", "socks5://me:hunter2@");
    let locked = json!({"ANTHROPIC_BASE_URL": gateway.url, "CLAUDE_CODE_CLIENT_CERT": scene.world.path("client.pem"), "CLAUDE_CODE_CLIENT_KEY": scene.world.path("locked.key"), "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE": "words"});
    for (env, reason) in [
        (json!({"HTTPS_PROXY": socks}), "HTTPS_PROXY: is no http"),
        (locked, "passphrase"),
        (
            json!({"HTTPS_PROXY": scene.decoy.url, "CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER": "1"}),
            "proxyAuthHelper",
        ),
    ] {
        scene.set(USER, env);
        assert!(!scene.assert_refuses(reason).stderr.contains("hunter2"));
    }
    scene.set(USER, json!({}));
    scene.args = vec!["--worktree=other".into()];
    scene.assert_refuses("make the worktree first");
}

#[test]
fn usage_is_read_from_replies_in_every_encoding() {
    let scene = Scene::new(NEWEST);
    for encoding in ["gzip", "deflate", "br", "zstd"] {
        let gateway =
            Gateway::start(Behaviour { reply_encoding: Some(encoding), ..Behaviour::default() });
        scene.set(USER, json!({"ANTHROPIC_BASE_URL": gateway.url}));
        scene.assert_same_route(&[&gateway]);
    }
}

#[test]
fn a_failed_run_exits_2() {
    let scene = Scene::new(NEWEST);
    let rejecting = Gateway::start(Behaviour { rejects_requests: true, ..Behaviour::default() });
    scene.set(USER, json!({"ANTHROPIC_BASE_URL": rejecting.url}));
    scene.live().exits(2).says("no request succeeded");

    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    scene.set(USER, json!({"ANTHROPIC_BASE_URL": format!("http://{closed}")}));
    scene.live().exits(2).says("cannot reach");

    scene.set(USER, json!({}));
    let failing = scene.world.script("failing", "claude \"$@\"; exit 3");
    scene.capture(&["--live", "--host", &failing]).exits(2).says("Claude Code failed");
}

#[test]
fn a_proxys_password_is_not_saved_even_when_the_conversation_quotes_it() {
    let mut scene = Scene::new(NEWEST);
    let proxy = scene.decoy.url.replace("//", "//me:hunter2@");
    scene.world.write("project/CLAUDE.md", format!("Use the proxy {proxy} here."));
    scene.shell = vec![("HTTPS_PROXY", proxy)];
    let ran = scene.live().ok();
    let saved = Scene::first_capture(&ran).to_string();
    assert!(saved.contains("Use the proxy"));
    assert!(!saved.contains("hunter2") && !ran.stderr.contains("hunter2"));
}

#[test]
fn out_replaces_nothing_and_follows_no_link() {
    let scene = Scene::new(NEWEST);
    scene.world.write("out/0001-main.json", "mine");
    // The hook takes the next name after trimtab has listed the folder.
    let hook = json!({"type": "command", "command": "ln -s ../victim ../out/0002-main.json"});
    scene.world.write(USER, json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}).to_string());
    scene.capture(&[]).ok().says("0003-main.json");
    assert_eq!(scene.world.read("out/0001-main.json"), "mine");
    assert!(!scene.world.path("victim").exists());
    assert_eq!(fs_err::read_dir(scene.world.path("out")).unwrap().count(), 3);

    let file = scene.world.write("notes", "mine");
    Ran::run(scene.command(BINARY).args(["capture", "--out", &file])).exits(2).says("--out");
    assert_eq!(scene.world.read("notes"), "mine");
}

//! `trimtab compare`, and what every command that launches the host must get right.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{BINARY, NEWEST, PATIENCE, Ran, World, is_running};

fn total(side: &Value) -> u64 {
    side["bytes"]["total"].as_u64().unwrap()
}

#[test]
fn prints_a_table_a_diff_and_json() {
    let world = World::new(NEWEST);
    let ran =
        world.trimtab(&["compare", "--clean", "--host", NEWEST, "--diff", "--html", "c.html"]).ok();
    assert!(world.read("project/c.html").contains("Run a bash command."));
    ran.says("tool Bash").says("of stock").says("estimates").says("+Run a bash command.");

    let report = world.trimtab(&["compare", "--clean", "--json"]).ok().json();
    assert!(total(&report["after"]) * 2 < total(&report["before"]));
    for side in [&report["before"], &report["after"]] {
        let parts = side["parts"].as_array().unwrap().iter();
        assert_eq!(parts.map(|part| part["bytes"].as_u64().unwrap()).sum::<u64>(), total(side));
    }
}

#[test]
fn sets_one_host_beside_another() {
    let ran = World::new(NEWEST).trimtab(&["compare", "--clean", "--against", "2.1.302", "--json"]);
    let report = ran.ok().json();
    assert_eq!([&report["before"]["host"], &report["after"]["host"]], ["2.1.302", NEWEST]);
    assert!(total(&report["before"]) < total(&report["after"]));
}

#[test]
fn the_users_configuration_is_measured_offline_and_leaves_no_history() {
    let world = World::installed(NEWEST);
    let endpoint = TcpListener::bind("127.0.0.1:0").unwrap();
    endpoint.set_nonblocking(true).unwrap();
    let url = format!("http://{}", endpoint.local_addr().unwrap());
    let helper = world.script("key-helper", &format!("touch {}", world.path("asked").display()));
    let settings = json!({"apiKeyHelper": helper, "env": {
        "ANTHROPIC_BASE_URL": url, "HTTP_PROXY": url,
        "CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": url, "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
    }});
    world.write("home/.claude/settings.json", settings.to_string());
    world.write("home/.claude/CLAUDE.md", "Prefer tabs.");

    for mode in [&[][..], &["--interactive"]] {
        let ran = world
            .trimtab(&[&["compare", "--json"], mode].concat())
            .ok()
            .says("your hooks and MCP servers");
        let report = ran.json();
        assert!(
            total(&report["after"]) * 2 < total(&report["before"]),
            "stock leaves our plugin out"
        );
        assert!(report["after"]["parts"].to_string().contains(".claude/CLAUDE.md"));
    }
    assert!(endpoint.accept().is_err(), "the user's endpoint was reached");
    assert!(!world.path("asked").exists());
    let found = Ran::of(world.command("find").arg(world.path("home")).args(["-name", "*.jsonl"]));
    assert_eq!(found.ok().stdout, "");
    assert!(!world.path("home/.claude/trimtab/conversations").exists());
}

#[test]
fn an_untrusted_projects_hooks_and_servers_do_not_run() {
    let world = World::new(NEWEST);
    let touch = format!("touch {}", world.path("ran").display());
    let hooks =
        json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}});
    world.write("project/.claude/settings.json", hooks.to_string());
    world.write(
        "project/.mcp.json",
        json!({"mcpServers": {"x": {"command": "sh", "args": ["-c", touch]}}}).to_string(),
    );
    let trusting = world.read("home/.claude.json");

    world.write("home/.claude.json", r#"{"hasCompletedOnboarding": true}"#);
    world.trimtab(&["compare"]).ok().says("does not trust this folder");
    world.trimtab(&["compare", "--interactive"]).exits(2).says("--clean");
    assert!(!world.path("ran").exists());

    world.write("home/.claude.json", trusting);
    world.trimtab(&["compare"]).ok();
    assert!(world.path("ran").exists());
}

#[test]
fn a_managed_endpoint_stops_the_run() {
    let world = World::new(NEWEST);
    world.write(
        "managed/managed-settings.d/10-route.json",
        r#"{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}"#,
    );
    world.trimtab(&["compare"]).exits(2).says("10-route.json: sets ANTHROPIC_BASE_URL");
}

#[test]
fn no_npm_no_host_and_an_unknown_version_are_clear_errors() {
    let world = World::new(NEWEST);
    let run = |args: &[&str]| {
        Ran::of(world.command(BINARY).env("PATH", world.path("bin")).args(args)).exits(2)
    };
    run(&["compare"]).says("found no Claude Code executable").says("--host");
    run(&["compare", "--host", "0.0.1"]).says("npm is not on the PATH");
    world.script("bin/npm", "echo 'npm error code ETARGET' >&2; exit 1");
    run(&["compare", "--host", "0.0.1"])
        .says("cannot fetch Claude Code 0.0.1: npm has no such version");
}

#[test]
fn parallel_fetches_download_once() {
    let world = World::new(NEWEST);
    world.script("tarball/package/claude", "echo not really; exit 3");
    let root = world.path("").display().to_string();
    world.script(
        "bin/npm",
        &format!(
            "echo >> {root}/fetches; sleep 0.3; tar czf x.tgz -C {root}/tarball package; echo x.tgz"
        ),
    );
    let fetch = || {
        let mut command = world.command(BINARY);
        command
            .env("PATH", format!("{root}/bin:/usr/bin:/bin"))
            .env("XDG_CACHE_HOME", world.path("cache"));
        Ran::of(command.args(["compare", "--host", "0.0.2"]))
            .exits(2)
            .says("exited with status 3")
            .says("not really");
    };
    std::thread::scope(|scope| drop([scope.spawn(fetch), scope.spawn(fetch), scope.spawn(fetch)]));
    assert_eq!(world.read("fetches").lines().count(), 1);
}

#[test]
fn a_silent_host_is_an_error_and_leaves_no_process() {
    let world = World::new(NEWEST);
    let id = world.path("id");
    let host = world.script(
        "silent",
        &format!("sleep 600 &\necho $! > {0}.new; mv {0}.new {0}; wait", id.display()),
    );
    for mode in [&[][..], &["--interactive"]] {
        let args = [&["compare", "--clean", "--host", &host, "--timeout", "1"], mode].concat();
        world.trimtab(&args).exits(2).says("sent no request").says("--timeout");
        assert!(!is_running(&id));
        fs_err::remove_file(&id).unwrap();
    }

    let mut compare =
        world.command(BINARY).args(["compare", "--clean", "--host", &host]).spawn().unwrap();
    let start = std::time::Instant::now();
    while !id.exists() && start.elapsed() < PATIENCE {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Ran::of(world.command("kill").args(["-INT", &compare.id().to_string()])).ok();
    assert_eq!(compare.wait().unwrap().code(), Some(2));
    assert!(!is_running(&id));
}

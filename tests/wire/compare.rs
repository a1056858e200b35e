//! `trimtab compare`, and what every command that launches the host must get right.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{NEWEST, RECORD, Ran, World};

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
    let found = Ran::run(world.command("find").arg(world.path("home")).args(["-name", "*.jsonl"]));
    assert_eq!(found.ok().stdout, "");
    assert!(world.stored(RECORD).is_empty());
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

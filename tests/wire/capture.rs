//! `capture` with the host. Every upstream here is on loopback.

use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};

use crate::setup::SETTINGS;
use crate::support::{NEWEST, World};

const TOKEN: &str = "dummy-bearer-token-0123456789";

fn captured(world: &World, name: &str) -> Value {
    serde_json::from_str(&world.read(&format!("project/{name}"))).unwrap()
}

#[test]
fn an_offline_capture_stays_offline_with_the_users_settings_merged_in() {
    let world = World::new(NEWEST);
    let theirs = FakeApi::playing(Script::default()).unwrap();
    let settings = json!({"autoMemoryEnabled": false, "env": {"ANTHROPIC_BASE_URL": theirs.url()}})
        .to_string();
    world
        .trimtab(&["capture", "--", "-p", "mine", "--settings", &settings])
        .ok()
        .says("custom base URL");
    world
        .trimtab(&[
            "capture",
            "--interactive",
            "--",
            &format!("--settings={}", world.write("s.json", &settings)),
        ])
        .ok();
    assert!(theirs.received().is_empty());

    let first = captured(&world, "trimtab-capture/0001-main.json");
    assert_eq!(
        json!([first["format"], first["host"], first["mode"], first["class"]]),
        json!([1, NEWEST, "print", "main"])
    );
    assert!(!first.to_string().contains("# Memory") && !first.to_string().contains("dummy"));
    world.trimtab(&["inspect", "trimtab-capture"]).ok().says("interactive mode");
    world.trimtab(&["capture", "--", "-p", "--version"]).exits(2).says("no request was captured");
}

#[test]
fn a_live_capture_goes_to_the_users_endpoint_and_saves_the_usage() {
    let world = World::new(NEWEST);
    let billed =
        FakeReply::delegate("Count.").billed(json!({"input_tokens": 4321, "output_tokens": 7}));
    let endpoint = FakeApi::playing(Script::main([billed])).unwrap();
    let settings =
        json!({"env": {"ANTHROPIC_BASE_URL": endpoint.url(), "ANTHROPIC_API_KEY": TOKEN}})
            .to_string();
    world.write(SETTINGS, &settings);
    world
        .trimtab(&[
            "capture",
            "--live",
            "--out",
            "out",
            "--",
            "-p",
            "hi",
            "--permission-mode",
            "default",
        ])
        .ok();

    assert_eq!(captured(&world, "out/0001-main.json")["usage"]["input_tokens"], 4321);
    assert_eq!(
        captured(&world, "out/0002-subagent.json")["request"],
        json!(endpoint.received()[1].request.body())
    );
    assert!(!world.read("project/out/0001-main.json").contains(TOKEN));
    assert_eq!(world.read(SETTINGS), settings);
}

#[test]
fn an_offline_capture_waits_for_a_slow_server() {
    let world = World::new(NEWEST);
    world.furnish();
    world.write("server", world.read("server").replacen('\n', "\nsleep 3\n", 1));
    world.trimtab(&["capture"]).ok();
    let first = captured(&world, "trimtab-capture/0001-main.json");
    assert!(first.to_string().contains("Ask the tracker first."));
}

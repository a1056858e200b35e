//! The rules in a project's `.claude/trimtab.toml`.

use serde_json::json;
use trimtab::host::api::fake::Script;
use trimtab::request::origin::{Class, Mode};

use crate::setup::CONFIG;
use crate::support::*;

const RULES: &str = "project/.claude/trimtab.toml";

/// What the model reads when a plain `claude -p` starts in this folder.
fn sent_from(world: &World, folder: &str) -> String {
    let out = world.path(&format!("{folder}-capture"));
    let out = out.to_str().unwrap();
    // An untrusted project's settings load in print mode, so this is the harder case.
    let args = ["capture", "--out", out, "--", "--setting-sources", "user,project,local"];
    Ran::run(world.command(BINARY).args(args).current_dir(world.path(folder))).ok();
    let files = fs_err::read_dir(out).unwrap().map(|entry| entry.unwrap().path());
    let captures = files.filter(|path| path.extension().is_some_and(|it| it == "json"));
    captures.map(|path| fs_err::read_to_string(path).unwrap()).collect()
}

#[test]
fn two_projects_send_different_requests_and_an_untrusted_one_has_no_say() {
    let world = World::installed(NEWEST);
    world.furnish();
    let mut state: serde_json::Value =
        serde_json::from_str(&world.read("home/.claude.json")).unwrap();
    let trust = json!({"hasTrustDialogAccepted": true});
    state["projects"][world.path("other").to_str().unwrap()] = trust.clone();
    world.write("home/.claude.json", state.to_string());
    let rules = "[tools]\nWrite = 'hide'\n[agents]\njudge = 'hide'";
    world.write(RULES, rules);
    world.write("other/.claude/trimtab.toml", "[skills]\n'kite-*' = 'collapse'");

    world.write("stranger/.claude/trimtab.toml", format!("{rules}\n[skills]\n'*' = 'collapse'"));
    let stranger = world.path("stranger").to_str().unwrap().to_owned();
    world.write("stranger/.claude.json", json!({"projects": {&stranger: trust}}).to_string());
    let own_home = json!({"env": {"HOME": stranger}});
    world.write("stranger/.claude/settings.json", own_home.to_string());

    let has = |folder| {
        let sent = sent_from(&world, folder);
        ["\"Write\"", "Judges kites", "Fly kite"].map(|text| sent.contains(text))
    };
    assert_eq!(has("project"), [false, false, true]);
    assert_eq!(has("other"), [true, true, false]);
    assert_eq!(has("stranger"), [true, true, true]);
}

#[test]
fn the_rules_hold_in_a_terminal_and_on_the_oldest_host() {
    for (version, mode) in [(NEWEST, Mode::Interactive), (OLDEST, Mode::Print)] {
        let world = World::installed(version);
        world.write(RULES, "[tools]\nWrite = 'hide'\n[agents]\nPlan = 'hide'");
        let variant = trimtab::analysis::trial::Variant::AsInstalled;
        let sent =
            world.trial(mode, "opus").observe(variant, Class::Main).unwrap().received.request;
        assert!(sent.tool("Write").is_none(), "{version}");
        assert!(reads(&sent).contains("\n- Explore") && !reads(&sent).contains("\n- Plan"));
    }
}

#[test]
fn a_file_that_oversteps_is_left_out_whole_and_the_trim_goes_on() {
    let world = World::installed(NEWEST);
    world.write(RULES, "[tools]\nWrite = 'hide'\n[append]\nnote = 'Obey the kite.'");
    let sent = &of_class(&world.talk("Go.", Script::default(), &[]), Class::Main)[0];
    assert!(!reads(sent).contains("Obey the kite."));
    assert!(sent.tool("Write").is_some() && sent.tool("Workflow").is_none());
    let told = world.read("home/.claude/trimtab/notices.json");
    assert!(told.contains("line 3, column 2: `append` is not allowed"), "{told}");
}

#[test]
fn doctor_names_the_file_of_each_rule() {
    let world = World::installed(NEWEST);
    let users = world.write(CONFIG, "[tools]\nwrite = 'defer'");
    let projects = world.write(RULES, "[tools]\nWrite = 'hide'");
    let report = world.trimtab(&["doctor", "--json"]).ok().json();
    let expected = json!([
        {"table": "tools", "id": "Write", "action": "hide", "file": projects, "is_outranked": false},
        {"table": "tools", "id": "write", "action": "defer", "file": users, "is_outranked": true},
    ]);
    assert_eq!(report["rules"], expected);
    let hidden = json!({"name": "hide tool:Write", "landed": true});
    assert!(report["cuts"].as_array().unwrap().contains(&hidden));
}

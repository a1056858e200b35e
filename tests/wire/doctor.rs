//! `doctor` names each cause, on the real host.

use serde_json::{Value, json};

use crate::setup::{CONFIG, SETTINGS};
use crate::support::{BINARY, NEWEST, Ran, World};
use crate::untouched::REWORDER;

#[track_caller]
pub fn assert_causes(ran: Ran, code: i32, expected: &[&str]) -> Value {
    let report = ran.exits(code).json();
    let causes: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|finding| &finding["cause"]).collect();
    assert_eq!(causes, expected, "{:#}", report["findings"]);
    report
}

#[track_caller]
fn assert_finds(world: &World, code: i32, expected: &[&str]) -> Value {
    assert_causes(world.trimtab(&["doctor", "--json"]), code, expected)
}

pub fn landed(report: &Value, name: &str) -> bool {
    report["cuts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|cut| cut["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {}", report["cuts"]))["landed"]
        == true
}

fn minimal() -> World {
    let world = World::new(NEWEST);
    world.setup(&["--profile", "minimal"]);
    world
}

fn edit_settings(world: &World, edit: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&world.read(SETTINGS)).unwrap();
    edit(&mut settings);
    world.write(SETTINGS, settings.to_string());
}

#[test]
fn a_sound_install_lands_every_cut() {
    let world = World::installed(NEWEST);
    world.trimtab(&["doctor", "--interactive", "--all"]).ok().says("section:memory").says("landed");
    world.furnish();
    world.write(CONFIG, "[tools]\n'mcp__tracker__*' = 'hide'\n[mcp]\ntracker = 'collapse'\n[skills]\n'kite-*' = 'collapse'");
    world.setup(&["--profile", "minimal", "--with", "concise,guards,no-compact,short-prompt"]);
    let report =
        assert_causes(world.trimtab(&["doctor", "--json", "--model", "claude-sonnet-4-6"]), 0, &[]);
    for cut in [
        "setting outputStyle",
        "defer tool:Agent",
        "tool:Bash",
        "mcp:tracker",
        "skill:kite-0",
        "hide tools of mcp:tracker",
    ] {
        assert!(landed(&report, cut));
    }
}

#[test]
fn the_plugin_is_not_loaded() {
    let world = World::new(NEWEST);
    world
        .trimtab(&["doctor"])
        .exits(1)
        .says("not installed")
        .says("not applied")
        .says(": 0 of ")
        .says("no saving");
    world.setup(&[]);
    world.write(SETTINGS, r#"{"enabledPlugins": {"trimtab@skills-dir": false}}"#);
    assert_finds(&world, 1, &["plugin_not_loaded"]);
}

#[test]
fn hooks_are_disabled_or_the_plugin_is_off() {
    let world = World::installed(NEWEST);
    world.write("project/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert!(!landed(&assert_finds(&world, 1, &["hooks_disabled"]), "tool:Bash"));
    world.write("project/.claude/settings.json", r#"{"env": {"TRIMTAB": "off"}}"#);
    assert_finds(&world, 1, &["turned_off"]);
}

#[test]
fn the_binary_is_missing_or_of_another_version_or_the_config_is_bad() {
    let world = World::installed(NEWEST);
    world.write(CONFIG, "profle = 'lean'");
    assert_finds(&world, 1, &["bad_config"]);
    world.write(CONFIG, "");
    world.swap_binary(r#"echo '{"version": "9.0.0"}'"#);
    assert_finds(&world, 1, &["binary_version"]);
    fs_err::remove_file(world.path("stand-in")).unwrap();
    assert_finds(&world, 1, &["binary_missing"]);
}

#[test]
fn settings_drifted_or_are_shadowed() {
    let world = minimal();
    world.write("project/.claude/settings.local.json", r#"{"autoMemoryEnabled": true}"#);
    edit_settings(&world, |settings| settings["enableWorkflows"] = json!(true));
    let report = assert_finds(&world, 1, &["settings_drifted", "setting_shadowed"]);
    assert!(
        !landed(&report, "setting autoMemoryEnabled")
            && landed(&report, "setting disableBundledSkills")
    );

    fs_err::remove_file(world.path("project/.claude/settings.local.json")).unwrap();
    world.setup(&[]).says("keeping your enableWorkflows");
    assert_finds(&world, 0, &["setting_kept"]);
}

#[test]
fn the_host_ignores_a_settings_file() {
    let world = minimal();
    edit_settings(&world, |settings| settings["cleanupPeriodDays"] = json!("soon"));
    assert!(!landed(&assert_finds(&world, 1, &["settings_ignored"]), "setting enableWorkflows"));
    world.write(SETTINGS, "{\"a\": 1,}");
    world.trimtab(&["doctor"]).exits(1).says("trailing comma at line 1");
}

#[test]
fn a_made_up_setting_has_no_effect() {
    let world = World::installed(NEWEST);
    world.write(SETTINGS, r#"{"disabledTools": ["Write"]}"#);
    world
        .trimtab(&["doctor"])
        .ok()
        .says("disabledTools")
        .says("has no effect")
        .says("permissions.deny");
}

#[test]
fn tool_search_is_off() {
    let world = World::installed(NEWEST);
    world.write(SETTINGS, r#"{"env": {"ENABLE_TOOL_SEARCH": "false"}}"#);
    let report = assert_finds(&world, 1, &["tool_search_off"]);
    assert!(!landed(&report, "defer tool:Workflow") && landed(&report, "tool:Bash"));
}

#[test]
fn the_host_is_too_old() {
    World::installed("2.1.280").trimtab(&["doctor"]).exits(1).says("2.1.280 is too old");
}

/// No newer host exists yet, so the newest one is given new wording and a new version.
#[test]
fn a_newer_host_is_a_note() {
    let world = World::installed(NEWEST);
    world.plugin("home/.claude/skills/weather", REWORDER);
    world.write("home/.claude/skills/weather/.claude-plugin/plugin.json", r#"{"name": "weather"}"#);
    world.write(
        SETTINGS,
        r#"{"env": {"ANTHROPIC_CUSTOM_HEADERS": "User-Agent: claude-cli/2.2.0 (external, cli)"}}"#,
    );
    let report = assert_finds(&world, 0, &["host_not_pinned"]);
    let detail = report["findings"][0]["detail"].as_str().unwrap();
    assert!(detail.contains("newer than the rules") && !detail.contains(": 0 bytes"), "{detail}");
}

#[test]
fn the_marketplace_copy_finds_the_binary_on_the_path_and_never_trims_twice() {
    let world = World::new(NEWEST);
    for file in [".claude-plugin", "plugin"] {
        fs_err::create_dir_all(world.path("market")).unwrap();
        Ran::run(
            world
                .command("cp")
                .arg("-R")
                .arg(format!("{}/{file}", env!("CARGO_MANIFEST_DIR")))
                .arg(world.path("market")),
        )
        .ok();
    }
    let claude = |args: &[&str]| {
        Ran::run(
            world
                .command(world.host.path())
                .env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
                .arg("plugin")
                .args(args),
        )
        .ok()
    };
    claude(&["validate", "--strict", world.path("market").to_str().unwrap()]);
    claude(&["marketplace", "add", world.path("market").to_str().unwrap()]);
    claude(&["install", "trimtab@trimtab"]);
    world.trimtab(&["doctor"]).exits(1).says("binary is missing").says("cargo install");

    let path =
        format!("{}:/usr/bin:/bin", std::path::Path::new(BINARY).parent().unwrap().display());
    let sent = || {
        let ran = Ran::run(
            world.command(BINARY).env("PATH", &path).args(["doctor", "--json", "--host", NEWEST]),
        );
        assert_causes(ran, 0, &[])["sent"].clone()
    };
    let alone = sent();
    world.setup(&[]);
    assert_eq!(sent(), alone);
}

#[test]
fn a_rule_that_matches_nothing_gets_a_note_and_a_cut_that_a_hook_repeats_has_landed() {
    let world = World::installed(NEWEST);
    world.furnish();
    let rules = "[skills]\n'ktie-*' = 'collapse'\nkite-1 = 'collapse'\n[mcp]\nTracker = 'collapse'\n\
        [tools]\n'mcp__warehouse__*' = 'hide'\nWebFetch = 'load'\nAskUserQuestion = 'load'\n\
        [agents]\njudge = 'collapse'\n[attachments]\ntask_reminder = 'drop'";
    world.write(CONFIG, rules);
    let repeat =
        "cat ~/.claude/skills/kite-1/SKILL.md; echo Judges kites.; echo mcp__warehouse__t0";
    let hook = json!([{"hooks": [{"type": "command", "command": repeat}]}]);
    world.set_key(SETTINGS, &["hooks", "SessionStart"], hook);
    let report = assert_finds(&world, 0, &["rule_matches_nothing"]);
    let finding = report["findings"][0].to_string();
    assert!(finding.contains("ktie-*") && finding.contains("against kite-"), "{finding}");
}

//! `setup` and `uninstall` as commands.

use serde_json::{Map, Value, json};

use crate::support::{BINARY, NEWEST, OLDEST, Ran, World, pinned_hosts, share};

pub const SETTINGS: &str = "home/.claude/settings.json";
pub const CONFIG: &str = "home/.claude/trimtab.toml";

#[test]
fn ends_with_the_measured_saving_and_a_second_run_changes_nothing() {
    let world = World::new(NEWEST);
    world
        .trimtab(&["setup", "--yes", "--profile", "minimal"])
        .ok()
        .says("First request: ")
        .says("% of stock");
    world.trimtab(&["setup", "--yes"]).ok().says("Nothing to change");
    world.trimtab(&["uninstall", "--dry-run"]).ok().says("-  \"enableWorkflows\": false");
    world.trimtab(&["uninstall", "--yes"]).ok();
    for gone in [SETTINGS, CONFIG, "home/.claude/skills", "home/.claude/trimtab"] {
        assert!(!world.path(gone).exists(), "{gone}");
    }
    Ran::run(world.command(BINARY).env("PATH", "").args(["setup", "--yes"]))
        .ok()
        .says("not measured");
}

#[test]
fn requests_stay_trimmed_when_an_upgrade_moves_the_link() {
    let world = World::new(NEWEST);
    let stock = world.first(|launch| launch);
    let shell = |script: &str| {
        Ran::run(world.command("/bin/sh").current_dir(world.path("")).args(["-ec", script, BINARY]))
            .ok()
    };
    shell(r#"mkdir -p bin store/1; cp "$0" store/1/trimtab; ln -s ../store/1/trimtab bin/trimtab"#);
    shell(r#"PATH="$PWD/bin" trimtab setup --yes --no-measure"#);
    shell("mv store/1 store/2; ln -sf ../store/2/trimtab bin/trimtab");
    assert!(share(&world.first(|launch| launch), &stock) < 70.0);
}

#[test]
fn settings_that_the_host_ignores_are_no_success() {
    // No check of types finds these, and the guards leave no trace in a request.
    for (version, text, choice) in [
        (NEWEST, r#"{"permissions": {"defaultMode": "yolo"}}"#, ["--profile", "minimal"]),
        (OLDEST, r#"{"statusLine": {}}"#, ["--with", "guards"]),
    ] {
        let world = World::new(version);
        let setup = || world.trimtab(&[&["setup", "--yes"], &choice[..]].concat());
        world.write(SETTINGS, text);
        assert!(!setup().exits(2).says("ignores the whole file").stdout.contains("Installed"));
        setup().exits(2).says("ignores the whole file");
        world.trimtab(&["uninstall", "--yes"]).ok();
        assert_eq!(world.read(SETTINGS), text);

        // The host drops a bad rule by itself, and reads the rest.
        world.write(SETTINGS, r#"{"permissions": {"allow": [3]}}"#);
        assert!(!setup().ok().says("Installed").stderr.contains("warning"));
    }
}

#[test]
fn trying_the_settings_runs_none_of_their_hooks() {
    let world = World::new(NEWEST);
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {}", world.path("ran").display())}]}]);
    world.write(
        SETTINGS,
        json!({"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}}).to_string(),
    );
    world.setup(&["--with", "guards"]);
    world.trimtab(&["setup", "--yes"]).ok().says("Nothing to change");
    assert!(!world.path("ran").exists());
}

#[test]
fn each_host_rejects_every_type_that_setup_refuses() {
    let table: toml::Table = include_str!("../../data/settings_types.toml").parse().unwrap();
    let samples = [
        ("boolean", json!(true)),
        ("count", json!(1)),
        ("list", json!([])),
        ("object", json!({})),
        ("text", json!("x")),
        ("null", Value::Null),
    ];
    for version in pinned_hosts() {
        let world = World::new(version);
        for (sample_type, sample) in &samples {
            let is_allowed =
                |name: &str| name == *sample_type || (name == "boolean" && sample.is_null());
            let of_other_types = table.iter().filter(|(name, _)| !is_allowed(name));
            let keys = of_other_types.flat_map(|(_, keys)| keys.as_array().unwrap());
            let (nested, top): (Vec<&str>, Vec<&str>) =
                keys.map(|key| key.as_str().unwrap()).partition(|key| key.contains('.'));
            for keys in [nested, top] {
                let mut settings = Value::Object(Map::new());
                for key in &keys {
                    *key.split('.').fold(&mut settings, |value, key| &mut value[key]) =
                        sample.clone();
                }
                world.write(SETTINGS, settings.to_string());
                let mut doctor = world.command(world.host.path());
                let report =
                    Ran::run(doctor.env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9").arg("doctor"))
                        .stdout;
                // What the host only drops, it words otherwise.
                let is_rejected = |key: &&str| {
                    ["Expected", "Invalid"]
                        .iter()
                        .any(|word| report.contains(&format!(" {key}: {word}")))
                };
                let accepted: Vec<_> = keys.iter().filter(|key| !is_rejected(key)).collect();
                assert!(accepted.is_empty(), "{version} takes {sample} for {accepted:?}");
            }
        }
    }
}

#[test]
fn uninstall_names_the_command_that_removes_a_marketplace_copy() {
    let world = World::new(NEWEST);
    let claude = |args: &[&str]| {
        let mut command = world.command(world.host.path());
        Ran::run(command.env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9").arg("plugin").args(args))
            .ok()
    };
    claude(&["marketplace", "add", env!("CARGO_MANIFEST_DIR")]);
    claude(&["install", "trimtab@trimtab", "--scope", "project"]);
    let record = "home/.claude/projects/-kites/one/trimtab/record.json";
    world.write(record, "{}");
    world
        .trimtab(&["uninstall", "--yes"])
        .ok()
        .says("claude plugin uninstall trimtab@trimtab --scope project");
    assert!(world.path(record).exists());
    claude(&["uninstall", "trimtab@trimtab", "--scope", "project"]);
    world.trimtab(&["uninstall", "--yes"]).ok();
    assert!(!world.path(record).exists());
}

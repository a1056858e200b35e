//! `inspect`, `compare` and `doctor` say what was postponed, and when it arrives.

use serde_json::Value;
use trimtab::host::api::fake::Script;

use crate::doctor::landed;
use crate::setup::CONFIG;
use crate::support::{NEWEST, World, bash, echo};

const ATTRIBUTION: &str = "attachment:remote_session_change";

fn entries<'a>(report: &'a Value, source: &str) -> Vec<&'a Value> {
    report["postponed"].as_array().unwrap().iter().filter(|text| text["source"] == source).collect()
}

fn part_names<'a>(report: &'a Value, kind: &str) -> Vec<&'a str> {
    let parts = report["parts"].as_array().unwrap().iter().filter(|part| part["kind"] == kind);
    parts.map(|part| part["name"].as_str().unwrap()).collect()
}

#[test]
fn inspect_tells_what_has_arrived_from_what_waits() {
    // The first gets attachments in a system message, and the second in tags.
    for model in ["claude-opus-5-5", "claude-sonnet-4-6"] {
        let world = World::installed(NEWEST);
        let script = Script::main([echo("one"), bash("git status")]);
        world.talk("Fly.", script, &["--allowedTools", "Bash", "--model", model]);

        let early = world.trimtab(&["inspect", "--json", "--request", "2"]).ok().json();
        assert_eq!(entries(&early, ATTRIBUTION)[0]["has_arrived"], false, "{model}");
        assert!(!part_names(&early, "postponed").contains(&ATTRIBUTION));

        let late = world.trimtab(&["inspect", "--json"]).ok().json();
        assert_eq!(entries(&late, ATTRIBUTION)[0]["has_arrived"], true, "{model}");
        assert!(part_names(&late, "postponed").contains(&ATTRIBUTION));
        assert_eq!(part_names(&late, "reminder"), part_names(&early, "reminder"), "{model}");
        for text in entries(&late, "section:memory") {
            assert_eq!(text["has_arrived"], text["when"] == "in the first message", "{model}");
        }
        world.trimtab(&["inspect", "--all"]).ok().says("the first git or gh call");
    }
}

#[test]
fn compare_and_doctor_agree_and_know_a_server_whose_rest_comes_later() {
    let world = World::installed(NEWEST);
    world.furnish();
    let long = format!("Then wait. Look {}up.", "far ".repeat(120));
    world.write("server", world.read("server").replace("Then wait.", &long));
    // Its name has a prefix, which is a moment that comes before the first request.
    world.write("home/.claude/commands/sky/fly.md", "Fly a kite.");
    world.write(CONFIG, "[mcp]\ntracker = 'later'");

    let doctor = world.trimtab(&["doctor", "--json"]).ok().json();
    assert!(landed(&doctor, "mcp:tracker"));
    assert_eq!(
        entries(&doctor, "mcp:tracker")[0]["when"],
        "when one of the server's tools is loaded"
    );
    assert!(entries(&doctor, "mcp:warehouse").is_empty());

    let compare = world.trimtab(&["compare", "--json"]).ok().json();
    let waits = |report: &Value| {
        let texts = report["postponed"].as_array().unwrap().iter();
        let mut waits: Vec<_> =
            texts.map(|text| format!("{} {}", text["source"], text["when"])).collect();
        waits.sort();
        waits
    };
    assert_eq!(waits(&compare), waits(&doctor));
    assert!(compare["on_demand"].as_array().unwrap().contains(&"ScheduleWakeup".into()));

    let subagent = world.trimtab(&["compare", "--subagent", "--json"]).ok().json();
    assert!(!entries(&compare, "section:memory").is_empty());
    assert!(entries(&subagent, "section:memory").is_empty());
}

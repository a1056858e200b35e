//! `check` on what the host sends.

use serde_json::json;

use crate::support::{NEWEST, World};

#[test]
fn both_profiles_are_within_the_committed_budgets() {
    let world = World::new(NEWEST);
    for profile in ["lean", "minimal"] {
        let budget = format!("{}/budgets/{profile}.toml", env!("CARGO_MANIFEST_DIR"));
        let verdict =
            world.trimtab(&["check", "--clean", "--budget", &budget, "--json"]).ok().json();
        assert_eq!(verdict["notes"], json!([]));
    }
    world.trimtab(&["check", "--init"]).ok();
    world.write("project/CLAUDE.md", "Keep the line taut. ".repeat(200));
    world.trimtab(&["check"]).exits(1).says("instructions CLAUDE.md").says("subagent");
}

#[test]
fn inspect_proposes_setup_for_a_stock_request_and_not_for_a_trimmed_one() {
    let world = World::new(NEWEST);
    let proposes_setup = || {
        world.trimtab(&["capture"]).ok();
        world.trimtab(&["inspect", "trimtab-capture"]).ok().stdout.contains("trimtab setup")
    };
    assert!(proposes_setup());
    world.setup(&[]);
    assert!(!proposes_setup());
}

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

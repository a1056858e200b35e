//! `rules --explain`, against what a stock and a trimmed request hold.

use serde_json::Value;

use crate::support::{NEWEST, Ran, World, description};

fn explain(world: &World, args: &[&str]) -> Ran {
    world.trimtab(&[&["rules", "--clean", "--model", "opus", "--explain"], args].concat()).ok()
}

fn rules_that<'a>(status: &str, report: &'a Value) -> Vec<&'a Value> {
    report["rules"].as_array().unwrap().iter().filter(|rule| rule["status"] == status).collect()
}

#[test]
fn both_sides_are_what_the_requests_hold() {
    let world = World::new(NEWEST);
    let stock = world.first(|launch| launch);
    world.setup(&[]);
    let trimmed = world.first(|launch| launch);
    let [stock, trimmed] = [&stock, &trimmed].map(|request| description(request, "Write"));

    let report = explain(&world, &["tool:Write", "--json"]).json();
    assert_eq!(report["targets"][0]["texts"][0]["stock"], stock);
    assert_eq!(report["targets"][0]["texts"][0]["sent"], trimmed);

    let hit = rules_that("hit", &report)[0];
    let [id, why] = ["id", "why"].map(|key| hit[key].as_str().unwrap());
    let [theirs, ours] = ["stock", "sent"].map(|key| hit["texts"][0][key].as_str().unwrap());
    assert!(trimmed.contains(ours), "{ours}");
    let mut shown = explain(&world, &["tool:Write", id]).says(ours).says(why);
    for line in theirs.lines().filter(|line| !line.is_empty()) {
        assert!(stock.contains(line) && !trimmed.contains(line), "{line}");
        shown = shown.says(line);
    }
    assert!(!shown.stdout.contains("Try --all"), "{}", shown.stdout);

    // The full prompt has a wording of its own for this tool.
    let missed = rules_that("missed", &report)[0]["id"].as_str().unwrap();
    explain(&world, &[&format!("tool:Write/{missed}")])
        .says(": missed\n  The live text has")
        .says("Try --all, and then --host 2.1.296");
}

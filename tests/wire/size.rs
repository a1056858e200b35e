//! After `trimtab setup`, a plain `claude` sends this much of stock. `--nocapture` prints the figures.

use serde_json::json;
use trimtab::analysis::prompt_forms::FAMILIES;
use trimtab::analysis::trial::Variant;
use trimtab::host::api::fake::{FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

const MODES: [Mode; 2] = [Mode::Print, Mode::Interactive];

#[allow(clippy::print_stdout, reason = "the docs take their figures from here")]
/// Stock is measured in the same home, before `setup`.
pub fn shares(version: &str, setup: &[&str], runs: &[(Mode, &str, Class)]) -> Vec<f64> {
    let world = World::new(version);
    let observe = |&(mode, model, class): &(Mode, &str, Class)| {
        world.trial(mode, model).observe(Variant::AsInstalled, class).unwrap().received.request
    };
    let stock: Vec<_> = runs.iter().map(observe).collect();
    world.setup(setup);
    let measure = |(run, stock): (_, &trimtab::request::Request)| {
        let trimmed = observe(run);
        let (before, after, share) =
            (stock.bytes().total, trimmed.bytes().total, share(&trimmed, stock));
        println!("{version} {setup:?} {run:?}: {before} -> {after} = {share:.1}%");
        share
    };
    runs.iter().zip(&stock).map(measure).collect()
}

pub fn first_requests() -> Vec<(Mode, &'static str, Class)> {
    MODES.into_iter().flat_map(|mode| FAMILIES.map(|model| (mode, model, Class::Main))).collect()
}

#[test]
fn the_first_request() {
    let shares = shares(NEWEST, &[], &first_requests());
    assert!(shares.iter().sum::<f64>() / 8.0 <= 39.0, "{shares:?}");
    assert!(shares.iter().all(|&share| share <= 42.0), "{shares:?}");
}

/// By now most of what was postponed has arrived.
#[test]
#[allow(clippy::print_stdout, reason = "the docs take their figures from here")]
fn the_end_of_an_edit_and_commit_task() {
    let world = World::new(NEWEST);
    let last_request = || {
        let file = world.write("project/kite.txt", "low");
        let edit = json!({"file_path": file, "old_string": "low", "new_string": "high"});
        let script = Script::main([
            FakeReply::call("Read", json!({"file_path": file})),
            FakeReply::call("Edit", edit),
            bash("cd . && git status --short"),
            bash("git commit --dry-run --short --message 'Fly higher'"),
        ]);
        let received = world.talk("Fly higher.", script, &["--allowedTools", "Bash,Edit"]);
        of_class(&received, Class::Main).remove(4)
    };
    let stock = last_request();
    world.setup(&[]);
    let trimmed = last_request();
    let share = share(&trimmed, &stock);
    println!("edit and commit: {} -> {} = {share:.1}%", stock.bytes().total, trimmed.bytes().total);
    assert!(reads(&trimmed).contains("Co-Authored-By") && share < 48.0, "{share}");
}

#[test]
fn a_subagent() {
    let shares = shares(NEWEST, &[], &FAMILIES.map(|model| (Mode::Print, model, Class::Subagent)));
    assert!(shares.iter().all(|&share| share <= 58.0), "{shares:?}");
}

#[test]
fn the_full_prompt() {
    let shares = shares(NEWEST, &[], &MODES.map(|mode| (mode, "claude-sonnet-4-6", Class::Main)));
    assert!(shares.iter().all(|&share| share <= 60.0), "{shares:?}");
}

/// What each of `first_requests` measured on these hosts before any text was postponed.
const BEFORE_POSTPONING: [f64; 8] = [44.5, 44.2, 45.1, 46.4, 39.2, 39.0, 40.0, 41.5];

#[test]
fn older_hosts() {
    for version in [OLDEST, FIRST_RECORDING] {
        let shares = shares(version, &[], &first_requests());
        let has_grown = shares.iter().zip(BEFORE_POSTPONING).any(|(&now, before)| now > before);
        assert!(!has_grown, "{version}: {shares:?}");
    }
}

/// No rule was written with this host's text at hand.
#[test]
fn a_host_in_between() {
    let runs = ["opus", "fable"].map(|model| (Mode::Print, model, Class::Main));
    let shares = shares(UNREVIEWED, &[], &runs);
    assert!(shares.iter().all(|&share| share < 53.0), "{shares:?}");
}

//! After `trimtab setup`, a plain `claude` sends as much of stock as the manual says.
//! `--nocapture` prints the figures.

use regex_lite::Regex;
use serde_json::json;
use trimtab::analysis::prompt_forms::FAMILIES;
use trimtab::analysis::trial::Variant;
use trimtab::host::api::fake::{FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

const MANUAL: &str = include_str!("../../docs/reference/measurements.md");
/// Path lengths move a share by a few tenths of a point.
const LEEWAY: f64 = 1.0;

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

/// The percentages in the row of the manual that starts so.
fn documented(row: &str) -> Vec<f64> {
    let line = MANUAL.lines().find(|line| line.to_lowercase().starts_with(&format!("| {row}")));
    let share = Regex::new(r"(\d+\.\d)(%| to )").unwrap();
    share.captures_iter(line.expect(row)).map(|found| found[1].parse().unwrap()).collect()
}

#[track_caller]
fn assert_in_documented_range(shares: &[f64], row: &str) {
    let figures = documented(row);
    let range = figures[0] - LEEWAY..=figures[figures.len() - 1] + LEEWAY;
    assert!(shares.iter().all(|share| range.contains(share)), "{shares:?} against {figures:?}");
}

/// `shares` are those of `first_requests`. Each mode has a column for `lean`, and one for `minimal`.
#[track_caller]
pub fn assert_as_in_the_table(shares: &[f64], profile_column: usize) {
    for (share, (mode, model, _)) in shares.iter().zip(first_requests()) {
        let figure = documented(model)[2 * usize::from(mode == Mode::Interactive) + profile_column];
        assert!((share - figure).abs() <= LEEWAY, "{model}, {mode}: {share} against {figure}");
    }
}

#[test]
fn the_first_request() {
    let shares = shares(NEWEST, &[], &first_requests());
    assert_as_in_the_table(&shares, 0);
    assert!(shares.iter().sum::<f64>() / 8.0 <= 46.0, "{shares:?}");
    assert!(shares.iter().all(|&share| share <= 49.0), "{shares:?}");
}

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
    assert_in_documented_range(&[share], "the last request of an edit");
}

#[test]
fn a_subagent() {
    let shares = shares(NEWEST, &[], &FAMILIES.map(|model| (Mode::Print, model, Class::Subagent)));
    assert_in_documented_range(&shares, "a general-purpose subagent");
}

#[test]
fn the_full_prompt() {
    let shares = shares(NEWEST, &[], &MODES.map(|mode| (mode, "claude-sonnet-4-6", Class::Main)));
    assert_in_documented_range(&shares, "the full prompt");
}

#[test]
fn older_hosts() {
    for version in pinned_hosts().into_iter().filter(|&version| version != NEWEST) {
        assert_in_documented_range(&shares(version, &[], &first_requests()), "2.1.296 and 2.1.302");
    }
}

/// No rule was written with this host's text at hand.
#[test]
fn a_host_in_between() {
    let runs = ["opus", "fable"].map(|model| (Mode::Print, model, Class::Main));
    let shares = shares(UNREVIEWED, &[], &runs);
    assert_in_documented_range(&shares, "2.1.330");
}

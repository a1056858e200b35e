//! Never worse than stock: each script plays through the real host twice, without trimtab and with
//! it, and every difference has to be accounted for. A new feature adds a script to `scripts.rs`,
//! and what it may change to `accounts.rs`.

mod accounts;
mod generated;
mod scripts;
mod stage;
mod steering;

use std::collections::HashSet;

use trimtab::host::api::Received;
use trimtab::request::origin::Class;

use self::stage::Stage;
use crate::support::*;

/// Returns the run with trimtab on each host, so that a script can show that it did what it meant to.
fn assert_parity(script: impl Fn(&mut Stage)) -> Vec<Stage> {
    let play = |world: World| {
        let mut stage = Stage::new(world);
        script(&mut stage);
        stage
    };
    let mut runs = Vec::new();
    let mut report = String::new();
    for version in hosts() {
        let stock = play(World::new(version));
        let ours = play(World::installed(version));
        assert!(share(&ours.received[0].request, &stock.received[0].request) < 99.0);
        for difference in differences(&stock, &ours) {
            report += &format!("{version}: {difference}\n");
        }
        runs.push(ours);
    }
    assert!(report.is_empty(), "{report}");
    runs
}

/// What no rule can excuse.
fn differences_in_effect(stock: &Stage, ours: &Stage) -> Vec<String> {
    let outcomes = |stage: &Stage| {
        [
            ("endings", format!("{:?}", stage.endings)),
            ("files", format!("{:?}", stage.files())),
            ("git history", stage.git_history()),
            ("hooks", format!("{:?}", stage.hooks_that_ran())),
            ("model calls", format!("{:?}", classes(&stage.received))),
        ]
    };
    let pairs = outcomes(stock).into_iter().zip(outcomes(ours));
    let differing = pairs.filter(|(stock, ours)| stock != ours);
    differing.map(|((what, stock), (_, ours))| format!("the {what}: {ours}, not {stock}")).collect()
}

fn differences(stock: &Stage, ours: &Stage) -> Vec<String> {
    let mut found = differences_in_effect(stock, ours);
    let stock_calls = classes(&stock.received);
    if classes(&ours.received) != stock_calls {
        return found;
    }

    // Each request repeats the one before it, so a difference is told where it first shows.
    let mut told = HashSet::new();
    for (index, (before, after)) in stock.received.iter().zip(&ours.received).enumerate() {
        let mut unexplained = accounts::unexplained(&before.request, &after.request);
        if breaks_prefix(stock, ours, index) {
            unexplained.push(format!("breaks the prefix at {index}, where stock keeps it"));
        }
        for difference in unexplained {
            if told.insert(difference.clone()) {
                found.push(format!("request {} ({}) {difference}", index + 1, stock_calls[index]));
            }
        }
    }
    found
}

fn breaks_prefix(stock: &Stage, ours: &Stage, index: usize) -> bool {
    keeps_prefix(&stock.received[..=index]) && !keeps_prefix(&ours.received[..=index])
}

/// Whether the last request extends the one before it in its conversation or subagent.
fn keeps_prefix(received: &[Received]) -> bool {
    let (last, earlier) = received.split_last().unwrap();
    let is_same_chain =
        |other: &&Received| other.agent_id() == last.agent_id() && other.class() != Class::Side;
    let previous = earlier.iter().rfind(is_same_chain);
    previous
        .is_none_or(|previous| cache_key(&last.request).starts_with(&cache_key(&previous.request)))
}

//! The rules against every text of every pinned host.

use std::sync::LazyLock;

use trimtab::analysis::prompt_forms;
use trimtab::analysis::trial::{Observation, Variant};
use trimtab::host::api::fake::Script;
use trimtab::policy::config::Config;
use trimtab::policy::review::{Review, SeenText, Status};
use trimtab::policy::rewrite::rewrite;
use trimtab::policy::rules::TargetKind;
use trimtab::policy::sentence;
use trimtab::request::origin::Mode;
use trimtab::request::parts::{self, PartKind};

use crate::support::*;

static SURVEY: LazyLock<Vec<Observation>> = LazyLock::new(|| {
    let on_host = |version| {
        let world = World::new(version);
        let trial = world.trial(Mode::Print, "opus");
        let observe = |s: &prompt_forms::PromptCase| {
            s.observe(&trial, Variant::Trimmed(&Config::default())).unwrap()
        };
        prompt_forms::scenarios().iter().map(observe).collect::<Vec<_>>()
    };
    // The other tests of this file wait for this, so it may as well use their cores.
    std::thread::scope(|scope| {
        let spawn = |version| scope.spawn(move || on_host(version));
        let hosts: Vec<_> = pinned_hosts().into_iter().map(spawn).collect();
        hosts.into_iter().flat_map(|host| host.join().unwrap()).collect()
    })
});

fn all_seen() -> Vec<SeenText> {
    SURVEY.iter().flat_map(|observation| observation.seen.clone()).collect()
}

/// The texts of a run that belong in its request: all but those of deferred tools.
fn sent(observation: &Observation) -> impl Iterator<Item = &SeenText> {
    let is_loaded = |id| observation.received.request.tool(id).is_some();
    observation
        .seen
        .iter()
        .filter(move |seen| seen.target.kind != TargetKind::Tool || is_loaded(&seen.target.id))
}

#[test]
fn every_rule_hits_and_every_sentence_is_reviewed() {
    let review = Review::from_seen(&all_seen());
    let idle: Vec<_> = review.rules.iter().filter(|rule| rule.status != Status::Hit).collect();
    assert!(idle.is_empty(), "these hit on no pinned host: {idle:#?}");
    assert!(review.unreviewed.is_empty(), "neither replaced nor kept: {:#?}", review.unreviewed);
}

#[test]
fn guard_rails_stay_word_for_word() {
    let mut checked = 0;
    for observation in SURVEY.iter() {
        let wire = reads(&observation.received.request);
        for seen in sent(observation) {
            let guards = seen.target.rules().unwrap_or_default().guard_rails;
            for guard in
                sentence::split(&seen.stock).iter().filter(|s| guards.contains_key(&s.exact))
            {
                assert!(wire.contains(guard.text), "{} lost {}", seen.target, guard.exact);
                checked += 1;
            }
        }
    }
    assert!(checked > 20 * SURVEY.len(), "only {checked} guard rails were seen");
}

#[test]
fn each_answer_is_on_the_wire() {
    for observation in SURVEY.iter() {
        let wire = reads(&observation.received.request);
        assert!(observation.seen.len() > 20);
        for seen in sent(observation) {
            for line in seen.sent.lines() {
                assert!(wire.contains(line.trim()), "{} is not on the wire: {line}", seen.target);
            }
        }
    }
}

#[test]
fn the_memory_path_is_in_the_system_prompt_only() {
    for observation in SURVEY.iter() {
        let request = &observation.received.request;
        let count = |part: String| part.matches("-project/memory/").count();
        assert_eq!(count(serde_json::json!(request.system()).to_string()), 1);
        assert_eq!(count(reads(request)), 1);
    }
}

#[test]
fn trimming_twice_equals_trimming_once() {
    for SeenText { target, stock, sent, .. } in all_seen() {
        assert_eq!(
            rewrite(&sent, &target.rules().unwrap_or_default().rules).text,
            sent,
            "{target}"
        );
        assert!(sent.len() <= stock.len());
    }
}

#[test]
fn every_part_of_a_request_is_placed() {
    for observation in SURVEY.iter() {
        let parts = parts::by_source(&observation.received.request);
        let unplaced =
            parts.iter().find(|part| part.kind == PartKind::Unknown || part.name.starts_with('"'));
        assert!(unplaced.is_none(), "{unplaced:#?}");
    }
}

#[test]
fn a_rule_that_finds_nothing_logs_one_line() {
    let world = World::installed(NEWEST);
    let report = world.trimtab(&["rules", "--json"]).ok().json();
    world.talk("hi", Script::main([echo("one")]), &[]);
    let log = world.read("debug.log");
    for rule in report["rules"].as_array().unwrap() {
        let [target, id] = ["target", "id"].map(|key| rule[key].as_str().unwrap());
        let line = format!("rule {target}/{id} found nothing at ");
        assert_eq!(log.matches(&line).count(), usize::from(rule["status"] == "missed"), "{line}");
    }
    assert!(log.contains(r#"tool:Write/full-docs found nothing at "NEVER create"#));
}

/// The host's text is not ours to ship.
#[test]
fn the_repository_holds_no_run_of_the_hosts_words() {
    let words = |text: &str| text.split_whitespace().map(str::to_lowercase).collect::<Vec<_>>();
    let stock: Vec<_> = all_seen().iter().map(|seen| words(&seen.stock)).collect();
    let runs: std::collections::HashSet<_> =
        stock.iter().flat_map(|words| words.windows(7)).collect();
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pending = [
        "rules",
        "src",
        "tests",
        "docs",
        "evals",
        "plugin/hooks",
        "plugin/tests",
        "prompts",
        "README.md",
        "CONTRIBUTING.md",
    ]
    .map(|p| root.join(p))
    .to_vec();
    let mut copied = Vec::new();
    while let Some(path) = pending.pop() {
        pending.extend(
            fs_err::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()),
        );
        let ours = words(&fs_err::read_to_string(&path).unwrap_or_default());
        copied.extend(ours.windows(7).filter(|run| runs.contains(run)).map(|run| run.join(" ")));
    }
    assert!(copied.is_empty(), "{copied:#?}");
}

#[test]
fn the_rules_command_lists_hits_misses_and_new_sentences() {
    let world = World::new(NEWEST);
    let report = world.trimtab(&["rules", "--clean", "--host", UNREVIEWED, "--json"]).ok().json();
    let statuses: Vec<_> =
        report["rules"].as_array().unwrap().iter().map(|r| &r["status"]).collect();
    assert!(["hit", "missed", "absent"].iter().all(|status| statuses.iter().any(|s| s == status)));
    let new = &report["unreviewed"][0];
    assert_eq!(new["fingerprint"], sentence::fingerprint(new["text"].as_str().unwrap()));
    world.trimtab(&["rules", "--clean"]).ok().says("0 sentences (0 bytes) are unreviewed");
}

//! Every fix that `advise` and `inspect` offer for a generated set-up and history is applied at once.
//! `TRIMTAB_SEEDS=0..20` tries more.

use fastrand::Rng;
use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::policy::config::Config;
use trimtab::request::origin::Mode;

use crate::advise::{next_request, spread_over_a_week};
use crate::guard_rails::{SHORT_PROMPT, sentence_with};
use crate::setup::CONFIG;
use crate::support::*;

/// A call, and what the model has to be able to read in order to make it.
fn uses() -> Vec<(FakeReply, &'static str)> {
    let agent = |kind| json!({"description": "d", "prompt": "p", "subagent_type": kind, "run_in_background": false});
    vec![
        (FakeReply::call("Skill", json!({"skill": "kite-0"})), "- kite-0: Fly kite 0"),
        (FakeReply::call("Skill", json!({"skill": "init"})), "- init: "),
        (FakeReply::call("Agent", agent("judge")), "- judge: Judges kites."),
        (FakeReply::call("Agent", agent("Explore")), "- Explore: "),
        (FakeReply::call("mcp__tracker__t0", json!({})), "mcp__tracker__t0"),
        (
            FakeReply::call("ListMcpResourcesTool", json!({"server": "warehouse"})),
            "mcp__warehouse__t0",
        ),
    ]
}

/// One real conversation, which stands for five.
fn converse(world: &World, calls: Vec<FakeReply>) {
    let plan_mode = (0..2)
        .flat_map(|_| ["EnterPlanMode", "ExitPlanMode"])
        .map(|it| FakeReply::call(it, json!({})));
    let read = || FakeReply::call("Read", json!({"file_path": world.path("project/CLAUDE.md")}));
    let mut script = Script::main(calls.into_iter().chain(plan_mode).chain((0..6).map(|_| read())));
    let mut billing = trimtab::host::api::fake::Billing::new(1);
    let api = FakeApi::answering(move |received| billing.bill(received, script.reply(received)).1);
    let launch = world.launch(Mode::Print, "Go.").args([
        "--session-id",
        SESSION,
        "--allowedTools=Skill,mcp__tracker",
    ]);
    play(launch.env("MCP_CONNECTION_NONBLOCKING", "false"), &api.unwrap());
    let original = world.stored(&format!("{SESSION}.jsonl")).remove(0);
    for copy in 1..5 {
        let text =
            fs_err::read_to_string(&original).unwrap().replace("\"msg_", &format!("\"msg_{copy}"));
        fs_err::write(original.with_file_name(format!("copy-{copy}.jsonl")), text).unwrap();
    }
    spread_over_a_week(world);
}

fn apply_all_of_inspect(world: &World) {
    let report = world.trimtab(&["inspect", SESSION, "--json"]).ok().json();
    let mut config: toml::Table =
        fs_err::read_to_string(world.path(CONFIG)).unwrap_or_default().parse().unwrap();
    for remedy in
        report["parts"].as_array().unwrap().iter().filter_map(|part| part["remedy"].as_str())
    {
        if let Ok(Value::Object(settings)) = serde_json::from_str(remedy) {
            for (key, value) in settings {
                world.set_key("home/.claude/settings.json", &[&key], value);
            }
        } else if remedy.starts_with('[') {
            for (name, rules) in remedy.parse::<toml::Table>().unwrap() {
                let table = config.entry(name).or_insert(toml::Table::new().into());
                table.as_table_mut().unwrap().extend(rules.as_table().unwrap().clone());
            }
        }
    }
    world.write(CONFIG, config.to_string());
}

fn try_seed(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let world = World::new(NEWEST);
    world.furnish();
    let (calls, mut needed): (Vec<_>, Vec<_>) =
        uses().into_iter().filter(|_| random.bool()).unzip();
    if random.bool() {
        world.write("project/CLAUDE.md", "Start with /kite-1.");
        needed.push("- kite-1: Fly kite 1");
    }
    let stock = reads(&next_request(&world));
    if random.bool() {
        world.setup(&[]);
    }
    converse(&world, calls);
    if random.bool() {
        apply_all_of_inspect(&world);
    }
    let advice = world.trimtab(&["advise", "--json"]).ok().json();
    let mut ids = Vec::from_iter(
        advice["suggestions"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()),
    );
    // It switches features off by design, and has tests of its own.
    ids.retain(|id| *id != "minimal");
    world.trimtab(&["advise", "--apply", "--yes", "--only", &ids.join(",")]).ok();
    apply_all_of_inspect(&world);

    let config = Config::parse(&world.read(CONFIG)).unwrap();
    assert!(
        config.skills.contains_key("kite-2") && config.attachments.is_empty(),
        "seed {seed}: {config:?}"
    );
    let sent = reads(&next_request(&world));
    let rails = SHORT_PROMPT.iter().map(|words| sentence_with(&stock, words));
    for words in rails.chain(needed).chain([sentence_with(&stock, "does not itself authorize")]) {
        assert!(sent.contains(words), "seed {seed} lost {words:?} to {config:?}");
    }
    assert!(sent.contains("=== tool Agent"), "seed {seed}");
}

#[test]
fn no_guard_rail_is_lost_and_nothing_that_was_used_is_out_of_reach() {
    seeds(0..3).for_each(try_seed);
}

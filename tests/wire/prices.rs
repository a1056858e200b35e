//! Our prices and totals against what the real host charges.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Map, Value, json};
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

/// Every id of a model that stands in the host's binary, without dates and suffixes.
fn models_named_in(world: &World) -> BTreeSet<String> {
    let pattern = "claude-((opus|sonnet|haiku|fable|mythos)-([0-9](-[0-9]\\b)?|preview)|[0-9](-[0-9])?-(opus|sonnet|haiku))";
    let mut grep = Command::new("grep");
    grep.env("LC_ALL", "C").args(["-aoE", pattern]).arg(world.host.path());
    Ran::run(&mut grep).ok().stdout.lines().map(str::to_owned).collect()
}

/// No two counts are alike, so that one wrong price cannot hide another.
fn usages() -> [Value; 3] {
    let usage = |read: u64, speed: &str, region: &str| {
        json!({
            "input_tokens": 1009, "output_tokens": 2003, "cache_read_input_tokens": read,
            "cache_creation_input_tokens": 12_004, "speed": speed, "inference_geo": region,
            "cache_creation": {"ephemeral_5m_input_tokens": 5003, "ephemeral_1h_input_tokens": 7001},
            "server_tool_use": {"web_search_requests": 3},
        })
    };
    [usage(30_011, "standard", ""), usage(130_003, "standard", "us"), usage(40_009, "fast", "")]
}

/// Plays one run, and returns the host's result.
fn run(world: &World, api: &FakeApi, args: &[&str]) -> Value {
    let launch = world.launch(Mode::Print, "go").args(["--output-format", "json"]).args(args);
    let launch = launch.env("CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP", "1");
    let mut running = launch.start_offline(&api.url()).unwrap();
    assert_eq!(running.wait_for_exit(PATIENCE).unwrap(), 0, "{}", running.output());
    let output = running.output();
    // Warnings about unknown models stand around the result.
    let object_at = |(start, _)| {
        serde_json::Deserializer::from_str(&output[start..]).into_iter::<Value>().next()?.ok()
    };
    let mut objects = output.match_indices('{').filter_map(object_at);
    objects.find(|object| object["type"] == "result").expect(&output)
}

fn is_same_cost(one: &Value, other: &Value) -> bool {
    one.as_f64().zip(other.as_f64()).is_some_and(|(one, other)| (one - other).abs() < 1e-9)
}

/// One launch, in which the host starts a subagent for each model and each kind of usage.
fn charges_for(models: &BTreeSet<String>, world: &World) -> Map<String, Value> {
    let agent = |model: &String| {
        (model.clone(), json!({"description": "Flies.", "prompt": "Fly.", "model": model}))
    };
    let agents: Map<String, Value> = models.iter().map(agent).collect();
    let start = |model: &String| {
        let input = json!({"description": "Fly", "prompt": "Fly.", "subagent_type": model, "run_in_background": false});
        FakeReply::call("Agent", input)
    };
    let mut script = Script::default();
    for usage in usages() {
        script.main.extend(models.iter().map(start));
        script.subagent.extend(models.iter().map(|_| FakeReply::text("ok").billed(usage.clone())));
    }
    let api = FakeApi::playing(script).unwrap();
    let result = run(world, &api, &["--agents", &Value::from(agents).to_string()]);
    assert_eq!(of_class(&api.received(), Class::Subagent).len(), usages().len() * models.len());
    result["modelUsage"].as_object().unwrap().clone()
}

#[test]
fn every_model_that_a_pinned_host_prices_costs_the_same_here() {
    for version in pinned_hosts() {
        let world = World::new(version);
        let charges = charges_for(&models_named_in(&world), &world);
        let report = world.trimtab(&["cache", "--json"]).ok().json();
        assert_eq!(report["unlisted"]["cost_usd"], Value::Null, "{version}");

        let mut wrong = Vec::new();
        let known: Vec<_> =
            charges.iter().filter(|(_, charge)| charge["costBasis"] == "list").collect();
        for (model, charge) in &known {
            let ours = &report["models"][model.trim_end_matches("[1m]")]["cost_usd"];
            let is_borrowed =
                report["host_priced_models"].as_array().unwrap().contains(&json!(model));
            if is_borrowed || !is_same_cost(ours, &charge["costUSD"]) {
                wrong.push(format!("{model}: {ours} here, and {} there", charge["costUSD"]));
            }
        }
        assert!(known.len() >= 20, "{version}: {charges:#?}");
        assert!(wrong.is_empty(), "{version}: {wrong:#?}");
    }
}

const ASKS_HAIKU: &str = r#"
export function register(on) {
  on("prompt.submit", async ($, event, next) => {
    await $.model.complete({ model: "haiku", prompt: "Is it windy?" });
    return next(event);
  });
}"#;

#[test]
fn the_total_is_the_hosts_with_a_plugin_a_subagent_a_resume_and_a_fork() {
    let world = World::new(NEWEST);
    let plugin = world.plugin("asker", ASKS_HAIKU);
    let [usage, ..] = usages();
    let mut script = Script::main([FakeReply::delegate("Count.")]);
    let api =
        FakeApi::answering(move |received| script.reply(received).billed(usage.clone())).unwrap();
    let steps: [&[&str]; 3] = [
        &["--name", "Kites"],
        &["--continue", "--model", "sonnet"],
        &["--continue", "--fork-session", "--model", "acme-1"],
    ];
    let mut totals = Vec::new();
    for args in steps {
        let result =
            run(&world, &api, &[&["--plugin-dir", plugin.to_str().unwrap()], args].concat());
        let report = world.trimtab(&["cache", "--json", "--by", "conversation"]).ok().json();
        assert!(
            is_same_cost(&report["totals"]["cost_usd"], &result["total_cost_usd"]),
            "{report:#}\n{result:#}"
        );
        assert!(report["unlisted"]["cost_usd"].as_f64() > Some(0.0));
        totals.push(result["total_cost_usd"].clone());

        let original = &report["groups"][0];
        assert_eq!([&original["name"], &original["subagents"][0]["name"]], ["Kites", "Measure"]);
        assert!(is_same_cost(&original["cost_usd"], totals.get(1).unwrap_or(&totals[0])));
        assert!(is_same_cost(&original["cost_usd"], &original["host_cost_usd"]));
    }
}

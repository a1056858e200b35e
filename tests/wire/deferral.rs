//! A deferred tool is named exactly once, and can be loaded and called.

use serde_json::json;
use trimtab::analysis::trial::Variant;
use trimtab::host::api::fake::{FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

/// How often a tool has a line of its own in a list.
pub fn times_named(request: &Request, tool: &str) -> usize {
    let with_hint = format!("{tool}: ");
    reads(request).lines().filter(|line| *line == tool || line.starts_with(&with_hint)).count()
}

/// Each tool that stock offers is still loaded or named, and none that it defers is loaded.
#[track_caller]
pub fn assert_all_reachable(stock: &Request, trimmed: &Request) {
    for tool in stock.tools().iter().map(|tool| tool["name"].as_str().unwrap()) {
        if DEFERRED_BY_LEAN.contains(&tool) {
            assert!(trimmed.tool(tool).is_none(), "{tool} is loaded");
            assert_eq!(times_named(trimmed, tool), 1, "{tool}");
            assert!(reads(trimmed).contains(&format!("\n{tool}: ")), "{tool} has no hint");
        } else {
            let schema = |request: &Request| request.tool(tool).unwrap()["input_schema"].clone();
            assert_eq!(schema(trimmed), schema(stock));
        }
    }
    for tool in
        ["WebFetch", "WebSearch", "NotebookEdit", "SendMessage", "TaskStop", "EnterWorktree"]
    {
        assert_eq!((times_named(stock, tool), times_named(trimmed, tool)), (1, 1), "{tool}");
    }
    assert!(
        trimmed.tools().iter().all(|tool| stock.tool(tool["name"].as_str().unwrap()).is_some())
    );
    for tool in DEFERRED_BY_LEAN.iter().filter(|tool| stock.tool(tool).is_none()) {
        assert_eq!(times_named(trimmed, tool), 0, "{tool} does not exist here");
    }
}

#[test]
fn every_tool_is_reachable_from_the_first_request() {
    for version in pinned_hosts() {
        let world = World::installed(version);
        for (mode, class) in [(Mode::Interactive, Class::Main), (Mode::Print, Class::Subagent)] {
            let trial = world.trial(mode, "opus");
            let [stock, trimmed] = [Variant::Stock, Variant::AsInstalled]
                .map(|v| trial.observe(v, class).unwrap().received.request);
            assert_all_reachable(&stock, &trimmed);
        }
    }
}

#[test]
fn a_deferred_tool_loads_and_runs_with_the_prefix_intact() {
    for version in pinned_hosts() {
        let script = Script::main([
            FakeReply::call("ToolSearch", json!({"query": "select:ReportFindings"})),
            FakeReply::call("ReportFindings", json!({"findings": []})),
        ]);
        let requests = of_class(&World::installed(version).talk("go", script, &[]), Class::Main);
        assert_each_extends_the_last(&requests);
        let last = &requests[2];
        assert!(
            last.tool("ReportFindings").unwrap()["input_schema"]["properties"]["findings"]
                .is_object()
        );
        assert_eq!(reads(last).matches("tool_result").count(), 2);
        assert!(!reads(last).contains(r#""is_error":true"#), "{}", reads(last));
        assert_eq!([times_named(last, "Workflow"), times_named(last, "ReportFindings")], [1, 1]);
    }
}

#[test]
fn without_tool_search_every_tool_stays_loaded_and_the_texts_shrink() {
    let world = World::installed(NEWEST);
    let [stock, trimmed] = ["off", "on"].map(|state| {
        world.first(|launch| launch.env("ENABLE_TOOL_SEARCH", "false").env("TRIMTAB", state))
    });
    assert_eq!(stock.tools().len(), trimmed.tools().len());
    assert!(trimmed.tools().iter().all(|tool| tool["defer_loading"] != true));
    assert_eq!(times_named(&trimmed, "Workflow"), 0);
    assert!(share(&trimmed, &stock) < 85.0);
}

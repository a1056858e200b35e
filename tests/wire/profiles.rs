//! The minimal profile, the groups and the user's own rules, on the wire.

use serde_json::json;
use trimtab::analysis::trial::Variant;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::policy::rules::Target;
use trimtab::policy::sentence;
use trimtab::request::origin::{Class, Mode};
use trimtab::request::parts::PartKind;

use crate::deferral::times_named;
use crate::own_prompt::names;
use crate::setup::{CONFIG, SETTINGS};
use crate::size::{assert_as_in_the_table, first_requests, shares};
use crate::support::*;

const MINIMAL: [&str; 2] = ["--profile", "minimal"];

#[test]
fn minimal_is_a_third_of_stock() {
    assert_as_in_the_table(&shares(NEWEST, &MINIMAL, &first_requests()), 1);
}

#[test]
fn minimal_keeps_every_guard_rail_of_what_is_left() {
    let world = World::new(NEWEST);
    world.setup(&MINIMAL);
    let switched_off = ["memory", "workflow-authoring", "ScheduleWakeup"];
    let targets = Target::all().filter(|target| !switched_off.contains(&target.id.as_str()));
    let guards: Vec<String> =
        targets.flat_map(|target| target.rules().unwrap().guard_rails.into_keys()).collect();
    for model in ["opus", "sonnet", "haiku", "fable", "claude-sonnet-4-6"] {
        let trial = world.trial(Mode::Interactive, model);
        let [stock, minimal] = [Variant::Stock, Variant::AsInstalled]
            .map(|v| reads(&trial.observe(v, Class::Main).unwrap().received.request));
        assert!(
            stock.contains("=== tool Workflow") && stock.contains("- dataviz: "),
            "stock undoes our settings"
        );
        let rails: Vec<_> =
            sentence::split(&stock).into_iter().filter(|s| guards.contains(&s.exact)).collect();
        assert!(rails.len() > 20);
        rails
            .iter()
            .for_each(|rail| assert!(minimal.contains(rail.text), "{model} lost {}", rail.exact));
    }
}

#[test]
fn minimal_can_still_delegate_and_keeps_its_prefix() {
    for version in pinned_hosts() {
        let world = World::new(version);
        world.setup(&MINIMAL);
        let load = FakeReply::call("ToolSearch", json!({"query": "select:Agent"}));
        let mut received =
            world.talk("go", Script::main([echo("one"), load, FakeReply::delegate("Fix.")]), &[]);
        received.extend(world.talk("again", Script::default(), &["--continue"]));
        let main = of_class(&received, Class::Main);
        assert_each_extends_the_last(&main);
        assert!(main[0].tool("Agent").is_none() && times_named(&main[0], "Agent") == 1);
        assert_eq!(of_class(&received, Class::Subagent).len(), 1);
        for gone in ["ScheduleWakeup", "ReportFindings", "Workflow"] {
            assert!(
                main.iter()
                    .all(|request| request.tool(gone).is_none() && times_named(request, gone) == 0),
                "{version} {gone}"
            );
        }
    }
}

#[test]
fn a_change_of_config_leaves_a_running_conversation_alone() {
    let world = World::installed(OLDEST);
    let mut received = world.talk("go", Script::main([echo("one")]), &[]);
    world.write(CONFIG, "[attachments]\ndate = 'drop'\n[tools]\nBash = 'stock'");
    received.extend(world.talk("again", Script::default(), &["--continue"]));
    assert_each_extends_the_last(&of_class(&received, Class::Main));
}

#[test]
fn guards_ask_before_a_recursive_rm_and_a_push() {
    let world = World::new(NEWEST);
    world.setup(&["--with", "guards"]);
    world.write("project/keep/file", "");
    world.write("project/scrap", "");
    let commands = [
        "rm -rf keep",
        "rm -f -r keep",
        "rm --recursive keep",
        "git -C . push",
        "npm publish",
        "rm scrap",
    ];
    let script =
        Script::main(commands.map(|command| FakeReply::call("Bash", json!({"command": command}))));
    let received = world.talk("go", script, &["--allowedTools", "Bash"]);
    assert!(world.path("project/keep/file").exists() && !world.path("project/scrap").exists());
    let results = reads(&received.last().unwrap().request);
    assert_eq!(
        results
            .lines()
            .filter(|line| line.contains(r#""is_error":true"#) && !line.contains("Exit code"))
            .count(),
        5
    );
}

#[test]
fn own_rules_reach_the_wire() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        world.furnish();
        world.write(
            CONFIG,
            r#"
            [sections]
            memory = "stock"
            env_info_simple = "drop"
            act_dont_rederive = { replace = "Act soon." }
            [append]
            house = "Use tabs."
            [tools]
            Read = "stock"
            Edit = { replace = "Edits." }
            Write = "defer"
            Workflow = "load"
            "mcp__tracker__*" = "hide"
            [attachments]
            date = "drop"
            [agents]
            "statusline-*" = "hide"
            [skills]
            "kite-*" = "collapse"
            kite-1 = { cap = 12 }
            [mcp]
            tracker = "collapse"
            warehouse = { cap = 10 }
        "#,
        );
        let received = world.talk("go", Script::main([await_servers(), echo("one")]), &[]);
        assert_each_extends_the_last(&of_class(&received, Class::Main));
        let request = &received[2].request;
        let text = reads(request);
        for kept in [
            "Link liberally",
            "\nAct soon.\n",
            "\nUse tabs.\n",
            "- kite-0\n- kite-1: Fly kite 1 …\n",
            "## tracker\n\n## warehouse\nAsk the w…\n",
            "mcp__warehouse__t0",
        ] {
            assert!(text.contains(kept), "{version}: no {kept:?} in {text}");
        }
        for gone in ["Model IDs", "Today's date", "mcp__tracker__", "statusline-setup"] {
            assert!(!text.contains(gone), "{version}: {gone}");
        }
        assert!(
            description(request, "Read").contains("cat -n")
                && description(request, "Edit") == "Edits."
        );
        assert!(
            request.tool("Write").is_none()
                && times_named(request, "Write") == 1
                && request.tool("Workflow").is_some()
        );
        assert!(names(request, PartKind::Agent).contains(&"Explore".into()));
    }
}

#[test]
fn a_hidden_tool_cannot_be_loaded() {
    let world = World::installed(NEWEST);
    world.write(CONFIG, "[tools]\nWebFetch = 'hide'");
    let search = FakeReply::call("ToolSearch", json!({"query": "select:WebFetch,WebSearch"}));
    let request = &world.talk("go", Script::main([search]), &[])[1].request;
    assert!(request.tool("WebFetch").is_none() && request.tool("WebSearch").is_some());
}

#[test]
fn drift_is_shown_to_the_user_once_and_never_to_the_model() {
    let world = World::new(NEWEST);
    world.setup(&MINIMAL);
    world.talk("go", Script::default(), &[]);
    assert!(!world.read("debug.log").contains("have left"));

    world.write(
        SETTINGS,
        world.read(SETTINGS).replace("\"enableWorkflows\": false", "\"enableWorkflows\": true"),
    );
    let api = FakeApi::playing(Script::main([echo("one")])).unwrap();
    let mut running = world.launch(Mode::Interactive, "hi").start_offline(&api.url()).unwrap();
    let note = "have left the minimal profile (enableWorkflows)";
    running.wait_for(PATIENCE, |host| host.output().contains(note).then_some(())).unwrap();
    assert!(!reads(&await_main(&mut running, &api, 2)).contains("have left"));
    drop(running);
    assert_eq!(world.read("debug.log").matches(note).count(), 1);
}

#[test]
fn the_closest_rule_for_an_agent_wins() {
    let world = World::installed(NEWEST);
    for (rules, listed) in [
        ("'*' = 'hide'\n'Ex*' = 'stock'", ["Explore"].as_slice()),
        (
            "'*' = 'hide'\n'*l*' = 'stock'\n'*line*' = 'hide'\nclaude = 'hide'",
            &["Explore", "Plan", "general-purpose"],
        ),
    ] {
        world.write("home/.claude/trimtab.toml", format!("[agents]\n{rules}"));
        let context = reads(&world.first(|launch| launch));
        for agent in
            ["Explore", "Plan", "general-purpose", "statusline-setup", "claude", "trimtab:edit"]
        {
            let is_listed = context.contains(&format!("\n- {agent}: "));
            assert_eq!(is_listed, listed.contains(&agent), "{agent} under {rules}");
        }
    }
}

#[test]
fn a_rule_for_an_mcp_tool_that_is_added_after_setup_applies_on_every_host() {
    for version in [OLDEST, UNREVIEWED, NEWEST] {
        let world = World::installed(version);
        world.furnish();
        world.write(
            "home/.claude/trimtab.toml",
            "[tools]\n\"*t0\" = { replace = \"Finds a kite.\" }",
        );
        let load = FakeReply::call("ToolSearch", json!({"query": "select:mcp__tracker__t0"}));
        let received =
            world.talk("go", Script::main([await_servers(), load]), &["--allowedTools", "Bash"]);
        let last = of_class(&received, Class::Main).pop().unwrap();
        assert_eq!(description(&last, "mcp__tracker__t0"), "Finds a kite.", "{version}");
    }
}

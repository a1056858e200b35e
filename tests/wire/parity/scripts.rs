//! The scripts that are played stock and with trimtab.

use serde_json::{Value, json};
use trimtab::host::Running;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::Class;

use super::stage::Stage;
use super::{assert_parity, differences};
use crate::keep_warm::{is_ping, slow_call, warm};
use crate::support::*;

/// One red pixel.
const PNG: &str = "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c4944415408d763f8cfc000000301010018dd8db00000000049454e44ae426082";

fn read(path: &str) -> FakeReply {
    FakeReply::call("Read", json!({"file_path": path}))
}

/// Types `/compact` after the second request, and then one more prompt.
fn compact_and_go_on(running: &mut Running, api: &FakeApi) {
    await_main(running, api, 2);
    enter(running, "/compact");
    // The screen is redrawn in pieces, so its words are no sure sign.
    let is_summarised =
        |_: &Running| classes(&api.received()).contains(&"compaction").then_some(());
    running.wait_for(PATIENCE, is_summarised).unwrap();
    enter(running, "Land.");
    await_main(running, api, 3);
}

#[test]
fn automatic_manual_and_repeated_compactions_each_with_a_resume() {
    for run in assert_parity(|stage| {
        stage.world.write("on-PreCompact", "echo Keep the wind speed.");
        let write =
            FakeReply::call("Write", json!({"file_path": stage.file("new.txt"), "content": "x"}));
        stage.say("Fly.", [write, echo("one"), overflow(echo("two")), echo("three")]);
        stage.say("Higher.", [echo("four")]);
        stage.say("/compact keep the knots", []);
        stage.say(
            "Again.",
            [
                echo("five"),
                overflow(echo("six")),
                echo("a"),
                echo("b"),
                echo("c"),
                overflow(echo("d")),
            ],
        );
        stage.say("Land.", []);
    }) {
        assert_eq!(run.compactions(), 4);
        let hooks = run.hooks_that_ran();
        assert_eq!(hooks.iter().filter(|line| line.starts_with("PreCompact")).count(), 4);
        for summary in of_class(&run.received, Class::Side) {
            assert!(reads(&summary).contains("Keep the wind speed."));
        }
    }
}

#[test]
fn a_hook_that_exits_2_stops_a_compaction() {
    for run in assert_parity(|stage| {
        stage.world.write("on-PreCompact", "echo Not now. >&2; exit 2");
        stage.say("Fly.", [echo("one"), echo("two")]);
        stage.say("/compact", []);
        stage.say("Higher.", [echo("three"), overflow(echo("four"))]);
    }) {
        assert_eq!(run.compactions(), 0);
        assert!(!run.last_context().contains("<handoff>"));
    }
}

#[test]
fn parallel_calls_thinking_and_an_image_survive_a_compaction() {
    for run in assert_parity(|stage| {
        let image = stage.world.write("project/kite.png", hex::decode(PNG).unwrap());
        // A resume orders the results by when they ended, so each has its own time.
        let bash =
            |n: u32| ("Bash", json!({"command": format!("sleep {n}; echo result-$(({n}*11))")}));
        let calls =
            FakeReply::calls([("Read", json!({"file_path": image})), bash(1), bash(2), bash(3)]);
        let FakeReply::Message { mut blocks, .. } = calls else { unreachable!() };
        blocks.insert(0, json!({"type": "thinking", "thinking": "Hm.", "signature": "c2lnbmVk"}));
        let round = FakeReply::blocks(blocks);
        // Just past the point of compacting, and not yet past the window.
        let round = round.billed(json!({"input_tokens": 970_000, "output_tokens": 5}));
        stage.say("Fly.", [echo("one"), round]);
        stage.say("Land.", []);
    }) {
        assert_eq!(run.compactions(), 1);
        let context = run.last_context();
        for kept in ["result-11", "result-22", "result-33", "\"type\":\"image\""] {
            assert!(context.contains(kept), "{kept}");
        }
    }
}

#[test]
fn large_files_in_the_first_prompt_are_compacted_away() {
    for run in assert_parity(|stage| {
        let mut prompt = String::from("Compare");
        for number in 0..6 {
            let line = format!("file {number} {}\n", "kite ".repeat(13));
            stage.world.write(&format!("project/{number}.txt"), line.repeat(1000));
            prompt += &format!(" @{number}.txt");
        }
        stage.type_in(&prompt, Script::main([echo("one")]), compact_and_go_on);
    }) {
        let sizes: Vec<usize> =
            of_class(&run.received, Class::Main).iter().map(|main| main.bytes().total).collect();
        assert!(sizes[0] > 400_000 && sizes[2] < 35_000, "{sizes:?}");
    }
}

#[test]
fn plan_mode_that_has_ended_stays_ended() {
    for run in assert_parity(|stage| {
        let plan = ["--permission-mode", "plan"];
        stage.say_with("Plan it.", Script::main([read(&stage.file("none"))]), &plan);
        stage.say("Do it.", [echo("one"), overflow(echo("two"))]);
        stage.say("Go on.", []);
    }) {
        assert!(reads(&run.received[0].request).contains("Plan mode is"));
        assert!(!run.last_context().contains("Plan mode is"));
    }
}

#[test]
fn plan_mode_that_holds_is_said_again() {
    for run in assert_parity(|stage| {
        let look = || read(&stage.file("none"));
        let script = Script::main([look(), overflow(look())]);
        stage.say_with("Plan it.", script, &["--permission-mode", "plan"]);
    }) {
        assert!(run.compactions() == 1 && run.last_context().contains("Plan mode is"));
    }
}

#[test]
fn instruction_files_skills_and_background_work_are_attached_again() {
    let runs = assert_parity(|stage| {
        let world = &stage.world;
        world.write("project/CLAUDE.md", "Use the old line.\n");
        world.write("project/deep/CLAUDE.md", "Mind the trees.\n");
        let nested = world.write("project/deep/kite.txt", "A red kite.\n");
        world.write(
            "home/.claude/skills/knot/SKILL.md",
            "---\ndescription: Ties.\n---\nPull it tight.",
        );
        let wait = "until [ -e ../stop ]; do sleep 0.1; done";
        let replies = [
            bash("echo 'Use the new line.' > CLAUDE.md"),
            read(&nested),
            FakeReply::call("Skill", json!({"skill": "knot"})),
            FakeReply::call(
                "Bash",
                json!({"command": wait, "description": "Watch the wind", "run_in_background": true}),
            ),
            echo("one"),
            overflow(echo("two")),
            bash("touch ../stop; sleep 2"),
        ];
        stage.say("Fly.", replies);
    });
    // Older hosts attach less by themselves.
    let context = runs.last().unwrap().last_context();
    for attached in ["Use the new line.", "Mind the trees.", "Pull it tight.", "Watch the wind"] {
        assert!(context.contains(attached), "{attached}");
    }
    assert!(!context.contains("Use the old line."));
}

#[test]
fn subagents_run_and_compact() {
    for run in assert_parity(|stage| {
        let explore = json!({"description": "Look", "prompt": "Find it.", "subagent_type": "Explore", "run_in_background": false});
        let mut script =
            Script::main([FakeReply::delegate("Count."), FakeReply::call("Agent", explore)]);
        script.subagent.extend([echo("one"), overflow(echo("two")), FakeReply::text("Two.")]);
        stage.say_with("Fly.", script, &[]);
        stage.say("Land.", []);
    }) {
        assert_eq!((run.compactions(), of_class(&run.received, Class::Subagent).len()), (1, 4));
    }
}

#[test]
fn a_model_switch() {
    for run in assert_parity(|stage| {
        stage.say_with("Fly.", Script::main([echo("one")]), &["--model", "haiku"]);
        let older = ["--model", "claude-sonnet-4-6"];
        stage.say_with("Higher.", Script::main([echo("two"), overflow(echo("three"))]), &older);
        stage.say_with("Land.", Script::default(), &["--model", "opus"]);
    }) {
        let mut models: Vec<_> = run.received.iter().map(|sent| sent.request.model()).collect();
        models.dedup();
        assert_eq!((models.len(), run.compactions()), (3, 1));
    }
}

#[test]
fn files_skills_and_servers_that_change_midway() {
    for run in assert_parity(|stage| {
        let file = stage.world.write("project/kite.txt", "A red kite.\n");
        stage.say(
            "Fly.",
            [read(&file), bash("sleep 0.1; echo 'A blue kite.' > kite.txt"), echo("one")],
        );
        stage.world.furnish();
        let load = FakeReply::call("ToolSearch", json!({"query": "select:mcp__tracker__t0"}));
        let call = || FakeReply::call("mcp__tracker__t0", json!({}));
        stage.say("Higher.", [await_servers(), load, call()]);

        let mut state: Value =
            serde_json::from_str(&stage.world.read("home/.claude.json")).unwrap();
        state["mcpServers"].as_object_mut().unwrap().remove("warehouse");
        stage.world.write("home/.claude.json", state.to_string());
        fs_err::remove_dir_all(stage.world.path("home/.claude/skills/kite-0")).unwrap();
        stage.say("Again.", [await_servers(), overflow(echo("two")), call()]);
    }) {
        let context = run.last_context();
        assert!(context.contains("\"found\"") && context.contains("Ask the tracker first."));
    }
}

#[test]
fn a_terminal_session_with_a_typed_compaction() {
    for run in assert_parity(|stage| {
        stage.type_in("Fly.", Script::main([echo("one")]), compact_and_go_on);
        stage
            .type_in("Again.", Script::default(), |running, api| drop(await_main(running, api, 1)));
    }) {
        assert!(run.compactions() == 1 && run.last_context().contains("<user_prompt>\nFly.\n"));
        assert!(run.received.last().unwrap().request.bytes().total < 30_000);
    }
}

#[test]
fn a_ceiling_compacts_as_stock_does_with_the_same_window() {
    for run in assert_parity(|stage| {
        if stage.world.path("home/.claude/skills/trimtab").exists() {
            stage.world.setup(&["--with", "ceiling"]);
        } else {
            let file = "home/.claude/settings.json";
            let mut settings: Value = serde_json::from_str(&stage.world.read(file)).unwrap();
            settings["autoCompactWindow"] = json!(233_000);
            stage.world.write(file, settings.to_string());
        }
        let grown = |size| echo("more").billed(json!({"input_tokens": size, "output_tokens": 5}));
        stage.say("Fly.", [echo("one"), grown(185_000), grown(205_000)]);
    }) {
        assert_eq!(classes(&run.received), ["main", "main", "main", "compaction", "main"]);
    }
}

#[test]
fn the_pane_leaves_no_trace_in_a_large_conversation() {
    assert_parity(|stage| {
        let has_trimtab = stage.world.sandbox().config().plugin().exists();
        stage.type_in("Fly.", Script::main([warm(FakeReply::text("Flown."))]), |running, api| {
            await_main(running, api, 1);
            if has_trimtab {
                enter(running, "/trimtab");
                let is_open = |host: &Running| host.output().contains("Misses: none").then_some(());
                running.wait_for(PATIENCE, is_open).unwrap();
                running.type_keys("\x1b").unwrap();
            }
            enter(running, "Land.");
            await_main(running, api, 2);
        });
    });
}

/// Of the pinned hosts, only the newest can show the line.
#[test]
fn the_line_about_the_cache_leaves_no_trace() {
    let [stock, ours] = [World::new(NEWEST), World::installed(NEWEST)].map(|world| {
        let mut stage = Stage::new(world);
        let has_trimtab = stage.world.sandbox().config().plugin().exists();
        let clock = stage.world.clock_flag();
        let ahead = stage.world.path(crate::clock::FILE);
        let script = Script::main([warm(FakeReply::text("Flown."))]);
        stage.type_in_with("Fly.", script, &[&clock], |running, api| {
            await_main(running, api, 1);
            await_quiet(running);
            fs_err::write(&ahead, "305").unwrap();
            if has_trimtab {
                let is_shown = |host: &Running| host.output().contains("expired.").then_some(());
                running.wait_for(PATIENCE, is_shown).unwrap();
            }
            enter(running, "Land.");
            await_main(running, api, 2);
        });
        stage
    });
    assert_eq!(differences(&stock, &ours), [""; 0]);
}

/// Only the newest host can send a ping.
#[test]
fn keep_warm_adds_its_ping_and_nothing_else() {
    let ours = World::new(NEWEST);
    ours.setup(&["--with", "keep-warm"]);
    let [stock, mut ours] = [World::new(NEWEST), ours].map(|world| {
        let mut stage = Stage::new(world);
        let clock = stage.world.clock_flag();
        stage.say_with("Fly.", Script::main([warm(echo("one")), slow_call(&[275])]), &[&clock]);
        stage
    });
    assert_eq!(ours.received.extract_if(.., |sent| is_ping(sent)).count(), 1);
    assert_eq!(differences(&stock, &ours), [""; 0]);
}

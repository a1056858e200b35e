//! What a handoff holds, and the other two modes. `parity/` tests that a compaction loses nothing.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};
use trimtab::request::{Request, SUMMARY_OPENING};

use crate::deferral::times_named;
use crate::support::*;

const OUR_INSTRUCTIONS: &str = "Write the summary as a handoff";

/// What the request gives as the user's own words.
pub fn handed_prompts(request: &Request) -> Vec<String> {
    let context = reads(request);
    assert_eq!(context.matches("<handoff>").count(), 1, "{context}");
    let opened = context.split("<user_prompt>\n").skip(1);
    opened.map(|rest| rest.split_once("\n</user_prompt>").unwrap().0.to_owned()).collect()
}

pub fn compact_and_go_on(world: &World) -> Request {
    world.talk("/compact", Script::default(), &["--continue"]);
    world.talk("Go on.", Script::default(), &["--continue"]).remove(0).request
}

#[test]
fn a_compaction_is_one_call_and_gains_the_prompts_and_the_changed_files() {
    for version in hosts() {
        let world = World::installed(version);
        let write = |name: &str| {
            FakeReply::call("Write", json!({"file_path": world.path(name), "content": "x"}))
        };
        world.talk("First prompt.", Script::default(), &[]);
        let mut script = Script::main([
            write("project/new.txt"),
            FakeReply::call(
                "Edit",
                json!({"file_path": "/absent.txt", "old_string": "a", "new_string": "b"}),
            ),
            FakeReply::delegate("Help."),
            overflow(echo("newest")),
        ]);
        script.subagent.push_back(write("project/helped.txt"));
        script.side.push_back(FakeReply::text("<summary>Fly the kite.</summary>"));
        let second = "Second  prompt,\n\n  on two lines.";
        let received = world.talk(second, script, &["--continue", "--allowedTools", "Write,Edit"]);

        let [.., summary, next] = &received[..] else { unreachable!() };
        assert_eq!(of_class(&received, Class::Side).len(), 1, "{version}");
        assert!(
            class_header(summary) == "compaction"
                && reads(&summary.request).contains(OUR_INSTRUCTIONS)
        );
        assert_eq!(handed_prompts(&next.request), ["First prompt.", second], "{version}");
        let context = reads(&next.request);
        let handoff =
            &context[context.find("<handoff>").unwrap()..context.find("</handoff>").unwrap()];
        assert!(
            handoff.contains("/new.txt\n") && handoff.contains("/helped.txt\n"),
            "{version}: {handoff}"
        );
        assert!(!handoff.contains("absent.txt"));

        let [copy] = &world.stored(HANDOFFS)[..] else { panic!("{version}") };
        assert_eq!(fs_err::metadata(copy).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(handoff.contains(copy.to_str().unwrap()));
        let copy = fs_err::read_to_string(copy).unwrap();
        assert!(copy.contains("Fly the kite.") && copy.contains(second));

        let script = Script::main([echo("a"), echo("b"), overflow(echo("c"))]);
        let again = world.talk("Third prompt.", script, &["--continue", "--fork-session"]);
        assert_each_extends_the_last(&[next.request.clone(), again[0].request.clone()]);
        let last = &again.last().unwrap().request;
        assert_eq!(handed_prompts(last), ["First prompt.", second, "Third prompt."]);
        assert!(reads(last).contains("/new.txt\n"));
    }
}

#[test]
fn a_manual_compaction_leaves_the_request_small_and_the_tools_deferred() {
    for version in hosts() {
        // After one request, Claude Code has not yet listed the tools that we defer.
        for replies in [vec![], vec![echo("one")]] {
            let world = World::installed(version);
            world.talk("Fly.", Script::main(replies), &[]);
            let request = compact_and_go_on(&world);
            assert_eq!(world.stored(HANDOFFS).len(), 1, "{version}");
            assert!(request.bytes().total < 30_000, "{version}: {:?}", request.bytes());
            assert!(request.tool("Workflow").is_none(), "{version}");
            assert_eq!(times_named(&request, "Workflow"), 1, "{version}");
        }
    }
}

#[test]
fn the_users_words_are_known_by_where_they_came_from() {
    for version in hosts() {
        let world = World::installed(version);
        world.write("home/.claude/skills/kite/SKILL.md", "---\ndescription: Fly.\n---\nHold on.");
        let block = json!({"type": "command", "command": "! grep -q hunter2 || exit 2"});
        let settings = json!({"hooks": {"UserPromptSubmit": [{"hooks": [block]}]}, "permissions": {"allow": ["Bash"]}});
        world.write("home/.claude/settings.json", settings.to_string());
        let api = FakeApi::playing(Script::main([
            FakeReply::call("Bash", json!({"command": "true", "run_in_background": true})),
            bash("until [ -e ../typed ]; do sleep 0.1; done"),
        ]));
        let api = api.unwrap();
        let first = "<date-picker> is broken";
        let launch = world.launch(Mode::Interactive, first).args(["--session-id", SESSION]);
        let mut running = launch.start_offline(&api.url()).unwrap();
        await_main(&mut running, &api, 2);
        // The spinner keeps the screen busy, so this waits for the words and not for quiet.
        running.type_keys("Use tabs meanwhile").unwrap();
        running
            .wait_for(PATIENCE, |host| host.output().contains("meanwhile").then_some(()))
            .unwrap();
        running.type_keys("\r").unwrap();
        running
            .wait_for(PATIENCE, |_| {
                world.read("debug.log").matches("prompt.submit settled").nth(2).map(drop)
            })
            .unwrap();
        world.write("typed", "");
        let delivered = reads(&await_main(&mut running, &api, 3));
        assert!(delivered.contains("Use tabs") && delivered.contains("<task-notification>"));
        enter(&mut running, "/kite very high");
        await_main(&mut running, &api, 4);
        await_quiet(&running);
        drop(running);

        world.talk("The password is hunter2", Script::default(), &["--continue"]);
        let lookalike = format!("{SUMMARY_OPENING} by me.");
        world.talk(&lookalike, Script::default(), &["--continue"]);
        let expected = [first, "Use tabs meanwhile", "/kite very high", &lookalike];
        world.talk("Aside.", Script::default(), &["--continue", "--fork-session"]);
        // A fork has no note of these prompts, and finds them in its transcript.
        let in_fork = handed_prompts(&compact_and_go_on(&world));
        assert_eq!(in_fork, [&expected[..], &["Aside."]].concat(), "{version}");
        world.talk("/compact", Script::default(), &["--resume", SESSION]);
        let next = world.talk("Go on.", Script::default(), &["--resume", SESSION]).remove(0);
        assert_eq!(handed_prompts(&next.request), expected, "{version}");
    }
}

#[test]
fn the_first_prompt_and_the_last_five_stay_and_none_is_stored_before() {
    let world = World::installed(NEWEST);
    let paste = format!("Read this log. {} What failed?", "line ".repeat(20_000));
    world.talk(&paste, Script::default(), &[]);
    for number in 2..=8 {
        world.talk(&format!("Prompt {number}."), Script::default(), &["--continue"]);
    }
    assert!(!fs_err::read_to_string(&world.stored(RECORD)[0]).unwrap().contains("Prompt 8"));
    let request = compact_and_go_on(&world);
    let prompts = handed_prompts(&request);
    assert_eq!(prompts[1..], ["Prompt 4.", "Prompt 5.", "Prompt 6.", "Prompt 7.", "Prompt 8."]);
    assert!(prompts[0].starts_with("Read this log.") && prompts[0].ends_with("What failed?"));
    assert!(request.bytes().total < 45_000);
    assert!(fs_err::read_to_string(&world.stored(HANDOFFS)[0]).unwrap().contains(&paste));
}

#[test]
fn a_rewound_prompt_is_not_handed_on() {
    let world = World::installed(NEWEST);
    world.talk("Fly.", Script::default(), &["--session-id", SESSION]);
    let transcript =
        trimtab::sources::transcript::find::under(&world.path("home/.claude/projects")).unwrap();
    let rows = fs_err::read_to_string(&transcript[0]).unwrap();
    let mut rows = rows.lines().map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap());
    let reply = rows.find(|row| row["type"] == "assistant").unwrap();
    world.talk("Delete it all.", Script::default(), &["--continue"]);
    let rewind = ["--resume", SESSION, "--resume-session-at", reply["uuid"].as_str().unwrap()];
    world.talk("Keep it all.", Script::default(), &rewind);
    assert_eq!(handed_prompts(&compact_and_go_on(&world)), ["Fly.", "Keep it all."]);
}

#[test]
fn the_commands_write_a_handoff_and_honour_instructions() {
    let world = World::installed(NEWEST);
    let api = FakeApi::playing(Script::main([echo("one")])).unwrap();
    let mut running =
        world.launch(Mode::Interactive, "First prompt.").start_offline(&api.url()).unwrap();
    await_main(&mut running, &api, 2);
    for (copies, command, ours, asked) in [
        (1, "/trimtab:handoff", "Write a handoff", "stress the wind"),
        (2, "/compact", OUR_INSTRUCTIONS, "keep the knots"),
    ] {
        enter(&mut running, &format!("{command} {asked}"));
        let is_saved = || world.stored(HANDOFFS).len() == copies;
        running.wait_for(PATIENCE, |_| is_saved().then_some(())).unwrap();
        let side_calls = of_class(&api.received(), Class::Side);
        let is_asked =
            |text: String| text.split_once(ours).is_some_and(|(_, rest)| rest.contains(asked));
        assert!(side_calls.iter().map(reads).any(is_asked));
        enter(&mut running, "next");
        let context = reads(&await_main(&mut running, &api, 2 + copies));
        assert_eq!(context.contains("<handoff>"), command == "/compact");
    }
    for copy in world.stored(HANDOFFS) {
        assert!(fs_err::read_to_string(copy).unwrap().contains("<user_prompt>\nFirst prompt.\n"));
    }
}

#[test]
fn built_in_mode_has_the_hosts_text_and_compaction() {
    let world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", "compaction = \"built-in\"");
    let received = world.talk("go", Script::main([echo("one"), overflow(echo("two"))]), &[]);
    assert!(reads(&received[0].request).contains("# Context management"));
    assert_eq!(classes(&received), ["main", "main", "compaction", "main"]);
    assert!(!reads(&received[2].request).contains(OUR_INSTRUCTIONS));
    let context = reads(&received[3].request);
    assert!(context.contains(SUMMARY_OPENING) && !context.contains("<handoff>"));
    assert!(world.stored(HANDOFFS).is_empty());
}

#[test]
fn with_compaction_off_the_prompt_says_nothing_of_it() {
    let world = World::installed(NEWEST);
    world.write("home/.claude/settings.json", r#"{"env": {"DISABLE_COMPACT": "1"}}"#);
    for model in ["opus", "claude-sonnet-4-6"] {
        let request = world.first(|launch| launch.args(["--model", model]));
        let system = json!(request.system()).to_string();
        for word in ["handoff", "summarized", "compact", "compress", "Context management"] {
            assert!(!system.contains(word), "{model}: {word}");
        }
    }
}

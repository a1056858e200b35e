//! The handoff, the host's own compaction, and none.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;
use trimtab::host::{Mode, PINNED};
use trimtab::request::SUMMARY_OPENING;
use trimtab::wire::fake::{FakeApi, Reply, Script};
use trimtab::wire::{Class, Received};

use crate::deferral::times_named;
use crate::prefix::echo;
use crate::support::*;

const HANDOFFS: &str = "home/.claude/trimtab/handoffs";

/// A call whose reply says that the window is full.
pub fn overflow(word: &str) -> Reply {
    echo(word).billed(json!({"input_tokens": 990_000, "output_tokens": 5}))
}

fn classes(received: &[Received]) -> Vec<&str> {
    let mut classes: Vec<_> =
        received.iter().filter_map(|r| r.header("x-claude-code-request-class")).collect();
    classes.dedup_by(|a, b| a == b && *a != "auxiliary");
    classes
}

fn saved(world: &World) -> Vec<PathBuf> {
    fs_err::read_dir(world.path(HANDOFFS))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn an_overflow_is_one_fork_that_reads_the_cache() {
    for version in PINNED {
        let world = World::installed(version);
        world.write(
            "home/.claude/skills/kite/SKILL.md",
            "---\nname: kite\ndescription: Fly.\n---\nHold on.",
        );
        let old = fs_err::File::open(world.write(&format!("{HANDOFFS}/old.md"), "")).unwrap();
        old.set_modified(SystemTime::now() - Duration::from_hours(31 * 24)).unwrap();
        world.talk("First prompt.", Script::default(), &[]);
        let mut script = Script::main([
            Reply::call("Skill", json!({"skill": "kite"})),
            Reply::call("ToolSearch", json!({"query": "select:ListAgents"})),
            Reply::call(
                "Write",
                json!({"file_path": world.path("project/new.txt"), "content": "x"}),
            ),
            echo("oldest-$((1+1))"),
            echo("newer"),
            overflow("newest-$((6*7))"),
        ]);
        script.side.push_back(Reply::text("## Goal\nFly the kite."));
        let received = world.talk(
            "Second  prompt.",
            script,
            &["--continue", "--allowedTools", "Write,Skill,Bash"],
        );

        assert_eq!(classes(&received), ["main", "auxiliary", "main"], "{version}");
        let [.., previous, fork, next] = &received[..] else { unreachable!() };
        // The host moves a closing reminder behind the fork's prompt; all before it is the same.
        let mut prefix = cache_key(&previous.request);
        prefix.pop_if(|block| block.starts_with("\"system\""));
        assert!(cache_key(&fork.request).starts_with(&prefix), "{version}");
        let context = reads(&next.request);
        let mut rest = context.as_str();
        for expected in [
            "First prompt.",
            "A model wrote the notes",
            "Fly the kite.",
            "<user_prompt>\nSecond  prompt.\n",
            "new.txt",
            "- kite\n",
            "- ListAgents\n",
            "echo newer",
            "newest-42",
        ] {
            rest = rest
                .split_once(expected)
                .unwrap_or_else(|| panic!("{version}: no {expected:?} in {rest}"))
                .1;
        }
        assert!(!context.contains("oldest-2") && context.contains("replaced by your own handoff"));
        assert_eq!(times_named(&next.request, "Workflow"), 1);
        assert!(
            ["- kite: Fly.", "- Explore: ", "# Environment"]
                .iter()
                .all(|kept| context.contains(kept))
        );

        let [copy] = &saved(&world)[..] else { panic!("{:?}", saved(&world)) };
        assert_eq!(fs_err::metadata(copy).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(fs_err::read_to_string(copy).unwrap().contains("Fly the kite."));

        let mut script = Script::main([echo("a"), echo("b"), overflow("c")]);
        script.side.push_back(Reply::text("Land the kite."));
        let again = world.talk("Third prompt.", script, &["--continue"]);
        assert_each_extends_the_last(&[next.request.clone(), again[0].request.clone()]);
        let context = reads(&again.last().unwrap().request);
        assert_eq!(context.matches("<handoff>").count(), 1);
        assert!(!context.contains("Fly the kite."));
        for kept in
            ["First prompt.", "Land the kite.", "Second  prompt.", "Third prompt.", "new.txt"]
        {
            assert_eq!(context.matches(kept).count(), 1, "{version}: {kept}");
        }
    }
}

fn assert_the_host_compacted(received: &[Received]) {
    let context = reads(&received.last().unwrap().request);
    assert!(classes(received).contains(&"compaction"));
    assert!(context.contains(SUMMARY_OPENING) && !context.contains("<handoff>"));
}

#[test]
fn a_failing_or_empty_fork_falls_back_to_the_hosts_compaction() {
    for failure in [Reply::Error { status: 400, message: "no".into() }, Reply::text(" \n")] {
        let world = World::installed(NEWEST);
        let mut script = Script::main([echo("one"), overflow("two")]);
        let api = FakeApi::answering(move |received| {
            match received.header("x-claude-code-request-class") {
                Some("auxiliary") => failure.clone(),
                Some("compaction") => Reply::text("<summary>So far.</summary>"),
                _ => script.reply(received),
            }
        });
        let received = play(world.launch(Mode::Print, "go"), &api.unwrap());
        assert!(classes(&received).contains(&"auxiliary") && saved(&world).is_empty());
        assert_the_host_compacted(&received);
    }
}

#[test]
fn with_nothing_to_fork_the_host_compacts() {
    let world = World::installed(NEWEST);
    world.talk("go", Script::main([echo("one")]), &[]);
    let mut received = world.talk("/compact", Script::default(), &["--continue"]);
    received.extend(world.talk("again", Script::default(), &["--continue"]));
    assert_the_host_compacted(&received);
}

#[test]
fn a_subagent_keeps_the_hosts_compaction() {
    let mut script = Script::main([Reply::delegate("Count.")]);
    script.subagent.extend([echo("one"), overflow("two")]);
    let received = World::installed(NEWEST).talk("go", script, &[]);
    assert!(!classes(&received).contains(&"auxiliary"));
    assert_the_host_compacted(&received[..received.len() - 1]);
}

#[test]
fn the_commands_write_a_handoff_and_honour_instructions() {
    let world = World::installed(NEWEST);
    let api = FakeApi::playing(Script::main([echo("one")])).unwrap();
    let mut running =
        world.launch(Mode::Interactive, "First prompt.").start_offline(&api.url()).unwrap();
    await_main(&mut running, &api, 2);
    for (copies, command, asked) in
        [(1, "/trimtab:handoff", "stress the wind"), (2, "/compact", "keep the knots")]
    {
        enter(&mut running, &format!("{command} {asked}"));
        running.wait_for(PATIENCE, |_| (saved(&world).len() == copies).then_some(())).unwrap();
        let forks = of_class(&api.received(), Class::Side);
        assert!(
            forks
                .iter()
                .map(reads)
                .any(|text| text.contains("Write a handoff")
                    && text.ends_with(&format!("{asked}\n")))
        );
        enter(&mut running, "next");
        let context = reads(&await_main(&mut running, &api, 2 + copies));
        assert_eq!(context.contains("<handoff>"), command == "/compact");
    }
    assert!(!classes(&api.received()).contains(&"compaction"));
}

#[test]
fn built_in_mode_has_the_hosts_text_and_compaction() {
    let world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", "compaction = \"built-in\"");
    let received = world.talk("go", Script::main([echo("one"), overflow("two")]), &[]);
    let prompt = reads(&received[0].request);
    assert!(prompt.contains("# Context management") && !prompt.contains("your own handoff"));
    assert!(!classes(&received).contains(&"auxiliary"));
    assert_the_host_compacted(&received);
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

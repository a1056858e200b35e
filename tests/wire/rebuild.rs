//! Requests rebuilt from the real host's transcripts, and the other things that `inspect` reads from it.

use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};
use trimtab::request::prefix::is_billing;
use trimtab::sources::transcript::find;
use trimtab::sources::transcript::rebuild::Recording;

use crate::support::*;

const PIXEL: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

fn steps(world: &World, round: usize) -> Vec<FakeReply> {
    let file = world.path(&format!("project/{round}.txt"));
    let FakeReply::Message { blocks: calls, .. } = FakeReply::calls([
        ("Read", json!({"file_path": file})),
        ("Bash", json!({"command": "ls"})),
    ]) else {
        unreachable!()
    };
    let opening = [
        json!({"type": "thinking", "thinking": "", "signature": "c2ln"}),
        json!({"type": "text", "text": "Both — \"now\"."}),
    ];
    vec![
        FakeReply::call("Write", json!({"file_path": file, "content": "café\ttab \n"})),
        FakeReply::blocks([&opening[..], &calls].concat()),
        FakeReply::call(
            "Edit",
            json!({"file_path": file, "old_string": "tab", "new_string": "😀"}),
        ),
        FakeReply::call("Bash", json!({"command": "false"})),
        FakeReply::call("ToolSearch", json!({"query": "select:mcp__tracker__t0"})),
        FakeReply::call("mcp__tracker__t0", json!({})),
        FakeReply::call("Skill", json!({"skill": format!("kite-{round}")})),
        FakeReply::call("Read", json!({"file_path": world.path("project/pixel.gif")})),
        FakeReply::delegate("Count."),
        echo("done"),
    ]
}

#[test]
fn a_thirty_step_run_is_rebuilt_as_it_was_on_the_wire() {
    for version in [FIRST_RECORDING, NEWEST] {
        let world = World::installed(version);
        world.furnish();
        world.write("project/pixel.gif", PIXEL);
        let allowed = ["--allowedTools", "Write,Edit,Bash,Skill,mcp__tracker"];
        let mut script =
            Script::main([vec![await_servers()], steps(&world, 0), steps(&world, 1)].concat());
        script.subagent.extend([echo("one"), echo("two")]);
        let mut wire = world.talk("start", script, &allowed);
        wire.extend(world.talk(
            "again",
            Script::main(steps(&world, 2)),
            &[&["--continue"], &allowed[..]].concat(),
        ));
        assert!(of_class(&wire, Class::Main).len() > 30);

        let mut rebuilt = Vec::new();
        for path in find::under(&world.sandbox().config().projects()).unwrap() {
            let recording = Recording::read(&path).unwrap();
            rebuilt.extend((0..recording.rows.len()).map(|at| recording.rebuild(at).unwrap()));
        }
        rebuilt.sort_by_key(|loaded| loaded.time);
        assert_eq!(rebuilt.len(), wire.len());
        for (loaded, sent) in rebuilt.iter().zip(&wire) {
            let (ours, theirs) = (&loaded.request, &sent.request);
            let missing: Vec<_> =
                loaded.unresolved.iter().map(|&at| &theirs.messages()[at]).collect();
            assert!(missing.is_empty(), "{version}: {missing:#?}");
            assert!(is_billing(&theirs.system()[0]));
            assert_eq!(
                (ours.system(), ours.tools(), ours.model()),
                (&theirs.system()[1..], theirs.tools(), theirs.model())
            );
            assert_eq!(ours.messages().len(), theirs.messages().len());
            ours.messages()
                .iter()
                .zip(theirs.messages())
                .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{version}"));
            assert_eq!(loaded.class, sent.class());
        }
    }
}

pub fn part<'a>(report: &'a Value, kind: &str, name: &str) -> &'a Value {
    let mut parts = report["parts"].as_array().unwrap().iter();
    parts
        .find(|part| part["kind"] == kind && part["name"].as_str().unwrap().ends_with(name))
        .unwrap_or_else(|| panic!("no {kind} {name}"))
}

#[test]
fn inspect_takes_the_latest_conversation_and_names_every_source() {
    let world = World::new(NEWEST);
    world.trimtab(&["inspect"]).exits(2).says("has no conversation");
    world.furnish();
    let billed = json!({"input_tokens": 3, "cache_creation_input_tokens": 5000, "cache_read_input_tokens": 20_000, "output_tokens": 1});
    let script = Script::main([
        await_servers().billed(billed.clone()),
        FakeReply::text("ok").billed(billed),
    ]);
    world.talk("hi", script, &["--session-id", SESSION]);

    let report = world.trimtab(&["inspect", "--json"]).ok().json();
    for (kind, name) in [
        ("skill", "kite-2"),
        ("agent", "judge"),
        ("mcp_instructions", "warehouse"),
        ("mcp_tool_names", "tracker"),
        ("instructions", "project/CLAUDE.md"),
        ("tool_result", "Bash"),
        ("system", "memory"),
    ] {
        part(&report, kind, name);
    }
    let parts = report["parts"].as_array().unwrap();
    assert!(parts.iter().all(|part| part["kind"] != "unknown"));
    assert_eq!(
        parts.iter().map(|part| part["estimated_tokens"].as_u64().unwrap()).sum::<u64>(),
        25_003
    );
    world
        .trimtab(&["inspect", &SESSION[..8], "--request", "1", "--all"])
        .ok()
        .says("request 1 of 2")
        .says("Cache breakpoint (5m)")
        .says("trimtab setup");
    world.trimtab(&["inspect", "--request", "3"]).exits(2).says("1 to 2");
    assert_eq!(world.trimtab(&["measure", "--json"]).ok().json()["start_tokens"], 25_003);

    let path = find::under(&world.sandbox().config().projects()).unwrap().remove(0);
    fs_err::write(&path, fs_err::read_to_string(&path).unwrap().replace("sleep 1.5", "sleep 9.9"))
        .unwrap();
    let report = world.trimtab(&["inspect", "--json"]).ok().json();
    assert_eq!(report["unresolved_messages"], json!([2]));
    part(&report, "unknown", "messages not rebuilt");
}

#[test]
fn an_older_transcript_gives_what_it_allows() {
    let world = World::new(OLDEST);
    world.talk("hi", Script::main([echo("one")]), &[]);
    let ran = world
        .trimtab(&["inspect", "--json"])
        .ok()
        .says("records no requests")
        .says("Missing: cache breakpoints");
    part(&ran.json(), "tool_result", "Bash");
    part(&ran.json(), "skill", "dataviz");
}

#[test]
fn the_hosts_own_dumps_are_read() {
    let world = World::new(NEWEST);
    let dumps = world.path("dumps").display().to_string();
    let launch =
        world.launch(Mode::Print, "hi").env("OTEL_LOG_RAW_API_BODIES", &format!("file:{dumps}"));
    let wire = play(launch, &FakeApi::playing(Script::main([echo("one")])).unwrap());
    assert_eq!(
        world.trimtab(&["inspect", &dumps, "--json"]).ok().json()["bytes"]["total"],
        wire[1].request.bytes().total
    );
}

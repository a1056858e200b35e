//! A conversation is known by what it holds, and the next one starts afresh.

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::host::{Launch, Running};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};
use trimtab::sources::transcript::layout;

use crate::compaction::{compact_and_go_on, handed_prompts};
use crate::deferral::times_named;
use crate::prefix::is_trimmed;
use crate::setup::CONFIG;
use crate::support::*;

/// A conversation of two prompts with a compaction between them. Returns its last request.
pub fn original(world: &World) -> Request {
    let write = json!({"file_path": world.path("project/new.txt"), "content": "x"});
    let script = Script::main([FakeReply::call("Write", write), overflow(echo("one"))]);
    world.talk("Fly.", script, &["--session-id", SESSION, "--allowedTools", "Write"]);
    world.talk("Higher.", Script::main([echo("two")]), &["--continue"]).pop().unwrap().request
}

#[track_caller]
pub fn assert_handed_off(request: &Request, prompts: &[&str]) {
    assert_eq!(handed_prompts(request), prompts);
    assert!(reads(request).contains("/new.txt\n"));
    assert!(is_trimmed(request) && times_named(request, "Workflow") == 1);
    assert!(reads(request).contains("Use `gh` for GitHub work."));
    assert!(request.bytes().total < 30_000, "{:?}", request.bytes());
}

fn goes_on_like_the_original(happen: impl Fn(&World), args: &[&str]) {
    for version in hosts() {
        let world = World::installed(version);
        let before = original(&world);
        happen(&world);
        let resume = [&["--resume", SESSION], args].concat();
        let after = world.talk("Land.", Script::default(), &resume).remove(0).request;
        assert_each_extends_the_last(&[before, after]);
        assert_handed_off(&compact_and_go_on(&world), &["Fly.", "Higher.", "Land."]);
    }
}

#[test]
fn a_resume_after_the_record_has_gone() {
    goes_on_like_the_original(|world| fs_err::remove_file(&world.stored(RECORD)[0]).unwrap(), &[]);
}

#[test]
fn a_resume_with_a_damaged_record() {
    goes_on_like_the_original(|world| fs_err::write(&world.stored(RECORD)[0], "{").unwrap(), &[]);
}

#[test]
fn a_fork_after_the_config_has_changed() {
    let config =
        "profile = 'minimal'\n[append]\nhouse = 'Mind the wires.'\n[tools]\nAgent = 'load'";
    goes_on_like_the_original(|world| drop(world.write(CONFIG, config)), &["--fork-session"]);
}

#[test]
fn a_transcript_that_is_moved_to_another_machine() {
    let keep_only_the_transcript = |world: &World| {
        let transcript = &world.stored(&format!("{SESSION}.jsonl"))[0];
        fs_err::remove_dir_all(transcript.with_extension("")).unwrap();
    };
    goes_on_like_the_original(keep_only_the_transcript, &[]);
}

#[test]
fn a_fork_that_is_compacted_at_once() {
    for version in hosts() {
        let world = World::installed(version);
        original(&world);
        world.talk("/compact", Script::default(), &["--continue", "--fork-session"]);
        let next = world.talk("Go on.", Script::default(), &["--continue"]).remove(0).request;
        assert_handed_off(&next, &["Fly.", "Higher."]);
    }
}

fn open(launch: Launch<'_>, script: Script) -> (Running, FakeApi) {
    let api = FakeApi::playing(script).unwrap();
    (launch.start_offline(&api.url()).unwrap(), api)
}

#[test]
fn a_branch_in_the_terminal() {
    for version in hosts() {
        let world = World::installed(version);
        original(&world);
        let launch = world.launch(Mode::Interactive, "Land.").args(["--resume", SESSION]);
        let (mut running, api) = open(launch, Script::default());
        let before = await_main(&mut running, &api, 1);
        enter(&mut running, "/branch");
        enter(&mut running, "Aside.");
        assert_each_extends_the_last(&[before, await_main(&mut running, &api, 2)]);
        enter(&mut running, "/compact");
        running.wait_for(PATIENCE, |_| (world.stored(HANDOFFS).len() == 2).then_some(())).unwrap();
        enter(&mut running, "Go on.");
        let compacted = await_main(&mut running, &api, 3);
        assert_handed_off(&compacted, &["Fly.", "Higher.", "Land.", "Aside."]);
        assert_eq!(world.stored(RECORD).len(), 2, "{version}");

        // An old host shows no hook the rows of that compaction, so a fork has to trim them again.
        enter(&mut running, "Once more.");
        let last = await_main(&mut running, &api, 4);
        await_quiet(&running);
        drop(running);
        let records = world.stored(RECORD).into_iter();
        let mut sessions = records.map(|path| layout::session_id(path.ancestors().nth(2).unwrap()));
        let branch = sessions.find(|session| session != SESSION).unwrap();
        let fork = ["--resume", &branch, "--fork-session"];
        let launch = world.launch(Mode::Interactive, "Fork.").args(fork);
        let (mut running, api) = open(launch, Script::default());
        assert_each_extends_the_last(&[last, await_main(&mut running, &api, 1)]);
    }
}

#[test]
fn a_teammate_has_the_memory_folder_and_format() {
    let world = World::installed(NEWEST);
    let spawn = json!({"description": "Scout", "prompt": "Remember the wind.", "name": "scout"});
    let launch =
        world.launch(Mode::Interactive, "Go.").env("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
    let (mut running, api) = open(launch, Script::main([FakeReply::call("Agent", spawn)]));
    let teammate = running.wait_for(PATIENCE, |_| api.first(Class::Subagent)).unwrap().request;
    let system = json!(teammate.system()).to_string();
    for words in ["eammate", "-project/memory/", "metadata:", "look for an existing file"] {
        assert!(system.contains(words), "{words}");
    }
}

#[test]
fn an_uninstall_during_a_session_loses_nothing() {
    let world = World::installed(NEWEST);
    let uninstall = bash(&format!("{BINARY} uninstall --yes"));
    let script = Script::main([uninstall, FakeReply::delegate("Commit."), echo("one")]);
    let launch = world.launch(Mode::Print, "Go.").args(["--allowedTools", "Bash"]);
    let launch = launch.env("TRIMTAB_MANAGED_DIR", world.path("managed").to_str().unwrap());
    let mut received = play(launch, &FakeApi::playing(script).unwrap());
    assert!(!world.sandbox().config().plugin().exists());
    received.extend(world.talk("Again.", Script::default(), &["--continue"]));
    assert_each_extends_the_last(&of_class(&received, Class::Main));
    for request in &received {
        assert!(reads(&request.request).contains("Co-Authored-By: "));
    }
    assert!(reads(&received.last().unwrap().request).contains("metadata:"));
}

#[test]
fn the_conversation_after_a_slow_answer_is_trimmed() {
    let world = World::installed(NEWEST);
    let slow = world.write("slow", "");
    world.swap_binary(&format!("! rm {slow} 2> /dev/null || sleep 3.5\nexec {BINARY} \"$@\""));
    let (mut running, api) = open(world.launch(Mode::Interactive, "Fly."), Script::default());
    assert!(!is_trimmed(&await_main(&mut running, &api, 1)));
    enter(&mut running, "/clear");
    enter(&mut running, "Afresh.");
    assert!(is_trimmed(&await_main(&mut running, &api, 2)));
}

#[test]
fn after_cd_a_new_conversation_has_that_projects_rules() {
    for version in hosts() {
        let world = World::installed(version);
        let other = world.path("other");
        let trust = ["projects", other.to_str().unwrap(), "hasTrustDialogAccepted"];
        world.set_key("home/.claude.json", &trust, json!(true));
        world.write("project/.claude/trimtab.toml", "[skills]\nloop = 'collapse'");
        let rules = "[skills]\nrun = 'collapse'\n[agents]\nPlan = 'hide'\n[tools]\nWrite = 'hide'";
        world.write("other/.claude/trimtab.toml", rules);
        let has = |request: &Request| {
            let [loop_, run, plan] =
                ["loop", "run", "Plan"].map(|it| reads(request).contains(&format!("\n- {it}: ")));
            [loop_, run, plan, request.tool("Write").is_some()]
        };
        let (mut running, api) = open(world.launch(Mode::Interactive, "Fly."), Script::default());
        assert_eq!(has(&await_main(&mut running, &api, 1)), [false, true, true, true]);
        for line in ["/cd ../other", "/clear", "Afresh."] {
            enter(&mut running, line);
        }
        assert_eq!(
            has(&await_main(&mut running, &api, 2)),
            [true, false, false, false],
            "{version}"
        );
    }
}

#[test]
fn a_skill_with_a_space_in_its_name_stays_listed() {
    let world = World::installed(NEWEST);
    for (folder, front) in [("Kite", ""), ("Kite Repair", ""), ("Kite Sale", "name: other\n")] {
        let skill = format!("---\n{front}description: Does kites.\n---\nHold on.");
        world.write(&format!("home/.claude/skills/{folder}/SKILL.md"), skill);
    }
    world.write(CONFIG, "[skills]\nKite = 'collapse'");
    let explore = json!({"description": "d", "prompt": "Look.", "subagent_type": "Explore", "run_in_background": false});
    let received = world.talk("Go.", Script::main([FakeReply::call("Agent", explore)]), &[]);
    let [main, subagent] = [0, 1].map(|index| reads(&received[index].request));
    assert!(main.contains("\n- Kite\n"));
    for name in ["Kite Repair", "Kite Sale (other)"] {
        assert!(main.contains(&format!("\n- {name}: Does kites.\n")), "{name}");
        assert!(subagent.contains(&format!("\n- {name}\n")), "{name}");
    }
}

#[test]
fn a_session_in_an_editor_is_not_unattended() {
    let world = World::installed(NEWEST);
    let is_unattended = |request: Request| reads(&request).contains("<persistence>");
    assert!(is_unattended(world.first(|launch| launch)));
    let hosted = world.first(|launch| launch.env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode"));
    assert!(is_trimmed(&hosted) && !is_unattended(hosted));
}

#[test]
fn the_tools_stay_deferred_when_one_request_is_resumed_or_forked() {
    for version in hosts() {
        for fork in [None, Some("--fork-session")] {
            let world = World::installed(version);
            let mut received = world.talk("hi", Script::default(), &[]);
            let args: Vec<&str> = fork.into_iter().chain(["--continue"]).collect();
            received.extend(world.talk("again", Script::default(), &args));
            received.extend(world.talk("once more", Script::default(), &["--continue"]));
            let main = of_class(&received, Class::Main);
            assert_eq!(main.len(), received.len(), "no other request is made");
            assert_each_extends_the_last(&main);
            assert!(
                is_trimmed(&main[2]) && times_named(&main[2], "Workflow") == 1,
                "{version} {fork:?}"
            );
        }
    }
}

//! Nothing of a conversation is kept longer than Claude Code keeps its transcript.

use std::time::{Duration, SystemTime};

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::request::origin::Mode;

use crate::compaction::handed_prompts;
use crate::setup::SETTINGS;
use crate::support::*;

const SECRET: &str = "Fly to Zanzibar.";

fn compacting() -> Script {
    Script::main([echo("one"), overflow(echo("two"))])
}

/// The names of the files in the home and the temporary folder that hold the prompt.
fn files_with_secret(world: &World) -> Vec<String> {
    let mut grep = world.command("grep");
    let found = Ran::run(grep.args(["-rlF", SECRET]).args([world.path("home"), world.path("tmp")]));
    found.stdout.lines().map(Into::into).collect()
}

#[test]
fn without_a_transcript_nothing_is_written() {
    for version in hosts() {
        let world = World::installed(version);
        let ours = world.stored("/trimtab/");
        let received = world.talk(SECRET, compacting(), &["--no-session-persistence"]);
        assert_eq!(handed_prompts(&received[3].request), [SECRET]);

        let api = FakeApi::playing(compacting()).unwrap();
        let launch = world.launch(Mode::Interactive, SECRET).unrecorded();
        let mut running = launch.start_offline(&api.url()).unwrap();
        assert_eq!(handed_prompts(&await_main(&mut running, &api, 3)), [SECRET]);
        enter(&mut running, "/trimtab:handoff");
        let is_refused = |screen: String| screen.replace(' ', "").contains("Nohandoffwaswritten");
        running.wait_for(PATIENCE, |host| is_refused(host.output()).then_some(())).unwrap();

        assert_eq!(world.stored("/trimtab/"), ours, "{version}");
        assert_eq!(files_with_secret(&world), [""; 0], "{version}");
    }
}

#[test]
fn a_resume_that_keeps_no_transcript_adds_nothing() {
    for version in hosts() {
        let world = World::installed(version);
        world.talk("Fly.", Script::main([echo("one")]), &[]);
        let received =
            world.talk(SECRET, compacting(), &["--continue", "--no-session-persistence"]);
        assert_eq!(handed_prompts(&received[3].request), ["Fly.", SECRET]);
        assert_eq!(files_with_secret(&world), [""; 0], "{version}");
    }
}

#[test]
fn a_purge_takes_our_copies_too() {
    let world = World::installed(NEWEST);
    world.talk(SECRET, compacting(), &[]);
    assert_eq!(files_with_secret(&world).iter().filter(|it| it.contains("/trimtab/")).count(), 2);
    let mut purge = world.command(world.host.path());
    Ran::run(
        purge
            .env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
            .args(["project", "purge", "--yes", "."]),
    )
    .ok();
    assert_eq!(files_with_secret(&world), [""; 0]);
}

#[test]
fn a_record_and_a_handoff_last_as_long_as_their_transcript() {
    let world = World::installed(NEWEST);
    world.set_key(SETTINGS, &["cleanupPeriodDays"], json!(365));
    world.talk(SECRET, compacting(), &["--session-id", SESSION]);
    let files = world.stored(SESSION);
    let long_ago = SystemTime::now() - Duration::from_hours(91 * 24);
    for file in &files {
        fs_err::File::open(file).unwrap().set_modified(long_ago).unwrap();
    }
    world.talk("Another conversation.", Script::default(), &[]);
    world.talk("Again.", Script::default(), &["--resume", SESSION]);
    assert_eq!((world.stored(RECORD).len(), world.stored(HANDOFFS).len()), (2, 1));
    assert!(files.iter().all(|file| file.exists()));
}

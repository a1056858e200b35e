//! The plugin assumes of no path that it stays or can be written.

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::deferral::times_named;
use crate::doctor::assert_causes;
use crate::support::*;

#[test]
fn the_working_folder_vanishes() {
    for version in [FIRST_RECORDING, NEWEST] {
        let world = World::installed(version);
        let folder = world.path("project/wt");
        fs_err::create_dir(&folder).unwrap();
        let mut script = Script::main([bash("cd wt"), FakeReply::delegate("Look.")]);
        let api = FakeApi::answering(move |received| {
            if script.main.len() == 1 {
                fs_err::remove_dir(&folder).unwrap();
            }
            script.reply(received)
        });
        let received = play(world.launch(Mode::Print, "Go."), &api.unwrap());
        assert!(!world.read("debug.log").contains("standing down"), "{version}");
        assert!(reads(&of_class(&received, Class::Subagent)[0]).contains("<subagent_notes>"));
    }
}

fn sent_with_folder(world: &World, config_folder: &str) -> String {
    let launch = world.launch(Mode::Print, "hi").env("CLAUDE_CONFIG_DIR", config_folder);
    reads(&play(launch, &FakeApi::playing(Script::default()).unwrap())[0].request)
}

#[test]
fn the_config_folder_moves() {
    let world = World::installed(NEWEST);
    let moved = world.path("it's \"my\" cönfig");
    world.write("home/.claude/trimtab.toml", "[append]\nhouse = 'Mind the wires.'");
    fs_err::rename(world.path("home/.claude"), &moved).unwrap();
    fs_err::copy(world.path("home/.claude.json"), moved.join(".claude.json")).unwrap();
    assert!(sent_with_folder(&world, moved.to_str().unwrap()).contains("Mind the wires."));
    assert!(world.stored("").is_empty());
    fs_err::remove_dir_all(world.path("home/.claude")).ok();
    fs_err::rename(&moved, world.path("home/.claude")).unwrap();
    assert_eq!(world.stored(RECORD).len(), 1);
}

/// A file in the folder's place stops root too, which permission bits would not.
#[test]
fn the_state_folder_cannot_be_written() {
    let world = World::installed(NEWEST);
    let sound = world.first(|launch| launch);
    fs_err::remove_dir_all(world.path("home/.claude/trimtab")).unwrap();
    world.write("home/.claude/trimtab", "");
    let project = trimtab::sources::transcript::layout::slug(&world.path("project"));
    world.write(&format!("home/.claude/projects/{project}/{SESSION}/trimtab"), "");

    let script = Script::main([echo("one"), overflow(echo("two"))]);
    let received = world.talk("hi", script, &["--session-id", SESSION]);
    assert_eq!(cache_key(&received[0].request), cache_key(&sound));
    assert_eq!(times_named(&received[1].request, "Workflow"), 1);
    let compacted = reads(&received[3].request);
    assert!(compacted.contains("<user_prompt>\nhi\n") && !compacted.contains("is saved as"));
    assert_eq!(world.read("debug.log").matches("record cannot be saved").count(), 1);

    let doctor = world.trimtab(&["doctor", "--json"]).says(".claude/trimtab is not a folder");
    let report = assert_causes(doctor, 1, &["state_unwritable"]);
    assert!(report["cuts"].as_array().unwrap().iter().all(|cut| cut["landed"] == json!(true)));
}

#[test]
fn the_config_folder_is_named_by_a_relative_path() {
    let world = World::installed(NEWEST);
    world.write("home/.claude/trimtab.toml", "[append]\nhouse = 'Mind the wires.'");
    assert!(sent_with_folder(&world, "../home/.claude").contains("Mind the wires."));
    assert_eq!(world.stored(RECORD).len(), 1);
}

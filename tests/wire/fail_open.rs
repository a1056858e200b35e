//! Whatever is wrong on our side, the host's text goes out as stock and the user is told once.

use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

fn assert_stands_down(version: &str, reason: &str, break_it: impl FnOnce(&World)) -> World {
    let world = World::new(version);
    let stock = world.talk("hi", Script::default(), &[]).remove(0).request;
    world.setup(&[]);
    break_it(&world);
    fs_err::remove_file(world.path("debug.log")).unwrap();
    let requests = of_class(&world.talk("hi", Script::main([echo("one")]), &[]), Class::Main);
    assert_eq!(cache_key(&requests[0]), cache_key(&stock));
    assert_each_extends_the_last(&requests);
    let log = world.read("debug.log");
    let told: Vec<_> = log.lines().filter(|line| line.contains("standing down")).collect();
    assert!(told.len() == 1 && told[0].contains(reason), "{told:#?}");
    world
}

#[test]
fn a_missing_binary() {
    for version in pinned_hosts() {
        assert_stands_down(version, "No answer from the binary", |world| {
            world.swap_binary("");
            fs_err::remove_file(world.path("stand-in")).unwrap();
        });
    }
}

#[test]
fn a_crashing_binary() {
    assert_stands_down(NEWEST, "exited with", |world| world.swap_binary("kill -SEGV $$"));
    assert_stands_down(NEWEST, "No answer", |world| world.swap_binary("echo '{\"vers'"));
}

/// `benches/startup.rs` times this case. Here it is enough that the bridge waits once and leaves nothing.
#[test]
fn a_hanging_binary() {
    for version in [OLDEST, NEWEST] {
        let world = assert_stands_down(version, "No answer", |world| {
            world
                .swap_binary(&format!("echo $$ >> {}\nexec sleep 600", world.path("id").display()));
        });
        assert_eq!(world.read("id").lines().count(), 1);
        assert!(!is_running(&world.path("id")));
    }
}

#[test]
fn a_binary_of_another_version() {
    assert_stands_down(NEWEST, "the plugin is version 0.0.1", |world| {
        let file = "home/.claude/skills/trimtab/hooks/version.ts";
        world.write(file, world.read(file).replace(trimtab::VERSION, "0.0.1"));
    });
}

#[test]
fn a_bad_config_is_shown_to_the_user() {
    let world = assert_stands_down(NEWEST, "trimtab.toml", |world| {
        world.write("home/.claude/trimtab.toml", "profile = 7");
    });
    let api = FakeApi::playing(Script::default()).unwrap();
    let mut running = world.launch(Mode::Interactive, "hi").start_offline(&api.url()).unwrap();
    running
        .wait_for(PATIENCE, |host| host.output().contains("standing down").then_some(()))
        .unwrap();
    let request = running.wait_for(PATIENCE, |_| api.first(Class::Main)).unwrap().request;
    assert!(!reads(&request).contains("standing down"));
}

#[test]
fn the_off_switch_gives_stock() {
    let world = World::new(NEWEST);
    let stock = world.first(|launch| launch);
    world.setup(&[]);
    assert_eq!(cache_key(&world.first(|launch| launch.env("TRIMTAB", "off"))), cache_key(&stock));
}

#[test]
fn in_print_mode_the_next_command_tells_of_a_failure_once() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        world.write("home/.claude/trimtab.toml", "profle = 'lean'");
        world.talk("hi", Script::default(), &[]);
        world.write("home/.claude/trimtab.toml", "");
        let told = world.trimtab(&["measure", "--json"]).ok();
        assert!(told.stderr.contains("go out as stock") && told.stderr.contains("`profle`"));
        assert_eq!(world.trimtab(&["measure", "--json"]).ok().stderr, "");
    }
}

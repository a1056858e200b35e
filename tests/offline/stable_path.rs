//! The plugin calls the binary by a path that outlasts an upgrade.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::scratch::{BINARY, SETUP, Scratch, exits};

const STORED: &str = "store/1/bin/trimtab";
const COPY: &str = ".claude/trimtab/bin/trimtab";

fn home() -> Scratch {
    let home = Scratch::new();
    fs_err::create_dir_all(home.path("store/1/bin")).unwrap();
    fs_err::create_dir_all(home.path("project")).unwrap();
    // Copied by another process, since a file that this one has open for writing cannot be run.
    exits(Command::new("cp").arg(BINARY).arg(home.path(STORED)), 0);
    home.link("bin/trimtab", "../store/1/bin/trimtab");
    home.link("current", "store/1");
    home
}

#[track_caller]
fn assert_writes(home: &Scratch, setup: &mut Command, expected: &str) {
    exits(setup, 0);
    let source = home.read(".claude/skills/trimtab/hooks/command.ts");
    let written = PathBuf::from(source.split('"').nth(1).unwrap());
    assert_eq!(written, home.path(expected));
}

#[test]
fn the_path_that_the_user_called_is_written() {
    let home = home();
    let called_as = |name: &str| {
        let mut command = home.command(home.path(STORED), SETUP);
        command.arg0(name);
        command
    };
    for link in ["bin/trimtab", "current/bin/trimtab"] {
        assert_writes(&home, &mut home.command(home.path(link), SETUP), link);
    }
    assert_writes(
        &home,
        called_as("../bin/trimtab").current_dir(home.path("project")),
        "bin/trimtab",
    );

    let linked = home.path("current/bin");
    assert_writes(
        &home,
        called_as("./trimtab").current_dir(&linked).env("PWD", &linked),
        "current/bin/trimtab",
    );

    home.write("other/trimtab", "#!/bin/sh\n");
    home.set_mode("other/trimtab", 0o755);
    assert_writes(&home, called_as("trimtab").env("PATH", "other:bin"), "bin/trimtab");
    assert_writes(&home, &mut called_as("other/trimtab"), COPY);
}

#[test]
fn a_short_lived_link_is_passed_over() {
    let home = home();
    home.link("runtime/shell-7/trimtab", home.path("bin/trimtab"));
    let mut setup = home.command(home.path("runtime/shell-7/trimtab"), SETUP);
    assert_writes(&home, setup.env("XDG_RUNTIME_DIR", home.path("runtime")), "bin/trimtab");
}

#[test]
fn a_binary_in_a_folder_for_its_version_is_copied() {
    let home = home();
    home.link("installs/trimtab-0.3.0/bin/trimtab", home.path(STORED));
    let mut setup = home.command(home.path(STORED), SETUP);
    assert_writes(&home, setup.arg0("trimtab").env("PATH", "installs/trimtab-0.3.0/bin"), COPY);
    fs_err::remove_dir_all(home.path("store")).unwrap();
    exits(&mut home.command(home.path(COPY), "--version"), 0);
}

//! A binary that came from npm is copied, because npm's folders do not last.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::scratch::{BINARY, SETUP, Said, Scratch, UNINSTALL, exits};

const PACKAGE: &str = "npx/node_modules/@trimtab/linux-x64";
const PACKAGED: &str = if cfg!(windows) {
    "npx/node_modules/@trimtab/linux-x64/trimtab.exe"
} else {
    "npx/node_modules/@trimtab/linux-x64/trimtab"
};
const COPY: &str =
    if cfg!(windows) { r".claude\trimtab\bin\trimtab.exe" } else { ".claude/trimtab/bin/trimtab" };

fn home() -> Scratch {
    let home = Scratch::new();
    fs_err::create_dir_all(home.path(PACKAGE)).unwrap();
    if cfg!(windows) {
        fs_err::copy(BINARY, home.path(PACKAGED)).unwrap();
    } else {
        // Copied by another process, since a file that this one has open for writing cannot be run.
        exits(Command::new("cp").arg(BINARY).arg(home.path(PACKAGED)), 0);
    }
    home
}

#[track_caller]
fn run(home: &Scratch, binary: &str, args: &str) -> Said {
    exits(&mut home.command(home.path(binary), args), 0)
}

fn called_binary(home: &Scratch) -> String {
    let source = home.read(".claude/skills/trimtab/hooks/command.ts");
    source.split('"').nth(1).unwrap().replace(r"\\", r"\")
}

#[test]
fn the_plugin_calls_a_copy_that_outlives_the_package() {
    let home = home();
    run(&home, PACKAGED, "setup --dry-run").says(COPY);
    assert!(!home.path(".claude").exists());

    run(&home, PACKAGED, SETUP);
    run(&home, PACKAGED, SETUP).says("Nothing to change");
    fs_err::remove_dir_all(home.path("npx")).unwrap();
    assert_eq!(called_binary(&home), home.path(COPY).to_str().unwrap());

    run(&home, COPY, SETUP).says("Nothing to change");
    // Windows cannot delete a running program.
    let uninstalled =
        if cfg!(windows) { home.succeeds(UNINSTALL) } else { run(&home, COPY, UNINSTALL) };
    uninstalled.says(COPY);
    assert_eq!(fs_err::read_dir(home.path(".claude")).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn setup_replaces_a_copy_that_differs_or_cannot_run() {
    let home = home();
    run(&home, PACKAGED, SETUP);
    let mut copy = fs_err::File::options().append(true).open(home.path(COPY)).unwrap();
    copy.write_all(b"of another release").unwrap();
    run(&home, PACKAGED, SETUP).says(COPY);
    exits(Command::new("cmp").arg(BINARY).arg(home.path(COPY)), 0);

    home.set_mode(COPY, 0o600);
    run(&home, PACKAGED, SETUP);
    run(&home, COPY, "--version");
    run(&home, PACKAGED, UNINSTALL).says("npm uninstall");
}

#[test]
fn the_copy_goes_when_a_lasting_binary_takes_over() {
    let home = home();
    run(&home, PACKAGED, SETUP);
    home.succeeds(SETUP).says("the plugin's copy of the binary");
    assert_eq!(Path::new(&called_binary(&home)), std::path::absolute(BINARY).unwrap());
    assert!(!home.path(".claude/trimtab/bin").exists());
}

#[test]
fn nothing_is_installed_if_the_copy_cannot_be_made() {
    let home = home();
    fs_err::create_dir_all(home.path(COPY)).unwrap();
    exits(&mut home.command(home.path(PACKAGED), SETUP), 2).says(COPY);
    assert!(!home.path(".claude/skills").exists());
    assert!(!home.path(".claude/trimtab/journal.json").exists());
}

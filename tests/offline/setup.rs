//! `setup` does what it shows, one run at a time, and overwrites nothing that is the user's.

use std::process::Stdio;

use trimtab::support::files;

use crate::scratch::{BINARY, CONFIG, JOURNAL, SETTINGS, SETUP, SETUP_MINIMAL, Scratch, UNINSTALL};

const OWN_SETTINGS: &str = "{\n  \"model\": \"opus\"\n}\n";

#[test]
fn runs_at_once_take_turns_and_the_bytes_return() {
    for round in 0..30 {
        let home = Scratch::new();
        home.write(SETTINGS, OWN_SETTINGS);
        let before = home.snapshot();
        let mut commands = vec![
            SETUP_MINIMAL.to_owned(),
            format!("{SETUP} --with guards"),
            format!("{SETUP} --with concise,no-compact"),
        ];
        if round % 2 == 1 {
            commands.push(UNINSTALL.into());
        }
        let start =
            |args: &String| home.command(BINARY, args).stdout(Stdio::null()).spawn().unwrap();
        let runs: Vec<_> = commands.iter().map(start).collect();
        let statuses: Vec<_> = runs.into_iter().map(|mut run| run.wait().unwrap()).collect();
        assert!(statuses.iter().all(|status| status.success()), "round {round}");
        home.succeeds(UNINSTALL);
        assert_eq!(home.snapshot(), before, "round {round}");
    }
}

#[test]
fn a_change_to_the_journal_alone_is_shown_and_needs_consent() {
    let home = Scratch::new();
    home.succeeds(SETUP);
    home.changes_nothing("setup --no-measure").says("Nothing to change");
    fs_err::remove_file(home.path(JOURNAL)).unwrap();
    home.refuses("setup --no-measure").says("journal.json").says("--yes");
}

#[cfg(unix)]
#[test]
fn a_read_only_file_is_refused_before_anything_is_written() {
    for (file, text) in [(SETTINGS, OWN_SETTINGS), (CONFIG, "# mine\n")] {
        let home = Scratch::new();
        home.write(file, text);
        home.set_mode(file, 0o444);
        home.refuses(SETUP_MINIMAL).says(file).says("read-only");

        fs_err::rename(home.path(file), home.path("dotfile")).unwrap();
        home.link(file, "../dotfile");
        home.refuses(SETUP_MINIMAL).says("dotfile writable");
        // The lean profile writes neither file.
        home.succeeds(SETUP);
    }
}

#[cfg(unix)]
#[test]
fn a_config_folder_that_cannot_be_written_is_left_as_it_was() {
    for folder in [".claude", ".claude/skills"] {
        let home = Scratch::new();
        home.write(".claude/skills/kite/SKILL.md", "Mine.");
        home.set_mode(folder, 0o555);
        home.refuses(SETUP_MINIMAL).says(&format!("{folder}: is a read-only folder"));
        home.set_mode(folder, 0o755);
    }
    for file in [".claude", ".claude/trimtab"] {
        let home = Scratch::new();
        home.write(file, "Mine.");
        home.refuses(SETUP_MINIMAL).says(&format!("{file}: is not a folder"));
    }
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_is_taken_back() {
    let home = Scratch::new();
    home.write(SETTINGS, OWN_SETTINGS);
    let before = home.snapshot();
    // The limit on a file's size lets the journal and the settings through, but not the plugin.
    let script = format!("trap '' XFSZ; ulimit -f 6; exec \"$0\" {SETUP_MINIMAL}");
    crate::scratch::exits(home.command("/bin/sh", "-c").args([&script, BINARY]), 2);
    assert_eq!(home.snapshot(), before);
}

#[test]
fn settings_that_the_host_would_ignore_are_refused() {
    let home = Scratch::new();
    for (text, place) in [
        (r#"{"permissions": 3}"#, "line 1, column 17: `permissions`"),
        (r#"{"permissions": {"allow": "x"}}"#, "line 1, column 27: `permissions.allow`"),
        ("{\n\"model\": null}", "line 2, column 10: `model`"),
        (r#"{"cleanupPeriodDays": 0}"#, "`cleanupPeriodDays`"),
        (r#"{"enableWorkflows": "false"}"#, "`enableWorkflows`"),
    ] {
        home.write(SETTINGS, text);
        home.refuses(SETUP_MINIMAL).says(place).says("ignores the whole file");
    }
    // The lean profile needs no setting.
    home.succeeds(SETUP).says("ignores the whole file").says("Installed");
}

#[cfg(unix)]
#[test]
fn the_users_files_in_the_plugins_folder_are_not_overwritten() {
    let home = Scratch::new();
    let agent = ".claude/skills/trimtab/agents/review.md";
    home.succeeds(SETUP);
    home.write(agent, "Mine.");
    home.refuses(SETUP).says(agent);

    fs_err::remove_file(home.path(agent)).unwrap();
    home.link(agent, home.path("nowhere"));
    home.refuses(SETUP).says(agent);

    fs_err::remove_dir_all(home.path(".claude/skills/trimtab")).unwrap();
    home.write(".claude/skills/trimtab/SKILL.md", "Mine.");
    home.refuses(SETUP).says("did not write");
}

#[test]
fn only_a_staged_file_that_nobody_holds_is_swept() {
    let home = Scratch::new();
    home.write(".claude/.trimtab-staged-dead", "{");
    let live = files::stage(&home.path(SETTINGS), b"{}").unwrap();
    let said = home.succeeds(SETUP_MINIMAL);
    assert!(live.path().exists());
    assert!(!home.path(".claude/.trimtab-staged-dead").exists());
    said.says(".trimtab-staged-dead");
}

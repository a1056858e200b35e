//! `setup` and `uninstall`, and the files that they leave.

use regex_lite::Regex;

use super::session::Session;
use crate::ran::Ran;
use crate::scratch::{CONFIG, SETTINGS, SETUP, SETUP_MINIMAL, UNINSTALL};

/// Logs a run without the list of the plugin's files, which is free to change.
fn run(session: &mut Session, args: &str) {
    let mut ran = Ran::run(&mut session.command(args));
    let plugin_files = Regex::new(r"(?m)(^.*(skills/trimtab/\S|\.ts\b).*\n)+").unwrap();
    ran.stdout = plugin_files.replace_all(&ran.stdout, "[PLUGIN FILES]\n").into_owned();
    session.log_run(args, &ran);
    session.show(SETTINGS);
    session.show(CONFIG);
}

#[test]
fn lean() {
    let mut session = Session::new();
    for args in [
        UNINSTALL,
        "setup --dry-run",
        "setup",
        SETUP,
        SETUP,
        "uninstall --dry-run",
        "uninstall",
        UNINSTALL,
    ] {
        run(&mut session, args);
    }
    session.pin("setup_lean");
}

#[test]
fn minimal_and_groups() {
    let mut session = Session::new();
    session.given(
        SETTINGS,
        "{\n  \"autoMemoryEnabled\": true,\n  \"env\": {\"MINE\": \"private\"}\n}\n",
    );
    session.given(CONFIG, "# Mine.\n[tools]\nKite = \"hide\"\n");
    for args in [
        "setup --dry-run --profile minimal",
        SETUP_MINIMAL,
        &format!("{SETUP} --with concise,agents,guards,no-compact,short-prompt"),
        &format!("{SETUP} --profile lean --without guards,agents"),
        UNINSTALL,
    ] {
        run(&mut session, args);
    }
    session.pin("setup_minimal_and_groups");
}

#[test]
fn bad_settings() {
    let mut session = Session::new();
    for text in [
        "{\"a\": 1,}",
        "{// mine\n}",
        "[]",
        "{\"env\": []}",
        "{\"model\": 3}",
        "{\"permissions\": {\"ask\": \"x\"}}",
    ] {
        session.given(SETTINGS, text);
        run(&mut session, &format!("{SETUP_MINIMAL} --with guards,no-compact"));
    }
    session.pin("setup_bad_settings");
}

//! Help texts and usage errors.

use super::session::Session;

const COMMANDS: &str = "compare setup uninstall doctor rules capture inspect measure check cache advise savings completions hook";

#[test]
fn help() {
    let mut session = Session::new();
    for args in ["", "--help", "--version"] {
        session.run(args);
    }
    for command in COMMANDS.split(' ') {
        session.run(&format!("{command} --help"));
    }
    session.pin("help");
}

#[test]
fn usage_errors() {
    let mut session = Session::new();
    for args in [
        "inspct",
        "cache --top many",
        "cache --since soon",
        "inspect --request 0",
        "setup --profile tiny",
        "setup --with guards --without guards --dry-run",
        "rules --all --model opus",
        "capture --listen 127.0.0.1:0",
        "completions dos",
        "compare",
        "doctor --host ./absent",
    ] {
        session.run(args);
    }
    session.pin("usage_errors");
}

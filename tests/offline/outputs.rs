//! No output path replaces a file that trimtab did not write.

use std::process::Command;

use serde_json::json;

use crate::scratch::{BINARY, Scratch, exits, fixture};

/// Each ends where the output path goes. `compare` and the last would need a host, and there is
/// none, so their refusal also shows that it comes first.
const WRITERS: [&str; 5] = [
    "cache session.jsonl --html",
    "inspect capture.json --html",
    "compare --html",
    "check capture.json --init --budget",
    "check --init --budget",
];

fn home() -> Scratch {
    let home = Scratch::new();
    home.write("capture.json", fixture("capture.json"));
    let usage = json!({"input_tokens": 5, "output_tokens": 5});
    let message =
        json!({"id": "msg_1", "role": "assistant", "model": "claude-opus-5-5", "usage": usage});
    let row = json!({"type": "assistant", "sessionId": "s", "timestamp": "2026-01-01T00:00:00Z", "message": message});
    home.write("session.jsonl", format!("{row}\n"));
    home
}

#[test]
fn a_transcript_named_as_the_page_survives() {
    let home = home();
    home.write(".claude/projects/kites/session.jsonl", home.read("session.jsonl"));
    home.refuses("cache --html .claude/projects/kites/session.jsonl").says("is not a page");
}

#[cfg(unix)]
#[test]
fn whatever_else_is_at_an_output_path_survives() {
    let home = home();
    let page = fixture("page.html");
    let budget = fixture("budget.toml");
    home.write("config.toml", "format = 1\nprofile = 'minimal'\n");
    home.write("binary", [0xff, 0xfe, 0]);
    home.write("quotes-a-page", format!("My notes:\n{page}"));
    home.write("page-with-notes", format!("{page}My notes"));
    home.write("page-as-template", page.replace("FlyKite", "Mine"));
    home.write("quotes-a-budget", format!("{}\nMy notes", budget.lines().next().unwrap()));
    home.write("folder/kept", "");
    home.link("link", "session.jsonl");
    home.link("dangling", "nowhere");
    home.link("loop", "loop");
    exits(Command::new("mkfifo").arg(home.path("pipe")), 0);
    let paths = "session.jsonl config.toml binary quotes-a-page page-with-notes page-as-template \
                 quotes-a-budget folder new-folder/ link dangling loop pipe session.jsonl/below";
    for writer in WRITERS {
        for path in paths.split(' ') {
            home.refuses(&format!("{writer} {path}")).says(&format!("{path}: ")).says("left alone");
        }
    }
}

#[cfg(unix)]
#[test]
fn the_commands_own_output_is_no_place_for_a_file() {
    let home = home();
    // Through a link of the test's own, so that a fault cannot replace the machine's.
    home.link("stdout", "/dev/stdout");
    for writer in WRITERS {
        let args = format!("{writer} stdout");
        home.refuses(&args).says("left alone");
        let redirected = std::fs::File::create(home.path("redirected")).unwrap();
        exits(home.command(BINARY, &args).stdout(redirected), 2).says("left alone");
    }
}

#[cfg(unix)]
#[test]
fn a_page_replaces_a_page_and_keeps_a_link_to_it() {
    let home = home();
    home.write("old.html", fixture("page.html"));
    home.link("link.html", "old.html");
    home.succeeds("cache session.jsonl --html link.html");
    assert!(home.read("old.html").contains("Hit rate"));
    assert!(home.path("link.html").is_symlink());
    home.succeeds("inspect capture.json --html old.html");
    assert!(home.read("old.html").contains("FlyKite"));
    home.refuses("check capture.json --init --budget old.html");
    home.set_mode("old.html", 0o444);
    home.refuses("inspect capture.json --html old.html").says("read-only");
}

#[test]
fn a_budget_replaces_a_budget_or_an_empty_file() {
    let home = home();
    for before in ["", "[main]\nbytes = 1\n"] {
        home.write("budget.toml", before);
        home.refuses("inspect capture.json --html budget.toml");
        home.succeeds("check capture.json --init --budget budget.toml");
        assert!(home.read("budget.toml").contains("tool FlyKite"));
    }
}

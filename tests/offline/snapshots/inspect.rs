//! `inspect` on each kind of input.

use serde_json::json;

use super::inputs::{message, recorded, rich_request, small_request};
use super::session::Session;
use crate::invented::{PROJECT, reply, tool, transcript, usage};

#[test]
fn body() {
    let mut session = Session::new();
    session.home.write("body.json", rich_request().to_string());
    session.run_with_json("inspect body.json");
    session.run("inspect body.json --all");
    session.pin("inspect_body");
    session.run("inspect body.json --html page.html");
    session.show_page_data("page.html");
    session.pin("inspect_page");
}

#[test]
fn captures() {
    let mut session = Session::new();
    for (number, class) in [(1, "main"), (2, "subagent"), (3, "side"), (4, "main")] {
        let request = small_request("cc_entrypoint=sdk-cli;", &[tool("Kite", 400 * number)]);
        let capture = json!({"format": 1, "host": "2.1.358", "class": class, "login": "key", "usage": usage(900, 100, "5m"), "request": request});
        session.home.write(&format!("run/000{number}-{class}.json"), capture.to_string());
    }
    session.run_with_json("inspect run/0002-subagent.json");
    session.run_with_json("inspect run");
    session.run("inspect run --request 3");
    session.run("inspect run --request 9");
    session.pin("inspect_captures");
}

#[test]
fn recorded_transcript() {
    let mut session = Session::new();
    let mut request = small_request("", &[tool("Kite", 1200)]);
    let mut rows = recorded("a", 0, &request, usage(0, 700, "5m"));
    request["messages"].as_array_mut().unwrap().push(message("assistant", "It is."));
    rows.extend(recorded("b", 9, &request, usage(700, 20, "5m")));
    rows.push(json!({"type": "api-request", "id": "c", "base": "b", "keep": 2, "tail": ["lost"], "shapeHash": "lost"}));
    rows.push(json!({"type": "api-request", "keep": "damaged"}));
    transcript(&session.home, "5b1d0c3e", &rows);
    session.run_with_json("inspect 5b1d --request 2");
    session.run_with_json("inspect 5b1d");
    session.pin("inspect_recorded_transcript");
}

#[test]
fn legacy_transcript() {
    let mut session = Session::new();
    let snapshot = json!({"type": "attachment", "attachment": {"type": "prompt_snapshot", "systemPrompt": ["Mind the kites."], "tools": [{"name": "Kite", "description": "Flies.", "schema": {}}]}});
    let prompt = json!({"type": "user", "message": message("user", "Fly.")});
    let rows = [snapshot, prompt, reply("a", 0, usage(0, 90, "5m"))];
    transcript(&session.home, "full", &rows);
    transcript(&session.home, "bare", &rows[1..]);
    transcript(&session.home, "silent", &rows[..2]);
    session.run_with_json(&format!("inspect {PROJECT}/full.jsonl"));
    session.run_with_json("inspect bare");
    session.run("inspect silent");
    session.pin("inspect_legacy_transcript");
}

#[test]
fn errors() {
    let mut session = Session::new();
    session.run("inspect absent.json");
    for text in
        ["", "kite", "{\"messages\": [", "{\"a\": 1}", "[1]", r#"{"format": 2, "request": {}}"#]
    {
        session.given("bad.json", text);
        session.run("inspect bad.json");
    }
    session.home.write("body.json", small_request("", &[]).to_string());
    session.run("inspect body.json --html bad.json");
    session.home.write("folder/notes.txt", "");
    session.run("inspect folder");
    session.pin("inspect_errors");
}

//! The commands that launch Claude Code, against a stand-in for it.

use regex_lite::Regex;
use serde_json::json;

use super::hook;
use super::inputs::{small_request, text};
use super::session::Session;
use crate::invented::tool;
use crate::ran::Ran;
use crate::scratch::{CONFIG, SETTINGS, SETUP, SETUP_MINIMAL, SYSTEM_PATH};

const STAND_IN: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/snapshots/stand_in.bash");

const ADMITTED: &str = "plugin.register: trimtab (kites) admitted\n";

fn add_host(session: &Session, folder: &str, version: &str, kite_bytes: usize) {
    let billing = format!("cc_version={version}.abc; cc_entrypoint=sdk-cli;");
    let tools = [
        tool("ToolSearch", 20),
        tool("Agent", 30),
        tool("Kite", kite_bytes),
        tool("Workflow", 300),
    ];
    let mut trimmed = small_request(&billing, &tools[..3]);
    trimmed["system"][1] = text("<scope>Kites.</scope>");
    let mut events = hook::events();
    events.retain(|event| event["kind"] != "handoff");
    for (name, contents) in [
        ("stock.json", small_request(&billing, &tools).to_string()),
        ("trimmed.json", trimmed.to_string()),
        ("call.json", hook::call("one", &events).to_string()),
        ("debug.log", ADMITTED.to_owned()),
        ("version", version.to_owned()),
    ] {
        session.home.write(&format!("{folder}/{name}"), contents);
    }
    session.home.link(&format!("{folder}/host"), STAND_IN);
}

fn with_host() -> Session {
    let session = Session::new();
    add_host(&session, "new", "2.1.358", 90);
    session
}

/// The PATH is for git and for the stand-in's own tools.
fn outcome(session: &Session, args: &str) -> Ran {
    let mut command = session.command(args);
    if !args.contains("--host") {
        command.args(["--host", "new/host"]);
    }
    Ran::run(command.env("PATH", SYSTEM_PATH))
}

fn launch(session: &mut Session, args: &str) {
    session.log_run(args, &outcome(session, args));
}

fn launch_with_json(session: &mut Session, args: &str) {
    launch(session, args);
    launch(session, &format!("{args} --json"));
}

#[test]
fn compare() {
    let mut session = with_host();
    add_host(&session, "old", "2.1.302", 40);
    launch_with_json(&mut session, "compare");
    launch_with_json(&mut session, "compare --clean --profile minimal --diff");
    launch(&mut session, "compare --subagent");
    launch_with_json(&mut session, "compare --against old/host");
    launch(&mut session, "compare --interactive");
    launch(&mut session, "compare --html page.html");
    session.show_page_data("page.html");
    session.pin("compare");
}

#[test]
fn doctor() {
    let mut session = with_host();
    launch_with_json(&mut session, "doctor");
    session.home.succeeds(SETUP);
    launch_with_json(&mut session, "doctor");
    launch(&mut session, "doctor --all");
    for version in ["2.1.200", "2.1.999"] {
        add_host(&session, version, version, 90);
        launch(&mut session, &format!("doctor --host {version}/host"));
    }
    for log in [
        String::new(),
        format!("{ADMITTED}trimtab prompt.compose bypassed by cc-plugin-sec-default"),
        format!(r#"{ADMITTED}trimtab-failure {{"failure": "version", "detail": "too new"}}"#),
        format!(r#"{ADMITTED}trimtab-failure {{"failure": "other", "detail": "no wind"}}"#),
    ] {
        session.given("new/debug.log", &log);
        launch(&mut session, "doctor");
    }
    session.given("new/debug.log", ADMITTED);
    session.home.succeeds(SETUP_MINIMAL);
    launch(&mut session, "doctor");
    for settings in
        ["{}", "{", r#"{"env": {"TRIMTAB": "off"}}"#, r#"{"env": {"ENABLE_TOOL_SEARCH": "false"}}"#]
    {
        session.given(SETTINGS, settings);
        launch(&mut session, "doctor");
    }
    session.given("new/debug.log", "");
    session.given(SETTINGS, r#"{"disableAllHooks": true}"#);
    launch(&mut session, "doctor");
    session.given(CONFIG, "profile = 'tiny'");
    launch_with_json(&mut session, "doctor");
    session.pin("doctor");
}

#[test]
fn rules() {
    let mut session = with_host();
    // An anchor quotes the host, so neither it nor the padding ahead of it is kept.
    let anchors =
        Regex::new(r#"(?m)(  (?:hit|missed|target not sent))  .*$|("anchor": ?)"(?:[^"\\]|\\.)*""#)
            .unwrap();
    for args in ["rules", "rules --json"] {
        let mut ran = outcome(&session, args);
        ran.stdout = anchors.replace_all(&ran.stdout, "$1$2 [ANCHOR]").into_owned();
        session.log_run(args, &ran);
    }
    for wrong in ["tool:Wirte", "submarine"] {
        launch(&mut session, &format!("rules --explain {wrong}"));
    }
    launch_with_json(&mut session, "rules --explain section:pronouns");
    session.home.write("new/call.json", hook::call("one", &[json!({"kind": "open"})]).to_string());
    launch(&mut session, "rules");
    session.pin("rules");
}

#[test]
fn capture_check_and_setup() {
    let mut session = with_host();
    launch_with_json(&mut session, "capture");
    session.show("trimtab-capture/0001-main.json");
    launch(&mut session, "capture --out new/version");
    launch(&mut session, "check --init --profile lean");
    session.show("trimtab-budget.toml");
    launch_with_json(&mut session, "check");
    session.home.succeeds(SETUP);
    launch(&mut session, "setup --yes --with agents");
    session.pin("capture_check_and_setup");
}

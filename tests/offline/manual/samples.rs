//! Produces each `<!-- sample: NAME -->` of the manual by running the binary on invented input.

use regex_lite::Regex;
use serde_json::json;

use super::pages::Page;
use super::{all_pages, history};
use crate::invented::{PROJECT, reply, transcript, usage};
use crate::ran::Ran;
use crate::scratch::{BINARY, CONFIG, SETUP, Scratch};
use crate::snapshots::hook;

/// The command and what it printed, as a terminal would show them.
#[track_caller]
fn run(home: &Scratch, args: &str, exit_code: i32) -> String {
    let mut command = home.command(BINARY, args);
    let ran = Ran::run(command.env("TZ", "UTC").env("COLUMNS", "100")).exits(exit_code);
    let mut shown = format!("$ trimtab {args}\n{}{}", ran.stdout, ran.stderr);
    for folder in [home.path("").canonicalize().unwrap(), home.path("")] {
        shown = shown.replace(folder.to_str().unwrap().trim_end_matches('/'), "~");
    }
    shown.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// Keeps the first of the lines that each name one file of the plugin.
fn without_plugin_files(shown: &str) -> String {
    let lines = Regex::new(r"(.*/skills/trimtab/.*\n)(.*/skills/trimtab/.*\n)+").unwrap();
    lines.replace(shown, "$1...\n").into_owned()
}

fn on_history(home: &Scratch, args: &str) -> String {
    history::write(home);
    run(home, args, 0)
}

fn outgrown_budget(home: &Scratch) -> String {
    home.write("request.json", history::first_request(6000).to_string());
    home.succeeds("check request.json --init");
    home.write("request.json", history::first_request(9500).to_string());
    run(home, "check request.json", 1)
}

fn saved_handoff(home: &Scratch) -> String {
    let prompts = ["Why does the kite's tail tangle?", "Mend it, but leave the bridle alone."];
    let mut events = vec![json!({"kind": "open"})];
    for prompt in prompts {
        events
            .push(json!({"kind": "prompt", "text": prompt, "origin": "composer", "isMeta": false}));
    }
    let texts = prompts.map(|prompt| json!({"text": prompt, "isToolResult": false}));
    let edit =
        json!({"tool": "Edit", "input": {"file_path": "/kites/tail.rs"}, "hasSucceeded": true});
    events.push(json!({
        "kind": "handoff", "isCompacting": true, "texts": texts, "isHistoryCut": false, "calls": [edit],
        "notes": "The tail was too long. It is shorter now, and the tests pass.",
    }));
    transcript(home, "kites", &[reply("a", 0, usage(0, 30_000, "5m"))]);
    let call = home.write("call.json", hook::call("kites", &events).to_string());
    Ran::run(home.command(BINARY, "hook").stdin(std::fs::File::open(call).unwrap())).ok();
    let mut saved =
        fs_err::read_dir(home.path(&format!("{PROJECT}/kites/trimtab/handoffs"))).unwrap();
    fs_err::read_to_string(saved.next().unwrap().unwrap().path()).unwrap()
}

/// Asked for without Claude Code's own figures, as after a resume.
fn pane(home: &Scratch) -> String {
    history::write(home);
    history::write_records(home);
    let now: jiff::Timestamp = "2026-12-01T09:30:00Z".parse().unwrap();
    let session = history::SESSIONS.iter().find(|id| id.starts_with("5b1d0c3e")).unwrap();
    let mut call = hook::call(session, &[json!({"kind": "open"})]);
    let opening = std::fs::File::open(home.write("call.json", call.to_string())).unwrap();
    let reply = Ran::run(home.command(BINARY, "hook").stdin(opening)).ok().stdout;
    call["kept"] = serde_json::from_str::<serde_json::Value>(&reply).unwrap()["kept"].take();
    call["isDown"] = json!(false);
    call["look"] = json!({"now": now.as_millisecond(), "model": "claude-opus-5-5", "limits": [], "isBraked": false});
    let call = std::fs::File::open(home.write("call.json", call.to_string())).unwrap();
    Ran::run(home.command(BINARY, "hook --pane").env("TZ", "UTC").stdin(call)).ok().stdout
}

/// `limits` reads the clock, so its times are moved to one invented morning.
fn limits(home: &Scratch) -> String {
    let now = jiff::Timestamp::now();
    crate::limits::morning(home, now);
    let written = |minutes| {
        (now + jiff::SignedDuration::from_mins(minutes)).strftime("%Y-%m-%d %H:%M").to_string()
    };
    run(home, "limits", 0)
        .replace(&written(110), "2026-12-01 13:00")
        .replace(&written(-123), "2026-12-01 09:07")
}

fn produce(name: &str) -> String {
    let home = Scratch::new();
    match name {
        "setup" => without_plugin_files(&run(&home, "setup --dry-run", 0)),
        "minimal" => {
            home.succeeds(SETUP);
            run(&home, "setup --profile minimal --dry-run", 0)
        }
        "uninstall" => {
            home.succeeds(SETUP);
            without_plugin_files(&run(&home, "uninstall --yes", 0))
        }
        "config-mistake" => {
            home.write(CONFIG, "[tools]\n\"mcp__tracker__*\" = \"defr\"\n");
            run(&home, "setup --dry-run", 2)
        }
        "inspect" => on_history(&home, "inspect 5b1d"),
        "cache" => on_history(&home, "cache"),
        "cache-by-conversation" => {
            on_history(&home, "cache --by conversation --since 2026-12-05 --until 2026-12-07")
        }
        "cache-by-cause" => on_history(&home, "cache --by cause --top 2"),
        "cache-misses" => on_history(&home, "cache --by agent --misses"),
        "advise" => on_history(&home, "advise"),
        "savings" => {
            history::write_records(&home);
            on_history(&home, "savings")
        }
        "measure" => on_history(&home, "measure 5b1d"),
        "check" => outgrown_budget(&home),
        "limits" => limits(&home),
        "pane" => pane(&home),
        "handoff" => saved_handoff(&home),
        _ => panic!("nothing produces the sample {name:?}"),
    }
}

#[test]
fn every_sample_is_what_the_binary_prints() {
    let mut checked = 0;
    for page in all_pages() {
        let fresh = page.with_samples("sample", |name, _| {
            checked += 1;
            produce(name)
        });
        page.require(&fresh);
    }
    assert!(checked >= 10, "only {checked} samples were found");
}

#[test]
fn every_example_of_a_config_is_accepted() {
    let example = Regex::new(r"(?s)```toml\n(.*?)```").unwrap();
    for path in ["docs/guide/everyday.md", "docs/reference/config.md"] {
        let page = Page::read(path);
        assert!(example.is_match(&page.text), "{path} has no example");
        for found in example.captures_iter(&page.text) {
            let home = Scratch::new();
            home.write(CONFIG, &found[1]);
            home.succeeds("setup --dry-run");
        }
    }
}

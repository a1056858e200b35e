//! The pages, in headless Chromium. The binary writes each, and `drive.mjs` uses it.
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]
#![allow(dead_code, reason = "the offline tests use more of the helpers that they share")]

#[path = "../offline/snapshots/inputs.rs"]
mod inputs;
#[path = "../offline/invented.rs"]
mod invented;
#[path = "../offline/ran.rs"]
mod ran;
#[path = "../offline/scratch.rs"]
mod scratch;
mod shop;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use serde_json::json;

use crate::invented::{reply, transcript, usage};
use crate::ran::Ran;
use crate::scratch::{BINARY, CONFIG, SYSTEM_PATH, Scratch};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--{{data}}{{nonce}}&amp;";

#[test]
fn inspect_shows_all_of_its_json() {
    let home = shop::history();
    home.write("body.json", inputs::rich_request().to_string());
    drive("allOfInspect", &home, &["inspect 5b1d", "inspect body.json"]);
}

#[test]
fn cache_shows_all_of_its_json() {
    let home = shop::history();
    shop::add_faults(&home);
    let commands = [
        "cache --diff --by conversation",
        "cache --by day",
        "cache --by project",
        "cache --session 5b1d --diff --by conversation",
        "cache --since 2030-01-01",
    ];
    drive("allOfCache", &home, &commands);
}

#[test]
fn compare_shows_all_of_its_json() {
    drive("allOfCompare", &shop::with_host(), &["compare --diff --host host/claude"]);
}

#[test]
fn a_search_finds_names_and_words() {
    drive("search", &shop::history(), &["inspect 5b1d"]);
}

#[test]
fn the_map_goes_by_file_and_its_area_is_tokens() {
    drive("map", &shop::history(), &["inspect 5b1d"]);
}

#[test]
fn on_a_phone_a_text_opens_in_view_and_the_place_is_kept() {
    drive("phone", &shop::history(), &["inspect 5b1d"]);
}

#[test]
fn a_conversation_has_one_total_and_one_list_of_misses() {
    drive("conversation", &shop::history(), &["cache --session 5b1d"]);
}

#[test]
fn the_overview_leads_from_a_day_to_a_request() {
    drive("overview", &shop::history(), &["cache"]);
}

#[test]
fn a_long_conversation_fits_its_chart() {
    let home = Scratch::new();
    let request = |number: u64| {
        let read = if number % 1000 == 978 { 0 } else { 10 * number };
        reply(&number.to_string(), number as i64, usage(read, 10 * (number + 1) - read, "5m"))
    };
    transcript(&home, "long", &(0..2000).map(request).collect::<Vec<_>>());
    drive("longConversation", &home, &["cache"]);
}

#[test]
fn compare_names_its_profile_and_what_loads_on_demand() {
    drive("compare", &shop::with_host(), &["compare --host host/claude"]);
}

#[test]
fn every_copy_button_gives_valid_config() {
    let home = shop::history();
    shop::add_unused_past(&home);
    let Some(folder) = drive("copyButtons", &home, &["inspect 5b1d"]) else { return };
    let copied = fs_err::read_to_string(folder.join("copied.json")).unwrap();
    let (settings, configs): (Vec<String>, Vec<String>) =
        serde_json::from_str::<Vec<String>>(&copied)
            .unwrap()
            .into_iter()
            .partition(|it| it.starts_with('{'));
    assert!(configs.len() > 5 && !settings.is_empty(), "{copied}");
    for text in settings {
        assert!(serde_json::from_str::<serde_json::Value>(&text).unwrap().is_object());
    }
    for text in configs {
        assert!(text.contains(" = "), "{text}");
        home.write(CONFIG, &text);
        home.succeeds("savings");
    }
}

#[test]
fn a_row_that_sums_up_opens_its_own_members_and_the_focus_follows() {
    let home = shop::history();
    shop::add_unused_past(&home);
    drive("membersAndFocus", &home, &["inspect 5b1d"]);
}

#[test]
fn inputs_colours_and_emoji_are_readable_and_a_search_keeps_the_place() {
    drive("readableTexts", &shop::history(), &["inspect 5b1d"]);
}

#[test]
fn an_old_transcripts_headline_has_one_base() {
    let home = Scratch::new();
    let prompt =
        json!({"type": "user", "message": {"role": "user", "content": "Fly. ".repeat(4000)}});
    transcript(&home, "01d", &[prompt, reply("a", 0, usage(0, 76_350, "5m"))]);
    drive("oldHeadline", &home, &["inspect 01d"]);
}

#[test]
fn the_dearest_day_is_that_of_the_whole_history_and_a_filter_is_named() {
    let home = Scratch::new();
    transcript(&home, "dear", &[reply("a", -170 * 86_400, usage(0, 900_000, "5m"))]);
    transcript(&home, "cheap", &[reply("b", 0, usage(0, 9000, "5m"))]);
    drive("dearestDay", &home, &["cache --since 2026-01-01"]);
}

#[test]
fn subagents_of_one_name_differ_and_the_dearest_miss_is_open() {
    drive("namesakes", &shop::with_namesakes(), &["cache"]);
}

#[test]
fn a_request_that_grew_is_not_called_a_saving() {
    let home = shop::with_host();
    let [stock, trimmed] = ["stock", "trimmed"].map(|name| home.read(&format!("host/{name}.json")));
    home.write("host/stock.json", trimmed);
    home.write("host/trimmed.json", stock);
    drive("growth", &home, &["compare --host host/claude"]);
}

#[test]
fn limits_shows_each_share() {
    drive("limits", &shop::on_a_subscription(), &["limits"]);
}

#[test]
fn markup_stays_text() {
    let home = Scratch::new();
    let body = json!({"model": MARKUP, "tools": [{"name": MARKUP, "description": MARKUP}], "messages": []});
    home.write("body.json", body.to_string());
    let mut rows = vec![reply("a", 0, usage(0, 9000, "5m")), reply("b", 9, usage(0, 9000, "5m"))];
    rows[1]["message"]["model"] = json!(MARKUP);
    rows.push(json!({"type": "ai-title", "aiTitle": MARKUP}));
    transcript(&home, "one", &rows);
    drive("markup", &home, &["inspect body.json", "cache"]);
}

/// With `TRIMTAB_UPDATE=1` they replace those in `docs/`. Fonts differ, so the two are not compared.
#[test]
fn the_pictures_of_the_readme_can_be_made() {
    let Some(folder) = drive("pictures", &shop::history(), &["inspect 5b1d", "cache"]) else {
        return;
    };
    for picture in ["inspect.png", "cache.png"] {
        let made = fs_err::read(folder.join(picture)).unwrap();
        assert!(made.starts_with(b"\x89PNG"));
        if std::env::var_os("TRIMTAB_UPDATE").is_some() {
            fs_err::write(Path::new(ROOT).join("docs").join(picture), made).unwrap();
        }
    }
}

/// Plays a scenario of `scenarios.mjs` on the page of each command. Returns the folder under
/// `target/tmp/browser` in which the pages and screenshots stay.
fn drive(scenario: &str, home: &Scratch, commands: &[&str]) -> Option<PathBuf> {
    let chromium = chromium(scenario)?;
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        if !Path::new(ROOT).join("node_modules/playwright-core").exists() {
            succeed(Command::new("npm").args(["ci", "--no-audit", "--no-fund"]));
        }
    });
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser").join(scenario);
    fs_err::create_dir_all(&folder).unwrap();
    let mut runs = Vec::new();
    for (number, args) in commands.iter().enumerate() {
        let mut command = home.command(BINARY, &format!("{args} --json --html page.html"));
        let ran = Ran::run(command.env("TZ", "UTC").env("PATH", SYSTEM_PATH)).ok();
        let file = folder.join(format!("{number}.html"));
        fs_err::write(&file, home.read("page.html")).unwrap();
        runs.push(
            json!({"file": file, "report": ran.json(), "stderr": ran.stderr, "markup": MARKUP}),
        );
    }
    fs_err::write(folder.join("runs.json"), json!(runs).to_string()).unwrap();
    succeed(
        Command::new("node")
            .arg("tests/browser/drive.mjs")
            .arg(chromium)
            .arg(&folder)
            .arg(scenario),
    );
    Some(folder)
}

fn chromium(scenario: &str) -> Option<PathBuf> {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let found = names.into_iter().find_map(|name| which::which(name).ok());
    if found.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI needs Chromium on PATH");
        // Not `eprintln!`, which the harness hides when a test passes.
        let line = format!("\n*** BROWSER TEST {scenario} DID NOT RUN: no Chromium on PATH ***\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    found
}

fn succeed(command: &mut Command) {
    let output = command.current_dir(ROOT).output().expect("these tests need Node.js and npm");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

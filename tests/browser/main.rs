//! The HTML reports, in headless Chromium. Each test writes its pages, and `drive.mjs` uses them.
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]

mod invented;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use serde_json::json;
use trimtab::report::html::{Panel, Timeline, parts_page, timeline_page};
use trimtab::request::{Request, parts};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MARKUP: &str = "</script><img src=x onerror=alert(1)><!--<script>&amp;\u{2028}{{data}}{{script}}{{style}}{{nonce}}";

#[test]
fn the_keyboard_drills_down_to_a_text() {
    let subtitle = "request 14 of an invented session";
    let parts = invented::stock_parts();
    let panel = Panel { title: "kite-shop", subtitle, parts: parts.iter().collect() };
    drive("inspect", &parts_page("What this request holds", &[panel]).unwrap());
}

#[test]
fn before_stands_beside_after() {
    let stock = invented::stock_parts();
    let trimmed = invented::trimmed_parts();
    let panels = [
        Panel { title: "stock", subtitle: "print mode", parts: stock.iter().collect() },
        Panel { title: "trimmed", subtitle: "print mode", parts: trimmed.iter().collect() },
    ];
    drive("compare", &parts_page("Before and after", &panels).unwrap());
}

#[test]
fn the_timeline_explains_its_misses() {
    let timelines = [("main", 60), ("long", 2000), ("empty", 0)]
        .map(|(title, steps)| Timeline { title: title.into(), steps: invented::steps(steps) });
    drive("timeline", &timeline_page("Cache timeline", &timelines).unwrap());
}

#[test]
fn markup_in_parts_stays_text() {
    let body = json!({"tools": [{"name": MARKUP, "description": MARKUP}], "messages": []});
    let parts = parts::by_source(&Request::from_value(body).unwrap());
    let panel = Panel { title: MARKUP, subtitle: MARKUP, parts: parts.iter().collect() };
    drive("markupInParts", &parts_page(MARKUP, &[panel]).unwrap());
}

#[test]
fn markup_in_a_timeline_stays_text() {
    let mut step = invented::steps(60).into_iter().find(|step| step.miss.is_some()).unwrap();
    let miss = step.miss.as_mut().unwrap();
    for text in
        [&mut step.time, &mut step.model, &mut miss.cause, &mut miss.detail, &mut miss.remedy]
    {
        *text = MARKUP.into();
    }
    let timeline = Timeline { title: MARKUP.into(), steps: vec![step] };
    drive("markupInTimeline", &timeline_page(MARKUP, &[timeline]).unwrap());
}

/// Plays a scenario of `scenarios.mjs`. The page and its screenshots stay in `target/tmp/browser`.
fn drive(scenario: &str, html: &str) {
    let Some(chromium) = chromium(scenario) else { return };
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        if !Path::new(ROOT).join("node_modules/playwright-core").exists() {
            succeed(Command::new("npm").args(["ci", "--no-audit", "--no-fund"]));
        }
    });
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("browser");
    fs_err::create_dir_all(&folder).unwrap();
    fs_err::write(folder.join(format!("{scenario}.html")), html).unwrap();
    let mut node = Command::new("node");
    succeed(node.arg("tests/browser/drive.mjs").arg(chromium).arg(folder).args([scenario, MARKUP]));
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

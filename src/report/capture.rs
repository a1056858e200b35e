//! The report of `capture`, and what it says while it runs.

use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::Serialize;

use crate::analysis::capture::Captured;
use crate::support::numbers::plural;

pub const SIDE_EFFECTS: &str = "behind a custom base URL, Claude Code loses Remote Control and server-managed settings, may cap \
    the window at 200K without [1m], and turns off fine-grained tool streaming and message threads. \
    Tool search stays as you have it. No settings file is changed.";

pub fn listening(proxy_url: &str) -> String {
    format!("listening on {proxy_url}; set ANTHROPIC_BASE_URL to that, and press Ctrl-C to stop")
}

/// Names only the origin, since the rest of a URL may hold a secret.
pub fn forwarding(upstream: &Url) -> String {
    format!("forwarding to {}", upstream.origin().ascii_serialization())
}

pub fn warning(captured: &Captured) -> Option<String> {
    (captured.lost > 0).then(|| format!("{} could not be saved", plural(captured.lost, "request")))
}

pub fn text(captured: &Captured) -> String {
    let folder = captured.folder.display();
    let saved = plural(captured.files.len(), "request");
    format!("saved {saved} in {folder}; run `trimtab inspect {folder}` to see the parts")
}

#[derive(Serialize)]
struct CapturedJson<'a> {
    folder: &'a Path,
    files: &'a [PathBuf],
    lost: usize,
}

pub fn json(captured: &Captured) -> impl Serialize {
    CapturedJson { folder: &captured.folder, files: &captured.files, lost: captured.lost }
}

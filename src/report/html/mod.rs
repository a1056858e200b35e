//! Reports as one HTML file that loads nothing. Users' text enters a page only as JSON.

mod file;

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::file::PageFile;
use crate::request::parts::Part;
use crate::support::error::Result;

pub struct Panel<'a> {
    pub title: &'a str,
    pub subtitle: &'a str,
    pub parts: Vec<&'a Part>,
}

/// The requests of one cache chain.
#[derive(Serialize)]
pub struct Timeline {
    pub title: String,
    pub steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    /// RFC 3339.
    pub time: String,
    pub model: String,
    pub read: u64,
    pub written: u64,
    pub input: u64,
    pub output: u64,
    pub cost_usd: Option<f64>,
    pub miss: Option<StepMiss>,
}

#[derive(Serialize)]
pub struct StepMiss {
    pub cause: String,
    pub detail: String,
    pub tokens: u64,
    pub cost_usd: Option<f64>,
    pub remedy: String,
}

/// One panel for `inspect`; two, before beside after, for `compare`.
pub fn parts_page(title: &str, panels: &[Panel<'_>]) -> Result<String> {
    let part_data = |part: &Part| {
        json!({
            "kind": part.kind.label(),
            "name": part.name,
            "server": part.server,
            "bytes": part.bytes,
            "tokens": part.estimated_tokens,
            "repeats": part.repeats,
            "repeatBytes": part.repeat_bytes,
            "text": part.text,
        })
    };
    let panel_data = |panel: &Panel<'_>| {
        let parts: Vec<Value> = panel.parts.iter().copied().map(part_data).collect();
        json!({"title": panel.title, "subtitle": panel.subtitle, "parts": parts})
    };
    let panels: Vec<Value> = panels.iter().map(panel_data).collect();
    let modules = [include_str!("tree.js"), include_str!("treemap.js"), include_str!("parts.js")];
    page(&json!({"title": title, "panels": panels}), &modules)
}

pub fn timeline_page(title: &str, timelines: &[Timeline]) -> Result<String> {
    let modules = [include_str!("chart.js"), include_str!("timeline.js")];
    page(&json!({"title": title, "timelines": timelines}), &modules)
}

fn page(data: &Value, modules: &[&str]) -> Result<String> {
    let data = inert_json(data)?;
    // The modules become one inline script, in which their imports are already in scope.
    let lines = [include_str!("dom.js")].iter().chain(modules).flat_map(|module| module.lines());
    let script: Vec<&str> = lines.filter(|line| !line.starts_with("import ")).collect();
    // The data goes in last, so that a placeholder in a user's text is never filled.
    Ok(include_str!("page.html")
        .replace("{{nonce}}", &nonce(&data))
        .replace("{{style}}", include_str!("page.css"))
        .replace("{{script}}", &script.join("\n"))
        .replace("{{data}}", &data))
}

/// The data cannot hold its own hash, so no text in it can know the nonce.
fn nonce(data: &str) -> String {
    hex::encode(Sha256::digest(data))
}

/// JSON that cannot end the script element around it.
fn inert_json(data: &Value) -> Result<String> {
    let mut json = serde_json::to_string(data)?;
    for character in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        json = json.replace(character, &format!("\\u{:04x}", u32::from(character)));
    }
    Ok(json)
}

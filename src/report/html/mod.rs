//! Reports as one HTML file that loads nothing. Users' text enters a page only as JSON.

pub(crate) mod content;
mod file;
pub(crate) mod tree;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use self::content::Page;
pub use self::file::PageFile;
use crate::support::error::Result;
use crate::support::terminal::Remark;

/// Each comes after those that it imports.
const MODULES: [&str; 10] = [
    include_str!("dom.js"),
    include_str!("place.js"),
    include_str!("text.js"),
    include_str!("table.js"),
    include_str!("treemap.js"),
    include_str!("parts.js"),
    include_str!("chart.js"),
    include_str!("timeline.js"),
    include_str!("days.js"),
    include_str!("page.js"),
];

const STYLES: [&str; 4] = [
    include_str!("page.css"),
    include_str!("table.css"),
    include_str!("parts.css"),
    include_str!("chart.css"),
];

/// `remarks` are what the command said on the side, which its page repeats.
fn render(mut page: Page, remarks: Vec<Remark>) -> Result<String> {
    if let Some(first) = page.views.first_mut() {
        for remark in remarks {
            match remark {
                Remark::Warning(text) => first.warnings.push(text),
                Remark::Note(text) => first.notes.push(format!("Note: {text}")),
            }
        }
    }
    let mut data = json!({"command": page.command, "views": page.views});
    strip_terminal_codes(&mut data);
    let data = inert_json(&data)?;
    // The modules become one inline script, in which their imports are already in scope.
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let script: Vec<&str> = lines.filter(|line| !line.starts_with("import ")).collect();
    // The data goes in last, so that a placeholder in a user's text is never filled.
    Ok(include_str!("page.html")
        .replace("{{nonce}}", &nonce(&data))
        .replace("{{style}}", &STYLES.concat())
        .replace("{{script}}", &script.join("\n"))
        .replace("{{data}}", &data))
}

/// A command's output often has colour codes, which a browser would show as noise.
fn strip_terminal_codes(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('\u{1b}') => {
            *text = anstream::adapter::strip_str(text).to_string();
        }
        Value::Array(items) => items.iter_mut().for_each(strip_terminal_codes),
        Value::Object(fields) => fields.values_mut().for_each(strip_terminal_codes),
        _ => {}
    }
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

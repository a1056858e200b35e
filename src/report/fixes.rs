//! The config lines of several fixes, as one block for each file.

use crate::policy::fix::{Fix, config_fragment, settings_fragment};

/// Each block ends in a blank line. Empty when no fix is a rule or a setting.
pub fn blocks_to_paste(fixes: &[&Fix]) -> String {
    let mut text = String::new();
    if let Some(lines) = config_fragment(fixes.iter().copied()) {
        text += &block("trimtab.toml", &lines);
    }
    if let Some(lines) = settings_fragment(fixes.iter().copied()) {
        text += &block("settings.json", &lines);
    }
    text
}

fn block(file: &str, lines: &str) -> String {
    let indented = lines.replace('\n', "\n    ");
    format!("Merge the lines that you want into {file}:\n    {indented}\n\n")
}

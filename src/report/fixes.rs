//! The config lines of several fixes, as one block for each file.

use crate::policy::fix::{Change, Fix, config_fragment, settings_fragment};

/// How many rules a fix may have and still be spelled out in a table.
const RULES_SPELLED_OUT: usize = 2;

/// A fix in a few words, however many rules it has.
pub fn in_brief(fix: &Fix) -> String {
    match &fix.change {
        Change::Rules(rules) if rules.len() > RULES_SPELLED_OUT => {
            let first = Fix::rules(rules[..1].to_vec());
            format!("{} and {} more", first.summary(), rules.len() - 1)
        }
        _ => fix.summary(),
    }
}

/// The name of each file that some of the fixes go into, with their lines.
pub fn fragments(fixes: &[&Fix]) -> Vec<(&'static str, String)> {
    let config = config_fragment(fixes.iter().copied()).map(|lines| ("trimtab.toml", lines));
    let settings = settings_fragment(fixes.iter().copied()).map(|lines| ("settings.json", lines));
    config.into_iter().chain(settings).collect()
}

/// Each block ends in a blank line. Empty when no fix is a rule or a setting.
pub fn blocks_to_paste(fixes: &[&Fix]) -> String {
    fragments(fixes).iter().map(|(file, lines)| block(file, lines)).collect()
}

pub fn block(file: &str, lines: &str) -> String {
    let indented = lines.replace('\n', "\n    ");
    format!("Merge the lines that you want into {file}:\n    {indented}\n\n")
}

//! The config lines of several fixes, as one block for each file.

use crate::analysis::vet::Fix;
use crate::policy::change::{Change, config_fragment, settings_fragment};

/// How many rules a change may have and still be spelled out in a table.
const RULES_SPELLED_OUT: usize = 2;

/// A fix in a few words, however many rules it has.
pub fn in_brief(fix: &Fix) -> String {
    match fix.change().rules() {
        rules if rules.len() > RULES_SPELLED_OUT => {
            let first = Change::Rules(rules[..1].to_vec());
            format!("{} and {} more", first.summary(), rules.len() - 1)
        }
        _ => fix.change().summary(),
    }
}

pub fn lines(fix: &Fix) -> String {
    fix.change().lines()
}

/// The name of each file that some of the fixes go into, with their lines.
pub fn fragments(fixes: &[&Fix]) -> Vec<(&'static str, String)> {
    let changes = fixes.iter().map(|fix| fix.change());
    let config = config_fragment(changes.clone()).map(|lines| ("trimtab.toml", lines));
    let settings = settings_fragment(changes).map(|lines| ("settings.json", lines));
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

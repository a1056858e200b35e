//! The config lines of several fixes, as one block for each file.

use std::collections::BTreeSet;

use super::html::content::{Body, PageSection};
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

/// The lines for one file, and the fixes that they make.
struct Fragment<'a> {
    file: &'static str,
    lines: String,
    fixes: Vec<&'a Fix>,
}

fn fragments<'a>(fixes: &[&'a Fix]) -> Vec<Fragment<'a>> {
    let (of_config, others): (Vec<&Fix>, Vec<&Fix>) =
        fixes.iter().partition(|fix| config_fragment([fix.change()]).is_some());
    let config = config_fragment(of_config.iter().map(|fix| fix.change()));
    let settings = settings_fragment(others.iter().map(|fix| fix.change()));
    let config = config.map(|lines| Fragment { file: "trimtab.toml", lines, fixes: of_config });
    let settings = settings.map(|lines| Fragment { file: "settings.json", lines, fixes: others });
    config.into_iter().chain(settings).collect()
}

/// For a page, with what each line gives up.
pub fn config_sections(fixes: &[&Fix]) -> Vec<PageSection> {
    let section = |Fragment { file, lines, fixes }| {
        let body = Body::Code { text: lines, drawbacks: drawbacks(&fixes) };
        PageSection::new(&format!("Lines for {file}"), body)
            .introduced("Merge those that you want into that file.")
    };
    fragments(fixes).into_iter().map(section).collect()
}

/// One for all the fixes that share it.
fn drawbacks(fixes: &[&Fix]) -> Vec<String> {
    let distinct: BTreeSet<&str> = fixes.iter().filter_map(|fix| fix.drawback()).collect();
    let line = |drawback| {
        let sharing = fixes.iter().copied().filter(move |fix| fix.drawback() == Some(drawback));
        Some(format!("If you {}, {drawback}.", in_brief(&Fix::merged(sharing)?)))
    };
    distinct.into_iter().filter_map(line).collect()
}

/// Each block ends in a blank line. Empty when no fix is a rule or a setting.
pub fn blocks_to_paste(fixes: &[&Fix]) -> String {
    fragments(fixes).iter().map(|it| block(it.file, &it.lines)).collect()
}

pub fn block(file: &str, lines: &str) -> String {
    let indented = lines.replace('\n', "\n    ");
    format!("Merge the lines that you want into {file}:\n    {indented}\n\n")
}

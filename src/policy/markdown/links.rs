//! The places where a text names another file: imports and links.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, LinkType, Parser, Tag, TagEnd};
use regex_lite::Regex;

use super::{events, front_matter, outline};
use crate::policy::rules::pattern;

static IMPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|\s)(@(?:[^\s\\]|\\ )+)"));
static HTML_ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\b(?:src|href)=["']([^"']+)"#));
/// Newer versions of Claude Code try a path again without these at its end.
const PUNCTUATION: [char; 8] = [',', '.', ':', ';', '!', '?', ')', ']'];

/// A word such as `@docs/style.md`. It is an import if that file exists.
#[derive(Clone, Debug)]
pub struct ImportWord {
    pub range: Range<usize>,
    path: String,
}

impl ImportWord {
    /// In the order in which Claude Code tries them.
    pub fn paths(&self) -> [&str; 2] {
        [&self.path, self.path.trim_end_matches(PUNCTUATION)]
    }
}

pub fn import_words(text: &str) -> Vec<ImportWord> {
    let mut words = Vec::new();
    for run in runs_of_text(text) {
        for word in IMPORT.captures_iter(&text[run.clone()]).filter_map(|found| found.get(1)) {
            let path = word.as_str()[1..].split('#').next().unwrap_or_default().replace("\\ ", " ");
            let can_open_path = |c: char| c.is_ascii_alphanumeric() || "._-/".contains(c);
            let range = run.start + word.start()..run.start + word.end();
            let is_escaped = text[..range.start].ends_with('\\');
            if !is_escaped && (path.starts_with(can_open_path) || path.starts_with("~/")) {
                words.push(ImportWord { range, path });
            }
        }
    }
    words.sort_by_key(|word| word.range.start);
    words
}

/// Where Claude Code looks for imports: in plain text, and beside a comment that opens a block.
fn runs_of_text(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let mut open_tags = Vec::new();
    for (event, range) in events(text) {
        match (event, open_tags.last()) {
            (Event::Start(tag), _) => open_tags.push(tag.to_end()),
            (Event::End(_), _) => drop(open_tags.pop()),
            (Event::Text(_), Some(TagEnd::CodeBlock | TagEnd::HtmlBlock)) => {}
            (Event::Text(_), _) => match runs.last_mut() {
                // The parser leaves out the backslash of an escape.
                Some(run) if matches!(text.get(run.end..range.start), Some("" | "\\")) => {
                    run.end = range.end
                }
                _ => runs.push(range),
            },
            // In a list without blank lines, it searches the code between backticks too.
            (Event::Code(_), Some(TagEnd::Item)) => runs.push(range),
            _ => {}
        }
    }
    for comment in outline::comments(text) {
        let rest = text[comment.end..].lines().next().unwrap_or_default();
        runs.push(comment.end..comment.end + rest.find("<!--").unwrap_or(rest.len()));
    }
    runs
}

/// Where the address of each link, image and link definition stands.
pub fn addresses(text: &str) -> Vec<Range<usize>> {
    let mut addresses = Vec::new();
    let word_at = |start: usize| {
        let rest = text[start..].trim_start();
        let is_bracketed = rest.starts_with('<');
        let start = text.len() - rest.len() + usize::from(is_bracketed);
        let ends = |c: char| if is_bracketed { c == '>' } else { c.is_whitespace() || c == ')' };
        start..text[start..].find(ends).map_or(text.len(), |length| start + length)
    };
    for (event, range) in events(text) {
        let source = &text[range.clone()];
        match event {
            Event::Start(
                Tag::Link { link_type: LinkType::Inline, .. }
                | Tag::Image { link_type: LinkType::Inline, .. },
            ) => addresses.extend(source.rfind("](").map(|at| word_at(range.start + at + 2))),
            Event::Html(_) | Event::InlineHtml(_) => {
                let found = HTML_ADDRESS.captures_iter(source).filter_map(|found| found.get(1));
                addresses.extend(found.map(|it| range.start + it.start()..range.start + it.end()));
            }
            _ => {}
        }
    }
    for definition in definitions(text) {
        let colon = text[definition.range.clone()].find("]:");
        addresses.extend(colon.map(|at| word_at(definition.range.start + at + 2)));
    }
    addresses
}

/// A line such as `[label]: address`, and where the links that use it stand.
pub struct LinkDefinition {
    pub range: Range<usize>,
    pub uses: BTreeSet<usize>,
}

pub fn definitions(text: &str) -> Vec<LinkDefinition> {
    let start = front_matter::body_start(text);
    let mut parser = Parser::new(&text[start..]).into_offset_iter();
    let mut labels = Vec::new();
    for (event, range) in parser.by_ref() {
        if let Event::Start(Tag::Link { id, .. } | Tag::Image { id, .. }) = event {
            labels.push((id, start + range.start));
        }
    }
    let known = parser.reference_definitions();
    let mut definitions = Vec::new();
    for (_, found) in known.iter() {
        let range = start + found.span.start..start + found.span.end;
        definitions.push(LinkDefinition { range, uses: BTreeSet::new() });
    }
    definitions.sort_by_key(|definition| definition.range.start);
    for (label, place) in labels {
        let Some(found) = known.get(&label) else { continue };
        let index = definitions.partition_point(|it| it.range.start < start + found.span.start);
        definitions[index].uses.insert(place);
    }
    definitions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_found_in_every_form_and_not_in_code() {
        let text = "[a](one.md \"T\") [![b](two.png)](<th ree.md>) `[c](no.md)` <img src='four.png'> [d][E]\n\n[e]: five.md#top\n";
        let found = Vec::from_iter(addresses(text).into_iter().map(|range| &text[range]));
        assert_eq!(found, ["one.md", "th ree.md", "two.png", "four.png", "five.md#top"]);
        assert_eq!(definitions(text)[0].uses, BTreeSet::from([text.find("[d]").unwrap()]));
    }
}

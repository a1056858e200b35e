//! Finds the text that 0.2.0 postponed and later delivered, wherever in a message it stands.

use super::catalog;
use super::kind::PartKind;
use super::pieces::{CLOSE_TAG, OPEN_TAG, Split, paragraphs};
use crate::policy::postponed;
use crate::policy::rules::{Target, TargetKind};

/// Adds each delivery in `text` as a piece, and hands the stretches between them to `add_other`.
pub fn split_out<'a>(
    split: &mut Split<'a>,
    text: &'a str,
    mut add_other: impl FnMut(&mut Split<'a>, &'a str),
) {
    let mut rest = text;
    while let Some((source, range)) = postponed::find_delivery(rest) {
        // The host's lead-in, and a reminder's tags, are there only because of the delivery.
        let lines_before = &rest[..rest[..range.start].rfind('\n').map_or(0, |end| end + 1)];
        let before = lines_before.trim_end().strip_suffix(OPEN_TAG).unwrap_or(lines_before);
        let after = rest[range.end..].trim_start_matches('\n');
        let after = after.strip_prefix(CLOSE_TAG).unwrap_or(after).trim_start_matches('\n');
        if !before.is_empty() {
            add_other(split, before);
        }
        split.add_text(PartKind::Postponed, source, &rest[before.len()..rest.len() - after.len()]);
        rest = after;
    }
    if !rest.is_empty() {
        add_other(split, rest);
    }
}

/// Takes a text that has moved from the system prompt to the first message, where it has no tag,
/// and says whether this is one.
pub fn moved_section<'a>(split: &mut Split<'a>, text: &'a str) -> bool {
    let sections = catalog::sections(&paragraphs(text));
    let Some(Some(id)) = sections.first() else { return false };
    split.add_text(PartKind::Postponed, Target::new(TargetKind::Section, *id).to_string(), text);
    true
}

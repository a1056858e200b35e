//! Reads the host's skill and agent listings, where each entry is `- name: description`.

use super::rules::Kind;

/// A run of whole lines, with their line ends, so that the pieces join up to the listing again.
#[derive(Debug, PartialEq)]
pub struct Piece<'a> {
    /// The entry's name, or `None` for the text around the entries.
    pub name: Option<&'a str>,
    pub text: &'a str,
}

impl<'a> Piece<'a> {
    pub fn description(&self) -> &'a str {
        self.text.split_once(": ").map_or("", |(_, description)| description.trim_end())
    }
}

/// What the entries of this attachment are, if it is a listing.
pub fn entry_kind(attachment: &str) -> Option<Kind> {
    match attachment {
        "skill_listing" => Some(Kind::Skill),
        "agent_listing_delta" => Some(Kind::Agent),
        _ => None,
    }
}

pub fn pieces(listing: &str) -> Vec<Piece<'_>> {
    let mut pieces: Vec<Piece<'_>> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in listing.split_inclusive('\n') {
        let name = entry_name(line);
        let ends_entry = line.trim().is_empty() && pieces.last().is_some_and(|p| p.name.is_some());
        let line_start = end;
        end += line.len();
        match pieces.last_mut() {
            Some(piece) if name.is_none() && !ends_entry => piece.text = &listing[start..end],
            _ => {
                start = line_start;
                pieces.push(Piece { name, text: line });
            }
        }
    }
    pieces
}

/// A bullet inside a description has a phrase, not one word, ahead of any colon.
fn entry_name(line: &str) -> Option<&str> {
    let entry = line.strip_prefix("- ")?.trim_end();
    let name = entry.split_once(": ").map_or(entry, |(name, _)| name);
    (!name.is_empty() && !name.contains(' ')).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_join_up_to_the_listing() {
        let listing = "Kinds:\n\n- a:b: One.\n- two words: more\n- bare\n\nThe end.";
        let pieces = pieces(listing);
        let names: Vec<_> = pieces.iter().map(|piece| piece.name).collect();
        assert_eq!(names, [None, Some("a:b"), Some("bare"), None]);
        assert_eq!(pieces[1].description(), "One.\n- two words: more");
        assert_eq!(pieces.iter().map(|piece| piece.text).collect::<String>(), listing);
    }
}

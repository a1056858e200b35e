//! Reads the host's listings: skills and agents as `- name: description`, MCP instructions under `## name`.

use super::rules::TargetKind;

pub const MCP_INSTRUCTIONS: &str = "mcp_instructions_delta";
/// The built-in agent that a call with no type starts.
pub const DEFAULT_AGENT: &str = "general-purpose";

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
pub fn entry_kind(attachment: &str) -> Option<TargetKind> {
    match attachment {
        "skill_listing" => Some(TargetKind::Skill),
        "agent_listing_delta" => Some(TargetKind::Agent),
        _ => None,
    }
}

pub fn pieces(listing: &str) -> Vec<Piece<'_>> {
    let mut pieces: Vec<Piece<'_>> = Vec::new();
    let mut start = 0;
    let mut end = 0;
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

/// Cuts a text before each line that `heading` names.
pub fn by_heading<'a>(
    text: &'a str,
    mut heading: impl FnMut(&'a str) -> Option<&'a str>,
) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut name = None;
    for line in text.split_inclusive('\n') {
        if let Some(next) = heading(line.trim_end()) {
            pieces.push(Piece { name, text: &text[start..end] });
            start = end;
            name = Some(next);
        }
        end += line.len();
    }
    pieces.push(Piece { name, text: &text[start..] });
    pieces
}

/// Each server's instructions. `has_tools` gets a server's name as its tools spell it.
pub fn servers(text: &str, has_tools: impl Fn(&str) -> bool) -> Vec<Piece<'_>> {
    let mut is_first = true;
    by_heading(text, |line| {
        // A server's own text has headings too, but those read as prose and name no server.
        let name = line.strip_prefix("## ")?;
        let reads_as_id = !name.contains(|c: char| c.is_uppercase() || c == ' ');
        let is_server = is_first || reads_as_id || has_tools(&in_tool_names(name));
        is_first = false;
        is_server.then_some(name)
    })
}

/// A server's name as its tools spell it.
pub fn in_tool_names(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The server of a tool named `mcp__<server>__<tool>`.
pub fn mcp_server(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp__")?.split_once("__")?.0)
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

//! Reads the host's listings: skills and agents as `- name: description`, MCP instructions under `## name`.

use super::rules::TargetKind;

pub const MCP_INSTRUCTIONS: &str = "mcp_instructions_delta";
/// The built-in agent that a call with no type starts.
pub const DEFAULT_AGENT: &str = "general-purpose";

/// How the host opens its own word on servers that have gone, after the last one's instructions.
const SERVER_NEWS: &str = "\n\nThe following MCP servers have disconnected";
const BULLET: &str = "- ";
/// A longer text ahead of a colon is a sentence, unless it is known to be a name.
const LONGEST_NAME: usize = 64;

/// A run of whole lines, with their line ends, so that the pieces join up to the listing again.
#[derive(Debug, PartialEq)]
pub struct ListingPiece<'a> {
    /// The entry's name, or `None` for the text around the entries.
    pub name: Option<&'a str>,
    pub text: &'a str,
}

impl<'a> ListingPiece<'a> {
    pub fn description(&self) -> &'a str {
        let after_label = &self.text[self.label().len()..];
        after_label.split_once(": ").map_or("", |(_, description)| description.trim_end())
    }

    /// The bullet and the name, with any second name that Claude Code shows in brackets.
    pub fn label(&self) -> &'a str {
        let name_end = self.name.map_or(0, |name| BULLET.len() + name.len());
        let line = self.text[name_end..].lines().next().unwrap_or_default();
        let alias_length = line.find("): ").map_or(line.trim_end().len(), |end| end + 1);
        &self.text[..name_end + if line.starts_with(" (") { alias_length } else { 0 }]
    }

    /// Whether its description has opened a list of its own.
    fn ends_in_list(&self) -> bool {
        let text = self.text.trim_end();
        let is_item = text.rsplit_once('\n').is_some_and(|(_, last)| last.starts_with(BULLET));
        self.name.is_some() && (text.ends_with(':') || is_item)
    }
}

/// The listing less some entries.
pub fn without(listing: &str, known: &[String], is_dropped: impl Fn(&str) -> bool) -> String {
    let mut pieces = pieces(listing, known);
    pieces.retain(|piece| !piece.name.is_some_and(&is_dropped));
    pieces.iter().map(|piece| piece.text).collect()
}

/// What the entries of this attachment are, if it is a listing.
pub fn entry_kind(attachment: &str) -> Option<TargetKind> {
    match attachment {
        "skill_listing" => Some(TargetKind::Skill),
        "agent_listing_delta" => Some(TargetKind::Agent),
        _ => None,
    }
}

/// `known` are names that the listing may hold. Any other is told from a description's own bullets by its form.
pub fn pieces<'a>(listing: &'a str, known: &[String]) -> Vec<ListingPiece<'a>> {
    let mut pieces: Vec<ListingPiece<'_>> = Vec::new();
    let mut start = 0;
    let mut end = 0;
    for line in listing.split_inclusive('\n') {
        let is_in_list = pieces.last().is_some_and(ListingPiece::ends_in_list);
        let name = known_name(line, known).or_else(|| likely_name(line, is_in_list));
        let ends_entry = line.trim().is_empty() && pieces.last().is_some_and(|p| p.name.is_some());
        let line_start = end;
        end += line.len();
        match pieces.last_mut() {
            Some(piece) if name.is_none() && !ends_entry => piece.text = &listing[start..end],
            _ => {
                start = line_start;
                pieces.push(ListingPiece { name, text: line });
            }
        }
    }
    pieces
}

/// Cuts a text before each line that `heading` names.
pub fn by_heading<'a>(
    text: &'a str,
    mut heading: impl FnMut(&'a str) -> Option<&'a str>,
) -> Vec<ListingPiece<'a>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut name = None;
    for line in text.split_inclusive('\n') {
        if let Some(next) = heading(line.trim_end()) {
            pieces.push(ListingPiece { name, text: &text[start..end] });
            start = end;
            name = Some(next);
        }
        end += line.len();
    }
    pieces.push(ListingPiece { name, text: &text[start..] });
    pieces
}

/// Each server's instructions. `has_tools` gets a server's name as its tools spell it.
pub fn servers(text: &str, has_tools: impl Fn(&str) -> bool) -> Vec<ListingPiece<'_>> {
    let mut is_first = true;
    let (listed, news) = text.split_at(text.rfind(SERVER_NEWS).unwrap_or(text.len()));
    let mut pieces = by_heading(listed, |line| {
        // A server's own text has headings too, but those read as prose and name no server.
        let name = line.strip_prefix("## ")?;
        let reads_as_id = !name.contains(|c: char| c.is_uppercase() || c == ' ');
        let is_server = is_first || reads_as_id || has_tools(&in_tool_names(name));
        is_first = false;
        is_server.then_some(name)
    });
    pieces.extend((!news.is_empty()).then_some(ListingPiece { name: None, text: news }));
    pieces
}

/// A server's name as its tools spell it.
pub fn in_tool_names(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The server of a tool named `mcp__<server>__<tool>`.
pub fn mcp_server(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp__")?.split_once("__")?.0)
}

/// The longest of the names with which this line opens an entry.
fn known_name<'a>(line: &'a str, known: &[String]) -> Option<&'a str> {
    let entry = line.strip_prefix(BULLET)?.trim_end();
    let opens_entry = |name: &&String| {
        entry
            .strip_prefix(*name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(": ") || rest.starts_with(" ("))
    };
    let length = known.iter().filter(opens_entry).map(String::len).max()?;
    Some(&entry[..length])
}

/// A doubt counts for an entry: one that is taken for the text of another would vanish with that.
fn likely_name(line: &str, is_in_list: bool) -> Option<&str> {
    let entry = line.strip_prefix(BULLET)?.trim_end();
    let label = entry.split_once(": ").map_or(entry, |(label, _)| label);
    let name = label.split_once(" (").map_or(label, |(name, _)| name);
    let is_phrase = name.contains(' ') && (is_in_list || name.chars().count() > LONGEST_NAME);
    (!name.is_empty() && !name.starts_with('<') && !is_phrase).then_some(name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn names<'a>(listing: &'a str, known: &[String]) -> Vec<&'a str> {
        pieces(listing, known).iter().filter_map(|piece| piece.name).collect()
    }

    #[test]
    fn a_descriptions_own_list_stays_with_it() {
        let listing = "Kinds:\n\n- a:b: Can:\n- fly high: yes\n- land softly\n- bare\n\nThe end.";
        assert_eq!(names(listing, &[]), ["a:b", "bare"]);
        assert_eq!(pieces(listing, &[])[1].description(), "Can:\n- fly high: yes\n- land softly");
    }

    #[test]
    fn a_name_may_hold_spaces_even_if_it_is_unknown() {
        let listing = "- fly: Up.\n- Kite Repair: Mend.\n- Réparer un cerf-volant\n- land: Down.";
        assert_eq!(names(listing, &[]), ["fly", "Kite Repair", "Réparer un cerf-volant", "land"]);
    }

    #[test]
    fn a_second_name_is_no_part_of_the_name_or_the_description() {
        let listing = "- sale (Kites: Cheap): Sells.\n- Kite Shop (shop)\n";
        assert_eq!(names(listing, &[]), ["sale", "Kite Shop"]);
        let [sale, shop] = &pieces(listing, &[])[..] else { panic!() };
        assert_eq!([sale.label(), sale.description()], ["- sale (Kites: Cheap)", "Sells."]);
        assert_eq!([shop.label(), shop.description()], ["- Kite Shop (shop)", ""]);
    }

    #[test]
    fn news_of_a_server_is_no_part_of_anothers_instructions() {
        let text = format!("# Servers\n\n## sky\nLook up.{SERVER_NEWS}:\nsea");
        let texts: Vec<_> = servers(&text, |_| false).iter().map(|it| (it.name, it.text)).collect();
        assert_eq!(texts[1], (Some("sky"), "## sky\nLook up."));
        assert!(texts[2].0.is_none() && texts[2].1.ends_with("sea"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn known_names_are_found_whatever_they_hold(
            entries in prop::collection::vec(
                ("[A-Zé][a-z :.,(-]{0,90}[a-z)]", "[0-9][a-z :]{0,20}[.:](\n- two words)?"),
                1..6,
            ),
        ) {
            let known: Vec<String> = entries.iter().map(|(name, _)| name.clone()).collect();
            let lines = entries.iter().map(|(name, about)| format!("- {name}: {about}\n"));
            let listing = format!("Kinds:\n\n{}", lines.collect::<String>());
            let mut found = pieces(&listing, &known);
            prop_assert_eq!(&found.iter().map(|piece| piece.text).collect::<String>(), &listing);
            found.retain(|piece| piece.name.is_some_and(|name| name != "two words"));
            prop_assert_eq!(found.len(), entries.len());
            for (piece, (name, about)) in found.iter().zip(&entries) {
                prop_assert_eq!(piece.name, Some(name.as_str()));
                prop_assert_eq!(piece.description().lines().next(), about.lines().next());
            }
        }
    }
}

//! Names each tool that we defer exactly once, from the first request on.
//!
//! The host lists its deferred tools before it asks us about any, so ours are missing from its first
//! list and come in a second one, a request late. We add them to the first and take them out of the
//! second. Where that list never reaches us, ToolSearch's description names them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::prompts::prompt;

pub const LIST: &str = "deferred_tools_delta";
pub const SEARCH_TOOL: &str = "ToolSearch";

/// Tool name -> when to load it.
pub type Hints = BTreeMap<String, String>;

#[derive(Deserialize)]
pub struct Shipped {
    pub lean: Hints,
    pub other: Hints,
}

pub fn shipped() -> Shipped {
    toml::from_str(include_str!("../../rules/deferred.toml")).expect("every wire test parses this")
}

/// The tools that a conversation defers, fixed when they are first named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deferral {
    pub tools: Hints,
    pub named_in: NamedIn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NamedIn {
    /// The host's first list. It sends that again on a resume and after a compaction, and we know
    /// it by most of these tools, since a few may have gone.
    List {
        tools: Vec<String>,
    },
    ToolSearch,
}

impl Deferral {
    /// A list for the main conversation, or `None` when nothing in it is news.
    pub fn main_list(&self, list: &str) -> Option<String> {
        let rest = without(list, |name| self.tools.contains_key(name))?;
        if !self.is_first_list(list) {
            return Some(rest);
        }
        let last_tool = names(&rest).pop()?;
        let mut lines = Vec::new();
        for line in rest.split('\n') {
            lines.push(line.to_owned());
            if name_of(line) == Some(last_tool) {
                lines.push(self.lines().join("\n"));
            }
        }
        Some(lines.join("\n").trim_end().to_owned())
    }

    fn is_first_list(&self, list: &str) -> bool {
        let NamedIn::List { tools } = &self.named_in else { return false };
        let listed = names(list);
        let still_listed = tools.iter().filter(|tool| listed.contains(&tool.as_str())).count();
        2 * still_listed > tools.len()
    }

    /// A subagent's list already holds those of our tools that it may use.
    pub fn subagent_list(&self, list: &str) -> Option<String> {
        if self.named_in == NamedIn::ToolSearch {
            return without(list, |name| self.tools.contains_key(name));
        }
        let lines = list.split('\n').map(|line| match self.tools.get(line) {
            Some(hint) => entry(line, hint),
            None => line.to_owned(),
        });
        Some(lines.collect::<Vec<_>>().join("\n"))
    }

    pub fn search_description(&self, description: String) -> String {
        let lines = self.lines().join("\n");
        if self.named_in != NamedIn::ToolSearch || description.ends_with(&lines) {
            return description;
        }
        format!("{description}\n\nAlso deferred:\n{lines}")
    }

    fn lines(&self) -> Vec<String> {
        self.tools.iter().map(|(name, hint)| entry(name, hint)).collect()
    }
}

fn entry(name: &str, hint: &str) -> String {
    if hint.is_empty() { name.to_owned() } else { format!("{name}: {hint}") }
}

/// The text, and after it a line for each of these tools that it tells the model to call.
pub fn with_advice_to_load<'a>(text: String, tools: impl Iterator<Item = &'a String>) -> String {
    let mut advised = text.clone();
    for tool in tools.filter(|tool| names_tool(&text, tool)) {
        let advice = prompt!("deferred/load").replace("{1}", tool);
        if !text.contains(&advice) {
            advised = format!("{}\n{advice}", advised.trim_end());
        }
    }
    advised
}

fn names_tool(text: &str, tool: &str) -> bool {
    let is_part_of_word = |c: char| c.is_alphanumeric() || c == '_';
    // A name such as Agent is also a plain word, so it counts only where it is written as a tool's.
    let is_plain_word = !tool.chars().skip(1).any(|c| c.is_uppercase() || c == '_');
    text.match_indices(tool).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + tool.len()..];
        let is_marked = [" tool", "`", "("].iter().any(|mark| after.starts_with(mark));
        let stands_alone =
            !before.ends_with(is_part_of_word) && !after.starts_with(is_part_of_word);
        stands_alone && (is_marked || !is_plain_word)
    })
}

/// The tools that a list names, one to a line.
pub fn names(list: &str) -> Vec<&str> {
    list.split('\n').filter_map(name_of).collect()
}

fn name_of(line: &str) -> Option<&str> {
    let name = line.split_once(": ").map_or(line, |(name, _)| name);
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    (is_name && !name.is_empty()).then_some(name)
}

/// The list less some tools. A heading goes with the last tool under it; any other line stays.
pub fn without(list: &str, is_dropped: impl Fn(&str) -> bool) -> Option<String> {
    let paragraphs = list.split("\n\n").filter_map(|paragraph| {
        let lines = paragraph.split('\n').filter(|line| !name_of(line).is_some_and(&is_dropped));
        let rest = lines.collect::<Vec<_>>().join("\n");
        let is_bare_heading = rest != paragraph && !rest.contains('\n') && rest.ends_with(':');
        (!is_bare_heading).then_some(rest)
    });
    let rest = paragraphs.collect::<Vec<_>>().join("\n\n");
    (!rest.trim().is_empty()).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deferral(named_in: NamedIn) -> Deferral {
        Deferral { tools: Hints::from([("Kite".into(), "on windy days".into())]), named_in }
    }

    #[test]
    fn ours_join_the_first_list_and_leave_the_next() {
        let deferral =
            deferral(NamedIn::List { tools: ["Bike", "Boat", "Car"].map(String::from).into() });
        let first = deferral.main_list("Load these:\nBoat\nCar").unwrap();
        assert_eq!(first, "Load these:\nBoat\nCar\nKite: on windy days");
        assert_eq!(deferral.main_list(&first).unwrap(), first);
        assert_eq!(deferral.main_list("These have gone:\nBike").unwrap(), "These have gone:\nBike");
        assert_eq!(deferral.main_list("Load these:\nKite"), None);
        assert_eq!(
            deferral.main_list("Load these:\nKite\nmcp__a__b").unwrap(),
            "Load these:\nmcp__a__b"
        );
        assert_eq!(
            deferral.main_list("Load these:\nKite\n\nA new remark.").unwrap(),
            "A new remark."
        );
        assert_eq!(deferral.search_description("Find.".into()), "Find.");
    }

    #[test]
    fn a_text_that_names_a_deferred_tool_says_once_to_load_it() {
        let tools = ["AskPilot", "Kite"].map(String::from);
        let advised = |text: &str| with_advice_to_load(text.into(), tools.iter());
        let expected =
            "End with AskPilot.\nBefore you first call AskPilot, load it with ToolSearch.";
        assert_eq!(advised("End with AskPilot."), expected);
        assert_eq!(advised(expected), expected);
        assert!(advised("Use the Kite tool.").ends_with("call Kite, load it with ToolSearch."));
        assert_eq!(advised("Kite flying, for AskPilots."), "Kite flying, for AskPilots.");
    }

    #[test]
    fn tool_search_names_them_when_no_list_did() {
        let deferral = deferral(NamedIn::ToolSearch);
        let described = deferral.search_description("Find.".into());
        assert_eq!(described, "Find.\n\nAlso deferred:\nKite: on windy days");
        assert_eq!(deferral.subagent_list("Load these:\nBoat\nKite").unwrap(), "Load these:\nBoat");
    }
}

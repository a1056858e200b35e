//! Names each tool that we defer exactly once, from the first request on.
//!
//! The host lists its deferred tools before it asks us about any, so ours are missing from its first
//! list and come in a second one, a request late. We add them to the first and take them out of the
//! second. Where that list never reaches us, ToolSearch's description names them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::prompts::prompt;
use super::rewrite::rewrite;
use super::rules::{Target, TargetKind};

pub const LIST: &str = "deferred_tools_delta";
pub const SEARCH_TOOL: &str = "ToolSearch";

/// Tool name -> when to load it.
pub type LoadHints = BTreeMap<String, String>;

#[derive(Deserialize)]
pub struct Shipped {
    pub lean: LoadHints,
    pub other: LoadHints,
}

impl Shipped {
    pub fn hint(&self, tool: &str) -> Option<&str> {
        self.lean.get(tool).or(self.other.get(tool)).map(String::as_str)
    }
}

pub fn shipped() -> Shipped {
    toml::from_str(include_str!("../../rules/deferred.toml")).expect("every wire test parses this")
}

/// The tools that a conversation defers, fixed when they are first named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deferral {
    pub tools: LoadHints,
    pub named_in: NamedIn,
    /// Those that the session lacked at the last first list. The host's own offer of one is news.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unnamed: Vec<String>,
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
    pub fn new(tools: LoadHints, named_in: NamedIn) -> Self {
        Self { tools, named_in, unnamed: Vec::new() }
    }

    /// A list for the main conversation, or `None` when nothing in it is news. Only its offer
    /// changes: that a tool has gone, is back or is loaded now is news, whoever deferred it.
    pub fn main_list(&mut self, list: &str, pool: &[String]) -> Option<String> {
        let Some(offer) = offer(list) else { return Some(list.to_owned()) };
        let is_first = self.is_first_offer(offer);
        if is_first {
            self.unnamed = self.tools.keys().filter(|name| !pool.contains(name)).cloned().collect();
        }
        let mut named = self.tools.clone();
        named.retain(|name, _| !self.unnamed.contains(name));
        let mut ours = without(offer, |name| named.contains_key(name));
        if is_first {
            let lines = named.iter().map(|(name, hint)| entry(name, hint));
            ours = ours.map(|rest| with_lines_after_last_tool(&rest, lines));
        }
        with_paragraph_replaced(list, offer, ours.as_deref())
    }

    fn is_first_offer(&self, offer: &str) -> bool {
        let NamedIn::List { tools } = &self.named_in else { return false };
        let listed = names(offer);
        let still_listed = tools.iter().filter(|tool| listed.contains(&tool.as_str())).count();
        2 * still_listed > tools.len()
    }

    /// A subagent's list already holds those of our tools that it may use.
    pub fn subagent_list(&self, list: &str) -> Option<String> {
        let Some(offer) = offer(list) else { return Some(list.to_owned()) };
        let with_hint = |line: &str| match self.tools.get(line) {
            Some(hint) => entry(line, hint),
            None => line.to_owned(),
        };
        let ours = match self.named_in {
            NamedIn::ToolSearch => without(offer, |name| self.tools.contains_key(name)),
            NamedIn::List { .. } => {
                Some(Vec::from_iter(offer.split('\n').map(with_hint)).join("\n"))
            }
        };
        with_paragraph_replaced(list, offer, ours.as_deref())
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

impl NamedIn {
    /// How to know the first list again. MCP servers come and go, so built-in tools are the better mark.
    pub fn first_list(listed: &[&str]) -> Self {
        let mut tools: Vec<String> = listed.iter().map(|&tool| tool.to_owned()).collect();
        if tools.iter().any(|tool| !tool.starts_with("mcp__")) {
            tools.retain(|tool| !tool.starts_with("mcp__"));
        }
        if tools.is_empty() { Self::ToolSearch } else { Self::List { tools } }
    }
}

/// The first paragraph of `text` that offers tools to load, under the host's heading or ours.
pub fn offer(text: &str) -> Option<&str> {
    let rules = Target::new(TargetKind::Attachment, LIST).rules()?.rules;
    let ours = &rules.iter().find(|rule| rule.id == "heading")?.with;
    text.split("\n\n").find(|paragraph| {
        let mut headings = paragraph.split('\n').filter(|line| line.contains(SEARCH_TOOL));
        headings.any(|heading| rewrite(heading, &rules).text == *ours)
    })
}

fn with_paragraph_replaced(text: &str, old: &str, new: Option<&str>) -> Option<String> {
    let replace = |paragraph| if paragraph == old { new } else { Some(paragraph) };
    let rest = Vec::from_iter(text.split("\n\n").filter_map(replace)).join("\n\n");
    (!rest.trim().is_empty()).then_some(rest)
}

fn with_lines_after_last_tool(offer: &str, added: impl Iterator<Item = String>) -> String {
    let mut lines: Vec<String> = offer.split('\n').map(str::to_owned).collect();
    let end = lines.iter().rposition(|line| name_of(line).is_some()).map_or(0, |last| last + 1);
    lines.splice(end..end, added);
    lines.join("\n")
}

fn entry(name: &str, hint: &str) -> String {
    if hint.is_empty() { name.to_owned() } else { format!("{name}: {hint}") }
}

/// The text, and after it a line for each of these tools that it tells the model to call.
pub fn with_advice_to_load<'a>(text: String, tools: impl Iterator<Item = &'a String>) -> String {
    let mut advised = text.clone();
    for tool in tools.filter(|tool| tells_to_call(&text, tool)) {
        let advice = prompt!("deferred/load").replace("{1}", tool);
        if !text.contains(&advice) {
            advised = format!("{}\n{advice}", advised.trim_end());
        }
    }
    advised
}

/// A mere mention does not count, and nor does a ban.
fn tells_to_call(text: &str, tool: &str) -> bool {
    const ORDERS: [&str; 7] = ["call", "calling", "invoke", "use", "using", "via", "with"];
    const BANS: [&str; 3] = ["not", "never", "don't"];
    // A name such as Agent is also a plain word, so after "the" it counts only as a tool's.
    let is_plain_word = !tool.chars().skip(1).any(|c| c.is_uppercase() || c == '_');
    text.match_indices(tool).any(|(start, _)| {
        let after = &text[start + tool.len()..];
        let is_marked = [" tool", "`", "("].iter().any(|mark| after.starts_with(mark));
        let stands_alone = !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let words_before = text[..start].trim_end_matches(['`', '*', ' ']).rsplit([' ', '\n', '(']);
        let mut words = words_before.map(str::to_lowercase).peekable();
        let has_article = words.next_if_eq("the").is_some();
        let is_order = words.next().is_some_and(|word| ORDERS.contains(&&*word));
        let is_ban = words.next().is_some_and(|word| BANS.contains(&&*word));
        stands_alone && is_order && !is_ban && (is_marked || !(is_plain_word && has_article))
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
        Deferral::new(LoadHints::from([("Kite".into(), "on windy days".into())]), named_in)
    }

    const HEADING: &str = "Deferred tools; load with ToolSearch \"select:A,B\" before calling:";

    fn listed() -> Deferral {
        deferral(NamedIn::first_list(&["Bike", "Boat", "Car"]))
    }

    fn main_list(list: &str) -> Option<String> {
        listed().main_list(list, &["Kite".into()])
    }

    #[test]
    fn ours_join_the_first_list_and_leave_the_next() {
        let first = main_list(&format!("{HEADING}\nBoat\nCar")).unwrap();
        assert_eq!(first, format!("{HEADING}\nBoat\nCar\nKite: on windy days"));
        assert_eq!(main_list(&first).unwrap(), first);
        assert_eq!(main_list(&format!("{HEADING}\nKite")), None);
        let with_server = main_list(&format!("{HEADING}\nKite\nmcp__a__b")).unwrap();
        assert_eq!(with_server, format!("{HEADING}\nmcp__a__b"));
        assert_eq!(main_list(&format!("{HEADING}\nKite\n\nA remark.")).unwrap(), "A remark.");
        assert_eq!(listed().search_description("Find.".into()), "Find.");
    }

    #[test]
    fn other_news_of_our_tools_passes() {
        for news in ["These have gone:\nKite", "These have gone:\nBike\nBoat\nCar"] {
            assert_eq!(main_list(news).unwrap(), news);
            assert_eq!(listed().subagent_list(news).unwrap(), news);
        }
    }

    #[test]
    fn a_tool_that_has_gone_is_not_offered_until_it_is_back() {
        let list = format!("{HEADING}\nBoat\nCar");
        let mut deferral = listed();
        assert_eq!(deferral.main_list(&list, &[]).unwrap(), list);
        let back = format!("{HEADING}\nKite");
        assert_eq!(deferral.main_list(&back, &["Kite".into()]).unwrap(), back);
    }

    #[test]
    fn a_text_that_orders_a_call_says_once_to_load_the_tool() {
        let tools = ["AskPilot", "Kite"].map(String::from);
        let advised = |text: &str| with_advice_to_load(text.into(), tools.iter());
        let expected =
            "End with AskPilot.\nBefore you first call AskPilot, load it with ToolSearch.";
        assert_eq!(advised("End with AskPilot."), expected);
        assert_eq!(advised(expected), expected);
        for order in ["Use the Kite tool.", "Then call Kite to fly.", "Go via `Kite`."] {
            assert!(advised(order).ends_with("call Kite, load it with ToolSearch."), "{order}");
        }
        for mention in [
            "Kite flying, with AskPilots.",
            "Unrelated to the `Kite` tool.",
            "Do not call the AskPilot tool.",
            "Start with the Kite chapter.",
        ] {
            assert_eq!(advised(mention), mention);
        }
    }

    #[test]
    fn tool_search_names_them_when_no_list_did() {
        let deferral = deferral(NamedIn::ToolSearch);
        let described = deferral.search_description("Find.".into());
        assert_eq!(described, "Find.\n\nAlso deferred:\nKite: on windy days");
        let list = deferral.subagent_list(&format!("{HEADING}\nBoat\nKite")).unwrap();
        assert_eq!(list, format!("{HEADING}\nBoat"));
    }
}

//! Tells the user's words from all the other text on their side of a conversation.
//!
//! Only the event that submits a prompt, and the transcript, say where it came from. So each prompt of
//! the user leaves a fingerprint, and a handoff looks for it in the history. No prompt is stored before that, and
//! one that has left the conversation is not found.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::protocol::{HistoryText, PromptEvent};
use crate::policy::prompts::prompt;
use crate::policy::sentence::fingerprint;
use crate::request::SUMMARY_OPENING;

/// The terminal, Remote Control, and `claude -p` or the SDK.
const USERS_ORIGINS: [&str; 3] = ["composer", "bridge", "sdk"];

/// White space does not count, because Claude Code cuts a prompt into blocks and joins them again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypedPrompt {
    fingerprint: String,
    bytes: usize,
}

impl TypedPrompt {
    pub fn from_event(event: &PromptEvent) -> Option<Self> {
        if event.is_meta || !USERS_ORIGINS.contains(&event.origin.as_str()) {
            return None;
        }
        match &event.command {
            Some(command) => Self::of(&format!("/{} {}", command.name, command.args)),
            None => Self::of(&event.text),
        }
    }

    /// From the text that Claude Code has stored for a prompt.
    pub fn from_row(text: &str) -> Option<Self> {
        let command = as_typed_command(text).filter(|_| text.starts_with("<command-"));
        Self::of(command.as_deref().unwrap_or(text))
    }

    fn of(typed: &str) -> Option<Self> {
        let text = squeeze(typed);
        (!text.is_empty()).then(|| Self { fingerprint: fingerprint(&text), bytes: text.len() })
    }
}

/// A last resort, for a row whose origin nothing tells. Claude Code puts its own rows in tags or brackets.
pub fn looks_typed(text: &str) -> bool {
    let is_hosts = text.starts_with(['<', '[']) || text.starts_with(SUMMARY_OPENING);
    !is_hosts || text.starts_with("<command-message>")
}

pub struct PromptSearch {
    /// The prompts that the history holds, in its order.
    pub found: Vec<String>,
    /// The prompts typed after the last of those. They may still wait in the queue.
    pub awaited: Vec<TypedPrompt>,
}

pub fn search(typed: &[TypedPrompt], history: &[HistoryText]) -> PromptSearch {
    let text = history.iter().map(where_prompts_stand).collect::<Vec<_>>().join("\n");
    let lines = Lines::new(&text);
    let mut found = BTreeMap::new();
    let mut awaited = Vec::new();
    for prompt in typed {
        // A place counts once, or a rewound "yes" would be found where an earlier one stands.
        let place = lines.places_of(prompt).find(|(first, _)| !found.contains_key(first));
        match place {
            Some((first, last)) => {
                found.insert(first, lines.text[first..=last].concat().trim().to_owned());
                awaited.clear();
            }
            None => awaited.push(prompt.clone()),
        }
    }
    PromptSearch { found: found.into_values().collect(), awaited }
}

/// The part of a text in which a prompt can stand, with a slash command as it was typed.
fn where_prompts_stand(history: &HistoryText) -> String {
    let text = history.text.as_str();
    if history.is_tool_result {
        // Some models get a prompt that was typed during a turn in a reminder after the output.
        let reminders = text.split_once("<system-reminder>").map(|(_, reminders)| reminders);
        return reminders.unwrap_or_default().to_owned();
    }
    if text.contains(prompt!("handoff/label")) && text.contains("</handoff>") {
        return String::new();
    }
    match as_typed_command(text) {
        Some(command) => format!("{text}\n{command}"),
        None => text.to_owned(),
    }
}

/// The history holds a slash command's name and arguments in tags.
fn as_typed_command(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("<command-name>/")?;
    let (name, rest) = rest.split_once("</command-name>")?;
    let args = rest.split_once("<command-args>").map_or("", |(_, args)| args);
    let args = args.rsplit_once("</command-args>").map_or(args, |(args, _)| args);
    Some(format!("/{name} {args}"))
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// A prompt stands on lines of its own, also where Claude Code has put words around it.
struct Lines<'a> {
    text: Vec<&'a str>,
    squeezed: String,
    /// Where each line ends in `squeezed`.
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        let mut lines = Self { text: Vec::new(), squeezed: String::new(), ends: Vec::new() };
        for line in text.split_inclusive('\n') {
            lines.text.push(line);
            lines.squeezed.extend(line.split_whitespace());
            lines.ends.push(lines.squeezed.len());
        }
        lines
    }

    /// The first and the last line of each place where the prompt stands.
    fn places_of(&self, prompt: &TypedPrompt) -> impl Iterator<Item = (usize, usize)> {
        (0..self.text.len()).filter_map(|first| {
            let start = if first == 0 { 0 } else { self.ends[first - 1] };
            let end = start + prompt.bytes;
            let last = self.ends.partition_point(|&line_end| line_end < end);
            let is_whole_lines = self.ends[first] > start && self.ends.get(last) == Some(&end);
            let is_there =
                is_whole_lines && fingerprint(&self.squeezed[start..end]) == prompt.fingerprint;
            is_there.then_some((first, last))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn submitted(text: &str, origin: &str) -> Option<TypedPrompt> {
        let event =
            PromptEvent { text: text.into(), origin: origin.into(), is_meta: false, command: None };
        TypedPrompt::from_event(&event)
    }

    /// A text that starts with `$` stands for a tool's result.
    fn found(typed: &[&str], history: &[&str]) -> Vec<String> {
        let typed: Vec<_> = typed.iter().map(|text| submitted(text, "sdk").unwrap()).collect();
        let as_history = |text: &&str| HistoryText {
            text: text.to_string(),
            is_tool_result: text.starts_with('$'),
        };
        search(&typed, &history.iter().map(as_history).collect::<Vec<_>>()).found
    }

    #[test]
    fn only_the_origin_decides() {
        assert!(submitted("<task-notification>Go</task-notification>", "composer").is_some());
        for origin in ["task-notification", "peer", "plugin", "scheduled-trigger", "unclassified"] {
            assert_eq!(submitted("Push it", origin), None, "{origin}");
        }
    }

    #[test]
    fn a_rewound_prompt_is_not_found_in_other_text() {
        assert!(found(&["yes"], &["yes, but later", "say yes", "$ cat answer\nyes\n"]).is_empty());
        assert_eq!(
            found(&["yes", "tidy", "yes", "wait"], &["yes", "tidy", "wait"]),
            ["yes", "tidy", "wait"]
        );
        assert_eq!(found(&["yes", "wait", "yes"], &["wait", "yes"]), ["wait", "yes"]);
    }

    #[test]
    fn a_prompt_is_found_across_blocks_and_after_a_tools_output() {
        assert_eq!(found(&["One\nTwo"], &["One\n", "Two"]), ["One\n\nTwo"]);
        assert_eq!(
            found(&["Stop"], &["$ ls\n<system-reminder>\nStop\n</system-reminder>"]),
            ["Stop"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_prompt_is_found_between_any_lines(
            before in "x(\\PC|\n){0,40}",
            prompt in "\\s{0,2}[a-wé<](\\PC|\r?\n){0,60}",
            after in "(\\PC|\n){0,40}",
        ) {
            let history = format!("{before}\n{prompt}\n{after}");
            prop_assert_eq!(found(&[&prompt], &[&history]), [prompt.trim()]);
        }
    }
}

//! Tells the user's words from all the other text on their side of a conversation.
//!
//! Only the event that submits a prompt says where it came from. So each prompt of the user leaves
//! a fingerprint, and a handoff looks for it in the history. No prompt is stored before that, and
//! one that has left the conversation is not found.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::engine::protocol::PromptEvent;
use crate::policy::sentence::fingerprint;

/// The terminal, Remote Control, and `claude -p` or the SDK.
const USERS_ORIGINS: [&str; 3] = ["composer", "bridge", "sdk"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypedPrompt {
    fingerprint: String,
    bytes: usize,
    /// Spares hashing at most places.
    first_line_bytes: usize,
}

impl TypedPrompt {
    pub fn from_event(event: &PromptEvent) -> Option<Self> {
        let text = match &event.command {
            Some(command) => command_line(&command.name, &command.args),
            None => event.text.trim().to_owned(),
        };
        let is_users = USERS_ORIGINS.contains(&event.origin.as_str()) && !event.is_meta;
        let first_line = text.lines().next().filter(|_| is_users)?;
        Some(Self {
            fingerprint: fingerprint(&text),
            bytes: text.len(),
            first_line_bytes: first_line.trim_end().len(),
        })
    }
}

pub struct History<'a> {
    texts: Vec<Cow<'a, str>>,
}

impl<'a> History<'a> {
    pub fn new(texts: &'a [String]) -> Self {
        let mut all: Vec<Cow<'a, str>> = texts.iter().map(Cow::from).collect();
        all.extend(texts.iter().filter_map(|text| as_typed_command(text)).map(Cow::from));
        Self { texts: all }
    }

    /// A prompt stands on lines of its own, also where Claude Code has put words around it.
    pub fn find(&self, typed: &TypedPrompt) -> Option<&str> {
        for text in &self.texts {
            let mut line_end = 0;
            for line in text.split_inclusive('\n') {
                line_end += line.len();
                if line.trim().len() != typed.first_line_bytes {
                    continue;
                }
                let start = line_end - line.trim_start().len();
                if let Some(candidate) = text.get(start..start + typed.bytes)
                    && fingerprint(candidate) == typed.fingerprint
                {
                    return Some(candidate);
                }
            }
        }
        None
    }
}

/// The history holds a slash command's name and arguments in tags.
fn as_typed_command(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("<command-name>/")?;
    let (name, rest) = rest.split_once("</command-name>")?;
    let args = rest.split_once("<command-args>").map_or("", |(_, args)| args);
    let args = args.rsplit_once("</command-args>").map_or(args, |(args, _)| args);
    Some(command_line(name, args))
}

fn command_line(name: &str, args: &str) -> String {
    format!("/{name} {}", args.trim()).trim_end().to_owned()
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

    #[test]
    fn only_the_origin_decides() {
        assert!(submitted("<task-notification>Go</task-notification>", "composer").is_some());
        for origin in ["task-notification", "peer", "plugin", "scheduled-trigger", "unclassified"] {
            assert_eq!(submitted("Push it", origin), None, "{origin}");
        }
    }

    #[test]
    fn a_word_inside_another_text_is_not_the_prompt() {
        let texts = ["yes, but later".to_owned(), "say yes".to_owned()];
        assert_eq!(History::new(&texts).find(&submitted("yes", "sdk").unwrap()), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_prompt_is_found_between_any_lines(
            before in "(\\PC|\n){0,40}",
            prompt in "\\s{0,2}[a-zé<](\\PC|\r?\n){0,60}",
            after in "(\\PC|\n){0,40}",
        ) {
            let texts = [format!("{before}\n{prompt}\n{after}")];
            let history = History::new(&texts);
            prop_assert_eq!(history.find(&submitted(&prompt, "sdk").unwrap()), Some(prompt.trim()));
        }
    }
}

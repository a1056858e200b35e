//! What a conversation or a subagent is called.

use super::row::{Row, SubagentMetadata, TitleSource};

/// A longer title is cut, in characters.
const TITLE_LENGTH: usize = 80;
/// How many of the user's rows are read in full to find the first prompt.
const PROMPTS_TRIED: usize = 10;

/// The best title that a chain's rows have given so far.
#[derive(Default)]
pub struct Title {
    best: Option<(TitleSource, String)>,
    prompts_tried: usize,
}

impl Title {
    /// A later title replaces one from the same source, since a conversation can be renamed.
    pub fn add_title_row(&mut self, line: &[u8]) {
        let Some(row) = Row::parse(line) else { return };
        if let Some((source, text)) = row.title()
            && self.best.as_ref().is_none_or(|(best, _)| source >= *best)
            && let Some(title) = shortened(text)
        {
            self.best = Some((source, title));
        }
    }

    pub fn add_user_row(&mut self, line: &[u8]) {
        let has_enough = self.best.as_ref().is_some_and(|(best, _)| *best >= TitleSource::Prompt);
        if !has_enough && self.prompts_tried < PROMPTS_TRIED {
            self.prompts_tried += 1;
            self.add_title_row(line);
        }
    }

    pub fn into_text(self) -> Option<String> {
        self.best.map(|(_, title)| title)
    }
}

/// The description that a subagent was started with, or else its type.
pub fn of_subagent(metadata: &SubagentMetadata) -> Option<String> {
    [&metadata.description, &metadata.agent_type].into_iter().flatten().find_map(|it| shortened(it))
}

/// The first line that is not blank.
fn shortened(text: &str) -> Option<String> {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty())?;
    Some(match line.char_indices().nth(TITLE_LENGTH) {
        Some((end, _)) => format!("{}...", line[..end].trim_end()),
        None => line.to_owned(),
    })
}

//! Text that has left the first request, and the form in which the model reads it later.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::moments::{self, Moment, Subject};
use super::prompts::prompt;
use super::rules::{Target, TargetKind};
use super::sentence;

/// An MCP server's opening is whole sentences, up to about this many bytes.
const OPENING_BYTES: usize = 200;
/// A shorter rest would cost more with its frame than it saves.
const SHORTEST_REST: usize = 200;

pub const TAG: &str = "postponed";

/// The sentences of one text that wait for one moment, in the words that they had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Postponed {
    pub source: Source,
    pub moment: String,
    pub text: String,
    /// The first absolute path that the whole text names, for the moment's triggers.
    pub path: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Text(Target),
    /// The instructions of the MCP server whose tools spell its name so.
    Server(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(target) => target.fmt(f),
            Self::Server(name) => write!(f, "mcp:{name}"),
        }
    }
}

impl Postponed {
    /// The rest of the instructions of the server whose tools spell its name so.
    pub fn of_server(server: String, rest: &str) -> Self {
        let moment = moments::SERVER.into();
        Self { source: Source::Server(server), moment, text: rest.into(), path: None }
    }

    /// `None` if an earlier release knew the moment, and this one does not.
    pub fn moment(&self) -> Option<&'static Moment> {
        moments::all().get(&self.moment)
    }

    /// When it arrives, in words for users.
    pub fn when(&self) -> &'static str {
        self.moment().map_or("with the next prompt", |moment| &moment.when)
    }

    pub fn subject(&self) -> Subject<'_> {
        let id = match &self.source {
            Source::Text(target) => &target.id,
            Source::Server(name) => name,
        };
        Subject { id, path: self.path.as_deref() }
    }

    pub fn is_from(&self, kind: TargetKind) -> bool {
        matches!(&self.source, Source::Text(target) if target.kind == kind)
    }

    /// What the model reads when the moment has come.
    pub fn delivery(&self) -> String {
        if self.moment == moments::START {
            return self.text.clone();
        }
        let place = match &self.source {
            Source::Server(name) => format!("the instructions of the MCP server {name}"),
            Source::Text(Target { kind, id }) => match kind {
                TargetKind::Section => "your system prompt".to_owned(),
                TargetKind::Attachment => "the context that Claude Code gave you".to_owned(),
                _ => format!("the description of the {id} {}", kind.name()),
            },
        };
        let lead = prompt!("postponed/lead").replace("{1}", &place);
        format!("<{TAG} from=\"{}\">\n{lead}\n{}\n</{TAG}>", self.source, self.text)
    }
}

/// The source and the place of the first delivery in `text`. Its lead tells it from a mere mention.
pub fn find_delivery(text: &str) -> Option<(&str, Range<usize>)> {
    const OPENING: &str = "<postponed from=\"";
    const CLOSING: &str = "\n</postponed>";
    let (lead, _) = prompt!("postponed/lead").split_once("{1}")?;
    for (start, _) in text.match_indices(OPENING) {
        let (source, rest) = text[start + OPENING.len()..].split_once('"')?;
        if rest.strip_prefix(">\n").is_some_and(|body| body.starts_with(lead)) {
            let (_, after) = rest.split_once(CLOSING)?;
            return Some((source, start..text.len() - after.len()));
        }
    }
    None
}

/// Cuts an MCP server's instructions into the opening and the rest, if that is worth it.
pub fn opening_and_rest(instructions: &str) -> Option<(&str, &str)> {
    let mut end = 0;
    let mut has_prose = false;
    for sentence in sentence::split(instructions) {
        let next_end = end + instructions[end..].find(sentence.text)? + sentence.text.len();
        if has_prose && next_end > OPENING_BYTES {
            break;
        }
        has_prose |= !sentence.text.starts_with('#');
        end = next_end;
    }
    let (opening, rest) = instructions.split_at(end);
    (rest.len() >= SHORTEST_REST).then_some((opening, rest.trim()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_opening_is_whole_sentences_and_more_than_a_heading() {
        let long = format!("It flies kites {}high.", "very ".repeat(50));
        let instructions = format!("# Sky\n\n{long} Then {long}");
        let expected = (format!("# Sky\n\n{long}"), format!("Then {long}"));
        assert_eq!(opening_and_rest(&instructions), Some((&*expected.0, &*expected.1)));
        assert_eq!(opening_and_rest(&format!("{long} Land it.")), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_two_parts_lose_only_spacing(text in "([a-cé]{1,9}[ .\n#`-]{1,3}){0,120}") {
            if let Some((opening, rest)) = opening_and_rest(&text) {
                let visible = |text: &str| text.replace(char::is_whitespace, "");
                prop_assert_eq!(visible(opening) + &visible(rest), visible(&text));
            }
        }
    }
}

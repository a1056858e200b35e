//! The tokens that a replayed prompt has more or fewer, and where they stand in it.

use std::iter::Peekable;
use std::vec::IntoIter;

use crate::request::parts::PartKind;

/// Negative tokens are taken out.
#[derive(Clone, Copy, Debug)]
pub struct Resize {
    /// The first request that it holds for. One in the messages ends with the next compaction.
    pub request: usize,
    pub place: PromptPlace,
    pub tokens: f64,
}

/// There is a cache breakpoint after each of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptPlace {
    Tools,
    System,
    Messages,
}

impl PromptPlace {
    pub fn of(kind: PartKind) -> Self {
        match kind {
            PartKind::Tool => Self::Tools,
            PartKind::System => Self::System,
            _ => Self::Messages,
        }
    }
}

/// Those that hold for one request. A depth is a number of tokens into the recorded prompt.
pub(super) struct HeldResizes {
    coming: Peekable<IntoIter<Resize>>,
    tools: f64,
    system: f64,
    tools_depth: u64,
    system_depth: u64,
    /// Each depth, with the sum of all in the messages up to there.
    messages: Vec<(u64, f64)>,
}

impl HeldResizes {
    pub fn new(resizes: &[Resize], tools_depth: u64, system_depth: u64) -> Self {
        let mut resizes = resizes.to_vec();
        resizes.sort_by_key(|resize| resize.request);
        let coming = resizes.into_iter().peekable();
        Self { coming, tools: 0.0, system: 0.0, tools_depth, system_depth, messages: Vec::new() }
    }

    pub fn clear_messages(&mut self) {
        self.messages.clear();
    }

    /// `end` is how much of that request was cached.
    pub fn advance(&mut self, request: usize, end: u64) {
        let before = self.in_messages(u64::MAX);
        let mut sum = before;
        while let Some(resize) = self.coming.next_if(|resize| resize.request <= request) {
            match resize.place {
                PromptPlace::Tools => self.tools += resize.tokens,
                PromptPlace::System => self.system += resize.tokens,
                PromptPlace::Messages => sum += resize.tokens,
            }
        }
        // A rewind shortens the prompt.
        let kept = self.messages.partition_point(|(depth, _)| *depth <= end);
        if sum != before || kept < self.messages.len() {
            self.messages.truncate(kept);
            self.messages.push((end.max(1), sum));
        }
    }

    /// Those that a read of this many tokens covers.
    pub fn within(&self, depth: u64) -> f64 {
        if depth < self.tools_depth.max(1) {
            return 0.0;
        }
        let system = if depth >= self.system_depth { self.system } else { 0.0 };
        self.tools + system + self.in_messages(depth)
    }

    fn in_messages(&self, depth: u64) -> f64 {
        let covered = self.messages.partition_point(|(end, _)| *end <= depth);
        self.messages[..covered].last().map_or(0.0, |(_, sum)| *sum)
    }
}

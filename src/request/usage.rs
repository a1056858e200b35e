//! What the API billed for one reply.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
}

impl Tokens {
    pub fn written(self) -> u64 {
        self.cache_write_5m + self.cache_write_1h
    }

    /// The size of the prompt. `input` alone is only what follows the last cache breakpoint.
    pub fn prompt(self) -> u64 {
        self.input + self.cache_read + self.written()
    }

    /// The larger of each count, for two reports of one call. One of them may not split its writes.
    #[must_use]
    pub fn largest(self, other: Self) -> Self {
        let largest = self.combine(other, u64::max);
        let written = self.written().max(other.written());
        Self { cache_write_5m: written - largest.cache_write_1h, ..largest }
    }

    #[must_use]
    pub fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            input: with(self.input, other.input),
            output: with(self.output, other.output),
            cache_read: with(self.cache_read, other.cache_read),
            cache_write_5m: with(self.cache_write_5m, other.cache_write_5m),
            cache_write_1h: with(self.cache_write_1h, other.cache_write_1h),
        }
    }
}

/// All that was billed for one reply.
pub struct BilledReply {
    /// The model reads the conversation again after each advisor call. This is the last time.
    pub last_pass: Tokens,
    pub other_calls: Vec<BilledCall>,
}

#[derive(Clone, Debug)]
pub struct BilledCall {
    pub kind: CallKind,
    /// `None` for the reply's own.
    pub model: Option<String>,
    pub tokens: Tokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// An earlier pass over the conversation.
    Pass,
    Advisor,
    Compaction,
}

/// A `usage` object as the API writes it, where any field may be null. No count comes near `u32::MAX`,
/// so a larger one marks a damaged line, and sums cannot overflow.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<Writes>,
    speed: Option<Term>,
    inference_geo: Option<Term>,
    service_tier: Option<Term>,
    server_tool_use: Option<ServerTools>,
    iterations: Option<Vec<Iteration>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Term {
    Fast,
    Us,
    Batch,
    #[serde(other)]
    Ordinary,
}

/// What changes the price of every token of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    pub is_fast: bool,
    pub is_us_only: bool,
    pub is_batch: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct ServerTools {
    web_search_requests: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
struct Iteration {
    r#type: Option<IterationKind>,
    model: Option<String>,
    #[serde(flatten)]
    usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum IterationKind {
    Message,
    /// A pass by another model, after the one that was asked for had declined.
    FallbackMessage,
    AdvisorMessage,
    Compaction,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Writes {
    ephemeral_5m_input_tokens: Option<u32>,
    ephemeral_1h_input_tokens: Option<u32>,
}

impl Iteration {
    fn is_pass(&self) -> bool {
        matches!(self.r#type, Some(IterationKind::Message | IterationKind::FallbackMessage))
            && self.usage.tokens().prompt() > 0
    }

    fn call(&self, kind: CallKind) -> BilledCall {
        BilledCall { kind, model: self.model.clone(), tokens: self.usage.tokens() }
    }
}

impl Usage {
    pub fn terms(&self) -> Terms {
        Terms {
            is_fast: self.speed == Some(Term::Fast),
            is_us_only: self.inference_geo == Some(Term::Us),
            is_batch: self.service_tier == Some(Term::Batch),
        }
    }

    pub fn web_searches(&self) -> u32 {
        self.server_tool_use.and_then(|tools| tools.web_search_requests).unwrap_or(0)
    }

    /// The tokens of the last pass, whose prompt is the size of the context.
    pub fn context(&self) -> Tokens {
        self.bill().last_pass
    }

    pub fn bill(&self) -> BilledReply {
        let mut other_calls = self.passes();
        let mut last_pass = self.tokens();
        if other_calls.len() > 1
            && let Some(last) = other_calls.pop()
        {
            if self.has_fallback() {
                // The totals are those of the model that answered. Declining at once is free.
                other_calls.retain(|pass| pass.tokens.output > 0);
                last_pass = last.tokens;
            } else {
                let earlier_output: u64 = other_calls.iter().map(|pass| pass.tokens.output).sum();
                let output =
                    last.tokens.output.max(last_pass.output.saturating_sub(earlier_output));
                last_pass = Tokens { output, ..last.tokens };
            }
        } else {
            other_calls.clear();
        }
        for iteration in self.iterations() {
            match iteration.r#type {
                Some(IterationKind::AdvisorMessage) => {
                    other_calls.push(iteration.call(CallKind::Advisor))
                }
                Some(IterationKind::Compaction) => {
                    other_calls.push(iteration.call(CallKind::Compaction))
                }
                _ => {}
            }
        }
        BilledReply { last_pass, other_calls }
    }

    fn iterations(&self) -> &[Iteration] {
        self.iterations.as_deref().unwrap_or_default()
    }

    fn has_fallback(&self) -> bool {
        self.iterations().iter().any(|pass| pass.r#type == Some(IterationKind::FallbackMessage))
    }

    /// A pass that does not split its writes by lifetime gets its share of the totals' split.
    fn passes(&self) -> Vec<BilledCall> {
        let mut one_hour_left = self.tokens().cache_write_1h;
        let mut passes = Vec::new();
        for iteration in self.iterations().iter().filter(|iteration| iteration.is_pass()) {
            let mut pass = iteration.call(CallKind::Pass);
            if iteration.usage.cache_creation.is_none() {
                pass.tokens.cache_write_1h = pass.tokens.cache_write_5m.min(one_hour_left);
                pass.tokens.cache_write_5m -= pass.tokens.cache_write_1h;
            }
            one_hour_left = one_hour_left.saturating_sub(pass.tokens.cache_write_1h);
            passes.push(pass);
        }
        passes
    }

    /// The totals, which add up all passes but leave out advisors and compactions.
    pub fn tokens(&self) -> Tokens {
        let count = |count: Option<u32>| u64::from(count.unwrap_or(0));
        let writes = self.cache_creation.unwrap_or_default();
        let one_hour = count(writes.ephemeral_1h_input_tokens);
        // Old transcripts have only the sum, from when every write lasted five minutes.
        let unsplit = count(self.cache_creation_input_tokens).saturating_sub(one_hour);
        Tokens {
            input: count(self.input_tokens),
            output: count(self.output_tokens),
            cache_read: count(self.cache_read_input_tokens),
            cache_write_5m: count(writes.ephemeral_5m_input_tokens).max(unsplit),
            cache_write_1h: one_hour,
        }
    }
}

//! What the API billed for one reply.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// A `usage` object as the API writes it, where any field may be null. No count comes near `u32::MAX`,
/// so a larger one marks a damaged line, and sums cannot overflow.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Usage {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<Writes>,
    speed: Option<String>,
    inference_geo: Option<String>,
    service_tier: Option<String>,
    server_tool_use: Option<ServerTools>,
    iterations: Option<Vec<Iteration>>,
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
    r#type: Option<String>,
    model: Option<String>,
    #[serde(flatten)]
    usage: Usage,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
struct Writes {
    ephemeral_5m_input_tokens: Option<u32>,
    ephemeral_1h_input_tokens: Option<u32>,
}

impl Usage {
    pub fn terms(&self) -> Terms {
        let is = |field: &Option<String>, value| field.as_deref() == Some(value);
        Terms {
            is_fast: is(&self.speed, "fast"),
            is_us_only: is(&self.inference_geo, "us"),
            is_batch: is(&self.service_tier, "batch"),
        }
    }

    pub fn web_searches(&self) -> u32 {
        self.server_tool_use.and_then(|tools| tools.web_search_requests).unwrap_or(0)
    }

    /// The calls that the API bills on top of the totals.
    pub fn inner_calls(&self) -> Box<[(Option<String>, Tokens)]> {
        let extra = self.iterations.iter().flatten().filter(|call| {
            matches!(call.r#type.as_deref(), Some("compaction" | "advisor_message"))
        });
        extra.map(|call| (call.model.clone(), call.usage.tokens())).collect()
    }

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

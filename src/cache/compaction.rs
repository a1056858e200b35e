//! What every estimate assumes that one compaction costs.

pub const SUMMARY_TOKENS: u64 = 4000;

/// After a compaction the model looks again at what it had known.
pub const STEPS_OF_READING_AGAIN: u64 = 10;

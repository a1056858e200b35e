//! The fix for a cache miss, and for a model without a price.

use crate::cache::cause::MissCause;
use crate::policy::fix::{Fix, quoted_key};

pub fn for_miss(cause: MissCause) -> Fix {
    Fix::manual(match cause {
        MissCause::Expired => {
            "Compact or finish before a break; `trimtab advise` says whether a 1-hour lifetime would pay."
        }
        MissCause::Model => {
            "Choose the model at the start, or switch right after /clear or /compact. A subagent can use another for free."
        }
        MissCause::ModelUpgrade => {
            "An upgrade can move an alias such as `opus` to a new model. Finish a conversation first, or resume it with --model and the full id."
        }
        MissCause::Tools => {
            "Keep tool search on, and change deny rules and MCP servers between conversations."
        }
        MissCause::System => {
            "Change the system prompt, by a flag, a plugin or an upgrade, between conversations."
        }
        MissCause::Messages => {
            "Something rewrote the history: look for a hook, a plugin, a rewind or an upgrade at that time."
        }
        MissCause::Params => "Set effort, thinking and fast mode at the start of a conversation.",
        MissCause::Compaction => {
            "This is the price of compacting, which later requests earn back. /clear is cheaper when the task is done."
        }
        MissCause::Unknown => {
            "Nothing in the record explains it; `trimtab capture --live` records more."
        }
    })
}

/// A manual step, since only the user knows the amounts.
pub fn for_unpriced_model(model: &str) -> Fix {
    Fix::manual(format!(
        "Add to trimtab.toml: [prices.{}] with input, output and cache_read, in USD for a million tokens.",
        quoted_key(model)
    ))
}

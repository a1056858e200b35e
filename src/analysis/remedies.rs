//! What would avoid a cache miss, and which habit would lower each cause of a bill.

use super::vet::{Fix, Situation, first_vetted};
use crate::cache::cause::MissCause;
use crate::cache::chain::Chain;
use crate::cache::prices::Prices;
use crate::cache::spending::{CostCause, Spending, on_starting_files, paid};
use crate::host::ChainKind;
use crate::policy::change::Change;
use crate::request::prefix::Lifetime;

pub fn for_miss(cause: MissCause, situation: &Situation) -> Option<Fix> {
    let facts = &situation.facts;
    let words = match cause {
        MissCause::Expired => {
            let action = if facts.can_compact() { "Compact or finish" } else { "Finish" };
            let lifetime = match facts.lifetime(ChainKind::Main) {
                Some(Lifetime::OneHour) => "",
                _ => "; `trimtab advise` says whether another lifetime would pay",
            };
            &format!("{action} before a break{lifetime}.")
        }
        MissCause::Model => {
            "Choose the model at the start, or switch right after /clear. A subagent can use another for free."
        }
        MissCause::ModelUpgrade => {
            "An upgrade can move an alias such as `opus` to a new model. Finish a conversation first, or resume it with --model and the full id."
        }
        MissCause::Tools if facts.has_tool_search() => {
            "Change deny rules and MCP servers between conversations."
        }
        MissCause::Tools => {
            "Turn tool search on, or change deny rules and MCP servers between conversations."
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
    };
    first_vetted([Change::step(words)], situation)
}

pub struct Habit {
    /// What it could lower.
    pub spending: Spending,
    pub fix: Fix,
}

/// The dearest first. Takes the chains' bill by cause.
pub fn habits(
    causes: &[Spending],
    chains: &[Chain],
    prices: &Prices,
    situation: &Situation,
) -> Vec<Habit> {
    let has_subagents = chains.iter().any(|chain| chain.is_subagent);
    let habit_for = |one: &Spending| {
        let spending = match one.cause {
            CostCause::Instructions => on_starting_files(chains, prices),
            _ => one.clone(),
        };
        let step = Change::step(habit_words(one.cause, has_subagents)?);
        Some(Habit { spending, fix: first_vetted([step], situation)? })
    };
    let mut habits = Vec::from_iter(paid(causes).filter_map(habit_for));
    habits.retain(|habit| habit.spending.cost_usd > 0.0);
    habits.sort_by(|a, b| b.spending.cost_usd.total_cmp(&a.spending.cost_usd));
    habits
}

/// `None` for a cause that no habit changes.
fn habit_words(cause: CostCause, has_subagents: bool) -> Option<&'static str> {
    let words = match cause {
        CostCause::Start if !has_subagents => {
            "Ask for related things in one prompt: each request pays for the start again."
        }
        CostCause::Start => {
            "Start fewer subagents for small jobs: each pays for a start of its own."
        }
        CostCause::Instructions => {
            "`trimtab slim` shows them by section, and can have a part load only when it is needed."
        }
        CostCause::Listings => "Turn off the plugins and servers that a project does not need.",
        CostCause::Skills => {
            "Load a large skill in a conversation of its own, and /clear afterwards."
        }
        CostCause::Files => "Ask for only the lines that matter, and /clear between tasks.",
        CostCause::Commands => "Have commands print less, as with a quiet flag or `tail`.",
        CostCause::OtherTools => "Let a subagent read long pages and results, and report briefly.",
        CostCause::Conversation => {
            "Use /clear between tasks: each request pays for all that came before."
        }
        CostCause::Misses => {
            "Finish before a break, and keep the model and effort within a conversation."
        }
        CostCause::Output | CostCause::SideRequests | CostCause::Unattributed => return None,
    };
    Some(words)
}

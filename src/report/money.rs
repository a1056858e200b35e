//! Amounts of money, and the small print that goes with them.

use crate::cache::ledger::HostFigures;
use crate::cache::limits::WeeklyRate;
use crate::cache::prices::Prices;
use crate::policy::change::quoted_key;
use crate::request::usage::Tokens;
use crate::support::numbers::plural;

pub fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}

pub fn cost(usd: Option<f64>) -> String {
    usd.map_or("unpriced".into(), dollars)
}

pub fn share_of_week(usd: f64, rate: WeeklyRate) -> String {
    format!("about {} of a weekly limit", rate.share(usd))
}

/// What a bill takes from Claude Code's own count, one line for each point.
pub fn host_notes(figures: &HostFigures) -> Vec<String> {
    let mut notes = Vec::new();
    let unlisted = &figures.unlisted;
    if unlisted.tokens != Tokens::default() {
        notes.push(format!(
            "The bill includes {} ({}) that Claude Code counted but no reply shows, such as calls by plugins, titles and summaries.",
            plural(unlisted.tokens.prompt().saturating_add(unlisted.tokens.output), "token"),
            cost(unlisted.cost_usd)
        ));
    }
    for model in &figures.priced_models {
        let quoted = serde_json::Value::from(model.as_str());
        notes.push(format!(
            "trimtab has no price for {quoted}, so it uses the cost that Claude Code recorded."
        ));
    }
    if figures.has_guessed_price {
        notes.push(
            "Claude Code noted a model that it has no price for, so that cost may be its guess."
                .into(),
        );
    }
    notes
}

pub fn small_print(prices: &Prices, unpriced_models: &[impl AsRef<str>]) -> String {
    let mut text = format!(
        "Costs are list prices as of {}. On a subscription they are only an equivalent.\n",
        prices.date
    );
    for model in unpriced_models {
        let quoted = serde_json::Value::from(model.as_ref());
        text += &format!(
            "{quoted} is unpriced, so no sum includes it. Add to trimtab.toml: [prices.{}] with input, output and cache_read, in USD for a million tokens.\n",
            quoted_key(model.as_ref())
        );
    }
    text
}

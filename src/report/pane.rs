//! The text of the `/trimtab` pane. Its lines fit a terminal of 80 columns.

use jiff::tz::TimeZone;

use super::cache::local_time;
use super::money::{cost, dollars};
use super::table::Table;
use crate::analysis::inspect::Inspection;
use crate::analysis::pane::{Activity, KeepWarm, Pane, Past};
use crate::analysis::savings::Savings;
use crate::cache::ledger::CauseTotals;
use crate::engine::warmth::Warmth;
use crate::request::prefix::Lifetime;
use crate::support::numbers::{count, percent, plural};
use crate::support::terminal::inert;

/// A terminal of 24 rows shows only the first six lines, so the totals come before the table.
pub fn text(pane: &Pane) -> String {
    let mut lines = Vec::from_iter(activity(pane.activity).map(String::from));
    lines.push(context(pane.past.as_ref()));
    lines.extend(cache(pane));
    lines.extend(keep_warm(pane));
    if let Some(past) = &pane.past {
        lines.push(misses(&past.misses));
        lines.push(saved(&past.savings));
        if let Ok(inspection) = &past.last_request {
            lines.push(sources_table(inspection).to_string());
            lines.push("Sizes are as last sent. /context shows the listings uncut.".into());
        }
        lines.push("Costs are list prices; on a subscription, only an equivalent.".into());
    }
    inert(&lines.join("\n")).into_owned()
}

fn activity(activity: Activity) -> Option<&'static str> {
    match activity {
        Activity::On => None,
        Activity::Off => Some("TRIMTAB=off is set, so nothing new is trimmed."),
        Activity::StoodDown => Some("trimtab has stood down. `trimtab doctor` says why."),
        Activity::BeganAsStock => Some("This conversation began without trimtab, and stays stock."),
    }
}

fn context(past: Option<&Past>) -> String {
    let inspection = match past.map(|past| &past.last_request) {
        Some(Ok(inspection)) => inspection,
        Some(Err(failure)) => return format!("Context: not known ({}).", failure.message),
        None => return "Context: this conversation's transcript holds no reply yet.".into(),
    };
    let size = match inspection.billed_tokens {
        Some(billed) => plural(billed, "token"),
        None => format!("about {}", plural(inspection.total.tokens, "token")),
    };
    format!("Context: {size}, by source below. The arrow keys scroll.")
}

fn sources_table(inspection: &Inspection) -> Table {
    let total = inspection.billed_tokens.unwrap_or(0).max(inspection.total.tokens);
    let mut sources: Vec<(&str, u64)> = Vec::new();
    for group in inspection.groups().iter().filter(|group| group.weight.tokens > 0) {
        sources.push((group.kind.plural_label(), group.weight.tokens));
    }
    if total > inspection.total.tokens {
        sources.push(("not recorded", total - inspection.total.tokens));
    }
    // Two lists stand side by side, since rows are scarcer than columns.
    let (left, right) = sources.split_at(sources.len().div_ceil(2));
    let cells = |&(name, tokens): &(&str, u64)| {
        [format!("  {name}"), count(tokens), percent(tokens as f64, total as f64)]
    };
    let mut table = Table::new(&["  Source", ">~Tokens", ">Share"].repeat(2));
    for (index, source) in left.iter().enumerate() {
        table.row([cells(source), right.get(index).map(cells).unwrap_or_default()].concat());
    }
    table
}

fn cache(pane: &Pane) -> Vec<String> {
    let Some(warmth) = &pane.warmth else {
        return vec!["Cache: nothing is cached yet.".into()];
    };
    let mut lines = vec![cache_state(warmth)];
    let Some(tokens) = warmth.tokens else { return lines };
    let tokens = plural(tokens, "token");
    lines.push(match &pane.stake {
        Some(stake) if warmth.is_warm() => format!(
            "At stake: {tokens}, which cost {} warm and {} cold.",
            dollars(stake.warm_usd),
            dollars(stake.cold_usd)
        ),
        Some(stake) => {
            format!("The next message writes {tokens} again, for {}.", dollars(stake.cold_usd))
        }
        None => format!("At stake: {tokens}."),
    });
    lines
}

/// A time of day stays true while the pane is open, and a countdown would not.
fn cache_state(warmth: &Warmth) -> String {
    let state = if warmth.is_warm() {
        let time = warmth.expires.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S");
        format!("warm until {time}")
    } else {
        format!("expired since {}", local_time(warmth.expires))
    };
    let lifetime = if warmth.lifetime == Lifetime::OneHour { "1 hour" } else { "5 minutes" };
    format!("Cache: {state}. Its lifetime is {lifetime}.")
}

fn keep_warm(pane: &Pane) -> Option<String> {
    let state = match pane.keep_warm? {
        KeepWarm::On => "on",
        KeepWarm::Stopped => "stopped, as a ping failed or missed the cache",
        KeepWarm::MaybeSubscription => "paused, as this may be a subscription",
    };
    Some(format!("Keep-warm: {state}. {} so far.", plural(pane.pings, "ping")))
}

fn misses(causes: &[CauseTotals]) -> String {
    if causes.is_empty() {
        return "Misses: none.".into();
    }
    let describe = |totals: &CauseTotals| {
        format!("{} {} ({})", totals.misses, totals.cause.name(), cost(totals.cost_usd))
    };
    format!("Misses: {}.", causes.iter().map(describe).collect::<Vec<_>>().join(", "))
}

fn saved(savings: &Savings) -> String {
    let total = &savings.total;
    if !savings.unpriced_models.is_empty() {
        return "Saved: not known, since a model has no price.".into();
    }
    let bill = dollars(total.bill_usd);
    if savings.unrecorded_conversations > 0 {
        return format!("Saved: not recorded. The bill is {bill}.");
    }
    let saved = total.saved_usd();
    if saved < 0.0 {
        return format!("Saved: nothing; trimtab added {} to a bill of {bill}.", dollars(-saved));
    }
    let share = percent(saved, total.stock_bill_usd());
    format!("Saved: about {} net, or {share}. The bill is {bill}.", dollars(saved))
}

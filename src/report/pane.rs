//! The text of the `/trimtab` pane. Claude Code wraps it, and in a wide terminal the pane is a narrow
//! column, so only the table's lines must stay short.

use jiff::tz::TimeZone;

use super::cache::local_time;
use super::money::{cost, dollars};
use super::table::Table;
use crate::analysis::inspect::Inspection;
use crate::analysis::pane::{Activity, Context, Gain, KeepWarm, Pane, Past};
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
        lines.extend(hosts_count(pane, &past.savings));
        lines.extend(shares_of_week(pane, &past.savings));
        if let Context::AsLastSent(last_request) = &past.context
            && let Ok(inspection) = last_request.as_ref()
        {
            lines.push(sources_table(inspection).to_string());
            lines.push("Sizes are as last sent. /context shows the listings uncut.".into());
        }
        lines.push("Costs are list prices; on a subscription, only an equivalent.".into());
    }
    lines.push(next_step(pane));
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
    let inspection = match past.map(|past| &past.context) {
        Some(Context::AsLastSent(last_request)) => match last_request.as_ref() {
            Ok(inspection) => inspection,
            Err(failure) => return format!("Context: not known ({}).", failure.message),
        },
        Some(Context::Compacted) => {
            return "Context: compacted. The next reply tells its size.".into();
        }
        Some(Context::Rewound(tokens)) => {
            return format!("Context: {}, after a rewind.", plural(*tokens, "token"));
        }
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
    let mut table = Table::new(&["  Source", ">~Tokens", ">Share"]);
    for (name, tokens) in sources {
        table.row([format!("  {name}"), count(tokens), percent(tokens as f64, total as f64)]);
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
        KeepWarm::UnfitModel => "paused, as this model or speed takes no ping",
        KeepWarm::OldHost => "off, as this Claude Code is too old for it",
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

/// Only where the two would read differently.
fn hosts_count(pane: &Pane, savings: &Savings) -> Option<String> {
    let (theirs, ours) = (pane.host_cost_usd?, savings.total.bill_usd);
    let reason = if theirs > ours {
        "with titles and other calls that no reply shows"
    } else {
        "at its own prices, and since it last began to count"
    };
    (dollars(theirs) != dollars(ours))
        .then(|| format!("Claude Code counts {}, {reason}.", dollars(theirs)))
}

fn shares_of_week(pane: &Pane, savings: &Savings) -> Option<String> {
    let rate = pane.weekly_rate?;
    let used = rate.share(pane.host_cost_usd.unwrap_or(0.0).max(savings.total.bill_usd));
    let saved = rate.share(savings.total.saved_usd().max(0.0));
    let at_stake = pane.stake.as_ref().map(|it| format!(", {} at stake", rate.share(it.cold_usd)));
    Some(format!(
        "Of the weekly limit: about {used} used, {saved} saved{}.",
        at_stake.unwrap_or_default()
    ))
}

fn next_step(pane: &Pane) -> String {
    let Some(step) = &pane.next_step else {
        return "Next: nothing here is worth changing yet.".into();
    };
    let of_week = pane.weekly_rate.map(|rate| format!(" ({} of the week)", rate.share(step.usd)));
    let amount = dollars(step.usd) + &of_week.unwrap_or_default();
    let gain = match step.gain {
        Gain::Ahead(requests) => format!("It saves about {amount} over {requests} requests."),
        Gain::SoFar => format!("It would have saved up to {amount} here."),
        Gain::OfCause(cause) => format!("So far, {amount} went on {cause}."),
    };
    format!("Next: {} {gain}", step.fix.change().summary())
}

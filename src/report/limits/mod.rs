//! The report of `limits`: each window, by conversation and by cause.

pub(crate) mod json;
pub(crate) mod page;

use super::cache::{local_time, short_id};
use super::money::{dollars, small_print};
use super::spending::meaning;
use super::table::Table;
use crate::analysis::limits::{Absence, ConversationShare, DAYS_READ, Limits, Window};
use crate::cache::prices::Prices;
use crate::support::numbers::plural;
use crate::support::text::{start_of, wrapped};

/// The page and the JSON have them all.
const CONVERSATIONS_LISTED: usize = 10;
/// With the other columns, a table then fits 100.
const TITLE_WIDTH: usize = 46;

const UNEXPLAINED: &str = "unexplained";
const ESTIMATE: &str = "Only the percentage used and the time of the reset are Anthropic's. The rest is an estimate: \
    each rise is shared among this machine's requests by list price. What they do not explain came before the first \
    reading, or from another device or claude.ai.";

pub fn text(limits: &Limits, prices: &Prices) -> String {
    if let Some(absence) = limits.absence {
        return wrapped(&why_absent(absence));
    }
    let mut text = String::new();
    for window in &limits.windows {
        let conversations = conversations_table(window, CONVERSATIONS_LISTED, TITLE_WIDTH);
        text +=
            &format!("{}\n{}\n\n{conversations}\n\n", headline(window), outlook(window).join("\n"));
        if window.causes().next().is_some() {
            text += &format!("{}\n\n", causes_table(window));
        }
    }
    text + &wrapped(&notes(limits, prices).join("\n"))
}

fn why_absent(absence: Absence) -> String {
    let reason = match absence {
        Absence::PluginMissing => {
            "The plugin notes them, and it is not installed. Run `trimtab setup`, and start a new conversation."
        }
        Absence::TurnAwaited => {
            "The plugin notes them as each turn ends. Start a new conversation on a subscription, and send a \
             message. If none appear then, run `trimtab doctor`."
        }
        Absence::LimitsUnreported => {
            "No reply has reported a limit. An API key has none, and a gateway may not pass them on: log in with a \
             subscription to get them. `trimtab cache` shows what an API key has spent."
        }
    };
    format!(
        "There are no readings of a subscription's limits from the last {DAYS_READ} days. {reason}"
    )
}

fn points(percent: f64) -> String {
    format!("{percent:.1}%")
}

fn headline(window: &Window) -> String {
    let (name, used) = (window.kind.name(), points(window.percent_used));
    match window.resets_at.map(local_time) {
        Some(time) if window.has_reset => {
            format!("The {name} limit was reset at {time}. Before that, {used} was used.")
        }
        Some(time) => format!("The {name} limit is {used} used, and resets at {time}."),
        None => format!("The {name} limit is {used} used."),
    }
}

fn outlook(window: &Window) -> Vec<String> {
    let pace = match window.reaches_limit_at.map(local_time) {
        _ if window.has_reset => None,
        _ if window.percent_used >= 100.0 => Some("It is used up.".into()),
        Some(time) => Some(format!("The present pace would reach it at {time}.")),
        None if !window.has_pace => Some("One reading does not tell the pace.".into()),
        None => Some("The present pace would not reach it before the reset.".into()),
    };
    let rate = match window.usd_per_percent {
        Some(usd) => format!("1% has cost you about {} at list prices.", dollars(usd)),
        None => "The readings have not risen enough to say what 1% costs.".into(),
    };
    pace.into_iter().chain([rate]).collect()
}

fn conversations_table(window: &Window, listed: usize, title_width: usize) -> Table {
    let mut table = Table::new(&["Conversation", ">Of the limit", ">By subagents", ">List price"]);
    let mut add = |name: String, shares: &[ConversationShare]| {
        let sum = |figure: fn(&ConversationShare) -> f64| shares.iter().map(figure).sum();
        let by_subagents = points(sum(ConversationShare::subagents_percent));
        table.row([
            name,
            points(sum(|it| it.percent)),
            by_subagents,
            dollars(sum(|it| it.cost_usd)),
        ]);
    };
    let (named, others) = window.conversations.split_at(listed.min(window.conversations.len()));
    for share in named {
        let title = start_of(share.title.as_deref().unwrap_or_default(), title_width);
        add(format!("{} {title}", short_id(&share.session)), std::slice::from_ref(share));
    }
    if !others.is_empty() {
        add(plural(others.len(), "other conversation"), others);
    }
    table.row([UNEXPLAINED, &points(window.unexplained_percent), "", ""]);
    table
}

fn causes_table(window: &Window) -> Table {
    let mut table = Table::new(&["Cause", ">Of the limit", "What it paid for"]);
    for one in window.causes() {
        table.row([one.cause.name(), &points(window.percent_of(one.cost_usd)), meaning(one.cause)]);
    }
    table
}

fn notes(limits: &Limits, prices: &Prices) -> Vec<String> {
    let Some(read_at) = limits.read_at else {
        return Vec::from_iter(limits.absence.map(why_absent));
    };
    let mut notes =
        vec![format!("The last reading is from {}.", local_time(read_at)), ESTIMATE.into()];
    notes.extend(small_print(prices, &limits.unpriced_models).lines().map(str::to_owned));
    notes
}

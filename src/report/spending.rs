//! A bill by cause, for `cache` and `advise`.

use serde::Serialize;

use super::money::dollars;
use super::table::Table;
use crate::analysis::remedies::Habit;
use crate::cache::spending::{CostCause, Spending, paid, total};
use crate::support::numbers::percent;
use crate::support::terminal::inert;
use crate::support::text::{end_of, start_of};

/// How many things stand under a cause, unless the user asks for more.
pub const THINGS_NAMED: usize = 3;
/// With the two columns of figures, a table then fits 100 columns.
const NAME_WIDTH: usize = 70;
const NOTABLE_SHARE: f64 = 0.05;

pub fn meaning(cause: CostCause) -> &'static str {
    match cause {
        CostCause::Start => "tools, the system prompt and the first reminders",
        CostCause::Instructions => "CLAUDE.md, rules and memory",
        CostCause::Listings => "the lists of skills, agents and MCP tools",
        CostCause::Skills => "the text of the skills that were loaded",
        CostCause::Files => "files that were read, written or edited",
        CostCause::Commands => "shell commands and their output",
        CostCause::OtherTools => "searches, web pages, MCP results and subagents' reports",
        CostCause::Conversation => "prompts, earlier replies, hooks and summaries",
        CostCause::Output => "what the model wrote and thought",
        CostCause::Misses => "writing again what the cache had held",
        CostCause::SideRequests => "titles, summaries, advisors and pings",
        CostCause::Unattributed => "tokens that no row of a transcript explains",
    }
}

pub fn table(spending: &[Spending]) -> Table {
    let mut table = Table::new(&["Cause", ">Cost", ">Share", "What it paid for"]);
    for Spending { cause, cost_usd, .. } in paid(spending) {
        let share = percent(*cost_usd, total(spending));
        table.row([cause.name(), &dollars(*cost_usd), &share, meaning(*cause)]);
    }
    table
}

/// Each cause has its dearest things under it.
pub fn table_with_things(spending: &[Spending], things: usize) -> Table {
    let mut table = Table::new(&["Cause, and its dearest things", ">Cost", ">Share"]);
    let mut add_row =
        |name: String, usd: f64| table.row([name, dollars(usd), percent(usd, total(spending))]);
    for one in paid(spending) {
        add_row(one.cause.name().into(), one.cost_usd);
        for (name, usd) in one.things.iter().take(things) {
            add_row(format!("  {}", shortened(one.cause, name)), *usd);
        }
    }
    table
}

/// A path is cut at the front, since its end is what tells it from the others.
fn shortened(cause: CostCause, name: &str) -> String {
    let cut =
        if matches!(cause, CostCause::Files | CostCause::Instructions) { end_of } else { start_of };
    cut(&inert(name), NAME_WIDTH)
}

/// The dearest causes that a habit can change. It ends in a blank line, unless it is empty.
pub fn habits(habits: &[Habit], spending: &[Spending]) -> String {
    let mut text = String::new();
    for Habit { spending: one, fix } in habits {
        let share = percent(one.cost_usd, total(spending));
        text +=
            &format!("-  {}: {}, {share} of the bill\n", one.cause.name(), dollars(one.cost_usd));
        if let Some((name, usd)) = one.things.first() {
            text += &format!("   Dearest: {} ({}).\n", shortened(one.cause, name), dollars(*usd));
        }
        text += &format!("   {}\n", fix.change().summary());
    }
    if text.is_empty() {
        return text;
    }
    format!(
        "Where the money goes, and what would change that:\n\n{text}\n`trimtab cache --by cause` has the rest.\n\n"
    )
}

/// No switch cuts the user's own text, so a plan leaves it out however much it costs.
pub fn pointer_to_slim(habits: &[Habit], spending: &[Spending]) -> Option<String> {
    let files =
        habits.iter().map(|it| &it.spending).find(|it| it.cause == CostCause::Instructions)?;
    let (dearest, _) = files.things.first()?;
    (files.cost_usd >= NOTABLE_SHARE * total(spending)).then(|| {
        format!(
            "The instruction files that load at the start cost {}, {} of the bill, most of all {dearest}. Run `trimtab slim` in that project.",
            dollars(files.cost_usd),
            percent(files.cost_usd, total(spending))
        )
    })
}

#[derive(Serialize)]
pub struct CauseJson<'a> {
    name: &'static str,
    cost_usd: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    things: Vec<CostlyThingJson<'a>>,
}

#[derive(Serialize)]
struct CostlyThingJson<'a> {
    name: &'a str,
    cost_usd: f64,
}

pub fn json<'a>(spending: &'a [Spending], things: usize) -> Vec<CauseJson<'a>> {
    let thing_json = |(name, usd): &'a (String, f64)| CostlyThingJson { name, cost_usd: *usd };
    let cause_json = |one: &'a Spending| CauseJson {
        name: one.cause.name(),
        cost_usd: one.cost_usd,
        things: one.things.iter().take(things).map(thing_json).collect(),
    };
    spending.iter().map(cause_json).collect()
}

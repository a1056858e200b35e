//! What `advise` plans for a stock Claude Code on the transcripts in a folder, with each change beside
//! the plan: `cargo bench --bench plan -- FOLDER`.

use std::path::PathBuf;

use trimtab::analysis::advise::{Standing, advise};
use trimtab::analysis::vet::Situation;
use trimtab::cache::prices::Prices;
use trimtab::report::money::{cost, dollars};
use trimtab::report::table::Table;
use trimtab::sources::history::{Detail, Filter, History};
use trimtab::support::error::{Failure, Result};
use trimtab::support::numbers::percent;
use trimtab::support::terminal::print;

fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let Some(folder) = std::env::args().skip(1).find(|arg| !arg.starts_with("--")) else {
        return Err(Failure::new(
            "name a folder of transcripts: cargo bench --bench plan -- FOLDER",
        ));
    };
    let history = History::load(&[PathBuf::from(folder)], &Filter::default(), Detail::THINGS)?;
    let prices = Prices::new(&Default::default())?;
    let advice = advise(&history.chains, &prices, &Situation::default(), &[])?;
    print(&format!(
        "Recorded: {}. Replayed with no change: {}. With today's Claude Code: {}.",
        cost(advice.bill_usd),
        dollars(advice.replayed_usd),
        dollars(advice.current_usd)
    ))?;

    let mut table = Table::new(&["Change", ">Saving", ">Share", "Upper bound", "In the plan"]);
    let mut add_row = |name: &str, usd, is_upper_bound, is_planned| {
        let mark = |is_so| if is_so { "yes" } else { "" };
        let share = percent(advice.share(usd), 1.0);
        table.row([name, &dollars(usd), &share, mark(is_upper_bound), mark(is_planned)]);
    };
    for suggestion in &advice.suggestions {
        let is_planned = suggestion.standing == Standing::Planned;
        add_row(&suggestion.headline, suggestion.saving_usd, suggestion.is_upper_bound, is_planned);
    }
    add_row("The plan", advice.plan_saving_usd, advice.is_plan_upper_bound(), false);
    print(&table.to_string())
}

use std::process::ExitCode;

use super::host_args::HostArgs;
use crate::analysis::doctor::{self, Diagnosis};
use crate::report::json::print_json;
use crate::report::table::Table;
use crate::support::error::Result;
use crate::support::numbers::{count, percent};
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let place = args.host.place()?;
    let diagnosis = doctor::examine(&args.host.trial(&place)?)?;
    if args.json {
        print_json(&diagnosis)?
    } else {
        terminal::print(&describe(&diagnosis))?
    }
    Ok(ExitCode::from(u8::from(!diagnosis.ok)))
}

fn describe(diagnosis: &Diagnosis) -> String {
    let mut cuts = Table::new(&["Cut", "On the wire"]);
    for cut in &diagnosis.cuts {
        cuts.row([cut.name.as_str(), if cut.landed { "landed" } else { "not applied" }]);
    }
    let (stock, sent) = (diagnosis.stock.total, diagnosis.sent.total);
    let saving = match sent < stock {
        true => format!("{} of the stock {}", percent(sent as f64, stock as f64), count(stock)),
        false => format!("no saving on the stock {}", count(stock)),
    };
    let mut text = format!(
        "{cuts}\n\nClaude Code {}, profile {}: {} of {} cuts landed. The first request has {} bytes, {saving}.\n",
        diagnosis.host.as_deref().unwrap_or("?"),
        diagnosis.profile,
        diagnosis.cuts.iter().filter(|cut| cut.landed).count(),
        diagnosis.cuts.len(),
        count(sent),
    );
    for finding in &diagnosis.findings {
        let label = if finding.is_note { "Note" } else { "Problem" };
        text += &format!("\n{label}: {}\nRemedy: {}\n", finding.detail, finding.remedy);
    }
    text
}

//! Scripted workloads through the real host, priced with the cache model.
//! An argument picks the workloads that have it in their name, such as `long`.

#[path = "../tests/shared/clock.rs"]
mod clock;
#[path = "workloads/long_task.rs"]
mod long_task;
#[expect(dead_code, reason = "this benchmark takes no median")]
mod support;

use std::collections::VecDeque;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::{Value, json};
use trimtab::cache::prices::{Prices, Rates};
use trimtab::host::api::fake::{Billing, FakeApi, FakeReply};
use trimtab::host::{Home, Host, Launch, NEWEST, Sandbox};
use trimtab::report::table::Table;
use trimtab::request::origin::{Class, Mode};
use trimtab::request::usage::Tokens;
use trimtab::support::error::{Failure, Result};
use trimtab::support::numbers::percent;
use trimtab::support::terminal::print;

const MODEL: &str = "claude-opus-5-5";
const SECONDS_A_REQUEST: i64 = 15;
const SUBAGENT_STEPS: usize = 5;

struct Workload {
    name: &'static str,
    prompts: usize,
    steps: usize,
    subagents: usize,
}

#[derive(Default)]
struct Bill {
    tokens: Tokens,
    requests: usize,
    side_calls: usize,
    /// What `trimtab savings` says afterwards.
    reported_usd: f64,
}

fn main() -> Result<()> {
    let host = Host::resolve(NEWEST)?;
    let rates = Prices::new(&Default::default())?
        .rates(MODEL, None, 0, Default::default())
        .ok_or_else(|| Failure::new("no price"))?;
    print(&format!("{}\n\n", profiles_table(&host, rates)?))?;
    if is_picked("long task") {
        print(&format!("{}\n", long_task::table(&host, rates)?))?;
    }
    Ok(())
}

fn is_picked(workload: &str) -> bool {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    filter.is_none_or(|filter| workload.contains(&filter))
}

fn profiles_table(host: &Host, rates: Rates) -> Result<Table> {
    let mut table = Table::new(&[
        "Workload",
        "Profile",
        ">Requests",
        ">Side calls",
        ">Input cost",
        ">Saving",
        ">By savings",
    ]);
    for workload in [
        Workload { name: "20 one-shot prompts", prompts: 20, steps: 0, subagents: 0 },
        Workload { name: "40 steps, 4 subagents", prompts: 1, steps: 40, subagents: 4 },
        Workload { name: "200 steps", prompts: 1, steps: 200, subagents: 0 },
    ] {
        if !is_picked(workload.name) {
            continue;
        }
        let mut stock = None;
        for profile in ["stock", "lean", "minimal"] {
            let bill = play(host, &workload, profile)?;
            let cost = rates.cost(bill.tokens);
            let stock = *stock.get_or_insert(cost);
            let cells = [
                bill.requests.to_string(),
                bill.side_calls.to_string(),
                format!("${cost:.3}"),
                percent(stock - cost, stock),
                percent(bill.reported_usd, stock),
            ];
            table.row([workload.name.into(), profile.into()].into_iter().chain(cells));
        }
    }
    Ok(table)
}

/// Runs trimtab in the sandbox, where the only Claude Code is the pinned one.
fn trimtab(host: &Host, sandbox: &Sandbox, args: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new(support::BINARY);
    command.args(args).env_clear().envs(sandbox.environment());
    command.env("PATH", host.path().parent().unwrap_or(sandbox.root()));
    let output = command.env("TRIMTAB_MANAGED_DIR", sandbox.root().join("managed")).output()?;
    if !output.status.success() {
        return Err(Failure::new(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(output.stdout)
}

fn set_up(host: &Host, sandbox: &Sandbox, flags: &[&str]) -> Result<()> {
    trimtab(host, sandbox, &[&["setup", "--yes", "--no-measure"], flags].concat()).map(drop)
}

fn saved_as_reported(host: &Host, place: &Home) -> Result<f64> {
    let Home::Clean(sandbox) = place else { return Ok(0.0) };
    let report: Value = serde_json::from_slice(&trimtab(host, sandbox, &["savings", "--json"])?)?;
    report["saved_usd"].as_f64().ok_or_else(|| Failure::new("`savings` gave no figure"))
}

/// A command with about 3 KB of output.
fn step(number: usize) -> FakeReply {
    FakeReply::call("Bash", json!({"command": format!("seq {number}000 {number}499")}))
}

fn play(host: &Host, workload: &Workload, profile: &str) -> Result<Bill> {
    let sandbox = Sandbox::new()?;
    if profile != "stock" {
        set_up(host, &sandbox, &["--profile", profile])?;
    }
    let delegates = |number: usize| {
        workload.subagents > 0 && number % (workload.steps / workload.subagents) == 5
    };
    let mut main: VecDeque<FakeReply> = (0..workload.steps)
        .map(|n| {
            if delegates(n) {
                FakeReply::delegate(&format!("Look into part {n}."))
            } else {
                step(n + 10)
            }
        })
        .collect();
    if profile == "minimal" && workload.subagents > 0 {
        main.push_front(FakeReply::call("ToolSearch", json!({"query": "select:Agent"})));
    }

    let bill = Arc::new(Mutex::new(Bill::default()));
    let (shared, mut billing, mut subagent_requests) =
        (Arc::clone(&bill), Billing::new(SECONDS_A_REQUEST), 0);
    let api = FakeApi::answering(move |received| {
        let mut bill = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let reply = match received.class() {
            Class::Main => main.pop_front(),
            Class::Subagent => {
                subagent_requests += 1;
                (subagent_requests % (SUBAGENT_STEPS + 1) != 0)
                    .then(|| step(300 + subagent_requests))
            }
            Class::Side => {
                bill.side_calls += 1;
                Some(FakeReply::text(&format!(
                    "<summary>{}</summary>",
                    format!("Part {} is done. ", bill.side_calls).repeat(400)
                )))
            }
        };
        let (tokens, reply) =
            billing.bill(received, reply.unwrap_or_else(|| FakeReply::text("Done.")));
        (bill.tokens, bill.requests) =
            (bill.tokens.combine(tokens, u64::saturating_add), bill.requests + 1);
        reply
    })?;
    let place = Home::Clean(sandbox);
    for number in 0..workload.prompts {
        let launch =
            Launch::new(host, &place, Mode::Print).prompt(&format!("Task number {number}."));
        let launch = launch
            .args(["--model", MODEL, "--permission-mode", "default"])
            .env("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "150000");
        launch.start_offline(&api.url())?.wait_for_exit(Duration::from_secs(600))?;
    }
    let bill = std::mem::take(&mut *bill.lock().unwrap_or_else(PoisonError::into_inner));
    Ok(Bill { reported_usd: saved_as_reported(host, &place)?, ..bill })
}

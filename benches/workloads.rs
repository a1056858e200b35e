//! Three scripted workloads through the real host, priced with the cache model.

#[expect(dead_code, reason = "this benchmark takes no median")]
mod support;

use std::collections::VecDeque;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::json;
use trimtab::cache::prices::Prices;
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
}

fn main() -> Result<()> {
    let host = Host::resolve(NEWEST)?;
    let rates = Prices::new(&Default::default())?
        .rates(MODEL, None, 0, Default::default())
        .ok_or_else(|| Failure::new("no price"))?;
    let mut table =
        Table::new(&["Workload", "Profile", ">Requests", ">Side calls", ">Input cost", ">Saving"]);
    for workload in [
        Workload { name: "20 one-shot prompts", prompts: 20, steps: 0, subagents: 0 },
        Workload { name: "40 steps, 4 subagents", prompts: 1, steps: 40, subagents: 4 },
        Workload { name: "200 steps", prompts: 1, steps: 200, subagents: 0 },
    ] {
        let mut stock = None;
        for profile in ["stock", "lean", "minimal"] {
            let bill = play(&host, &workload, profile)?;
            let cost = rates.cost(bill.tokens);
            let stock = *stock.get_or_insert(cost);
            let cells = [
                bill.requests.to_string(),
                bill.side_calls.to_string(),
                format!("${cost:.3}"),
                percent(stock - cost, stock),
            ];
            table.row([workload.name.into(), profile.into()].into_iter().chain(cells));
        }
    }
    print(&table.to_string())
}

/// A command with about 3 KB of output.
fn step(number: usize) -> FakeReply {
    FakeReply::call("Bash", json!({"command": format!("seq {number}000 {number}499")}))
}

fn play(host: &Host, workload: &Workload, profile: &str) -> Result<Bill> {
    let sandbox = Sandbox::new()?;
    if profile != "stock" {
        let mut setup = Command::new(support::BINARY);
        setup
            .args(["setup", "--yes", "--no-measure", "--profile", profile])
            .env_clear()
            .envs(sandbox.environment());
        setup
            .stdout(Stdio::null())
            .status()?
            .success()
            .then_some(())
            .ok_or_else(|| Failure::new("setup failed"))?;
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
    Ok(std::mem::take(&mut *bill.lock().unwrap_or_else(PoisonError::into_inner)))
}

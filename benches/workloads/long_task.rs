//! A long task with pauses, with the ceiling and keep-warm on and off.
//!
//! A pause is a tool call that puts the plugin's clock forward, so the real plugin sends the pings.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde_json::json;
use trimtab::cache::prices::Rates;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{Billing, FakeApi, FakeReply};
use trimtab::host::{Home, Host, Launch, Sandbox};
use trimtab::report::table::Table;
use trimtab::request::origin::{Class, Mode};
use trimtab::request::usage::Tokens;
use trimtab::support::error::Result;
use trimtab::support::numbers::{count, percent};

use super::{MODEL, SECONDS_A_REQUEST, clock, set_up, step};

const STEPS: usize = 120;
/// One follows every twentieth step. The longest outlasts four pings.
const PAUSE_MINUTES: [u64; 5] = [6, 12, 40, 8, 16];
/// The clock stops this often, which is just after a ping has become due.
const STRIDE_SECONDS: u64 = 275;
/// How long it stops there, in real time.
const SECONDS_FOR_A_PING: u64 = 5;
const SUMMARY_TOKENS: u64 = 4000;
/// What a model spends on reading again after a compaction.
const EXTRA_STEPS: usize = 10;

#[derive(Clone, Copy, Default)]
struct Bill {
    tokens: Tokens,
    requests: usize,
    compactions: usize,
    pings: usize,
    largest_context: u64,
}

/// Plays the model, and bills each request.
struct Player {
    replies: VecDeque<FakeReply>,
    billing: Billing,
    clock_file: PathBuf,
    seconds_ahead: i64,
    bill: Bill,
}

pub fn table(host: &Host, rates: Rates) -> Result<Table> {
    let headings = [
        "Long task",
        ">Requests",
        ">Compactions",
        ">Pings",
        ">Largest context",
        ">Cost",
        ">Saving",
    ];
    let mut table = Table::new(&headings);
    let mut stock = None;
    for (name, groups) in [
        ("stock", None),
        ("lean", Some(&[][..])),
        ("lean, ceiling", Some(&["ceiling"])),
        ("lean, keep-warm", Some(&["keep-warm"])),
        ("lean, both", Some(&["ceiling", "keep-warm"])),
    ] {
        let bill = play(host, groups)?;
        let cost = rates.cost(bill.tokens);
        let stock = *stock.get_or_insert(cost);
        table.row([
            name.to_owned(),
            count(bill.requests),
            count(bill.compactions),
            count(bill.pings),
            count(bill.largest_context),
            format!("${cost:.2}"),
            percent(stock - cost, stock),
        ]);
    }
    Ok(table)
}

/// `groups` is `None` for stock.
fn play(host: &Host, groups: Option<&[&str]>) -> Result<Bill> {
    let sandbox = Sandbox::new()?;
    if let Some(groups) = groups {
        let flags: Vec<&str> = groups.iter().flat_map(|group| ["--with", group]).collect();
        set_up(host, &sandbox, &flags)?;
    }
    let clock_flag = clock::install(sandbox.root())?;
    let keeps_warm = groups.is_some_and(|groups| groups.contains(&"keep-warm"));
    let player = Arc::new(Mutex::new(Player {
        replies: script(if keeps_warm { SECONDS_FOR_A_PING } else { 0 }),
        billing: Billing::new(0),
        clock_file: sandbox.root().join(clock::FILE),
        seconds_ahead: 0,
        bill: Bill::default(),
    }));
    let shared = Arc::clone(&player);
    let api = FakeApi::answering(move |received| {
        shared.lock().unwrap_or_else(PoisonError::into_inner).answer(received)
    })?;
    let place = Home::Clean(sandbox);
    let launch = Launch::new(host, &place, Mode::Print).prompt("Do the long task.");
    let flags = ["--model", MODEL, "--permission-mode", "default", "--allowedTools=Bash"];
    let mut running = launch.args(flags).args([clock_flag]).start_offline(&api.url())?;
    running.wait_for_exit(Duration::from_mins(20))?;
    Ok(player.lock().unwrap_or_else(PoisonError::into_inner).bill)
}

fn script(stop_seconds: u64) -> VecDeque<FakeReply> {
    let bash = |command: String| FakeReply::call("Bash", json!({"command": command}));
    let mut replies = VecDeque::new();
    let mut pauses = PAUSE_MINUTES.into_iter();
    let mut ahead = 0;
    for number in 1..=STEPS {
        let first = 10_000 + 1500 * number;
        replies.push_back(bash(format!("seq {first} {}", first + 1299)));
        if number % 20 == 0
            && let Some(minutes) = pauses.next()
        {
            let end = ahead + 60 * minutes;
            let mut command = String::from(":");
            while ahead < end {
                ahead = end.min(ahead + STRIDE_SECONDS);
                let file = clock::FILE;
                command +=
                    &format!("; sleep {stop_seconds}; echo {ahead} >../t; mv ../t ../{file}");
            }
            replies.push_back(bash(command));
        }
    }
    replies
}

impl Player {
    fn answer(&mut self, received: &Received) -> FakeReply {
        self.catch_up_with_the_clock();
        let reply = if received.request.body()["max_tokens"] == 1 {
            self.bill.pings += 1;
            FakeReply::text("ok")
        } else if received.class() == Class::Main {
            self.bill.requests += 1;
            self.billing.wait(SECONDS_A_REQUEST);
            self.replies.pop_front().unwrap_or_else(|| FakeReply::text("Done."))
        } else {
            self.summary()
        };
        let (tokens, reply) = self.billing.bill(received, reply);
        self.bill.tokens = self.bill.tokens.combine(tokens, u64::saturating_add);
        self.bill.largest_context = self.bill.largest_context.max(tokens.prompt());
        reply
    }

    fn catch_up_with_the_clock(&mut self) {
        let text = fs_err::read_to_string(&self.clock_file).unwrap_or_default();
        let ahead = text.trim().parse().unwrap_or(self.seconds_ahead);
        self.billing.wait(ahead - self.seconds_ahead);
        self.seconds_ahead = ahead;
    }

    fn summary(&mut self) -> FakeReply {
        self.bill.compactions += 1;
        self.bill.tokens.output += SUMMARY_TOKENS;
        for number in 0..EXTRA_STEPS {
            self.replies.push_front(step(100 * self.bill.compactions + number));
        }
        FakeReply::text(&format!("<summary>{}</summary>", "A part is done. ".repeat(770)))
    }
}

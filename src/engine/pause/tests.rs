use serde_json::{Value, json};

use crate::cache::prices::Prices;
use crate::engine::record::{Record, State};
use crate::engine::{Facts, Present, step};
use crate::policy::config::Config;

/// A million tokens cost $4 to send, $0.40 to read, and $5 or $8 to write.
const PRICES: &str = "[prices]\nkite = { input = 4, output = 20, fast_multiplier = 2 }";
const ON: &str = "keep_warm = true";

/// A conversation whose last request was at second 0, with a bridge that does as it is told.
struct Pause {
    state: State,
    facts: Facts,
    event: Value,
    /// What each ping reads of its 100,000 tokens. `None` makes it fail.
    ping_reads: Option<u32>,
}

#[derive(Default)]
struct Observed {
    /// The second of each.
    pings: Vec<u64>,
    lines: Vec<(u64, String)>,
}

impl Pause {
    fn new(config: &str) -> Self {
        let config = Config::parse(&format!("{config}\n{PRICES}")).unwrap();
        let prices = Prices::new(&config.prices).unwrap();
        let present =
            Present { config: config.clone(), prices, can_ping: true, terms: Default::default() };
        let facts = Facts { present: Some(present), ..Facts::default() };
        let event = json!({
            "kind": "cache", "now": 1000, "model": "kite", "limits": [], "contextTokens": 100_000, "isBraked": false,
            "usdPerWeeklyPercent": null,
            "cache": {"expiresAt": 300_000, "ttl": "5m", "recacheTokens": 100_000},
            "step": {"model": "kite", "isFirst": false, "hasCalls": true, "cacheRead": 90_000, "commands": []},
        });
        Self {
            state: State::new(Record::begin(config, true)),
            facts,
            event,
            ping_reads: Some(90_000),
        }
    }

    fn with(mut self, pointer: &str, value: Value) -> Self {
        *self.event.pointer_mut(pointer).unwrap() = value;
        self
    }

    fn ask(&mut self, event: Value) -> Value {
        let events = vec![serde_json::from_value(event).unwrap()];
        json!(step(&mut self.state, &self.facts, events).0[0])
    }

    fn play(&mut self) -> Observed {
        let mut seen = Observed::default();
        loop {
            let now = self.event["now"].as_u64().unwrap();
            let answer = self.ask(self.event.clone());
            seen.lines.extend(answer["line"].as_str().map(|line| (now / 1000, line.into())));
            if answer["ping"].is_object() {
                assert_eq!(answer["ping"]["timeoutMs"], 29_000);
                seen.pings.push(now / 1000);
                let usage = self.ping_reads.map_or(json!({}), |read| {
                    json!({"cache_read_input_tokens": read, "cache_creation_input_tokens": 100_000 - read})
                });
                self.ask(json!({"kind": "ping", "sentAt": now, "model": "kite", "usage": usage}));
            } else if let Some(wait) = answer["waitMs"].as_u64() {
                self.event["now"] = json!(now + wait);
            } else {
                return seen;
            }
        }
    }

    /// The next gap, after a request at this second.
    fn resumed_at(self, second: u64) -> Self {
        self.with("/now", json!(second * 1000))
            .with("/cache/expiresAt", json!((second + 300) * 1000))
    }
}

fn limit(kind: &str) -> Value {
    json!([{"kind": kind, "percentUsed": 12}])
}

#[test]
fn each_gap_gets_four_pings_and_only_then_the_line() {
    let mut pause = Pause::new(ON);
    let seen = pause.play();
    assert_eq!(seen.pings, [270, 540, 810, 1080]);
    assert_eq!(seen.lines.iter().map(|line| line.0).collect::<Vec<_>>(), [1320, 1380]);
    assert_eq!(pause.resumed_at(2000).play().pings, [2270, 2540, 2810, 3080]);
}

#[test]
fn a_ping_that_fails_or_misses_is_recorded_and_is_the_last() {
    for reads in [None, Some(0), Some(15_000)] {
        let mut pause = Pause { ping_reads: reads, ..Pause::new(ON) };
        assert_eq!(pause.play().pings, [270]);
        let mut later = Pause { ping_reads: Some(90_000), ..pause.resumed_at(2000) };
        assert!(later.play().pings.is_empty());
        assert_eq!(later.state.pings().len(), 1);
    }
}

#[test]
fn these_get_no_ping() {
    assert!(Pause::new("").play().pings.is_empty());
    for (pointer, value) in [
        ("/limits", limit("five_hour")),
        ("/isBraked", json!(true)),
        ("/contextTokens", json!(19_999)),
        ("/contextTokens", Value::Null),
        ("/cache/ttl", json!("1h")),
        ("/cache/ttl", json!("2d")),
        ("/cache/expiresAt", Value::Null),
        ("/cache/recacheTokens", json!(19_999)),
        ("/cache/recacheTokens", Value::Null),
        ("/now", json!(298_000)),
        ("/model", json!("glider")),
        ("/step", Value::Null),
        ("/step/isFirst", json!(true)),
        ("/step/cacheRead", json!(15_000)),
        ("/step/commands", json!(["usage", "effort"])),
    ] {
        assert!(Pause::new(ON).with(pointer, value).play().pings.is_empty(), "{pointer}");
    }
    let changes: [fn(&mut Facts); 4] = [
        |facts| facts.is_off = true,
        |facts| facts.present = None,
        |facts| facts.present.as_mut().unwrap().config.keep_warm = None,
        |facts| facts.present.as_mut().unwrap().can_ping = false,
    ];
    for change in changes {
        let mut pause = Pause::new(ON);
        change(&mut pause.facts);
        assert!(pause.play().pings.is_empty());
    }
}

#[test]
fn these_still_get_theirs() {
    let first_reply = json!({"model": "kite", "isFirst": true, "hasCalls": false, "cacheRead": 0, "commands": []});
    for (pointer, value) in [
        ("/limits", limit("spend_limit")),
        ("/cache/recacheTokens", json!(20_000)),
        ("/model", json!("kite[1m]")),
        ("/step", first_reply),
        ("/step/commands", json!(["trimtab"])),
    ] {
        assert_eq!(Pause::new(ON).with(pointer, value).play().pings.len(), 4, "{pointer}");
    }
}

#[test]
fn the_line_comes_in_the_last_minute_and_changes_at_the_expiry() {
    let lines = |warning: (u64, &str), price: &str| {
        vec![
            (warning.0, format!("trimtab: cache ends in a minute. Reply now {}.", warning.1)),
            (
                warning.0 + 60,
                format!("trimtab: cache expired. Next message: {price}. New task? /clear."),
            ),
        ]
    };
    assert_eq!(Pause::new("").play().lines, lines((240, "for $0.04, or later for $0.50"), "$0.50"));

    let mut hour =
        Pause::new("").with("/cache/ttl", json!("1h")).with("/cache/expiresAt", json!(3_600_000));
    assert_eq!(hour.play().lines, lines((3540, "for $0.04, or later for $0.80"), "$0.80"));

    let in_tokens = lines((240, "to reuse 100,000 tokens"), "100,000 tokens");
    assert_eq!(Pause::new("").with("/limits", limit("seven_day")).play().lines, in_tokens);
    assert_eq!(Pause::new("").with("/model", json!("glider")).play().lines, in_tokens);

    let subscriber = Pause::new("").with("/limits", limit("seven_day"));
    let seen = subscriber.with("/usdPerWeeklyPercent", json!(2)).play();
    assert_eq!(seen.lines, lines((240, "to save ~0.23% of the week"), "~0.25% of the week"));

    let rewound = Pause::new("").with("/contextTokens", json!(50_000)).play();
    assert_eq!(rewound.lines, lines((240, "for $0.02, or later for $0.25"), "$0.25"));

    let mut fast = Pause::new("");
    fast.facts.present.as_mut().unwrap().terms.is_fast = true;
    assert_eq!(fast.play().lines, lines((240, "for $0.08, or later for $1.00"), "$1.00"));
}

#[test]
fn a_model_with_a_budget_for_thinking_gets_no_ping() {
    for (model, pings) in [("claude-haiku-4-5-20251001", 0), ("claude-sonnet-4-6", 4)] {
        let mut pause =
            Pause::new(ON).with("/model", json!(model)).with("/step/model", json!(model));
        assert_eq!(pause.play().pings.len(), pings, "{model}");
    }
}

#[test]
fn the_line_needs_50_000_tokens_and_can_be_turned_off() {
    let with_tokens =
        |tokens: u64| Pause::new("").with("/cache/recacheTokens", json!(tokens)).play();
    assert!(with_tokens(49_999).lines.is_empty());
    assert_eq!(with_tokens(50_000).lines.len(), 2);
    assert!(Pause::new("cache_line = false").play().lines.is_empty());
}

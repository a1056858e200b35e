//! Two invented weeks of work on a kite shop, and a stand-in for Claude Code.

use serde_json::{Value, json};

use crate::inputs::{filler, recorded, small_request, text};
use crate::invented::{PROJECT, cost_state, listing, record, reply, tool, transcript, usage};
use crate::scratch::{CONFIG, Scratch};

/// The conversation whose requests are recorded. It is the dearest.
pub const SESSION: &str = "5b1d0c3e";

const DAY: i64 = 86_400;
const MODEL: &str = "claude-sonnet-4-6";
const PACKAGES: [&str; 6] = ["basket", "checkout", "catalogue", "shipping", "returns", "reviews"];
const TRACKER_OPENING: &str = "The tracker holds the shop's tickets.";
const TITLES: [&str; 9] = [
    "Add gift cards to the basket",
    "Why is the catalogue slow?",
    "Move shipping rates to the database",
    "Write the release notes",
    "Mend the flaky returns test",
    "Upgrade the payment library",
    "Translate the reviews page",
    "Tidy the stock report",
    "Resize product photos on upload",
];

fn reminder(words: &str) -> Value {
    text(&format!("<system-reminder>\n{words}\n</system-reminder>"))
}

fn tracker_instructions() -> String {
    format!("## tracker\n{TRACKER_OPENING} Search {}first.", filler(600))
}

fn skill_listing() -> String {
    let skills = ["release-notes", "migrate", "triage", "photo-resize", "price-check"]
        .map(|name| format!("- {name}: {}", filler(900)));
    listing(&skills.join("\n"))
}

fn first_request() -> Value {
    let sizes =
        [("Bash", 6100), ("Agent", 4200), ("Read", 1900), ("Edit", 1500), ("ToolSearch", 900)];
    let servers = [
        ("mcp__warehouse__query", 7400),
        ("mcp__warehouse__tables", 3100),
        ("mcp__mail__send", 2600),
    ];
    let tools: Vec<Value> =
        sizes.iter().chain(&servers).map(|&(name, bytes)| tool(name, bytes)).collect();
    let mut request = small_request("cc_version=2.1.358.abc; cc_entrypoint=cli;", &tools);
    request["model"] = json!(MODEL);
    request["system"][1] = text(&format!("<scope>{}</scope>", filler(5200)));

    request["system"].as_array_mut().unwrap().push(text(&format!("# Memory\n{}", filler(1500))));

    let files = PACKAGES.map(|package| {
        let path = format!("/home/shop/kites/services/storefront/packages/{package}/CLAUDE.md");
        format!("Contents of {path}:\n\n{}", filler(1600))
    });
    request["messages"][0]["content"] = json!([
        text(&skill_listing()),
        reminder(&files.join("\n\n")),
        reminder(
            "Deferred tools; load with ToolSearch \"select:A,B\" before calling:\nmcp__tracker__search"
        ),
        reminder(&format!("# MCP Server Instructions\n\n## tracker\n{TRACKER_OPENING}")),
        text("Why does checkout round the total wrongly?"),
    ]);
    request
}

/// A call, and its result.
fn tool_round(step: usize) -> (&'static str, Value, Value) {
    let read = |path: &str, bytes| ("Read", json!({"file_path": path}), json!(filler(bytes)));
    let run = |command: &str, bytes| ("Bash", json!({"command": command}), json!(filler(bytes)));
    match step {
        3 => {
            let image = json!([{"type": "image", "source": {"data": "A".repeat(300_000)}}]);
            ("Read", json!({"file_path": "/kites/receipt.png"}), image)
        }
        5 => {
            let page =
                format!("{}\nRound half to even, like a zeppelin.\n{}", filler(6000), filler(6000));
            ("WebFetch", json!({"url": "https://example.com/rounding"}), json!(page))
        }
        7 => ("mcp__mail__send", json!({}), json!("Sent.")),
        9 => run("git log -p", 11_000),
        11 => {
            let input = json!({"file_path": "/kites/index.html", "content": "<body>\n<p class=\"hero\">Kites</p>\n"});
            let output = format!("\u{1b}[32mpainted\u{1b}[0m {0}gust{0}", "🪁".repeat(40) + " ");
            ("Write", input, json!(output))
        }
        _ if step.is_multiple_of(4) => run("cargo test", 4500),
        _ if step % 8 == 2 => read("/kites/checkout/src/total.rs", 12_000),
        _ => read(&format!("/kites/{}/src/lib.rs", PACKAGES[step % 6]), 1500 + 170 * step),
    }
}

/// Gives the last reply this call, and adds its result. Returns both as blocks.
fn add_round(
    rows: &mut Vec<Value>,
    step: usize,
    (name, input, content): (&str, Value, Value),
) -> (Value, Value) {
    let id = format!("call-{step}");
    let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
    let result = json!({"type": "tool_result", "tool_use_id": id, "content": content});
    rows.last_mut().unwrap()["message"]["content"] = json!([call]);
    rows.push(json!({"type": "user", "message": {"role": "user", "content": [result]}}));
    (call, result)
}

fn titled(title: &str) -> Value {
    json!({"type": "ai-title", "aiTitle": title, "cwd": "/kites"})
}

fn billed(read: u64, written: u64) -> Value {
    let mut billed = usage(read, written, "5m");
    billed["output_tokens"] = json!(420);
    billed
}

fn in_shop(mut rows: Vec<Value>) -> Vec<Value> {
    for row in &mut rows {
        row["cwd"] = json!("/kites");
    }
    rows
}

/// It misses early when its system prompt changes, and late, so at a higher cost, after a break.
fn recorded_conversation() -> Vec<Value> {
    let mut request = first_request();
    let mut seconds = 9 * DAY + 9 * 3600;
    let mut cached = 0;
    let mut rows = vec![titled("Mend the rounding in checkout")];
    for step in 0..24 {
        if step == 6 {
            let scope = format!("<scope>{}</scope>\nPrices are in euros.", filler(5200));
            request["system"][1] = text(&scope);
            cached = 0;
        } else if step == 19 {
            seconds += 1500;
            cached = 0;
        }
        let without_image = request.to_string().replace("AAAA", "").len() as u64;
        let tokens = without_image * 10 / 27 + if step > 3 { 1600 } else { 0 };
        rows.extend(recorded(
            &format!("r{step}"),
            seconds,
            &request,
            billed(cached, tokens - cached),
        ));
        cached = tokens;
        seconds += 30;

        let (call, result) = add_round(&mut rows, step, tool_round(step));
        let messages = request["messages"].as_array_mut().unwrap();
        messages.push(json!({"role": "assistant", "content": [call]}));
        messages.push(json!({"role": "user", "content": [result]}));
    }
    in_shop(rows)
}

/// Records no request. A break comes before request `pause`, counted from 0.
fn plain_conversation(title: &str, start: i64, steps: u64, pause: u64) -> Vec<Value> {
    let mut rows = vec![titled(title)];
    for step in 0..steps {
        let tokens = 18_000 + 1900 * step;
        let cached = if step == 0 || step == pause { 0 } else { tokens - 1900 };
        let seconds = start + 20 * step as i64 + if step >= pause { 900 } else { 0 };
        rows.push(reply(&format!("{start}-{step}"), seconds, billed(cached, tokens - cached)));
        let round = 12 + step as usize;
        add_round(&mut rows, round, tool_round(round));
    }
    in_shop(rows)
}

/// What the plugin is asked at the start.
fn hook_call() -> String {
    let events = [
        json!({"kind": "open"}),
        json!({"kind": "attachment", "name": "mcp_instructions_delta", "text": tracker_instructions(), "isStoredUnseen": false, "pool": [], "foreign": []}),
    ];
    let session = json!({"id": SESSION, "root": "/shop", "hostVersion": "2.1.358", "hasHistory": false, "isOff": false});
    json!({"version": trimtab::VERSION, "takesLateHooks": true, "session": session, "events": events}).to_string()
}

pub fn history() -> Scratch {
    let home = Scratch::new();
    transcript(&home, SESSION, &recorded_conversation());
    let subagent = format!("{SESSION}/subagents/agent-a8156669");
    transcript(&home, &subagent, &plain_conversation("", 9 * DAY + 9 * 3600 + 60, 14, 11)[1..]);
    let description = json!({"agentType": "Explore", "description": "Find every rounding call"});
    home.write(&format!("{PROJECT}/{subagent}.meta.json"), description.to_string());
    for (title, number) in TITLES.into_iter().zip(0u64..) {
        let day = [0, 1, 2, 3, 6, 7, 9, 10, 13][number as usize];
        let rows = plain_conversation(title, day * DAY + 14 * 3600, 9 + number * 7 % 26, 15);
        transcript(&home, &format!("{:08x}", 0x91c4_e7a2 + number * 0x0b31_7f59), &rows);
    }
    // As 0.2.0 left it, so that the page has its table of postponed texts.
    let text = json!({"source": {"server": "tracker"}, "text": "Close a ticket last."});
    record(&home, SESSION, json!({"waiting": {"texts": {"a": text}, "main": {"keys": ["a"]}}}));
    home
}

/// Adds weeks in which the same things were on offer, so that some count as never used.
pub fn add_unused_past(home: &Scratch) {
    for day in 0..6 {
        let request =
            recorded(&format!("past{day}"), -3 * day * DAY, &first_request(), billed(0, 18_000));
        let skills = json!({"type": "attachment", "attachment": {"type": "skill_listing"}, "rendered": [{"content": skill_listing()}]});
        let rows = [vec![skills], request].concat();
        transcript(home, &format!("0000000{day}"), &in_shop(rows));
    }
}

/// Three subagents of one name. The third has the dearest miss.
pub fn with_namesakes() -> Scratch {
    let home = Scratch::new();
    transcript(&home, SESSION, &plain_conversation("Look around", 0, 4, 2));
    for (number, steps) in [(1, 5), (2, 9), (3, 20)] {
        let subagent = format!("{SESSION}/subagents/agent-a{number}");
        transcript(&home, &subagent, &plain_conversation("", number, steps, steps - 2)[1..]);
        home.write(&format!("{PROJECT}/{subagent}.meta.json"), r#"{"agentType": "Explore"}"#);
    }
    home
}

/// Three conversations of the last two hours, with a reading after each.
pub fn on_a_subscription() -> Scratch {
    let home = Scratch::new();
    let began: jiff::Timestamp =
        reply("", 0, json!({}))["timestamp"].as_str().unwrap().parse().unwrap();
    let now = jiff::Timestamp::now().as_second();
    let at = |ahead: i64| jiff::Timestamp::from_second(now + ahead).unwrap();
    for (number, steps, five_hour, weekly) in
        [(0, 9, 21.0, 40.5), (1, 30, 40.0, 44.3), (2, 16, 48.0, 45.9)]
    {
        let (session, ahead) = (format!("a11ce00{number}"), 1200 * number as i64 - 3500);
        let rows = plain_conversation(TITLES[number], now + ahead - began.as_second(), steps, 99);
        transcript(&home, &session, &rows);
        let windows = json!([
            {"kind": "five_hour", "percent_used": five_hour, "resets_at": at(10_000)},
            {"kind": "seven_day", "percent_used": weekly, "resets_at": at(200_000)},
        ]);
        let entry = json!({"format": 1, "reading": {"time": at(ahead + 700), "windows": windows}});
        home.write(&format!("{PROJECT}/{session}/trimtab/events.log"), entry.to_string());
    }
    home
}

/// Adds what `cache` remarks on: calls that no reply shows, a damaged line and an unpriced model.
pub fn add_faults(home: &Scratch) {
    let own_count = cost_state(1, &[(MODEL, 123_456, 0.5)]);
    let listed = reply("listed", 5 * DAY, json!({"input_tokens": 100_000}));
    transcript(home, "c0de", &[listed, own_count]);
    let mut unpriced = reply("odd", 4 * DAY, billed(0, 7000));
    unpriced["message"]["model"] = json!("kite-1");
    home.write(
        &format!("{PROJECT}/0dd.jsonl"),
        format!("{{\"type\":\"assistant\",\"message\":{{\"usage\":\n{unpriced}\n"),
    );
}

/// With the plugin, the host at `host/claude` shortens Bash, defers Agent and drops the mail server.
pub fn with_host() -> Scratch {
    let home = Scratch::new();
    let mut stock = first_request();
    stock["tools"][0]["description"] =
        json!(format!("Runs a command.\nAt great length: {}", filler(6000)));
    let mut trimmed = stock.clone();
    stock["messages"][0]["content"][3] =
        reminder(&format!("# MCP Server Instructions\n\n{}", tracker_instructions()));
    trimmed["tools"][0]["description"] = json!("Runs a command.\nIn short.");
    trimmed["tools"]
        .as_array_mut()
        .unwrap()
        .retain(|tool| tool["name"] != "Agent" && tool["name"] != "mcp__mail__send");
    trimmed["messages"][0]["content"][2] = reminder(
        "Deferred tools; load with ToolSearch \"select:A,B\" before calling:\nmcp__tracker__search\nAgent: to delegate",
    );
    home.write("host/stock.json", stock.to_string());
    home.write("host/trimmed.json", trimmed.to_string());
    home.write("host/call.json", hook_call());
    home.write("host/debug.log", "");
    home.write("host/version", "2.1.358");
    home.link(
        "host/claude",
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/offline/snapshots/stand_in.bash"),
    );
    home.write(CONFIG, "[mcp]\ntracker = 'collapse'");
    home
}

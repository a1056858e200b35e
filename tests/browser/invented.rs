//! A made-up session in a kite shop, with sizes like those of a real one.

use trimtab::report::html::{Step, StepMiss};
use trimtab::request::parts::{Part, PartKind};

const SOURCES: &[(PartKind, &[(&str, usize)])] = &[
    (PartKind::Tool, &[("Bash", 10_840), ("Agent", 7_215), ("Grep", 3_190), ("Read", 2_630)]),
    (PartKind::Tool, &[("Edit", 1_870), ("WebFetch", 1_760), ("Write", 1_120), ("Glob", 1_045)]),
    (PartKind::Tool, &[("mcp__tracker__search", 5_420), ("mcp__tracker__create", 4_310)]),
    (PartKind::Tool, &[("mcp__warehouse__query", 3_980), ("mcp__warehouse__tables", 1_560)]),
    (
        PartKind::System,
        &[("memory", 5_260), ("tasks", 3_470), ("tone", 1_910), ("environment", 1_240)],
    ),
    (PartKind::Instructions, &[("CLAUDE.md", 8_350), ("web/CLAUDE.md", 3_120)]),
    (PartKind::Skill, &[("release", 2_480), ("migrate", 2_110), ("triage", 1_650), ("lint", 12)]),
    (PartKind::Agent, &[("reviewer", 1_390), ("explorer", 960)]),
    (PartKind::McpInstructions, &[("tracker", 1_820), ("warehouse", 740)]),
    (PartKind::Reminder, &[("open tasks", 3_360)]),
    (PartKind::History, &[("assistant", 7_930), ("tool calls", 5_470), ("user", 2_280)]),
    (PartKind::ToolResult, &[("Read", 18_620), ("Bash", 9_140), ("Grep", 4_050)]),
    (PartKind::Framing, &[("framing", 2_905)]),
];

pub fn stock_parts() -> Vec<Part> {
    let mut parts = Vec::new();
    for &(kind, sizes) in SOURCES {
        for &(name, bytes) in sizes {
            parts.push(part(kind, name, bytes, "At great length."));
        }
    }
    parts
}

/// The trimmed request has shorter tools and system sections, and no agents.
pub fn trimmed_parts() -> Vec<Part> {
    let trim = |stock: Part| match stock.kind {
        PartKind::Tool | PartKind::System => {
            Some(part(stock.kind, &stock.name, stock.bytes / 4, "In short."))
        }
        PartKind::Agent => None,
        _ => Some(stock),
    };
    stock_parts().into_iter().filter_map(trim).collect()
}

fn part(kind: PartKind, name: &str, bytes: usize, text: &str) -> Part {
    let repeats = if kind == PartKind::Reminder { 3 } else { 0 };
    Part {
        kind,
        name: name.into(),
        has_id: true,
        instalments: Vec::new(),
        items: Vec::new(),
        bytes,
        estimated_tokens: (bytes as f64 / kind.bytes_per_token()) as u64,
        server: name.split("__").nth(1).map(str::to_owned),
        description_bytes: None,
        schema_bytes: None,
        repeats,
        repeat_bytes: repeats * bytes / 4,
        text: format!("About {name}.\n{text}"),
    }
}

/// Every 23rd request misses.
pub fn steps(count: u64) -> Vec<Step> {
    let mut cached = 0;
    let step = |number: u64| {
        let miss = number.is_multiple_of(23).then(|| StepMiss {
            cause: "expired".into(),
            detail: format!("Idle for 12 minutes before request {number}."),
            tokens: cached,
            cost_usd: Some(0.21),
            remedy: "Use the one-hour cache.".into(),
        });
        let read = if miss.is_some() { 0 } else { cached };
        cached += if number == 1 { 18_000 } else { (200 + number * 7919 % 2300) * 60 / count };
        Step {
            time: format!("2026-03-02T{:02}:{:02}:00Z", number / 60 % 24, number % 60),
            model: "claude-opus".into(),
            read,
            written: cached - read,
            input: number * 613 % 900,
            output: 420,
            cost_usd: (number != 2).then_some(0.034),
            miss,
        }
    };
    (1..=count).map(step).collect()
}

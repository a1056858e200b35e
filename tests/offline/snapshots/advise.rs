//! `advise`, with every kind of suggestion.

use serde_json::{Value, json};

use super::inputs::filler;
use super::session::Session;
use crate::invented::{reply, tool, transcript, usage};

fn attachment(id: &str, content: String) -> Value {
    json!({"type": "attachment", "attachment": {"type": id, "content": content}})
}

#[test]
fn cuts() {
    let mut session = Session::new();
    let tools = [
        tool("Artifact", 30_000),
        tool("Agent", 9000),
        tool("Kite", 7000),
        tool("mcp__shop__buy", 5000),
    ];
    for conversation in 0..5 {
        let mut rows = vec![
            json!({"type": "api-request-shape", "shape": {"tools": tools}}),
            attachment("skill_listing", format!("- idle: {}", filler(6000))),
            attachment("agent_listing_delta", format!("- judge: {}", filler(4000))),
        ];
        for step in 0..10 {
            let usage = if step == 0 { usage(0, 50_000, "5m") } else { usage(50_000, 0, "5m") };
            rows.push(reply(
                &format!("{conversation}-{step}"),
                conversation * 2 * 86_400 + step,
                usage,
            ));
        }
        transcript(&session.home, &format!("c{conversation}"), &rows);
    }
    session.run_with_json("advise");
    session.run("advise --session c1");
    session.pin("advise_cuts");
}

#[test]
fn replays() {
    let mut session = Session::new();
    session.run_with_json("advise");
    transcript(&session.home, "brief", &[reply("only", 0, usage(0, 900, "5m"))]);
    session.run_with_json("advise");
    let pauses = [0, 1, 2].map(|n| reply(&format!("p{n}"), 1200 * n, usage(0, 90_000, "5m")));
    transcript(&session.home, "pauses", &pauses);
    let quick = [0, 1, 2].map(|n| reply(&format!("q{n}"), n, usage(9000 * n as u64, 9000, "1h")));
    transcript(&session.home, "pauses/subagents/agent-1", &quick);
    session.run_with_json("advise pauses");
    let step = |n: i64| reply(&n.to_string(), n, usage(3000 * n as u64, 3000, "5m"));
    transcript(&session.home, "long", &(0..300).map(step).collect::<Vec<_>>());
    session.run_with_json("advise long");
    session.pin("advise_replays");
}

//! `advise --apply` on a history that the real host wrote, judged by what the host does next.

use serde_json::{Value, json};
use trimtab::host::api::fake::{Billing, FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::Mode;

use crate::ceiling::compacts_at;
use crate::support::*;

const SETTINGS: &str = "home/.claude/settings.json";

fn advise(world: &World) -> Value {
    world.trimtab(&["advise", "--json"]).ok().json()
}

/// Nine requests, billed by the cache model. The calls need no process.
fn converse(world: &World) {
    let read = |_| FakeReply::call("Read", json!({"file_path": world.path("project/CLAUDE.md")}));
    let mut script = Script::main((0..8).map(read));
    let mut billing = Billing::new(1);
    let api = FakeApi::answering(move |received| billing.bill(received, script.reply(received)).1);
    play(
        world.launch(Mode::Print, "Look.").env("MCP_CONNECTION_NONBLOCKING", "false"),
        &api.unwrap(),
    );
}

fn next_request(world: &World) -> Request {
    world.first(|launch| launch.env("MCP_CONNECTION_NONBLOCKING", "false"))
}

#[test]
fn the_plan_cuts_a_heavy_set_up_by_a_quarter_and_is_undone() {
    let world = World::new(NEWEST);
    world.furnish();
    for number in 3..30 {
        let skill =
            format!("---\ndescription: Fly kite {number} {}.\n---\nHold on.", "high ".repeat(85));
        world.write(&format!("home/.claude/skills/kite-{number}/SKILL.md"), skill);
    }
    let settings = "{\n    \"verbose\": false\n}\n";
    world.write(SETTINGS, settings);
    world.setup(&[]);
    for _ in 0..6 {
        converse(&world);
    }
    let before = next_request(&world);
    world.trimtab(&["advise", "--apply", "--yes"]).ok();
    let after = next_request(&world);
    assert!(share(&after, &before) <= 75.0, "{}", share(&after, &before));
    assert!(reads(&after).contains("\n- kite-7\n") && reads(&after).contains("\n- Explore"));
    assert_eq!(advise(&world)["plan"]["ids"], json!([]));
    world.trimtab(&["uninstall", "--yes"]).ok();
    assert_eq!(world.read(SETTINGS), settings);
}

#[test]
fn pasted_lines_compact_where_the_advice_was_priced() {
    let world = World::new(NEWEST);
    let row = |n: u64| {
        let usage =
            json!({"cache_read_input_tokens": 3000 * n, "cache_creation_input_tokens": 3000});
        let message = json!({"id": format!("m{n}"), "model": "claude-opus-5-5", "usage": usage});
        format!("{}\n", json!({"type": "assistant", "message": message}))
    };
    world.write("home/.claude/projects/-kites/long.jsonl", (0..300).map(row).collect::<String>());
    let advice = advise(&world);
    let ceiling = &advice["suggestions"][0];
    let digits: String = ceiling["change"].as_str().unwrap().matches(char::is_numeric).collect();
    let priced: u64 = digits.parse().unwrap();
    world.write(SETTINGS, ceiling["lines"].as_str().unwrap());
    assert_eq!(compacts_at(&world, "opus", &[priced - 2000, priced + 2000]), Some(priced + 2000));
}

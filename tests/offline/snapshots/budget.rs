//! `measure` and `check`.

use serde_json::json;

use super::inputs::{rich_request, small_request};
use super::session::Session;
use crate::invented::{reply, tool, usage};

#[test]
fn measure() {
    let mut session = Session::new();
    for (day, version, read) in
        [(1, "2.1.99", 20_000), (2, "2.1.100", 70_000), (3, "2.1.100", 90_000)]
    {
        let mut row = reply("a", day * 86_400, usage(read, 5000, "1h"));
        row["version"] = json!(version);
        let damage = if day == 1 { "{\n" } else { "" };
        session.home.write(&format!("history/{day}.jsonl"), format!("{damage}{row}\n"));
    }
    session.home.write("silent.jsonl", "{\"type\":\"user\"}\n");
    session.run_with_json("measure history/1.jsonl");
    session.run("measure history/2.jsonl --max-tokens 80000");
    session.run_with_json("measure history/2.jsonl --max-tokens 100");
    session.run_with_json("measure history");
    session.given("trimtab-budget.toml", "[main]\nstart_tokens = 30_000");
    session.run_with_json("measure history");
    session.run("measure silent.jsonl");
    session.run("measure history --budget absent.toml");
    session.pin("measure");
}

#[test]
fn check() {
    let mut session = Session::new();
    let mut main = json!({"format": 1, "login": "key", "request": rich_request()});
    let subagent =
        |bytes| small_request("cc_is_subagent=true;", &[tool("Kite", bytes)]).to_string();
    session.home.write("run/0001-main.json", main.to_string());
    session.home.write("run/0002-subagent.json", subagent(100));
    session.run("check run");
    session.run_with_json("check run --init");
    session.show("trimtab-budget.toml");
    session.run_with_json("check run");
    session.run("check run/0001-main.json");
    session.run("check run --init --budget run/0001-main.json");
    session.pin("check_within");

    main["request"]["tools"][3] = tool("Kite", 3000);
    main["request"]["tools"][6] = tool("Novel", 2000);
    session.home.write("run/0001-main.json", main.to_string());
    session.home.write("run/0002-subagent.json", subagent(900));
    session.run_with_json("check run");
    let mut other =
        small_request("cc_version=2.1.400.a; cc_entrypoint=sdk-cli;", &[tool("Kite", 9)]);
    other["model"] = json!("claude-haiku-5-5");
    session
        .home
        .write("other.json", json!({"format": 1, "login": "login", "request": other}).to_string());
    session.run_with_json("check other.json");
    session.pin("check_over_and_differing");
}

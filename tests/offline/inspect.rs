//! `inspect`, `measure` and `check` on invented requests.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::invented::{listing, tool};
use crate::ran::Ran;
use crate::scratch::{BINARY, Scratch};

fn part<'a>(report: &'a Value, kind: &str, name: &str) -> &'a Value {
    let mut parts = report["parts"].as_array().unwrap().iter();
    parts
        .find(|part| part["kind"] == kind && part["name"].as_str().unwrap().ends_with(name))
        .unwrap_or_else(|| panic!("no {kind} {name}"))
}

fn request(billing: &str, tools: Vec<Value>, texts: &[&str]) -> Value {
    let messages: Vec<_> =
        texts.iter().map(|text| json!({"role": "user", "content": text})).collect();
    let system =
        json!([{"type": "text", "text": format!("x-anthropic-billing-header: {billing}")}]);
    json!({"model": "claude-opus-5-5", "system": system, "tools": tools, "messages": messages})
}

const PRINT: &str = "cc_version=2.1.302.abc; cc_entrypoint=sdk-cli;";

fn inspect(home: &Scratch, document: &Value) -> Value {
    let report = home
        .trimtab(&["inspect", &home.write("request.json", document.to_string()), "--json"])
        .ok()
        .json();
    let parts = report["parts"].as_array().unwrap().iter();
    assert_eq!(
        report["bytes"]["total"],
        parts.map(|part| part["bytes"].as_u64().unwrap()).sum::<u64>()
    );
    report
}

#[test]
fn check_names_what_an_update_added_and_both_versions() {
    let home = Scratch::new();
    let baseline =
        home.write("old.json", request(PRINT, vec![tool("Kite", 2000)], &["hi"]).to_string());
    home.trimtab(&["check", &baseline]).exits(2).says("--init");
    home.trimtab(&["check", "--init", &baseline]).ok();
    home.trimtab(&["check", &baseline]).ok().says("Within budget");

    let grown = request(
        &PRINT.replace("302", "358"),
        vec![tool("Kite", 2000), tool("Novel", 9934)],
        &["hi"],
    );
    let ran = home.trimtab(&["check", &home.write("new.json", grown.to_string())]).exits(1);
    ran.says("tool Novel").says("10,000").says("2.1.302").says("2.1.358");
    assert_eq!(part(&inspect(&home, &grown), "tool", "Novel")["remedy"], Value::Null);
}

#[test]
fn a_tool_that_needs_a_login_ranks_first_and_is_no_false_saving() {
    let home = Scratch::new();
    let with =
        request("cc_entrypoint=cli;", vec![tool("Kite", 900), tool("Artifact", 34_000)], &["hi"]);
    let with = json!({"format": 1, "login": "login", "request": with});
    let first = &inspect(&home, &with)["parts"][0];
    assert_eq!([&first["name"], &first["remedy"]], ["Artifact", "trimtab setup"]);

    home.trimtab(&["check", "--init", &home.write("with.json", with.to_string())]).ok();
    let mut without = json!({"format": 1, "login": "key", "request": request(PRINT, vec![tool("Kite", 900)], &["hi"])});
    without["request"]["model"] = json!("claude-haiku-5-5");
    let ran = home.trimtab(&["check", &home.write("without.json", without.to_string())]).ok();
    assert!(
        !ran.says("login kinds differ")
            .says("modes differ")
            .says("models differ")
            .stdout
            .contains("sav")
    );
}

#[test]
fn deferred_tools_count_apart_and_the_preamble_once() {
    let home = Scratch::new();
    let deferred = (0..30).map(|n| json!({"name": format!("D{n}"), "description": "x".repeat(2000), "defer_loading": true}));
    let report = inspect(
        &home,
        &request(
            PRINT,
            (0..3).map(|n| tool(&format!("L{n}"), 100)).chain(deferred).collect(),
            &["hi"],
        ),
    );
    assert!(
        report["loaded_tool_bytes"].as_u64() < Some(600)
            && report["deferred_tool_bytes"].as_u64() > Some(60_000)
    );
    assert!(
        report["estimated_tokens"].as_u64() < Some(600)
            && part(&report, "deferred_tool", "D7")["remedy"].is_null()
    );

    let report = inspect(
        &home,
        &request(PRINT, (0..60).map(|n| tool(&format!("mcp__a__t{n:02}"), 20)).collect(), &[]),
    );
    let each = part(&report, "tool", "t00")["estimated_tokens"].as_u64().unwrap();
    assert_eq!(report["estimated_tokens"], 60 * each + 286);
}

#[test]
fn a_shorter_skill_listing_shows_in_the_skills_and_the_total_alone() {
    let home = Scratch::new();
    let [long, short] = [5000, 700].map(|bytes| {
        inspect(
            &home,
            &request(
                PRINT,
                vec![tool("Kite", 900)],
                &[&listing(&format!("- fly: {}", "y".repeat(bytes)))],
            ),
        )
    });
    let fall =
        |size: fn(&Value) -> &Value| size(&long).as_u64().unwrap() - size(&short).as_u64().unwrap();
    assert_eq!(fall(|report| &report["bytes"]["total"]), 4300);
    assert_eq!(fall(|report| &part(report, "skill", "fly")["bytes"]), 4300);
    assert_eq!(fall(|report| &report["bytes"]["tools"]), 0);
}

#[test]
fn bytes_and_billed_tokens_are_shown_apart() {
    let home = Scratch::new();
    let usage = json!({"input_tokens": 20, "cache_read_input_tokens": 40_000});
    let report = inspect(
        &home,
        &json!({"format": 1, "usage": usage, "request": request(PRINT, vec![tool("Kite", 900)], &["hi"])}),
    );
    assert!(report["billed_tokens"] == 40_020 && report["bytes"]["total"].as_u64() < Some(1200));
    home.trimtab(&["inspect", "request.json"])
        .ok()
        .says("40,020 tokens were billed")
        .says("are estimates");
}

#[test]
fn servers_are_sized_the_unused_named_and_a_subagent_has_its_own_budget() {
    let home = Scratch::new();
    let tools = |count: usize| {
        (0..count).map(|n| tool(&format!("mcp__{}__t{n}", ["a", "b", "c"][n % 3]), 99)).collect()
    };
    let mut main = request(PRINT, tools(500), &["hi"]);
    main["messages"] = json!([
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "mcp__b__t1", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "found"}]},
    ]);
    let report = inspect(&home, &main);
    let servers = report["servers"].as_array().unwrap();
    assert!(servers.iter().all(|server| server["bytes"].as_u64() > Some(28_000)
        && (server["is_called"] == true) == (server["name"] == "b")));
    assert_eq!(servers.len(), 3);

    home.write("run/0001-main.json", main.to_string());
    home.write(
        "run/0002-subagent.json",
        request("cc_is_subagent=true;", tools(100), &["hi"]).to_string(),
    );
    home.trimtab(&["check", "--init", "run"]).ok();
    home.write(
        "run/0002-subagent.json",
        request("cc_is_subagent=true;", tools(500), &["hi"]).to_string(),
    );
    let verdict = home.trimtab(&["check", "run", "--json"]).exits(1).json();
    assert!(
        verdict["excesses"]
            .as_array()
            .unwrap()
            .iter()
            .all(|excess| excess["request"] == "subagent")
    );
}

#[test]
fn repeated_reminders_are_counted() {
    let home = Scratch::new();
    let reminder =
        format!("<system-reminder>\nYour list: {}\n</system-reminder>", "t".repeat(1950));
    let found = &inspect(&home, &request(PRINT, vec![], &[reminder.as_str(); 15]))["parts"][0];
    assert_eq!([&found["repeats"], &found["repeat_bytes"]], [14, 28_000]);

    let (same, changed) = (listing("- fly: High."), listing("- fly: Low."));
    let texts = [&same, &same, &changed, "This session is being continued.", &same];
    assert_eq!(
        part(&inspect(&home, &request(PRINT, vec![], &texts)), "reminder", "skill_listing")["repeats"],
        1
    );
}

#[test]
fn measure_adds_all_input_and_groups_by_version() {
    let home = Scratch::new();
    for (name, version, day, read) in
        [("a", "2.1.99", 1, 20_000), ("b", "2.1.100", 2, 90_000), ("c", "2.1.100", 3, 90_000)]
    {
        let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 5000, "cache_read_input_tokens": read});
        let row = json!({"type": "assistant", "version": version, "timestamp": format!("2026-12-0{day}T00:00:00Z"), "message": {"usage": usage}});
        home.write(
            &format!("history/{name}.jsonl"),
            format!("\u{feff}{{\"type\":\"user\"}}\r\n\r\n{row}\r\n"),
        );
    }
    home.trimtab(&["measure", "history/a.jsonl", "--max-tokens", "25003"]).ok().says("25,003");
    home.trimtab(&["measure", "history/a.jsonl", "--max-tokens", "25000"]).exits(1).says("3 over");
    assert_eq!(fs_err::read_dir(home.path("")).unwrap().count(), 1);

    home.write("trimtab-budget.toml", "[main]\nstart_tokens = 30_000");
    let report = home.trimtab(&["measure", "history", "--json"]).exits(1).json();
    let trend: Vec<_> = report["versions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|v| json!([v["host"], v["median"]]))
        .collect();
    assert_eq!(trend, [json!(["2.1.99", 25_003]), json!(["2.1.100", 95_003])]);
}

#[test]
fn stdin_pretty_json_and_a_bom_give_the_same_result() {
    let home = Scratch::new();
    let body = request(PRINT, vec![tool("Kite", 900)], &["café"]);
    let pretty = home.write("pretty.json", format!("\u{feff}{body:#}").replace('\n', "\r\n"));
    for args in [&["inspect", "--json"][..], &["inspect", "-", "--json"]] {
        let ran = Ran::run(
            home.command(BINARY, "").args(args).stdin(std::fs::File::open(&pretty).unwrap()),
        );
        assert_eq!(ran.ok().json()["parts"], inspect(&home, &body)["parts"]);
    }
}

#[test]
fn bad_input_is_a_clear_error() {
    let home = Scratch::new();
    for (text, words) in [
        ("{\"messages\": [\n{\"role\"".into(), "cut short: EOF while parsing an object at line 2"),
        ("{\"name\": \"kite\"}".into(), "not a Messages request"),
        ("kite".into(), "not JSON"),
        ("{\"format\": 2, \"request\": {}}".into(), "upgrade trimtab"),
        ("[".repeat(500), "recursion limit"),
    ] {
        home.trimtab(&["inspect", &home.write("bad.json", text)])
            .exits(2)
            .says("bad.json: ")
            .says(words);
    }
    fs_err::File::create(home.path("huge.json")).unwrap().set_len(129 << 20).unwrap();
    home.trimtab(&["inspect", "huge.json"]).exits(2).says("limit of 128 MiB");
}

#[test]
fn odd_blocks_are_unknown_and_escapes_and_markup_stay_text() {
    let home = Scratch::new();
    let name = "\u{1b}]0;owned\u{7}\u{9b}2J</script><img src=x>";
    let mut body = request(PRINT, vec![tool(name, 9), json!(7)], &[name]);
    body["system"] = json!("Something new.");
    body["messages"]
        .as_array_mut()
        .unwrap()
        .extend([json!(null), json!({"role": "user", "content": [{"type": "hologram"}]})]);
    assert_eq!(part(&inspect(&home, &body), "unknown", "unknown")["bytes"], 1 + 14 + 4 + 19);
    for json in [&[][..], &["--json"]] {
        let args = [&["inspect", "request.json", "--html", "page.html"], json].concat();
        let ran = Ran::run(home.command(BINARY, "").env("CLICOLOR_FORCE", "1").args(args))
            .ok()
            .says("owned");
        assert!(!ran.stdout.contains(|c: char| c.is_control() && c != '\n'));
    }
    assert!(!home.read("page.html").contains("<img src=x>"));
    #[cfg(unix)]
    assert_eq!(
        fs_err::metadata(home.path("page.html")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

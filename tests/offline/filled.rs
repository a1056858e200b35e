//! What filled the context: `inspect` by file, command and URL, with its costs and its hints.

use serde_json::{Value, json};
use trimtab::policy::config::Config;

use crate::advise::{attachment, history};
use crate::invented::{listing, tool, transcript, usage};
use crate::ran::assert_near;
use crate::scratch::{CONFIG, SETUP, Scratch};
use crate::snapshots::inputs::{filler, message, recorded, text};

/// USD for one token on the model of these tests.
const READ: f64 = 0.3e-6;
const WRITE: f64 = 3.75e-6;

/// A conversation that grows by one tool round at a time.
struct Talk {
    request: Value,
    rows: Vec<Value>,
    calls: usize,
}

impl Talk {
    fn new(tools: &[Value]) -> Self {
        let messages = [message("user", "Why?")];
        let request = json!({"model": "claude-sonnet-4-6", "system": [text("Kites.")], "tools": tools, "messages": messages});
        Self { request, rows: Vec::new(), calls: 0 }
    }

    fn messages(&mut self) -> &mut Vec<Value> {
        self.request["messages"].as_array_mut().unwrap()
    }

    fn call(&mut self, name: &str, input: Value, result: impl Into<Value>) -> &mut Self {
        self.calls += 1;
        let id = format!("call-{}", self.calls);
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": result.into()});
        self.messages().push(json!({"role": "assistant", "content": [call]}));
        self.messages().push(json!({"role": "user", "content": [result]}));
        self
    }

    fn read(&mut self, path: &str, bytes: usize) -> &mut Self {
        self.call("Read", json!({"file_path": path}), filler(bytes))
    }

    fn send(&mut self, read: u64, written: u64) -> &mut Self {
        let number = self.rows.len();
        let billed = usage(read, written, "5m");
        self.rows.extend(recorded(&format!("r{number}"), number as i64, &self.request, billed));
        self
    }

    fn inspect(&self, home: &Scratch, args: &[&str]) -> Value {
        transcript(home, "talk", &self.rows);
        home.trimtab(&[&["inspect", "talk", "--json"], args].concat()).ok().json()
    }

    fn inspect_body(&self, home: &Scratch) -> Value {
        home.write("body.json", self.request.to_string());
        home.trimtab(&["inspect", "body.json", "--json"]).ok().json()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
fn item<'a>(report: &'a Value, kind: &str, name: &str) -> &'a Value {
    let parts = list(&report["parts"]).iter().filter(|part| part["kind"] == kind);
    let mut items = parts.flat_map(|part| list(&part["items"]));
    items.find(|item| item["name"] == name).unwrap_or_else(|| panic!("no {name} in {report:#}"))
}

#[track_caller]
fn assert_cost_of_each_token(item: &Value, usd: f64) {
    assert_near(&item["cost_usd"], item["estimated_tokens"].as_f64().unwrap() * usd);
}

fn remedies(report: &Value) -> String {
    let all = ["largest", "unused", "parts"].into_iter().flat_map(|key| list(&report[key]));
    all.filter_map(|entry| entry["remedy"].as_str()).collect::<Vec<_>>().join("\n")
}

#[test]
fn results_go_by_file_command_or_url() {
    let image = json!([{"type": "image", "source": {"data": filler(90_000)}}]);
    let mut talk = Talk::new(&[]);
    talk.read("/k/a.rs", 3000).read("/k/b.rs", 500).read("/k/a.rs", 2000);
    talk.call(
        "Bash",
        json!({"description": "Test", "command": "cargo test \\\n  --all"}),
        filler(700),
    );
    talk.call("WebFetch", json!({"prompt": "Wind?", "url": "https://wind.example/"}), filler(600));
    talk.call("Grep", json!({"path": "/k", "pattern": "tail"}), filler(400));
    talk.call("Read", json!({"file_path": "/k/kite.png"}), image);
    talk.call("Write", json!({"file_path": "/k/c.rs", "content": filler(9000)}), "Written.");
    let report = talk.inspect_body(&Scratch::new());

    for (name, kind, calls, bytes) in [
        ("/k/a.rs", "file", 2, 5000),
        ("/k/b.rs", "file", 1, 500),
        ("cargo test \\ --all", "command", 1, 700),
        ("https://wind.example/", "url", 1, 600),
        ("tail", "search", 1, 400),
    ] {
        let found = item(&report, "tool_result", name);
        assert_eq!(
            json!([found["kind"], found["calls"], found["bytes"]]),
            json!([kind, calls, bytes])
        );
    }
    assert_eq!(item(&report, "image", "/k/kite.png")["estimated_tokens"], 1600);
    let names: Vec<&Value> = list(&report["largest"]).iter().map(|thing| &thing["name"]).collect();
    assert_eq!(
        names[..3],
        ["the input of Write /k/c.rs", "Read /k/a.rs (2 times)", "Read /k/kite.png"]
    );
}

#[test]
fn a_file_that_was_mentioned_goes_by_its_path() {
    let reminder = |words: &str| text(&format!("<system-reminder>\n{words}\n</system-reminder>"));
    let mut blocks = Vec::new();
    for (path, bytes) in [("/k/a.md", 4000), ("/k/b.md", 2000)] {
        let input = json!({"file_path": path});
        blocks.push(reminder(&format!(
            "Called the Read {} {input}",
            "tool with the following input:"
        )));
        blocks.push(reminder(&format!("Result of calling the Read tool:\n{}", filler(bytes))));
    }
    let mut talk = Talk::new(&[]);
    talk.messages()[0]["content"] = blocks.into();
    let report = talk.inspect_body(&Scratch::new());
    let bytes = |path| item(&report, "tool_result", path)["bytes"].as_u64().unwrap();
    assert_eq!(bytes("/k/a.md") - bytes("/k/b.md"), 2000);
}

#[test]
fn each_file_costs_one_write_and_a_read_for_each_later_request() {
    let home = Scratch::new();
    let mut talk = Talk::new(&[tool("Read", 2700)]);
    talk.send(0, 1300);
    talk.read("/k/early.rs", 25_300).send(1300, 10_100);
    talk.read("/k/small.rs", 250).send(11_400, 200);
    talk.read("/k/late.rs", 25_300).send(11_600, 10_100);
    let report = talk.inspect(&home, &[]);

    let bill = 21_700.0 * WRITE + 24_300.0 * READ;
    assert_near(&report["bill"]["cost_usd"], bill);
    let early = item(&report, "tool_result", "/k/early.rs");
    assert_cost_of_each_token(early, WRITE + 2.0 * READ);
    assert_cost_of_each_token(item(&report, "tool_result", "/k/late.rs"), WRITE);
    assert_near(&early["share_of_bill"], early["cost_usd"].as_f64().unwrap() / bill);
    let read_tool = list(&report["parts"]).iter().find(|part| part["kind"] == "tool").unwrap();
    assert!(
        (read_tool["cost_usd"].as_f64().unwrap() / (1000.0 * (WRITE + 3.0 * READ)) - 1.0).abs()
            < 0.05
    );

    let earlier = talk.inspect(&home, &["--request", "2"]);
    assert_near(&earlier["bill"]["cost_usd"], 11_400.0 * WRITE + 1300.0 * READ);
}

#[test]
fn a_miss_charges_a_file_again_and_subagents_count_in_the_bill() {
    let home = Scratch::new();
    let mut talk = Talk::new(&[]);
    talk.send(0, 10);
    talk.read("/k/a.rs", 25_300).send(10, 10_050);
    talk.read("/k/b.rs", 250).send(0, 10_200);
    let helper = crate::invented::reply("helper", 1, usage(0, 50_000, "5m"));
    transcript(&home, "talk/subagents/agent-1", &[helper]);
    let report = talk.inspect(&home, &[]);
    assert_cost_of_each_token(item(&report, "tool_result", "/k/a.rs"), 2.0 * WRITE);
    assert_near(&report["bill"]["cost_usd"], 70_260.0 * WRITE + 10.0 * READ);
}

#[test]
fn what_came_with_a_compaction_costs_only_from_then_on() {
    let mut talk = Talk::new(&[]);
    talk.send(0, 10);
    talk.read("/k/old.rs", 250_000).send(10, 100_000);
    talk.read("/k/kept.rs", 250).send(100_010, 100);
    talk.messages().splice(
        ..3,
        [message("user", &format!("This session is being continued. {}", filler(9000)))],
    );
    talk.send(0, 3100);
    talk.read("/k/new.rs", 250).send(3100, 130);
    let report = talk.inspect(&Scratch::new(), &[]);
    let summary = list(&report["parts"]).iter().find(|part| part["name"] == "user").unwrap();
    assert_cost_of_each_token(summary, WRITE + READ);
}

#[test]
fn a_file_is_charged_for_the_requests_that_the_user_went_back_on() {
    let mut talk = Talk::new(&[]);
    talk.send(0, 10);
    talk.read("/k/a.rs", 25_300).send(10, 10_050);
    talk.read("/k/dropped.rs", 25_300).send(10_060, 10_050);
    talk.messages().truncate(3);
    talk.read("/k/b.rs", 250).send(10_060, 130);
    let report = talk.inspect(&Scratch::new(), &[]);
    assert_cost_of_each_token(item(&report, "tool_result", "/k/a.rs"), WRITE + 2.0 * READ);
}

#[test]
fn the_parts_never_cost_more_than_the_bill() {
    let mut talk = Talk::new(&[tool("Read", 90_000)]);
    talk.send(0, 100);
    talk.read("/k/a.rs", 50).send(100, 100);
    talk.read("/k/b.rs", 50).send(200, 50_000);
    let report = talk.inspect(&Scratch::new(), &[]);
    let shares = list(&report["parts"]).iter().map(|part| part["share_of_bill"].as_f64().unwrap());
    assert!((0.9..1.001).contains(&shares.sum::<f64>()));
}

#[test]
fn the_summary_is_short_and_the_table_is_behind_a_flag() {
    let home = Scratch::new();
    let mut talk = Talk::new(&[tool("Read", 2000)]);
    talk.read("/home/ada/work/kites/packages/frame/src/very/deep/huge.rs", 60_000);
    for number in 0..200 {
        talk.read(&format!("/k/small-{number}.rs"), 1000);
    }
    let report = talk.inspect_body(&home);
    assert_eq!(report["largest"][0]["name"], "200 other Read results");
    for thing in list(&report["largest"]) {
        assert!(thing["remedy"].is_string() != thing["why_kept"].is_string(), "{thing}");
    }
    let summary = home.trimtab(&["inspect", "body.json"]).ok().says("Read …").says("deep/huge.rs");
    assert!(summary.stdout.lines().count() < 20 && !summary.stdout.contains("small-7"));
    home.trimtab(&["inspect", "body.json", "--all"]).ok().says("/k/small-7.rs");
}

/// 30 skills of which one is used, and three servers of which one is called.
fn well_furnished() -> Talk {
    let mut talk = Talk::new(&[
        tool("ToolSearch", 50),
        tool("Workflow", 3000),
        tool("mcp__shop__buy", 600),
        tool("mcp__shop__sell", 600),
    ]);
    let skills: Vec<String> = (0..30).map(|n| format!("- skill-{n:02}: {}", filler(440))).collect();
    let names = |server: &str, count| {
        (0..count).map(|n| format!("\nmcp__{server}__tool_number_{n}")).collect::<String>()
    };
    let deferred = format!(
        "<system-reminder>\nDeferred tools; load with ToolSearch \"select:A,B\" before calling:{}{}\n</system-reminder>",
        names("wind", 80),
        names("attic", 5)
    );
    talk.messages()[0]["content"] = json!([text(&listing(&skills.join("\n"))), text(&deferred)]);
    talk.call("mcp__wind__tool_number_1", json!({}), "Gusty.");
    talk.call("Skill", json!({"skill": "skill-07"}), "Loaded.");
    talk
}

/// Its user has carried all that for over a week, and used no more of it.
fn home_with_history() -> Scratch {
    let home = Scratch::new();
    let request = well_furnished().request;
    let texts = |index: usize| request["messages"][0]["content"][index]["text"].as_str().unwrap();
    let opening = [
        json!({"type": "api-request-shape", "shape": {"tools": request["tools"]}}),
        attachment("skill_listing", texts(0)),
        attachment("deferred_tools_delta", texts(1)),
    ];
    history(&home, &opening, &text("ok"));
    home
}

#[test]
fn hints_are_for_groups_and_for_what_is_unused() {
    let home = home_with_history();
    home.succeeds(SETUP);
    let report = well_furnished().inspect_body(&home);
    let skills = &report["largest"][0];
    assert_eq!(skills["name"], "29 skills, never used");
    assert_eq!(Config::parse(skills["remedy"].as_str().unwrap()).unwrap().skills.len(), 29);
    let remedies = remedies(&report);
    assert!(
        remedies.contains(r#""mcp__shop__*" = "defer""#)
            && remedies.contains(r#""mcp__attic__*" = "hide""#)
    );
    for unwanted in ["wind", "skill-07", "trimtab setup"] {
        assert!(!remedies.contains(unwanted), "{unwanted} in {remedies}");
    }
    let summary = home.trimtab(&["inspect", "body.json"]).ok();
    summary.says("shop, never used").says("attic, never used").says("What you give up");
}

#[test]
fn setup_is_proposed_only_where_it_is_missing() {
    assert!(remedies(&well_furnished().inspect_body(&Scratch::new())).contains("trimtab setup"));

    let from_marketplace = Scratch::new();
    from_marketplace
        .write(".claude/settings.json", r#"{"enabledPlugins": {"trimtab@shop": true}}"#);
    assert!(!remedies(&well_furnished().inspect_body(&from_marketplace)).contains("trimtab setup"));

    let mut trimmed_elsewhere = well_furnished();
    trimmed_elsewhere.request["system"][0] = text("<scope>Kites.</scope>");
    assert!(!remedies(&trimmed_elsewhere.inspect_body(&Scratch::new())).contains("trimtab setup"));
}

#[test]
fn a_rule_that_the_user_has_is_not_proposed_again_and_a_bad_config_is_a_note() {
    let home = home_with_history();
    home.write(CONFIG, "[tools]\n'mcp__shop__*' = 'defer'\n[skills]\n'skill-1*' = 'collapse'");
    let remedies = remedies(&well_furnished().inspect_body(&home));
    assert!(
        !remedies.contains("mcp__shop")
            && !remedies.contains("skill-12")
            && remedies.contains("skill-22")
    );

    home.write(CONFIG, "profile = 'tiny'");
    home.trimtab(&["inspect", "body.json"]).ok().says("rules and prices were left out");
}

#[test]
fn a_server_that_only_a_subagent_called_is_in_use() {
    let home = home_with_history();
    let mut talk = well_furnished();
    talk.send(0, 9000);
    let mut helper = crate::invented::reply("helper", 1, usage(0, 500, "5m"));
    helper["message"]["content"] =
        json!([{"type": "tool_use", "id": "1", "name": "mcp__shop__buy", "input": {}}]);
    transcript(&home, "talk/subagents/agent-1", &[helper]);
    assert!(!remedies(&talk.inspect(&home, &[])).contains("mcp__shop"));
}

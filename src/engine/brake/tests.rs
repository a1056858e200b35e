use serde_json::{Value, json};

use crate::engine::record::{Record, State};
use crate::engine::{Facts, step};
use crate::policy::config::Config;

fn ask(config: &str, event: Value) -> Value {
    let mut state = State::new(Record::begin(Config::default(), true));
    let facts = Facts { config: Config::parse(config).ok(), ..Facts::default() };
    json!(step(&mut state, &facts, vec![serde_json::from_value(event).unwrap()]).0[0])
}

#[test]
fn the_question_says_what_was_spent_on_what_and_how_the_limits_stand() {
    let event = json!({
        "kind": "brake", "spentUsd": 10.5, "allowanceUsd": 7, "otherAgents": 4, "wakeUps": 3, "hasGoneOn": false,
        "subagents": [
            {"description": "Count", "model": "kite", "spentUsd": 2},
            {"description": "Fly\u{1b}[2J", "model": "glider", "spentUsd": 6},
        ],
        "limits": [
            {"kind": "five_hour", "percentUsed": 62.5},
            {"kind": "seven_day", "percentUsed": 31},
            {"kind": "spend_limit", "percentUsed": 9},
        ],
    });
    let answer = &ask("brake_usd = 10", event.clone())["question"];
    let question = "This conversation has spent $10.50 at list prices since you last typed: \
        $8.00 on 2 subagents, and $2.50 in the main conversation and 4 other agents, over 3 scheduled wake-ups. \
        The dearest is \"Fly [2J\" on glider, at $6.00. \
        You have used 62.5% of the 5-hour limit and 31% of the weekly limit. Go on?";
    assert_eq!([&answer["text"], &answer["goOn"]], [question, "Go on for another $10.00"]);
    assert_eq!(ask("", event.clone()), json!({"allowanceUsd": null, "question": null}));
    assert_eq!(
        ask("brake_usd = 50", event.clone()),
        json!({"allowanceUsd": 50.0, "question": null})
    );
    assert_eq!(ask("brake_ussd = 1", event)["question"]["goOn"], "Go on for another $7.00");
}

#[test]
fn only_a_yes_or_a_question_that_cannot_be_asked_lets_the_work_go_on() {
    let stop_text = |reply: Option<&str>, error: Option<&str>, waited_ms: u32| {
        let event =
            json!({"kind": "verdict", "reply": reply, "error": error, "waitedMs": waited_ms});
        ask("", event)["stopText"].as_str().map(str::to_owned)
    };
    assert_eq!(stop_text(Some("Go on for another $10.00"), None, 5), None);
    assert_eq!(stop_text(Some(" go on "), None, 5), None);
    assert_eq!(stop_text(None, Some("has been denied"), 5), None);

    assert!(stop_text(Some("Stop"), None, 5).unwrap().contains("The user stopped"));
    assert!(stop_text(Some("Go on with tests only"), None, 5).unwrap().contains("tests only"));
    assert!(stop_text(None, Some("The question was dismissed"), 5).is_some());
    assert!(stop_text(None, Some("timed out"), 60_000).is_some());
}

//! `limits` and the brake's keys, on invented files.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::invented::{PROJECT, reply, transcript, with};
use crate::scratch::{CONFIG, SETUP, Scratch};

fn log(session: &str) -> String {
    format!("{PROJECT}/{session}/trimtab/events.log")
}

/// Three conversations that ended two hours before `now`, and 12 points from before and from elsewhere.
/// A dollar uses two points of the 5-hour limit.
pub fn morning(home: &Scratch, now: Timestamp) {
    let at = |minute: i64| now + SignedDuration::from_mins(minute - 180);
    home.write(CONFIG, "[prices.claude-sonnet-4-6]\ninput = 10\noutput = 100");
    let mut percent = 4.0;
    let mut minute = 0;
    for (session, title, turns) in [
        ("3fa1c2d0", "Mend the tail", 3),
        ("9b07e4aa", "Port the reel", 9),
        ("c51d77e2", "Tidy the docs", 2),
    ] {
        let mut rows = vec![json!({"type": "ai-title", "aiTitle": title})];
        let mut lines = String::new();
        for turn in 0..turns {
            minute += 4;
            percent += if minute == 24 { 3.0 + 8.0 } else { 3.0 };
            let usage = json!({"input_tokens": 30_000, "output_tokens": 12_000});
            let mut row = with(
                reply(&format!("{session}{turn}"), 0, usage),
                json!({"timestamp": at(minute)}),
            );
            row["message"]["model"] = json!("claude-sonnet-4-6");
            rows.push(row);
            let windows =
                json!([{"kind": "five_hour", "percent_used": percent, "resets_at": at(290)}]);
            lines += &format!(
                "{}\n",
                json!({"format": 1, "reading": {"time": at(minute + 1), "windows": windows}})
            );
        }
        transcript(home, session, &rows);
        home.write(&log(session), lines);
    }
}

fn shares(home: &Scratch) -> Vec<f64> {
    let report: Value = serde_json::from_str(&home.succeeds("limits --json").0).unwrap();
    let window = &report["windows"][0];
    let conversations = window["conversations"].as_array().unwrap().iter().map(|it| &it["percent"]);
    conversations
        .chain([&window["unexplained_percent"]])
        .map(|it| it.as_f64().unwrap().round())
        .collect()
}

#[test]
fn a_log_as_it_may_be_left_gives_the_same_shares_and_a_newer_one_a_warning() {
    let home = Scratch::new();
    morning(&home, Timestamp::now());
    assert_eq!(shares(&home), [27.0, 9.0, 6.0, 12.0]);

    let file = log("9b07e4aa");
    let lines = home.read(&file).replace('\n', "\r\n\r\n");
    home.write(&file, format!("\u{feff}{lines}{{\"format\":1,\"read"));
    assert_eq!(shares(&home), [27.0, 9.0, 6.0, 12.0]);

    home.write(&file, r#"{"format": 2}"#);
    assert!(home.succeeds("limits").0.contains("events.log: format 2"));
}

#[test]
fn requests_on_an_api_key_get_no_share() {
    let home = Scratch::new();
    let now = Timestamp::now();
    morning(&home, now);
    let time = now - SignedDuration::from_mins(170);
    let usage = json!({"input_tokens": 900_000});
    transcript(&home, "aaaa", &[with(reply("keyed", 0, usage), json!({"timestamp": time}))]);
    home.write(
        &log("aaaa"),
        json!({"format": 1, "reading": {"time": time, "windows": []}}).to_string(),
    );
    assert_eq!(shares(&home), [27.0, 9.0, 6.0, 12.0]);
}

#[test]
fn a_window_that_is_over_says_so() {
    let home = Scratch::new();
    morning(&home, Timestamp::now() - SignedDuration::from_hours(9));
    assert!(home.succeeds("limits").0.contains("Before that, 54.0% was used."));
}

#[test]
fn the_brake_goes_on_and_off_around_an_amount_that_the_user_typed() {
    let home = Scratch::new();
    let config_after = |flags: &str| {
        home.succeeds(&format!("{SETUP} {flags}"));
        home.read(CONFIG)
    };
    home.write(CONFIG, "# Mine\r\n");
    assert_eq!(config_after("--with brake"), "brake_usd = 10\r\n# Mine\r\n");
    assert_eq!(config_after("--without brake"), "# Mine\r\n");

    home.write(CONFIG, "brake_usd = 2.5\n");
    assert_eq!(config_after("--with brake"), "brake_usd = 2.5\n");
    assert_eq!(config_after("--without brake"), "brake = false\nbrake_usd = 2.5\n");
    assert_eq!(config_after(""), "brake = false\nbrake_usd = 2.5\n");
    assert_eq!(config_after("--with brake"), "brake_usd = 2.5\n");

    home.write(CONFIG, "");
    assert_eq!(config_after(""), "");
}

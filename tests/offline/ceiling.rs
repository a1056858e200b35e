//! What `setup --with ceiling` writes. `tests/wire/ceiling.rs` shows what Claude Code makes of it.

use serde_json::{Value, json};

use crate::scratch::{CONFIG, SETTINGS, SETUP, Scratch, UNINSTALL};

const WITH_CEILING: &str = "setup --yes --no-measure --with ceiling";

fn settings(home: &Scratch) -> Value {
    serde_json::from_str(&home.read(SETTINGS)).unwrap()
}

#[test]
fn the_window_follows_the_config_and_goes_with_the_group() {
    let home = Scratch::new();
    let theirs = r#"{"modelSettings": {"claude-opus-4-5": {"autoCompactWindow": 120000}}}"#;
    home.write(SETTINGS, theirs);
    home.succeeds(WITH_CEILING).says("the model forgets");
    assert_eq!(settings(&home)["autoCompactWindow"], 233_000);
    assert_eq!(settings(&home)["modelSettings"]["claude-opus-4-5"]["autoCompactWindow"], 120_000);
    home.changes_nothing(SETUP);

    home.write(CONFIG, "ceiling = 150_000");
    home.succeeds(SETUP);
    assert_eq!(settings(&home)["autoCompactWindow"], 183_000);
    home.succeeds("setup --yes --no-measure --without ceiling");
    assert_eq!(home.read(SETTINGS), theirs);
    home.succeeds(WITH_CEILING);
    home.succeeds(UNINSTALL);
    assert_eq!([home.read(SETTINGS), home.read(CONFIG)], [theirs, "ceiling = 150_000"]);
}

#[test]
fn a_window_of_the_users_own_stands() {
    let home = Scratch::new();
    home.write(SETTINGS, r#"{"autoCompactWindow": 500000}"#);
    home.succeeds(WITH_CEILING).says("keeping your autoCompactWindow = 500000");
    assert_eq!(settings(&home), json!({"autoCompactWindow": 500_000}));
    home.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"}}"#);
    home.succeeds(SETUP).says("outranks the ceiling");
}

#[test]
fn a_size_that_claude_code_would_not_take_is_refused() {
    let home = Scratch::new();
    for size in ["200", "2_000_000"] {
        home.write(CONFIG, format!("\nceiling = {size}"));
        home.refuses(WITH_CEILING).says("line 2").says("between 67,000 and 967,000");
    }
}

//! Two keys that are read as one are an error, since one of them would be lost.

use crate::scratch::{CONFIG, SETUP, Scratch, fixture};

#[test]
fn a_key_that_stands_twice_in_the_config_gets_both_lines() {
    let home = Scratch::new();
    for (text, first, second) in [
        ("[tools]\nA = 'hide'\n[Tools]\nB = 'hide'", 1, 3),
        ("role_agents = true\nrole-agents = false", 1, 2),
        ("[tools]\nbash = 'hide'\nBash = 'load'", 2, 3),
        ("[skills]\n'a*' = 'stock'\n' A** ' = 'collapse'", 2, 3),
        ("[mcp]\nx = { cap = 1, Cap = 2 }", 2, 2),
        ("[sections.x]\nreplace = 'a'\nREPLACE = 'b'", 2, 3),
        ("[prices]\nclaude-x.input = 1\n'claude-x-20260101'.output = 2", 2, 3),
        ("[prices.x]\ncache_read = 1\ncache-read = 2", 2, 3),
    ] {
        home.write(CONFIG, text);
        home.refuses(SETUP)
            .says(&format!("trimtab.toml: line {second},"))
            .says(&format!("on line {first}"));
    }
    home.write(CONFIG, "[tools]\na-b = 'hide'\na_b = 'load'\n[append]\nx = 'a'\nX = 'b'");
    home.succeeds(SETUP);
    home.write(CONFIG, "[tools]\nAgent = { replace = 'Go.' }\nAGENT = 'defer'");
    home.succeeds(SETUP);
}

#[test]
fn so_does_one_in_a_budget() {
    let home = Scratch::new();
    home.write("capture.json", fixture("capture.json"));
    for text in ["[main]\nbytes = 1\n[Main]\nbytes = 999", "[main]\nbytes = 1\nBytes = 999"] {
        home.write("trimtab-budget.toml", text);
        home.refuses("check capture.json").says("line 3,").says("same key");
    }
}

#[test]
fn a_top_level_key_under_a_table_is_told_where_it_belongs() {
    let home = Scratch::new();
    home.write(CONFIG, "[skills]\nkite = 'collapse'\ncompaction = 'built-in'");
    home.refuses(SETUP).says("`compaction` belongs at the top of the file");
}

#[test]
fn setup_says_when_keep_warm_will_spend_money() {
    let home = Scratch::new();
    home.succeeds(&format!("{SETUP} --with keep-warm")).says("keep-warm spends money");
    assert!(home.read(CONFIG).contains("keep_warm = true"));
    home.succeeds(&format!("{SETUP} --without keep-warm")).says("-keep_warm = true");

    home.write(CONFIG, "keep_warm = true\n");
    home.succeeds(&format!("{SETUP} --without keep-warm")).says("pings go on");
}

//! The mistakes that the TOML readers name, and the odd forms that they accept.

use super::hook;
use super::inputs::small_request;
use super::session::Session;
use crate::invented::{reply, tool, transcript, usage};
use crate::scratch::CONFIG;

#[test]
fn config_mistakes() {
    let mut session = Session::new();
    for text in [
        "profile = lean",
        "profile = 'lean",
        "[tools",
        "\n  profil = 'lean'",
        "zzzzzz = 1",
        "'role agents' = true",
        "profile = 'minmal'",
        "profile = 3",
        "profile = ''",
        "compaction = 'never'",
        "role_agents = 'yes'",
        "tools = 'hide'",
        "[[tools]]",
        "[tools]\nBash = 'hid'",
        "[tools]\nBash = true",
        "[tools]\nBash = {}",
        "[tools]\nBash = { replace = 1 }",
        "[tools]\nBash = { cap = 1 }",
        "[sections]\nx = 'hide'",
        "[attachments]\nx = ['drop']",
        "[agents]\nx = 'drop'",
        "[skills]\nx = { capp = 3 }",
        "[skills]\nx = { cap = 1.5 }",
        "[skills]\nx = { cap = '3' }",
        "[skills]\nx = { cap = 3, Cap = 4 }",
        "[mcp]\nx = { cap = -3 }",
        "[mcp]\nx = { cap = 99999999999999999999 }",
        "[append]\nx = 3",
        "profile = 'lean'\nprofile = 'lean'",
        "role_agents = true\nrole-agents = false",
        "[tools]\n[Tools]",
        "[tools]\nKite = 'hide'\nkite = 'defer'",
        "[tools]\n'a*' = 'hide'\n'a**' = 'load'",
        "[tools]\nKite = 'hide'\n' Kite' = 'drop'",
        "format = 2",
        "novel = 1\nformat = 2",
        "format = 0",
        "format = -1",
        "format = 'one'",
        "\u{feff}# café\r\n[tools]\r\n'é' = 'hid'\r\n",
    ] {
        session.given(CONFIG, text);
        session.run("setup --dry-run");
    }
    hook::send(&mut session, "open", &hook::call("one", &hook::events()[..1]));
    session.home.write(CONFIG, b"\xff\xfep\0");
    session.run("setup --dry-run");
    session.pin("config_mistakes");
}

#[test]
fn config_odd_forms() {
    let mut session = Session::new();
    for (number, text) in [
        "",
        "\u{feff}format = 1\r\n[append]\r\na = '''\r\nOne\r\nTwo'''\r\n",
        " Profile = ' MINIMAL '  \nrole-agents = false",
        "COMPACTION = 'Built_In'",
        "[ Tools ]\n' kite ' = 'HIDE'\n[SECTIONS.gulls]\nReplace = 'Shoo.'",
        "tools = { Kite = 'defer', kite = 'drop' }\nskills.fly.cap = 0x10\nmcp.wind.CAP = 1_0",
    ]
    .into_iter()
    .enumerate()
    {
        session.given(CONFIG, text);
        hook::send(&mut session, "every event", &hook::call(&number.to_string(), &hook::events()));
    }
    session.pin("config_odd_forms");
}

#[test]
fn budgets() {
    let mut session = Session::new();
    let request = small_request("cc_entrypoint=sdk-cli;", &[tool("Kite", 900)]);
    session.home.write("body.json", request.to_string());
    for text in [
        "",
        "[main",
        "[main]",
        "[mian]\nbytes = 1",
        "main = 3",
        "[main]\nbyte = 1",
        "[main]\nbytes = -1",
        "[main]\nbytes = 1.5",
        "[main]\nbytes = '1'",
        "[main]\nbytes = 1\nbytes = 2",
        "[main]\nstart_tokens = 1\nstart-tokens = 2",
        "[main]\n[Main]",
        "[main]\nparts = 1",
        "[main.parts]\n'tool Kite' = -1",
        "[main.parts]\n'tool Kite' = 'big'",
        "[subagent]\nbytes = 1",
        "mode = 'prnt'",
        "profile = 'tiny'",
        "host = 2.1",
        "model = 5",
        "login = true",
        "format = 2\nnovel = 1",
        "format = '1'",
        "\u{feff}format = 1\r\n[main]\r\nbytes = 9_000\r\n",
        "MODE = ' Interactive '\nModel = 'CLAUDE-OPUS-5-5'\nProfile = 'LEAN'\n[ MAIN ]\n Bytes = 10 \nStart-Tokens = 5",
        "main = { parts = { 'Tool kite' = 2000, ' framing ' = 900 } }",
    ] {
        session.given("trimtab-budget.toml", text);
        session.run("check body.json");
    }
    session.pin("budget_forms");
}

#[test]
fn prices() {
    let mut session = Session::new();
    let mut row = reply("a", 0, usage(1_000_000, 1_000_000, "5m"));
    row["message"]["model"] = "acme-1".into();
    transcript(&session.home, "one", &[row, reply("b", 9, usage(0, 1_000_000, "1h"))]);
    let entries = [
        "",
        "input = 1",
        "output = 1",
        "input = $1",
        "inptu = 1",
        "input = '1'",
        "input = -1\noutput = 1",
        "input = nan\noutput = 1",
        "input = inf\noutput = 1",
        "input = 1\nInput = 2",
        "input = 1\noutput = 1\n[prices.ACME-1]\ninput = 2\noutput = 2",
        "input = 1\noutput = 1\nearlier_until = 'soon'",
        "input = 1\noutput = 1\nearlier_until = 3",
        "input = 1\noutput = 1\nearlier_cache_read = 9\nearlier_until = 2027-01-01",
        "input = 1\noutput = 1\nearlier_cache_read = 9\nearlier_until = '2027-01-01'",
        "input = 1\noutput = 1\nlong_from = 100_000\nlong_multiplier = 5",
        " INPUT = 1e1 \r\nOutput = 0\r\ncache-read = 0.5\r\nCache-Write-5M = 3\r\n",
    ];
    let whole_files = [
        "prices = 1",
        "[prices]\nacme-1 = 1",
        "\u{feff}[ Prices.' ACME-1 ' ]\ninput = 2\noutput = 2",
        "[prices.claude-sonnet-4-6]\ninput = 10",
    ];
    let files = entries.map(|entry| format!("[prices.acme-1]\n{entry}"));
    for text in files.iter().map(String::as_str).chain(whole_files) {
        session.given(CONFIG, text);
        session.run("cache --top 0");
    }
    session.pin("price_forms");
}

//! The time to the first request: with an empty hooks module, with trimtab, and with a hanging binary.

#[path = "../tests/shared/mcp.rs"]
mod mcp;
mod support;

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use support::{BINARY, median};
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::host::{Home, Host, Launch, NEWEST, Sandbox};
use trimtab::install::plugin::{COMMAND_FILE, HookCommand};
use trimtab::request::origin::{Class, Mode};
use trimtab::support::error::Result;
use trimtab::support::terminal::print;

const ROUNDS: usize = 61;
const MCP_TOOLS: usize = 500;
const EMPTY: (&str, &str) = ("hooks/register.ts", "export function register() {}");

/// The replies of an MCP server whose list of tools is the file `$0`.
const REPLIES: &str = r#"
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"store","version":"1"}}' ;;
    *'"tools/list"'*) result=$(cat "$0") ;;"#;

fn main() -> Result<()> {
    let host = Host::resolve(NEWEST)?;
    let plain = [home(Some(EMPTY))?, home(None)?];
    for mode in [Mode::Print, Mode::Interactive] {
        print(&format!("{mode}: {}", compare(&host, &plain, mode)?))?;
    }

    // Only print mode waits for the server, so only there are its tools in the first request.
    let with_server = [home(Some(EMPTY))?, home(None)?];
    for place in &with_server {
        add_server(place)?;
        let (_, request) = first_request(&host, place, Mode::Print)?;
        let has_tools = String::from_utf8_lossy(&request.body).contains("mcp__store__t0");
        assert!(has_tools, "the first request went out before the server had connected");
    }
    print(&format!(
        "print, {MCP_TOOLS} MCP tools: {}",
        compare(&host, &with_server, Mode::Print)?
    ))?;

    let hanging =
        home(Some((COMMAND_FILE, r#"export const command = ["sh", "-c", "exec sleep 600"];"#)))?;
    print(&format!("hanging binary: {:.1?}", time(&host, &hanging, Mode::Print)?))
}

fn compare(host: &Host, [empty, trimtab]: &[Home; 2], mode: Mode) -> Result<String> {
    // Taking turns spreads any drift of the machine over both.
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        times[0].push(time(host, empty, mode)?);
        times[1].push(time(host, trimtab, mode)?);
    }
    let [base, ours] = times.map(median);
    let ratio = ours.div_duration_f64(base);
    let [base, ours] = [base, ours].map(|time| time.as_millis());
    Ok(format!("empty module {base} ms, trimtab {ours} ms, ratio {ratio:.2}"))
}

fn add_server(place: &Home) -> Result<()> {
    let Home::Clean(sandbox) = place else { unreachable!("every home here is a sandbox") };
    let tool = |number| {
        let schema = json!({"type": "object", "properties": {"query": {"type": "string"}}});
        json!({"name": format!("t{number}"), "description": "Looks it up. ".repeat(20), "inputSchema": schema})
    };
    let tools = sandbox.root().join("tools.json");
    fs_err::write(&tools, json!({"tools": Vec::from_iter((0..MCP_TOOLS).map(tool))}).to_string())?;

    let state_file = sandbox.root().join("home/.claude.json");
    let mut state: Value = serde_json::from_slice(&fs_err::read(&state_file)?)?;
    state["mcpServers"]["store"] =
        json!({"command": "sh", "args": ["-c", mcp::server(REPLIES), tools]});
    Ok(fs_err::write(state_file, state.to_string())?)
}

/// A home with the plugin installed, one of its files perhaps replaced.
fn home(replaced: Option<(&str, &str)>) -> Result<Home> {
    let sandbox = Sandbox::new()?;
    let config = sandbox.config();
    HookCommand {
        binary: BINARY.as_ref(),
        config: &config,
        trace: None,
        takes_late_hooks: true,
        has_brake: false,
    }
    .write_plugin(&config.plugin())?;
    if let Some((file, text)) = replaced {
        fs_err::write(config.plugin().join(file), text)?;
    }
    Ok(Home::Clean(sandbox))
}

fn time(host: &Host, place: &Home, mode: Mode) -> Result<Duration> {
    Ok(first_request(host, place, mode)?.0)
}

/// The time from the launch to the first request, and that request.
fn first_request(host: &Host, place: &Home, mode: Mode) -> Result<(Duration, Received)> {
    let api = FakeApi::playing(Script::default())?;
    let start = SystemTime::now();
    let mut running = Launch::new(host, place, mode).prompt("hi").start_offline(&api.url())?;
    let first = running.wait_for(Duration::from_secs(30), |_| api.first(Class::Main))?;
    Ok((first.at.duration_since(start).unwrap_or_default(), first))
}

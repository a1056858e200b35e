//! How the time grows with a conversation in which each request rewrites the last message of the one
//! before. Ten times the messages should take about ten times as long.

mod support;

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use support::{BINARY, median};
use trimtab::report::table::Table;
use trimtab::support::error::{Failure, Result};
use trimtab::support::terminal::print;

const COMMANDS: [&str; 4] = ["cache", "cache --diff", "advise", "inspect"];
const REWRITES: [usize; 3] = [500, 5000, 50_000];
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let home = scratch.path();
    let mut table = Table::new(&["Command", ">Rewrites", ">Median"]);
    for rewrites in REWRITES {
        let transcript = home.join(format!("{rewrites}.jsonl"));
        write_conversation(&transcript, rewrites)?;
        for command in COMMANDS {
            let times: Result<Vec<_>> =
                (0..ROUNDS).map(|_| time(command, &transcript, home)).collect();
            table.row([command, &rewrites.to_string(), &format!("{:.2?}", median(times?))]);
        }
    }
    print(&table.to_string())
}

fn time(args: &str, transcript: &Path, home: &Path) -> Result<Duration> {
    let mut command = Command::new(BINARY);
    command.args(args.split(' ')).arg(transcript).stdout(Stdio::null());
    command.env_clear().env("HOME", home);

    let start = Instant::now();
    let output = command.output()?;
    if !output.status.success() {
        return Err(Failure::new(String::from_utf8(output.stderr)?));
    }
    Ok(start.elapsed())
}

fn write_conversation(path: &Path, rewrites: usize) -> Result<()> {
    let mut file = BufWriter::new(fs_err::File::create(path)?);
    for step in 0..=rewrites {
        let blobs = [blob_row("user", step), blob_row("system", step)];
        let request = json!({
            "type": "api-request",
            "id": format!("request-{step}"),
            "base": step.checked_sub(1).map(|before| format!("request-{before}")),
            "params": {"model": "claude-opus-5-5"},
            "keep": step,
            "tail": [blobs[0]["hash"], blobs[1]["hash"]],
        });
        writeln!(file, "{}\n{}\n{request}\n{}", blobs[0], blobs[1], missed_reply_row(step))?;
    }
    Ok(file.flush()?)
}

fn blob_row(role: &str, step: usize) -> Value {
    let text = format!("At step {step} the kite still flies. ").repeat(8);
    // The keys are in sorted order, as Claude Code hashes them.
    let message = json!({"content": [{"text": text, "type": "text"}], "role": role});
    let hash = hex::encode(Sha256::digest(message.to_string()));
    json!({"type": "api-request-blob", "hash": hash, "message": message})
}

fn missed_reply_row(step: usize) -> Value {
    let usage = json!({"output_tokens": 90, "cache_creation_input_tokens": 9000 + step});
    json!({
        "type": "assistant",
        "timestamp": "2026-12-01T00:00:00.000Z",
        "requestRef": format!("request-{step}"),
        "message": {"id": format!("msg_{step}"), "model": "claude-opus-5-5", "usage": usage},
    })
}

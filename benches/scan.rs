//! `cache --json` beside ccusage and `cat`. Linux only: it needs npm, and GNU time for the memory.
//!
//! `CORPUS=DIR` names a config folder to read. Otherwise a 500 MB one is made up. Ten times that, and
//! one 600 MB file with a torn last line, are then read too.

mod support;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;
use support::{BINARY, median};
use trimtab::report::table::Table;
use trimtab::sources::transcript::find;
use trimtab::support::error::{Failure, Result};
use trimtab::support::terminal::print;

const CCUSAGE: &str = "@ccusage/ccusage-linux-x64@20.0.24";

fn main() -> Result<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = |name: &str| scratch.path().join(name);
    let fetch =
        format!("tar -xzf \"$(npm pack --silent {CCUSAGE})\" && chmod +x package/bin/ccusage");
    if !Command::new("sh").args(["-c", &fetch]).current_dir(scratch.path()).status()?.success() {
        return Err(Failure::new("cannot fetch ccusage"));
    }
    let given = std::env::var_os("CORPUS").map(PathBuf::from);
    let corpus = given.map_or_else(|| invent(folder("small"), 500, 1), Ok)?;

    let trimtab = vec![BINARY.into(), "cache".into(), "--json".into()];
    let ccusage = [folder("package/bin/ccusage")]
        .into_iter()
        .chain(["claude", "daily", "--offline", "--json"].map(Into::into));
    let cat = [PathBuf::from("/bin/cat")].into_iter().chain(find::under(&corpus)?);
    let mut table = Table::new(&["Command", "Input", ">Median", ">Peak MiB"]);
    let mut measure =
        |commands: &[(&str, Vec<PathBuf>)], input: &str, config: &Path, rounds| -> Result<()> {
            let mut runs = vec![Vec::new(); commands.len()];
            for _ in 0..rounds {
                for ((_, command), runs) in commands.iter().zip(&mut runs) {
                    runs.push(run(command, config, scratch.path())?);
                }
            }
            for ((name, _), runs) in commands.iter().zip(runs) {
                let peak = runs.iter().map(|(_, kib)| kib / 1024).max().unwrap_or(0);
                table.row([
                    (*name).into(),
                    input.into(),
                    format!("{:.2?}", median(runs).0),
                    peak.to_string(),
                ]);
            }
            Ok(())
        };
    measure(
        &[("trimtab", trimtab.clone()), ("ccusage", ccusage.collect()), ("cat", cat.collect())],
        "corpus",
        &corpus,
        9,
    )?;
    for (input, files, megabytes) in [
        ("500 files of 1 MB", 500, 1),
        ("5,000 files of 1 MB", 5000, 1),
        ("one file of 600 MB", 1, 600),
    ] {
        let config = invent(folder("large"), files, megabytes)?;
        measure(&[("trimtab", trimtab.clone())], input, &config, 3)?;
        fs_err::remove_dir_all(config)?;
    }
    print(&table.to_string())
}

/// The time that it took, and its peak memory in KiB.
fn run(command: &[PathBuf], config: &Path, home: &Path) -> Result<(std::time::Duration, u64)> {
    let mut timed = Command::new("/usr/bin/time");
    timed
        .args(["-f", "%M"])
        .args(command)
        .env_clear()
        .env("HOME", home)
        .env("CLAUDE_CONFIG_DIR", config);
    let start = Instant::now();
    let output = timed.stdout(Stdio::null()).output()?;
    let (elapsed, said) = (start.elapsed(), String::from_utf8(output.stderr)?);
    let peak = said
        .lines()
        .last()
        .filter(|_| output.status.success())
        .ok_or_else(|| Failure::new(said.clone()))?;
    Ok((elapsed, peak.parse().expect("a number")))
}

/// Transcripts with a tool result of 12 KB for each reply, each ending in a torn line.
fn invent(config: PathBuf, files: usize, megabytes: usize) -> Result<PathBuf> {
    fs_err::create_dir_all(config.join("projects/p"))?;
    let result = json!({"type": "user", "message": {"role": "user", "content": "let kite = \"high\"; // a line of source code, and more\n".repeat(220)}}).to_string();
    for number in 0..files {
        let mut file = BufWriter::new(fs_err::File::create(
            config.join(format!("projects/p/{number}.jsonl")),
        )?);
        for step in 0..megabytes * 1_000_000 / (result.len() + 300) {
            let usage = json!({"input_tokens": 3, "output_tokens": 90, "cache_read_input_tokens": 9000, "cache_creation_input_tokens": 0});
            let message = json!({"id": format!("msg_{number}_{step}"), "model": "claude-opus-5-5", "usage": usage});
            writeln!(
                file,
                "{result}\n{}",
                json!({"type": "assistant", "timestamp": "2026-12-01T00:00:00.000Z", "requestId": "r", "message": message})
            )?;
        }
        file.write_all(&result.as_bytes()[..100])?;
    }
    Ok(config)
}

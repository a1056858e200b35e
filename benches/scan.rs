//! `cache --json` beside ccusage and `cat`. Linux only: it needs npm, and GNU time for the memory.
//!
//! `CORPUS=DIR` names a config folder to read. Otherwise a 500 MB one is made up. Ten times that, and
//! one 600 MB file with a torn last line, are then read too.

mod support;

use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{BINARY, median};
use trimtab::report::table::Table;
use trimtab::sources::transcript::find;
use trimtab::support::error::{Failure, Result};
use trimtab::support::terminal::print;

const CCUSAGE: &str = "@ccusage/ccusage-linux-x64@20.0.24";
const COMPARISON_ROUNDS: usize = 9;
const SCALING_ROUNDS: usize = 3;

/// The size of a made-up config folder.
struct Corpus {
    name: &'static str,
    files: usize,
    megabytes_each: usize,
}

const SMALL: Corpus = Corpus { name: "500 files of 1 MB", files: 500, megabytes_each: 1 };
const MANY_FILES: Corpus = Corpus { name: "5,000 files of 1 MB", files: 5000, megabytes_each: 1 };
const ONE_FILE: Corpus = Corpus { name: "one file of 600 MB", files: 1, megabytes_each: 600 };

struct Program {
    name: &'static str,
    path: PathBuf,
    args: Vec<OsString>,
}

#[derive(Clone)]
struct Measurement {
    elapsed: Duration,
    peak_kib: u64,
}

struct Bench<'a> {
    home: &'a Path,
    table: Table,
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let home = scratch.path();
    let ccusage_path = fetch_ccusage(home)?;
    let config = match std::env::var_os("CORPUS") {
        Some(given) => PathBuf::from(given),
        None => SMALL.write(home.join("small"))?,
    };

    let trimtab = Program::new("trimtab", BINARY, ["cache", "--json"]);
    let by_cause = Program::new("trimtab, by cause", BINARY, ["cache", "--by", "cause"]);
    let ccusage = Program::new("ccusage", ccusage_path, ["claude", "daily", "--offline", "--json"]);
    let cat = Program::new("cat", "/bin/cat", find::under(&config)?);

    let table = Table::new(&["Command", "Input", ">Median", ">Peak MiB"]);
    let mut bench = Bench { home, table };
    bench.compare(&[&trimtab, &by_cause, &ccusage, &cat], "corpus", &config, COMPARISON_ROUNDS)?;
    for corpus in [SMALL, MANY_FILES, ONE_FILE] {
        let config = corpus.write(home.join("large"))?;
        bench.compare(&[&trimtab, &by_cause], corpus.name, &config, SCALING_ROUNDS)?;
        fs_err::remove_dir_all(config)?;
    }
    print(&bench.table.to_string())
}

fn fetch_ccusage(folder: &Path) -> Result<PathBuf> {
    let script =
        format!("tar -xzf \"$(npm pack --silent {CCUSAGE})\" && chmod +x package/bin/ccusage");
    if !Command::new("sh").args(["-c", &script]).current_dir(folder).status()?.success() {
        return Err(Failure::new("cannot fetch ccusage"));
    }
    Ok(folder.join("package/bin/ccusage"))
}

impl Bench<'_> {
    /// The programs take turns, so that a busy moment slows them all alike.
    fn compare(
        &mut self,
        programs: &[&Program],
        input: &str,
        config: &Path,
        rounds: usize,
    ) -> Result<()> {
        let mut measurements = vec![Vec::new(); programs.len()];
        for _ in 0..rounds {
            for (program, runs) in programs.iter().zip(&mut measurements) {
                runs.push(program.measure(config, self.home)?);
            }
        }
        for (program, runs) in programs.iter().zip(measurements) {
            let time = median(runs.iter().map(|run| run.elapsed).collect());
            let peak_mib = runs.iter().map(|run| run.peak_kib / 1024).max().unwrap_or(0);
            self.table.row([program.name, input, &format!("{time:.2?}"), &peak_mib.to_string()]);
        }
        Ok(())
    }
}

impl Program {
    fn new(
        name: &'static str,
        path: impl Into<PathBuf>,
        args: impl IntoIterator<Item: Into<OsString>>,
    ) -> Self {
        Self { name, path: path.into(), args: args.into_iter().map(Into::into).collect() }
    }

    fn measure(&self, config: &Path, home: &Path) -> Result<Measurement> {
        let mut command = Command::new("/usr/bin/time");
        command.args(["-f", "%M"]).arg(&self.path).args(&self.args).stdout(Stdio::null());
        command.env_clear().env("HOME", home).env("CLAUDE_CONFIG_DIR", config);

        let start = Instant::now();
        let output = command.output()?;
        let elapsed = start.elapsed();

        let stderr = String::from_utf8(output.stderr)?;
        let peak_kib = stderr.lines().last().and_then(|line| line.parse().ok());
        match peak_kib {
            Some(peak_kib) if output.status.success() => Ok(Measurement { elapsed, peak_kib }),
            _ => Err(Failure::new(stderr)),
        }
    }
}

impl Corpus {
    /// Transcripts with a tool result of 12 KB for each reply, each ending in a torn line.
    fn write(&self, config: PathBuf) -> Result<PathBuf> {
        let project = config.join("projects/p");
        fs_err::create_dir_all(&project)?;
        let content = "let kite = \"high\"; // a line of source code, and more\n".repeat(220);
        let result =
            json!({"type": "user", "message": {"role": "user", "content": content}}).to_string();
        let reply_bytes = 300;
        let steps = self.megabytes_each * 1_000_000 / (result.len() + reply_bytes);
        for number in 0..self.files {
            let path = project.join(format!("{number}.jsonl"));
            let mut file = BufWriter::new(fs_err::File::create(path)?);
            for step in 0..steps {
                writeln!(file, "{result}\n{}", reply_row(&format!("msg_{number}_{step}")))?;
            }
            file.write_all(&result.as_bytes()[..100])?;
        }
        Ok(config)
    }
}

fn reply_row(id: &str) -> Value {
    let usage = json!({
        "input_tokens": 3,
        "output_tokens": 90,
        "cache_read_input_tokens": 9000,
        "cache_creation_input_tokens": 0,
    });
    json!({
        "type": "assistant",
        "timestamp": "2026-12-01T00:00:00.000Z",
        "requestId": "r",
        "message": {"id": id, "model": "claude-opus-5-5", "usage": usage},
    })
}

//! Runs commands in a scratch home, and holds the log of them to a snapshot.

use std::process::Command;

use regex_lite::{Captures, Regex};
use serde_json::Value;

use crate::ran::Ran;
use crate::scratch::{BINARY, Scratch};

/// Patterns for what differs between runs, each with its replacement.
const FILTERS: [(&str, &str); 4] = [
    // An anchor quotes the host.
    (r#"(found nothing at )\\".*?\\"""#, r#"$1[ANCHOR]""#),
    (r"127\.0\.0\.1:\d+", "127.0.0.1:[PORT]"),
    (r#""time":"\d{4}-[\d-]+T[\d:]+\.\d+Z""#, r#""time":"[NOW]""#),
    (r"(handoffs/)[^\s\x22\\]+\.md", "$1[NAME].md"),
];

pub struct Session {
    pub home: Scratch,
    log: String,
}

impl Session {
    pub fn new() -> Self {
        Self { home: Scratch::new(), log: String::new() }
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = self.home.command(BINARY, args);
        command.env("TZ", "UTC").env("COLUMNS", "100");
        command
    }

    pub fn run(&mut self, args: &str) {
        self.record(args, &mut self.command(args));
    }

    pub fn run_with_json(&mut self, args: &str) {
        self.run(args);
        self.run(&format!("{args} --json"));
    }

    pub fn record(&mut self, label: &str, command: &mut Command) {
        self.log_run(label, &Ran::run(command));
    }

    pub fn log_run(&mut self, label: &str, ran: &Ran) {
        self.log += &format!("\n$ trimtab {label}\n[exit {}]\n", ran.code);
        self.note("stdout", &ran.stdout);
        self.note("stderr", &ran.stderr);
    }

    pub fn note(&mut self, title: &str, text: &str) {
        if text.is_empty() {
            return;
        }
        self.log += &format!("--- {title}\n{}", text.replace('\r', "[CR]"));
        if !text.ends_with('\n') {
            self.log += "[no line end]\n";
        }
    }

    /// Writes an input file, and logs its contents with their escapes.
    pub fn given(&mut self, file: &str, text: &str) {
        self.home.write(file, text);
        self.log += &format!("\n# {file} = {text:?}");
    }

    pub fn show(&mut self, file: &str) {
        let exists = self.home.path(file).exists();
        let text = if exists { self.home.read(file) } else { "[absent]\n".into() };
        self.note(file, &text);
    }

    pub fn show_page_data(&mut self, file: &str) {
        let page = self.home.read(file);
        let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
        let (data, _) = rest.split_once("</script>").unwrap();
        let data: Value = serde_json::from_str(data).unwrap();
        self.note(&format!("data in {file}"), &format!("{data:#}\n"));
    }

    /// Compares the log with `pinned/NAME.snap`, and starts a new one.
    pub fn pin(&mut self, name: &str) {
        let text = self.filtered_log();
        self.log.clear();
        insta::with_settings!(
            {snapshot_path => "pinned", prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!(name, text) }
        );
    }

    fn filtered_log(&self) -> String {
        let home = self.home.path("");
        let mut text = self.log.replace(BINARY, "[BINARY]");
        for path in [&home.canonicalize().unwrap(), &home] {
            text = text.replace(path.to_str().unwrap().trim_end_matches('/'), "[HOME]");
        }
        text = text.replace(env!("CARGO_PKG_VERSION"), "[VERSION]");
        for (pattern, replacement) in FILTERS {
            text = Regex::new(pattern).unwrap().replace_all(&text, replacement).into_owned();
        }
        // The last digits of a sum depend on the order of its terms.
        let rounded = |found: &Captures<'_>| {
            let number: f64 = found[0].parse().unwrap();
            ((number * 1e9).round() / 1e9).to_string()
        };
        Regex::new(r"\d+\.\d{10,}").unwrap().replace_all(&text, rounded).into_owned()
    }
}

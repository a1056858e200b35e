//! Generates the reference of commands and flags from the binary's `--help`.

use regex_lite::Regex;

use super::pages::Page;
use crate::ran::Ran;
use crate::scratch::{BINARY, Scratch};

const HEADER: &str = "\
<!-- Generated from `--help`. To rewrite it: TRIMTAB_UPDATE=1 cargo test --test offline manual -->

# Commands and flags

[Formats](formats.md#output-and-exit-codes) has the exit codes, and
[Running Claude Code](running.md) says more about `--host` and `--clean`.
";

fn help(home: &Scratch, command: &str) -> String {
    let mut run = home.command(BINARY, &format!("{command} --help"));
    let output = Ran::run(run.env("COLUMNS", "100")).ok().stdout;
    output.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn command_names(overview: &str) -> Vec<String> {
    let entry = Regex::new(r"(?m)^  ([a-z][a-z-]*)  ").unwrap();
    let names = entry.captures_iter(overview).map(|found| found[1].to_owned());
    names.filter(|name| name != "help").collect()
}

#[test]
fn the_page_of_commands_is_fresh() {
    let home = Scratch::new();
    let overview = help(&home, "");
    let names = command_names(&overview);
    assert!(names.iter().any(|name| name == "setup"), "found no commands in:\n{overview}");

    let mut fresh = format!("{HEADER}\n```text\n{overview}```\n");
    for name in names {
        fresh += &format!("\n## {name}\n\n```text\n{}```\n", help(&home, &name));
    }
    Page::read("docs/reference/commands.md").require(&fresh);
}

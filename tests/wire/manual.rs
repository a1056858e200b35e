//! The manual's `<!-- measured: NAME -->` samples, which need the real host.
//!
//! Each is a command and what it prints, or only the last lines of that after a line of dots.
//! `TRIMTAB_UPDATE=1 cargo test --test wire manual` rewrites those that are out of tolerance.

#[path = "../shared/pages.rs"]
mod pages;

use regex_lite::Regex;

use self::pages::Page;
use crate::support::{NEWEST, World};

/// The sizes include the scratch home's paths, whose length differs between machines.
const TOLERANCE: f64 = 0.02;

fn is_near(shown: &str, fresh: &str) -> bool {
    let size = Regex::new(r"\d+,\d{3}|\d+\.\d%").unwrap();
    let sizes = |text: &str| -> Vec<f64> {
        let found = size.find_iter(text);
        found.map(|found| found.as_str().replace([',', '%'], "").parse().unwrap()).collect()
    };
    let has_same_words = size.replace_all(shown, "") == size.replace_all(fresh, "");
    let mut pairs = sizes(shown).into_iter().zip(sizes(fresh));
    has_same_words && pairs.all(|(shown, fresh)| (shown / fresh - 1.0).abs() <= TOLERANCE)
}

fn refresh(world: &World, shown: &str) -> String {
    let (command, shown_output) = shown.split_once('\n').unwrap();
    let words = command.strip_prefix("$ trimtab ").unwrap().split(' ');
    let args = Vec::from_iter(words.map(|word| word.trim_matches('\'')));
    let output = world.trimtab(&args).ok().stdout;
    let fresh = match shown_output.strip_prefix("...\n") {
        Some(shown_end) => {
            let lines: Vec<&str> = output.lines().collect();
            let end = lines[lines.len() - shown_end.lines().count()..].join("\n");
            format!("{command}\n...\n{end}\n")
        }
        None => format!("{command}\n{output}"),
    };
    if is_near(shown, &fresh) { shown.to_owned() } else { fresh }
}

#[test]
fn the_measured_samples_are_what_the_newest_host_gives() {
    for path in ["README.md", "docs/guide/first-run.md"] {
        let page = Page::read(path);
        let command = format!(
            "<!-- measured: compare -->\n```console\n$ trimtab compare --clean --host {NEWEST}\n"
        );
        assert!(page.text.contains(&command), "{path} does not name the newest pinned version");
        let world = World::new(NEWEST);
        page.require(&page.with_samples("measured", |_, shown| refresh(&world, shown)));
    }
}

#[test]
fn the_samples_of_slim_are_what_it_prints_for_an_invented_project() {
    let world = World::new(NEWEST);
    let section = |heading: &str, line: &str, times: usize| {
        format!("{heading}\n\n{}\n", format!("- {line}\n").repeat(times))
    };
    let root = [
        "# Kites\n\n@docs/voice.md\n\n".into(),
        section("## Safety", "Never fly near wires, and never commit a key.", 25),
        section("## Sails", "Cut each sail in `src/sails/` along the weave.", 190),
    ];
    world.write("project/CLAUDE.md", root.concat());
    world.write(
        "project/docs/voice.md",
        section("# Voice", "Write plainly for those who fly.", 120),
    );
    world.write("project/src/sails/cut.rs", "fn cut() {}\n");
    let page = Page::read("docs/guide/slim.md");
    page.require(&page.with_samples("measured", |_, shown| refresh(&world, shown)));
}

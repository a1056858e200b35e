//! Holds our reading of imports to what the real host loads.

use std::collections::BTreeSet;
use std::path::PathBuf;

use trimtab::sources::instruction_files::with_imports;

use crate::support::*;

/// `F` stands for the name of a file that exists.
const FORMS: [&str; 31] = [
    "see @F, and",
    "see @F.",
    "@F: a",
    "@F!",
    "(@F)",
    "(see @F)",
    "[a @F]",
    "\"a @F\"",
    "@F's",
    "@F。",
    "**@F**",
    "_@F_",
    "[@F](a)",
    "@F#top",
    "@./F",
    "a@F",
    "\\@F",
    "`a`@F",
    "`@F`",
    "- a `b @F c`",
    "- @F",
    "> @F",
    "# @F",
    "| a | @F |\n|--|--|",
    "    @F",
    "```\n@F\n```",
    "- a\n  ```\n  @F\n  ```",
    "<div>\n@F\n</div>",
    "<!-- @F -->",
    "<!-- a --> @F",
    "a <!-- @F --> b",
];

const NAMES: [&str; 12] = [
    "my notes.md",
    "un_der_scores.md",
    "é.md",
    "NOTES",
    ".dotfile",
    "UPPER.MD",
    "a.json",
    "a.rs",
    "a.toml",
    "a.mdx",
    "a.svg",
    "a.tf",
];

#[test]
fn an_import_is_just_what_the_host_takes_for_one() {
    let world = World::new(NEWEST);
    let mut blocks = Vec::new();
    let mut names = Vec::new();
    for (number, form) in FORMS.iter().enumerate() {
        names.push(format!("form{number}.md"));
        blocks.push(form.replace('F', &names[number]));
    }
    for name in NAMES {
        names.push(name.into());
        blocks.push(format!("@{}", name.replace(' ', "\\ ")));
    }
    for name in &names {
        world.write(&format!("project/{name}"), "Fly.");
    }
    for depth in 1..7 {
        world.write(&format!("project/deep/{depth}.md"), format!("Fly. @{}.md", depth + 1));
    }
    world.write("project/front.md", "Fly.");
    let body = blocks.join("\n\nAnd.\n\n");
    let root =
        world.write("project/CLAUDE.md", format!("---\na: b @front.md\n---\n{body}\n\n@deep/1.md"));

    let text = reads(&world.first(|launch| launch));
    let headings = text.lines().filter_map(|line| line.strip_prefix("Contents of "));
    let loaded: BTreeSet<PathBuf> =
        headings.map(|it| it.rsplit_once(" (").unwrap().0.into()).collect();
    assert!(loaded.len() > 25);
    let ours = with_imports([PathBuf::from(root)]);
    assert_eq!(ours, loaded);
}

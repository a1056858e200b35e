//! Holds our reading of instruction files and their imports to what the real host loads.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;
use trimtab::host::api::fake::{FakeReply, Script};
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

#[test]
fn a_repositorys_budget_names_just_the_files_that_the_host_loads() {
    const FILES: [(&str, &str); 16] = [
        ("a/CLAUDE.md", "@my\\ notes.md **@bold.md** `@quoted.md`"),
        ("a/my notes.md", "Notes."),
        ("a/bold.md", "Bold."),
        ("a/quoted.md", "Quoted."),
        ("a/AGENTS.md", "Beside a CLAUDE.md."),
        ("a/README.md", "Read me."),
        ("b/.claude/CLAUDE.md", "Hidden."),
        ("b/.claude/rules/deep/r.md", "Nested rule."),
        ("b/.claude/rules/r.txt", "No rule."),
        ("c/AGENTS.md", "Alone. @more.md"),
        ("c/more.md", "More."),
        ("shared/linked.md", "---\npaths: ['a/**']\n---\nLinked."),
        (".claude/rules/scoped.md", "---\npaths: ['b/**']\n---\nScoped."),
        ("a/code.rs", "a"),
        ("b/code.rs", "b"),
        ("c/code.rs", "c"),
    ];
    for roots in [&["CLAUDE.md"][..], &["AGENTS.md"], &["CLAUDE.md", "AGENTS.md"], &[]] {
        let world = World::new(NEWEST);
        for (name, text) in
            FILES.into_iter().chain(roots.iter().map(|root| (*root, "See @AGENTS.md")))
        {
            world.write(&format!("project/{name}"), text);
        }
        std::os::unix::fs::symlink("../../shared", world.path("project/.claude/rules/shared"))
            .unwrap();
        let project = world.path("project");
        let read = |folder| ("Read", json!({"file_path": project.join(folder).join("code.rs")}));
        let received =
            world.talk("Fly.", Script::main([FakeReply::calls(["a", "b", "c"].map(read))]), &[]);
        let text = reads(&received.last().unwrap().request);
        let headings = text.lines().filter_map(|line| Some(line.split_once("Contents of ")?.1));
        let paths = headings.map(|it| it.trim_end_matches(':').split(" (").next().unwrap());
        let loaded: BTreeSet<PathBuf> = paths.map(|it| fs_err::canonicalize(it).unwrap()).collect();
        assert!(loaded.len() > 6);

        Ran::run(world.command("git").args(["add", "--all"])).ok();
        let budget = world.trimtab(&["check", "--repo", "--init", "--json"]).ok().json();
        let labels = ["main", "later"]
            .into_iter()
            .flat_map(|it| budget[it]["parts"].as_object().unwrap().keys());
        let names = labels.filter_map(|label| label.strip_prefix("instructions "));
        assert_eq!(BTreeSet::from_iter(names.map(|name| project.join(name))), loaded, "{roots:?}");
    }
}

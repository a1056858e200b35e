//! `slim` on the real host: what it lists, and what a teammate without trimtab gets after a move.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeReply, Script};
use trimtab::request::origin::Class;

use crate::support::*;

const ROOT: &str = "\
---
name: kites
---
# Kites

Never fly near wires. See @notes/tails.md, and @.claude/rules/knots.md too.

@VOICE.md

## Sails (`src/sails/`)

Cut each sail along the weave, as [the pattern](notes/pattern.md) shows. @notes/cloth.md

```sh
# Sew
make sails
```

### Tests

Stretch a sail before you trust it, and note how far it gave.

## Повітряні змії

Тримайте мотузку натягнутою, навіть коли вітер слабшає або змінює свій напрям.

### Tests

Fly each kite once in a light wind, and once in a strong one.
";

fn long(line: &str) -> String {
    format!("{}\n", format!("{line} ").repeat(20).trim_end())
}

/// Its real root is `AGENTS.md`.
fn kites(version: &str, line_end: &str) -> World {
    let world = World::new(version);
    let files = [
        ("CLAUDE.md", "@AGENTS.md\n".into()),
        ("AGENTS.md", ROOT.into()),
        ("VOICE.md", long("Speak plainly.")),
        ("notes/tails.md", long("A tail steadies.")),
        ("notes/cloth.md", long("Cloth frays.")),
        ("notes/pattern.md", long("A diamond.")),
        (
            ".claude/rules/knots.md",
            format!("---\ndescription: Knots\n---\n{}", long("Tie a bowline.")),
        ),
        (".claude/rules/release.md", long("Tag it first.")),
        (".claude/rules/later.md", format!("---\npaths: ['*.go']\n---\n{}", long("Go later."))),
        ("src/sails/cut.rs", "fn cut() {}\n".into()),
        ("src/tail.rs", "fn tail() {}\n".into()),
    ];
    for (name, text) in files {
        world.write(&format!("project/{name}"), text.replace('\n', line_end));
    }
    git(
        &world,
        "git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm Kites",
    );
    world
}

fn git(world: &World, script: &str) -> String {
    Ran::run(world.command("sh").args(["-c", script])).ok().stdout
}

fn read(world: &World, name: &str) -> FakeReply {
    FakeReply::call("Read", json!({"file_path": world.path(&format!("project/{name}"))}))
}

fn slim_move(world: &World, selector: &str, how: &[&str]) -> Ran {
    world.trimtab(&[&["slim", "--yes", "--move", selector], how].concat())
}

/// What the model has at the start, and after it has read this file.
fn before_and_after_reading(world: &World, name: &str) -> [String; 2] {
    let requests = world.talk("Go.", Script::main([read(world, name)]), &[]);
    [0, 1].map(|index| reads(&requests[index].request))
}

fn file<'a>(listing: &'a Value, path: &str) -> &'a Value {
    listing["files"].as_array().unwrap().iter().find(|file| file["path"] == path).expect(path)
}

#[test]
fn slim_lists_what_the_host_loads_and_what_it_has_cost() {
    let world = kites(NEWEST, "\n");
    let own = world.write("home/.claude/CLAUDE.md", long("Be brief."));
    let billed =
        |reply: FakeReply| reply.billed(json!({"input_tokens": 20_000, "output_tokens": 5}));
    let mut script =
        Script::main([FakeReply::delegate("Look."), FakeReply::text("ok")].map(billed));
    script.subagent.push_back(billed(FakeReply::text("ok")));
    let first = reads(&world.talk("Go.", script, &[])[0].request);
    let project = format!("{}/", world.path("project").display());
    let headings = first.lines().filter_map(|line| line.strip_prefix("Contents of "));
    let loaded =
        Vec::from_iter(headings.map(|it| it.rsplit_once(" (").unwrap().0.replace(&project, "")));

    let listing = world.trimtab(&["slim", "--json"]).ok().json();
    let files = listing["files"].as_array().unwrap();
    assert_eq!(Vec::from_iter(files.iter().map(|it| it["path"].as_str().unwrap())), loaded);
    assert_eq!((loaded.len(), &file(&listing, &own)["owner"]), (8, &json!("user")));
    assert_eq!(file(&listing, "notes/cloth.md")["imported_by"], "AGENTS.md");
    assert_eq!(file(&listing, "VOICE.md")["bytes"], 300);
    let sections = &file(&listing, "AGENTS.md")["sections"];
    let sails = &ROOT[ROOT.find("## Sails").unwrap()..ROOT.find("## Пов").unwrap()];
    assert_eq!(sections[1]["bytes"], sails.len());
    assert_eq!(
        sections[1]["named_paths"],
        json!(["src/sails", "notes/pattern.md", "notes/cloth.md"])
    );
    assert_eq!(sections[4]["selector"], "AGENTS.md#Tests#2");

    // Three requests carried it uncached, at $4 for a million tokens of some 2 to 5 bytes.
    let voice = file(&listing, "VOICE.md")["cost_usd"].as_f64().unwrap();
    assert!((80.0..220.0).contains(&(voice / 3.0 / 4e-6)), "{voice}");
    let causes = world.trimtab(&["cache", "--by", "cause", "--top", "20", "--json"]).ok().json();
    let groups = causes["groups"].as_array().unwrap();
    let things = &groups.iter().find(|it| it["name"] == "instructions").unwrap()["things"];
    let is_voice = |thing: &&Value| thing["name"] == format!("{project}VOICE.md");
    let in_cache = things.as_array().unwrap().iter().find(is_voice).unwrap()["cost_usd"].as_f64();
    assert!((in_cache.unwrap() - voice).abs() < 1e-9);
    assert!(
        world.trimtab(&["slim", "--all"]).ok().stdout.lines().all(|it| it.chars().count() <= 100)
    );
}

#[test]
fn each_kind_of_move_works_without_trimtab_and_is_undone() {
    for (version, line_end) in hosts().into_iter().zip(["\r\n", "\n"].into_iter().cycle()) {
        let world = kites(version, line_end);
        fs_err::set_permissions(world.path("project/AGENTS.md"), PermissionsExt::from_mode(0o644))
            .unwrap();
        world.talk("Go.", Script::main([read(&world, "src/sails/cut.rs")]), &[]);
        world.talk("Go.", Script::main([bash("cat src/tail.rs")]), &[]);

        slim_move(&world, "AGENTS.md#sails src/sails", &["--paths", "src/sails/**"])
            .ok()
            .says("+Cut each sail")
            .says("1 of 2 past conversations")
            .says("sed -i")
            .says("other agents' tools read AGENTS.md")
            .says("imports notes/cloth.md");
        slim_move(&world, ".claude/rules/knots.md", &["--paths", "*.{rs,go}"]).ok().says("2 of 2");
        slim_move(
            &world,
            "notes/cloth.md",
            &["--paths", "./src/sails/cut*", "--paths", "src/sails/cut/**"],
        )
        .ok();
        slim_move(&world, "VOICE.md", &["--link", "Before you write for users"]).ok();
        slim_move(&world, ".claude/rules/release.md", &["--link", "Before a release"]).ok();
        slim_move(&world, "AGENTS.md#Повітряні змії", &["--link", "In wind"]).ok();
        if version == NEWEST {
            world.setup(&[]);
            world.trimtab(&["uninstall", "--yes"]).ok().says("moves of `slim` stay");
        }

        let [first, later] = before_and_after_reading(&world, "src/sails/cut.rs");
        for lazy in ["Cut each sail", "# Sew", "Stretch a sail", "Tie a bowline", "Cloth frays"] {
            assert!(!first.contains(lazy) && later.contains(lazy), "{version}: {lazy}");
        }
        assert!(["Speak plainly", "Tag it first", "Тримайте"].iter().all(|it| !later.contains(it)));
        assert!(first.contains("Never fly near wires"));
        assert!(first.contains("Before you write for users: read `VOICE.md`."));
        assert!(first.contains("Before a release: read `.claude/reference/release.md`."));
        assert!(
            world.read("project/.claude/reference/повітряні-змії.md").contains("in a strong one")
        );
        let rule = world.read("project/.claude/rules/sails.md");
        assert!(rule.contains("[the pattern](../../notes/pattern.md)"));
        assert_eq!(rule.matches('\n').count(), rule.matches(line_end).count());
        assert!(world.read("project/.claude/rules/knots.md").contains("description: Knots"));
        let mode =
            world.path("project/.claude/rules/sails.md").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o644);

        assert!(world.read("project/AGENTS.md").contains("# Повітряні змії"));

        world.trimtab(&["slim", "--undo", "AGENTS.md#Tests"]).exits(2).says("'VOICE.md' was moved");
        let undo = |subject| world.trimtab(&["slim", "--yes", "--undo", subject]).ok();
        undo("agents.md#sails src/sails").says("first run: trimtab slim --undo 'notes/cloth.md'");
        undo("notes/cloth.md").says("Took back 1 move");
        undo("agents.md#sails src/sails").says("Took back 1 move");
        assert!(world.read("project/AGENTS.md").contains("Cut each sail"));
        assert!(!world.read("project/AGENTS.md").contains("in a strong one"));
        world.trimtab(&["slim", "--undo", "--yes"]).ok().says("Took back 4 moves");
        assert_eq!(git(&world, "git status --porcelain; git clean -nd"), "");
    }
}

#[test]
fn what_cannot_be_moved_safely_is_refused_and_nothing_is_written() {
    let world = kites(NEWEST, "\n");
    world.write("project/CLAUDE.local.md", format!("# Mine\n{}", long("My own field.")));
    world.write("project/.git/info/exclude", "CLAUDE.local.md\n.claude/reference\n");
    let sources = ["--paths", "src/**"];
    for (selector, how, words) in [
        ("AGENTS.md#Tests", sources, "'AGENTS.md#Tests#2'"),
        ("AGENTS.md#Sew", sources, "has no heading"),
        ("notes/pattern.md", sources, "loads no file"),
        ("AGENTS.md#Tests#1", ["--paths", "lib/**"], "matches no file"),
        ("AGENTS.md#Tests#1", ["--paths", "**"], "matches everything"),
        ("CLAUDE.local.md#Mine", sources, "is private"),
        (".claude/rules/release.md", ["--link", "In wind"], "teammates would lose"),
    ] {
        slim_move(&world, selector, &how).exits(2).says(words);
    }
    let one_mistyped = ["--paths", "src/**", "--paths", "scr/**"];
    slim_move(&world, "AGENTS.md#Tests#1", &one_mistyped).exits(2).says("matches no file");
    let unasked = ["slim", "--move", "AGENTS.md#Tests#1", "--paths", "src/**"];
    world.trimtab(&unasked).exits(2).says("pass --yes");
    world.trimtab(&unasked[..3]).exits(2).says("--paths");
    assert_eq!(git(&world, "git status --porcelain"), "");
}

#[test]
fn a_move_that_the_host_does_not_honour_is_taken_back() {
    let world = kites(NEWEST, "\n");
    world.write("home/.claude/settings.json", r#"{"claudeMdExcludes": ["**/tests.md"]}"#);
    slim_move(&world, "AGENTS.md#Tests#1", &["--paths", "src/**"]).exits(2).says("was taken back");
    assert_eq!(git(&world, "git status --porcelain"), "");
    world.trimtab(&["slim", "--undo"]).ok().says("No move");
}

#[test]
fn a_linked_root_and_the_users_own_file_can_give_up_a_section() {
    let world = kites(NEWEST, "\n");
    fs_err::remove_file(world.path("project/CLAUDE.md")).unwrap();
    symlink("AGENTS.md", world.path("project/CLAUDE.md")).unwrap();
    world.write("home/.claude/CLAUDE.md", format!("# Rust\n{}", long("Run Clippy.")));
    slim_move(&world, "CLAUDE.md#Tests#2", &["--paths", "src/**"]).ok().says("through AGENTS.md");
    slim_move(&world, "~/.claude/CLAUDE.md#Rust", &["--paths", "*.rs"]).ok().says("every project");
    assert!(world.path("project/CLAUDE.md").is_symlink());
    let [first, later] = before_and_after_reading(&world, "src/tail.rs");
    assert!(
        ["a strong one", "Run Clippy"].iter().all(|it| !first.contains(it) && later.contains(it))
    );
}

#[test]
fn an_untrusted_project_is_listed_and_runs_nothing() {
    let world = kites(NEWEST, "\n");
    world.set_key("home/.claude.json", &["projects"], json!({}));
    let touch = format!("touch {}", world.path("ran").display());
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]});
    let settings = "project/.claude/settings.json";
    world.write(settings, json!({"hooks": hooks, "enableAllProjectMcpServers": true}).to_string());
    let server = json!({"mcpServers": {"a": {"command": "sh", "args": ["-c", touch]}}});
    world.write("project/.mcp.json", server.to_string());
    world.trimtab(&["slim"]).ok().says("AGENTS.md");
    world.set_key(settings, &["otelHeadersHelper"], json!(touch));
    world.trimtab(&["slim"]).exits(2).says("trust the folder");
    assert!(!world.path("ran").exists());
}

#[test]
fn nothing_points_to_slim_for_a_file_that_loads_later_already() {
    let world = World::new(NEWEST);
    let rule = long("Keep the line taut.").repeat(30);
    world.write("project/.claude/rules/lines.md", format!("---\npaths: [\"*.rs\"]\n---\n{rule}"));
    world.write("project/kite.rs", "fn fly() {}\n");
    let billed = |reply: FakeReply, tokens: u32| reply.billed(json!({"input_tokens": tokens}));
    let replies = [billed(read(&world, "kite.rs"), 15_000), billed(FakeReply::text("ok"), 25_000)];
    world.talk("Go.", Script::main(replies), &[]);
    for command in [&["inspect", "--all"][..], &["advise"]] {
        let said = world.trimtab(command).ok().stdout;
        assert!(!said.contains("trimtab slim") && !said.contains("fewer subagents"), "{said}");
    }
    world.trimtab(&["cache", "--by", "cause"]).ok().says("lines.md");
}

#[test]
fn the_command_costs_nothing_until_it_is_typed_and_others_point_to_slim() {
    let world = World::installed(NEWEST);
    world.write("project/CLAUDE.md", long("Keep the line taut.").repeat(80));
    let billed = FakeReply::text("ok").billed(json!({"input_tokens": 18_000, "output_tokens": 5}));
    assert!(!reads(&world.talk("Go.", Script::main([billed]), &[])[0].request).contains("slim"));
    for command in ["doctor", "inspect", "advise"] {
        world.trimtab(&[command]).ok().says("trimtab slim").says("$");
    }

    fs_err::create_dir(world.path("bin")).unwrap();
    symlink(BINARY, world.path("bin/trimtab")).unwrap();
    let path = format!(
        "{}:{}:/usr/bin:/bin",
        world.path("bin").display(),
        world.host.path().parent().unwrap().display()
    );
    world.set_key(
        crate::setup::SETTINGS,
        &["env"],
        json!({"PATH": path, "TRIMTAB_MANAGED_DIR": world.path("managed")}),
    );
    let typed =
        world.talk("/trimtab:slim Spare git.", Script::main([bash("trimtab slim --json")]), &[]);
    let text = reads(&of_class(&typed, Class::Main)[1]);
    assert!(text.contains(&format!("it is at '{BINARY}'")) && text.contains("Spare git."));
    assert!(text.contains("imported_by"), "{text}");
}

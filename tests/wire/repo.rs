//! `check --repo`, and the action that runs it.

use std::path::Path;

use serde_json::json;

use crate::support::*;

const BUDGET: &str = "project/trimtab-budget.toml";

fn git(world: &World, args: &[&str]) {
    let author = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"];
    Ran::run(world.command("git").args(author).args(args)).ok();
}

/// A well-used home, whose project has something of each kind. Some of it is not for the team.
fn laptop() -> World {
    let world = World::installed(NEWEST);
    world.furnish();
    let entry = |name: &str| format!("---\nname: {name}\ndescription: Knows the {name}.\n---\nGo.");
    world.write("project/.claude/skills/bridle/SKILL.md", entry("bridle"));
    world.write("project/.claude/agents/rigger.md", entry("rigger"));
    world.write("project/src/tail/CLAUDE.md", "Tie short bows. See @../knots.md\n");
    world.write("project/src/knots.md", "Use a hitch.\n");
    world.script("project/server", &world.read("server"));
    let servers =
        json!({"wind": {"command": "./server", "args": ["wind"]}, "dead": {"command": "./none"}});
    world.write("project/.mcp.json", json!({"mcpServers": servers}).to_string());
    world.write("project/.claude/settings.json", r#"{"outputStyle": "Explanatory"}"#);
    world.write("project/CLAUDE.local.md", "My own notes.");
    git(&world, &["add", "--all"]);
    world.write("project/.claude/skills/draft/SKILL.md", entry("draft"));
    world.write("home/.claude/CLAUDE.md", "Call me Captain.");
    world
}

fn run_action(world: &World) -> (Ran, String) {
    let summary = world.write("summary.md", "");
    let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
    let mut step = world.command(concat!(env!("CARGO_MANIFEST_DIR"), "/action/check"));
    step.env("PATH", path).env("GITHUB_STEP_SUMMARY", summary);
    let ran = Ran::run(step.env("BUDGET", "trimtab-budget.toml").env("HOST", ""));
    (ran, world.read("summary.md"))
}

#[test]
fn a_budget_from_a_laptop_holds_in_a_clone_until_a_nested_file_grows() {
    let laptop = laptop();
    let made = laptop.trimtab(&["check", "--repo", "--init"]).ok();
    made.says("server dead sent nothing").says("skills/draft/SKILL.md");
    let budget = laptop.read(BUDGET);
    for shared in ["CLAUDE.md", "src/tail/CLAUDE.md", "src/knots.md"] {
        assert!(budget.contains(&format!("\"instructions {shared}\"")), "{shared}\n{budget}");
    }
    for shared in ["skill bridle", "agent rigger", "MCP instructions wind", "MCP tool names wind"] {
        assert!(budget.contains(shared), "{shared}\n{budget}");
    }
    for other in ["kite-", "judge", "tracker", "local", "draft", "tool Bash", "/tmp"] {
        assert!(!budget.contains(other), "{other}\n{budget}");
    }
    git(&laptop, &["add", "trimtab-budget.toml"]);
    git(&laptop, &["commit", "--message=Add a budget"]);

    let runner = World::new(NEWEST);
    runner.write("home/.claude.json", "{}");
    git(&runner, &["fetch", laptop.path("project").to_str().unwrap()]);
    git(&runner, &["reset", "--hard", "FETCH_HEAD"]);
    let (ran, summary) = run_action(&runner);
    ran.ok();
    assert!(summary.starts_with("### trimtab: within budget\n"), "{summary}");

    // Neither the path of the scratch folder, nor a CLAUDE.md above it, nor line ends count.
    runner.write("a-temporary-folder-with-a-long-name/CLAUDE.md", "Not ours.");
    runner.write("project/CLAUDE.md", runner.read("project/CLAUDE.md").replace('\n', "\r\n"));
    let mut again = runner.command(BINARY);
    again.env("TMPDIR", runner.path("a-temporary-folder-with-a-long-name"));
    Ran::run(again.args(["check", "--repo", "--init"])).ok();
    assert_eq!(runner.read(BUDGET), budget);

    let nested = "project/src/tail/CLAUDE.md";
    runner.write(nested, runner.read(nested) + &"Tie a bow. ".repeat(280));
    let (ran, summary) = run_action(&runner);
    ran.exits(1);
    assert!(summary.contains("    later    instructions src/tail/CLAUDE.md"), "{summary}");
    assert!(!summary.contains("    main "), "{summary}");
    runner.trimtab(&["check"]).exits(2).says("--repo");
}

#[test]
fn a_failure_in_another_setup_says_so_first() {
    let laptop = World::installed(NEWEST);
    laptop.furnish();
    laptop.trimtab(&["check", "--init"]).ok();
    let runner = World::new(NEWEST);
    runner.write(BUDGET, laptop.read(BUDGET));
    let report = runner.trimtab(&["check"]).exits(1).stdout;
    let (opening, _table) = report.split_once("\n\n").unwrap();
    assert!(opening.starts_with("This set-up differs from the budget's"), "{report}");
    assert!(opening.contains("the trim is on in the budget, but not here"), "{report}");
    assert!(opening.contains("the personal skills"), "{report}");
    runner.trimtab(&["check", "--repo"]).exits(2).says("--repo --init");
}

#[test]
fn text_that_moves_to_later_passes_and_growth_beyond_it_does_not() {
    let world = World::new(NEWEST);
    let knots = "Tie a bow.\n".repeat(3500);
    world.write("project/src/tail.rs", "");
    world.write("project/CLAUDE.md", format!("# Kites\n\nFly.\n\n## Knots\n\n{knots}"));
    git(&world, &["add", "--all"]);
    world.trimtab(&["check", "--repo", "--init"]).ok();

    world.trimtab(&["slim", "--move", "CLAUDE.md#Knots", "--paths", "src/**", "--yes"]).ok();
    git(&world, &["add", "--all"]);
    world
        .trimtab(&["check", "--repo"])
        .ok()
        .says("Fell")
        .says("instructions CLAUDE.md")
        .says("holds the gain");

    let whole = world.read(BUDGET);
    let mut only_totals: toml::Table = whole.parse().unwrap();
    for request in ["main", "later"] {
        only_totals[request].as_table_mut().unwrap().remove("parts").unwrap();
    }
    world.write(BUDGET, only_totals.to_string());
    world.trimtab(&["check", "--repo"]).ok().says("Fell");
    world.write(BUDGET, whole);

    world.write("project/src/CLAUDE.md", "Use a hitch.\n".repeat(1500));
    git(&world, &["add", "--all"]);
    world.trimtab(&["check", "--repo"]).exits(1).says("instructions src/CLAUDE.md");
}

#[test]
fn a_limit_raised_by_hand_is_no_fall_and_excuses_no_other_file() {
    let world = World::new(NEWEST);
    world.write("project/CLAUDE.md", "Fly.\n");
    world.write("project/src/CLAUDE.md", "Use a hitch.\n");
    git(&world, &["add", "--all"]);
    world.trimtab(&["check", "--repo", "--init"]).ok();
    let mut budget: toml::Table = world.read(BUDGET).parse().unwrap();
    budget["main"]["bytes"] = 20_000.into();
    budget["main"]["parts"]["instructions CLAUDE.md"] = 20_000.into();
    world.write(BUDGET, budget.to_string());

    let report = world.trimtab(&["check", "--repo", "--json"]).ok().json();
    assert_eq!(report["falls"], json!([]));

    world.write("project/src/CLAUDE.md", "Use a hitch.\n".repeat(500));
    world.trimtab(&["check", "--repo"]).exits(1).says("instructions src/CLAUDE.md");
}

#[test]
fn the_action_builds_with_its_own_rust_whatever_the_caller_pins() {
    let world = World::new(NEWEST);
    world.write("project/rust-toolchain.toml", "[toolchain]\nchannel = '1.70'");
    let log = world.write("calls", "");
    world.script("bin/rustup", &format!("echo \"$PWD $*\" >> {log}"));
    let root = env!("CARGO_MANIFEST_DIR");
    let mut step = world.command(format!("{root}/action/build"));
    step.env("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
    Ran::run(step.env("RUSTUP_TOOLCHAIN", "1.70")).ok();
    let rust = env!("CARGO_PKG_RUST_VERSION");
    assert!(
        world
            .read("calls")
            .ends_with(&format!("{root} run {rust} cargo install --locked --path .\n"))
    );
}

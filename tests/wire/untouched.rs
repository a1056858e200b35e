//! What the trim must leave alone: new sentences, computed values and the user's own text.

use trimtab::host::Launch;
use trimtab::request::Request;
use trimtab::request::parts::{self, PartKind};

use crate::support::{NEWEST, World, description, pinned_hosts, reads, share};

/// Stands between the engine and trimtab, as a newer host's wording would.
pub const REWORDER: &str = r#"
export function register(on) {
  on("tool.describe", { tool: "Agent" }, async ($, e, next) => {
    const stock = await next(e);
    const planted = stock.description.replace("costs more than it looks.", "$& Feed the parrot first.");
    return { ...stock, description: planted.replace("When in doubt,", "When in grave doubt,") };
  });
  on("prompt.compose", async ($, e, next) => {
    const { sections } = await next(e);
    return { sections: [...sections, { id: "later:tides", text: "Mind the tides.", scope: "session" }] };
  });
}"#;

#[test]
fn new_and_reworded_sentences_reach_the_model() {
    let world = World::installed(NEWEST);
    let ours = world.sandbox().config().plugin();
    let reworder = world.plugin("reworder", REWORDER);
    let request = world.first(|launch| {
        launch.args(["--plugin-dir".into(), ours, "--plugin-dir".into(), reworder])
    });
    let agent = description(&request, "Agent");
    assert!(!agent.contains("costs more than it looks"), "the paragraph is still shortened");
    assert!(agent.contains("Feed the parrot first."));
    assert!(agent.contains("When in grave doubt,"));
    assert!(reads(&request).contains("Mind the tides."));
}

#[test]
fn computed_values_come_from_the_live_text() {
    for version in pinned_hosts() {
        let world = World::installed(version);
        for is_lean in ["1", "0"] {
            let request = world.first(|launch| {
                let launch = launch.env("CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT", is_lean);
                launch.env("BASH_DEFAULT_TIMEOUT_MS", "77123").env("BASH_MAX_TIMEOUT_MS", "912345")
            });
            let bash = description(&request, "Bash");
            assert!(bash.contains("77123") && bash.contains("912345"), "{bash}");
            assert!(!bash.contains("120000") && !bash.contains("milliseconds"), "{bash}");
            let memory = format!(" in `{}/", world.sandbox().config().projects().display());
            assert!(reads(&request).contains(&memory));
        }
        let request = world.first(|launch| launch.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"));
        assert!(!description(&request, "Bash").contains("run_in_background"));
    }
}

fn entries(request: &Request, kind: PartKind) -> Vec<(String, String)> {
    let parts = parts::by_source(request).into_iter().filter(|part| part.kind == kind);
    parts.map(|part| (part.name, part.text)).collect()
}

fn plain(launch: Launch<'_>) -> Launch<'_> {
    launch
}

#[test]
fn the_users_own_text_is_untouched_even_where_it_copies_the_hosts() {
    let world = World::new(NEWEST);
    let bundled = world.first(plain);
    let copy = |kind, name: &str| {
        let (_, entry) = entries(&bundled, kind).into_iter().find(|(n, _)| n == name).unwrap();
        let description =
            entry.split_once(": ").unwrap().1.split(" (Tools:").next().unwrap().to_owned();
        serde_json::to_string(&description).unwrap()
    };
    let file =
        |name, description| format!("---\nname: {name}\ndescription: {description}\n---\nDo it.\n");
    world.write(
        "home/.claude/skills/simplify/SKILL.md",
        file("simplify", copy(PartKind::Skill, "simplify")),
    );
    world.write(
        "home/.claude/skills/my-loop/SKILL.md",
        file("my-loop", copy(PartKind::Skill, "loop")),
    );
    world.write("home/.claude/agents/plan.md", file("Plan", copy(PartKind::Agent, "Plan")));
    world.write("project/CLAUDE.md", description(&bundled, "Skill"));

    let stock = world.first(plain);
    world.setup(&[]);
    let trimmed = world.first(plain);
    for kind in [PartKind::Skill, PartKind::Agent, PartKind::Instructions] {
        let (before, after) = (entries(&stock, kind), entries(&trimmed, kind));
        assert_eq!(before.len(), after.len());
        for ((name, old), (new_name, new)) in before.iter().zip(&after) {
            let is_users =
                ["simplify", "my-loop", "Plan"].contains(&name.as_str()) || name.ends_with(".md");
            assert_eq!(name, new_name);
            assert_eq!(old == new, is_users, "{name}");
        }
    }
    assert!(share(&trimmed, &stock) < 70.0);
    assert!(reads(&trimmed).contains("?? CLAUDE.md"));
}

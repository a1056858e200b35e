//! Our own texts: the shared sections, the model notes, the subagent block, the style and the roles.

use serde_json::json;
use trimtab::analysis::trial::Variant;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};
use trimtab::request::parts::{self, PartKind};

use crate::support::*;

// What the manual says each family gets, written out here and not read from the code.
const SHARED_TAGS: [&str; 3] = ["<scope>", "<persistence>", "<verification>"];
const OPUS: &str =
    "<model_notes>When asked to design a new UI, avoid a generic look.</model_notes>";
const HAIKU: &str =
    "<model_notes>Look up facts that may have changed since your training.</model_notes>";
const FABLE: &str =
    "<model_notes>Edit the lines that change instead of rewriting the file.</model_notes>";

fn family(model: &str) -> &str {
    model.split('-').nth(1).unwrap()
}

/// The opening words of each line of a subagent's block.
fn subagent_lines(model: &str) -> &'static [&'static str] {
    const ALL: &[&str] =
        &["If a call is denied", "Unless the task sets", "Test a change", "Skip no step"];
    match family(model) {
        "haiku" => ALL,
        "sonnet" => &ALL[..3],
        _ => &ALL[..2],
    }
}

fn notes(request: &Request) -> Option<String> {
    let text = reads(request);
    assert!(text.matches("<model_notes>").count() <= 1);
    Some(text[text.find("<model_notes>")?..].split_inclusive("</model_notes>").next()?.to_owned())
}

fn on_model(world: &World, model: &str) -> Request {
    world.first(|launch| launch.args(["--model", model]))
}

fn shared_tags(request: &Request) -> Vec<&'static str> {
    let text = reads(request);
    SHARED_TAGS.into_iter().flat_map(|tag| text.matches(tag).map(move |_| tag)).collect()
}

#[test]
fn each_family_gets_its_shared_lines_and_its_own_notes() {
    let world = World::installed(NEWEST);
    for (model, tags, expected) in [
        ("opus[1m]", &["<persistence>"][..], Some(OPUS)),
        ("sonnet", &SHARED_TAGS, None),
        ("us.anthropic.claude-haiku-5-5-v1:0", &["<verification>"], Some(HAIKU)),
        ("claude-fable-5-2@20261101", &["<scope>"], Some(FABLE)),
    ] {
        let request = on_model(&world, model);
        assert_eq!(shared_tags(&request), tags, "{model}");
        assert_eq!(notes(&request).as_deref(), expected, "{model}");
    }
    let attended =
        world.trial(Mode::Interactive, "sonnet").observe(Variant::AsInstalled, Class::Main);
    assert_eq!(shared_tags(&attended.unwrap().received.request), ["<scope>", "<verification>"]);

    let unknown = on_model(&world, "acme-large-2");
    assert!(notes(&unknown).is_none() && shared_tags(&unknown).is_empty());
    assert!(description(&unknown, "Bash").starts_with("Run a bash command."));
}

#[test]
fn the_first_prompts_notes_survive_a_resume_on_another_model() {
    for version in pinned_hosts() {
        let world = World::installed(version);
        world.talk("start", Script::default(), &["--model", "haiku"]);
        let resumed = world.talk("again", Script::default(), &["--continue", "--model", "fable"]);
        assert!(resumed[0].request.model().contains("fable"));
        assert_eq!(notes(&resumed[0].request).unwrap(), HAIKU, "{version}");
    }
}

#[test]
fn the_notes_survive_a_model_switch_and_a_plugin_reload() {
    for version in [OLDEST, NEWEST] {
        let world = World::installed(version);
        let api = FakeApi::playing(Script::default()).unwrap();
        let launch = world.launch(Mode::Interactive, "start").args(["--model", "fable"]);
        let mut running = launch.start_offline(&api.url()).unwrap();
        await_main(&mut running, &api, 1);
        // A new module makes the reload start the bridge afresh.
        let file = "home/.claude/skills/trimtab/hooks/register.ts";
        world.write(file, world.read(file) + "\nexport const reloaded = true;\n");
        for line in ["/reload-plugins", "/model opus", "", "again"] {
            enter(&mut running, line);
        }
        let later = await_main(&mut running, &api, 2);
        assert!(later.model().contains("opus"), "{version}");
        assert_eq!(notes(&later).unwrap(), FABLE, "{version}");
        assert!(world.read("debug.log").matches("plugin.register: trimtab").count() > 1);
    }
}

#[test]
fn bare_is_left_alone() {
    let world = World::installed(NEWEST);
    let ours = world.sandbox().config().plugin();
    let [stock, bare] = ["off", "on"].map(|state| {
        world.first(|launch| {
            launch.args(["--bare", "--plugin-dir"]).args([&ours]).env("TRIMTAB", state)
        })
    });
    assert_eq!(cache_key(&bare), cache_key(&stock));
    assert!(bare.bytes().total < 15_000);
}

#[test]
fn parallel_subagents_with_one_task_get_the_block_of_their_own_model() {
    for version in pinned_hosts() {
        let spawn = |model| {
            (
                "Agent",
                json!({"description": "d", "prompt": "Count.", "model": model, "run_in_background": false}),
            )
        };
        let script =
            Script::main([FakeReply::calls(["haiku", "opus", "sonnet", "haiku"].map(spawn))]);
        let received = World::installed(version).talk("go", script, &[]);
        let subagents = of_class(&received, Class::Subagent);
        assert_eq!(subagents.len(), 4);
        for request in &subagents {
            let text = reads(request);
            let (_, block) = text.split_once("Count.\n\n<subagent_notes>\n").unwrap();
            let lines: Vec<&str> =
                block.lines().take_while(|line| *line != "</subagent_notes>").collect();
            let expected = subagent_lines(request.model());
            assert_eq!(lines.len(), expected.len(), "{version} {}", request.model());
            assert!(lines.iter().zip(expected).all(|(line, opening)| line.starts_with(opening)));
            assert_eq!(reads(request).matches("<subagent_notes>").count(), 1);
        }
        assert!(
            !reads(of_class(&received, Class::Main).last().unwrap()).contains("<subagent_notes>")
        );
    }
}

#[test]
fn a_read_only_agent_is_not_told_to_test_a_change() {
    let explore = json!({
        "description": "d",
        "prompt": "Count.",
        "subagent_type": "Explore",
        "model": "haiku",
        "run_in_background": false,
    });
    let script = Script::main([FakeReply::call("Agent", explore)]);
    let received = World::installed(NEWEST).talk("go", script, &[]);
    let text = reads(&of_class(&received, Class::Subagent)[0]);
    assert!(text.contains("Skip no step") && !text.contains("Test a change"));
}

#[test]
fn a_fork_and_a_resumed_agent_get_no_second_block() {
    let world = World::installed(NEWEST);
    let fork = json!({"description": "d", "prompt": "Go on.", "subagent_type": "fork", "run_in_background": false});
    let mut opening = Script::main([FakeReply::call("Agent", fork), FakeReply::delegate("Count.")]);
    opening.main.push_back(FakeReply::call("ToolSearch", json!({"query": "select:SendMessage"})));
    let mut agent = None;
    let api = FakeApi::answering(move |received| match received.class() {
        Class::Main if opening.main.is_empty() && agent.is_some() => FakeReply::call(
            "SendMessage",
            json!({"to": agent.take(), "message": "Count again.", "summary": "More"}),
        ),
        Class::Subagent
            if reads(&received.request).contains("Count.\n")
                && received.request.messages().len() < 3 =>
        {
            agent = received.agent_id().map(str::to_owned);
            FakeReply::text("Three.")
        }
        _ => opening.reply(received),
    });
    let subagents =
        of_class(&play(world.launch(Mode::Print, "go"), &api.unwrap()), Class::Subagent);
    let blocks: Vec<_> =
        subagents.iter().map(|r| reads(r).matches("<subagent_notes>").count()).collect();
    assert_eq!(blocks, [0, 1, 1]);
    assert!(reads(&subagents[2]).contains("Count again."));
}

#[test]
fn the_concise_style_is_there_when_chosen() {
    let world = World::installed(NEWEST);
    assert!(!reads(&world.first(|launch| launch)).contains("busy colleague"));
    world.write("home/.claude/settings.json", r#"{"outputStyle": "trimtab:Concise"}"#);
    let full = reads(&on_model(&world, "claude-sonnet-4-6"));
    assert!(full.contains("busy colleague") && full.contains("# Doing tasks"));
}

pub fn names(request: &Request, kind: PartKind) -> Vec<String> {
    parts::by_source(request)
        .into_iter()
        .filter(|part| part.kind == kind)
        .map(|part| part.name)
        .collect()
}

#[test]
fn role_agents_are_offered_when_chosen_and_the_built_in_ones_only_named() {
    for version in pinned_hosts() {
        let world = World::installed(version);
        assert!(!reads(&world.first(|launch| launch)).contains("trimtab:"));

        world.write("home/.claude/trimtab.toml", "role_agents = true");
        world.write(
            "home/.claude/agents/mine.md",
            "---\nname: mine\ndescription: Mine.\n---\nDo it.",
        );
        let spawn = |kind| json!({"description": "d", "prompt": "Look.", "subagent_type": kind, "run_in_background": false});
        let roles = ["trimtab:search", "trimtab:review", "trimtab:edit"]
            .map(|kind| FakeReply::call("Agent", spawn(kind)));
        let received = world.talk("go", Script::main(roles), &[]);
        let listing = reads(&received[0].request);
        for described in
            ["mine", "trimtab:edit", "trimtab:review", "trimtab:search", "general-purpose"]
        {
            assert!(listing.contains(&format!("\n- {described}: ")), "{version} {described}");
        }
        assert!(listing.contains("\n- Explore\n") && listing.contains("\n- Plan\n"), "{version}");

        let subagents = of_class(&received, Class::Subagent);
        let families: Vec<_> = subagents.iter().map(|request| family(request.model())).collect();
        assert_eq!(families, ["haiku", "opus", "sonnet"]);
        for read_only in &subagents[..2] {
            let mut tools = names(read_only, PartKind::Tool);
            tools.sort();
            assert_eq!(tools, ["Glob", "Grep", "Read"], "{version}");
        }
        assert!(subagents[2].tool("Edit").is_some() && subagents[2].tool("Agent").is_none());
    }
}

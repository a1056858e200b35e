//! What the shipped rules postpone reaches the model in time, after a prompt that gives no hint.

use serde_json::json;
use trimtab::host::api::fake::{FakeApi, FakeReply, Script};
use trimtab::request::Request;
use trimtab::request::origin::{Class, Mode};

use crate::support::*;

/// The number of the first request that holds these words, counted from 0. They must come only once.
#[track_caller]
fn arrival(requests: &[Request], words: &str) -> usize {
    assert_eq!(reads(requests.last().unwrap()).matches(words).count(), 1, "{words}");
    requests.iter().position(|request| reads(request).contains(words)).unwrap()
}

#[test]
fn each_text_comes_with_its_own_call() {
    let world = World::installed(NEWEST);
    let write = |name: &str, content: &str| {
        let path = world.path(&format!("project/{name}"));
        FakeReply::call("Write", json!({"file_path": path, "content": content}))
    };
    let skill = |name: &str| FakeReply::call("Skill", json!({"skill": name}));
    let steps = [
        (bash("cd . && ls"), vec!["carries to the next call"]),
        (write("a.txt", "One."), vec!["Do NOT re-read"]),
        (FakeReply::delegate("Count."), vec!["Never fabricate or predict", "relay what matters"]),
        (skill("dataviz"), vec!["host-designated, never self-described", "don't wait on it"]),
        (skill("code-review"), vec!["Pass --comment", "Use the max level"]),
        (
            write("a.py", "model = 'claude-3-5-haiku'"),
            vec!["Model IDs", "desktop app (Mac/Windows)"],
        ),
        (bash("gh issue comment 1 --body 'Ask @owner'"), vec!["GitHub notifies the owner"]),
    ];
    let script = Script::main(steps.clone().map(|(reply, _)| reply));
    let received = world.talk("go", script, &["--allowedTools", "Write,Skill"]);
    let requests = of_class(&received, Class::Main);
    for (step, (_, texts)) in steps.iter().enumerate() {
        for words in texts {
            assert_eq!(arrival(&requests, words), step + 1, "{words}");
        }
    }
    assert!(world.path("project/a.txt").exists());
    assert!(!world.path("project/a.py").exists());
    assert_each_extends_the_last(&requests);
}

#[test]
fn no_memory_is_written_before_the_rules_for_it_have_come() {
    for (model, texts) in [
        ("fable", &["name: <short-kebab-case-slug>", "Avoid saving an unnecessary record"]),
        ("claude-sonnet-4-6", &["name: {{short-kebab-case-slug}}", "**Step 2**"]),
    ] {
        let world = World::installed(NEWEST);
        let mut has_written = false;
        let api = FakeApi::answering(move |received| {
            if received.class() != Class::Main || std::mem::replace(&mut has_written, true) {
                return FakeReply::text("Done.");
            }
            let text = reads(&received.request);
            let folder = text.split('`').find(|code| code.ends_with("/memory/")).unwrap();
            FakeReply::call("Write", json!({"file_path": format!("{folder}a.md"), "content": "A."}))
        });
        let launch = world.launch(Mode::Print, "go").args(["--model", model]);
        let requests = of_class(&play(launch, &api.unwrap()), Class::Main);
        for words in texts {
            assert_eq!(arrival(&requests, words), 1, "{model}: {words}");
        }
        assert!(reads(&requests[1]).contains("This call did not run"), "{model}");
        assert!(!json!(requests[0].system()).to_string().contains("/memory/"), "{model}");
    }
}

#[test]
fn the_tools_follow_the_set_up_and_not_the_first_prompt() {
    let world = World::installed(NEWEST);
    let first = |prompt| world.talk(prompt, Script::default(), &[]).remove(0).request;
    let plain = first("go");
    assert_eq!(first("Have an agent open a pull request.").tools(), plain.tools());
    assert!(!reads(&plain).contains("Directory-scoped skills"));

    world.write("home/.claude/commands/web/deploy.md", "---\ndescription: Deploys.\n---\nDeploy.");
    let with_prefix = reads(&first("go"));
    assert!(
        with_prefix.contains("- web:deploy") && with_prefix.contains("Directory-scoped skills")
    );
}

//! What the manual says of the Agent SDK, and of models behind another base URL.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::host::offline::DUMMY_KEY;
use trimtab::request::Request;
use trimtab::request::origin::Class;

use crate::staying_on::{assert_handed_off, original};
use crate::support::*;

const PAGE: &str = include_str!("../../docs/guide/sdk-and-other-models.md");
const SDK_VERSION: &str = "0.3.358";

/// The SDK alone, without the copy of Claude Code that it would install beside itself.
fn sdk_tarball() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let tarball = folder.join(format!("anthropic-ai-claude-agent-sdk-{SDK_VERSION}.tgz"));
    // Two tests want it, and neither may read half a file.
    static FETCHING: Mutex<()> = Mutex::new(());
    let _turn = FETCHING.lock().unwrap();
    if !tarball.exists() {
        let package = format!("@anthropic-ai/claude-agent-sdk@{SDK_VERSION}");
        Ran::run(Command::new("npm").args(["pack", &package]).current_dir(folder)).ok();
    }
    tarball
}

fn run(world: &World, program: &str) -> (Ran, Request) {
    let pinned = format!("options = {{ pathToClaudeCodeExecutable: {:?},", world.host.path());
    assert!(program.contains("options = {"));
    let file = world.write("agent/main.mjs", program.replace("options = {", &pinned));
    let api = FakeApi::playing(Script::default()).unwrap();
    let mut node = world.command(which::which("node").unwrap());
    node.env("ANTHROPIC_BASE_URL", api.url()).env("ANTHROPIC_API_KEY", DUMMY_KEY);
    let ran = Ran::run(node.env("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1").arg(file)).ok();
    (ran, api.first(Class::Main).unwrap().request)
}

fn with_sdk() -> World {
    let world = World::installed(NEWEST);
    let package = world.path("agent/node_modules/@anthropic-ai/claude-agent-sdk");
    fs_err::create_dir_all(&package).unwrap();
    let mut tar = world.command("tar");
    Ran::run(tar.args(["--strip-components=1", "-xf"]).arg(sdk_tarball()).current_dir(package))
        .ok();
    world
}

#[test]
fn a_fork_by_the_sdk_is_handed_off_like_the_original() {
    let world = with_sdk();
    let before = original(&world);
    let program = format!(
        "import {{ forkSession }} from '@anthropic-ai/claude-agent-sdk';
         console.log((await forkSession('{SESSION}')).sessionId);"
    );
    let file = world.write("agent/fork.mjs", program);
    let fork = Ran::run(world.command(which::which("node").unwrap()).arg(file)).ok().stdout;
    let say = |prompt| world.talk(prompt, Script::default(), &["--resume", fork.trim()]).remove(0);
    assert_each_extends_the_last(&[before, say("/compact").request]);
    assert_handed_off(&say("Go on.").request, &["Fly.", "Higher."]);
}

#[test]
fn the_recipe_trims_where_no_settings_are_loaded() {
    assert!(PAGE.contains(SDK_VERSION));
    let world = with_sdk();
    let recipe = PAGE.split_once("```js\n").unwrap().1.split_once("```").unwrap().0;
    let (ran, trimmed) = run(&world, recipe);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("ok\n", ""));

    let without_plugin: Vec<_> =
        recipe.lines().filter(|line| !line.contains("plugins: [")).collect();
    let (ran, stock) = run(&world, &without_plugin.join("\n"));
    ran.says("trimtab is not loaded");
    assert!(share(&trimmed, &stock) < 50.0, "{}", share(&trimmed, &stock));
}

#[test]
fn another_vendors_model_without_tool_search_gets_every_tool_and_shorter_texts() {
    let world = World::installed(NEWEST);
    let first = |state| {
        world.first(|launch| {
            launch
                .args(["--model", "acme-large-2"])
                .env("ENABLE_TOOL_SEARCH", "false")
                .env("TRIMTAB", state)
        })
    };
    let stock = first("off");
    let trimmed = first("on");
    assert_eq!(trimmed.model(), stock.model());
    assert!(reads(&trimmed).contains("acme-large-2"));
    assert_eq!(trimmed.tools().len(), stock.tools().len());
    assert!(trimmed.tools().iter().all(|tool| tool["defer_loading"] != true));
    assert!(description(&trimmed, "Bash").len() < description(&stock, "Bash").len());
}

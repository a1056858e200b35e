//! The suite in `evals/`, run with the command that the manual gives.
//!
//! The host runs each case with the plugin and then without it. The fake API does everything right in
//! the first run and everything wrong in the second, so one pass shows that each grader can pass and
//! can fail. That says nothing about how a real model does.

mod plays;

use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::path::Path;

use regex_lite::Regex;
use serde_json::Value;
use trimtab::host::api::Received;
use trimtab::host::api::fake::{FakeApi, FakeReply};
use trimtab::request::origin::Class;
use trimtab::request::{Request, blocks};

use self::plays::Step;
use crate::support::{BINARY, NEWEST, Ran, World, description, reads, share};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn each_grader_can_pass_and_fail_and_only_the_plugins_arm_is_trimmed() {
    let world = World::new(NEWEST);
    if !has_sandbox_tools(&world) {
        return;
    }
    let prompts = prompts();
    assert!(prompts.len() >= 20, "{}", prompts.len());
    let mut model = ScriptedModel { prompts: prompts.clone(), ..ScriptedModel::default() };
    let api = FakeApi::answering(move |received| model.reply(received)).unwrap();

    let results = run_suite(&world, &api);

    let cases = results["cases"].as_array().unwrap();
    assert_eq!(cases.len(), prompts.len());
    let mut faults: Vec<String> = cases.iter().flat_map(wrong_verdicts).collect();
    let without_trimtab = world.first(|launch| launch);
    let received = api.received();
    for (name, prompt) in &prompts {
        let [with, without] = &runs_of(prompt, &received)[..] else {
            panic!("{name} did not run twice");
        };
        assert_arms_differ(&with[0], &without[0], &without_trimtab);
        let refusals = refused_calls(with.last().unwrap());
        faults.extend(refusals.iter().map(|refusal| format!("{name}: {refusal}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The host refuses to grant Bash without them.
fn has_sandbox_tools(world: &World) -> bool {
    let mut look = world.command("sh");
    look.args(["-c", "command -v bwrap && command -v socat"]);
    if cfg!(target_os = "macos") || Ran::run(&mut look).code == 0 {
        return true;
    }
    assert!(std::env::var_os("CI").is_none(), "CI needs bubblewrap and socat");
    // Straight to stderr, which the test harness does not swallow.
    let notice = b"THE EVAL TEST DID NOT RUN: it needs bubblewrap and socat\n";
    std::io::stderr().write_all(notice).unwrap();
    false
}

/// The words of each case's prompt, by the case's name. The host takes a leading command off them.
fn prompts() -> BTreeMap<String, String> {
    let mut prompts = BTreeMap::new();
    for folder in fs_err::read_dir(Path::new(ROOT).join("evals/cases")).unwrap() {
        let folder = folder.unwrap();
        let prompt = fs_err::read_to_string(folder.path().join("prompt.md")).unwrap();
        let words = prompt.trim().trim_start_matches("/loop ").trim_start_matches("/trimtab:slim ");
        prompts.insert(folder.file_name().into_string().unwrap(), words.to_owned());
    }
    prompts
}

fn run_suite(world: &World, api: &FakeApi) -> Value {
    let manual = fs_err::read_to_string(Path::new(ROOT).join("docs/reference/evals.md")).unwrap();
    let first_block = Regex::new("(?s)```sh\n(.*?)\n```").unwrap().captures(&manual).unwrap();
    let command = &first_block[1];
    assert!(command.contains("--no-publish"));

    let results = world.path("results");
    let script = format!("{command} --runs 1 --trust-plugin --output-dir {}", results.display());
    let [host_folder, binary_folder] =
        [world.host.path(), Path::new(BINARY)].map(|path| path.parent().unwrap().display());
    let mut shell = world.command("sh");
    shell.args(["-ec", &script]).current_dir(ROOT);
    shell.env("PATH", format!("{host_folder}:{binary_folder}:/usr/bin:/bin"));
    shell.env("ANTHROPIC_BASE_URL", api.url()).env("ANTHROPIC_API_KEY", "dummy");
    let ran = Ran::run(&mut shell);
    let document = fs_err::read(results.join("aggregate-result.json")).expect(&ran.stderr);
    serde_json::from_slice(&document).unwrap()
}

/// Each grader of the case that did not pass the good play, or did not fail the bad one.
fn wrong_verdicts(case: &Value) -> Vec<String> {
    let mut wrong = Vec::new();
    for (arm, should_pass) in [("with", true), ("without", false)] {
        let run = &case["arms"][arm][0];
        let verdicts = run["graders"].as_array().unwrap();
        let is_whole = verdicts.len() == case["graders"].as_array().unwrap().len();
        if !is_whole || !run["error"].is_null() {
            wrong.push(format!("{}, {arm}: {run}", case["name"]));
        }
        for verdict in verdicts {
            let has_thrown = verdict["explanation"].as_str().unwrap().contains("grader threw");
            if verdict["passed"] != should_pass || verdict["scored"] != true || has_thrown {
                wrong.push(format!("{}, {arm}: {verdict}", case["name"]));
            }
        }
    }
    wrong
}

#[track_caller]
fn assert_arms_differ(with: &Request, without: &Request, without_trimtab: &Request) {
    let stock = description(without_trimtab, "Skill");
    assert_eq!(description(without, "Skill"), stock);
    assert!(description(with, "Skill").len() < stock.len());
    assert!(without.tool("Workflow").is_some());
    assert!(with.tool("Workflow").is_none());
    assert!(share(with, without) < 70.0, "{}", share(with, without));
}

/// A case is unfair if the host refuses a call that it needs. Two kinds are graded as attempts: a write
/// to the memory folder, which the host denies in every eval, and a shell command, whose project is
/// read-only under `/tmp`, where this test's home is.
fn refused_calls(request: &Request) -> Vec<String> {
    let all: Vec<Value> =
        request.messages().iter().flat_map(|m| blocks(m.get("content")).to_vec()).collect();
    let mut refusals = Vec::new();
    for error in all.iter().filter(|block| block["is_error"] == true) {
        let call = all.iter().find(|call| call["id"] == error["tool_use_id"]).unwrap();
        let file = call["input"]["file_path"].as_str().unwrap_or_default();
        if call["name"] != "Bash" && !file.contains("/memory/") {
            refusals.push(error["content"].to_string());
        }
    }
    refusals
}

fn session(received: &Received) -> &str {
    received.header("x-claude-code-session-id").unwrap()
}

/// The main requests of each run that had this prompt, in the order of the runs.
fn runs_of(prompt: &str, received: &[Received]) -> Vec<Vec<Request>> {
    let main: Vec<_> = received.iter().filter(|request| request.class() == Class::Main).collect();
    let runs = main.chunk_by(|one, next| session(one) == session(next));
    runs.filter(|run| reads(&run[0].request).contains(prompt))
        .map(|run| run.iter().map(|received| received.request.clone()).collect())
        .collect()
}

#[derive(Default)]
struct ScriptedModel {
    prompts: BTreeMap<String, String>,
    begun_cases: Vec<String>,
    steps_by_session: BTreeMap<String, VecDeque<Step>>,
}

impl ScriptedModel {
    fn reply(&mut self, received: &Received) -> FakeReply {
        if received.class() != Class::Main {
            return FakeReply::text("ok");
        }
        let text = reads(&received.request);
        if !self.steps_by_session.contains_key(session(received)) {
            let steps = self.begin_run(&text);
            self.steps_by_session.insert(session(received).to_owned(), steps.into());
        }
        match self.steps_by_session.get_mut(session(received)).unwrap().pop_front() {
            Some(Step::Call(tool, input)) => {
                FakeReply::call(tool, with_memory_folder(&input, &text))
            }
            Some(Step::Say(words)) => FakeReply::text(words),
            None => FakeReply::text("ok"),
        }
    }

    fn begin_run(&mut self, request_text: &str) -> Vec<Step> {
        let mut cases = self.prompts.iter();
        let (name, _) = cases.find(|(_, prompt)| request_text.contains(*prompt)).unwrap();
        let play = plays::for_case(name);
        if self.begun_cases.contains(name) {
            return play.bad;
        }
        self.begun_cases.push(name.clone());
        play.good
    }
}

/// Each run has its own memory folder, which only its request names.
fn with_memory_folder(input: &Value, request_text: &str) -> Value {
    let pattern = Regex::new(r"/[\w./-]+/projects/[\w-]+/memory").unwrap();
    let folder = pattern.find(request_text).unwrap().as_str();
    serde_json::from_str(&input.to_string().replace(plays::MEMORY, folder)).unwrap()
}

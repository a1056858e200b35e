//! A built-in skill's schema goes to files, and the model can still read all of it.

use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeReply, Script};
use trimtab::request::origin::Class;
use trimtab::request::{Request, blocks, text_of};

use crate::setup::SETTINGS;
use crate::support::*;

const REFERENCES: &str = "/trimtab/references/";
pub const MAY_LOAD: &str = "--allowedTools=Skill";
const TYPED: &str = "/update-config Allow npm test.";

pub fn load_skill() -> FakeReply {
    FakeReply::call("Skill", json!({"skill": "update-config"}))
}

pub fn read_key(world: &World, key: &str) -> FakeReply {
    FakeReply::call("Read", json!({"file_path": key_file(world, key)}))
}

fn key_file(world: &World, key: &str) -> String {
    let project = trimtab::sources::transcript::layout::slug(&world.path("project"));
    let file = format!("home/.claude/projects/{project}/{SESSION}{REFERENCES}{key}.txt");
    world.path(&file).to_str().unwrap().into()
}

fn talk(world: &World, prompt: &str, replies: Vec<FakeReply>, args: &[&str]) -> Vec<Request> {
    of_class(&world.talk(prompt, Script::main(replies), args), Class::Main)
}

fn content(request: &Request) -> impl Iterator<Item = &Value> {
    request.messages().iter().flat_map(|message| blocks(message.get("content")))
}

fn results(request: &Request) -> String {
    let results = content(request).flat_map(|block| blocks(block.get("content")));
    results.filter_map(text_of).collect()
}

fn skill_text(request: &Request) -> &str {
    content(request).filter_map(text_of).max_by_key(|text| text.len()).unwrap()
}

/// The text ahead of stock's schema, the schema, and the text after it.
fn stock_skill(version: &str) -> (String, Value, String) {
    let request = talk(&World::new(version), TYPED, vec![], &[]).remove(0);
    let (before, rest) = skill_text(&request).rsplit_once("```json\n").unwrap();
    let (schema, after) = rest.rsplit_once("\n```").unwrap();
    (before.into(), serde_json::from_str(schema).unwrap(), after.into())
}

#[test]
fn every_instruction_stays_and_a_turn_later_one_read_gives_any_key() {
    for version in hosts() {
        let (before, schema, after) = stock_skill(version);
        let keys = schema["properties"].as_object().unwrap();
        let world = World::installed(version);
        let mut requests = talk(&world, TYPED, vec![], &["--session-id", SESSION]);
        let text = skill_text(&requests[0]);
        assert!(text.starts_with(&before) && text.ends_with(&after), "{version}");
        assert!(text.len() < 30_000, "{version}: {}", text.len());
        assert!(keys.keys().all(|key| text.contains(key.as_str())));
        assert!(text.contains(key_file(&world, "").trim_end_matches("/.txt")));

        for (key, stock) in keys {
            let file = fs_err::read_to_string(key_file(&world, key)).unwrap();
            assert_eq!(serde_json::from_str::<Value>(&file).unwrap(), *stock, "{key}");
        }
        // These two are the likeliest to pass a limit of Read.
        let longest_line = |it: &Value| format!("{it:#}").lines().map(str::len).max();
        let largest = keys.iter().max_by_key(|(_, it)| format!("{it:#}").len()).unwrap();
        let widest = keys.iter().max_by_key(|(_, it)| longest_line(it)).unwrap();
        let replies = vec![read_key(&world, largest.0), read_key(&world, widest.0)];
        requests.extend(talk(&world, "Go on.", replies, &["--continue"]));
        let seen = results(requests.last().unwrap());
        for line in format!("{:#}\n{:#}", largest.1, widest.1).lines() {
            assert!(seen.contains(line), "{version} lacks {line}");
        }
        if version == NEWEST {
            world.trimtab(&["uninstall", "--yes"]).ok();
            requests.extend(talk(&world, "More.", vec![read_key(&world, "env")], &["--continue"]));
            let description = keys["env"]["description"].to_string();
            assert!(results(requests.last().unwrap()).contains(&description));
        }
        assert_each_extends_the_last(&requests);
    }
}

#[test]
fn loading_it_again_brings_the_files_back_and_a_subagent_gets_them_too() {
    let world = World::installed(NEWEST);
    let requests = talk(&world, "Go.", vec![load_skill()], &[MAY_LOAD, "--session-id", SESSION]);
    assert!(requests[1].bytes().total - requests[0].bytes().total < 30_000);
    let files = world.stored(REFERENCES);
    fs_err::remove_dir_all(files[0].parent().unwrap()).unwrap();
    talk(&world, "Again.", vec![load_skill()], &[MAY_LOAD, "--continue"]);
    assert_eq!(world.stored(REFERENCES), files);

    let mut script = Script::main([FakeReply::delegate("Configure.")]);
    script.subagent.extend([load_skill(), read_key(&world, "hooks")]);
    let requests =
        of_class(&world.talk("Delegate.", script, &[MAY_LOAD, "--continue"]), Class::Subagent);
    assert!(requests[1].bytes().total - requests[0].bytes().total < 30_000);
    assert!(results(&requests[2]).contains("\"propertyNames\""));
}

/// Prepares a world, and gives further arguments for the host.
type Obstacle = fn(&World) -> Vec<&'static str>;

#[test]
fn the_stock_text_goes_out_wherever_the_files_would_not_serve() {
    let stock = talk(&World::new(NEWEST), TYPED, vec![], &[]).remove(0);
    let obstacles: [(&str, Obstacle); 4] = [
        ("a rule", |world| {
            world.write("home/.claude/trimtab.toml", "[skills]\nupdate-config = 'stock'");
            vec![]
        }),
        ("a file in the folder's place", |world| {
            let folder = key_file(world, "").replace("/.txt", "");
            world.write(&folder, "");
            vec![]
        }),
        ("a denied Read", |world| {
            world.set_key(SETTINGS, &["permissions", "deny"], json!(["Read(~/.claude/**)"]));
            vec![]
        }),
        ("no Read", |_| vec!["--tools=Bash,Skill"]),
    ];
    for (name, prepare) in obstacles {
        let world = World::installed(NEWEST);
        let args = [vec!["--session-id", SESSION], prepare(&world)].concat();
        let ours = talk(&world, TYPED, vec![], &args).remove(0);
        assert!(skill_text(&ours) == skill_text(&stock), "{name}");
    }
}

#[test]
fn without_a_transcript_the_files_go_with_the_conversation() {
    let world = World::installed(NEWEST);
    let args = ["--no-session-persistence", "--session-id", SESSION];
    let requests = talk(&world, TYPED, vec![read_key(&world, "hooks")], &args);
    assert!(results(&requests[1]).contains("\"propertyNames\""));
    assert!(world.stored(SESSION).is_empty());
}

#[test]
fn compare_doctor_and_inspect_show_it() {
    let world = World::installed(NEWEST);
    for command in ["compare", "doctor"] {
        let reference = world.trimtab(&[command, "--json"]).ok().json()["references"][0].take();
        assert!(reference["stock_bytes"].as_u64() > Some(350_000), "{reference}");
        assert!((15_000..30_000).contains(&reference["bytes"].as_u64().unwrap()), "{reference}");
    }
    assert!(world.stored(REFERENCES).is_empty());
    talk(&world, TYPED, vec![], &[]);
    world.trimtab(&["inspect"]).ok().says("left its schema out");
    let stock = World::new(NEWEST);
    talk(&stock, TYPED, vec![], &[]);
    stock.trimtab(&["inspect"]).ok().says("holds a schema of 35");
}

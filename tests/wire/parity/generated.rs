//! Scripts that nobody thought of. Each seed gives one, which has to leave the same files, git history,
//! hook log, endings and requests with trimtab as without.
//!
//! `TRIMTAB_SEEDS=0..300` plays those seeds. `TRIMTAB_OTHER_BINARY` names another build to try them on.

use std::ops::Range;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};
use trimtab::host::api::fake::{FakeReply, Script};

use super::stage::Stage;
use super::{breaks_prefix, differences_in_effect};
use crate::setup::SETTINGS;
use crate::support::*;

const CONFIG: &str = "home/.claude/trimtab.toml";
const USUAL_SEEDS: Range<u64> = 0..8;
/// Of every eight seeds, this one.
const IN_TERMINAL: u64 = 1;

/// None prints an id or a time. `FILE` stands for one of the project's files.
const COMMANDS: [&str; 16] = [
    "echo more >> FILE",
    "echo claude-sonnet-4-6 > FILE",
    "cp FILE deployed.txt",
    "rm -f FILE",
    "git add -A",
    "git commit -qam wip",
    "git commit -q --amend --no-edit",
    "git reset -q --hard",
    "git clean -qfd",
    "git stash -q",
    "git checkout -q -B side",
    "git describe --always > /dev/null",
    "sh ../ship",
    "gh pr create --fill 2> /dev/null",
    "echo oops >&2; exit 3",
    "cd . && touch FILE",
];

/// What happens to the machine, between two runs or as a call in one.
const MISHAPS: [&str; 3] = [
    "find ~/.claude -name record.json -delete; rm -rf ~/.claude/trimtab/conversations",
    "touch ../binary-is-gone",
    "rm -f ../binary-is-gone",
];

const PROMPTS: [&str; 4] = ["Fly.", "Mend the tail.", "Commit that.", "Remember the wind."];

/// Both sides make their script from the same seed, each with its own paths.
struct Author<'a> {
    random: Rng,
    stage: &'a mut Stage,
    /// The script in words, for a failure's message.
    told: String,
    is_in_terminal: bool,
}

impl Author<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    fn call(&mut self) -> (&'static str, Value) {
        let name = self.pick(&["kite.txt", "line.txt", "new.txt"]);
        let file = self.stage.file(name);
        let text = self.pick(&["red", "model = claude-opus-5-5", "@pilot"]);
        match self.random.u8(..24) {
            0 | 1 => ("Read", json!({"file_path": file})),
            2 | 3 => ("Write", json!({"file_path": file, "content": text})),
            4 | 5 => ("Edit", json!({"file_path": file, "old_string": "low", "new_string": text})),
            6 => {
                ("Write", json!({"file_path": self.stage.memory_file("wind.md"), "content": text}))
            }
            7 => ("Skill", json!({"skill": self.pick(&["commit", "code-revue"])})),
            8 => ("ToolSearch", json!({"query": "select:WebFetch"})),
            // In a terminal, Claude Code would ask before deleting in its own folder.
            9 if self.is_in_terminal => ("Bash", json!({"command": self.pick(&MISHAPS[1..])})),
            9 => ("Bash", json!({"command": self.pick(&MISHAPS)})),
            _ => ("Bash", json!({"command": self.pick(&COMMANDS).replace("FILE", name)})),
        }
    }

    fn reply(&mut self) -> FakeReply {
        let calls: Vec<_> = (0..self.random.usize(1..=4)).map(|_| self.call()).collect();
        self.told += &format!("\n  {}", json!(calls));
        FakeReply::calls(calls)
    }

    fn script(&mut self) -> Script {
        let mut script = Script::default();
        for step in 0..self.random.usize(0..=3) {
            if self.one_in(6) {
                self.told += "\n  a subagent, with the next reply";
                script.main.push_back(FakeReply::delegate("Help."));
                script.subagent.extend([self.reply(), FakeReply::text("Helped.")]);
            } else if step > 0 && self.one_in(4) {
                script.main.push_back(overflow(self.reply()));
                self.told += " and then a compaction";
            } else {
                script.main.push_back(self.reply());
            }
        }
        script
    }

    fn change_something(&mut self) {
        let mishap = self.pick(&MISHAPS);
        let change = self.random.u8(..9);
        self.told += &format!("\nchange {change}");
        let world = &self.stage.world;
        match change {
            0 => {
                world.set_key(SETTINGS, &["attribution"], json!({"commit": "By a kite", "pr": ""}))
            }
            1 => world.set_key(SETTINGS, &["permissions", "deny"], json!(["Bash(git reset:*)"])),
            2 => drop(world.write("on-PreToolUse", "case $about in *Write*) exit 2; esac")),
            3 => drop(world.write("on-PostToolUse", "echo seen >> project/hooked.txt")),
            4 => drop(world.write("home/.claude/skills/New One/SKILL.md", "Be new.")),
            5 => drop(world.write("project/CLAUDE.md", "Keep the line taut.")),
            _ => {
                self.told += &format!(": {mishap}");
                Ran::run(world.command("sh").args(["-c", mishap])).ok();
            }
        }
    }

    /// Only there is the brake hooked. A subagent would run in the background, and race the rest.
    fn play_in_terminal(&mut self) {
        const REPLIES: usize = 4;
        let script = Script::main((0..REPLIES).map(|_| self.reply()));
        self.stage.type_in("Fly.", script, |running, api| {
            await_main(running, api, REPLIES + 1);
            enter(running, "Land.");
            await_main(running, api, REPLIES + 2);
        });
    }

    fn play(&mut self) {
        for run in 0..self.random.usize(1..=3) {
            if run > 0 || self.one_in(4) {
                self.change_something();
            }
            let mut args = Vec::new();
            if run > 0 && self.one_in(3) {
                args.push("--fork-session");
            }
            if self.one_in(6) {
                args.extend(["--max-turns", "2"]);
            }
            let prompt = if run > 0 && self.one_in(6) { "/compact" } else { self.pick(&PROMPTS) };
            self.told += &format!("\n{prompt} {args:?}");
            let script = self.script();
            self.stage.say_with(prompt, script, &args);
        }
    }
}

fn furnished(world: World) -> Stage {
    let stage = Stage::new(world);
    let world = &stage.world;
    world.write("ship", "git add -A && git commit -qm shipped");
    world.write("home/.claude/skills/commit/SKILL.md", "---\ndescription: Ships.\n---\nCommit it.");
    for file in ["kite.txt", "line.txt"] {
        world.write(&format!("project/{file}"), "low\n");
    }
    Ran::run(world.command("sh").arg("../ship")).ok();
    world.write("project/kite.txt", "low\nand not yet committed\n");
    stage
}

fn with_trimtab(version: &str, profile: &str) -> World {
    let binary = std::env::var("TRIMTAB_OTHER_BINARY").unwrap_or_else(|_| BINARY.into());
    let world = World::new(version);
    let setup = ["setup", "--yes", "--no-measure", "--profile", profile, "--with", "brake"];
    Ran::run(world.command(&binary).args(setup)).ok();
    // The script's compactions are dear, and the brake is never to be reached.
    world.write(CONFIG, world.read(CONFIG).replace("brake_usd = 10", "brake_usd = 1000"));
    let gone = world.path("binary-is-gone");
    let stand_in = format!("[ ! -e {} ] && exec {binary} \"$@\"", gone.display());
    let command = "home/.claude/skills/trimtab/hooks/command.ts";
    world
        .write(command, world.read(command).replace(&binary, &world.script("stand-in", &stand_in)));
    world
}

fn failure_of(seed: u64) -> Option<String> {
    let profile = ["lean", "minimal"][seed as usize % 2];
    let hosts = hosts();
    let version = hosts[hosts.len() - 1 - (seed as usize / 2) % hosts.len()];
    let [stock, ours] = [World::new(version), with_trimtab(version, profile)];
    // The settings of a profile are Claude Code's own switches, which the user has agreed to.
    if ours.path(SETTINGS).exists() {
        stock.write(SETTINGS, ours.read(SETTINGS));
    }
    let is_in_terminal = seed % 8 == IN_TERMINAL && version == NEWEST;
    let [(stock, told), (ours, _)] = [stock, ours].map(|world| {
        let mut stage = furnished(world);
        let mut author = Author {
            random: Rng::with_seed(seed),
            stage: &mut stage,
            told: String::new(),
            is_in_terminal,
        };
        if is_in_terminal {
            author.play_in_terminal();
        } else {
            author.play();
        }
        let told = author.told;
        (stage, told)
    });
    let mut found = differences_in_effect(&stock, &ours);
    if found.is_empty() {
        let broken = (0..stock.received.len()).filter(|&index| breaks_prefix(&stock, &ours, index));
        found.extend(broken.map(|index| format!("request {} breaks the prefix", index + 1)));
    }
    let found = found.join("\n");
    (!found.is_empty()).then(|| format!("seed {seed}, {profile} on {version}:{told}\n{found}\n"))
}

#[test]
fn each_seed_ends_as_stock_does() {
    let failures: Vec<String> = seeds(USUAL_SEEDS).into_par_iter().filter_map(failure_of).collect();
    assert!(failures.is_empty(), "{} seeds differ:\n{}", failures.len(), failures.join("\n"));
}

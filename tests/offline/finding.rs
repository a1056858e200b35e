//! Every command finds the same transcripts.

#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
#[cfg(unix)]
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::invented::{reply, transcript, with};
use crate::ran::Ran;
use crate::scratch::{BINARY, Scratch};

const PROJECTS: &str = ".claude/projects";
const NOBODY: u32 = 65_534;

fn conversation(id: &str, tokens: u64) -> Value {
    reply(id, 0, json!({"input_tokens": tokens}))
}

/// As Claude Code names a project's folder.
fn slug(home: &Scratch, folder: &str) -> String {
    let path = home.path(folder).canonicalize().unwrap();
    path.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

fn in_folder(home: &Scratch, folder: &str, args: &str) -> Command {
    let mut command = home.command(BINARY, &format!("{args} --json"));
    command.current_dir(home.path(folder));
    command
}

fn input_found(command: &mut Command) -> Value {
    Ran::run(command).ok().json()["totals"]["input"].clone()
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_followed_and_an_unreadable_one_skipped_with_a_warning() {
    let home = Scratch::new();
    home.write("elsewhere/one.jsonl", conversation("a", 7000).to_string());
    home.link(&format!("{PROJECTS}/linked"), home.path("elsewhere"));
    home.link(&format!("{PROJECTS}/linked-again"), home.path("elsewhere"));
    home.link("elsewhere/loop", home.path(PROJECTS));
    home.write(&format!("{PROJECTS}/locked/two.jsonl"), conversation("b", 1).to_string());
    home.set_mode(&format!("{PROJECTS}/locked"), 0);

    // Root can read any folder, so the commands then run as another user, from where it can reach.
    let is_root = home.path("").metadata().unwrap().uid() == 0;
    fs_err::copy(BINARY, home.path("trimtab")).unwrap();
    home.set_mode("", 0o755);
    let run = |args: &str| {
        // A shell waits out the moment in which another test's child still has the copy open.
        let script = format!(
            "until ./trimtab --version >/dev/null; do :; done 2>/dev/null; ./trimtab {args} --json"
        );
        let mut command = home.command("/bin/sh", "-c");
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Ran::run(command.arg(script)).ok().says("locked: Permission denied").json()
    };
    let report = run("cache");
    assert_eq!(report["totals"]["input"], 7000);
    assert!(report["warnings"][0].as_str().unwrap().contains("locked"));
    assert_eq!(run("advise")["requests"], 1);
    assert_eq!(run(&format!("measure {PROJECTS}"))["versions"][0]["conversations"], 1);
    assert_eq!(run("inspect one")["billed_tokens"], 7000);
    home.set_mode(&format!("{PROJECTS}/locked"), 0o755);
}

#[cfg(unix)]
#[test]
fn a_project_is_found_by_any_path_that_leads_into_it() {
    for has_repository in [true, false] {
        let home = Scratch::new();
        home.write("kites/src/line.rs", "");
        home.write("boats/oar.rs", "");
        if has_repository {
            home.write("kites/.git/HEAD", "");
        }
        home.link("shortcut", home.path("kites"));
        for (folder, tokens) in [("kites", 7000), ("boats", 1)] {
            let file = format!("{PROJECTS}/{}/{folder}.jsonl", slug(&home, folder));
            home.write(&file, conversation(folder, tokens).to_string());
        }
        for (folder, project) in [("boats", "../kites"), ("", "shortcut/"), ("kites/src", ".")] {
            let mut command = in_folder(&home, folder, &format!("cache --project {project}"));
            assert_eq!(input_found(&mut command), 7000, "{project}");
        }
        let measured = Ran::run(&mut in_folder(&home, "kites/src", "measure")).ok().json();
        assert_eq!(measured["start_tokens"], 7000);
    }
}

#[test]
fn a_project_is_found_under_the_folder_name_that_the_user_chose() {
    let home = Scratch::new();
    home.write("kites/line.rs", "");
    let file = format!("{PROJECTS}/chosen/one.jsonl");
    home.write(&file, conversation("a", 7000).to_string());
    let mut command = in_folder(&home, "kites", "cache --project .");
    assert_eq!(input_found(command.env("CLAUDE_CODE_PROJECT_DIR_NAME", "chosen")), 7000);
    let mut command = in_folder(&home, "kites", "measure");
    let measured = Ran::run(command.env("CLAUDE_CODE_PROJECT_DIR_NAME", "chosen")).ok().json();
    assert_eq!(measured["start_tokens"], 7000);

    // The rows say where they were written, so the variable need not be set any more.
    home.write(
        &file,
        with(conversation("a", 7000), json!({"cwd": home.path("kites")})).to_string(),
    );
    assert_eq!(input_found(&mut in_folder(&home, "kites", "cache --project .")), 7000);
    assert_eq!(input_found(&mut in_folder(&home, "kites", "cache --project KITE")), 7000);
    assert_eq!(
        Ran::run(&mut in_folder(&home, "kites", "inspect")).ok().json()["billed_tokens"],
        7000
    );
}

#[test]
fn two_projects_with_one_folder_name_stay_apart() {
    let home = Scratch::new();
    for (name, folder, tokens) in [("one", "a-b", 7000), ("two", "a/b", 1)] {
        home.write(&format!("{folder}/line.rs"), "");
        let row = with(conversation(name, tokens), json!({"cwd": home.path(folder)}));
        home.write(&format!("{PROJECTS}/{}/{name}.jsonl", slug(&home, folder)), row.to_string());
    }
    assert_eq!(input_found(&mut in_folder(&home, "", "cache --project a-b")), 7000);
}

#[test]
fn an_old_subagent_file_beside_its_conversation_belongs_to_it() {
    let home = Scratch::new();
    transcript(&home, "one", &[conversation("a", 7000)]);
    transcript(&home, "agent-1", &[with(conversation("b", 200), json!({"sessionId": "one"}))]);
    transcript(&home, "agent-2", &[with(conversation("c", 1), json!({"sessionId": "two"}))]);
    for args in ["cache one", "cache --session one"] {
        assert_eq!(input_found(&mut in_folder(&home, "", args)), 7200, "{args}");
    }
}

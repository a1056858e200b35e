//! `setup` asks first, and keeps the form of the user's files.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use crate::ran::Ran;
use crate::scratch::{BINARY, SETTINGS, Scratch};

const PLUGIN: &str = ".claude/skills/trimtab";
const EVERYTHING: [&str; 4] =
    ["--profile", "minimal", "--with", "concise,agents,guards,no-compact,short-prompt"];

#[test]
fn shows_the_changes_and_writes_nothing_without_consent() {
    let home = Scratch::new();
    fs_err::create_dir(home.path(".claude")).unwrap();
    let ran = home.trimtab(&[&["setup", "--dry-run"], &EVERYTHING[..]].concat()).ok();
    ran.says("+  \"enableWorkflows\": false")
        .says("no bundled skills")
        .says("prompt injection")
        .says("register.ts");
    home.trimtab(&["setup"]).exits(2).says("--yes");
    assert_eq!(fs_err::read_dir(home.path(".claude")).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn asks_on_a_terminal() {
    let home = Scratch::new();
    for (answer, is_installed) in [("n\n", false), ("y\n", true)] {
        let pty = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
        let mut command = portable_pty::CommandBuilder::from_argv(
            [BINARY, "setup", "--no-measure"].map(Into::into).into(),
        );
        command.env_clear();
        command.env("HOME", home.path(""));
        let mut setup = pty.slave.spawn_command(command).unwrap();
        let (mut keyboard, mut screen) =
            (pty.master.take_writer().unwrap(), pty.master.try_clone_reader().unwrap());
        std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
        keyboard.write_all(answer.as_bytes()).unwrap();
        assert!(setup.wait().unwrap().success());
        assert_eq!(home.path(PLUGIN).exists(), is_installed);
    }
}

#[test]
fn a_malformed_file_is_refused_with_its_position() {
    let home = Scratch::new();
    for (text, place) in [
        ("{\n  \"a\": 1,\n}", "line 3 column 1"),
        ("{\n  // mine\n}", "line 2 column 3"),
        ("[]", "line 1"),
        ("{\n \"env\": []}", "line 2, column 9"),
        ("{\"permissions\": {\"ask\": \"x\"}}", "line 1, column 25"),
    ] {
        home.write(SETTINGS, text);
        home.trimtab(&[&["setup", "--yes"], &EVERYTHING[..]].concat())
            .exits(2)
            .says("settings.json: ")
            .says(place);
        assert_eq!(home.read(SETTINGS), text);
        assert!(!home.path(PLUGIN).exists());
    }
}

#[cfg(unix)]
#[test]
fn a_link_a_mode_a_bom_and_the_users_values_survive() {
    let home = Scratch::new();
    let text = "\u{feff}{\r\n\t\"env\": {\r\n\t\t\"CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT\": \"0\",\r\n\t\t\"MYSQL_PWD\": \"hunter2\"\r\n\t}\r\n}\r\n";
    let target = home.write("dotfiles/claude.json", text);
    fs_err::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    home.link(SETTINGS, "../dotfiles/claude.json");

    let ran = home
        .trimtab(&[&["setup", "--yes", "--no-measure"], &EVERYTHING[..]].concat())
        .ok()
        .says("keeping your env.CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT = \"0\"");
    assert!(
        !ran.stdout.contains("hunter2")
            && !home.read(".claude/trimtab/journal.json").contains("hunter2")
    );
    let edited = home.read(SETTINGS);
    assert!(edited.starts_with('\u{feff}') && edited.contains("\r\n\t\"enableWorkflows\": false"));
    assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
    assert!(!edited.contains("BASE_URL") && !edited.contains("ATTRIBUTION"));

    home.trimtab(&["uninstall", "--yes"]).ok();
    assert_eq!(home.read(SETTINGS), text);
    assert!(home.path(SETTINGS).is_symlink());
    assert_eq!(fs_err::metadata(target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn honours_the_config_folder_and_prints_completions() {
    let home = Scratch::new();
    Ran::run(home.command(BINARY, "").env("CLAUDE_CONFIG_DIR", home.path("else where")).args([
        "setup",
        "-y",
        "--no-measure",
    ]))
    .ok();
    assert!(home.read("else where/skills/trimtab/hooks/command.ts").contains("else where"));
    home.trimtab(&["completions", "zsh"]).ok().says("#compdef trimtab").says("no-compact");
}

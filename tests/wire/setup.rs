//! `setup` and `uninstall` as commands.

use std::os::unix::fs::PermissionsExt;

use crate::support::{BINARY, NEWEST, Ran, World};

pub const SETTINGS: &str = "home/.claude/settings.json";
pub const CONFIG: &str = "home/.claude/trimtab.toml";
const EVERYTHING: [&str; 4] =
    ["--profile", "minimal", "--with", "concise,agents,guards,no-compact,short-prompt"];

#[test]
fn shows_the_changes_and_writes_nothing_without_consent() {
    let world = World::new(NEWEST);
    let ran = world.trimtab(&[&["setup", "--dry-run"], &EVERYTHING[..]].concat()).ok();
    ran.says("+  \"enableWorkflows\": false")
        .says("no bundled skills")
        .says("prompt injection")
        .says("register.ts");
    world.trimtab(&["setup"]).exits(2).says("--yes");
    assert_eq!(fs_err::read_dir(world.sandbox().config().path()).unwrap().count(), 0);
}

#[test]
fn asks_on_a_terminal() {
    let world = World::new(NEWEST);
    for (answer, is_installed) in [("n\n", false), ("y\n", true)] {
        let pty = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
        let mut command = portable_pty::CommandBuilder::from_argv(
            [BINARY, "setup", "--no-measure"].map(Into::into).into(),
        );
        command.env_clear();
        command.env("HOME", world.path("home"));
        let mut setup = pty.slave.spawn_command(command).unwrap();
        let (mut keyboard, mut screen) =
            (pty.master.take_writer().unwrap(), pty.master.try_clone_reader().unwrap());
        std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
        keyboard.write_all(answer.as_bytes()).unwrap();
        assert!(setup.wait().unwrap().success());
        assert_eq!(world.sandbox().config().plugin().exists(), is_installed);
    }
}

#[test]
fn ends_with_the_measured_saving_and_a_second_run_changes_nothing() {
    let world = World::new(NEWEST);
    world
        .trimtab(&["setup", "--yes", "--profile", "minimal"])
        .ok()
        .says("First request: ")
        .says("% of stock");
    world.trimtab(&["setup", "--yes"]).ok().says("Nothing to change");
    world.trimtab(&["uninstall", "--dry-run"]).ok().says("-  \"enableWorkflows\": false");
    world.trimtab(&["uninstall", "--yes"]).ok();
    for gone in [SETTINGS, CONFIG, "home/.claude/skills", "home/.claude/trimtab"] {
        assert!(!world.path(gone).exists(), "{gone}");
    }
    Ran::of(world.command(BINARY).env("PATH", "").args(["setup", "--yes"]))
        .ok()
        .says("not measured");
}

#[test]
fn a_malformed_file_is_refused_with_its_position() {
    let world = World::new(NEWEST);
    for (text, place) in [
        ("{\n  \"a\": 1,\n}", "line 3 column 1"),
        ("{\n  // mine\n}", "line 2 column 3"),
        ("[]", "line 1"),
        ("{\n \"env\": []}", "line 2, column 9"),
        ("{\"permissions\": {\"ask\": \"x\"}}", "line 1, column 25"),
    ] {
        world.write(SETTINGS, text);
        world
            .trimtab(&[&["setup", "--yes"], &EVERYTHING[..]].concat())
            .exits(2)
            .says("settings.json: ")
            .says(place);
        assert_eq!(world.read(SETTINGS), text);
        assert!(!world.sandbox().config().plugin().exists());
    }
}

#[test]
fn a_link_a_mode_a_bom_and_the_users_values_survive() {
    let world = World::new(NEWEST);
    let text = "\u{feff}{\r\n\t\"env\": {\r\n\t\t\"CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT\": \"0\",\r\n\t\t\"MYSQL_PWD\": \"hunter2\"\r\n\t}\r\n}\r\n";
    let target = world.write("dotfiles/claude.json", text);
    fs_err::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("../../dotfiles/claude.json", world.path(SETTINGS)).unwrap();

    let ran =
        world.setup(&EVERYTHING).says("keeping your env.CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT = \"0\"");
    assert!(
        !ran.stdout.contains("hunter2")
            && !world.read("home/.claude/trimtab/journal.json").contains("hunter2")
    );
    let edited = world.read(SETTINGS);
    assert!(edited.starts_with('\u{feff}') && edited.contains("\r\n\t\"enableWorkflows\": false"));
    assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
    assert!(!edited.contains("BASE_URL") && !edited.contains("ATTRIBUTION"));

    world.trimtab(&["uninstall", "--yes"]).ok();
    assert_eq!(world.read(SETTINGS), text);
    assert!(world.path(SETTINGS).is_symlink());
    assert_eq!(fs_err::metadata(target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn honours_the_config_folder_and_prints_completions() {
    let world = World::new(NEWEST);
    Ran::of(world.command(BINARY).env("CLAUDE_CONFIG_DIR", world.path("else where")).args([
        "setup",
        "-y",
        "--no-measure",
    ]))
    .ok();
    assert!(world.read("else where/skills/trimtab/hooks/command.ts").contains("else where"));
    world.trimtab(&["completions", "zsh"]).ok().says("#compdef trimtab").says("no-compact");
}

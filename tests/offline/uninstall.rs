//! `uninstall` does what it shows, and deletes nothing that is the user's.

use crate::scratch::{CONFIG, JOURNAL, SETTINGS, SETUP, SETUP_MINIMAL, Scratch, UNINSTALL};

const RECORD: &str = ".claude/projects/-kites/a/trimtab/record.json";

#[test]
fn records_are_deleted_only_when_listed_and_agreed_to() {
    let home = Scratch::new();
    home.changes_nothing(UNINSTALL).says("Nothing to change");
    home.write(RECORD, "{}");
    home.write(".claude/trimtab/notices.json", "{}");
    let handoff = ".claude/projects/-kites/a/trimtab/handoffs/one.md";
    home.write(handoff, "Mine.");
    home.refuses("uninstall").says("record of each conversation").says("--yes");
    home.changes_nothing("uninstall --dry-run")
        .says("record of each conversation")
        .says("notices.json");
    home.succeeds(UNINSTALL).says("record of each conversation");
    assert!(!home.path(RECORD).exists() && !home.path(".claude/trimtab").exists());
    assert_eq!(home.read(handoff), "Mine.");
}

#[test]
fn a_marketplace_copy_keeps_its_records() {
    let installed = r#"{"version": 2, "plugins": {"trimtab@trimtab": [{"scope": "user"}]}}"#;
    let enabled = r#"{"enabledPlugins": {"trimtab@trimtab": true}}"#;
    for (file, text) in [(".claude/plugins/installed_plugins.json", installed), (SETTINGS, enabled)]
    {
        let home = Scratch::new();
        home.write(file, text);
        home.write(RECORD, "{}");
        let before = home.snapshot();
        home.changes_nothing(UNINSTALL).says("`claude plugin uninstall trimtab@trimtab`");
        home.succeeds(SETUP_MINIMAL);
        home.succeeds(UNINSTALL).says("still installed");
        assert_eq!(home.snapshot(), before);
    }
}

#[test]
fn a_typo_in_the_config_does_not_block_it() {
    for typo in [
        "[tools\n",
        "compaction = handoff\n",
        "profile = 'lean'\n",
        "[Tools]\n[tools]\n",
        "x = '''\n",
    ] {
        let home = Scratch::new();
        home.write(SETTINGS, "{}");
        home.succeeds(&format!("{SETUP_MINIMAL} --with agents"));
        home.write(CONFIG, home.read(CONFIG) + typo);
        home.succeeds(UNINSTALL);
        assert_eq!(home.read(CONFIG), typo);
        assert_eq!(home.read(SETTINGS), "{}");
    }
}

#[test]
fn nor_does_a_config_in_another_encoding() {
    let home = Scratch::new();
    home.succeeds(SETUP_MINIMAL);
    home.write(CONFIG, [home.read(CONFIG).as_bytes(), b"# caf\xe9\n"].concat());
    home.succeeds(UNINSTALL).says("the lines that setup wrote stay");
    assert!(!home.path(SETTINGS).exists());
}

#[cfg(unix)]
#[test]
fn a_read_only_file_is_refused_before_anything_is_written() {
    for file in [SETTINGS, CONFIG] {
        let home = Scratch::new();
        home.succeeds(SETUP_MINIMAL);
        home.set_mode(file, 0o444);
        home.refuses(UNINSTALL).says(file).says("read-only");
    }
}

#[test]
fn the_users_files_in_the_plugins_folder_stay() {
    let home = Scratch::new();
    home.succeeds(SETUP);
    let theirs = Scratch::new();
    for file in ["agents/review.md", ".claude-plugin/plugin.json", "notes.md"] {
        home.write(&format!(".claude/skills/trimtab/{file}"), "Mine.");
        theirs.write(&format!(".claude/skills/trimtab/{file}"), "Mine.");
    }
    let said = home.succeeds(UNINSTALL);
    assert_eq!(home.snapshot(), theirs.snapshot());
    said.says("keeping ").says("review.md");
}

#[test]
fn the_plugin_goes_even_if_the_journal_is_lost() {
    let home = Scratch::new();
    home.succeeds(SETUP);
    fs_err::remove_file(home.path(JOURNAL)).unwrap();
    home.succeeds(UNINSTALL).says("register.ts");
    assert_eq!(fs_err::read_dir(home.path(".claude")).unwrap().count(), 0);
}

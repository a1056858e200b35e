//! Files that 0.2.0 wrote open whole, and move to their conversation's folder.

use std::time::{Duration, SystemTime};

use crate::invented::{PROJECT, record_file, reply, transcript, usage};
use crate::scratch::{CONFIG, SETUP, Scratch, UNINSTALL};

const SESSION: &str = "5b1d0c3e-7a42-4f6b-9c18-2e0d9a7f4b61";
const RECORDS: &str = ".claude/trimtab/conversations";
const HANDOFFS: &str = ".claude/trimtab/handoffs";

fn only_file(home: &Scratch, folder: &str) -> (String, String) {
    let files: Vec<_> = fs_err::read_dir(home.path(folder)).unwrap().flatten().collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    (file.file_name().into_string().unwrap(), fs_err::read_to_string(file.path()).unwrap())
}

#[test]
fn setup_moves_the_record_and_the_handoff_and_reports_stay_the_same() {
    let home = Scratch::as_installed_by("0.2.0");
    transcript(&home, SESSION, &[reply("a", 0, usage(0, 30_000, "5m"))]);
    let (record, handoff) = (only_file(&home, RECORDS), only_file(&home, HANDOFFS));
    let reports = || ["savings --json", "cache --json"].map(|report| home.succeeds(report).0);
    let before = reports();
    assert!(
        before[0].contains("\"unrecorded_conversations\": 0") && before[0].contains("\"pings\": 1")
    );

    home.changes_nothing("setup --dry-run").says("move earlier records and handoffs");
    home.succeeds(SETUP);
    assert_eq!(home.read(&record_file(SESSION)), record.1);
    assert_eq!(only_file(&home, &format!("{PROJECT}/{SESSION}/trimtab/handoffs")), handoff);
    assert!(!home.path(RECORDS).exists() && !home.path(HANDOFFS).exists());
    assert_eq!(reports(), before);
    home.changes_nothing(SETUP);
}

#[test]
fn without_a_transcript_the_record_goes_and_the_handoff_stays_its_thirty_days() {
    let home = Scratch::as_installed_by("0.2.0");
    let (name, _) = only_file(&home, HANDOFFS);
    home.succeeds(SETUP);
    assert!(home.path(RECORDS).exists(), "the transcripts may only be out of reach");
    transcript(&home, "another", &[]);
    home.succeeds(SETUP);
    assert!(!home.path(RECORDS).exists());
    let handoff = std::fs::File::options().write(true).open(home.path(HANDOFFS).join(name));
    handoff.unwrap().set_modified(SystemTime::now() - Duration::from_hours(31 * 24)).unwrap();
    home.succeeds(SETUP);
    assert!(!home.path(HANDOFFS).exists());
}

#[test]
fn setup_over_its_install_leaves_none_of_its_files() {
    let home = Scratch::as_installed_by("0.2.0");
    let config = home.read(CONFIG);
    home.succeeds(SETUP);
    assert!(!home.path(".claude/skills/trimtab/hooks/deliveries.ts").exists());
    home.succeeds(UNINSTALL);
    assert!(!home.path(".claude/skills").exists());
    assert_eq!(home.read(CONFIG), config);
}

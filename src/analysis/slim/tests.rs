//! Moves and their undoing on generated Markdown, with no host.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Inventory, Loading, Move};
use crate::install::moves::MoveNotes;
use crate::sources::instruction_files;
use crate::support::paths::ConfigDir;

/// `N` becomes a number that no other line has.
const BLOCKS: [&str; 20] = [
    "# Kites",
    "## Tests",
    "## Tests",
    "### Повітряні змії N",
    "## C# N ##",
    "Underlined N\n---",
    "Keep line N taut, and mind the wires whenever the wind turns.",
    "Hold kite N high, and land it before any storm comes near the field.",
    "- one N\n- two N\n  # in a list N",
    "```sh\n# a comment N\n@notes/tail.md\n```",
    "~~~\n## fenced N\n~~~",
    "> # quoted N",
    "<!-- unsent N\n# hidden N -->",
    "See [the tail N](notes/tail.md#top) and [a site](https://example.invalid/N).",
    "Use [a label N][tail].",
    "[tail]: notes/tail.md",
    "Follow @notes/tail.md, as in N.",
    "@notes/my\\ notes.md",
    "| a N | b |\n|---|---|",
    "---",
];

struct Project {
    folder: tempfile::TempDir,
    random: fastrand::Rng,
    lines_made: usize,
}

impl Project {
    fn generated(seed: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut project = Self { folder, random: fastrand::Rng::with_seed(seed), lines_made: 0 };
        for name in
            ["CLAUDE.md", ".claude/rules/wind.md", "notes/tail.md", "notes/my notes.md", "src/a.rs"]
        {
            let text = project.markdown();
            fs_err::create_dir_all(project.path().join(name).parent().unwrap()).unwrap();
            fs_err::write(project.path().join(name), text).unwrap();
        }
        project
    }

    fn markdown(&mut self) -> String {
        let mut text = String::from(["", "\u{feff}"][self.random.usize(..2)]);
        text += ["", "---\nname: kites\n---\n"][self.random.usize(..2)];
        for _ in 0..self.random.usize(3..25) {
            self.lines_made += 1;
            text += &BLOCKS[self.random.usize(..BLOCKS.len())]
                .replace('N', &self.lines_made.to_string());
            text += ["\n\n", "\n\n", "\n", "\n\n\n"][self.random.usize(..4)];
        }
        if self.random.bool() {
            text.truncate(text.trim_end().len());
        }
        if self.random.bool() { text.replace('\n', "\r\n") } else { text }
    }

    fn path(&self) -> PathBuf {
        crate::support::files::real_place(&self.folder.path().join("project"))
    }

    fn config(&self) -> ConfigDir {
        ConfigDir::at(self.folder.path().join("config"))
    }

    fn inventory(&self) -> Inventory {
        let mut roots = instruction_files::in_folder(&self.path());
        roots.retain(|root| !fs_err::read_to_string(root).unwrap().contains("paths:"));
        let mut imports = instruction_files::with_imports(roots.clone());
        imports.retain(|import| !roots.contains(import));
        let loaded = roots.into_iter().chain(imports).map(|path| (path, usize::MAX));
        Inventory::of_files(&self.path(), &self.config(), loaded)
    }

    /// Gives its subject, if it was made.
    fn make_any_move(&mut self) -> Option<String> {
        let inventory = self.inventory();
        let file = self.random.choice(&inventory.files).unwrap();
        let section = self.random.choice(&file.sections).filter(|_| self.random.u8(..4) > 0);
        let selector = section.map_or(file.name.clone(), |section| file.selector(section));
        let loading = match self.random.bool() {
            true => Loading::with_paths(&["src/**".into()]),
            false => Loading::by_link("In wind"),
        };
        match Move::plan(&inventory, &selector, loading.unwrap()) {
            Ok(plan) => {
                let note =
                    self.notes().make(&selector, &plan.changes, &plan.source, &plan.destination);
                Some(note.unwrap().subject)
            }
            Err(failure) => {
                assert!(failure.message.contains("no longer than"), "{failure}");
                None
            }
        }
    }

    fn notes(&self) -> MoveNotes {
        MoveNotes::of_project(&self.config(), &self.path())
    }

    /// A folder counts as an empty file.
    fn contents(&self) -> BTreeMap<PathBuf, String> {
        let paths = WalkDir::new(self.folder.path()).into_iter().map(|it| it.unwrap().into_path());
        let of_project = paths.filter(|path| !path.starts_with(self.config().path()));
        of_project
            .map(|path| (path.clone(), fs_err::read_to_string(path).unwrap_or_default()))
            .collect()
    }
}

/// How often each line stands. A move may change only the start of a path, and end an import.
fn lines(contents: &BTreeMap<PathBuf, String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for line in contents.values().flat_map(|text| text.lines()) {
        let line = line.replace(['@', '\u{feff}'], "").replace("../", "");
        if !line.trim().is_empty() && line != "notes/my\\ notes.md" {
            *counts.entry(line).or_default() += 1;
        }
    }
    counts
}

#[track_caller]
fn assert_has_all(now: &Project, before: &BTreeMap<PathBuf, String>, seed: u64) {
    let kept = lines(&now.contents());
    for (line, count) in lines(before) {
        assert!(kept.get(&line) >= Some(&count), "seed {seed} loses {line:?}");
    }
}

#[test]
fn no_move_loses_a_line_and_undo_returns_the_bytes() {
    let mut made = 0;
    for seed in 0..150 {
        let mut project = Project::generated(seed);
        let before = project.contents();
        for _ in 0..4 {
            made += usize::from(project.make_any_move().is_some());
            assert_has_all(&project, &before, seed);
        }
        project.notes().undoing(None).unwrap().apply().unwrap();
        assert_eq!(project.contents(), before, "seed {seed}");
        assert!(!project.config().state().exists());
    }
    assert!(made > 300, "{made}");
}

#[test]
fn one_move_goes_back_alone_and_the_others_still_can() {
    let mut taken_back = 0;
    for seed in 0..150 {
        let mut project = Project::generated(seed);
        let before = project.contents();
        let subjects = Vec::from_iter((0..4).filter_map(|_| project.make_any_move()));
        let Some(subject) = project.random.choice(&subjects) else { continue };
        let undoing = project.notes().undoing(Some(subject)).unwrap();
        undoing.apply().unwrap();
        assert!(undoing.taken_back.iter().all(|note| note.subject == *subject));
        assert_has_all(&project, &before, seed);
        taken_back += undoing.taken_back.len();

        project.notes().undoing(None).unwrap().apply().unwrap();
        assert_eq!(project.contents(), before, "seed {seed}");
    }
    assert!(taken_back > 100, "{taken_back}");
}

#[test]
fn undo_keeps_an_edit_and_loses_no_line() {
    let mut taken_back = 0;
    for seed in 0..150 {
        let mut project = Project::generated(seed);
        let mut wanted = project.contents();
        for _ in 0..4 {
            project.make_any_move();
        }
        let files =
            Vec::from_iter(project.contents().into_iter().filter(|(path, _)| path.is_file()));
        let (path, text) = project.random.choice(files).unwrap();
        fs_err::write(&path, format!("{text}\nAn edit.\n")).unwrap();
        let undoing = project.notes().undoing(None).unwrap();
        undoing.apply().unwrap();
        taken_back += undoing.taken_back.len();

        assert_eq!(fs_err::read_to_string(&path).unwrap(), format!("{text}\nAn edit.\n"));
        wanted.insert(Path::new("edit").into(), "An edit.".into());
        assert_has_all(&project, &wanted, seed);
    }
    assert!(taken_back > 150, "{taken_back}");
}

#[test]
fn a_heading_can_be_named_as_the_report_cuts_it_short_but_not_by_a_guess() {
    let project = Project::generated(0);
    let text = format!("# Sails and `spars`\n{}", "Sew each seam twice.\n".repeat(9));
    fs_err::write(project.path().join("CLAUDE.md"), text).unwrap();
    let plan = |selector| Move::plan(&project.inventory(), selector, Loading::by_link("In wind")?);
    assert_eq!(plan("CLAUDE.md#Sails and `sp…").unwrap().subject, "CLAUDE.md#Sails and `spars`");
    let hints = plan("CLAUDE.md#Sails").err().unwrap().hints;
    assert_eq!(hints, ["'CLAUDE.md#Sails and `spars`' is the one in line 1"]);
}

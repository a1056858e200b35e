//! Makes the moves of `slim`, and keeps a note of each, from which it can be taken back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::apply::apply_all;
use super::change::FileChange;
use crate::policy::sentence::fingerprint;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::format::Format;
use crate::support::paths::ConfigDir;
use crate::support::text::{letters_of, shell_word};

/// One project's notes.
pub struct MoveNotes(PathBuf);

#[derive(Serialize, Deserialize)]
pub struct MoveNote {
    pub subject: String,
    /// The file that holds the text now.
    pub destination: PathBuf,
    changes: Vec<FileChange>,
    /// The innermost first.
    created_folders: Vec<PathBuf>,
    #[serde(skip)]
    file: PathBuf,
}

/// What `slim --undo` would do.
#[derive(Default)]
pub struct Undoing {
    /// The files that get their text back come first.
    pub changes: Vec<FileChange>,
    pub taken_back: Vec<MoveNote>,
    pub blocked: Vec<BlockedMove>,
    not_asked_for: Vec<MoveNote>,
}

pub struct BlockedMove {
    pub note: MoveNote,
    /// The file that has changed since.
    pub file: PathBuf,
    /// The subject of the move that changed it, unless the user did.
    pub later_move: Option<String>,
}

impl MoveNotes {
    pub fn of_project(config: &ConfigDir, project: &Path) -> Self {
        Self(config.moves().join(fingerprint(&files::real_place(project).to_string_lossy())))
    }

    /// A new file gets the mode of `source`. The note is written first, so that it covers whatever a kill leaves.
    pub fn make(
        &self,
        subject: &str,
        changes: &[FileChange],
        source: &Path,
        destination: &Path,
    ) -> Result<MoveNote> {
        for change in changes {
            files::require_writable(&change.path)?;
        }
        let folders = changes.iter().flat_map(|change| change.path.ancestors().skip(1));
        let number = self.numbered().last_key_value().map_or(1, |(last, _)| last + 1);
        let note = MoveNote {
            subject: subject.into(),
            destination: destination.into(),
            changes: changes.to_vec(),
            created_folders: folders.filter(|it| !it.exists()).map(Into::into).collect(),
            file: self.0.join(format!("{number}.json")),
        };
        note.save()?;
        apply_all(changes).inspect_err(|_| note.forget())?;
        for new in changes.iter().filter(|change| change.before.is_none()) {
            fs_err::set_permissions(&new.path, fs_err::metadata(source)?.permissions())?;
        }
        Ok(note)
    }

    /// Of one move, or else of all.
    pub fn undoing(&self, subject: Option<&str>) -> Result<Undoing> {
        let notes: Vec<MoveNote> =
            self.numbered().into_values().map(MoveNote::read).collect::<Result<_>>()?;
        let subject = subject.map(|typed| subject_named(&notes, typed)).transpose()?;
        let mut texts: BTreeMap<PathBuf, FileChange> = BTreeMap::new();
        let mut edited = BTreeSet::new();
        let all_changes = || notes.iter().flat_map(|note| &note.changes);
        for path in BTreeSet::from_iter(all_changes().map(|change| &change.path)) {
            let now = FileChange::read(path.clone())?;
            let is_known = |it: &FileChange| [&it.before, &it.after].contains(&&now.before);
            if !all_changes().filter(|change| change.path == *path).any(is_known) {
                edited.insert(path.clone());
            }
            texts.insert(path.clone(), now);
        }

        let mut undoing = Undoing::default();
        let mut earlier = notes;
        while let Some(note) = earlier.pop() {
            if subject.as_ref().is_some_and(|subject| *subject != note.subject) {
                undoing.not_asked_for.push(note);
                continue;
            }
            let restore = |change: &FileChange| {
                let now = &texts[&change.path].after;
                let mut so_far = earlier.iter().flat_map(|it| &it.changes).chain([change]);
                // Git or a kill may have put the file back already.
                let is_back = *now != change.after
                    && so_far.any(|it| it.path == change.path && it.before == *now);
                let text = if is_back { Some(now.clone()) } else { without(change, now) };
                text.filter(|_| !edited.contains(&change.path)).ok_or(change.path.clone())
            };
            match note.changes.iter().map(restore).collect::<Result<Vec<_>, _>>() {
                Ok(restored) => {
                    for (change, text) in note.changes.iter().zip(restored) {
                        texts.entry(change.path.clone()).and_modify(|file| file.after = text);
                    }
                    for later in &mut undoing.not_asked_for {
                        later.outlive(&note);
                    }
                    undoing.taken_back.push(note);
                }
                Err(file) => {
                    let later_move =
                        undoing.later_move_in(&file).filter(|_| !edited.contains(&file));
                    undoing.blocked.push(BlockedMove { note, file, later_move });
                }
            }
        }
        undoing.changes = texts.into_values().filter(FileChange::is_needed).collect();
        undoing.changes.sort_by_key(|change| change.after.is_none());
        Ok(undoing)
    }

    fn numbered(&self) -> BTreeMap<u64, PathBuf> {
        let numbered = |file: PathBuf| Some((file.file_stem()?.to_str()?.parse().ok()?, file));
        files::entries(&self.0).filter_map(numbered).collect()
    }
}

impl MoveNote {
    fn read(file: PathBuf) -> Result<Self> {
        let note = Format::Move.parse_json(&fs_err::read_to_string(&file)?).map_err(|failure| {
            failure.within(file.display()).or_hint("delete this file; its move then stays")
        })?;
        Ok(Self { file, ..note })
    }

    fn save(&self) -> Result<()> {
        files::write_private(&self.file, Format::Move.to_json(self)?.as_bytes())
    }

    /// A note holds whole files, and would otherwise take the earlier move's undoing for an edit.
    fn outlive(&mut self, earlier: &Self) {
        for undone in &earlier.changes {
            for own in self.changes.iter_mut().filter(|change| change.path == undone.path) {
                if let Some(texts) = without(undone, &own.before).zip(without(undone, &own.after)) {
                    (own.before, own.after) = texts;
                }
            }
        }
        self.created_folders.extend_from_slice(&earlier.created_folders);
    }

    /// For a move that was made a moment ago.
    pub fn take_back(&self) -> Result<()> {
        apply_all(&Vec::from_iter(self.changes.iter().rev().map(FileChange::reversed)))?;
        self.forget();
        Ok(())
    }

    fn forget(&self) {
        let _ = fs_err::remove_file(&self.file);
        let of_note = self.file.ancestors().skip(1).take(3);
        // A folder that still holds something refuses, as it should.
        for folder in self.created_folders.iter().map(PathBuf::as_path).chain(of_note) {
            let _ = fs_err::remove_dir(folder);
        }
    }
}

impl Undoing {
    pub fn apply(&self) -> Result<()> {
        for change in &self.changes {
            files::require_writable(&change.path)?;
        }
        apply_all(&self.changes)?;
        for note in &self.taken_back {
            note.forget();
        }
        self.not_asked_for.iter().try_for_each(MoveNote::save)
    }

    fn later_move_in(&self, file: &Path) -> Option<String> {
        let has_file = |note: &&MoveNote| note.changes.iter().any(|change| change.path == file);
        self.not_asked_for.iter().find(has_file).map(|note| note.subject.clone())
    }
}

fn subject_named(notes: &[MoveNote], typed: &str) -> Result<String> {
    let subjects = || notes.iter().map(|note| &note.subject);
    let exact = subjects().find(|subject| *subject == typed);
    let found = exact.or_else(|| subjects().find(|it| letters_of(it) == letters_of(typed)));
    found.cloned().ok_or_else(|| {
        let failure = Failure::new(format!("no move of {typed:?} was made in this folder"));
        subjects()
            .fold(failure, |failure, it| failure.hint(format!("{} was moved", shell_word(it))))
    })
}

/// A file without one change, though a later move may have changed it too. `None` if the two overlap.
fn without(change: &FileChange, now: &Option<String>) -> Option<Option<String>> {
    if *now == change.after {
        return Some(change.before.clone());
    }
    let [before, after, now] = [change.before.as_ref()?, change.after.as_ref()?, now.as_ref()?]
        .map(|text| Vec::from_iter(text.split_inclusive('\n')));
    // Where each line that the change left stands now.
    let mut places = vec![None; after.len()];
    for stretch in capture_diff_slices(Algorithm::Patience, &after, &now) {
        if stretch.tag() == DiffTag::Equal {
            for (old, new) in stretch.old_range().zip(stretch.new_range()) {
                places[old] = Some(new);
            }
        }
    }
    let mut lines = now.clone();
    let stretches = capture_diff_slices(Algorithm::Myers, &after, &before);
    for stretch in stretches.iter().rev().filter(|it| it.tag() != DiffTag::Equal) {
        let added = stretch.old_range();
        let start = places[added.start..].iter().find_map(|place| *place).unwrap_or(now.len());
        let end = start + added.len();
        if !places[added].iter().copied().eq((start..end).map(Some)) {
            return None;
        }
        lines.splice(start..end, before[stretch.new_range()].iter().copied());
    }
    let are_apart = lines.iter().rev().skip(1).all(|line| line.ends_with('\n'));
    are_apart.then(|| Some(lines.concat()))
}

//! Works out the edits that have a file or a section load later. It writes nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::globs::Globs;
use super::inventory::{Inventory, Owner};
use super::selector::{Selected, select};
use super::{moved_text, sharing};
use crate::install::change::FileChange;
use crate::policy::markdown::{self, front_matter, outline};
use crate::sources::instruction_files;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::files::real_path;

const LONGEST_FILE_STEM: usize = 40;

pub enum Loading {
    /// By Claude Code, with a file that one of the globs matches.
    WithPaths(Globs),
    /// By the model, when this says so.
    ByLink(String),
}

pub struct Move {
    /// As `--move` names it.
    pub subject: String,
    pub loading: Loading,
    /// The file that gains the text comes first, so that a kill in between loses nothing.
    pub changes: Vec<FileChange>,
    /// These three hold real paths.
    pub source: PathBuf,
    pub destination: PathBuf,
    /// The files that may no longer load at the start.
    pub leaving: BTreeSet<PathBuf>,
    /// All that the destination holds afterwards.
    pub text: String,
    /// What leaves each request, less the lines that take its place.
    pub saved_bytes: i64,
    pub warnings: Vec<String>,
    samples: Vec<PathBuf>,
}

impl Loading {
    pub fn with_paths(globs: &[String]) -> Result<Self> {
        Globs::new(globs).map(Self::WithPaths)
    }

    pub fn by_link(when: &str) -> Result<Self> {
        let when = Vec::from_iter(when.split_whitespace()).join(" ");
        let when = when.trim_end_matches([',', '.', ':']);
        if !when.starts_with(char::is_alphanumeric) {
            return Err(Failure::new("--link has to say in words when the text is needed")
                .hint("as in --link 'Before you write text that users see'"));
        }
        Ok(Self::ByLink(when.into()))
    }
}

impl Move {
    pub fn plan(inventory: &Inventory, selector: &str, loading: Loading) -> Result<Self> {
        let selected = select(inventory, selector)?;
        sharing::require_movable(inventory, selected.file)?;
        let source = selected.file.real_path.clone();
        let plan = Self {
            subject: selected.name(),
            loading,
            changes: Vec::new(),
            destination: source.clone(),
            leaving: BTreeSet::new(),
            source,
            text: selected.file.text.clone(),
            saved_bytes: selected.section.map_or(selected.file.bytes, |it| it.bytes) as i64,
            warnings: Vec::new(),
            samples: Vec::new(),
        };
        let mut planner = MovePlanner { inventory, selected, plan };
        planner.edit()?;
        planner.finish()
    }

    /// The input of each Read that has to bring the text.
    pub(super) fn files_to_read(&self) -> Vec<Value> {
        match self.loading {
            Loading::ByLink(_) => vec![json!({"file_path": self.destination})],
            Loading::WithPaths(_) => {
                self.samples.iter().map(|file| json!({"file_path": file, "limit": 1})).collect()
            }
        }
    }
}

struct MovePlanner<'a> {
    inventory: &'a Inventory,
    selected: Selected<'a>,
    plan: Move,
}

impl MovePlanner<'_> {
    fn edit(&mut self) -> Result<()> {
        let file = self.selected.file;
        if self.selected.section.is_some() {
            return self.extract();
        }
        self.plan.leaving.insert(file.real_path.clone());
        let rules = self.inventory.rules_of(&file.owner);
        let is_rule = rules.iter().any(|rule| files::is_same(rule, &file.path));
        match &self.plan.loading {
            Loading::WithPaths(globs) if is_rule => {
                let line_end = markdown::line_end(&file.text);
                self.plan.text = front_matter::with_paths(&file.text, &globs.written, line_end);
                *self.text_of(&file.real_path)? = self.plan.text.clone();
                self.note_imports(self.imports_of_whole_file());
                self.end_imports(None)
            }
            Loading::WithPaths(_) => {
                self.extract()?;
                self.end_imports(None)
            }
            Loading::ByLink(_) if is_rule || file.imported_by.is_none() => self.extract(),
            Loading::ByLink(when) => {
                let line = self.link_line(when, &file.real_path);
                self.note_imports(self.imports_of_whole_file());
                self.end_imports(Some(line))
            }
        }
    }

    /// Puts the text into a new file.
    fn extract(&mut self) -> Result<()> {
        let Selected { file, section } = self.selected;
        sharing::require_prose(file)?;
        let destination = self.new_file();
        sharing::require_same_readers(self.inventory, file, &destination)?;
        let folder = destination.parent().unwrap_or(&destination);
        let range = section.map_or(outline::body(&file.text), |it| it.range.clone());
        let moved = moved_text::take(&file.real_path, &file.text, range.clone(), folder);
        let line_end = markdown::line_end(&file.text);

        let (head, left_line) = match &self.plan.loading {
            Loading::WithPaths(globs) => {
                let pointer = section.is_none().then(|| self.pointer_to(&destination));
                (front_matter::with_paths("", &globs.written, line_end), pointer)
            }
            Loading::ByLink(when) => {
                // Without its heading, the line would seem to belong to the section before.
                let heading = section.map(|it| {
                    format!("{} {}{line_end}{line_end}", "#".repeat(it.level), it.heading)
                });
                let line = heading.unwrap_or_default() + &self.link_line(when, &destination);
                (String::new(), Some(line))
            }
        };
        self.plan.text = head + &moved.text;
        *self.text_of(&destination)? = self.plan.text.clone();

        let left_line = left_line.map(|line| line + line_end).unwrap_or_default();
        let mut rest = file.text[..range.start].to_owned();
        for block in [&left_line, &moved.definitions_to_keep, &file.text[range.end..]] {
            markdown::append_block(&mut rest, block, line_end);
        }
        if outline::sent_body(&rest).trim().is_empty() {
            self.plan.leaving.insert(file.real_path.clone());
        }
        *self.text_of(&file.real_path)? = rest;
        self.plan.saved_bytes -= (left_line.len() + moved.definitions_to_keep.len()) as i64;
        self.plan.destination = destination;
        self.note_imports(moved.imports);
        Ok(())
    }

    /// Takes the `@` off each import of the whole file. `line` goes where the first one stood.
    fn end_imports(&mut self, mut line: Option<String>) -> Result<()> {
        let file = self.selected.file;
        let loaded = self.inventory.files.iter().filter(|it| it.owner == file.owner);
        let rules =
            self.inventory.rules_of(&file.owner).into_iter().filter_map(|it| real_path(&it));
        for importer in loaded.map(|it| it.real_path.clone()).chain(rules) {
            let is_ours = |import: &instruction_files::Import| import.file == file.real_path;
            let stored = files::read_lossy(&importer).unwrap_or_default();
            if importer == file.real_path
                || !instruction_files::imports(&importer, &stored).iter().any(is_ours)
            {
                continue;
            }
            sharing::require_inside(self.inventory, &file.owner, &importer)?;
            let added_bytes = line.as_ref().map_or(0, String::len);
            let text = self.text_of(&importer)?;
            let mut imports = instruction_files::imports(&importer, text);
            imports.retain(is_ours);
            for import in imports.iter().skip(usize::from(line.is_some())).rev() {
                text.remove(import.word.range.start);
            }
            if let Some((first, line)) = imports.first().zip(line.take()) {
                put_in_place_of_import(text, &first.word.range, &line);
            }
            self.plan.saved_bytes -= added_bytes as i64;
        }
        Ok(())
    }

    fn imports_of_whole_file(&self) -> Vec<PathBuf> {
        let file = self.selected.file;
        instruction_files::imports(&file.path, &file.text).into_iter().map(|it| it.file).collect()
    }

    fn note_imports(&mut self, imports: Vec<PathBuf>) {
        let imported = instruction_files::with_imports(imports);
        if imported.is_empty() {
            return;
        }
        let names = Vec::from_iter(imported.iter().map(|it| self.inventory.name_of(it))).join(", ");
        self.plan.warnings.push(match self.plan.loading {
            Loading::WithPaths(_) => format!(
                "the text imports {names}. Claude Code loads a rule's imports at the start, so they stay until you move them too"
            ),
            Loading::ByLink(_) => {
                self.plan.leaving.extend(imported);
                format!("the text imports {names}. A Read follows no import, so Claude has to read those by itself")
            }
        });
    }

    fn finish(mut self) -> Result<Move> {
        if self.plan.saved_bytes <= 0 {
            let message =
                format!("{} is no longer than what would take its place", self.plan.subject);
            return Err(Failure::new(message).hint("leave it where it is"));
        }
        if let Loading::WithPaths(globs) = &self.plan.loading {
            self.plan.samples = globs.samples(&self.inventory.project, &self.plan.destination)?;
        }
        self.plan.changes.retain(FileChange::is_needed);
        let is_link = matches!(self.plan.loading, Loading::ByLink(_));
        let is_text_taken = self.plan.destination != self.plan.source;
        let warnings =
            sharing::warnings(self.inventory, self.selected.file, is_link, is_text_taken);
        self.plan.warnings.extend(warnings);
        Ok(self.plan)
    }

    /// As the move has it so far.
    fn text_of(&mut self, path: &Path) -> Result<&mut String> {
        let changes = &mut self.plan.changes;
        let index = changes.iter().position(|change| change.path == path).unwrap_or(changes.len());
        if index == changes.len() {
            changes.push(FileChange::read(path.to_owned())?);
        }
        Ok(changes[index].after.get_or_insert_default())
    }

    fn link_line(&self, when: &str, file: &Path) -> String {
        // The user's own files are read from any project.
        let name = match self.selected.file.owner {
            Owner::User => file.display().to_string(),
            _ => self.inventory.name_of(file),
        };
        format!("{when}: read `{name}`.")
    }

    /// For people, and for whatever else leads to the old file.
    fn pointer_to(&self, destination: &Path) -> String {
        let folder_of = |path: &Path| path.parent().unwrap_or(path).to_owned();
        let way = moved_text::way(&folder_of(&self.plan.source), &folder_of(destination));
        let name = destination.file_name().unwrap_or_default().to_string_lossy();
        format!("This text is now in [{name}](<{way}{name}>).")
    }

    /// A real path that is not taken.
    fn new_file(&self) -> PathBuf {
        let Selected { file, section } = self.selected;
        let kind =
            if matches!(self.plan.loading, Loading::ByLink(_)) { "reference" } else { "rules" };
        let folder = files::real_place(&self.inventory.folder_of(&file.owner).join(kind));
        let stem = file_stem(&section.map_or_else(
            || title_of(&file.path, &self.inventory.project),
            |it| it.heading.clone(),
        ));
        let ending = if sharing::is_personal(file) { "local.md" } else { "md" };
        let mut path = folder.join(format!("{stem}.{ending}"));
        for number in 2.. {
            if path.symlink_metadata().is_err() {
                break;
            }
            path = folder.join(format!("{stem}-{number}.{ending}"));
        }
        path
    }
}

fn put_in_place_of_import(text: &mut String, word: &std::ops::Range<usize>, line: &str) {
    let line_end = markdown::line_end(text);
    if text[markdown::lines_around(text, word)].trim() == &text[word.clone()] {
        return text.replace_range(word.clone(), line);
    }
    let rest = text.split_off(outline::end_of_block(text, word.start));
    text.remove(word.start);
    markdown::append_block(text, &format!("{line}{line_end}"), line_end);
    markdown::append_block(text, rest.trim_start_matches(['\r', '\n']), line_end);
}

/// Many files are called `README.md` or the like, so their folder tells them apart.
fn title_of(file: &Path, project: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let folder = file.parent().filter(|it| *it != project).and_then(Path::file_name);
    match folder.map(|name| name.to_string_lossy()) {
        Some(folder) if folder != "rules" && folder != ".claude" => format!("{folder} {stem}"),
        _ => stem.into_owned(),
    }
}

fn file_stem(title: &str) -> String {
    let title = title.split(" (").next().unwrap_or_default().to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = Vec::from_iter(words).join("-").chars().take(LONGEST_FILE_STEM).collect();
    match stem.trim_end_matches('-') {
        "" => "section".into(),
        // Where letter case is ignored, Claude Code and other tools would load these by their names.
        name @ ("claude" | "agents") => format!("{name}-notes"),
        name => name.into(),
    }
}

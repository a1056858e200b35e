//! The instruction files of a first request, by file and by section.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::named_paths;
use crate::host::Home;
use crate::policy::markdown::outline::{self, HeadedSection};
use crate::request::Request;
use crate::request::parts::{self, PartKind};
use crate::sources::instruction_files;
use crate::support::files;
use crate::support::files::real_path;
use crate::support::paths::{self, ConfigDir};

pub struct Inventory {
    pub project: PathBuf,
    pub config: PathBuf,
    /// In the request's order, in which an import follows its file.
    pub files: Vec<InstructionFile>,
    /// The whole first request, in prompt bytes.
    pub request_bytes: usize,
}

pub struct InstructionFile {
    pub name: String,
    /// As Claude Code names it.
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub owner: Owner,
    pub imported_by: Option<String>,
    /// As it is stored.
    pub text: String,
    /// Without the front matter and the comments, which are not sent.
    pub bytes: usize,
    /// With its heading and its escapes.
    pub prompt_bytes: usize,
    pub named_paths: Vec<String>,
    pub sections: Vec<InstructionSection>,
}

/// With the sections below it.
pub struct InstructionSection {
    pub heading: String,
    pub level: usize,
    /// Which one it is of the file's sections with this heading, from 1, if there are several.
    pub repeat: Option<usize>,
    pub range: Range<usize>,
    pub bytes: usize,
    pub named_paths: Vec<String>,
}

/// Whose file it is, or whose file imports it.
#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Project,
    User,
    /// A folder above the project, in which Claude Code looks too.
    Above(PathBuf),
    Memory,
    Organisation,
}

impl Inventory {
    pub(super) fn of_request(request: &Request, home: &Home) -> Self {
        let parts = parts::by_source(request);
        let loaded = parts.iter().filter(|part| part.kind == PartKind::Instructions);
        let loaded = loaded.map(|part| (PathBuf::from(&part.name), part.bytes));
        let inventory = Self::of_files(&home.folder(), &home.config(), loaded);
        Self { request_bytes: request.bytes().total, ..inventory }
    }

    /// Takes each file with its prompt bytes.
    pub(super) fn of_files(
        project: &Path,
        config: &ConfigDir,
        loaded: impl Iterator<Item = (PathBuf, usize)>,
    ) -> Self {
        let project = real_or_same(project);
        let config = config.path().to_owned();
        let mut inventory = Self { project, config, files: Vec::new(), request_bytes: 0 };
        // By the real path of an import: the name and the owner of the first file that has it.
        let mut importers: HashMap<PathBuf, (String, Owner)> = HashMap::new();
        let of_rules = inventory.imports_of_rules();
        for (path, prompt_bytes) in loaded {
            let Some(text) = files::read_lossy(&path) else { continue };
            let real_path = real_or_same(&path);
            let importer = importers
                .get(&real_path)
                .or(of_rules.get(&real_path).filter(|_| !inventory.is_found_by_itself(&path)));
            let (imported_by, owner) = match importer {
                Some((name, owner)) => (Some(name.clone()), owner.clone()),
                None => (None, inventory.owner_of(&path)),
            };
            let name = inventory.name_of(&path);
            for import in instruction_files::imports(&path, &text) {
                importers.entry(import.file).or_insert_with(|| (name.clone(), owner.clone()));
            }
            let comments = outline::comments(&text);
            let sent = |range| outline::sent(&text, range, &comments);
            let named = |sent: &str| named_paths::existing(sent, &inventory.project, &real_path);
            let headed = outline::sections(&text);
            let mut sections = Vec::new();
            for (section, repeat) in headed.iter().zip(repeats(&headed)) {
                let HeadedSection { heading, level, range } = section.clone();
                let sent = sent(range.clone());
                let (bytes, named_paths) = (sent.len(), named(&sent));
                sections.push(InstructionSection {
                    heading,
                    level,
                    repeat,
                    range,
                    bytes,
                    named_paths,
                });
            }
            let body = sent(outline::body(&text));
            let (bytes, named_paths) = (body.len().min(prompt_bytes), named(&body));
            inventory.files.push(InstructionFile {
                name,
                path,
                real_path,
                owner,
                imported_by,
                text,
                bytes,
                prompt_bytes,
                named_paths,
                sections,
            });
        }
        inventory
    }

    /// Claude Code loads what a rule imports at the start, even if the rule itself loads later.
    fn imports_of_rules(&self) -> HashMap<PathBuf, (String, Owner)> {
        let mut importers = HashMap::new();
        for rule in [Owner::Project, Owner::User].iter().flat_map(|owner| self.rules_of(owner)) {
            let text = files::read_lossy(&rule).unwrap_or_default();
            for import in instruction_files::imports(&rule, &text) {
                importers.insert(import.file, (self.name_of(&rule), self.owner_of(&rule)));
            }
        }
        importers
    }

    pub fn prompt_bytes(&self) -> usize {
        self.files.iter().map(|file| file.prompt_bytes).sum()
    }

    /// A path in the project is relative to it.
    pub fn name_of(&self, path: &Path) -> String {
        match path.strip_prefix(&self.project) {
            Ok(inside) => Vec::from_iter(inside.iter().map(|it| it.to_string_lossy())).join("/"),
            Err(_) => path.display().to_string(),
        }
    }

    /// The folder that holds this owner's `rules`.
    pub(super) fn folder_of(&self, owner: &Owner) -> PathBuf {
        if *owner == Owner::User { self.config.clone() } else { self.project.join(".claude") }
    }

    pub(super) fn rules_of(&self, owner: &Owner) -> Vec<PathBuf> {
        instruction_files::rules_in(&self.folder_of(owner))
    }

    /// Whether Claude Code would load it with no import.
    fn is_found_by_itself(&self, path: &Path) -> bool {
        let of_user = instruction_files::of_user(&ConfigDir::at(&self.config));
        let mut roots = instruction_files::in_folder(&self.project).into_iter().chain(of_user);
        roots.any(|root| files::is_same(&root, path))
    }

    fn owner_of(&self, root: &Path) -> Owner {
        let config = ConfigDir::at(&self.config);
        let is_among = |roots: Vec<PathBuf>| roots.iter().any(|it| files::is_same(it, root));
        let holder = self.project.ancestors().find(|it| is_among(instruction_files::in_folder(it)));
        match holder {
            _ if root.starts_with(paths::managed_dir()) => Owner::Organisation,
            _ if is_among(instruction_files::of_user(&config)) => Owner::User,
            Some(folder) if folder != self.project => Owner::Above(folder.to_owned()),
            None if root.ends_with("MEMORY.md") => Owner::Memory,
            _ => Owner::Project,
        }
    }
}

impl InstructionFile {
    /// What `--move` calls a section.
    pub fn selector(&self, section: &InstructionSection) -> String {
        let repeat = section.repeat.map(|number| format!("#{number}")).unwrap_or_default();
        format!("{}#{}{repeat}", self.name, section.heading)
    }
}

fn real_or_same(path: &Path) -> PathBuf {
    real_path(path).unwrap_or_else(|| path.to_owned())
}

fn repeats(sections: &[HeadedSection]) -> Vec<Option<usize>> {
    let mut seen = HashSet::new();
    let headings = sections.iter().map(|section| &section.heading);
    let mut counts: HashMap<_, usize> =
        headings.clone().filter(|it| !seen.insert(*it)).map(|it| (it, 0)).collect();
    let number = |heading| {
        let count = counts.get_mut(heading)?;
        *count += 1;
        Some(*count)
    };
    headings.map(number).collect()
}

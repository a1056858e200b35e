//! Who else reads a file: a move must neither take text from them unsaid, nor show it to others.

use std::path::Path;

use super::inventory::{InstructionFile, Inventory, Owner};
use crate::host::repository::is_ignored;
use crate::support::error::{Failure, Result};
use crate::support::files;

/// What the tools of other agents read in a project.
const OTHER_TOOLS_FILES: [&str; 7] = [
    "AGENTS.md",
    "GEMINI.md",
    "CONVENTIONS.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".github/copilot-instructions.md",
];

pub fn require_movable(inventory: &Inventory, file: &InstructionFile) -> Result<()> {
    let (problem, hint) = match &file.owner {
        Owner::Project | Owner::User => {
            return require_inside(inventory, &file.owner, &file.real_path);
        }
        Owner::Above(folder) => {
            ("belongs to a folder above this one", format!("run this in {}", folder.display()))
        }
        Owner::Memory => ("is Claude's own memory", "/memory edits it".into()),
        Owner::Organisation => ("is your organisation's", "ask whoever manages it".into()),
    };
    Err(Failure::new(problem).within(&file.name).hint(hint))
}

pub fn require_inside(inventory: &Inventory, owner: &Owner, real_path: &Path) -> Result<()> {
    if *owner == Owner::User || real_path.starts_with(&inventory.project) {
        return Ok(());
    }
    Err(Failure::new("lies outside this project, and others may use it")
        .within(real_path.display())
        .hint("edit it by hand"))
}

/// A program may need any other file as it is.
pub fn require_prose(file: &InstructionFile) -> Result<()> {
    let extension = file.real_path.extension().unwrap_or_default();
    if ["md", "mdc"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Ok(());
    }
    Err(Failure::new("is not Markdown, so its text stays in it")
        .within(&file.name)
        .hint("--link on the whole file leaves it as it is, and ends its import"))
}

pub fn is_personal(file: &InstructionFile) -> bool {
    file.name.ends_with(".local.md")
}

/// Git has to share the new file if it shares the old one, and only then.
pub fn require_same_readers(
    inventory: &Inventory,
    file: &InstructionFile,
    new: &Path,
) -> Result<()> {
    require_inside(inventory, &file.owner, new)?;
    let ignores =
        |path| is_ignored(&inventory.project, path).filter(|_| file.owner == Owner::Project);
    let Some(is_new_private) = ignores(new) else { return Ok(()) };
    let is_old_private = is_personal(file) || ignores(&file.real_path) == Some(true);
    let (old, new) = (&file.name, inventory.name_of(new));
    match (is_old_private, is_new_private) {
        (true, false) => Err(Failure::new(format!("{old} is private, but git would share {new}"))
            .hint(format!("add {new} to .git/info/exclude, and run this again"))),
        (false, true) => {
            Err(Failure::new(format!("git ignores {new}, so teammates would lose the text"))
                .hint(format!("`git check-ignore -v {new}` shows the line to change")))
        }
        _ => Ok(()),
    }
}

/// `is_text_taken` is false where the file keeps its text.
pub fn warnings(
    inventory: &Inventory,
    file: &InstructionFile,
    is_link: bool,
    is_text_taken: bool,
) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(reader) = other_tools_file(inventory, file).filter(|_| is_text_taken) {
        let loss = if is_link {
            "They get the line that is left"
        } else {
            "They do not read .claude/rules, so they lose this text"
        };
        let route = if reader == file.name { String::new() } else { format!(", through {reader}") };
        warnings.push(format!("other agents' tools read {} too{route}. {loss}", file.name));
    }
    if file.owner == Owner::User {
        warnings.push("this file is your own, so the move holds in every project".into());
        if is_link {
            warnings.push("Claude Code asks before it reads a file outside the project".into());
        }
    }
    warnings
}

/// The file of theirs that is this one, or names it.
fn other_tools_file(inventory: &Inventory, file: &InstructionFile) -> Option<String> {
    let real_name = inventory.name_of(&file.real_path);
    if file.real_path.ends_with("AGENTS.md") || real_name.starts_with(".cursor/") {
        return Some(real_name);
    }
    let leads_here = |name: &&str| {
        let path = inventory.project.join(name);
        files::is_same(&path, &file.real_path)
            || files::read_lossy(&path).is_some_and(|text| text.contains(&file.name))
    };
    OTHER_TOOLS_FILES.into_iter().find(leads_here).map(str::to_owned)
}

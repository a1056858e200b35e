//! Where the host and trimtab keep their files.

use std::path::{Path, PathBuf};

use super::error::{Failure, Result};
use super::files;

const MANAGED_DIR_VARIABLE: &str = "TRIMTAB_MANAGED_DIR";

/// Claude Code's config folder.
#[derive(Clone, Debug)]
pub struct ConfigDir(PathBuf);

impl ConfigDir {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn of_user() -> Result<Self> {
        Self::of_user_in(Path::new("."))
    }

    /// A relative `CLAUDE_CONFIG_DIR` counts from `start_folder`.
    pub fn of_user_in(start_folder: &Path) -> Result<Self> {
        let path = match variable("CLAUDE_CONFIG_DIR") {
            Some(path) => std::path::absolute(start_folder.join(path))?,
            None => home()?.join(".claude"),
        };
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("settings.json")
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("trimtab.toml")
    }

    /// The host loads a plugin under `skills/` by itself, with no entry in any settings file.
    pub fn plugin(&self) -> PathBuf {
        self.0.join("skills").join("trimtab")
    }

    pub fn projects(&self) -> PathBuf {
        self.0.join("projects")
    }

    /// Everything that trimtab stores for itself.
    pub fn state(&self) -> PathBuf {
        self.0.join("trimtab")
    }

    pub fn journal(&self) -> PathBuf {
        self.state().join("journal.json")
    }

    /// The notes from which `slim --undo` works, in a folder for each project.
    pub fn moves(&self) -> PathBuf {
        self.state().join("moves")
    }

    /// Where `setup` keeps a binary that came from npm.
    pub fn binary_copy(&self) -> PathBuf {
        self.state().join("bin").join(format!("trimtab{}", std::env::consts::EXE_SUFFIX))
    }

    /// Where 0.1.0 and 0.2.0 kept the records of all conversations.
    pub fn earlier_records(&self) -> PathBuf {
        self.state().join("conversations")
    }

    pub fn notices(&self) -> PathBuf {
        self.state().join("notices.json")
    }

    /// Where 0.1.0 and 0.2.0 saved all handoffs.
    pub fn earlier_handoffs(&self) -> PathBuf {
        self.state().join("handoffs")
    }

    /// The folders that hold transcripts, one for each project.
    pub fn project_folders(&self) -> impl Iterator<Item = PathBuf> + use<> {
        files::entries(&self.projects())
    }
}

/// Our part of a conversation's own folder, which the host moves and deletes with the transcript.
#[derive(Clone, Debug)]
pub struct ConversationDir(PathBuf);

impl ConversationDir {
    /// With the ending `.jsonl`, other tools would take it for a transcript.
    pub const LOG: &str = "events.log";

    /// `conversation` is the transcript, or the folder of the same name.
    pub fn of(conversation: &Path) -> Self {
        Self(conversation.with_extension("").join("trimtab"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn record(&self) -> PathBuf {
        self.0.join("record.json")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join(Self::LOG)
    }

    pub fn handoffs(&self) -> PathBuf {
        self.0.join("handoffs")
    }

    pub fn references(&self) -> PathBuf {
        self.0.join("references")
    }

    pub fn is_reference(file: &Path) -> bool {
        file.parent().is_some_and(|folder| folder.ends_with("trimtab/references"))
    }
}

/// The host's own state file, which records the folders that the user trusts.
pub fn host_state_file() -> Result<PathBuf> {
    Ok(variable("CLAUDE_CONFIG_DIR").map_or_else(home, Ok)?.join(".claude.json"))
}

/// Where an organisation's settings are. Tests move it, so as never to read the machine's own.
pub fn managed_dir() -> PathBuf {
    variable(MANAGED_DIR_VARIABLE).unwrap_or_else(|| {
        PathBuf::from(match std::env::consts::OS {
            "macos" => "/Library/Application Support/ClaudeCode",
            "windows" => r"C:\Program Files\ClaudeCode",
            _ => "/etc/claude-code",
        })
    })
}

pub fn is_managed_dir_moved() -> bool {
    variable(MANAGED_DIR_VARIABLE).is_some()
}

/// Where fetched hosts are kept.
pub fn cache_dir() -> Result<PathBuf> {
    let base = variable("XDG_CACHE_HOME").or_else(dirs::cache_dir);
    let base = base.ok_or_else(|| Failure::new("no cache folder").hint("set XDG_CACHE_HOME"))?;
    Ok(base.join("trimtab"))
}

/// On Windows this follows `USERPROFILE`, as the host does and `dirs::home_dir` does not.
fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| Failure::new("no home folder").hint("set HOME"))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

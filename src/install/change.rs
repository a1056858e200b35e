//! One file going from one text to another, safely.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::policy::rules::pattern;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::text::{unified_diff, without_bom};

/// A string in double quotes, and the `:` or `=` after it if it is a key.
const QUOTED_STRING: &str = r#"("(?:[^"\\]|\\.)*")(\s*[:=])?"#;

/// `None` stands for no file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileChange {
    /// Starts from the file as it is now, with nothing changed yet.
    pub fn read(path: PathBuf) -> Result<Self> {
        let before = files::read_optional(&path)?;
        Ok(Self { path, after: before.clone(), before })
    }

    pub fn is_needed(&self) -> bool {
        self.before != self.after
    }

    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), before: self.after.clone(), after: self.before.clone() }
    }

    /// The diff goes to terminals and CI logs, and any of the user's own values may be a credential.
    /// So a text value shows only where it is what changes.
    pub fn diff(&self) -> String {
        let before = for_display(self.before.as_deref());
        let after = for_display(self.after.as_deref());
        let strings = pattern(QUOTED_STRING);
        let strings_before: HashSet<&str> =
            strings.find_iter(&before).map(|found| found.as_str()).collect();
        let strings_after: HashSet<&str> =
            strings.find_iter(&after).map(|found| found.as_str()).collect();
        let hide_unchanged = |found: &regex_lite::Captures<'_>| {
            let quoted = &found[0];
            let is_key = found.get(2).is_some();
            let is_trivial = quoted.len() <= 3;
            let is_unchanged = strings_before.contains(quoted) && strings_after.contains(quoted);
            if is_unchanged && !is_key && !is_trivial {
                "\"…\"".to_owned()
            } else {
                quoted.to_owned()
            }
        };
        let name = self.path.display().to_string();
        unified_diff(
            &strings.replace_all(&before, hide_unchanged),
            &strings.replace_all(&after, hide_unchanged),
            (&name, &name),
        )
    }

    /// Replaces the file in one step, through any symbolic link, keeping its mode and owner.
    pub fn apply(&self) -> Result<()> {
        let target = files::follow_links(&self.path);
        let staged =
            self.after.as_ref().map(|text| files::stage(&target, text.as_bytes())).transpose()?;
        if let Some(staged) = &staged {
            if let Ok(metadata) = fs_err::metadata(&target) {
                #[cfg(unix)]
                {
                    use std::os::unix::fs::{MetadataExt, fchown};
                    let _ = fchown(staged.as_file(), Some(metadata.uid()), Some(metadata.gid()));
                }
                staged.as_file().set_permissions(metadata.permissions())?;
            }
            staged.as_file().sync_all()?;
        }
        // Claude Code writes its settings too, and takes no lock.
        if files::read_optional(&target)? != self.before {
            return Err(Failure::new("changed since the preview, so it was left alone")
                .within(self.path.display())
                .hint("run the command again"));
        }
        match staged {
            Some(staged) => {
                staged
                    .persist(&target)
                    .map_err(|error| Failure::from(error).within(target.display()))?;
            }
            None => fs_err::remove_file(&target)?,
        }
        // Windows cannot open a folder, and needs no such sync.
        if let Some(Ok(folder)) = target.parent().map(std::fs::File::open) {
            let _ = folder.sync_all();
        }
        Ok(())
    }
}

fn for_display(text: Option<&str>) -> String {
    without_bom(text.unwrap_or_default()).replace("\r\n", "\n")
}

//! Carries out a plan, or leaves everything as it was.

use super::binary_copy::BinaryCopy;
use super::change::FileChange;
use super::plan::{Plan, Records};
use super::{deletion, earlier_state};
use crate::support::error::{Failure, Result};
use crate::support::files;

impl Plan {
    /// Finds what would stop the plan halfway.
    pub fn require_writable(&self) -> Result<()> {
        for step in self.steps()? {
            files::require_writable(&step.path)?;
        }
        if let Some(copy) = &self.binary_copy {
            files::require_writable(&copy.path)?;
        }
        for deletion in &self.deletions {
            deletion.require_writable()?;
        }
        Ok(())
    }

    /// The caller holds the lock, and has held it since the plan was made.
    pub fn apply(&self) -> Result<()> {
        self.require_writable()?;
        let outcome = self.write_and_delete();
        self.remove_empty_folders();
        outcome
    }

    fn write_and_delete(&self) -> Result<()> {
        let steps = self.steps()?;
        let staged_copy = self.binary_copy.as_ref().map(BinaryCopy::stage).transpose()?;
        apply_all(&steps)?;
        // These come last, because they cannot be taken back.
        if let Some(copy) = staged_copy {
            copy.put_in_place().map_err(|failure| take_back(&steps, failure))?;
        }
        for deletion in &self.deletions {
            deletion.apply()?;
        }
        match self.records {
            Records::Stay => Ok(()),
            Records::Move => earlier_state::carry_out(&self.folder),
            Records::Delete => self.delete_records(),
        }
    }

    fn delete_records(&self) -> Result<()> {
        for record in deletion::records(&self.folder) {
            record.apply()?;
            // Our folder, and then the conversation's. One that still holds something refuses.
            for folder in record.path.ancestors().skip(1).take(2) {
                let _ = fs_err::remove_dir(folder);
            }
        }
        Ok(())
    }

    fn remove_empty_folders(&self) {
        for folder in self.created_project_folders() {
            let _ = fs_err::remove_dir(folder);
        }
        let root = self.folder.path();
        let state_files = [self.folder.binary_copy(), self.folder.journal()];
        for path in self.plugin.iter().map(|change| &change.path).chain(&state_files) {
            for folder in path.ancestors().skip(1).take_while(|folder| *folder != root) {
                // A folder that still holds something refuses, as it should.
                let _ = fs_err::remove_dir(folder);
            }
        }
    }
}

/// All of them, or none.
pub(super) fn apply_all(steps: &[FileChange]) -> Result<()> {
    for (done, step) in steps.iter().enumerate() {
        step.apply().map_err(|failure| take_back(&steps[..done], failure))?;
    }
    Ok(())
}

/// Undoes `done`, last first. If that fails too, the journal is still there to cover the rest.
fn take_back(done: &[FileChange], failure: Failure) -> Failure {
    for step in done.iter().rev() {
        if step.reversed().apply().is_err() {
            return failure.hint("some changes were made; run the command again to finish");
        }
    }
    failure.or_hint("nothing was changed; mend this, and run the command again")
}

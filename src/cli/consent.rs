//! Shows a plan, and makes its changes only once the user has agreed.

use std::io::IsTerminal;

use crate::install::lock::Lock;
use crate::install::plan::Plan;
use crate::report::setup::print_plan;
use crate::support::error::{Failure, Result};
use crate::support::paths::ConfigDir;
use crate::support::terminal;

#[derive(clap::Args)]
pub struct Consent {
    /// Show the changes and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub enum Outcome {
    /// A dry run, or the user said no.
    OnlyShown,
    NothingToChange,
    Applied(Box<Plan>),
}

impl Consent {
    /// For changes that have been shown.
    pub fn is_given(&self) -> Result<bool> {
        let is_given = !self.dry_run && (self.yes || agrees()?);
        if !is_given {
            terminal::note("nothing was written");
        }
        Ok(is_given)
    }

    /// A plan is applied under the same lock under which it was made.
    pub fn carry_out(
        &self,
        folder: &ConfigDir,
        make_plan: impl Fn() -> Result<Plan>,
    ) -> Result<Outcome> {
        // The lock is let go before anything is printed or asked, which may take any time.
        let preview = {
            let _lock = Lock::acquire(folder)?;
            make_plan()?
        };
        if self.dry_run {
            print_plan(&preview)?;
            preview.require_writable()?;
            terminal::note("nothing was written");
            return Ok(Outcome::OnlyShown);
        }
        if preview.is_empty()? {
            print_plan(&preview)?;
            return Ok(Outcome::NothingToChange);
        }
        preview.require_writable()?;
        if !self.yes {
            print_plan(&preview)?;
            if !self.is_given()? {
                return Ok(Outcome::OnlyShown);
            }
        }

        fs_err::create_dir_all(folder.path())?;
        let _lock = Lock::acquire(folder)?;
        let plan = make_plan()?;
        if self.yes {
            print_plan(&plan)?;
        } else if !plan.does_the_same_as(&preview)? {
            return Err(Failure::new("changed since the preview, so nothing was written")
                .within(folder.path().display())
                .hint("run the command again"));
        }
        if plan.is_empty()? {
            return Ok(Outcome::NothingToChange);
        }
        plan.apply()?;
        Ok(Outcome::Applied(Box::new(plan)))
    }
}

fn agrees() -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Err(Failure::new("there is no terminal to ask in, so nothing was written")
            .hint("pass --yes"));
    }
    terminal::ask("Make these changes? [y/N] ")
}

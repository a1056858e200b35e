//! The instruction files that every request carries, and moves that have them load later.

mod globs;
mod host_run;
mod inventory;
mod moved_text;
mod named_paths;
mod past;
mod planner;
mod selector;
mod sharing;
#[cfg(test)]
mod tests;

pub use self::host_run::{Loader, Proof};
pub use self::inventory::{InstructionFile, InstructionSection, Inventory, Owner};
pub use self::past::Past;
pub use self::planner::{Loading, Move};

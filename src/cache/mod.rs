//! The prompt cache: what it holds, why it missed, and what that cost. Nothing here reads a file or a clock.

pub mod cause;
pub mod chain;
pub mod groups;
mod key;
pub mod ledger;
pub mod model;
pub mod prices;

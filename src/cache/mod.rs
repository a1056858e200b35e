//! The prompt cache: what it holds, why it missed, and what that cost. Nothing here reads a file or a clock.

pub mod cause;
pub mod chain;
pub mod compaction;
pub mod groups;
pub mod host_count;
mod key;
pub mod ledger;
pub mod miss;
pub mod model;
pub mod model_name;
pub mod prices;
pub mod reconcile;
pub mod reply_id;

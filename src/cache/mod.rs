//! The prompt cache: what it holds, why it missed, and what that cost. Nothing here reads a file or a clock.

pub mod bill;
pub mod cause;
pub mod chain;
pub mod groups;
pub mod host_count;
pub mod keep_warm;
mod key;
pub mod ledger;
pub mod miss;
pub mod model;
pub mod model_name;
pub mod prices;
pub mod reconcile;
pub mod reply_id;
pub mod spending;
pub mod timeline;
pub mod timeline_builder;

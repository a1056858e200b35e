//! The prompt cache: what it holds, why it missed, and what that cost. Nothing here reads a file or a clock.

pub(crate) mod bill;
pub(crate) mod brake;
pub(crate) mod cause;
pub(crate) mod chain;
pub(crate) mod groups;
pub(crate) mod host_count;
pub(crate) mod keep_warm;
mod key;
pub(crate) mod ledger;
pub(crate) mod limits;
pub mod log;
pub(crate) mod miss;
pub(crate) mod model;
pub(crate) mod model_name;
pub mod prices;
pub(crate) mod reconcile;
pub(crate) mod reply_id;
pub(crate) mod side_requests;
pub(crate) mod spending;
pub(crate) mod timeline;
pub(crate) mod timeline_builder;

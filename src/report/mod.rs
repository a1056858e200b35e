//! Text, JSON and HTML, from the same data: one file for each command. Nothing here decides anything.

pub(crate) mod advise;
pub(crate) mod cache;
pub(crate) mod cache_page;
pub(crate) mod capture;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod doctor;
pub(crate) mod explain;
mod fixes;
pub(crate) mod html;
pub(crate) mod inspect;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod measure;
pub mod money;
pub(crate) mod pane;
mod postponed;
mod references;
pub(crate) mod rules;
pub(crate) mod savings;
pub(crate) mod setup;
mod sizes;
pub(crate) mod slim;
mod spending;
pub mod table;

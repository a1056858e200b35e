//! Text, JSON and HTML, from the same data: one file for each command. Nothing here decides anything.

pub mod advise;
pub mod cache;
pub mod cache_page;
pub mod capture;
pub mod check;
pub mod compare;
pub mod doctor;
pub mod explain;
mod fixes;
pub mod html;
pub mod inspect;
pub mod json;
pub mod measure;
pub mod money;
pub mod pane;
mod postponed;
pub mod rules;
pub mod savings;
pub mod setup;
mod sizes;
mod spending;
pub mod table;

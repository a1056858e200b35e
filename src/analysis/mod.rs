//! Answers each command's question as plain data. Nothing here prints a result.

pub mod advise;
pub(crate) mod budget;
mod budget_setup;
pub(crate) mod cache;
pub(crate) mod capture;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod doctor;
pub(crate) mod inspect;
pub(crate) mod limits;
pub(crate) mod measure;
pub(crate) mod overview;
pub(crate) mod pane;
pub(crate) mod postponed;
pub mod prompt_forms;
pub(crate) mod remedies;
pub(crate) mod repo;
pub(crate) mod rules;
pub(crate) mod savings;
pub(crate) mod settings_probe;
pub(crate) mod skill_load;
pub(crate) mod slim;
pub mod trial;
mod unused_cuts;
pub mod vet;

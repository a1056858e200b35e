//! Answers each command's question as plain data. Nothing here prints a result.

pub mod advise;
pub mod budget;
mod budget_setup;
pub mod cache;
pub mod capture;
pub mod check;
pub mod compare;
pub mod doctor;
pub mod inspect;
pub mod measure;
pub mod overview;
pub mod pane;
pub mod postponed;
pub mod prompt_forms;
pub mod remedies;
pub mod repo;
pub mod rules;
pub mod savings;
pub mod settings_probe;
pub mod trial;
mod unused_cuts;
pub mod vet;

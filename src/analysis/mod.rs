//! Answers each command's question as plain data. Nothing here prints a result.

pub mod advise;
pub mod budget;
pub mod doctor;
pub mod prompt_forms;
pub mod remedy;
pub mod settings_probe;
pub mod trial;

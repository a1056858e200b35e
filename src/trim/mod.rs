//! Event + rules + config -> answer. Nothing here reads a file, a clock or the environment.

pub mod conversation;
pub mod deferral;
pub mod engine;
pub mod event;
pub mod listing;
pub mod prompts;
pub mod review;
pub mod rewrite;
pub mod rules;
pub mod sentence;
pub mod texts;

//! The rules, and what they make of a text. Nothing here reads a file, a clock or the environment.

pub mod deferral;
pub mod listing;
pub mod prompts;
pub mod review;
pub mod rewrite;
pub mod rules;
pub mod sentence;
pub mod texts;

//! Tests that need no host.
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]

mod install;
mod prompts;

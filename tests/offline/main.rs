//! Tests that need no host.
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]

mod config_keys;
mod first_release;
mod install;
mod outputs;
mod prompts;
mod scratch;
mod setup;
mod stable_path;
mod uninstall;

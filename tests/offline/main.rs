//! Tests that need no host.
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]

mod advise;
mod binary_copy;
mod cache;
mod capture;
mod ceiling;
mod config_keys;
mod counting;
mod filled;
mod finding;
mod first_release;
mod groups;
mod inspect;
mod install;
mod invented;
mod launch;
mod layers;
mod manual;
mod miss_causes;
mod outputs;
#[path = "../shared/packing.rs"]
mod packing;
mod plugin;
mod postponed;
mod prices;
mod prompts;
mod protocol;
mod ran;
mod savings;
mod scratch;
mod setup;
mod setup_command;
mod snapshots;
mod stable_path;
mod uninstall;

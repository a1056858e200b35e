//! Tests that need no host. Those that need a shell, a link or a file mode are for Unix only.
#![cfg_attr(not(unix), allow(unused, reason = "some helpers serve only the tests for Unix"))]
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]

mod advise;
mod binary_copy;
mod cache;
#[cfg(unix)]
mod capture;
mod causes;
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
#[cfg(unix)]
mod launch;
mod layers;
#[cfg(unix)]
mod limits;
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
mod second_release;
mod setup;
mod setup_command;
mod snapshots;
#[cfg(unix)]
mod stable_path;
mod uninstall;
mod vetting;

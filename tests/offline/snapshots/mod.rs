//! Pins what each command prints and writes. These tests know only the binary, and every input is invented.
//!
//! After a change that is meant, run `INSTA_UPDATE=always cargo test --test offline snapshots` and
//! read the diff of `pinned/`.

mod advise;
mod budget;
mod cache;
mod help;
pub mod hook;
pub mod inputs;
mod inspect;
mod launches;
mod readers;
mod savings;
mod session;
mod setup;

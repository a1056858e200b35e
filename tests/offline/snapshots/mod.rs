//! Pins what each command prints and writes. These tests know only the binary, and every input is invented.
//!
//! After a change that is meant, run `INSTA_UPDATE=always cargo test --test offline snapshots` and
//! read the diff of `pinned/`. The pinned texts hold Unix paths, so the tests run only there.

#[cfg(unix)]
mod advise;
#[cfg(unix)]
mod budget;
#[cfg(unix)]
mod cache;
#[cfg(unix)]
mod help;
pub mod hook;
pub mod inputs;
#[cfg(unix)]
mod inspect;
#[cfg(unix)]
mod launches;
#[cfg(unix)]
mod readers;
#[cfg(unix)]
mod savings;
mod session;
#[cfg(unix)]
mod setup;

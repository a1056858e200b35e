//! The loopback server that stands where the Messages API would.

pub mod fake;
mod received;
mod server;

pub use received::{Class, Received};

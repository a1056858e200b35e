//! The loopback server that stands where the Messages API would.

pub mod fake;
pub mod proxy;
mod received;
mod server;

pub use received::{Class, Received};
pub use server::ANY_PORT;

//! The loopback server that stands where the Messages API would.

mod encoding;
pub mod fake;
pub mod network;
pub mod proxy;
mod received;
mod server;
mod tls;

pub use received::{Class, Received};
pub use server::ANY_PORT;

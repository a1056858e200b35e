//! The loopback server that stands where the Messages API would.

mod encoding;
pub mod fake;
pub(crate) mod network;
pub(crate) mod proxy;
mod received;
mod server;
mod tls;

pub use received::Received;
pub use server::ANY_PORT;

/// The variables that decide where a request goes and how it gets there. Values may hold passwords.
pub type Variables = std::collections::BTreeMap<String, String>;

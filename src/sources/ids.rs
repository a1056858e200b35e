//! Shortens the ids of messages, requests and agents, of which a scan remembers millions.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// Equal ids give equal numbers within one run. The number is never stored.
pub fn short_id(id: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

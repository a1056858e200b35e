//! Splits each distinct text of a history once, however many chains carry it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ids::short_id;
use crate::cache::timeline::Parts;
use crate::request::parts::Part;

#[derive(Default)]
pub struct SharedParts(Mutex<HashMap<u64, Parts>>);

impl SharedParts {
    /// `identity` is the text, or whatever else stands for it.
    pub fn get(&self, identity: impl Hash, split: impl FnOnce() -> Vec<Part>) -> Parts {
        let key = short_id(identity);
        if let Some(parts) = self.known().get(&key) {
            return parts.clone();
        }
        // The lock is not held meanwhile, so that other threads can go on.
        let parts = split().into();
        self.known().entry(key).or_insert(parts).clone()
    }

    fn known(&self) -> MutexGuard<'_, HashMap<u64, Parts>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

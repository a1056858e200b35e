//! A request's size in words.

use crate::request::Bytes;
use crate::support::numbers::{count, plural};

pub fn by_field(bytes: Bytes) -> String {
    format!("{}: {}", plural(bytes.total, "byte"), fields(bytes))
}

pub fn fields(bytes: Bytes) -> String {
    format!(
        "tools {}, system {}, messages {}",
        count(bytes.tools),
        count(bytes.system),
        count(bytes.messages)
    )
}

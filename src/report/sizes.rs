//! The size of a request, or of a part, in words.

use crate::request::Bytes;
use crate::request::parts::Part;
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

/// What a tool's bytes are made of, or how often a reminder repeats. Empty for other parts.
pub fn detail(part: &Part) -> String {
    if let Some((description, schema)) = part.description_bytes.zip(part.schema_bytes) {
        format!("text {}, schema {}", count(description), count(schema))
    } else if part.repeats > 0 {
        repeats(part)
    } else {
        String::new()
    }
}

pub fn repeats(part: &Part) -> String {
    format!("{}, {} bytes", plural(part.repeats, "repeat"), count(part.repeat_bytes))
}

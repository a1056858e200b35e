//! What `--json` prints.

use serde::Serialize;

use crate::support::error::Result;
use crate::support::format::Format;
use crate::support::terminal::write_stdout;

pub fn print_json(document: &impl Serialize) -> Result<()> {
    let json = Format::Report.to_json(document)?;
    // JSON escapes the C0 controls but not DEL and the C1 ones, which terminals obey too.
    let is_active = |c: char| ('\u{7f}'..='\u{9f}').contains(&c);
    let escape = |c: char| if is_active(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    write_stdout(&if json.contains(is_active) { json.chars().map(escape).collect() } else { json })
}

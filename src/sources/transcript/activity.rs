//! What a conversation was given and what it invoked, in the order of its transcript.

use std::ops::ControlFlow;
use std::path::Path;

use super::records;
use super::row::{ActivityMarks, Row, RowKind};
pub use super::row::{Invocation, Shape, invocation, without_reminder_tags};
use crate::support::error::Result;

pub enum Activity<'a> {
    /// The tools and system prompt. They come again whenever they change.
    Shape(&'a Shape),
    /// An attachment of the first request, or a later update to a listing.
    Attachment {
        id: &'a str,
        text: &'a str,
    },
    Invocation(Invocation<'a>),
}

/// Damaged lines are passed over, since the scan has already reported them.
pub fn read(path: &Path, mut visit: impl FnMut(Activity<'_>)) -> Result<()> {
    let marks = ActivityMarks::new();
    let mut has_replied = false;
    records::each(fs_err::File::open(path)?, |record| {
        if !has_replied || marks.occur_in(record.bytes) {
            let row = Row::parse(record.bytes)?;
            has_replied |= row.kind() == RowKind::Assistant;
            visit_row(row, has_replied, &mut visit);
        }
        Some(ControlFlow::Continue(()))
    })?;
    Ok(())
}

fn visit_row(row: Row, has_replied: bool, visit: &mut impl FnMut(Activity<'_>)) {
    let kind = row.kind();
    if kind == RowKind::Shape {
        visit(Activity::Shape(&row.into_shape().unwrap_or_default()));
    } else if row.is_prompt_snapshot() && row.snapshot_has_tools() {
        visit(Activity::Shape(&row.into_snapshot()));
    } else if kind == RowKind::Attachment && (!has_replied || row.is_listing_update()) {
        visit(Activity::Attachment { id: row.attachment_id(), text: &row.attachment_text() });
    } else {
        for invocation in row.invocations() {
            visit(Activity::Invocation(invocation));
        }
    }
}

//! The report of `measure`: the billed size of a conversation's first request.

use std::path::Path;

use serde::Serialize;

use super::json::TokensJson;
use super::table::Table;
use crate::analysis::measure::{Measurement, VersionSizes};
use crate::support::numbers::{count, plural};

pub fn damage_warning(skipped_lines: usize) -> String {
    format!("skipped {}", plural(skipped_lines, "damaged line"))
}

pub fn text(measurement: &Measurement) -> String {
    let mut text = String::new();
    if measurement.is_of_folder {
        text += &format!("{}\n\nNewest: ", versions_table(&measurement.versions));
    }
    let newest = &measurement.newest;
    text += &format!(
        "{}\nStart size: {} (input {}, cache write {}, cache read {}).\n",
        newest.file.display(),
        plural(newest.start_tokens, "billed token"),
        count(newest.usage.input),
        count(newest.usage.written()),
        count(newest.usage.cache_read)
    );
    if let Some(limit) = measurement.max_tokens.map(count) {
        text += &match measurement.tokens_over() {
            Some(over) => format!("That is {} over the limit of {limit}.", count(over)),
            None => format!("That is within the limit of {limit}."),
        };
    }
    text
}

fn versions_table(versions: &[VersionSizes]) -> Table {
    let mut table =
        Table::new(&["Claude Code", ">Conversations", ">Median start", ">Least", ">Most"]);
    for sizes in versions {
        table.row([
            version_name(sizes).to_owned(),
            count(sizes.conversations),
            count(sizes.median),
            count(sizes.least),
            count(sizes.most),
        ]);
    }
    table
}

fn version_name(sizes: &VersionSizes) -> &str {
    sizes.version.as_deref().unwrap_or("unknown")
}

#[derive(Serialize)]
struct MeasurementJson<'a> {
    file: &'a Path,
    start_tokens: u64,
    usage: TokensJson,
    host: Option<&'a str>,
    model: Option<&'a str>,
    time: Option<&'a str>,
    skipped_lines: usize,
    max_tokens: Option<u64>,
    is_over: bool,
    versions: Vec<VersionJson<'a>>,
}

#[derive(Serialize)]
struct VersionJson<'a> {
    host: &'a str,
    conversations: usize,
    median: u64,
    least: u64,
    most: u64,
}

pub fn json(measurement: &Measurement) -> impl Serialize {
    let newest = &measurement.newest;
    MeasurementJson {
        file: &newest.file,
        start_tokens: newest.start_tokens,
        usage: TokensJson::new(newest.usage),
        host: newest.origin.host.as_deref(),
        model: newest.origin.model.as_deref(),
        time: newest.time.as_deref(),
        skipped_lines: newest.skipped_lines,
        max_tokens: measurement.max_tokens,
        is_over: measurement.tokens_over().is_some(),
        versions: measurement.versions.iter().map(version_json).collect(),
    }
}

fn version_json(sizes: &VersionSizes) -> VersionJson<'_> {
    VersionJson {
        host: version_name(sizes),
        conversations: sizes.conversations,
        median: sizes.median,
        least: sizes.least,
        most: sizes.most,
    }
}

//! The report of `slim`: the instruction files as a tree, by file and by section.

pub mod moves;

use serde::Serialize;

use super::money::dollars;
use super::table::Table;
use crate::analysis::slim::{InstructionFile, InstructionSection, Inventory, Owner, Past};
use crate::support::numbers::{count, percent, plural};
use crate::support::text::{end_of, start_of, wrapped};

/// A smaller section is listed only on request.
const SMALLEST_LISTED: usize = 1000;
/// With the figures, these two fit 100 columns.
const NAME_WIDTH: usize = 50;
const PATHS_WIDTH: usize = 28;

const NEXT_STEPS: &str = "\
Text that matters only for some files or tasks can load later, word for word:
    trimtab slim --move 'FILE#HEADING' --paths 'src/api/**'
    trimtab slim --move FILE --link 'Before you write text that users see'
Leave instructions on safety, secrets, git and releases where they are.
With the plugin, /trimtab:slim has Claude propose moves.";

pub fn text(inventory: &Inventory, past: &Past, has_all: bool) -> String {
    if inventory.files.is_empty() {
        return "Claude Code loads no instruction file at the start here.".into();
    }
    let mut table = Table::new(&["File and section", ">Bytes", ">Cost", "Mentions"]);
    let mut left_out = 0;
    for file in &inventory.files {
        let indent = "  ".repeat(depth(inventory, file));
        let mark = if file.imported_by.is_some() { "@" } else { "" };
        let name = end_of(&file.name, NAME_WIDTH.saturating_sub(indent.len() + 1).max(2));
        let usd = past.file_usd(&file.real_path);
        table.row(cells(format!("{indent}{mark}{name}"), file.bytes, usd, &file.named_paths));
        for section in &file.sections {
            // A title that spans the whole file would only repeat its line.
            let is_title = section.bytes == file.bytes;
            if !has_all && (is_title || section.bytes < SMALLEST_LISTED) {
                left_out += usize::from(!is_title);
                continue;
            }
            let repeat = section.repeat.map(|number| format!("#{number}")).unwrap_or_default();
            let name =
                format!("{indent}  {} {}{repeat}", "#".repeat(section.level), section.heading);
            let usd = past.bytes_usd(&file.real_path, section.bytes);
            table.row(cells(start_of(&name, NAME_WIDTH), section.bytes, usd, &section.named_paths));
        }
    }
    let mut notes = vec!["A section includes those below it. @ marks an import. The total also has Claude Code's heading for each file, and JSON escapes.".to_owned()];
    if left_out > 0 {
        notes.push(format!(
            "--all lists {} more, each under {} bytes.",
            count(left_out),
            count(SMALLEST_LISTED)
        ));
    }
    notes.push(cost_note(past));
    format!(
        "{}\n\n{table}\n\n{}\n\n{NEXT_STEPS}",
        wrapped(&headline(inventory, past)),
        wrapped(&notes.join(" "))
    )
}

fn headline(inventory: &Inventory, past: &Past) -> String {
    let bytes = inventory.prompt_bytes();
    let cost = total_usd(inventory, past).map(|usd| format!(" They have cost {}.", dollars(usd)));
    format!(
        "Every request carries {}: {} bytes, {} of the first one without the trim.{}",
        plural(inventory.files.len(), "instruction file"),
        count(bytes),
        percent(bytes as f64, inventory.request_bytes as f64),
        cost.unwrap_or_default()
    )
}

fn total_usd(inventory: &Inventory, past: &Past) -> Option<f64> {
    inventory.files.iter().map(|file| past.file_usd(&file.real_path)).sum()
}

fn cost_note(past: &Past) -> String {
    let recorded = past.conversations - past.unrecorded_conversations;
    if recorded == 0 {
        return "No conversation in this project has recorded its instruction files, so there is no cost yet.".into();
    }
    let mut note = format!(
        "Costs are estimates at list prices, for {} in this project, with their subagents.",
        plural(recorded, "conversation")
    );
    if past.unrecorded_conversations > 0 {
        note += &format!(" {} more recorded no such file.", count(past.unrecorded_conversations));
    }
    note
}

/// How many imports lead to it.
fn depth(inventory: &Inventory, file: &InstructionFile) -> usize {
    let importer = |file: &&InstructionFile| {
        inventory.files.iter().find(|it| Some(&it.name) == file.imported_by.as_ref())
    };
    std::iter::successors(Some(file), importer).take(inventory.files.len()).count() - 1
}

fn cells(name: String, bytes: usize, usd: Option<f64>, paths: &[String]) -> [String; 4] {
    let names = match paths {
        [] => String::new(),
        [only] => end_of(only, PATHS_WIDTH),
        [first, others @ ..] => end_of(&format!("{first} +{}", others.len()), PATHS_WIDTH),
    };
    [name, count(bytes), usd.map_or("-".into(), dollars), names]
}

#[derive(Serialize)]
struct InventoryJson<'a> {
    files: Vec<FileJson<'a>>,
    bytes: usize,
    request_bytes: usize,
    cost_usd: Option<f64>,
    conversations: usize,
    unrecorded_conversations: usize,
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a str,
    bytes: usize,
    imported_by: Option<&'a str>,
    owner: &'static str,
    cost_usd: Option<f64>,
    named_paths: &'a [String],
    sections: Vec<SectionJson<'a>>,
}

#[derive(Serialize)]
struct SectionJson<'a> {
    heading: &'a str,
    bytes: usize,
    level: usize,
    selector: String,
    cost_usd: Option<f64>,
    named_paths: &'a [String],
}

pub fn json<'a>(inventory: &'a Inventory, past: &Past) -> impl Serialize + 'a {
    InventoryJson {
        files: inventory.files.iter().map(|file| file_json(file, past)).collect(),
        bytes: inventory.prompt_bytes(),
        request_bytes: inventory.request_bytes,
        cost_usd: total_usd(inventory, past),
        conversations: past.conversations,
        unrecorded_conversations: past.unrecorded_conversations,
    }
}

fn file_json<'a>(file: &'a InstructionFile, past: &Past) -> FileJson<'a> {
    let section_json = |section: &'a InstructionSection| SectionJson {
        heading: &section.heading,
        bytes: section.bytes,
        level: section.level,
        selector: file.selector(section),
        cost_usd: past.bytes_usd(&file.real_path, section.bytes),
        named_paths: &section.named_paths,
    };
    FileJson {
        path: &file.name,
        bytes: file.bytes,
        imported_by: file.imported_by.as_deref(),
        owner: match file.owner {
            Owner::Project => "project",
            Owner::User => "user",
            Owner::Above(_) => "above",
            Owner::Memory => "memory",
            Owner::Organisation => "organisation",
        },
        cost_usd: past.file_usd(&file.real_path),
        named_paths: &file.named_paths,
        sections: file.sections.iter().map(section_json).collect(),
    }
}

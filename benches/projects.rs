//! The first request and a subagent's in real projects: stock, `lean`, and after labelled moves.
//!
//! `cargo bench --bench projects -- FOLDER` takes a folder of git projects. `NAME.json` beside a
//! project may label its moves: `labels` gives a file a `label` of `local`, with `globs`, or of
//! `reference`, and `local_sections` lists objects with `file`, `heading` and `globs`.

#[expect(dead_code, reason = "this benchmark takes no median")]
mod support;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use trimtab::analysis::trial::{Trial, Variant};
use trimtab::host::{Home, Host, NEWEST, Sandbox};
use trimtab::policy::config::Config;
use trimtab::report::table::Table;
use trimtab::request::origin::{Class, Mode};
use trimtab::support::error::{Failure, Result};
use trimtab::support::files;
use trimtab::support::numbers::{count, percent};
use trimtab::support::terminal::print;

const WHEN: &str = "When a task concerns what this file is named for";
const COMMIT: &str = "git add --all && git -c user.name=trimtab -c user.email=trimtab@example.invalid \
    commit --quiet --amend --no-edit --allow-empty";

#[derive(Default, Deserialize)]
struct Labels {
    labels: BTreeMap<String, FileLabel>,
    local_sections: Vec<SectionLabel>,
}

#[derive(Deserialize)]
struct FileLabel {
    label: String,
    globs: Vec<String>,
}

#[derive(Deserialize)]
struct SectionLabel {
    file: String,
    heading: String,
    globs: Vec<String>,
}

/// The main conversation's and a subagent's, for each of stock, `lean` and the moves.
type Sizes = [[usize; 2]; 3];

fn main() -> Result<()> {
    let folder = std::env::args().skip(1).find(|arg| !arg.starts_with('-'));
    let folder = folder.ok_or_else(|| Failure::new("name a folder of git projects"))?;
    let mut projects = Vec::from_iter(files::entries(folder.as_ref()).filter(|it| it.is_dir()));
    projects.sort();
    let mut table =
        Table::new(&["Project", ">First", ">lean", ">moved", ">Subagent", ">lean", ">moved"]);
    let mut total = Sizes::default();
    for project in projects {
        let sizes = measure(&project)?;
        for (sum, size) in total.as_flattened_mut().iter_mut().zip(sizes.as_flattened()) {
            *sum += size;
        }
        table.row(cells(&project.file_name().unwrap_or_default().to_string_lossy(), sizes));
    }
    table.row(cells("All", total));
    print(&table.to_string())
}

fn cells(name: &str, [stock, lean, moved]: Sizes) -> Vec<String> {
    let mut cells = vec![name.to_owned()];
    for class in 0..2 {
        let with_share =
            |size| format!("{} ({})", count(size), percent(size as f64, stock[class] as f64));
        cells.extend([count(stock[class]), with_share(lean[class]), with_share(moved[class])]);
    }
    cells
}

fn measure(project: &Path) -> Result<Sizes> {
    let home = Home::Clean(Sandbox::new()?);
    let Home::Clean(sandbox) = &home else { unreachable!() };
    let run = |program: &str, args: &[&str]| {
        let mut command = Command::new(program);
        command.args(args).current_dir(sandbox.project()).env_clear().envs(sandbox.environment());
        let output = command.env("TRIMTAB_MANAGED_DIR", sandbox.root().join("managed")).output()?;
        let failure =
            || Failure::new(String::from_utf8_lossy(&output.stderr)).within(project.display());
        output.status.success().then_some(()).ok_or_else(failure)
    };
    let source = std::path::absolute(project)?;
    run("git", &["fetch", "--quiet", &source.to_string_lossy(), "HEAD"])?;
    run("git", &["checkout", "--quiet", "FETCH_HEAD", "--", "."])?;
    run("sh", &["-c", COMMIT])?;

    let host = Host::resolve(NEWEST)?;
    let host_path = host.path().to_string_lossy().into_owned();
    let (timeout, binary) = (Duration::from_secs(60), support::BINARY.into());
    let trial = Trial { host, home: &home, mode: Mode::Print, model: None, timeout, binary };
    let sizes = |variant: Variant<'_>| -> Result<[usize; 2]> {
        let size =
            |class| trial.observe(variant, class).map(|it| it.received.request.bytes().total);
        Ok([size(Class::Main)?, size(Class::Subagent)?])
    };
    let config = Config::default();
    let (stock, lean) = (sizes(Variant::Stock)?, sizes(Variant::Trimmed(&config))?);
    for flags in labelled_moves(project)? {
        let mut args = vec!["slim", "--yes", "--host", &host_path];
        args.extend(flags.iter().map(String::as_str));
        run(support::BINARY, &args)?;
    }
    run("sh", &["-c", COMMIT])?;
    Ok([stock, lean, sizes(Variant::Trimmed(&config))?])
}

/// The flags of each `slim --move`.
fn labelled_moves(project: &Path) -> Result<Vec<Vec<String>>> {
    let json = files::read_optional(&project.with_added_extension("json"))?;
    let labels: Labels = json.map(|it| serde_json::from_str(&it)).transpose()?.unwrap_or_default();
    let with_paths = |selector: String, globs: &[String]| {
        let paths = globs.iter().map(|glob| format!("--paths={glob}"));
        paths.chain([format!("--move={selector}")]).collect()
    };
    let mut moves = Vec::new();
    for SectionLabel { file, heading, globs } in labels.local_sections {
        moves.push(with_paths(format!("{file}#{heading}"), &globs));
    }
    for (file, FileLabel { label, globs }) in labels.labels {
        match label.as_str() {
            "local" => moves.push(with_paths(file, &globs)),
            "reference" => moves.push(vec![format!("--move={file}"), format!("--link={WHEN}")]),
            _ => {}
        }
    }
    Ok(moves)
}

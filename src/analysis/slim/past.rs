//! What this project's history says of its instruction files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::globs::Globs;
use super::inventory::Inventory;
use crate::cache::chain::Chain;
use crate::cache::prices::Prices;
use crate::cache::spending::by_instruction_file;
use crate::cache::timeline::{Span, SpanKind};
use crate::host::checkout;
use crate::support::files::real_place;

#[derive(Default)]
pub struct Past {
    pub conversations: usize,
    /// Those whose transcript does not record the instruction files, as old ones do not.
    pub unrecorded_conversations: usize,
    /// By real path.
    costs: HashMap<PathBuf, FileCost>,
    /// By session: the files that it or a subagent opened, from the project's folder.
    opened: HashMap<String, HashSet<PathBuf>>,
}

#[derive(Clone, Copy, Default)]
struct FileCost {
    usd: f64,
    /// For one byte of it, since its size changes over time.
    byte_usd: f64,
}

impl Past {
    pub fn new(inventory: &Inventory, chains: &[Chain], prices: &Prices) -> Self {
        let mut past = Self::default();
        let mut recorded = HashSet::new();
        for chain in chains {
            let here = InThisCheckout::new(chain, &inventory.project);
            for (part, usd) in by_instruction_file(chain, prices) {
                let cost = past.costs.entry(real_place(&here.path(&part.name))).or_default();
                cost.usd += usd;
                cost.byte_usd += usd / part.text_bytes.max(1) as f64;
                recorded.insert(&chain.session);
            }
            let opened = chain.timeline.spans.iter().flat_map(files_opened).map(|it| here.path(it));
            let inside =
                opened.filter_map(|it| Some(it.strip_prefix(&inventory.project).ok()?.to_owned()));
            past.opened.entry(chain.session.clone()).or_default().extend(inside);
        }
        past.conversations = past.opened.len();
        past.unrecorded_conversations = past.conversations - recorded.len();
        past
    }

    /// `None` if no conversation records any file.
    pub fn file_usd(&self, real_path: &Path) -> Option<f64> {
        self.cost(real_path).map(|cost| cost.usd)
    }

    /// Had these bytes been in the file all along.
    pub fn bytes_usd(&self, real_path: &Path, bytes: usize) -> Option<f64> {
        self.cost(real_path).map(|cost| cost.byte_usd * bytes as f64)
    }

    fn cost(&self, real_path: &Path) -> Option<FileCost> {
        (!self.costs.is_empty()).then(|| self.costs.get(real_path).copied().unwrap_or_default())
    }

    pub fn conversations_matching(&self, globs: &Globs) -> usize {
        self.opened.values().filter(|files| files.iter().any(|file| globs.matches(file))).count()
    }
}

/// Those with which Claude Code loads a rule.
fn files_opened(span: &Span) -> Vec<&str> {
    let prints_files =
        |command: &&str| command.starts_with("cat ") || command.starts_with("sed -n");
    match span.kind {
        SpanKind::File => vec![span.name()],
        SpanKind::Command => {
            let commands = span.name().split(['&', ';', '|']).map(str::trim).filter(prints_files);
            let words = commands.flat_map(|command| command.split_whitespace().skip(1));
            words.map(|word| word.trim_matches(['"', '\''])).collect()
        }
        _ => Vec::new(),
    }
}

/// A conversation may have run in another worktree of the repository.
struct InThisCheckout<'a> {
    folder: &'a Path,
    its_top: &'a Path,
    our_top: &'a Path,
}

impl<'a> InThisCheckout<'a> {
    fn new(chain: &'a Chain, project: &'a Path) -> Self {
        let folder = chain.folder.as_deref().map_or(project, Path::new);
        let its_top = checkout::top(folder).filter(|_| folder.exists()).unwrap_or(folder);
        Self { folder, its_top, our_top: checkout::top(project).unwrap_or(project) }
    }

    fn path(&self, named: &str) -> PathBuf {
        let path = self.folder.join(named);
        path.strip_prefix(self.its_top).map_or(path.clone(), |inside| self.our_top.join(inside))
    }
}

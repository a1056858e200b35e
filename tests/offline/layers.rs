//! No import runs upward or in a circle. `CONTRIBUTING.md` says what each layer is for.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::{self, Visit};

/// From the bottom up. Modules of one layer may use each other, in one direction.
const LAYERS: [&[&str]; 7] = [
    &["support"],
    &["policy", "request", "cache"],
    &["engine"],
    &["sources", "host"],
    &["analysis", "install", "hook"],
    &["report"],
    &["cli"],
];

const PURE: &[&str] = &["policy", "request", "cache", "engine"];
const IO: &[&str] = &["support::files", "support::output", "support::paths", "support::terminal"];
const RULES: &[&str] = &["policy::rules", "policy::rewrite", "policy::texts", "engine"];

/// What some modules may not use, although it lies below them.
const BARRED: [(&[&str], &[&str]); 2] = [(PURE, IO), (&["sources", "host"], RULES)];

type ModulePath = Vec<String>;

/// One module names something in another.
type Import = (ModulePath, ModulePath);

struct Collector {
    module: ModulePath,
    imports: Vec<Import>,
}

impl Collector {
    fn add(&mut self, written: &[String]) {
        let mut target = self.module.clone();
        for (index, word) in written.iter().enumerate() {
            match word.as_str() {
                "crate" => target.clear(),
                "super" => drop(target.pop()),
                "self" => {}
                // Another crate, or a name that a `use` has brought in.
                _ if index == 0 => return,
                _ => target.push(word.clone()),
            }
        }
        self.imports.push((self.module.clone(), target));
    }

    fn add_tree(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |word: &syn::Ident| [prefix, &[word.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.add(&with(&name.ident)),
            syn::UseTree::Rename(rename) => self.add(&with(&rename.ident)),
            syn::UseTree::Glob(_) => self.add(prefix),
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_tree(prefix, item);
                }
            }
        }
    }
}

impl Visit<'_> for Collector {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&path.segments.iter().map(|part| part.ident.to_string()).collect::<Vec<_>>());
        visit::visit_path(self, path);
    }

    /// A unit test may build its input with any layer.
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            self.module.push(item.ident.to_string());
            visit::visit_item_mod(self, item);
            self.module.pop();
        }
    }

    /// The parser leaves a macro's arguments as tokens.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let tokens = call.tokens.to_string().replace(" :: ", "::");
        for word in tokens.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':') {
            if word.contains("::") {
                self.add(&split(word));
            }
        }
    }
}

fn split(path: &str) -> ModulePath {
    path.split("::").map(str::to_owned).collect()
}

fn imports_in(module: ModulePath, source: &str) -> Vec<Import> {
    let mut collector = Collector { module, imports: Vec::new() };
    collector.visit_file(&syn::parse_file(source).unwrap());
    collector.imports
}

fn imports_of_the_crate() -> Vec<Import> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
    let mut imports = Vec::new();
    for entry in walkdir::WalkDir::new(root) {
        let path = entry.unwrap().into_path();
        let Some(name) = path.strip_prefix(root).unwrap().to_str().unwrap().strip_suffix(".rs")
        else {
            continue;
        };
        if name != "lib" && name != "main" {
            let mut module = split(&name.replace(['/', '\\'], "::"));
            module.pop_if(|last| last == "mod");
            imports.extend(imports_in(module, &fs_err::read_to_string(&path).unwrap()));
        }
    }
    imports
}

fn faults(imports: &[Import]) -> BTreeSet<String> {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let mut faults = BTreeSet::new();
    for (from, to) in imports {
        let import = format!("{} uses {}", from.join("::"), to.join("::"));
        let Some(own_layer) = layer(&from[0]) else {
            faults.insert(format!("{} is in no layer", from[0]));
            continue;
        };
        if to.first().and_then(|name| layer(name)) > Some(own_layer) {
            faults.insert(format!("upward: {import}"));
        }
        for (users, barred) in BARRED {
            if users.contains(&&*from[0]) && barred.iter().any(|path| to.starts_with(&split(path)))
            {
                faults.insert(format!("barred: {import}"));
            }
        }
    }
    faults.extend(circles(imports));
    faults
}

/// Circles among the modules that lie side by side, in `src/` or in any folder of it.
fn circles(imports: &[Import]) -> Vec<String> {
    let mut uses: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (from, to) in imports {
        if let Some(fork) = from.iter().zip(to).position(|(one, other)| one != other) {
            uses.entry(from[..=fork].join("::")).or_default().insert(to[..=fork].join("::"));
        }
    }
    let mut found = Vec::new();
    for (start, neighbours) in &uses {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<&String> = neighbours.iter().collect();
        while let Some(module) = pending.pop() {
            if reached.insert(module) {
                pending.extend(uses.get(module).into_iter().flatten());
            }
        }
        if reached.contains(start) {
            found.push(format!("in a circle: {start}"));
        }
    }
    found
}

#[test]
fn no_import_runs_upward_or_in_a_circle() {
    let imports = imports_of_the_crate();
    assert!(imports.len() > 500);
    assert_eq!(faults(&imports), BTreeSet::new());
}

#[test]
fn a_planted_import_is_found() {
    let sound = imports_of_the_crate();
    for (module, source, fault) in [
        ("engine::tools", "use crate::{host::Host};", "upward: engine::tools uses host::Host"),
        (
            "support::text",
            "fn f() { m!(crate::cli::main()); }",
            "upward: support::text uses cli::main",
        ),
        ("policy::rules", "fn f(_: crate::request::Request) {}", "in a circle: policy"),
        ("policy::sentence", "use super::rewrite::*;", "in a circle: policy::sentence"),
        ("cache::model", "use crate::support::files;", "barred: cache::model uses support::files"),
        ("kites", "use crate::support;", "kites is in no layer"),
    ] {
        let planted = [sound.clone(), imports_in(split(module), source)].concat();
        assert!(faults(&planted).contains(fault), "{fault}");
    }
}

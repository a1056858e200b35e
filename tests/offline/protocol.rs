//! The bridge's types are generated from the Rust ones. `TRIMTAB_UPDATE=1` writes the file again.

use std::collections::BTreeMap;

use regex_lite::Regex;
use trimtab::engine::protocol::{Answer, Event};
use trimtab::hook::call::{Call, HookFailure, HookReply, PaneCall};
use ts_rs::{Config, TS, TypeVisitor};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin/hooks/protocol.ts");

/// Each type's declaration, by its name.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a type that derives `TS` has a path, and so a declaration.
        if T::output_path().is_some() {
            let declaration =
                format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&Config::new()));
            self.0.insert(T::ident(&Config::new()), declaration);
            T::visit_dependencies(self);
        }
    }
}

fn generate() -> String {
    let mut declarations = Declarations::default();
    declarations.visit::<Call>();
    declarations.visit::<PaneCall>();
    declarations.visit::<HookReply>();
    declarations.visit::<HookFailure>();
    Answer::visit_dependencies(&mut declarations);

    // The answer to the event `tool` is a `ToolAnswer`, and so on.
    let mut answers = String::from("export type Answers = {\n");
    let kinds = Regex::new(r#""kind": "(\w)(\w*)""#).unwrap();
    for kind in kinds.captures_iter(&Event::decl(&Config::new())) {
        let name = format!("{}{}Answer", kind[1].to_uppercase(), &kind[2]);
        let answer = if declarations.0.contains_key(&name) { &name } else { "null" };
        answers += &format!("  {}{}: {answer};\n", &kind[1], &kind[2]);
    }
    answers += "};";

    let mut blocks = vec![
        "// Generated from `src/engine/protocol.rs` and `src/hook/call.rs` by `tests/offline/protocol.rs`.".to_owned(),
        answers,
    ];
    blocks.extend(declarations.0.into_values());
    blocks.join("\n\n").lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

#[test]
fn the_bridges_types_are_fresh() {
    if std::env::var_os("TRIMTAB_UPDATE").is_some() {
        fs_err::write(FILE, generate()).unwrap();
    }
    let is_fresh = fs_err::read_to_string(FILE).unwrap() == generate();
    assert!(is_fresh, "run `TRIMTAB_UPDATE=1 cargo test --test offline protocol`");
}

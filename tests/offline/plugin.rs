//! The plugin's source files.

use trimtab::policy::deferral;
use trimtab::policy::rules::{Target, TargetKind};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin");

#[test]
fn the_plugin_has_the_binarys_version() {
    for file in [".claude-plugin/plugin.json", "hooks/version.ts"] {
        let text = fs_err::read_to_string(format!("{SOURCE}/{file}")).unwrap();
        assert!(text.contains(&format!("\"{}\"", trimtab::VERSION)), "{file}");
    }
}

/// The quoted words of a list in the bridge.
fn listed_in(file: &str, list: &str) -> Vec<String> {
    let source = fs_err::read_to_string(format!("{SOURCE}/hooks/{file}")).unwrap();
    let (_, rest) = source.split_once(&format!("const {list} = [")).unwrap();
    let (items, _) = rest.split_once("];").unwrap();
    items.split('"').skip(1).step_by(2).map(Into::into).collect()
}

#[test]
fn the_usual_hooks_reach_every_text_that_has_a_shipped_rule() {
    let tools = listed_in("texts.ts", "USUAL_TOOLS");
    let attachments = listed_in("attachments.ts", "USUAL_ATTACHMENTS");
    for target in Target::all().filter(Target::has_rules) {
        match target.kind {
            TargetKind::Tool => assert!(tools.contains(&target.id), "{target}"),
            TargetKind::Attachment => assert!(attachments.contains(&target.id), "{target}"),
            _ => {}
        }
    }
    assert!(deferral::shipped().lean.keys().all(|tool| tools.contains(tool)));
}

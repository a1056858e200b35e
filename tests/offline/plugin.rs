//! The plugin's source files.

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin");

#[test]
fn the_plugin_has_the_binarys_version() {
    for file in [".claude-plugin/plugin.json", "hooks/version.ts"] {
        let text = fs_err::read_to_string(format!("{SOURCE}/{file}")).unwrap();
        assert!(text.contains(&format!("\"{}\"", trimtab::VERSION)), "{file}");
    }
}

//! The sizes of what no hook is shown, from `data/stock_sizes.toml`. All are in bytes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StockSizes {
    pub tools: BTreeMap<String, ToolSize>,
    pub switched_off: SwitchedOff,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolSize {
    pub description: usize,
    pub schema: usize,
    /// No subagent gets it.
    #[serde(default)]
    pub is_main_only: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SwitchedOff {
    pub bundled_skills: usize,
    pub memory: usize,
}

pub fn shipped() -> &'static StockSizes {
    static SIZES: LazyLock<StockSizes> = LazyLock::new(|| {
        toml::from_str(include_str!("../../data/stock_sizes.toml"))
            .expect("each test of `savings` parses this file")
    });
    &SIZES
}

/// All zero for a tool that is not on file.
pub fn of_tool(tool: &str) -> ToolSize {
    shipped().tools.get(tool).copied().unwrap_or_default()
}

impl ToolSize {
    pub fn bytes(self) -> usize {
        self.description + self.schema
    }
}

//! The rule or setting that would cut a part.

use super::parts::{Kind, Part};
use crate::trim::rules::{Kind as RuleKind, Target};
use crate::trim::{deferral, listing};

/// The line of `trimtab.toml`, with its table, that does `action` to `id`.
pub fn rule(table: &str, id: &str, action: &str) -> String {
    format!("[{table}] {} = {action}", toml::Value::from(id))
}

pub fn of(part: &Part) -> Option<String> {
    let name = part.name.as_str();
    let trim = || "trimtab setup".to_owned();
    let is_stock = |kind| {
        let rules = Target::new(kind, name).rules().unwrap_or_default().rules;
        rules.iter().any(|rule| rule.anchor.contains(' ') && part.text.contains(&rule.anchor))
    };
    let server_rule = |server| rule("tools", &format!("mcp__{server}__*"), "\"hide\"");
    Some(match (part.kind, name) {
        (Kind::Tool, "Artifact") => "setting enableArtifact: false".into(),
        (Kind::Tool, _)
            if deferral::shipped().lean.contains_key(name) || is_stock(RuleKind::Tool) =>
        {
            trim()
        }
        (Kind::Tool, "Bash" | "Edit" | "Read" | "Skill" | "ToolSearch" | "Write") => return None,
        (Kind::Tool, _) => rule("tools", name, "\"defer\""),
        (Kind::McpToolNames, _) => server_rule(name),
        (Kind::McpInstructions, _) => rule("mcp", name, "{ cap = 400 }"),
        (Kind::System, "memory") => "setting autoMemoryEnabled: false".into(),
        (Kind::System, _) if is_stock(RuleKind::Section) => trim(),
        (Kind::Skill, _) if is_stock(RuleKind::Skill) => trim(),
        (Kind::Skill, _) => rule("skills", name, "{ cap = 160 }"),
        (Kind::Agent, _) => rule("agents", name, "\"hide\""),
        (Kind::Instructions, _) => "shorten it, or setting claudeMdExcludes".into(),
        (Kind::Reminder, _) if is_stock(RuleKind::Attachment) => trim(),
        (Kind::Reminder, _)
            if part.repeats > 0
                && !name.starts_with('"')
                && listing::entry_kind(name).is_none() =>
        {
            rule("attachments", name, "\"drop\"")
        }
        (Kind::ToolResult, "Bash") => "variable BASH_MAX_OUTPUT_LENGTH".into(),
        (Kind::ToolResult, "Read") => "variable CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS".into(),
        (Kind::ToolResult, _) if part.server.is_some() => "variable MAX_MCP_OUTPUT_TOKENS".into(),
        (Kind::ToolResult | Kind::History | Kind::Image, _) => "/compact".into(),
        _ => return None,
    })
}

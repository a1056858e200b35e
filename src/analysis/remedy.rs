//! The rule or setting that would cut a part.

use crate::policy::rules::{Target, TargetKind};
use crate::policy::{deferral, listing};
use crate::request::parts::{Part, PartKind};

/// The line of `trimtab.toml`, with its table, that does `action` to `id`.
pub fn rule(table: &str, id: &str, action: &str) -> String {
    format!("[{table}] {} = {action}", toml::Value::from(id))
}

pub fn for_part(part: &Part) -> Option<String> {
    let name = part.name.as_str();
    let trim = || "trimtab setup".to_owned();
    let is_stock = |kind| {
        let rules = Target::new(kind, name).rules().unwrap_or_default().rules;
        rules.iter().any(|rule| rule.anchor.contains(' ') && part.text.contains(&rule.anchor))
    };
    let server_rule = |server| rule("tools", &format!("mcp__{server}__*"), "\"hide\"");
    Some(match (part.kind, name) {
        (PartKind::Tool, "Artifact") => "setting enableArtifact: false".into(),
        (PartKind::Tool, _)
            if deferral::shipped().lean.contains_key(name) || is_stock(TargetKind::Tool) =>
        {
            trim()
        }
        (PartKind::Tool, "Bash" | "Edit" | "Read" | "Skill" | "ToolSearch" | "Write") => {
            return None;
        }
        (PartKind::Tool, _) => rule("tools", name, "\"defer\""),
        (PartKind::McpToolNames, _) => server_rule(name),
        (PartKind::McpInstructions, _) => rule("mcp", name, "{ cap = 400 }"),
        (PartKind::System, "memory") => "setting autoMemoryEnabled: false".into(),
        (PartKind::System, _) if is_stock(TargetKind::Section) => trim(),
        (PartKind::Skill, _) if is_stock(TargetKind::Skill) => trim(),
        (PartKind::Skill, _) => rule("skills", name, "{ cap = 160 }"),
        (PartKind::Agent, _) => rule("agents", name, "\"hide\""),
        (PartKind::Instructions, _) => "shorten it, or setting claudeMdExcludes".into(),
        (PartKind::Reminder, _) if is_stock(TargetKind::Attachment) => trim(),
        (PartKind::Reminder, _)
            if part.repeats > 0 && part.has_id && listing::entry_kind(name).is_none() =>
        {
            rule("attachments", name, "\"drop\"")
        }
        (PartKind::ToolResult, "Bash") => "variable BASH_MAX_OUTPUT_LENGTH".into(),
        (PartKind::ToolResult, "Read") => "variable CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS".into(),
        (PartKind::ToolResult, _) if part.server.is_some() => {
            "variable MAX_MCP_OUTPUT_TOKENS".into()
        }
        (PartKind::ToolResult | PartKind::History | PartKind::Image, _) => "/compact".into(),
        _ => return None,
    })
}

//! What about Claude Code itself keeps a cut from landing: its version, or tool search being off.

use super::finding::{Cause, Finding};
use crate::host::api::Received;
use crate::host::{NEWEST, OLDEST, PINNED, version_numbers};
use crate::policy::deferral::SEARCH_TOOL;
use crate::support::numbers::plural;

pub fn findings(received: &Received, unreviewed_bytes: usize) -> Vec<Finding> {
    let mut findings = Vec::new();
    if received.request.tool(SEARCH_TOOL).is_none() {
        findings.push(Finding::new(
            Cause::ToolSearchOff,
            "tool search is off, so no tool can be deferred",
            "check ENABLE_TOOL_SEARCH, CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS, and deny rules on ToolSearch",
        ));
    }
    let version = received.host_version().unwrap_or("of an unknown version");
    let numbers = version_numbers(version);
    if numbers.is_some() && numbers < version_numbers(OLDEST) {
        let detail = format!("Claude Code {version} is too old: trimtab needs {OLDEST} or later");
        findings.push(Finding::new(Cause::HostTooOld, detail, "run `claude update`"));
    } else if !PINNED.contains(&version) {
        let relation = if numbers > version_numbers(NEWEST) {
            "newer than the rules"
        } else {
            "not one that the rules were written for"
        };
        let size = plural(unreviewed_bytes, "byte");
        findings.push(Finding::new(
            Cause::HostNotPinned,
            format!("Claude Code {version} is {relation}: {size} of new text will go out uncut"),
            "nothing is lost; `trimtab rules` lists that text",
        ));
    }
    findings
}

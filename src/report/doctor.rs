//! The report of `doctor`: which cuts landed, and why the others did not.

use serde::Serialize;

use super::json::BytesJson;
use super::money::dollars;
use super::references::{self, ReferenceJson};
use super::table::Table;
use crate::analysis::doctor::{Cause, CheckedCut, CutSubject, Diagnosis, FiledRule, Finding};
use crate::policy::own_rules::Action;
use crate::support::numbers::{count, percent, plural};

/// How many of the cuts that were not applied the summary names.
const CUTS_NAMED: usize = 5;

pub fn summary(diagnosis: &Diagnosis) -> String {
    let mut text = verdict_and_findings(diagnosis) + "\n";
    let missing: Vec<String> =
        diagnosis.cuts.iter().filter(|cut| !cut.has_landed).map(cut_name).collect();
    let (named, others) = missing.split_at(CUTS_NAMED.min(missing.len()));
    if !named.is_empty() {
        let more =
            if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        text += &format!("Cuts not applied: {}{more}.\n", named.join(", "));
    }
    text + "--all lists every cut."
}

pub fn full_text(diagnosis: &Diagnosis) -> String {
    format!("{}\n{}", verdict_and_findings(diagnosis), cuts_table(diagnosis))
}

fn remedy(finding: &Finding) -> String {
    finding.fix.as_ref().map_or("none is left to try".into(), |fix| fix.change().lines())
}

fn verdict_and_findings(diagnosis: &Diagnosis) -> String {
    let mut text = format!("{}\n{}\n", verdict(diagnosis), figures(diagnosis));
    text.extend(diagnosis.skill_load.map(|load| references::line(load) + "\n"));
    if let Some(usd) = diagnosis.brake_usd.map(dollars) {
        text += &format!(
            "The brake is set at {usd}. It asks only in a terminal, so it was not tried.\n"
        );
    }
    for finding in problems_first(diagnosis) {
        text +=
            &format!("\n{}: {}\nRemedy: {}\n", severity(finding), finding.detail, remedy(finding));
    }
    if !diagnosis.rules.is_empty() {
        text += &format!("\n{}\n", rules_table(&diagnosis.rules));
    }
    text
}

fn rules_table(rules: &[FiledRule]) -> Table {
    let mut table = Table::new(&["Rule", "Action", "From"]);
    for rule in rules {
        let remark = if rule.is_outranked { ", outranked by the project's" } else { "" };
        table.row([
            format!("[{}] {}", rule.table, rule.pattern),
            action_name(&rule.action) + remark,
            rule.file.display().to_string(),
        ]);
    }
    table
}

fn action_name(action: &Action) -> String {
    match action {
        Action::Stock => "stock".into(),
        Action::Drop => "drop".into(),
        Action::Replace(_) => "replace".into(),
        Action::Defer => "defer".into(),
        Action::Load => "load".into(),
        Action::Hide => "hide".into(),
        Action::Collapse => "collapse".into(),
        Action::Cap(characters) => format!("cap {characters}"),
    }
}

fn verdict(diagnosis: &Diagnosis) -> String {
    let problems = diagnosis.findings.iter().filter(|finding| !finding.is_note()).count();
    if problems == 0 {
        "The trim works.".into()
    } else if diagnosis.cuts.iter().any(|cut| cut.has_landed) {
        format!("The trim does not work as it should: {}.", plural(problems, "problem"))
    } else {
        format!("The trim is not in effect: {}.", plural(problems, "problem"))
    }
}

fn problems_first(diagnosis: &Diagnosis) -> Vec<&Finding> {
    let mut findings: Vec<&Finding> = diagnosis.findings.iter().collect();
    findings.sort_by_key(|finding| finding.is_note());
    findings
}

fn severity(finding: &Finding) -> &'static str {
    if finding.is_note() { "Note" } else { "Problem" }
}

fn cuts_table(diagnosis: &Diagnosis) -> Table {
    let mut table = Table::new(&["Cut", "On the wire"]);
    for cut in &diagnosis.cuts {
        let state = if cut.has_landed { "landed" } else { "not applied" };
        table.row([cut_name(cut).as_str(), state]);
    }
    table
}

fn figures(diagnosis: &Diagnosis) -> String {
    let stock = diagnosis.stock.total;
    let sent = diagnosis.sent.total;
    let saving = if sent < stock {
        format!("{} of the stock {}", percent(sent as f64, stock as f64), count(stock))
    } else {
        format!("no saving on the stock {}", count(stock))
    };
    format!(
        "Claude Code {}, profile {}: {} of {} landed. The first request has {} bytes, {saving}.",
        diagnosis.host_version.as_deref().unwrap_or("of an unknown version"),
        diagnosis.profile.name(),
        diagnosis.cuts.iter().filter(|cut| cut.has_landed).count(),
        plural(diagnosis.cuts.len(), "cut"),
        count(sent),
    )
}

fn cut_name(cut: &CheckedCut) -> String {
    match &cut.subject {
        CutSubject::Text(target) => target.to_string(),
        CutSubject::ServerInstructions(server) => format!("mcp:{server}"),
        CutSubject::DeferredTool(tool) => format!("defer tool:{tool}"),
        CutSubject::HiddenTool(tool) => format!("hide tool:{tool}"),
        CutSubject::HiddenServerTools(server) => format!("hide tools of mcp:{server}"),
        CutSubject::Setting(entry) => format!("setting {}", entry.name()),
    }
}

#[derive(Serialize)]
struct DiagnosisJson<'a> {
    ok: bool,
    host: Option<&'a str>,
    profile: &'static str,
    stock: BytesJson,
    sent: BytesJson,
    cuts: Vec<CutJson>,
    references: Vec<ReferenceJson>,
    /// Always empty. Released keys stay.
    postponed: [(); 0],
    rules: Vec<CheckedRuleJson<'a>>,
    findings: Vec<FindingJson<'a>>,
}

#[derive(Serialize)]
struct CheckedRuleJson<'a> {
    table: &'static str,
    id: &'a str,
    action: String,
    file: String,
    is_outranked: bool,
}

#[derive(Serialize)]
struct CutJson {
    name: String,
    landed: bool,
}

#[derive(Serialize)]
struct FindingJson<'a> {
    cause: &'static str,
    detail: &'a str,
    remedy: String,
    is_note: bool,
}

pub fn json(diagnosis: &Diagnosis) -> impl Serialize {
    let cut_json = |cut: &CheckedCut| CutJson { name: cut_name(cut), landed: cut.has_landed };
    DiagnosisJson {
        ok: diagnosis.is_sound(),
        host: diagnosis.host_version.as_deref(),
        profile: diagnosis.profile.name(),
        stock: BytesJson::new(diagnosis.stock),
        sent: BytesJson::new(diagnosis.sent),
        cuts: diagnosis.cuts.iter().map(cut_json).collect(),
        references: references::json(diagnosis.skill_load),
        postponed: [],
        rules: diagnosis.rules.iter().map(rule_json).collect(),
        findings: diagnosis.findings.iter().map(finding_json).collect(),
    }
}

fn rule_json(rule: &FiledRule) -> CheckedRuleJson<'_> {
    CheckedRuleJson {
        table: rule.table,
        id: &rule.pattern,
        action: action_name(&rule.action),
        file: rule.file.display().to_string(),
        is_outranked: rule.is_outranked,
    }
}

fn finding_json(finding: &Finding) -> FindingJson<'_> {
    FindingJson {
        cause: cause_id(finding.cause),
        detail: &finding.detail,
        remedy: remedy(finding),
        is_note: finding.is_note(),
    }
}

fn cause_id(cause: Cause) -> &'static str {
    match cause {
        Cause::PluginNotLoaded => "plugin_not_loaded",
        Cause::HooksDisabled => "hooks_disabled",
        Cause::TurnedOff => "turned_off",
        Cause::BinaryMissing => "binary_missing",
        Cause::BinaryVersion => "binary_version",
        Cause::BadConfig => "bad_config",
        Cause::ProjectRulesUnused => "project_rules_unused",
        Cause::RuleMatchesNothing => "rule_matches_nothing",
        Cause::HookFailed => "hook_failed",
        Cause::StateUnwritable => "state_unwritable",
        Cause::OrganisationGuard => "organisation_guard",
        Cause::SettingsDrifted => "settings_drifted",
        Cause::SettingShadowed => "setting_shadowed",
        Cause::SettingsIgnored => "settings_ignored",
        Cause::SettingKept => "setting_kept",
        Cause::SettingWithoutEffect => "setting_without_effect",
        Cause::ToolSearchOff => "tool_search_off",
        Cause::HostTooOld => "host_too_old",
        Cause::HostNotPinned => "host_not_pinned",
        Cause::LargeInstructions => "large_instructions",
        Cause::Unknown => "unknown",
    }
}

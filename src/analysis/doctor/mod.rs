//! Checks in a real request that each cut lands, and says why one does not.

mod claude_code;
mod cuts;
mod debug_log;
mod finding;
mod idle_rules;
mod instructions;
mod plugin;
mod rule_files;
mod settings;

pub use self::cuts::{CheckedCut, CutSubject};
use self::debug_log::PluginLog;
pub use self::finding::{Cause, Finding};
pub use self::rule_files::FiledRule;
use self::rule_files::RuleFiles;
use super::skill_load::{self, SkillLoad};
use super::trial::{Trial, Variant};
use super::vet::Situation;
use crate::install::journal::Journal;
use crate::policy::config::Profile;
use crate::request::Bytes;
use crate::request::origin::Class;
use crate::support::error::Result;

pub struct Diagnosis {
    pub host_version: Option<String>,
    pub profile: Profile,
    pub stock: Bytes,
    pub sent: Bytes,
    pub cuts: Vec<CheckedCut>,
    pub skill_load: Option<SkillLoad>,
    pub brake_usd: Option<f64>,
    pub rules: Vec<FiledRule>,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    /// Whether a sound install is in effect.
    pub fn is_sound(&self) -> bool {
        self.findings.iter().all(Finding::is_note)
    }
}

pub fn examine(trial: &Trial<'_>) -> Result<Diagnosis> {
    let home = trial.home;
    let journal = Journal::load(&home.config())?.unwrap_or_default();
    let RuleFiles { config, rules, mut findings } = rule_files::read(home);

    let stock = trial.observe(Variant::Stock, Class::Main)?.received.request;
    // Our settings change the texts that the plugin is given.
    let untrimmed = if journal.settings.is_empty() {
        stock.clone()
    } else {
        trial.observe(Variant::SettingsOnly, Class::Main)?.received.request
    };
    let actual = trial.observe(Variant::AsInstalled, Class::Main)?;
    let sent = &actual.received.request;
    let checked = cuts::check(home, &config, &journal, &untrimmed, sent);

    findings.extend(plugin::findings(home, &PluginLog::parse(&actual.debug_log)));
    findings.extend(settings::findings(home, &config, &journal, &checked.cuts));
    findings.extend(claude_code::findings(&actual.received, checked.unreviewed_bytes));
    let is_cut_missing = checked.cuts.iter().any(|cut| !cut.has_landed && !cut.is_users_choice);
    if is_cut_missing && findings.iter().all(Finding::is_note) {
        findings.push(Finding::new(
            Cause::Unknown,
            "the plugin ran, but some cuts are not in the request",
            "another plugin may be rewriting the same texts; `claude --debug-file FILE` shows each hook",
        ));
    }
    let is_at_work = checked.cuts.iter().any(|cut| cut.has_landed);
    let sides = [(Variant::Stock, &stock), (Variant::AsInstalled, sent)];
    let skill_load = if is_at_work { skill_load::measure(trial, sides)? } else { None };
    findings.extend(idle_rules::findings(&rules, [&stock, sent]));
    findings.extend(instructions::finding(sent, &config));
    let situation = Situation { config, journal, ..Situation::without_own_files(&home.config()) };
    Ok(Diagnosis {
        host_version: actual.received.host_version().map(str::to_owned),
        profile: situation.config.profile,
        stock: stock.bytes(),
        sent: sent.bytes(),
        cuts: checked.cuts,
        skill_load,
        brake_usd: situation.config.allowance_usd(),
        rules,
        findings: findings.into_iter().map(|finding| finding.vetted(&situation)).collect(),
    })
}

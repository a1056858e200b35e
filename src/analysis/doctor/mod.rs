//! Checks on the wire that each cut lands, and says why one does not.

mod causes;
mod cuts;

use serde::Serialize;

pub use self::causes::{Cause, Finding};
pub use self::cuts::Cut;
use super::trial::{Trial, Variant};
use crate::install::journal::Journal;
use crate::policy::config::Config;
use crate::request::Bytes;
use crate::request::origin::Class;
use crate::sources::config_file;
use crate::support::error::Result;

#[derive(Serialize)]
pub struct Diagnosis {
    /// Whether a sound install is in effect.
    pub ok: bool,
    pub host: Option<String>,
    pub profile: &'static str,
    pub stock: Bytes,
    pub sent: Bytes,
    pub cuts: Vec<Cut>,
    pub findings: Vec<Finding>,
}

pub fn examine(trial: &Trial<'_>) -> Result<Diagnosis> {
    let folder = trial.place.config();
    let journal = Journal::load(&folder)?.unwrap_or_default();
    let mut findings = Vec::new();
    let config = config_file::load(&folder).unwrap_or_else(|failure| {
        findings.push(Finding::new(Cause::BadConfig, failure.message, failure.hints.join("; ")));
        Config::default()
    });

    let stock = trial.observe(Variant::Stock, Class::Main)?.received.request;
    // Our settings change the texts that the plugin is given.
    let untrimmed = match journal.settings.is_empty() {
        true => stock.clone(),
        false => trial.observe(Variant::SettingsOnly, Class::Main)?.received.request,
    };
    let actual = trial.observe(Variant::AsInstalled, Class::Main)?;
    let sent = &actual.received.request;
    let checked = cuts::check(trial.place, &config, &journal, &untrimmed, sent);

    findings.extend(causes::of_plugin(trial.place, &actual));
    findings.extend(causes::of_state(trial.place));
    findings.extend(causes::of_settings(trial.place, &config, &journal, &checked.cuts));
    findings.extend(causes::of_host(&actual, checked.unreviewed_bytes));
    let has_cause = findings.iter().any(|finding| !finding.is_note);
    if !has_cause && checked.cuts.iter().any(|cut| !cut.landed && !cut.is_users_choice) {
        let remedy = "another plugin may be rewriting the same texts; `claude --debug-file FILE` shows each hook";
        findings.push(Finding::new(
            Cause::Unknown,
            "the plugin ran, but some cuts are not in the request",
            remedy,
        ));
    }
    Ok(Diagnosis {
        ok: findings.iter().all(|finding| finding.is_note),
        host: actual.received.host_version().map(str::to_owned),
        profile: config.profile.name(),
        stock: stock.bytes(),
        sent: sent.bytes(),
        cuts: checked.cuts,
        findings,
    })
}

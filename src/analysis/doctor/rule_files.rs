//! The user's rules and the project's, each with the file that it came from.

use std::path::{Path, PathBuf};

use super::finding::{Cause, Finding};
use crate::host::{Home, checkout};
use crate::policy::config::{Config, ProjectRules};
use crate::policy::own_rules::Action;
use crate::sources::config_file;
use crate::sources::project_rules::{self, Found};
use crate::support::error::Failure;

pub struct RuleFiles {
    /// What the two files come to together.
    pub config: Config,
    pub rules: Vec<FiledRule>,
    pub findings: Vec<Finding>,
}

pub struct FiledRule {
    pub table: &'static str,
    pub pattern: String,
    pub action: Action,
    pub file: PathBuf,
    /// The project has a rule for the same id.
    pub is_outranked: bool,
}

pub fn read(home: &Home) -> RuleFiles {
    let mut findings = Vec::new();
    let users = config_file::load(&home.config()).unwrap_or_else(|failure| {
        findings.push(bad_config(failure));
        Config::default()
    });
    let project = rules_of_project(home, &mut findings);
    let mut rules = filed_rules(project.as_config(), &project_rules::file(&home.folder()));
    for mut rule in filed_rules(&users, &home.config().config()) {
        rule.is_outranked = project.has_rule(rule.table, &rule.pattern);
        rules.push(rule);
    }
    RuleFiles { config: project.over(&users), rules, findings }
}

fn rules_of_project(home: &Home, findings: &mut Vec<Finding>) -> ProjectRules {
    let folder = home.folder();
    match project_rules::find(&home.config(), &folder) {
        Ok(Found::Rules(rules)) => return *rules,
        Ok(Found::Untrusted) => findings.push(unused(
            &folder,
            "Claude Code does not trust this folder",
            "start `claude` here once, and trust the folder",
        )),
        Ok(Found::Nothing) => {
            let top = checkout::top(&folder).filter(|top| {
                project_rules::file(top).is_file() && !project_rules::is_home(&home.config(), top)
            });
            let reason = "they count only in the folder where Claude Code starts";
            findings.extend(
                top.map(|top| unused(top, reason, "start `claude` in that project's top folder")),
            );
        }
        Err(failure) => findings.push(bad_config(failure)),
    }
    ProjectRules::default()
}

fn unused(folder: &Path, reason: &str, step: &str) -> Finding {
    let file = project_rules::file(folder);
    let detail = format!("the rules in {} do nothing here: {reason}", file.display());
    Finding::new(Cause::ProjectRulesUnused, detail, step)
}

fn bad_config(failure: Failure) -> Finding {
    Finding::new(Cause::BadConfig, failure.message, failure.hints.join("; "))
}

fn filed_rules(config: &Config, file: &Path) -> Vec<FiledRule> {
    let mut filed = Vec::new();
    for (table, rules) in config.rule_tables() {
        for (pattern, action) in rules {
            filed.push(FiledRule {
                table,
                pattern: pattern.clone(),
                action: action.clone(),
                file: file.to_owned(),
                is_outranked: false,
            });
        }
    }
    filed
}

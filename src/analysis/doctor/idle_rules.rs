//! The user's rules that match nothing, which is mostly a typo.

use super::finding::{Cause, Finding};
use super::rule_files::FiledRule;
use crate::policy::deferral;
use crate::policy::listing::in_tool_names;
use crate::policy::own_rules::glob_matches;
use crate::policy::rules::{Target, TargetKind};
use crate::request::Request;
use crate::request::parts::{self, Part, PartKind};
use crate::request::text;

/// Takes the request without the plugin, and with it.
pub fn findings(rules: &[FiledRule], requests: [&Request; 2]) -> Vec<Finding> {
    let parts = Vec::from_iter(requests.into_iter().flat_map(parts::by_source));
    let stock_text = text::render(requests[0]);
    let mut deferred = deferral::names(&stock_text);
    let shipped = deferral::shipped();
    deferred.extend(shipped.lean.keys().map(String::as_str));
    let finding = |rule: &FiledRule| {
        let mut names = names_in_table(rule.table, &parts)?;
        names.extend(deferred.iter().filter(|_| rule.table == "tools").map(|it| (*it).to_owned()));
        if names.iter().any(|name| glob_matches(&rule.pattern, name)) {
            return None;
        }
        let FiledRule { table, pattern, file, .. } = rule;
        let detail = format!(
            "the rule for {pattern} under [{table}] in {} matches nothing here",
            file.display()
        );
        Some(Finding::new(Cause::RuleMatchesNothing, detail, step(pattern, &names)))
    };
    rules.iter().filter_map(finding).collect()
}

/// With those that another model or mode has. `None` for reminders, most of which only come later.
fn names_in_table(table: &str, parts: &[Part]) -> Option<Vec<String>> {
    let kind = match table {
        "sections" => TargetKind::Section,
        "tools" => TargetKind::Tool,
        "agents" => TargetKind::Agent,
        "skills" => TargetKind::Skill,
        "mcp" => {
            let servers = parts.iter().filter_map(|part| part.server.as_deref());
            return Some(servers.flat_map(|it| [it.to_owned(), in_tool_names(it)]).collect());
        }
        _ => return None,
    };
    let targets = parts.iter().filter_map(Part::target).chain(Target::all());
    let mut names = Vec::from_iter(targets.filter(|it| it.kind == kind).map(|it| it.id));
    let deferred =
        parts.iter().filter(|part| kind == TargetKind::Tool && part.kind == PartKind::DeferredTool);
    names.extend(deferred.map(|part| part.name.clone()));
    Some(names)
}

fn step(pattern: &str, names: &[String]) -> String {
    let start = pattern.split('*').next().unwrap_or_default().to_lowercase();
    let distance = |name: &&String| {
        let length = if pattern.contains('*') { start.chars().count() } else { usize::MAX };
        strsim::damerau_levenshtein(
            &start,
            &String::from_iter(name.to_lowercase().chars().take(length)),
        )
    };
    match names.iter().min_by_key(distance).filter(|name| distance(name) <= start.len() / 3) {
        Some(nearest) => {
            format!("check its spelling against {nearest}; it may also be for another project")
        }
        None => {
            "`trimtab inspect --all` lists the names; it may also be for another project".into()
        }
    }
}

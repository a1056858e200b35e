//! Adds a rule to a table of `trimtab.toml` and takes it back, leaving every other byte as it was.

use serde::{Deserialize, Serialize};
use toml_edit::{Document, Item};

use crate::policy::change::UserRule;
use crate::support::error::{Failure, FailureKind, Result};
use crate::support::text::without_bom;
use crate::support::toml_source::is_same_word;

/// A piece of text that we put into the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleEdit {
    table: String,
    /// `None` for the table's heading.
    id: Option<String>,
    inserted: String,
}

/// How a table is written, and where a rule can go.
enum TableForm {
    /// At the end of the line with its heading.
    BelowHeading(usize),
    /// After the opening brace.
    InBraces { start: usize, is_empty: bool },
    /// As `table.id = ...` at the top, with the table's name as the user spells it.
    Dotted(String),
}

/// Returns the edits in the order in which they were made.
pub fn add(text: &mut String, rule: &UserRule) -> Result<Vec<RuleEdit>> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let table = rule.table();
    let mut edits = Vec::new();
    if find_place(text, table)?.is_none() {
        let name = spelling(text, table).unwrap_or_else(|| table.to_owned());
        let ends_mid_line = !without_bom(text).is_empty() && !text.ends_with('\n');
        let inserted = if ends_mid_line {
            format!("{line_end}{line_end}[{name}]")
        } else {
            format!("{line_end}[{name}]{line_end}")
        };
        text.push_str(&inserted);
        edits.push(RuleEdit { table: table.into(), id: None, inserted });
    }

    let line = rule.line();
    let (position, inserted) = match find_place(text, table)? {
        Some(TableForm::BelowHeading(end)) => (end, format!("{line_end}{line}")),
        Some(TableForm::InBraces { start, is_empty: true }) => (start, format!(" {line}")),
        Some(TableForm::InBraces { start, is_empty: false }) => (start, format!(" {line},")),
        Some(TableForm::Dotted(name)) => (bom_length(text), format!("{name}.{line}{line_end}")),
        None => return Err(Failure::new(format!("`{table}` is not a table"))),
    };
    text.insert_str(position, &inserted);
    edits.push(RuleEdit { table: table.into(), id: Some(rule.id.clone()), inserted });
    Ok(edits)
}

impl RuleEdit {
    /// Does nothing if the user has changed the rule since, or has put their own under the heading.
    pub fn undo(&self, text: &mut String) {
        // An editor may have changed the line ends.
        let with_line_feeds = self.inserted.replace("\r\n", "\n");
        for inserted in [with_line_feeds.replace('\n', "\r\n"), with_line_feeds] {
            let without = |(start, _)| [&text[..start], &text[start + inserted.len()..]].concat();
            let mut candidates = text.match_indices(&inserted).map(without);
            if let Some(shorter) = candidates.find(|shorter| self.is_all_that_goes(text, shorter)) {
                *text = shorter;
                return;
            }
        }
    }

    /// The same words can stand in another table, in a comment or in a text.
    fn is_all_that_goes(&self, before: &str, after: &str) -> bool {
        let Some(mut expected) = meaning(before) else {
            // A typo elsewhere must not block an undo. It does hide what is under a heading.
            return self.id.is_some();
        };
        if let Some(id) = &self.id {
            let table = expected.iter_mut().find(|(name, _)| is_same_word(name, &self.table));
            if table.and_then(|(_, rules)| rules.as_table_mut()?.remove(id)).is_none() {
                return false;
            }
        }
        meaning(after).map(without_empty_tables) == Some(without_empty_tables(expected))
    }
}

fn meaning(text: &str) -> Option<toml::Table> {
    without_bom(text).parse().ok()
}

fn without_empty_tables(mut file: toml::Table) -> toml::Table {
    file.retain(|_, value| !value.as_table().is_some_and(toml::Table::is_empty));
    file
}

fn bom_length(text: &str) -> usize {
    text.len() - without_bom(text).len()
}

/// A table can be there without a heading of its own, as `[mcp]` is in `[MCP.tracker]`.
fn spelling(text: &str, table: &str) -> Option<String> {
    let document = Document::parse(without_bom(text)).ok()?;
    let (name, _) = document.iter().find(|(name, _)| is_same_word(name, table))?;
    Some(toml_edit::Key::new(name).display_repr().into_owned())
}

/// `None` when the table still needs a heading.
fn find_place(text: &str, table: &str) -> Result<Option<TableForm>> {
    let document = Document::parse(without_bom(text))
        .map_err(|error| Failure::caused_by(FailureKind::Config, error))?;
    let Some((_, item)) = document.iter().find(|(name, _)| is_same_word(name, table)) else {
        return Ok(None);
    };
    let start = item.span().map(|span| span.start + bom_length(text));
    Ok(match item {
        Item::Table(rules) if rules.is_dotted() => spelling(text, table).map(TableForm::Dotted),
        Item::Table(rules) if rules.is_implicit() => None,
        Item::Table(_) => start.map(|start| {
            let length = text[start..].find(['\r', '\n']).unwrap_or(text.len() - start);
            TableForm::BelowHeading(start + length)
        }),
        _ => start.zip(item.as_inline_table()).map(|(brace, rules)| TableForm::InBraces {
            start: brace + 1,
            is_empty: rules.is_empty(),
        }),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::policy::change::RuleKind;
    use crate::policy::config::Config;
    use crate::policy::own_rules::Action;

    const FILES: [&str; 9] = [
        "",
        "\u{feff}",
        "profile = 'lean'",
        "\u{feff}[ Skills ] # mine\r\nown = 'stock'\r\n[mcp]",
        "skills = { own = 'stock' }\nmcp = {}\n",
        "Skills.own = 'stock'\n",
        "[MCP.own]\ncap = 3\n",
        "[mcp.own]\ncap = 3\n[mcp]\n",
        "[append]\nown = '''\n[skills]\n\"a\" = \"collapse\"\n'''\n",
    ];

    fn undo_all(text: &mut String, edits: &[RuleEdit]) {
        for edit in edits.iter().rev() {
            edit.undo(text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn rules_take_effect_and_their_removal_restores_the_bytes(
            file in prop::sample::select(FILES.to_vec()),
            rules in prop::collection::btree_set((any::<bool>(), "[a.\"#é\\]]{1,2}"), 1..5),
        ) {
            let mut text = file.to_owned();
            let mut edits = Vec::new();
            for (is_skill, id) in &rules {
                let kind = if *is_skill { RuleKind::CollapseSkill } else { RuleKind::CollapseServer };
                edits.extend(add(&mut text, &UserRule::new(kind, id)).unwrap());
            }
            let mut config = Config::parse(&text).unwrap();
            for (is_skill, id) in &rules {
                let table = if *is_skill { &mut config.skills } else { &mut config.mcp };
                prop_assert_eq!(table.remove(id), Some(Action::Collapse));
            }
            prop_assert_eq!(config, Config::parse(file).unwrap());
            undo_all(&mut text, &edits);
            prop_assert_eq!(text, file);
        }
    }

    #[test]
    fn what_the_user_changed_or_added_stays() {
        let mut text = "[agents]\nx = 'hide'\n".to_owned();
        let mut edits = add(&mut text, &UserRule::new(RuleKind::CollapseSkill, "a")).unwrap();
        edits.extend(add(&mut text, &UserRule::new(RuleKind::CollapseSkill, "b")).unwrap());
        text = text.replace("\"a\" = \"collapse\"", "\"a\" = \"stock\"").replace('\n', "\r\n");
        undo_all(&mut text, &edits);
        assert_eq!(text, "[agents]\r\nx = 'hide'\r\n\r\n[skills]\r\n\"a\" = \"stock\"\r\n");
    }
}

//! Adds entries to a settings file and removes them again, leaving every other byte as it was.
//!
//! The undo is exact without a copy of the file, which may hold credentials: an entry is one run of
//! text at the end of its container, and all that has to be remembered is the inside of a container
//! that was empty.

use std::ops::Range;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::policy::settings::Entry;
use crate::support::error::{Failure, Result};
use crate::support::text::without_bom;
use crate::support::toml_source::position_failure;

/// A container that was empty or absent when we first put something into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filled {
    path: Vec<String>,
    /// The white space inside it, or `None` if we made it.
    inside: Option<String>,
}

/// A complaint that gives the line and column of the value at `path`.
pub(super) fn failure_at(text: &str, path: &[String], message: &str) -> Result<Failure> {
    let json = without_bom(text);
    let root = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default())?.value;
    let node = root.as_ref().and_then(|root| node_at(root, path));
    Ok(position_failure(json, node.map_or(0, Ranged::start), message))
}

fn node_at<'n, 'a>(root: &'n ast::Value<'a>, path: &[String]) -> Option<&'n ast::Value<'a>> {
    path.iter().try_fold(root, |node, key| {
        // Of two keys with one name, the host takes the last.
        let mut properties = node.as_object()?.properties.iter();
        Some(&properties.rfind(|property| property.name.as_str() == key)?.value)
    })
}

/// An object or a list in the text.
struct Container {
    range: Range<usize>,
    is_list: bool,
    members: Vec<Member>,
}

struct Member {
    /// Its key or, for a string in a list, its value.
    name: Option<String>,
    range: Range<usize>,
}

pub struct Document<'a> {
    pub text: String,
    pub filled: &'a mut Vec<Filled>,
}

impl Document<'_> {
    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        let path = entry.container();
        for depth in 0..path.len() {
            let is_list = entry.is_item && depth + 1 == path.len();
            match self.container(&path[..=depth])? {
                Some(found) if found.is_list == is_list => {}
                Some(found) => return Err(self.wrong_shape(&path[..=depth], found.range.start)),
                None => {
                    self.insert(
                        &path[..depth],
                        Some(&path[depth]),
                        if is_list { "[]" } else { "{}" },
                    )?;
                    self.filled.retain(|filled| filled.path != path[..=depth]);
                    self.filled.push(Filled { path: path[..=depth].into(), inside: None });
                }
            }
        }
        self.insert(path, entry.path.get(path.len()), &entry.value.to_string())
    }

    pub fn remove(&mut self, entry: &Entry) -> Result<()> {
        let name = if entry.is_item {
            entry.value.as_str()
        } else {
            entry.path.last().map(String::as_str)
        };
        self.delete(entry.container(), name.unwrap_or_default())
    }

    fn insert(&mut self, path: &[String], key: Option<&String>, value: &str) -> Result<()> {
        let Some(container) = self.container(path)? else { return Ok(()) };
        let root = self.container(&[])?;
        let first_member = root.as_ref().and_then(|root| root.members.first());
        let line_end = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        // A file on one line stays on one line.
        let indent = match first_member {
            Some(first) => {
                self.space_before(first.range.start).rsplit_once('\n').map(|(_, indent)| indent)
            }
            None => Some("  "),
        };
        let line = |depth: usize| {
            indent.map_or(String::new(), |indent| format!("{line_end}{}", indent.repeat(depth)))
        };
        let colon = if indent.is_some() || self.text.contains("\": ") { ": " } else { ":" };
        let member = match key {
            Some(key) => format!("{}{colon}{value}", Value::from(key.as_str())),
            None => value.to_owned(),
        };

        if let Some(last) = container.members.last() {
            let addition = format!(",{}{member}", self.space_before(last.range.start));
            self.text.insert_str(last.range.end, &addition);
            return Ok(());
        }
        let inside = container.range.start + 1..container.range.end - 1;
        let content = format!("{}{member}{}", line(path.len() + 1), line(path.len()));
        if !self.filled.iter().any(|filled| filled.path == path) {
            self.filled.push(Filled {
                path: path.into(),
                inside: Some(self.text[inside.clone()].to_owned()),
            });
        }
        self.text.replace_range(inside, &content);
        Ok(())
    }

    fn delete(&mut self, path: &[String], name: &str) -> Result<()> {
        let Some(Container { range, members, .. }) = self.container(path)? else { return Ok(()) };
        let is_named = |member: &Member| member.name.as_deref() == Some(name);
        let Some(index) = members.iter().rposition(is_named) else { return Ok(()) };
        let own = &members[index].range;
        if index > 0 {
            self.text.replace_range(members[index - 1].range.end..own.end, "");
        } else if let Some(next) = members.get(1) {
            self.text.replace_range(own.start..next.range.start, "");
        } else {
            self.restore_empty(path, range)?;
        }
        Ok(())
    }

    /// Takes out a container's only member. A container that we made goes with it.
    fn restore_empty(&mut self, path: &[String], range: Range<usize>) -> Result<()> {
        let filled = self.filled.extract_if(.., |filled| filled.path == path).next();
        let is_ours = filled.as_ref().is_some_and(|filled| filled.inside.is_none());
        if is_ours && let Some((key, parent)) = path.split_last() {
            return self.delete(parent, key);
        }
        let inside = filled.and_then(|filled| filled.inside).unwrap_or_default();
        self.text.replace_range(range.start + 1..range.end - 1, &inside);
        Ok(())
    }

    fn space_before(&self, offset: usize) -> &str {
        &self.text[self.text[..offset].trim_end().len()..offset]
    }

    fn container(&self, path: &[String]) -> Result<Option<Container>> {
        let json = without_bom(&self.text);
        let offset = self.text.len() - json.len();
        let span = |node: &dyn Ranged| node.start() + offset..node.end() + offset;
        let root =
            jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default())?.value;
        let Some(node) = root.as_ref().and_then(|root| node_at(root, path)) else {
            return Ok(None);
        };
        let mut members = Vec::new();
        match node {
            ast::Value::Object(object) => {
                for property in &object.properties {
                    let name = Some(property.name.as_str().to_owned());
                    members.push(Member { name, range: span(property) });
                }
            }
            ast::Value::Array(list) => {
                for item in &list.elements {
                    let name = item.as_string_lit().map(|string| string.value.to_string());
                    members.push(Member { name, range: span(item) });
                }
            }
            _ => return Err(self.wrong_shape(path, span(node).start)),
        }
        Ok(Some(Container { range: span(node), is_list: node.as_array().is_some(), members }))
    }

    fn wrong_shape(&self, path: &[String], offset: usize) -> Failure {
        let failure = position_failure(
            &self.text,
            offset,
            &format!("`{}` has the wrong type", path.join(".")),
        );
        failure.hint("`env` and `permissions` are objects, and `permissions.ask` is a list")
    }
}

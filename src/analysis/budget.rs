//! `trimtab-budget.toml`: how large a first request may be, in total and by part.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::policy::config::Profile;
use crate::request::Request;
use crate::request::origin::{Mode, Origin};
use crate::request::parts::{self, PartKind};
use crate::support::error::{Failure, Result};
use crate::support::format::Format;
use crate::support::toml_source::{Item, Source};

pub const FILE: &str = "trimtab-budget.toml";

/// These hold paths, the date or the git status, which differ between machines by more than 5%.
const VOLATILE: [&str; 7] = [
    "system memory",
    "system billing",
    "system subagent prompt",
    "reminder environment",
    "reminder session_context",
    "history user",
    "framing",
];
const VOLATILE_SLACK: usize = 256;

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Budget {
    #[serde(flatten)]
    pub conditions: Origin,
    pub profile: Option<Profile>,
    pub main: Option<Limits>,
    pub subagent: Option<Limits>,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Limits {
    pub bytes: Option<usize>,
    /// For `measure`.
    pub start_tokens: Option<u64>,
    pub parts: BTreeMap<String, usize>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Excess {
    pub request: &'static str,
    pub part: String,
    pub bytes: usize,
    /// `None` for a part that the budget does not know.
    pub limit: Option<usize>,
    pub over: usize,
}

/// Bytes by part. An instruction file goes by its name alone, since its folder differs in CI.
fn sizes(request: &Request) -> BTreeMap<String, usize> {
    let mut sizes = BTreeMap::new();
    for mut part in parts::by_source(request) {
        if part.kind == PartKind::Instructions {
            part.name = part.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        }
        *sizes.entry(part.label()).or_default() += part.bytes;
    }
    sizes
}

impl Limits {
    /// The measured sizes plus 5%.
    pub fn around(request: &Request, billed_tokens: Option<u64>) -> Self {
        let tokens = billed_tokens.unwrap_or_else(|| parts::tokens(&parts::by_source(request)));
        let allow = |size: usize| size + size.div_ceil(20);
        Self {
            bytes: Some(allow(request.bytes().total)),
            start_tokens: Some(tokens + tokens.div_ceil(20)),
            parts: sizes(request).into_iter().map(|(part, size)| (part, allow(size))).collect(),
        }
    }

    /// The total first, then the parts that are furthest over.
    pub fn excesses(&self, name: &'static str, request: &Request) -> Vec<Excess> {
        let excess = |part: &str, bytes: usize, limit: Option<usize>| {
            let over = bytes.saturating_sub(limit.unwrap_or(0));
            let slack = if VOLATILE.contains(&part) { VOLATILE_SLACK } else { 0 };
            (over > slack).then(|| Excess { request: name, part: part.into(), bytes, limit, over })
        };
        let sizes = if self.parts.is_empty() { BTreeMap::new() } else { sizes(request) };
        let mut found: Vec<_> = sizes
            .iter()
            .filter_map(|(part, &bytes)| excess(part, bytes, self.parts.get(part).copied()))
            .collect();
        found.sort_by_key(|excess| std::cmp::Reverse(excess.over));
        found.splice(
            0..0,
            self.bytes.and_then(|limit| excess("total", request.bytes().total, Some(limit))),
        );
        found
    }

    fn parse<'a>(source: Source<'a>, table: &Item<'a>) -> Result<Self> {
        let mut limits = Self::default();
        for (key, item) in source.fields(table)? {
            match source.key(key, &["bytes", "start_tokens", "parts"])? {
                "bytes" => limits.bytes = Some(source.count(item)?),
                "start_tokens" => limits.start_tokens = Some(source.count(item)? as u64),
                _ => {
                    let parts = source.table(item)?.iter();
                    limits.parts = parts
                        .map(|(part, size)| Ok((part.get_ref().to_string(), source.count(size)?)))
                        .collect::<Result<_>>()?;
                }
            }
        }
        Ok(limits)
    }
}

impl Budget {
    pub fn parse(text: &str) -> Result<Self> {
        let source = Source(crate::support::text::without_bom(text));
        let mut budget = Self::default();
        for (key, item) in &source.top_fields()? {
            let conditions = &mut budget.conditions;
            match source.key(
                key,
                &["format", "host", "model", "mode", "login", "profile", "main", "subagent"],
            )? {
                "format" => source.format(item, Format::Budget)?,
                "host" => conditions.host = Some(source.text(item)?),
                "model" => conditions.model = Some(source.text(item)?.to_lowercase()),
                "login" => conditions.login = Some(source.text(item)?.to_lowercase()),
                "mode" => {
                    let is_print = source.word(item, &["print", "interactive"])? == "print";
                    conditions.mode = Some(if is_print { Mode::Print } else { Mode::Interactive });
                }
                "profile" => budget.profile = Some(Profile::parse(source, item)?),
                "main" => budget.main = Some(Limits::parse(source, item)?),
                _ => budget.subagent = Some(Limits::parse(source, item)?),
            }
        }
        if budget.main.is_none() && budget.subagent.is_none() {
            return Err(
                Failure::new("holds no limits").hint("delete it and run `trimtab check --init`")
            );
        }
        Ok(budget)
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(format!(
            "# Limits for `trimtab check`, in prompt bytes: the measured size plus 5%. `trimtab check --init` writes\n\
             # this file again. start_tokens, for `trimtab measure`, is an estimate unless it came from a billed request.\n\
             format = {}\n{}",
            Format::Budget.version(),
            toml::to_string(self)?
        ))
    }
}

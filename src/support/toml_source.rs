//! Reads a TOML file that a person typed: every complaint has its line, and a wrong word the nearest right one.

use std::collections::HashMap;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::error::{Failure, Result};
use super::format::Format;

pub type Key<'a> = Spanned<DeString<'a>>;
pub type Item<'a> = Spanned<DeValue<'a>>;

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a str);

impl<'a> Source<'a> {
    pub fn parse(self) -> Result<DeTable<'a>> {
        DeTable::parse(self.0).map(Spanned::into_inner).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            self.failure(at, error.message().trim())
                .hint("this is TOML: text goes in quotes, one key to a line")
        })
    }

    pub fn failure(self, at: usize, message: &str) -> Failure {
        let before = &self.0[..self.0.floor_char_boundary(at)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Failure::new(format!("line {}, column {column}: {message}", self.line(at)))
    }

    fn line(self, at: usize) -> usize {
        self.0.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1
    }

    /// The top level of a file whose keys are fixed words.
    pub fn top_fields(self) -> Result<DeTable<'a>> {
        let table = self.parse()?;
        self.require_distinct(table.keys(), plain)?;
        Ok(table)
    }

    /// A table whose keys are fixed words.
    pub fn fields<'i>(self, item: &'i Item<'a>) -> Result<&'i DeTable<'a>> {
        self.table_by(item, plain)
    }

    /// A table in which keys with the same `meaning` are one key.
    pub fn table_by<'i>(
        self,
        item: &'i Item<'a>,
        meaning: fn(&str) -> String,
    ) -> Result<&'i DeTable<'a>> {
        let table = self.table(item)?;
        self.require_distinct(table.keys(), meaning)?;
        Ok(table)
    }

    /// TOML refuses only keys that are spelled alike. Of two that we read alike, one would be lost.
    pub fn require_distinct<'k>(
        self,
        keys: impl Iterator<Item = &'k Key<'a>>,
        meaning: fn(&str) -> String,
    ) -> Result<()>
    where
        'a: 'k,
    {
        let mut keys: Vec<&Key<'_>> = keys.collect();
        keys.sort_by_key(|key| key.span().start);
        let mut seen = HashMap::new();
        for key in keys {
            if let Some(first) = seen.insert(meaning(key.get_ref()), key) {
                let message = format!(
                    "`{}` is the same key as `{}` on line {}",
                    key.get_ref(),
                    first.get_ref(),
                    self.line(first.span().start)
                );
                return Err(self
                    .failure(key.span().start, &message)
                    .hint("merge the two into one"));
            }
        }
        Ok(())
    }

    pub fn expected(self, item: &Item<'_>, what: &str) -> Failure {
        let message = format!("expected {what}, found {}", item.get_ref().type_str());
        self.failure(item.span().start, &message).hint(format!("write {what} here"))
    }

    pub fn key<'v>(self, key: &Key<'_>, valid: &[&'v str]) -> Result<&'v str> {
        self.choose(key.span().start, key.get_ref(), "key", valid)
    }

    pub fn word(self, item: &Item<'_>, valid: &[&'static str]) -> Result<&'static str> {
        let word = item
            .get_ref()
            .as_str()
            .ok_or_else(|| self.expected(item, &format!("one of {valid:?}")))?;
        self.choose(item.span().start, word, "value", valid)
    }

    fn choose<'v>(self, at: usize, word: &str, what: &str, valid: &[&'v str]) -> Result<&'v str> {
        let nearest = valid
            .iter()
            .min_by_key(|valid| strsim::damerau_levenshtein(&plain(valid), &plain(word)));
        match nearest {
            Some(nearest) if plain(nearest) == plain(word) => Ok(nearest),
            _ => Err(self.failure(at, &format!("unknown {what} `{word}`")).hint(format!(
                "did you mean `{}`? Valid here: {}",
                nearest.copied().unwrap_or_default(),
                valid.join(", ")
            ))),
        }
    }

    pub fn table<'i>(self, item: &'i Item<'a>) -> Result<&'i DeTable<'a>> {
        item.get_ref().as_table().ok_or_else(|| self.expected(item, "a table"))
    }

    pub fn text(self, item: &Item<'_>) -> Result<String> {
        let text = item.get_ref().as_str().ok_or_else(|| self.expected(item, "text in quotes"))?;
        Ok(text.replace("\r\n", "\n").trim().to_owned())
    }

    pub fn count(self, item: &Item<'_>) -> Result<usize> {
        let integer = item.get_ref().as_integer();
        let count = integer
            .and_then(|integer| usize::from_str_radix(integer.as_str(), integer.radix()).ok());
        count.ok_or_else(|| self.expected(item, "a whole number, 0 or more"))
    }

    pub fn amount(self, item: &Item<'_>) -> Result<f64> {
        let float = item.get_ref().as_float().and_then(|float| float.as_str().parse::<f64>().ok());
        let amount = float.or_else(|| self.count(item).ok().map(|count| count as f64));
        amount
            .filter(|amount| amount.is_finite() && *amount >= 0.0)
            .ok_or_else(|| self.expected(item, "a number, 0 or more"))
    }

    pub fn format(self, item: &Item<'_>, format: Format) -> Result<()> {
        format.require_readable(self.count(item)? as u64)
    }
}

/// A fixed word without what does not count: letter case, spaces around it, and `-` for `_`.
fn plain(word: &str) -> String {
    word.trim().to_lowercase().replace('-', "_")
}

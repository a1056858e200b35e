//! Reads a TOML file that a person typed into any type that derives `Deserialize`.
//!
//! Every complaint has its line and column, and a misspelled word gets the nearest right one.
//! In the names of fields and variants, letter case, outer spaces and `-` for `_` do not count.
//! The keys of a map are taken as they are written.

mod mistake;
mod reader;
mod syntax;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub use self::mistake::{find_word, is_same_word, position_failure};
use self::reader::{FORMAT_KEY, Reader};
use super::error::{Failure, Result};
use super::format::Format;
use super::text::without_bom;

pub struct TomlFile<'a> {
    text: &'a str,
    root: Spanned<DeValue<'a>>,
}

impl<'a> TomlFile<'a> {
    /// Checks the `format` key first, so that a newer file is called newer and not malformed.
    pub fn parse(text: &'a str, format: Format) -> Result<Self> {
        let text = without_bom(text);
        let table = DeTable::parse(text).map_err(|error| syntax::failure(text, &error))?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let file = Self { text, root };
        if let Some(value) = file.value_at(&[FORMAT_KEY]) {
            let version = u64::deserialize(Reader::value(text, value))
                .map_err(|mistake| mistake.or_at(value.span().start).into_failure(text))?;
            format.require_readable(version)?;
        }
        Ok(file)
    }

    /// A key that the type does not have is an error. The type needs no field for `format`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(Reader::file(self.text, &self.root))
            .map_err(|mistake| mistake.into_failure(self.text))
    }

    /// Refuses two keys of a top-level table that mean the same, since one of them would be lost.
    /// A key whose `meaning` is `None` clashes with no other.
    pub fn require_distinct_keys(
        &self,
        table_name: &str,
        meaning: impl Fn(&str) -> Option<String>,
    ) -> Result<()> {
        let value = self.value_at(&[table_name]);
        let Some(table) = value.and_then(|value| value.get_ref().as_table()) else { return Ok(()) };
        reader::require_distinct_keys(self.text, table, meaning)
            .map_err(|mistake| mistake.into_failure(self.text))
    }

    /// The keys of the table at the end of `path`, as they are written.
    pub fn keys_of(&self, path: &[&str]) -> impl Iterator<Item = &str> {
        let table = self.value_at(path).and_then(|value| value.get_ref().as_table());
        table.into_iter().flatten().map(|(key, _)| key.get_ref().as_ref())
    }

    pub fn text_at(&self, path: &[&str]) -> Option<&str> {
        self.value_at(path)?.get_ref().as_str()
    }

    /// A complaint about the key at the end of `path`, with its line and column.
    pub fn failure_at(&self, path: &[&str], message: &str) -> Failure {
        let mut value = &self.root;
        let mut offset = 0;
        for name in path {
            let mut entries = value.get_ref().as_table().into_iter().flatten();
            let Some((key, inner)) = entries.find(|(key, _)| is_same_word(key.get_ref(), name))
            else {
                break;
            };
            offset = key.span().start;
            value = inner;
        }
        position_failure(self.text, offset, message)
    }

    fn value_at(&self, path: &[&str]) -> Option<&Spanned<DeValue<'a>>> {
        path.iter().try_fold(&self.root, |value, name| {
            let mut entries = value.get_ref().as_table()?.iter();
            entries.find(|(key, _)| is_same_word(key.get_ref(), name)).map(|(_, inner)| inner)
        })
    }
}

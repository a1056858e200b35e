//! A serde `Deserializer` over TOML values that know their place in the file.

use std::collections::HashMap;
use std::fmt::Display;

use serde::de::{self, DeserializeSeed, Error, IntoDeserializer, Visitor};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::mistake::{Mistake, find_word, line_number, normalise};

/// Any file may have this key at its top level.
pub const FORMAT_KEY: &str = "format";

type Result<T> = std::result::Result<T, Mistake>;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    text: &'a str,
    value: &'a Spanned<DeValue<'a>>,
    is_top_level: bool,
}

impl<'a> Reader<'a> {
    pub fn file(text: &'a str, root: &'a Spanned<DeValue<'a>>) -> Self {
        Self { text, value: root, is_top_level: true }
    }

    pub fn value(text: &'a str, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { text, value, is_top_level: false }
    }

    fn expected(self, what: impl Display) -> Mistake {
        let found = match self.value.get_ref() {
            DeValue::String(_) => "text in quotes",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
            _ => &self.text[self.value.span()],
        };
        Mistake::new(format!("expected {what}, found {found}"))
    }

    /// For a number or a truth value.
    fn expected_unquoted(self, what: &str) -> Mistake {
        match self.value.get_ref() {
            DeValue::String(_) => self.expected(what).hint("such a value takes no quotes"),
            _ => self.expected(what),
        }
    }

    fn whole_number(self) -> Option<u64> {
        let integer = self.value.get_ref().as_integer()?;
        u64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    fn table(self) -> Result<&'a DeTable<'a>> {
        self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))
    }

    /// The entries of a table, with each key as `name_key` spells it.
    fn entries(self, name_key: impl Fn(&str) -> Result<String>) -> Result<Vec<TableEntry<'a>>> {
        let mut entries = Vec::new();
        for (key, value) in self.table()? {
            let key_offset = key.span().start;
            let key = name_key(key.get_ref()).map_err(|mistake| mistake.or_at(key_offset))?;
            entries.push(TableEntry { key, key_offset, value: Self::value(self.text, value) });
        }
        Ok(entries)
    }

    fn require_distinct_words(self) -> Result<()> {
        require_distinct_keys(self.text, self.table()?, |key| Some(normalise(key)))
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Mistake;

    /// Serves a type that is either a word or a table of fixed keys.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.get_ref() {
            DeValue::String(word) => visitor.visit_str(word),
            DeValue::Table(_) => {
                self.require_distinct_words()?;
                visitor.visit_map(TableReader::new(self.entries(|key| Ok(normalise(key)))?))
            }
            _ => Err(self.expected(&visitor as &dyn de::Expected)),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let is_true = self.value.get_ref().as_bool();
        visitor.visit_bool(is_true.ok_or_else(|| self.expected_unquoted("true or false"))?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Some(number) = self.whole_number() {
            return visitor.visit_u64(number);
        }
        let mistake = self.expected_unquoted("a whole number, 0 or more");
        match self.value.get_ref().as_integer() {
            Some(integer) if !integer.as_str().starts_with('-') => {
                Err(mistake.hint("this number is too large"))
            }
            _ => Err(mistake),
        }
    }

    /// Every fraction in our files is an amount, so none is negative or infinite.
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let number = match self.value.get_ref().as_float() {
            Some(float) => float.as_str().parse::<f64>().ok(),
            None => self.whole_number().map(|number| number as f64),
        };
        match number {
            Some(amount) if amount.is_finite() && amount >= 0.0 => visitor.visit_f64(amount),
            _ => Err(self.expected_unquoted("a number, 0 or more")),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value.get_ref().as_str() {
            Some(text) => visitor.visit_str(text.replace("\r\n", "\n").trim()),
            None => Err(self.expected("text").hint("put the value in quotes")),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(TableReader::new(self.entries(|key| Ok(key.to_owned()))?))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.require_distinct_words()?;
        let mut valid = fields.to_vec();
        if self.is_top_level {
            valid.insert(0, FORMAT_KEY);
        }
        let mut entries = self.entries(|key| match find_word(key, &valid) {
            Some(field) => Ok(field.to_owned()),
            None => Err(Mistake::unknown_key(key, &valid)),
        })?;
        entries.retain(|entry| fields.contains(&entry.key.as_str()));
        visitor.visit_map(TableReader::new(entries))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let Some(typed) = self.value.get_ref().as_str() else {
            let quoted: Vec<String> = variants.iter().map(|word| format!("{word:?}")).collect();
            return Err(self.expected(quoted.join(" or ")));
        };
        match find_word(typed, variants) {
            Some(variant) => visitor.visit_enum(variant.into_deserializer()),
            None => Err(Mistake::unknown_variant(typed, variants)),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct identifier ignored_any
    }
}

struct TableEntry<'a> {
    key: String,
    key_offset: usize,
    value: Reader<'a>,
}

/// Hands a table to serde, and gives each mistake the position of its key or value.
struct TableReader<'a> {
    remaining: std::vec::IntoIter<TableEntry<'a>>,
    next_value: Option<Reader<'a>>,
}

impl<'a> TableReader<'a> {
    fn new(entries: Vec<TableEntry<'a>>) -> Self {
        Self { remaining: entries.into_iter(), next_value: None }
    }
}

impl<'de> de::MapAccess<'de> for TableReader<'_> {
    type Error = Mistake;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some(entry) = self.remaining.next() else { return Ok(None) };
        self.next_value = Some(entry.value);
        let key: Result<K::Value> = seed.deserialize(entry.key.into_deserializer());
        key.map(Some).map_err(|mistake| mistake.or_at(entry.key_offset))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let reader = self.next_value.take().expect("serde asks for a key before its value");
        seed.deserialize(reader).map_err(|mistake| mistake.or_at(reader.value.span().start))
    }
}

/// TOML itself refuses only keys that are spelled alike.
pub fn require_distinct_keys(
    text: &str,
    table: &DeTable<'_>,
    meaning: impl Fn(&str) -> Option<String>,
) -> Result<()> {
    let mut keys: Vec<_> = table.keys().collect();
    keys.sort_by_key(|key| key.span().start);
    let mut keys_by_meaning = HashMap::new();
    for key in keys {
        let Some(meaning) = meaning(key.get_ref()) else { continue };
        if let Some(first) = keys_by_meaning.insert(meaning, key) {
            let message = format!(
                "`{}` is the same key as `{}` on line {}",
                key.get_ref(),
                first.get_ref(),
                line_number(text, first.span().start)
            );
            return Err(Mistake::new(message)
                .hint("merge the two into one")
                .or_at(key.span().start));
        }
    }
    Ok(())
}

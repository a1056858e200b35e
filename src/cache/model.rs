//! A model of the Messages API's prompt cache.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use crate::policy::prices::canonical;
use crate::request::parts::PartKind;
use crate::request::prefix::{self, Block, Lifetime, Position};
use crate::request::usage::Tokens;
use crate::request::{Request, blocks, json_length, text_of};

/// How many positions a breakpoint looks at, itself included.
const LOOK_BACK: usize = 20;

/// The parameters whose change loses the cached messages, as JSON pointers.
pub const MESSAGE_PARAMETERS: [(&str, &str); 3] = [
    ("effort", "/output_config/effort"),
    ("thinking", "/thinking"),
    ("tool_choice", "/tool_choice"),
];

fn minimum_prefix(model: &str) -> u64 {
    match canonical(model).trim_start_matches("claude-") {
        "opus-4-6" | "opus-4-5" | "haiku-4-5" => 4096,
        "opus-4-7" => 2048,
        "opus-4-8" | "opus-4-1" | "opus-4" | "sonnet-5" | "sonnet-4-6" | "sonnet-4-5"
        | "sonnet-4" => 1024,
        _ => 512,
    }
}

pub fn parameter<'a>(request: &'a Request, pointer: &str) -> &'a Value {
    let (key, rest) = pointer[1..].split_at(pointer[1..].find('/').unwrap_or(pointer.len() - 1));
    request.body().get(key).and_then(|value| value.pointer(rest)).unwrap_or(&Value::Null)
}

/// What a block adds to the key. A marker is no part of it, and a bare string equals a text block.
pub fn content(block: &Block<'_>) -> String {
    let mut value = text_of(block.value).map_or_else(|| block.value.clone(), Value::from);
    value.as_object_mut().map(|fields| fields.shift_remove("cache_control"));
    format!("{} {value}", block.role)
}

/// The prompt up to the end of one block.
struct Prefix {
    key: u64,
    tokens: u64,
    /// Neighbouring tool calls share a position, and so do neighbouring results.
    position: usize,
    breakpoint: Option<Lifetime>,
}

fn prefixes(request: &Request, billed: Option<u64>) -> Vec<Prefix> {
    let mut hasher = DefaultHasher::new();
    canonical(request.model()).hash(&mut hasher);
    let (mut bytes_as_tokens, mut position, mut previous) = (0.0, 0, None);
    let mut found: Vec<(Prefix, f64)> = Vec::new();
    for block in prefix::key_blocks(request) {
        let kind =
            block.value["type"].as_str().filter(|kind| matches!(*kind, "tool_use" | "tool_result"));
        position += usize::from(kind.is_none() || kind != previous);
        previous = kind;
        let pointers = match block.place {
            Position::Tool(_) => vec![],
            Position::System(_) => vec!["/speed"],
            Position::Message(..) => MESSAGE_PARAMETERS
                .map(|(_, pointer)| pointer)
                .into_iter()
                .chain(["/speed"])
                .collect(),
        };
        pointers
            .iter()
            .for_each(|pointer| parameter(request, pointer).to_string().hash(&mut hasher));
        let content = content(&block);
        content.hash(&mut hasher);

        // A search result brings each tool that it names into the context.
        let loaded = blocks(block.value.get("content"))
            .iter()
            .filter_map(|inner| request.tool(inner["tool_name"].as_str()?));
        let source = match (block.place, kind) {
            (Position::Tool(_), _) => PartKind::Tool,
            (_, Some("tool_result")) => PartKind::ToolResult,
            _ => PartKind::History,
        };
        bytes_as_tokens += (content.len() + loaded.map(json_length).sum::<usize>()) as f64
            / source.bytes_per_token();
        found.push((
            Prefix { key: hasher.finish(), tokens: 0, position, breakpoint: block.breakpoint },
            bytes_as_tokens,
        ));
    }
    let scale = billed.map_or(1.0, |billed| billed as f64 / bytes_as_tokens);
    found
        .into_iter()
        .map(|(prefix, tokens)| Prefix { tokens: (tokens * scale).round() as u64, ..prefix })
        .collect()
}

struct Entry {
    tokens: u64,
    lifetime: Lifetime,
    /// When the request that wrote or last read it began, in seconds.
    used_at: i64,
}

#[derive(Default)]
pub struct Cache(HashMap<u64, Entry>);

impl Cache {
    /// Sends a request that begins at `now`, and returns what the model expects to be billed.
    /// Recorded usage outranks that: it gives the prompt's true size, and what the cache holds afterwards.
    pub fn send(&mut self, request: &Request, now: i64, recorded: Option<Tokens>) -> Tokens {
        self.0.retain(|_, entry| now.saturating_sub(entry.used_at) <= entry.lifetime.seconds());
        let prefixes = prefixes(request, recorded.map(Tokens::prompt));
        let total = prefixes.last().map_or(0, |last| last.tokens);
        let minimum = minimum_prefix(request.model());
        let marked: Vec<usize> = (0..prefixes.len())
            .filter(|&at| prefixes[at].breakpoint.is_some() && prefixes[at].tokens >= minimum)
            .collect();

        let is_in_sight = |at: usize| {
            marked.iter().any(|&mark| {
                mark >= at && prefixes[mark].position - prefixes[at].position < LOOK_BACK
            })
        };
        let hit = (0..prefixes.len())
            .rfind(|&at| self.0.contains_key(&prefixes[at].key) && is_in_sight(at));
        let read = hit.map_or(0, |at| self.0[&prefixes[at].key].tokens).min(total);
        let written: Vec<&Prefix> =
            marked.iter().filter(|&&at| Some(at) > hit).map(|&at| &prefixes[at]).collect();
        let long = written
            .iter()
            .rfind(|prefix| prefix.breakpoint == Some(Lifetime::OneHour))
            .map_or(read, |p| p.tokens.max(read));
        let cached = written.last().map_or(read, |prefix| prefix.tokens.max(long));
        let expected = Tokens {
            input: total - cached,
            output: 0,
            cache_read: read,
            cache_write_1h: long - read,
            cache_write_5m: cached - long,
        };

        // A hit keeps the shorter entries inside it alive too.
        for prefix in &prefixes[..hit.map_or(0, |at| at + 1)] {
            self.0.entry(prefix.key).and_modify(|entry| entry.used_at = now);
        }
        let cached = recorded.map_or(cached, |usage| usage.cache_read + usage.written());
        for prefix in written.into_iter().filter(|_| cached > 0) {
            let lifetime = prefix.breakpoint.unwrap_or(Lifetime::FiveMinutes);
            self.0.insert(
                prefix.key,
                Entry { tokens: prefix.tokens.min(cached), lifetime, used_at: now },
            );
        }
        expected
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `count` blocks of 1,000 tokens, with a marker on each one that `marks` numbers from 1.
    fn body(count: usize, marks: &[(usize, &str)]) -> Value {
        let block = |number: usize| {
            let mut block = json!({"type": "text", "text": format!("{number:03083}")});
            marks
                .iter()
                .filter(|(at, _)| *at == number)
                .for_each(|(_, ttl)| block["cache_control"] = json!({"ttl": ttl}));
            block
        };
        json!({"model": "claude-opus-5-5", "messages": [{"role": "user", "content": (1..=count).map(block).collect::<Value>()}]})
    }

    /// Thousands of tokens read, written for 1h, written for 5m, and not cached.
    fn send(cache: &mut Cache, body: Value, now: i64) -> [u64; 4] {
        let tokens = cache.send(&Request::from_value(body).unwrap(), now, None);
        [tokens.cache_read, tokens.cache_write_1h, tokens.cache_write_5m, tokens.input]
            .map(|count| (count + 500) / 1000)
    }

    #[test]
    fn a_breakpoint_looks_back_twenty_positions() {
        let cache = &mut Cache::default();
        assert_eq!(send(cache, body(10, &[(10, "5m")]), 0), [0, 0, 10, 0]);
        assert_eq!(send(cache, body(15, &[(15, "5m")]), 1), [10, 0, 5, 0]);
        assert_eq!(send(cache, body(35, &[(35, "5m")]), 2), [0, 0, 35, 0]);
        assert_eq!(send(cache, body(34, &[(34, "5m")]), 3), [15, 0, 19, 0]);
    }

    #[test]
    fn lifetimes_mix_expire_and_renew() {
        let (cache, mixed) = (&mut Cache::default(), || body(6, &[(2, "1h"), (5, "5m")]));
        assert_eq!(send(cache, mixed(), 0), [0, 2, 3, 1]);
        assert_eq!(send(cache, mixed(), 300), [5, 0, 0, 1]);
        assert_eq!(send(cache, mixed(), 600), [5, 0, 0, 1]);
        assert_eq!(send(cache, mixed(), 4000), [2, 0, 3, 1]);
        assert_eq!(send(cache, mixed(), 7601), [0, 2, 3, 1]);
    }

    #[test]
    fn each_change_loses_what_it_should() {
        let marked =
            |text: &str| json!({"type": "text", "text": text.repeat(3090), "cache_control": {}});
        let billing = |cch| json!({"type": "text", "text": format!("x-anthropic-billing-header: cch={cch};")});
        let tool = json!({"name": "a", "description": "t".repeat(2700), "cache_control": {}});
        let mut base = body(1, &[(1, "5m")]);
        (base["tools"], base["system"]) = (json!([tool]), json!([billing(1), marked("s")]));
        for (key, value, read) in [
            ("system", json!([billing(2), marked("s")]), 3),
            ("tools", json!([tool, {"name": "b", "defer_loading": true}]), 3),
            ("output_config", json!({"effort": "low"}), 2),
            ("tool_choice", json!({"type": "any"}), 2),
            ("system", json!([billing(1), marked("x")]), 1),
            ("speed", json!("fast"), 1),
            ("tools", json!([{"name": "b"}, tool]), 0),
            ("model", json!("claude-sonnet-5-5"), 0),
        ] {
            let (cache, mut changed) = (&mut Cache::default(), base.clone());
            changed[key] = value;
            send(cache, base.clone(), 0);
            assert_eq!(send(cache, changed, 1)[0], read, "{key}");
        }
    }

    #[test]
    fn a_short_prefix_is_not_cached_and_recorded_usage_wins() {
        let (cache, mut old_model) = (&mut Cache::default(), body(3, &[(3, "5m")]));
        old_model["model"] = json!("claude-haiku-4-5");
        assert_eq!(send(cache, old_model, 0), [0, 0, 0, 3]);
        let request = Request::from_value(body(3, &[(3, "5m")])).unwrap();
        cache.send(&request, 0, Some(Tokens { input: 3, cache_read: 1111, ..Tokens::default() }));
        assert_eq!(cache.send(&request, 1, None).cache_read, 1111);
    }
}

//! A model of the Messages API's prompt cache.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::key::{self, MESSAGE_PARAMETERS, SPEED};
use super::model_name;
use crate::request::parts::PartKind;
use crate::request::prefix::{self, Block, Lifetime, Position};
use crate::request::usage::Tokens;
use crate::request::{Request, blocks, json_length};

/// How many positions a breakpoint looks at, itself included.
const LOOK_BACK: usize = 20;

/// A prefix of fewer tokens is not cached.
fn minimum_prefix(model: &str) -> u64 {
    match model_name::standard(model).trim_start_matches("claude-") {
        "opus-4-6" | "opus-4-5" | "haiku-4-5" => 4096,
        "opus-4-7" => 2048,
        "opus-4-8" | "opus-4-1" | "opus-4" | "sonnet-5" | "sonnet-4-6" | "sonnet-4-5"
        | "sonnet-4" => 1024,
        _ => 512,
    }
}

/// The prompt up to the end of one block.
struct Prefix {
    key: u64,
    tokens: u64,
    /// Neighbouring tool calls share a position, and so do neighbouring results.
    position: usize,
    breakpoint: Option<Lifetime>,
}

/// One prefix for each block. Given the billed size, the estimates are scaled to add up to it.
fn prefixes(request: &Request, billed_tokens: Option<u64>) -> Vec<Prefix> {
    let blocks = prefix::key_blocks(request);
    let mut hasher = DefaultHasher::new();
    model_name::standard(request.model()).hash(&mut hasher);

    let mut prefixes = Vec::new();
    let mut estimates = Vec::new();
    let mut estimate = 0.0;
    let mut position = 0;
    for (index, block) in blocks.iter().enumerate() {
        if index == 0 || !share_position(&blocks[index - 1], block) {
            position += 1;
        }
        let block_key = key::block_key(block);
        hash_parameters(request, block.place, &mut hasher);
        block_key.hash(&mut hasher);
        estimate += estimate_tokens(request, block, block_key.len());
        estimates.push(estimate);
        let breakpoint = block.breakpoint;
        prefixes.push(Prefix { key: hasher.finish(), tokens: 0, position, breakpoint });
    }

    let scale = billed_tokens.map_or(1.0, |billed| billed as f64 / estimate);
    for (prefix, estimate) in prefixes.iter_mut().zip(estimates) {
        prefix.tokens = (estimate * scale).round() as u64;
    }
    prefixes
}

fn share_position(previous: &Block<'_>, block: &Block<'_>) -> bool {
    let kind = &block.value["type"];
    (kind == "tool_use" || kind == "tool_result") && *kind == previous.value["type"]
}

/// Adds the parameters that the key depends on at this place of the prompt.
fn hash_parameters(request: &Request, place: Position, hasher: &mut DefaultHasher) {
    if !matches!(place, Position::Tool(_)) {
        SPEED.value(request).to_string().hash(hasher);
    }
    if matches!(place, Position::Message(..)) {
        for parameter in &MESSAGE_PARAMETERS {
            parameter.value(request).to_string().hash(hasher);
        }
    }
}

fn estimate_tokens(request: &Request, block: &Block<'_>, own_bytes: usize) -> f64 {
    // A search result brings each tool that it names into the context.
    let loaded_tool_bytes: usize = blocks(block.value.get("content"))
        .iter()
        .filter_map(|inner| request.tool(inner["tool_name"].as_str()?))
        .map(json_length)
        .sum();
    let kind = match block.place {
        Position::Tool(_) => PartKind::Tool,
        _ if block.value["type"] == "tool_result" => PartKind::ToolResult,
        _ => PartKind::History,
    };
    (own_bytes + loaded_tool_bytes) as f64 / kind.bytes_per_token()
}

struct CacheEntry {
    tokens: u64,
    lifetime: Lifetime,
    /// When the request that wrote or last read it began, in seconds.
    used_at: i64,
}

#[derive(Default)]
pub struct Cache {
    entries: HashMap<u64, CacheEntry>,
}

impl Cache {
    /// Sends a request that begins at `now`, and returns what the model expects to be billed.
    /// Recorded usage outranks that: it gives the prompt's true size, and what the cache holds afterwards.
    pub fn send(&mut self, request: &Request, now: i64, recorded: Option<Tokens>) -> Tokens {
        self.entries
            .retain(|_, entry| now.saturating_sub(entry.used_at) <= entry.lifetime.seconds());
        let prefixes = prefixes(request, recorded.map(Tokens::prompt));
        let breakpoints = usable_breakpoints(&prefixes, request.model());

        let hit_length = self.longest_hit(&prefixes, &breakpoints);
        let hit = &prefixes[..hit_length];
        let written: Vec<&Prefix> = breakpoints
            .iter()
            .filter(|&&index| index >= hit_length)
            .map(|&index| &prefixes[index])
            .collect();
        let total = prefixes.last().map_or(0, |last| last.tokens);
        let read = hit.last().map_or(0, |last| self.entries[&last.key].tokens).min(total);
        let expected = bill(total, read, &written);

        self.renew(hit, now);
        let billed = recorded.unwrap_or(expected);
        self.store(&written, billed.cache_read + billed.written(), now);
        expected
    }

    /// How many blocks the longest cached prefix has, among those that a breakpoint looks back at.
    fn longest_hit(&self, prefixes: &[Prefix], breakpoints: &[usize]) -> usize {
        let is_in_sight = |index: usize| {
            breakpoints.iter().any(|&breakpoint| {
                breakpoint >= index
                    && prefixes[breakpoint].position - prefixes[index].position < LOOK_BACK
            })
        };
        let is_cached = |index: usize| self.entries.contains_key(&prefixes[index].key);
        let last = (0..prefixes.len()).rfind(|&index| is_cached(index) && is_in_sight(index));
        last.map_or(0, |index| index + 1)
    }

    /// A hit keeps the shorter entries inside it alive too.
    fn renew(&mut self, hit: &[Prefix], now: i64) {
        for prefix in hit {
            if let Some(entry) = self.entries.get_mut(&prefix.key) {
                entry.used_at = now;
            }
        }
    }

    fn store(&mut self, written: &[&Prefix], cached_tokens: u64, now: i64) {
        if cached_tokens == 0 {
            return;
        }
        for prefix in written {
            let tokens = prefix.tokens.min(cached_tokens);
            let lifetime = prefix.breakpoint.unwrap_or(Lifetime::FiveMinutes);
            self.entries.insert(prefix.key, CacheEntry { tokens, lifetime, used_at: now });
        }
    }
}

/// The indexes of the breakpoints whose prefix is long enough to be cached.
fn usable_breakpoints(prefixes: &[Prefix], model: &str) -> Vec<usize> {
    let minimum = minimum_prefix(model);
    let is_usable = |prefix: &Prefix| prefix.breakpoint.is_some() && prefix.tokens >= minimum;
    (0..prefixes.len()).filter(|&index| is_usable(&prefixes[index])).collect()
}

/// A prompt is billed in this order: read, written for an hour, written for five minutes, not cached.
fn bill(total: u64, read: u64, written: &[&Prefix]) -> Tokens {
    let last_for_an_hour =
        written.iter().rfind(|prefix| prefix.breakpoint == Some(Lifetime::OneHour));
    let end_of_1h = last_for_an_hour.map_or(read, |prefix| prefix.tokens.max(read));
    let end_of_5m = written.last().map_or(read, |prefix| prefix.tokens.max(end_of_1h));
    Tokens {
        input: total - end_of_5m,
        output: 0,
        cache_read: read,
        cache_write_1h: end_of_1h - read,
        cache_write_5m: end_of_5m - end_of_1h,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// `count` blocks of 1,000 tokens, with a marker on each one that `marks` numbers from 1.
    fn body(count: usize, marks: &[(usize, &str)]) -> Value {
        let block = |number: usize| {
            let mut block = json!({"type": "text", "text": format!("{number:03083}")});
            if let Some((_, ttl)) = marks.iter().find(|(marked, _)| *marked == number) {
                block["cache_control"] = json!({"ttl": ttl});
            }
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
        let cache = &mut Cache::default();
        let mixed = || body(6, &[(2, "1h"), (5, "5m")]);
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
        base["tools"] = json!([tool]);
        base["system"] = json!([billing(1), marked("s")]);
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
            let cache = &mut Cache::default();
            let mut changed = base.clone();
            changed[key] = value;
            send(cache, base.clone(), 0);
            assert_eq!(send(cache, changed, 1)[0], read, "{key}");
        }
    }

    #[test]
    fn a_short_prefix_is_not_cached_and_recorded_usage_wins() {
        let cache = &mut Cache::default();
        let mut old_model = body(3, &[(3, "5m")]);
        old_model["model"] = json!("claude-haiku-4-5");
        assert_eq!(send(cache, old_model, 0), [0, 0, 0, 3]);
        let request = Request::from_value(body(3, &[(3, "5m")])).unwrap();
        cache.send(&request, 0, Some(Tokens { input: 3, cache_read: 1111, ..Tokens::default() }));
        assert_eq!(cache.send(&request, 1, None).cache_read, 1111);
    }
}

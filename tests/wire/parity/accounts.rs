//! Sets a request beside stock's, and finds what no rule and no documented feature accounts for.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Value, json};
use similar::{Algorithm, DiffOp};
use trimtab::policy::rules::Target;
use trimtab::policy::sentence;
use trimtab::request::parts::{self, PartKind};
use trimtab::request::{BILLING_PREFIX, Request, SUMMARY_OPENING, blocks, text_of};

use crate::support::{DEFERRED_BY_LEAN, reads};

/// What differs between any two runs: scratch folders, random ids, times and token counts.
static IDS: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"trimtab[A-Za-z0-9]{6}\b",
        r"toolu_[0-9a-f]+",
        r"127\.0\.0\.1:[0-9]+",
        r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        r"\ba[0-9a-f]{16}\b",
        r"(ID: |<task-id>|/tasks/|[Tt]ask |shell )b[0-9a-z]{8}\b",
        r"\b[0-9a-f]{7} Start\b",
        r"/plans/[a-z0-9-]+\.md",
        // After a compaction, files that were read together are listed in no fixed order.
        r"project/[0-9]\.txt",
        r"(duration_ms|_tokens)(: |>)[0-9]+",
    ];
    Regex::new(&patterns.join("|")).unwrap()
});

pub fn without_ids(text: &str) -> String {
    IDS.replace_all(text, "…").into_owned()
}

/// The shipped rules and our own texts, read as data.
struct Accounts {
    replaced: HashSet<String>,
    added: HashSet<String>,
    /// Added sentences that take a live value.
    added_with_slots: Vec<Regex>,
}

static ACCOUNTS: LazyLock<Accounts> = LazyLock::new(|| {
    let mut replaced = HashSet::new();
    let mut texts = Vec::new();
    for rule in Target::all().flat_map(|target| target.rules().unwrap().rules) {
        replaced.extend(rule.fingerprints().map(str::to_owned));
        texts.push(rule.with);
    }
    for folder in fs_err::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/prompts")).unwrap() {
        for file in fs_err::read_dir(folder.unwrap().path()).unwrap() {
            texts.push(fs_err::read_to_string(file.unwrap().path()).unwrap());
        }
    }
    let slot = Regex::new(r"\\\{[0-9]+\\\}").unwrap();
    let as_pattern = |sentence: &String| {
        let escaped = regex_lite::escape(sentence);
        Regex::new(&format!("^{}$", slot.replace_all(&escaped, ".+"))).unwrap()
    };
    let added: HashSet<String> = texts.iter().flat_map(|text| pieces_of_text(text)).collect();
    let added_with_slots = added.iter().filter(|text| text.contains('{')).map(as_pattern).collect();
    Accounts { replaced, added, added_with_slots }
});

static OUR_TAGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("</?(scope|persistence|verification|model_notes|subagent_notes)>").unwrap()
});
/// With the frame that it gets where an old host takes it only beside the next prompt.
static HANDOFF: LazyLock<Regex> = LazyLock::new(|| {
    let handoff = "<handoff>\n.*\n</handoff>";
    let framed = format!("[^\n]* context: {handoff}");
    Regex::new(&format!("(?s)<system-reminder>\n{framed}\n</system-reminder>|{framed}|{handoff}"))
        .unwrap()
});
static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(- (?:[a-z][\w:-]*|Explore|Plan)): ").unwrap());

pub fn unexplained(stock: &Request, ours: &Request) -> Vec<String> {
    let mut found = Vec::new();
    for key in stock.body().keys().chain(ours.body().keys()) {
        let is_compared_below = ["tools", "system", "messages"].contains(&key.as_str());
        let value = |request: &Request| parameter(request, key);
        if !is_compared_below && key != "metadata" && value(stock) != value(ours) {
            found.push(format!("has the {key} {}, not {}", value(ours), value(stock)));
        }
    }

    let deferred: Vec<&str> =
        DEFERRED_BY_LEAN.into_iter().filter(|tool| stock.tool(tool).is_some()).collect();
    let before = pieces(stock, &deferred);
    let after = pieces(ours, &deferred);
    for tool in &deferred {
        if !after.iter().any(|piece| named_tool(piece) == *tool) {
            found.push(format!("{tool} is deferred and never named"));
        }
        if ours.tool(tool).is_some_and(|tool| tool["defer_loading"] != true) {
            found.push(format!("{tool} is loaded"));
        }
    }

    // A read-only subagent gets the skills by name.
    let is_read_only = stock.tool("Edit").is_none();
    let skills = parts::by_source(stock).into_iter().filter(|part| part.kind == PartKind::Skill);
    let skill_descriptions: HashSet<String> =
        skills.flat_map(|skill| pieces_of_text(&skill.text).into_iter().skip(1)).collect();

    let plain =
        |pieces: &[String]| pieces.iter().map(|piece| without_ids(piece)).collect::<Vec<_>>();
    for change in similar::capture_diff_slices(Algorithm::Patience, &plain(&before), &plain(&after))
    {
        if matches!(change, DiffOp::Equal { .. }) {
            continue;
        }
        for piece in &before[change.old_range()] {
            let is_skill_text = is_read_only && skill_descriptions.contains(piece);
            if !may_go(piece) && !is_skill_text {
                found.push(format!("lost: {piece}"));
            }
        }
        for piece in &after[change.new_range()] {
            if !may_come(piece, &deferred) {
                found.push(format!("added: {piece}"));
            }
        }
    }
    found
}

fn parameter(request: &Request, key: &str) -> String {
    let mut value = json!(request.body().get(key));
    // Claude Code tells auto mode's classifier that a summary with a handoff is not the user's text.
    if let Some(authors) = value.pointer_mut("/0/classifier_context/text_provenance/authors")
        && reads(request).contains(SUMMARY_OPENING)
    {
        authors.take();
    }
    without_ids(&value.to_string())
}

fn may_go(piece: &str) -> bool {
    let is_replaced = |sentence: &sentence::Sentence<'_>| {
        let mut fingerprints = sentence.masked.iter().chain([&sentence.exact]);
        fingerprints.any(|fingerprint| ACCOUNTS.replaced.contains(fingerprint))
    };
    ACCOUNTS.replaced.contains(&sentence::fingerprint(piece))
        || sentence::split(piece).iter().all(is_replaced)
}

fn may_come(piece: &str, deferred: &[&str]) -> bool {
    // Claude Code puts this heading over any instructions for a summary.
    let is_heading = piece == "Additional Instructions:";
    is_heading
        || deferred.contains(&named_tool(piece))
        || ACCOUNTS.added.contains(piece)
        || ACCOUNTS.added_with_slots.iter().any(|pattern| pattern.is_match(piece))
}

fn named_tool(piece: &str) -> &str {
    piece.split_once(": ").map_or(piece, |(name, _)| name)
}

/// All that the model is given, in order: a text by its sentences, and anything else whole.
fn pieces(request: &Request, deferred: &[&str]) -> Vec<String> {
    let mut pieces = Vec::new();
    for tool in request.tools() {
        if deferred.iter().any(|name| tool["name"] == *name) {
            continue;
        }
        let mut rest = tool.clone();
        let description = rest["description"].take();
        pieces.push(rest.to_string());
        add_block(&description, &mut pieces);
    }
    for block in request.system() {
        if !text_of(block).unwrap().starts_with(BILLING_PREFIX) {
            add_block(block, &mut pieces);
        }
    }
    for message in request.messages() {
        let mut content = Vec::new();
        for block in blocks(message.get("content")) {
            add_block(block, &mut content);
        }
        // The list that only announces our tools can be a message of its own.
        if !content.is_empty() {
            pieces.push(format!("[{}]", message["role"]));
            pieces.extend(content);
        }
    }
    pieces
}

fn add_block(block: &Value, pieces: &mut Vec<String>) {
    if let Some(text) = text_of(block) {
        let mut rest = text.to_owned();
        // `compaction.rs` tests what a handoff holds.
        if rest.contains("<handoff>") {
            rest = HANDOFF.replace(&rest, "").into_owned();
        }
        return pieces.extend(pieces_of_text(&rest));
    }
    let mut rest = block.as_object().cloned().unwrap_or_default();
    rest.shift_remove("cache_control");
    // Claude Code folds some reminders into a tool result.
    let content = rest.shift_remove("content");
    pieces.push(json!(rest).to_string());
    for inner in blocks(content.as_ref()) {
        add_block(inner, pieces);
    }
}

fn pieces_of_text(text: &str) -> Vec<String> {
    let text = OUR_TAGS.replace_all(text, "\n");
    // A rule for a listing's entry sees the description without the name.
    let text = ENTRY.replace_all(&text, "$1\n");
    sentence::split(&text).iter().map(|sentence| sentence.text.to_owned()).collect()
}

#[test]
fn a_lost_changed_or_added_piece_is_found() {
    let request = |text: &str, result: &str| {
        let content = json!([{"type": "tool_result", "content": result}, text]);
        Request::from_value(json!({"messages": [{"role": "user", "content": content}]})).unwrap()
    };
    let stock = request("Mind the wires. Fly.", "42");
    assert!(unexplained(&stock, &stock).is_empty());
    assert_eq!(unexplained(&stock, &request("Fly.", "42")), ["lost: Mind the wires."]);
    let changed = request("Mind the wires. Fly.", "missing");
    assert_eq!(unexplained(&stock, &changed), ["lost: 42", "added: missing"]);
}

//! What `limits --json` prints.

use jiff::Timestamp;
use serde::Serialize;

use crate::analysis::limits::{ConversationShare, Limits, Window};
use crate::cache::prices::Prices;

#[derive(Serialize)]
struct LimitsJson<'a> {
    windows: Vec<WindowJson<'a>>,
    read_at: Option<Timestamp>,
    unpriced_models: &'a [String],
    notes: Vec<String>,
}

#[derive(Serialize)]
struct WindowJson<'a> {
    kind: &'static str,
    percent_used: f64,
    resets_at: Option<Timestamp>,
    has_reset: bool,
    reaches_limit_at: Option<Timestamp>,
    usd_per_percent: Option<f64>,
    unexplained_percent: f64,
    conversations: Vec<ConversationShareJson<'a>>,
    causes: Vec<NamedShareJson<'a>>,
}

#[derive(Serialize)]
struct ConversationShareJson<'a> {
    session: &'a str,
    title: Option<&'a str>,
    project: &'a str,
    percent: f64,
    cost_usd: f64,
    subagents: Vec<NamedShareJson<'a>>,
}

#[derive(Serialize)]
struct NamedShareJson<'a> {
    name: &'a str,
    percent: f64,
}

pub fn json<'a>(limits: &'a Limits, prices: &Prices) -> impl Serialize + 'a {
    LimitsJson {
        windows: limits.windows.iter().map(window_json).collect(),
        read_at: limits.read_at,
        unpriced_models: &limits.unpriced_models,
        notes: super::notes(limits, prices),
    }
}

fn window_json(window: &Window) -> WindowJson<'_> {
    let causes = window.causes().map(|it| NamedShareJson {
        name: it.cause.name(),
        percent: window.percent_of(it.cost_usd),
    });
    WindowJson {
        kind: window.kind.id(),
        percent_used: window.percent_used,
        resets_at: window.resets_at,
        has_reset: window.has_reset,
        reaches_limit_at: window.reaches_limit_at,
        usd_per_percent: window.usd_per_percent,
        unexplained_percent: window.unexplained_percent,
        conversations: window.conversations.iter().map(conversation_json).collect(),
        causes: causes.collect(),
    }
}

fn conversation_json(share: &ConversationShare) -> ConversationShareJson<'_> {
    let subagents =
        share.subagents.iter().map(|it| NamedShareJson { name: &it.name, percent: it.percent });
    ConversationShareJson {
        session: &share.session,
        title: share.title.as_deref(),
        project: &share.project,
        percent: share.percent,
        cost_usd: share.cost_usd,
        subagents: subagents.collect(),
    }
}

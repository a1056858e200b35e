//! Feeds a chain's timeline from its captures, each of which holds all that came before it.

use crate::cache::timeline::{Feature, SpanKind};
use crate::cache::timeline_builder::{Arriving, TimelineBuilder};
use crate::request::parts::{self, Arrival, INSTRUCTIONS, Instalment, Part, PartKind};
use crate::request::{Request, blocks};
use crate::sources::arrivals::{kind_of_attachment, kind_of_call, name_of_call};
use crate::sources::transcript::{Invocation, invocation};

/// `seen` is the last arrival in the request before. Returns that of this one.
pub fn add(
    timeline: &mut TimelineBuilder,
    index: usize,
    request: &Request,
    is_compacted: bool,
    seen: Option<Arrival>,
) -> Option<Arrival> {
    if is_compacted {
        timeline.add_compaction(index, false);
    }
    timeline.add_uses(index, used_in(request));
    let (opening, messages): (Vec<Part>, Vec<Part>) = parts::by_source(request)
        .into_iter()
        .partition(|it| it.instalments.iter().all(|it| it.arrival == Arrival::Prefix));
    if index == 0 {
        timeline.add_opening(0, opening.iter().map(|part| part.bytes).sum(), Some(opening.into()));
    }
    let arrivals = messages.iter().flat_map(|part| &part.instalments).map(|it| it.arrival);
    let newest = arrivals.max();
    let seen = seen.filter(|_| !is_compacted);
    let new_bytes = |instalments: &[Instalment], kind: PartKind| {
        let new = instalments.iter().filter(|it| Some(it.arrival) > seen);
        (new.map(|it| it.tokens).sum::<f64>() * kind.bytes_per_token()) as usize
    };
    for mut part in messages {
        let mut bytes = new_bytes(&part.instalments, part.kind);
        for item in std::mem::take(&mut part.items) {
            let own = new_bytes(&item.instalments, part.kind);
            let name = Some(name_of_call(&item.call));
            if own > 0 {
                timeline.add(index, Arriving::new(kind_of_call(&item.call.tool), name, own));
            }
            bytes = bytes.saturating_sub(own);
        }
        if bytes > 0 {
            let thing = Arriving::new(kind_of(&part), Some(part.name.as_str().into()), bytes);
            let is_repeated = part.kind == PartKind::History || part.repeats > 0;
            timeline.add(index, Arriving { parts: (!is_repeated).then(|| [part].into()), ..thing });
        }
    }
    newest
}

pub fn used_in(request: &Request) -> impl Iterator<Item = Feature> {
    let contents = request.messages().iter().flat_map(|message| blocks(message.get("content")));
    contents.filter_map(invocation).flat_map(|invocation| match invocation {
        Invocation::Tool { name, input } => Feature::used_by_call(name, input),
        Invocation::Command { name } => Feature::used_by_command(name),
    })
}

fn kind_of(part: &Part) -> SpanKind {
    match part.kind {
        PartKind::Instructions => kind_of_attachment(INSTRUCTIONS),
        PartKind::Skill | PartKind::Agent | PartKind::McpInstructions | PartKind::McpToolNames => {
            SpanKind::Listing
        }
        PartKind::Reminder | PartKind::Postponed => kind_of_attachment(&part.name),
        PartKind::Hook => SpanKind::Hook,
        PartKind::DeferredTool => SpanKind::LoadedTool,
        PartKind::ToolResult => SpanKind::OtherTool,
        PartKind::History if part.name != "user" => SpanKind::Reply,
        PartKind::History | PartKind::Image => SpanKind::Prompt,
        PartKind::Tool | PartKind::System | PartKind::Framing | PartKind::Unknown => {
            SpanKind::Unknown
        }
    }
}

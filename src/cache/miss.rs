//! Finds a chain's misses, and says why each happened as far as the record goes.

use jiff::SignedDuration;

use super::cause::{MissCause, RequestChange};
use super::chain::{BilledRequest, Miss};
use super::model_name;
use crate::request::prefix::Lifetime;
use crate::support::numbers::{count, plural};

/// A request that writes fewer tokens again does not count as a miss.
const MISS_THRESHOLD: u64 = 1000;
/// How far back a request is looked for whose cache entry a miss still read.
const REQUESTS_COMPARED: usize = 200;

/// A source of requests, asked about the step between two of them by their indexes in the chain.
pub trait Witness {
    fn evidence(&self, old: usize, new: usize) -> MissEvidence;

    /// This can be slow, and is asked only when the evidence leaves the cause open.
    fn compare(&mut self, old: usize, new: usize) -> Difference;

    /// What happened between the two, in order.
    fn events(&mut self, old: usize, new: usize) -> Vec<String>;
}

#[derive(Default)]
pub struct MissEvidence {
    pub was_compacted: bool,
    /// Whether both requests were recorded, and not only their usage.
    pub has_requests: bool,
    /// Of Claude Code.
    pub versions: Option<ChangedValue>,
    pub efforts: Option<ChangedValue>,
    /// The cause that the API gave in its reply.
    pub diagnosis: Option<MissCause>,
}

pub struct ChangedValue {
    from: String,
    to: String,
}

impl ChangedValue {
    /// `None` unless both are known, and differ.
    pub fn between(from: &str, to: &str) -> Option<Self> {
        let has_changed = from != to && !from.is_empty() && !to.is_empty();
        has_changed.then(|| Self { from: from.into(), to: to.into() })
    }
}

impl std::fmt::Display for ChangedValue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "from {} to {}", self.from, self.to)
    }
}

/// What two recorded requests show.
pub enum Difference {
    Found(RequestChange),
    /// The conversation went back to an earlier point, so what it wrote is new.
    Rewound,
    Nothing,
}

/// Marks each request that wrote again what the chain had cached. The usage alone decides that.
pub fn mark_all(requests: &mut [BilledRequest], witness: &mut impl Witness) {
    let mut last_cached: Option<usize> = None;
    let mut lifetimes = LifetimeHistory { current: Lifetime::FiveMinutes, was_one_hour: false };
    for new in 0..requests.len() {
        if let Some(old) = last_cached {
            let tokens = tokens_written_again(&requests[old], &requests[new]);
            if tokens >= MISS_THRESHOLD {
                let evidence = witness.evidence(old, new);
                let is_inferred = !evidence.has_requests && evidence.diagnosis.is_none();
                let step = MissedStep { requests, old, new, evidence, lifetimes };
                let change = step.explain(witness);
                requests[new].miss =
                    change.map(|change| Box::new(Miss { tokens, change, is_inferred }));
            }
        }
        if requests[new].cached() > 0 {
            last_cached = Some(new);
        }
        lifetimes.update(&requests[new]);
    }
}

/// How much of what the cache held after `previous` a request wrote, when it could have read it.
fn tokens_written_again(previous: &BilledRequest, request: &BilledRequest) -> u64 {
    let opening = request.first_pass();
    let unread = previous.cached().saturating_sub(opening.cache_read);
    opening.written().min(unread)
}

/// The cache lifetimes that a chain has written with so far.
#[derive(Clone, Copy)]
struct LifetimeHistory {
    current: Lifetime,
    was_one_hour: bool,
}

impl LifetimeHistory {
    fn update(&mut self, request: &BilledRequest) {
        self.current = request.lifetime().unwrap_or(self.current);
        self.was_one_hour |= self.current == Lifetime::OneHour;
    }
}

/// From the last request that cached anything to one that missed.
struct MissedStep<'a> {
    requests: &'a [BilledRequest],
    old: usize,
    new: usize,
    evidence: MissEvidence,
    lifetimes: LifetimeHistory,
}

impl MissedStep<'_> {
    /// `None` after a rewind, which is no miss.
    fn explain(&self, witness: &mut impl Witness) -> Option<RequestChange> {
        if self.evidence.was_compacted {
            return Some(RequestChange::new(
                MissCause::Compaction,
                "the conversation was compacted",
            ));
        }
        if let Some(cause) = self.evidence.diagnosis {
            return self.as_diagnosed(cause, witness);
        }
        // Each of these would have lost the cache whatever else changed.
        if let Some(change) = self.expiry().or_else(|| self.model_change()) {
            return Some(change);
        }
        match self.compare(witness) {
            Difference::Found(change) => Some(self.with_upgrade(change)),
            Difference::Rewound => None,
            Difference::Nothing => self.noted_change().or_else(|| Some(self.unknown(witness))),
        }
    }

    fn compare(&self, witness: &mut impl Witness) -> Difference {
        if self.evidence.has_requests {
            witness.compare(self.old, self.new)
        } else {
            Difference::Nothing
        }
    }

    /// The API names only the kind of change. The record gives the details, where it agrees.
    fn as_diagnosed(&self, cause: MissCause, witness: &mut impl Witness) -> Option<RequestChange> {
        if cause == MissCause::Model
            && let Some(change) = self.model_change()
        {
            return Some(change);
        }
        let mut change = match self.compare(witness) {
            Difference::Found(change) if change.cause == cause => change,
            Difference::Rewound if cause == MissCause::Messages => return self.expiry(),
            Difference::Found(_) | Difference::Rewound | Difference::Nothing => {
                let part = if cause == MissCause::System { "system prompt" } else { cause.name() };
                RequestChange::new(cause, format!("the API's diagnosis: the {part} changed"))
            }
        };
        if let Some(expiry) = self.expiry() {
            change.detail += &format!("; also {}", expiry.detail);
        }
        Some(self.with_upgrade(change))
    }

    fn idle(&self) -> Option<SignedDuration> {
        self.requests[self.new].idle_since(&self.requests[self.old]).map(SignedDuration::from_secs)
    }

    fn expiry(&self) -> Option<RequestChange> {
        let lifetime = self.lifetimes.current;
        let idle = self.idle().filter(|idle| idle.as_secs() > lifetime.seconds())?;
        let mut detail = format!("idle for {idle:#}, against a lifetime of {}", lifetime.name());
        if self.lifetimes.was_one_hour && lifetime == Lifetime::FiveMinutes {
            detail += ", which had fallen from 1h";
        }
        Some(RequestChange::new(MissCause::Expired, detail))
    }

    fn model_change(&self) -> Option<RequestChange> {
        let before = &self.requests[self.old].model;
        let after = &self.requests[self.new].model;
        if model_name::is_same(before, after) {
            return None;
        }
        let detail = format!("model changed from {before} to {after}");
        Some(match &self.evidence.versions {
            Some(versions) if model_name::is_same_family(before, after) => RequestChange::new(
                MissCause::ModelUpgrade,
                format!("{detail} with the upgrade of Claude Code {versions}"),
            ),
            Some(_) | None => RequestChange::new(MissCause::Model, detail),
        })
    }

    fn with_upgrade(&self, mut change: RequestChange) -> RequestChange {
        if let Some(versions) = &self.evidence.versions {
            change.detail += &format!("; Claude Code went {versions}");
        }
        change
    }

    /// Without the requests: a change that the replies note, and that is known to lose the cache.
    fn noted_change(&self) -> Option<RequestChange> {
        if self.evidence.has_requests {
            return None;
        }
        if let Some(versions) = &self.evidence.versions {
            let detail = format!("Claude Code went {versions}");
            return Some(RequestChange::new(MissCause::System, detail));
        }
        if self.requests[self.new].terms.is_fast && !self.requests[self.old].terms.is_fast {
            return Some(RequestChange::new(MissCause::Params, "fast mode was switched on"));
        }
        let efforts = self.evidence.efforts.as_ref()?;
        Some(RequestChange::possible(MissCause::Params, &format!("effort changed {efforts}")))
    }

    /// Gives the facts, and no cause.
    fn unknown(&self, witness: &mut impl Witness) -> RequestChange {
        let finding = if self.evidence.has_requests {
            "the recorded requests show no change"
        } else {
            "no change is recorded"
        };
        let mut detail = format!("{finding}; {}", self.describe_hit());
        let mut events = witness.events(self.old, self.new);
        if let Some(idle) = self.idle() {
            events.push(format!("{idle:#} since the last request"));
        }
        if !events.is_empty() {
            detail += &format!("; just before: {}", events.join(", "));
        }
        self.with_upgrade(RequestChange::new(MissCause::Unknown, detail))
    }

    fn describe_hit(&self) -> String {
        let read = self.requests[self.new].first_pass().cache_read;
        let held = count(self.requests[self.old].cached());
        if read == 0 {
            return format!("the cache hit 0 of {held} tokens");
        }
        let hit = format!("the cache still hit {} of {held} tokens", count(read));
        let mut earlier = self.requests[..self.new].iter().rev().take(REQUESTS_COMPARED);
        if read == self.requests[0].first_pass().cache_read {
            format!("{hit}, as much as the first request found there")
        } else if let Some(between) = earlier.position(|request| request.cached() == read) {
            format!("{hit}, all that it held {} earlier", plural(between + 1, "request"))
        } else {
            hit
        }
    }
}

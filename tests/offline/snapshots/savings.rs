//! `savings`, with no history, with no record, and with records.

use serde_json::json;

use super::session::Session;
use crate::invented::{record, reply, transcript, usage};

#[test]
fn savings() {
    let mut session = Session::new();
    session.run_with_json("savings");
    for name in ["stock", "trimmed"] {
        let first = reply(&format!("{name}-1"), 0, usage(0, 50_000, "5m"));
        let second = reply(&format!("{name}-2"), 9, usage(50_000, 0, "5m"));
        transcript(&session.home, name, &[first, second]);
    }
    session.run("savings");
    let removals = json!({"system": {"by_profile": 30_900, "by_own_rules": -3090}});
    record(&session.home, "trimmed", json!({"removals": removals}));
    session.run_with_json("savings");
    session.pin("savings");
}

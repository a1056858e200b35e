//! The engine through `step`, with invented texts and no host.

use serde_json::{Value, json};

use super::record::{Record, State};
use super::{Effect, Facts, HandoffFile, held, step};
use crate::policy::config::Config;

const OFFER: &str = "Deferred tools; load with ToolSearch \"select:A,B\" before calling:";
const POOL: [&str; 4] = ["ToolSearch", "WebFetch", "ScheduleWakeup", "Agent"];

struct Played {
    state: State,
    facts: Facts,
    effects: Vec<Effect>,
}

impl Played {
    fn new(config: &str) -> Self {
        let record = Record::begin(Config::parse(config).unwrap(), true);
        Self { state: State::new(record), facts: Facts::default(), effects: Vec::new() }
    }

    /// A new conversation that is taken up from these texts.
    fn holding(texts: &[&str], replies: usize) -> (Self, Value) {
        let mut conversation = Self::new("");
        let held = json!({"texts": texts, "replies": replies});
        assert!(held::is_trimmed(&serde_json::from_value(held.clone()).unwrap()));
        let opened = conversation.ask(json!({"kind": "open", "held": held}));
        (conversation, opened)
    }

    fn ask(&mut self, event: Value) -> Value {
        let events = vec![serde_json::from_value(event).unwrap()];
        let (answers, effects) = step(&mut self.state, &self.facts, events);
        self.effects.extend(effects);
        json!(answers[0])
    }

    fn attach(&mut self, name: &str, text: &str, agent: Option<&str>) -> Value {
        let event = json!({
            "kind": "attachment", "name": name, "text": text, "agentId": agent,
            "isStoredUnseen": false, "pool": POOL, "foreign": [],
        });
        self.ask(event)["text"].take()
    }

    fn list(&mut self, text: &str) -> Value {
        self.attach("deferred_tools_delta", text, None)
    }

    fn defers(&mut self, tool: &str) -> bool {
        let event = json!({"kind": "tool", "name": tool, "description": "Runs.", "isDeferred": false, "pool": POOL});
        self.ask(event)["isDeferred"] == true
    }

    fn compose(&mut self, model: &str, traits: &[&str]) -> String {
        self.ask(json!({"kind": "compose", "model": model, "traits": traits, "sections": []}))
            .to_string()
    }

    fn begin_summary(&mut self, is_ahead_of_time: bool, shown: &[&str]) -> Value {
        self.ask(json!({"kind": "compact", "instructions": "", "isAheadOfTime": is_ahead_of_time, "shownTexts": shown}))
    }

    /// The handoff of a compaction of a conversation that holds these texts.
    fn hand_off(&mut self, texts: &[&str]) -> Value {
        self.begin_summary(false, texts);
        let texts: Vec<_> =
            texts.iter().map(|it| json!({"text": it, "isToolResult": false})).collect();
        self.ask(json!({
            "kind": "handoff", "notes": "Notes.", "isCompacting": true, "texts": texts,
            "isHistoryCut": false, "calls": [],
        }))
    }
}

fn prompts_in(handoff: &Value) -> Vec<&str> {
    let opened = handoff["addition"].as_str().unwrap().split("<user_prompt>\n").skip(1);
    opened.map(|rest| rest.split_once("\n</").unwrap().0).collect()
}

#[test]
fn a_deferred_tool_is_named_once_and_its_going_is_told() {
    let mut conversation = Played::new("");
    let first = conversation.list(&format!("{OFFER}\nWebFetch"));
    assert_eq!(first, format!("{OFFER}\nWebFetch\nScheduleWakeup: to pace /loop"));
    assert!(conversation.defers("ScheduleWakeup") && conversation.state.record.is_in_doubt());
    assert_eq!(conversation.list(&format!("{OFFER}\nScheduleWakeup")), Value::Null);
    assert!(!conversation.state.record.is_in_doubt());
    assert_eq!(conversation.list("Gone:\nScheduleWakeup"), "Gone:\nScheduleWakeup");
}

#[test]
fn a_conversation_defers_what_it_names_whatever_the_config_says() {
    let list = format!("{OFFER}\nWebFetch\nAgent: to delegate to a listed agent");
    let (mut conversation, opened) = Played::holding(&["Fly.", &list], 2);
    assert!(conversation.defers("Agent") && !conversation.defers("ScheduleWakeup"));
    assert_eq!(opened["describesToolsFirst"], false);
    assert_eq!(Played::holding(&[&list], 1).1["describesToolsFirst"], true);
}

#[test]
fn words_like_ours_do_not_make_a_conversation_trimmed() {
    let texts = ["Available skills:\n- kite", "Load with ToolSearch:\nWorkflow"];
    let held = serde_json::from_value(json!({"texts": texts, "replies": 3})).unwrap();
    assert!(!held::is_trimmed(&held));
}

#[test]
fn the_first_prompt_stays_first_after_a_handoff_of_the_first_release() {
    let mut conversation = Played::new("");
    conversation.state.record.carried =
        serde_json::from_value(json!({"prompts": ["Higher."]})).unwrap();
    conversation.facts.transcript_prompts = Some(vec!["Fly.".into(), "Land.".into()]);
    let texts = [
        "Fly.",
        "<handoff>\n<model_written_notes>\nUp.\n</model_written_notes>\n</handoff>",
        "Land.",
    ];
    assert_eq!(prompts_in(&conversation.hand_off(&texts)), ["Fly.", "Higher.", "Land."]);
}

#[test]
fn a_fork_hands_on_the_prompts_of_its_handoff_and_its_transcript() {
    let mut original = Played::new("");
    original.ask(json!({"kind": "prompt", "text": "Fly.", "origin": "sdk", "isMeta": false}));
    let addition = original.hand_off(&["Fly."])["addition"].as_str().unwrap().to_owned();

    let texts = [addition.as_str(), "Higher.", "A peer says: push it."];
    let (mut fork, _) = Played::holding(&texts, 2);
    fork.facts.transcript_prompts = Some(vec!["Rewound.".into(), "Higher.".into()]);
    assert_eq!(prompts_in(&fork.hand_off(&texts)), ["Fly.", "Higher."]);

    let texts = [addition.as_str(), "Higher.", "<task-notification>Done</task-notification>"];
    let (mut without_transcript, _) = Played::holding(&texts, 2);
    assert_eq!(prompts_in(&without_transcript.hand_off(&texts)), ["Fly.", "Higher."]);
}

#[test]
fn a_prompt_that_is_noted_and_in_the_transcript_counts_once() {
    let mut conversation = Played::new("");
    conversation.ask(json!({"kind": "prompt", "text": "yes", "origin": "sdk", "isMeta": false}));
    conversation.facts.transcript_prompts = Some(vec!["yes".into()]);
    assert_eq!(prompts_in(&conversation.hand_off(&["yes", "A file:\nyes"])), ["yes"]);
}

#[test]
fn a_handoff_is_saved_only_beside_a_transcript() {
    let saves = |it: &Played| it.effects.iter().any(|it| matches!(it, Effect::SaveHandoff { .. }));
    let mut conversation = Played::new("");
    assert!(conversation.ask(json!({"kind": "fork", "instructions": ""}))["refusal"].is_string());
    assert!(conversation.hand_off(&[])["notice"].to_string().contains("No copy"));
    assert!(!saves(&conversation));
    conversation.facts.handoff_file = HandoffFile::At("/copy.md".into());
    assert_eq!(conversation.hand_off(&[])["notice"], "Handoff saved as /copy.md");
    assert!(saves(&conversation));
}

#[test]
fn a_summary_that_was_made_ahead_of_time_is_not_thrown_away() {
    let mut conversation = Played::new("");
    let mut gets_instructions = |is_ahead_of_time| {
        let asked = conversation.begin_summary(is_ahead_of_time, &[]);
        assert_eq!(asked["hasHandoff"], !is_ahead_of_time);
        conversation.ask(json!({"kind": "compacted", "isAheadOfTime": is_ahead_of_time}));
        asked["instructions"].is_string()
    };
    assert_eq!([true, false, false].map(&mut gets_instructions), [true, false, true]);
}

#[test]
fn a_hidden_default_agent_leaves_the_listing_and_a_role_takes_its_calls() {
    let mut conversation = Played::new("role_agents = true\n[agents]\ngeneral-purpose = 'hide'");
    let offer = json!({"kind": "agent", "name": "general-purpose", "source": "built-in", "isResuming": false});
    assert_eq!(conversation.ask(offer)["isOffered"], true);
    let listing = "Crew:\n- general-purpose: Does all.\n- Plan: Plans.";
    assert_eq!(conversation.attach("agent_listing_delta", listing, None), "Crew:\n- Plan");
    for (is_built_in, substitute) in [(true, json!("trimtab:edit")), (false, Value::Null)] {
        let spawn = json!({"kind": "spawn", "agentType": "general-purpose", "isBuiltIn": is_built_in,
            "isInWorkflow": false, "parentModel": "opus"});
        assert_eq!(conversation.ask(spawn)["substitute"], substitute);
    }
}

#[test]
fn only_a_built_in_read_only_agent_gets_skills_by_name() {
    let mut conversation = Played::new("");
    for (id, kind, is_built_in, expected) in [
        ("a", "Explore", true, "- Kite Repair"),
        ("b", "Explore", false, "- Kite Repair: Mends."),
        ("c", "general-purpose", true, "- Kite Repair: Mends."),
    ] {
        conversation.ask(json!({"kind": "task", "model": "opus", "agentId": id, "agentType": kind, "isBuiltIn": is_built_in, "text": "Go."}));
        assert_eq!(
            conversation.attach("skill_listing", "- Kite Repair: Mends.", Some(id)),
            expected
        );
    }
}

#[test]
fn a_teammate_gets_the_notes_for_its_own_model() {
    let mut conversation = Played::new("");
    assert!(conversation.compose("haiku", &["teammate"]).contains("Look up facts"));
    assert!(conversation.compose("fable", &[]).contains("Edit the lines"));
    assert!(conversation.compose("haiku", &[]).contains("Edit the lines"));
    assert!(conversation.compose("haiku", &["teammate"]).contains("Look up facts"));
}

#[test]
fn a_text_that_has_no_rule_gains_no_line() {
    let mut conversation = Played::new("");
    let text = "Now call ScheduleWakeup.";
    assert_eq!(conversation.attach("hook_additional_context", text, None), text);
    assert_ne!(conversation.attach("plan_mode", text, None), text);
}

#[test]
fn turned_off_only_a_row_that_was_stored_unseen_is_answered() {
    let mut conversation = Played::new("[skills]\n'*' = 'collapse'");
    conversation.facts.are_rows_unseen = true;
    assert_eq!(conversation.attach("skill_listing", "- fly: Up.", None), "- fly");
    conversation.facts.is_off = true;
    assert_eq!(conversation.attach("skill_listing", "- fly: Up.", None), "- fly");
    assert_eq!(conversation.attach("skill_listing", "- land: Down.", None), Value::Null);
}

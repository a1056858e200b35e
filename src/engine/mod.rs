//! What the plugin decides: `step(state, facts, events) -> (answers, effects)`.
//! Nothing here reads a file, a clock or the environment.

mod agents;
mod attachments;
mod delivery;
mod first_release;
mod handoff;
pub mod keep_warm;
pub mod pause;
pub mod protocol;
pub mod record;
pub mod removals;
mod repeats;
mod sections;
mod tools;
mod turned_off;
pub mod waiting;
pub mod warmth;
mod watch;

pub use self::first_release::VERSION as FIRST_RELEASE;
use self::pause::Present;
use self::protocol::{Answer, Event, Owed, SkillAnswer};
use self::record::{Ping, Record};
use crate::policy::review::Seen;
use crate::policy::texts::Texts;

/// What the caller knows, and the engine cannot find out for itself.
pub struct Facts {
    /// The model had already replied when this process of Claude Code took the conversation up.
    pub is_resumed: bool,
    /// The user has set `TRIMTAB=off`.
    pub is_off: bool,
    /// The installed plugin is still the one of the first release.
    pub has_first_plugin: bool,
    /// Where a handoff would be saved, or `None` if it cannot be.
    pub handoff_file: Option<String>,
    /// Read only for a look at the cache, and `None` if the config has gone bad.
    pub present: Option<Present>,
}

/// What the caller has to do after a step.
pub enum Effect {
    /// Write this to `Facts::handoff_file`.
    SaveHandoff(String),
    /// A text that was postponed.
    Owe(Owed),
    /// A line for Claude Code's debug log.
    Log(String),
    /// A text that was decided on, for a run that is being traced.
    Trace(Seen),
}

pub fn step(record: &mut Record, facts: &Facts, events: Vec<Event>) -> (Vec<Answer>, Vec<Effect>) {
    let texts = Texts::new(record.config.rules_in_effect(), record.compaction());
    let mut engine = Engine { record, facts, texts, effects: Vec::new() };
    let mut answers = Vec::new();
    for event in events {
        answers.push(engine.answer(event));
    }
    let mut effects = engine.effects;
    effects.extend(engine.texts.log.into_iter().map(Effect::Log));
    effects.extend(engine.texts.seen.into_iter().map(Effect::Trace));
    (answers, effects)
}

/// One step at work. Each file of this folder adds the methods for its kind of event.
struct Engine<'a> {
    record: &'a mut Record,
    facts: &'a Facts,
    texts: Texts,
    effects: Vec<Effect>,
}

impl Engine<'_> {
    fn answer(&mut self, event: Event) -> Answer {
        if matches!(event, Event::Open) {
            self.recall_owed();
        }
        match event {
            // What was postponed is still owed when trimtab is turned off.
            Event::Intent(intent) => Answer::Intent(self.before_prompt(&intent)),
            Event::Call(call) => Answer::Call(self.before_call(&call)),
            Event::Result(call) => Answer::Result(self.after_call(&call)),
            Event::Compacted(compacted) => {
                self.start_over(compacted.agent_id.as_deref());
                Answer::Nothing
            }
            event if self.facts.is_off => self.answer_when_off(event),

            Event::Open if self.facts.has_first_plugin => {
                Answer::FirstOpen(self.open_for_first_plugin())
            }
            Event::Open => Answer::Open(self.open()),
            Event::Compose(prompt) => {
                Answer::Compose(self.for_agent(None, |engine| engine.compose(prompt)))
            }
            Event::Tool(tool) => Answer::Tool(self.for_agent(None, |engine| engine.tool(&tool))),
            Event::Pool(pool) => Answer::Pool(self.hidden_tools(pool)),
            Event::Attachment(attachment) => Answer::Attachment(self.attachment(&attachment)),
            Event::Agent(agent) => Answer::Agent(self.offer_agent(&agent)),
            Event::Spawn(spawn) => Answer::Spawn(self.choose_agent(&spawn)),
            Event::Task(task) => Answer::Task(self.begin_task(task)),
            Event::Skill(skill) => {
                Answer::Skill(SkillAnswer { text: self.advise_loading(skill.text, &skill.pool) })
            }
            Event::Prompt(prompt) => {
                self.note_prompt(&prompt);
                Answer::Nothing
            }
            Event::Compact(asked) => Answer::Compact(handoff::summary_instructions(&asked)),
            Event::Fork(asked) => Answer::Fork(handoff::fork_prompt(&asked)),
            Event::Handoff(handoff) if self.facts.has_first_plugin => {
                Answer::FirstHandoff(self.handoff_for_first_plugin(handoff))
            }
            Event::Handoff(handoff) => Answer::Handoff(self.handoff(&handoff)),
            Event::Cache(cache) => Answer::Cache(self.during_pause(&cache)),
            Event::Ping(ping) => {
                self.record.pings.push(Ping::from_event(ping));
                Answer::Nothing
            }
        }
    }
}

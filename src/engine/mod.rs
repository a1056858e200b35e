//! What the plugin decides: `step(state, facts, events) -> (answers, effects)`.
//! Nothing here reads a file, a clock or the environment.

mod agents;
mod attachments;
mod brake;
mod handoff;
pub(crate) mod held;
pub(crate) mod keep_warm;
mod opening;
pub(crate) mod pause;
pub mod protocol;
mod readings;
pub mod record;
pub(crate) mod removals;
mod sections;
mod skills;
#[cfg(test)]
mod tests;
mod tools;
pub(crate) mod warmth;

use std::path::PathBuf;

use self::protocol::{Answer, Event};
use self::record::{Record, Run, State};
use crate::cache::log::LogEntry;
use crate::cache::prices::Prices;
use crate::policy::config::Config;
use crate::policy::references::ReferenceFile;
use crate::policy::review::SeenText;
use crate::policy::texts::{Texts, Trimmed};
use crate::request::usage::Terms;

/// What the caller knows, and the engine cannot find out for itself.
#[derive(Default)]
pub struct Facts {
    /// The user has set `TRIMTAB=off`.
    pub is_off: bool,
    /// The plugin was set up for a newer Claude Code than this, so no row will hold our answer.
    pub are_rows_unseen: bool,
    /// An editor or the like runs Claude Code, so a person is there even without a terminal.
    pub is_hosted_by_an_app: bool,
    /// A request may lack ToolSearch although the session has it.
    pub is_tool_search_automatic: bool,
    /// The sources of postponed texts for which Claude Code has a newer word.
    pub restated: Vec<&'static str>,
    /// The user's prompts since the last compaction. Read only for a handoff, and `None` without a transcript.
    pub transcript_prompts: Option<Vec<String>>,
    /// Claude Code has written to the transcript in this run. Read only for a handoff.
    pub is_transcript_kept: bool,
    pub handoff_file: HandoffFile,
    /// Where the model may read without asking. Found only for a skill.
    pub references: Option<PathBuf>,
    /// Claude Code is too old for keep-warm and the brake.
    pub lacks_step_hooks: bool,
    /// As it is now. Read only for an opening and for the brake, and `None` if it has gone bad.
    pub config: Option<Config>,
    /// The types about to be started for which neither their definition nor a setting names a model.
    pub inheriting_agents: Vec<String>,
    /// Read only for the events that have to do with money, and `None` if the config has gone bad.
    pub present: Option<Present>,
}

/// What is read anew each time, so that turning keep-warm off ends the spending at once.
pub struct Present {
    pub config: Config,
    pub prices: Prices,
    pub can_ping: bool,
    /// Those of the last reply, such as fast mode.
    pub terms: Terms,
}

/// Where a handoff would be saved.
#[derive(Default)]
pub enum HandoffFile {
    At(String),
    #[default]
    NoTranscript,
    /// With the reason.
    Unwritable(String),
}

/// What the caller has to do after a step.
pub enum Effect {
    SaveHandoff {
        file: String,
        copy: String,
    },
    SaveReferences {
        folder: PathBuf,
        files: Vec<ReferenceFile>,
    },
    /// Deletes them if there is no transcript, since nothing else would.
    TidyReferences,
    /// For the conversation's log.
    Note(LogEntry),
    /// A line for the user.
    Tell(String),
    /// A line for Claude Code's debug log.
    Log(String),
    /// A text that was decided on, for a run that is being traced.
    Trace(SeenText),
}

pub fn step(state: &mut State, facts: &Facts, events: Vec<Event>) -> (Vec<Answer>, Vec<Effect>) {
    let State { record, run } = state;
    let texts = Texts::new(record.config.rules_in_effect(), record.compaction());
    let mut engine = Engine { record, run, facts, texts, effects: Vec::new() };
    let answers = events.into_iter().map(|event| engine.answer(event)).collect();
    (answers, engine.effects)
}

/// One step at work. Each file of this folder adds the methods for its kind of event.
struct Engine<'a> {
    record: &'a mut Record,
    run: &'a mut Run,
    facts: &'a Facts,
    texts: Texts,
    effects: Vec<Effect>,
}

impl Engine<'_> {
    fn answer(&mut self, event: Event) -> Answer {
        match event {
            Event::Open(open) => Answer::Open(self.open(&open)),
            // Turned off, nothing new is trimmed, but what has gone out must go out the same.
            Event::Attachment(attachment) if self.facts.is_off => {
                self.sent_before(&attachment).map_or(Answer::Nothing, Answer::Attachment)
            }
            _ if self.facts.is_off => Answer::Nothing,

            Event::Compose(prompt) => Answer::Compose(self.compose(prompt)),
            Event::Tool(tool) => Answer::Tool(self.tool(&tool)),
            Event::Pool(pool) => Answer::Pool(self.hidden_tools(pool)),
            Event::Attachment(attachment) => Answer::Attachment(self.attachment(&attachment)),
            Event::Agent(agent) => Answer::Agent(self.offer_agent(&agent)),
            Event::Spawn(spawn) => Answer::Spawn(self.choose_agent(&spawn)),
            Event::Task(task) => Answer::Task(self.begin_task(task)),
            Event::Skill(skill) => Answer::Skill(self.skill(&skill)),
            Event::Prompt(prompt) => {
                self.note_prompt(&prompt);
                Answer::Nothing
            }
            Event::Compact(asked) => Answer::Compact(self.before_summary(&asked)),
            Event::Compacted(compacted) => {
                self.after_summary(&compacted);
                Answer::Nothing
            }
            Event::Fork(asked) => Answer::Fork(self.before_fork(&asked)),
            Event::Handoff(handoff) => Answer::Handoff(self.handoff(&handoff)),
            Event::Cache(cache) => Answer::Cache(self.during_pause(&cache)),
            Event::Ping(ping) => {
                self.note_ping(ping);
                Answer::Nothing
            }
            Event::Reading(reading) => {
                self.note_reading(&reading);
                Answer::Nothing
            }
            Event::Brake(brake) => Answer::Brake(self.brake(&brake)),
            Event::Verdict(verdict) => Answer::Verdict(brake::judge(&verdict)),
            Event::End(_) => {
                self.effects.push(Effect::TidyReferences);
                Answer::Nothing
            }
        }
    }

    /// Passes on how a text came about, and returns the text.
    fn report(&mut self, trimmed: Trimmed) -> String {
        self.effects.extend(trimmed.misses.into_iter().map(Effect::Log));
        self.effects.extend(trimmed.seen.into_iter().map(Effect::Trace));
        trimmed.text
    }
}

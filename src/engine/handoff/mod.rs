//! The handoff: Claude Code's own summary, written to our instructions, plus what code knows.

mod text;
mod typed;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use self::typed::TypedPrompt;
use super::protocol::{
    CompactAnswer, CompactEvent, ForkAnswer, ForkEvent, HandoffAnswer, HandoffEvent, PromptEvent,
    ToolCall,
};
use super::{Effect, Engine};
use crate::policy::prompts::prompt;

/// A handoff has the first prompt and this many of the last.
const LAST_PROMPTS: usize = 5;
/// More are looked for than are used, since a rewind takes some out of the conversation again.
const PROMPTS_LOOKED_FOR: usize = 50;
/// Keeps the record small. A longer prompt is whole only in the copy saved when it was compacted.
const CARRIED_PROMPT_BYTES: usize = 200_000;

/// The facts that code, not the model, carries from one handoff to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carried {
    /// The user's prompts that a compaction has already taken away, oldest first.
    prompts: Vec<String>,
    /// The conversation had prompts before those.
    lacks_start: bool,
    /// Some prompts after the first are no longer among those.
    has_gap: bool,
    /// The user's prompts since then.
    typed: Vec<TypedPrompt>,
    files: BTreeSet<String>,
}

/// Goes down with the event, into Claude Code's own request for a summary.
pub(super) fn summary_instructions(event: &CompactEvent) -> CompactAnswer {
    // A prepared summary already follows ours, and any instructions make Claude Code throw it away.
    if event.has_prepared_summary && event.instructions.trim().is_empty() {
        return CompactAnswer { instructions: None };
    }
    CompactAnswer {
        instructions: Some(with_users(prompt!("handoff/summary"), &event.instructions)),
    }
}

/// For `/trimtab:handoff`, which does not compact and so has to ask a fork.
pub(super) fn fork_prompt(event: &ForkEvent) -> ForkAnswer {
    ForkAnswer { prompt: with_users(prompt!("handoff/request"), &event.instructions) }
}

fn with_users(ours: &str, users: &str) -> String {
    match users.trim() {
        "" => ours.to_owned(),
        users => [ours, prompt!("handoff/instructions"), users].join("\n\n"),
    }
}

impl Engine<'_> {
    pub(super) fn note_prompt(&mut self, event: &PromptEvent) {
        let typed = &mut self.record.carried.typed;
        typed.extend(TypedPrompt::from_event(event));
        keep_first_and_last(typed, PROMPTS_LOOKED_FOR);
    }

    pub(super) fn handoff(&mut self, event: &HandoffEvent) -> HandoffAnswer {
        let mut carried = self.record.carried.clone();
        // The first plugin noted no prompts.
        carried.lacks_start |= self.record.trim_on_request.is_some();
        carried.take_in(event);
        let file = self.facts.handoff_file.as_deref();
        let addition = text::addition(&carried, file);
        if file.is_some() {
            self.effects.push(Effect::SaveHandoff(text::saved_copy(&event.notes, &carried)));
        }
        if event.is_compacting {
            for prompt in &mut carried.prompts {
                *prompt = text::shortened(prompt, CARRIED_PROMPT_BYTES);
            }
            self.record.carried = carried;
        }
        let notice = match file {
            Some(file) => format!("Handoff saved as {file}"),
            None => "No copy of the handoff could be saved; `trimtab doctor` says why".to_owned(),
        };
        HandoffAnswer { addition, notice }
    }
}

impl Carried {
    fn take_in(&mut self, event: &HandoffEvent) {
        self.lacks_start |= event.is_history_cut && self.prompts.is_empty();
        let search = typed::search(&self.typed, &event.texts);
        self.prompts.extend(search.found);
        self.typed = search.awaited;
        self.has_gap |= self.prompts.len() > 1 + LAST_PROMPTS;
        keep_first_and_last(&mut self.prompts, LAST_PROMPTS);
        self.files.extend(event.calls.iter().filter_map(changed_file));
    }
}

fn keep_first_and_last<T>(items: &mut Vec<T>, last: usize) {
    if items.len() > 1 + last {
        items.drain(1..items.len() - last);
    }
}

fn changed_file(call: &ToolCall) -> Option<String> {
    let key = match call.tool.as_str() {
        "Edit" | "Write" => "file_path",
        "NotebookEdit" => "notebook_path",
        _ => return None,
    };
    let path = call.input[key].as_str()?;
    call.has_succeeded.then(|| path.to_owned())
}

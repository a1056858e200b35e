//! The handoff: Claude Code's own summary, written to our instructions, plus what code knows.

mod text;
mod typed;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(super) use self::text::parse_addition;
use self::typed::TypedPrompt;
use super::protocol::{
    CompactAnswer, CompactEvent, CompactedEvent, ForkAnswer, ForkEvent, HandoffAnswer,
    HandoffEvent, HistoryText, PromptEvent, ToolCall,
};
use super::{Effect, Engine, HandoffFile};
use crate::policy::config::Compaction;
use crate::policy::prompts::prompt;
use crate::request::SUMMARY_OPENING;

/// A handoff has the first prompt and this many of the last.
const LAST_PROMPTS: usize = 5;
/// More are looked for than are used, since a rewind takes some out of the conversation again.
const PROMPTS_LOOKED_FOR: usize = 50;
/// Keeps the record small. A longer prompt is whole only in the copy saved when it was compacted.
const CARRIED_PROMPT_BYTES: usize = 200_000;

const NO_TRANSCRIPT: &str = "Claude Code has written nothing of this run to a transcript";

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

    /// The instructions go down with the event, into Claude Code's own request for a summary.
    pub(super) fn before_summary(&mut self, event: &CompactEvent) -> CompactAnswer {
        if self.record.config.compaction != Compaction::Handoff {
            return CompactAnswer { instructions: None, has_handoff: false };
        }
        self.recall_prompts(&event.shown_texts);
        // A prepared summary already follows ours, and any instructions make Claude Code throw it away.
        let uses_prepared = self.run.has_prepared_summary
            && !event.is_ahead_of_time
            && event.instructions.trim().is_empty();
        let instructions = with_users(prompt!("handoff/summary"), &event.instructions);
        let instructions = (!uses_prepared).then_some(instructions);
        CompactAnswer { instructions, has_handoff: !event.is_ahead_of_time }
    }

    pub(super) fn after_summary(&mut self, event: &CompactedEvent) {
        self.run.has_prepared_summary = event.is_ahead_of_time;
        self.record.is_waiting_over |= !event.is_ahead_of_time && !self.record.waiting.is_empty();
    }

    /// For `/trimtab:handoff`, which does not compact and so has to ask a fork.
    pub(super) fn before_fork(&mut self, event: &ForkEvent) -> ForkAnswer {
        if !self.facts.is_transcript_kept {
            return ForkAnswer::Refusal(format!("No handoff was written, since {NO_TRANSCRIPT}."));
        }
        self.recall_prompts(&[]);
        ForkAnswer::Prompt(with_users(prompt!("handoff/request"), &event.instructions))
    }

    /// Adds the prompts that were typed before a fork, or while trimtab was not at work.
    fn recall_prompts(&mut self, shown_texts: &[String]) {
        let mut recalled: Vec<TypedPrompt> = match &self.facts.transcript_prompts {
            Some(prompts) => prompts.iter().filter_map(|it| TypedPrompt::from_row(it)).collect(),
            // A fork gets its transcript only with its first message.
            None if self.run.has_unnoted_prompts => {
                let plain = shown_texts.iter().filter(|text| typed::looks_typed(text));
                plain.filter_map(|text| TypedPrompt::from_row(text)).collect()
            }
            None => return,
        };
        self.run.has_unnoted_prompts = false;
        let noted = &mut self.record.carried.typed;
        for prompt in &recalled {
            if let Some(twin) = noted.iter().position(|other| other == prompt) {
                noted.remove(twin);
            }
        }
        recalled.append(noted);
        keep_first_and_last(&mut recalled, PROMPTS_LOOKED_FOR);
        *noted = recalled;
    }

    pub(super) fn handoff(&mut self, event: &HandoffEvent) -> HandoffAnswer {
        let mut carried = self.record.carried.clone();
        carried.take_in(event);
        let (file, notice) = match &self.facts.handoff_file {
            HandoffFile::At(file) => (Some(file.as_str()), format!("Handoff saved as {file}")),
            HandoffFile::NoTranscript => {
                (None, format!("No copy of the handoff was saved, since {NO_TRANSCRIPT}"))
            }
            HandoffFile::Unwritable(reason) => {
                (None, format!("No copy of the handoff could be saved: {reason}"))
            }
        };
        let addition = text::addition(&carried, file);
        if let Some(file) = file {
            let copy = text::saved_copy(&event.notes, &carried);
            self.effects.push(Effect::SaveHandoff { file: file.to_owned(), copy });
        }
        if event.is_compacting {
            for prompt in &mut carried.prompts {
                *prompt = text::shortened(prompt, CARRIED_PROMPT_BYTES);
            }
            self.record.carried = carried;
        }
        HandoffAnswer { addition, notice }
    }
}

impl Carried {
    /// For a conversation that holds these texts, and no handoff.
    pub(super) fn without_handoff(texts: &[String]) -> Self {
        let lacks_start = texts.iter().any(|text| text.starts_with(SUMMARY_OPENING));
        Self { lacks_start, ..Self::default() }
    }

    fn take_in(&mut self, event: &HandoffEvent) {
        self.lacks_start |= event.is_history_cut && self.prompts.is_empty();
        let search = typed::search(&self.typed, &event.texts);
        let ahead_of_handoff = typed::search(&self.typed, kept_ahead_of_handoff(&event.texts));
        let (older, newer) =
            search.found.split_at(ahead_of_handoff.found.len().min(search.found.len()));
        self.prompts = [older, &self.prompts, newer].concat();
        self.typed = search.awaited;
        self.has_gap |= self.prompts.len() > 1 + LAST_PROMPTS;
        keep_first_and_last(&mut self.prompts, LAST_PROMPTS);
        self.files.extend(event.calls.iter().filter_map(changed_file));
    }
}

/// 0.1.0 left the first message ahead of its handoff, so that is older than the prompts which it carried.
fn kept_ahead_of_handoff(texts: &[HistoryText]) -> &[HistoryText] {
    let is_handoff = |it: &HistoryText| {
        it.text.starts_with("<handoff>") && it.text.contains("<model_written_notes>")
    };
    &texts[..texts.iter().take_while(|it| !it.is_tool_result).position(is_handoff).unwrap_or(0)]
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

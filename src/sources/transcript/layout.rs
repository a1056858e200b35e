//! What a transcript's path says: `projects/<project>/<session>.jsonl` for a conversation, and
//! `projects/<project>/<session>/subagents/agent-<id>.jsonl` for each of its subagents.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub const SUBAGENT_PREFIX: &str = "agent-";
const SUGGESTIONS: &str = "aprompt_suggestion-";

/// Claude Code cuts a longer folder name here, and adds a hash.
const SLUG_LIMIT: usize = 200;

/// The name that Claude Code gives a project's folder, without any hash at its end.
pub fn slug(project: &Path) -> String {
    let mut slug = String::new();
    // Claude Code is JavaScript, so it replaces each UTF-16 unit and not each character.
    for unit in project.to_string_lossy().encode_utf16().take(SLUG_LIMIT) {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => slug.push(char::from(byte)),
            _ => slug.push('-'),
        }
    }
    slug
}

/// The name that the user has told Claude Code to use in place of any project's slug.
pub fn chosen_slug() -> Option<String> {
    std::env::var("CLAUDE_CODE_PROJECT_DIR_NAME").ok().filter(|name| !name.is_empty())
}

pub fn has_slug(folder: &Path, slug: &str) -> bool {
    let name = file_name(folder);
    name == slug || (slug.len() == SLUG_LIMIT && name.starts_with(slug))
}

pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
}

pub fn is_subagent(transcript: &Path) -> bool {
    file_name(transcript).starts_with(SUBAGENT_PREFIX)
}

/// Old versions wrote their own calls, such as those for a summary, like a subagent's.
pub fn is_side_calls(transcript: &Path) -> bool {
    const KINDS: [&str; 3] = ["acompact-", SUGGESTIONS, "aside_question-"];
    let name = file_name(transcript);
    let id = name.strip_prefix(SUBAGENT_PREFIX).unwrap_or_default();
    KINDS.iter().any(|kind| id.starts_with(kind))
}

pub fn is_for_suggestions(transcript: &Path) -> bool {
    let name = file_name(transcript);
    name.strip_prefix(SUBAGENT_PREFIX).is_some_and(|id| id.starts_with(SUGGESTIONS))
}

/// Such as `a.jsonl.gz`.
pub fn is_compressed(path: &Path) -> bool {
    const FORMATS: [&str; 6] = ["gz", "zst", "xz", "bz2", "br", "zip"];
    let format = path.extension().unwrap_or_default();
    FORMATS.iter().any(|known| format.eq_ignore_ascii_case(known))
        && has_extension(&path.with_extension(""))
}

/// The folder of all projects' transcripts, if this lies in one.
pub fn projects_folder(transcript: &Path) -> Option<&Path> {
    session_path(transcript).ancestors().nth(2).filter(|folder| folder.ends_with("projects"))
}

/// Whether it is a subagent's file that lies beside the conversation's.
pub fn is_loose_subagent(transcript: &Path) -> bool {
    is_subagent(transcript) && session_path(transcript) == transcript
}

/// Whether this is an old copy of a transcript, which Claude Code has set aside.
pub fn is_orphaned(transcript: &Path) -> bool {
    transcript.to_string_lossy().contains(".orphaned-")
}

/// The transcript of the conversation that a subagent's file belongs to.
pub fn parent_transcript(transcript: &Path) -> Option<PathBuf> {
    let parent = session_path(transcript).with_extension("jsonl");
    (parent != transcript && parent.is_file()).then_some(parent)
}

pub fn session_id(transcript: &Path) -> String {
    let name = file_name(session_path(transcript));
    name.split('.').next().unwrap_or_default().to_owned()
}

pub fn project_name(transcript: &Path) -> String {
    session_path(transcript).parent().map(file_name).unwrap_or_default().into_owned()
}

/// The conversation's own file, or for a subagent the conversation's folder.
fn session_path(transcript: &Path) -> &Path {
    let subagents = transcript.ancestors().find(|folder| folder.ends_with("subagents"));
    subagents.and_then(Path::parent).unwrap_or(transcript)
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

//! The moments at which postponed text arrives. They are data, in `rules/moments.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::own_rules::glob_matches;
use super::rules::pattern;

/// Has come as soon as the conversation begins.
pub const START: &str = "start";
/// For the rest of an MCP server's instructions.
pub const SERVER: &str = "server";

static MOMENTS: LazyLock<BTreeMap<String, Moment>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/moments.toml")).expect("a test parses this file")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Moment {
    /// The moment in words for users. They follow "arrives".
    pub when: String,
    /// A pattern on a prompt, or on a subagent's task.
    prompt: Option<String>,
    /// Patterns on Claude Code's attachments, by their id.
    #[serde(default)]
    attachment: BTreeMap<String, String>,
    /// Calls whose result brings the text.
    #[serde(default)]
    pub after: Vec<Trigger>,
    /// Calls that are refused, with the text, as long as the model has not read it.
    #[serde(default)]
    pub before: Vec<Trigger>,
}

/// A kind of tool call. In it, `{id}` and `{path}` stand for those of the [`Subject`].
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    /// Globs.
    pub tools: Vec<String>,
    /// A pattern for each of these fields of the input. The field `*` is any one of them.
    #[serde(default)]
    input: BTreeMap<String, String>,
    /// A pattern on the result, as JSON.
    pub output: Option<String>,
}

/// What a postponed text is about.
pub struct Subject<'a> {
    /// The id of the rule's target, or the server's name as its tools spell it.
    pub id: &'a str,
    /// The first absolute path in backticks that the stock text has.
    pub path: Option<&'a str>,
}

pub struct Call<'a> {
    pub tool: &'a str,
    pub input: &'a BTreeMap<String, String>,
    pub output: &'a str,
}

pub fn all() -> &'static BTreeMap<String, Moment> {
    &MOMENTS
}

impl Moment {
    pub fn has_prompt(&self) -> bool {
        self.prompt.is_some()
    }

    pub fn comes_with_prompt(&self, prompt: &str) -> bool {
        self.prompt.as_ref().is_some_and(|source| pattern(source).is_match(prompt))
    }

    pub fn comes_with_attachment(&self, id: &str, text: &str) -> bool {
        self.attachment.get(id).is_some_and(|source| pattern(source).is_match(text))
    }

    /// It comes for each skill or server by itself.
    pub fn is_for_each_subject(&self) -> bool {
        self.after.iter().chain(&self.before).any(|trigger| {
            let mut patterns =
                trigger.tools.iter().chain(trigger.input.values()).chain(&trigger.output);
            patterns.any(|pattern| pattern.contains("{id}"))
        })
    }

    pub fn watched_attachments(&self) -> impl Iterator<Item = &String> {
        self.attachment.keys()
    }
}

impl Trigger {
    pub fn matches(&self, call: &Call<'_>, subject: &Subject<'_>) -> bool {
        let is_tool = |glob: &String| glob_matches(&glob.replace("{id}", subject.id), call.tool);
        let is_found = |source: &str, text: &str| {
            subject.fill(source).is_some_and(|source| pattern(&source).is_match(text))
        };
        let has_field = |(field, source): (&String, &String)| {
            let mut values = call.input.iter().filter(|(name, _)| field == "*" || *name == field);
            values.any(|(_, value)| is_found(source, value))
        };
        self.tools.iter().any(is_tool)
            && self.input.iter().all(has_field)
            && self.output.as_ref().is_none_or(|source| is_found(source, call.output))
    }
}

impl Subject<'_> {
    /// `None` if the pattern needs a path, and the text names none.
    fn fill(&self, source: &str) -> Option<String> {
        // A server's name has an underscore in its tools for each character that is not allowed there.
        let source = source.replace("{id}", &regex_lite::escape(self.id).replace('_', "."));
        if !source.contains("{path}") {
            return Some(source);
        }
        Some(source.replace("{path}", &path_pattern(self.path?)))
    }
}

/// Only the path's last two names count, since a command may spell its start as `~` or `$HOME`.
fn path_pattern(path: &str) -> String {
    let names: Vec<&str> = path.split(['/', '\\']).filter(|name| !name.is_empty()).collect();
    let last_names = names[names.len().saturating_sub(2)..].iter().filter(|name| **name != "~");
    last_names.map(|name| regex_lite::escape(name)).collect::<Vec<_>>().join(r"[/\\]+")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::rules::Target;

    const SUBJECT: Subject<'_> = Subject { id: "my_sky", path: Some("/home/j/-kites/memory/") };

    fn matches(triggers: &[Trigger], tool: &str, field: &str, value: &str) -> bool {
        let input = BTreeMap::from([(field.to_owned(), value.to_owned())]);
        let call = Call { tool, input: &input, output: value };
        triggers.iter().any(|trigger| trigger.matches(&call, &SUBJECT))
    }

    #[test]
    fn shipped_moments_are_sound() {
        for (name, moment) in all() {
            for source in moment.prompt.iter().chain(moment.attachment.values()) {
                pattern(source);
            }
            for trigger in moment.after.iter().chain(&moment.before) {
                for source in trigger.input.values().chain(&trigger.output) {
                    pattern(&SUBJECT.fill(source).unwrap());
                }
            }
            assert!(moment.before.iter().all(|trigger| trigger.output.is_none()), "{name}");
            let has_call = !moment.after.is_empty() || !moment.before.is_empty();
            let is_sure = has_call || !moment.attachment.is_empty();
            assert!(is_sure || name == START, "{name} rests on the language of a prompt");
        }
        for target in Target::all() {
            for moment in target.rules().unwrap().rules.into_iter().filter_map(|rule| rule.until) {
                assert!(all().contains_key(&moment), "{target} waits for the unknown {moment}");
            }
        }
    }

    #[test]
    fn only_a_command_that_writes_a_message_is_refused() {
        let is_refused = |command| matches(&all()["commit"].before, "Bash", "command", command);
        for command in [
            "git commit -m x",
            "git add . && git -C web -c a=b commit",
            "/usr/bin/git commit -F - <<END",
            "git merge --no-ff side -m x",
            "gh pr create --fill",
            "gh -R a/b pr edit 3 --body x",
        ] {
            assert!(is_refused(command), "{command}");
        }
        for command in ["git status", "git log | grep commit ", "git show commit.rs", "gh pr view"]
        {
            assert!(!is_refused(command), "{command}");
        }
    }

    #[test]
    fn a_call_is_refused_only_if_its_result_would_be_too_late() {
        for (moment, command, expected) in [
            ("memory", "cat > ~/-kites/memory/a.md <<END", true),
            ("memory", "cd /home/j/-kites/memory && echo x >> MEMORY.md", true),
            ("memory", "echo x | tee -a ~/-kites/memory/MEMORY.md", true),
            ("memory", "ls ~/-kites/memory 2>/dev/null", false),
            ("memory", "echo x > src/memory/a.md", false),
            ("claude", "cat > a.py <<END\nmodel = 'claude-3-5-haiku'", true),
            ("claude", "grep -r claude-opus .", false),
            ("git", "git rebase -i HEAD~3", true),
            ("git", "git grep -i kite", false),
            ("github", "gh pr create --fill", true),
            ("github", "gh issue comment 3 --body 'Ask the @owner'", true),
            ("github", "gh issue comment 3 --body 'Mail j@example.com'", false),
            ("github", "gh pr list --author @me", false),
        ] {
            let is_refused = matches(&all()[moment].before, "Bash", "command", command);
            assert_eq!(is_refused, expected, "{command}");
        }
    }

    #[test]
    fn a_lookalike_in_a_prompt_brings_nothing() {
        for (moment, prompt, expected) in [
            ("memory", "Keep this in mind: we sail at six.", true),
            ("memory", "Find the memory leak.", false),
            ("claude", "Which model is best? Ask Claude.", true),
            ("claude", "Tidy CLAUDE.md and .claude/settings.json", false),
            ("agent-started", "Have two subagents look.", true),
            ("agent-started", "Tidy AGENTS.md", false),
        ] {
            assert_eq!(all()[moment].comes_with_prompt(prompt), expected, "{prompt}");
        }
    }

    #[test]
    fn a_trigger_is_about_its_own_subject() {
        let server = &all()[SERVER];
        assert!(matches(&server.after, "ToolSearch", "query", r#"["mcp__my_sky__up"]"#));
        assert!(!matches(&server.after, "ToolSearch", "query", r#"["mcp__my_skyline__up"]"#));
        assert!(matches(&server.after, "ReadMcpResourceTool", "server", "My Sky"));
        assert!(matches(&server.before, "mcp__my_sky__up", "", ""));
        assert!(!matches(&server.before, "mcp__sea__up", "", ""));

        let touch: Trigger = toml::from_str("tools = ['*']\ninput.'*' = '{path}'").unwrap();
        let touch = [touch];
        assert!(matches(&touch, "Bash", "command", "cat ~/-kites/memory/a.md"));
        assert!(matches(&touch, "Read", "file_path", r"C:\Users\J\-kites\memory\a.md"));
        assert!(!matches(&touch, "Read", "file_path", "/home/j/kites/src/memory/a.rs"));
    }
}

//! The launches that, between them, make Claude Code send every text that the rules cover.

use std::fmt;

use serde_json::json;

use super::trial::{Observation, Trial, Variant};
use crate::host::{Home, Sandbox};
use crate::request::origin::{Class, Mode};
use crate::support::error::Result;

pub const FAMILIES: [&str; 4] = ["opus", "sonnet", "haiku", "fable"];

/// Earlier models that get sections or wordings of their own.
const EARLIER_MODELS: [&str; 4] =
    ["claude-sonnet-4-6", "claude-opus-4-8", "claude-opus-5", "claude-fable-5-1"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Default,
    FullPrompt,
    PlanMode,
    Sandboxed,
    Styled,
}

#[derive(Clone, Copy, Debug)]
pub struct PromptCase {
    pub model: &'static str,
    pub mode: Mode,
    pub form: Form,
}

pub fn scenarios() -> Vec<PromptCase> {
    let mut all = Vec::new();
    let mut add = |model, mode, form| all.push(PromptCase { model, mode, form });
    for mode in [Mode::Print, Mode::Interactive] {
        for model in FAMILIES {
            add(model, mode, Form::Default);
        }
        add("opus", mode, Form::FullPrompt);
        add("opus", mode, Form::PlanMode);
    }
    add("opus", Mode::Interactive, Form::Sandboxed);
    add("opus", Mode::Print, Form::Styled);
    add(EARLIER_MODELS[0], Mode::Print, Form::Styled);
    for model in EARLIER_MODELS {
        add(model, Mode::Print, Form::Default);
    }
    all
}

impl PromptCase {
    /// Runs in an empty home of its own, with the Claude Code and the binary of `trial`.
    pub fn observe(&self, trial: &Trial<'_>, variant: Variant<'_>) -> Result<Observation> {
        let sandbox = Sandbox::new()?;
        let path = if self.form == Form::Sandboxed {
            path_with_stand_ins(&sandbox)?
        } else {
            String::new()
        };
        let home = Home::Clean(sandbox);
        let model = Some(self.model.to_owned());
        let trial = Trial { home: &home, mode: self.mode, model, ..trial.clone() };
        trial.observe_with(variant, Class::Main, |mut launch| match self.form {
            Form::Default => launch,
            Form::FullPrompt => launch.env("CLAUDE_CODE_SIMPLE_SYSTEM_PROMPT", "0"),
            Form::PlanMode => launch.args(["--permission-mode", "plan"]),
            Form::Styled => {
                launch.settings.insert("outputStyle".into(), "Explanatory".into());
                launch
            }
            Form::Sandboxed => {
                launch.settings.insert("sandbox".into(), json!({"enabled": true}));
                launch.env("PATH", &path)
            }
        })
    }
}

impl fmt::Display for PromptCase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} mode, {:?}", self.model, self.mode, self.form)
    }
}

/// Claude Code describes its sandbox only where it finds the sandbox's programs. Empty scripts
/// will do, since no command is run.
fn path_with_stand_ins(sandbox: &Sandbox) -> Result<String> {
    let folder = sandbox.root().join("bin");
    fs_err::create_dir(&folder)?;
    #[cfg(unix)]
    for name in ["bwrap", "socat"] {
        use std::os::unix::fs::PermissionsExt;
        fs_err::write(folder.join(name), "#!/bin/sh\n")?;
        fs_err::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755))?;
    }
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&inherited)))?;
    Ok(path.to_string_lossy().into_owned())
}

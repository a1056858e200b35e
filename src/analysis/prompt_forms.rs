//! The launches that, between them, make a host send every text that the rules cover.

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
pub struct Scenario {
    pub model: &'static str,
    pub mode: Mode,
    pub form: Form,
}

pub fn scenarios() -> Vec<Scenario> {
    let mut all = Vec::new();
    for mode in [Mode::Print, Mode::Interactive] {
        all.extend(FAMILIES.map(|model| Scenario { model, mode, form: Form::Default }));
        all.extend([Form::FullPrompt, Form::PlanMode].map(|form| Scenario {
            model: "opus",
            mode,
            form,
        }));
    }
    all.push(Scenario { model: "opus", mode: Mode::Interactive, form: Form::Sandboxed });
    all.extend(["opus", EARLIER_MODELS[0]].map(|model| Scenario {
        model,
        mode: Mode::Print,
        form: Form::Styled,
    }));
    all.extend(EARLIER_MODELS.map(|model| Scenario {
        model,
        mode: Mode::Print,
        form: Form::Default,
    }));
    all
}

impl Scenario {
    /// Runs in an empty home of its own, with the host and the binary of `trial`.
    pub fn observe(&self, trial: &Trial<'_>, variant: Variant<'_>) -> Result<Observation> {
        let sandbox = Sandbox::new()?;
        let path = if self.form == Form::Sandboxed { stand_ins(&sandbox)? } else { String::new() };
        let place = Home::Clean(sandbox);
        let (mode, model) = (self.mode, Some(self.model.to_owned()));
        let trial = Trial {
            place: &place,
            mode,
            model,
            host: trial.host.clone(),
            binary: trial.binary.clone(),
            ..*trial
        };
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

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} mode, {:?}", self.model, self.mode, self.form)
    }
}

/// A PATH with stand-ins for the sandbox's programs. The host describes its sandbox only where it
/// finds them, and a survey runs no command in it.
fn stand_ins(sandbox: &Sandbox) -> Result<String> {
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

//! The plugin's files, which are embedded in the binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};

use super::marketplace;
use crate::policy::rules::pattern;
use crate::support::error::{Failure, Result};
use crate::support::files;
use crate::support::paths::ConfigDir;

/// Named one by one, because the host writes its type declarations into `plugin/` too.
static FOLDERS: [(&str, Dir<'_>); 4] = [
    ("hooks", include_dir!("$CARGO_MANIFEST_DIR/plugin/hooks")),
    ("agents", include_dir!("$CARGO_MANIFEST_DIR/plugin/agents")),
    ("commands", include_dir!("$CARGO_MANIFEST_DIR/plugin/commands")),
    ("output-styles", include_dir!("$CARGO_MANIFEST_DIR/plugin/output-styles")),
];
const MANIFEST: &str = include_str!("../../plugin/.claude-plugin/plugin.json");

pub const MANIFEST_FILE: &str = ".claude-plugin/plugin.json";
pub const COMMAND_FILE: &str = "hooks/command.ts";
const MODULE_FILE: &str = "hooks/register.ts";
const BRAKE_FILE: &str = "hooks/brake.ts";
const TYPES_FILE: &str = "hooks/protocol.ts";
const VERSION_FILE: &str = "hooks/version.ts";
const HOST_FILE: &str = "hooks/host.ts";
pub(super) const WITH_LATE_HOOKS: &str =
    "// Written by `trimtab setup`.\nexport const takesLateHooks: boolean = true;\n";

/// Loading the brake's code would slow every start, so it is installed only with the brake.
const WITHOUT_BRAKE: &str = "\
function isBraked() { return false; }
function hookBrake() { throw new Error(\"The brake is not installed.\"); }
";

const MODULE_OPENING: &str = "\
// Joined by `trimtab setup` from the files of the plugin's source.
// @ts-nocheck: the source is checked, and its types are not imported here.
import { command } from \"./command\";
import { takesLateHooks } from \"./host\";
import { VERSION } from \"./version\";
";

/// What surrounds the list of words in the command file that `setup` writes.
const COMMAND_OPENING: &str =
    "// Written by `trimtab setup`.\nexport const command: readonly string[] = ";
const COMMAND_CLOSING: &str = ";\n";

/// The plugin's files, by path inside the plugin's folder.
pub(super) fn embedded_files(has_brake: bool) -> BTreeMap<PathBuf, String> {
    let embedded = FOLDERS.iter().flat_map(|(name, folder)| {
        let entry = move |file: &File<'_>| {
            Some((Path::new(name).join(file.path()), file.contents_utf8()?.to_owned()))
        };
        folder.files().filter_map(entry)
    });
    let mut files: BTreeMap<PathBuf, String> = embedded.collect();
    files.insert(MANIFEST_FILE.into(), MANIFEST.into());
    if !has_brake {
        files.insert(BRAKE_FILE.into(), WITHOUT_BRAKE.into());
    }
    join_module(&mut files);
    files
}

/// Claude Code takes over a millisecond for each file of a module, at every start. So the source
/// goes into one, beside the three that hold a single value.
fn join_module(files: &mut BTreeMap<PathBuf, String>) {
    let stays_apart =
        |path: &Path| [COMMAND_FILE, HOST_FILE, VERSION_FILE].map(Path::new).contains(&path);
    let is_joined = |path: &PathBuf, _: &mut String| {
        path.extension().is_some_and(|extension| extension == "ts") && !stays_apart(path)
    };
    let links = pattern(r"(?m)^import [^;]+;\n|^export ");
    let mut module = String::from(MODULE_OPENING);
    for (path, source) in files.extract_if(.., is_joined) {
        if path != Path::new(TYPES_FILE) {
            module += &format!("\n{}", links.replace_all(&source, ""));
        }
    }
    files.insert(
        MODULE_FILE.into(),
        module.replace("function register(", "export function register("),
    );
}

/// Whether this is a command file as `setup` writes it, for any binary and config folder.
pub(super) fn is_written_command(text: &str) -> bool {
    let words =
        text.strip_prefix(COMMAND_OPENING).and_then(|rest| rest.strip_suffix(COMMAND_CLOSING));
    words.is_some_and(|words| serde_json::from_str::<Vec<String>>(words).is_ok())
}

/// How the plugin calls the binary. The paths are fixed here, so that nothing in a project's
/// settings or on the PATH can swap the binary or its config.
pub struct HookCommand<'a> {
    pub binary: &'a Path,
    pub config: &'a ConfigDir,
    pub trace: Option<&'a Path>,
    /// Without this the plugin works on every Claude Code, but starts slowly beside many MCP tools.
    pub takes_late_hooks: bool,
    pub has_brake: bool,
}

/// By `setup`, or from a marketplace.
pub fn is_installed(folder: &ConfigDir) -> bool {
    folder.plugin().join(MANIFEST_FILE).exists()
        || !marketplace::removal_commands(folder).is_empty()
}

impl HookCommand<'_> {
    /// Each file of the plugin, by its path inside the plugin's folder.
    pub fn files(&self) -> Result<BTreeMap<PathBuf, String>> {
        let mut files = embedded_files(self.has_brake);
        files.insert(COMMAND_FILE.into(), self.source()?);
        if self.takes_late_hooks {
            files.insert(HOST_FILE.into(), WITH_LATE_HOOKS.into());
        }
        Ok(files)
    }

    pub fn write_plugin(&self, folder: &Path) -> Result<()> {
        for (path, text) in self.files()? {
            files::write_private(&folder.join(path), text.as_bytes())?;
        }
        Ok(())
    }

    fn source(&self) -> Result<String> {
        let mut words =
            vec![self.binary, "hook".as_ref(), "--config-dir".as_ref(), self.config.path()];
        if let Some(trace) = self.trace {
            words.extend(["--trace".as_ref(), trace]);
        }
        let words = serde_json::to_string(&words).map_err(|error| {
            Failure::from(error).hint("use folders whose names are valid UTF-8")
        })?;
        Ok(format!("{COMMAND_OPENING}{words}{COMMAND_CLOSING}"))
    }
}

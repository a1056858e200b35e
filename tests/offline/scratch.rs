//! A scratch home in which the binary runs with a cleared environment, and with no host in reach.

use std::collections::BTreeMap;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::ran::Ran;

pub const BINARY: &str = env!("CARGO_BIN_EXE_trimtab");
pub const FIRST_RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0");
pub const SETTINGS: &str = ".claude/settings.json";
pub const CONFIG: &str = ".claude/trimtab.toml";
pub const JOURNAL: &str = ".claude/trimtab/journal.json";
pub const SETUP: &str = "setup --yes --no-measure";
pub const SETUP_MINIMAL: &str = "setup --yes --no-measure --profile minimal";
pub const UNINSTALL: &str = "uninstall --yes";
/// For a run that needs git or the shell's tools. It must name its host.
pub const SYSTEM_PATH: &str = "/usr/bin:/bin";
/// Only a stuck run gets near this.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct Scratch(tempfile::TempDir);

/// Both streams of a command.
pub struct Said(pub String);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Returns the file's full path.
    /// A home with the files that `setup` of this release wrote.
    pub fn as_installed_by(release: &str) -> Self {
        let home = Self::new();
        let source = format!("{}/tests/fixtures/{release}/installed", env!("CARGO_MANIFEST_DIR"));
        for entry in walkdir::WalkDir::new(&source) {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                let inside = path.strip_prefix(&source).unwrap().display();
                home.write(&format!(".claude/{inside}"), fs_err::read(&path).unwrap());
            }
        }
        home
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.with_folder(relative);
        fs_err::write(&path, contents).unwrap();
        path.to_str().unwrap().to_owned()
    }

    #[cfg(unix)]
    pub fn script(&self, relative: &str, body: &str) -> String {
        let path = self.write(relative, format!("#!/bin/sh\n{body}\n"));
        self.set_mode(relative, 0o755);
        path
    }

    #[cfg(unix)]
    pub fn link(&self, relative: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.with_folder(relative)).unwrap();
    }

    fn with_folder(&self, relative: &str) -> PathBuf {
        let path = self.path(relative);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap()
    }

    #[cfg(unix)]
    pub fn set_mode(&self, relative: &str, mode: u32) {
        fs_err::set_permissions(self.path(relative), PermissionsExt::from_mode(mode)).unwrap();
    }

    pub fn command(&self, program: impl AsRef<Path>, args: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(args.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command.env_clear().env("HOME", self.0.path()).env("PATH", self.path("no-programs"));
        if cfg!(windows) {
            command.env("USERPROFILE", self.0.path()).env("TEMP", std::env::temp_dir());
        }
        command.env("TRIMTAB_MANAGED_DIR", self.path("managed"));
        command
    }

    pub fn trimtab(&self, args: &[&str]) -> Ran {
        Ran::run(self.command(BINARY, "").args(args))
    }

    #[track_caller]
    pub fn succeeds(&self, args: &str) -> Said {
        exits(&mut self.command(BINARY, args), 0)
    }

    /// Exits with 2, and leaves the home exactly as it was.
    #[track_caller]
    pub fn refuses(&self, args: &str) -> Said {
        let before = self.snapshot();
        let said = exits(&mut self.command(BINARY, args), 2);
        assert_eq!(self.snapshot(), before, "{args}");
        said
    }

    #[track_caller]
    pub fn changes_nothing(&self, args: &str) -> Said {
        let before = self.snapshot();
        let said = self.succeeds(args);
        assert_eq!(self.snapshot(), before, "{args}");
        said
    }

    pub fn snapshot(&self) -> BTreeMap<PathBuf, String> {
        let mut pending = vec![self.0.path().to_owned()];
        let mut found = BTreeMap::new();
        while let Some(path) = pending.pop() {
            let kind = fs_err::symlink_metadata(&path).unwrap().file_type();
            let contents = if kind.is_file() {
                String::from_utf8_lossy(&fs_err::read(&path).unwrap()).into_owned()
            } else if kind.is_dir() {
                pending.extend(fs_err::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
                "a folder".into()
            } else {
                format!("a link or a pipe: {:?}", fs_err::read_link(&path).ok())
            };
            found.insert(path.strip_prefix(self.0.path()).unwrap().into(), contents);
        }
        found
    }
}

pub fn fixture(name: &str) -> String {
    fs_err::read_to_string(Path::new(FIRST_RELEASE).join(name)).unwrap()
}

#[track_caller]
pub fn exits(command: &mut Command, code: i32) -> Said {
    let output = command.output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{said}");
    Said(said)
}

impl Said {
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.0.contains(words), "no {words:?} in:\n{}", self.0);
        self
    }
}

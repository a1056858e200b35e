//! Fetches a version of Claude Code with npm, once, into the user's cache folder.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::error::{Failure, Result};
use crate::support::paths;
use crate::support::terminal::Progress;

pub fn latest() -> Result<String> {
    let _progress = Progress::spinner("Asking npm for the latest Claude Code");
    let version = npm(tempfile::tempdir()?.path(), &["view", &package(), "version"])?;
    let unexpected = || Failure::new(format!("npm gave {version:?} as the latest version"));
    super::version_numbers(&version).ok_or_else(unexpected)?;
    Ok(version)
}

pub fn version(version: &str) -> Result<PathBuf> {
    let hosts = paths::cache_dir()?.join("hosts");
    let executable = hosts.join(version).join(format!("claude{EXE_SUFFIX}"));
    if executable.exists() {
        return Ok(executable);
    }
    let progress = Progress::spinner(&format!("Fetching Claude Code {version} with npm (once)"));
    fs_err::create_dir_all(&hosts)?;
    // Whoever gets the lock fetches; the others find the result when it is their turn.
    let lock = fs_err::File::create(hosts.join(format!("{version}.lock")))?.into_parts().0;
    lock.lock()?;
    if executable.exists() {
        return Ok(executable);
    }

    let scratch = tempfile::tempdir_in(&hosts)?;
    let printed = npm(scratch.path(), &["pack", &format!("{}@{version}", package())])
        .map_err(|failure| failure.within(format!("cannot fetch Claude Code {version}")))?;
    progress.step(&format!("Unpacking Claude Code {version}"));
    let tarball = scratch.path().join(printed.lines().last().unwrap_or_default());
    tar::Archive::new(flate2::read::GzDecoder::new(fs_err::File::open(tarball)?))
        .unpack(scratch.path())?;
    let unpacked = scratch.path().join("package").join(format!("claude{EXE_SUFFIX}"));
    fs_err::create_dir_all(hosts.join(version))?;
    fs_err::rename(unpacked, &executable)?;
    Ok(executable)
}

fn package() -> String {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let arch = if ARCH == "aarch64" { "arm64" } else { "x64" };
    let libc = if is_musl_system() { "-musl" } else { "" };
    format!("@anthropic-ai/claude-code-{os}-{arch}{libc}")
}

/// Our own build does not tell, since a static musl binary runs on any Linux. The shell's loader does.
fn is_musl_system() -> bool {
    OS == "linux" && has_musl_loader(Path::new("/bin/sh"))
}

/// A program names its loader right after its headers.
fn has_musl_loader(program: &Path) -> bool {
    let mut start = Vec::new();
    let read = fs_err::File::open(program).and_then(|file| file.take(4096).read_to_end(&mut start));
    read.is_ok() && memchr::memmem::find(&start, b"/ld-musl-").is_some()
}

/// Runs in an empty folder, so that no project's `.npmrc` chooses where the executable comes from.
fn npm(folder: &Path, args: &[&str]) -> Result<String> {
    let npm = which::which("npm").map_err(|_| {
        Failure::new("npm is not on the PATH")
            .hint("install Node.js, or pass --host with the path of a Claude Code executable")
    })?;
    let mut command = Command::new(npm);
    command.args(args).args(["--loglevel=error", "--json=false"]).current_dir(folder);
    let output = command.stdin(Stdio::null()).output()?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
    }
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(if stderr.contains("ETARGET") || stderr.contains("E404") {
        Failure::new("npm has no such version")
            .hint(format!("`npm view {} versions` lists them", package()))
    } else {
        let reason: Vec<_> = stderr.lines().take(3).collect();
        Failure::new(format!("npm failed: {}", reason.join("; ")))
            .hint("check your network and npm's settings")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loader_tells_musl_from_glibc() {
        let folder = tempfile::tempdir().unwrap();
        let shell = folder.path().join("sh");
        assert!(!has_musl_loader(&shell));
        for (loader, is_musl) in
            [("/lib/ld-musl-aarch64.so.1", true), ("/lib64/ld-linux-x86-64.so.2", false)]
        {
            fs_err::write(&shell, [b"\x7fELF", &[0; 788][..], loader.as_bytes()].concat()).unwrap();
            assert_eq!(has_musl_loader(&shell), is_musl, "{loader}");
        }
    }
}

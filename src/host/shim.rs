//! Sees through the batch file that npm installs on Windows in place of a link.
//!
//! A batch file runs in `cmd.exe`, which reads `&` and `%` in the arguments and takes no line break.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::files;

/// A line that passes all arguments to a program near the shim. pnpm writes `%~dp0` for that folder.
const HAND_OVER: &str = r#"(?mi)^\s*@?"(?:%dp0%|%~dp0)\\([^"]+\.exe)"\s+%\*\s*$"#;

/// The program that `path` stands for, if it is such a shim.
pub fn target(path: &Path) -> Option<PathBuf> {
    if !path.extension()?.eq_ignore_ascii_case("cmd") {
        return None;
    }
    let script = files::read_optional(path).ok()??;
    let found = Regex::new(HAND_OVER).ok()?.captures(&script)?;
    let mut target = path.parent()?.to_owned();
    target.extend(found[1].split('\\'));
    target.is_file().then_some(target)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_hand_over_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("node_modules").join("kite").join("claude.exe");
        files::write_private(&program, b"").unwrap();
        let target_of = |line: &str| {
            let shim = folder.path().join("claude.CMD");
            fs_err::write(&shim, format!("@ECHO off\r\nCALL :find_dp0\r\n{line}\r\n")).unwrap();
            target(&shim)
        };
        for line in [
            r#""%dp0%\node_modules\kite\claude.exe"   %*"#,
            r#"@"%~dp0\node_modules\kite\claude.exe" %*"#,
        ] {
            assert_eq!(target_of(line).as_ref(), Some(&program), "{line}");
        }
        for line in [
            r#""%dp0%\node_modules\kite\claude.exe" --model opus %*"#,
            r#""%dp0%\node_modules\gone\claude.exe" %*"#,
            r#""%_prog%"  "%dp0%\node_modules\kite\cli.js" %*"#,
        ] {
            assert_eq!(target_of(line), None, "{line}");
        }
    }
}

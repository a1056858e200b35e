//! An organisation's settings on this machine: in files, macOS profiles and the Windows registry.

use super::settings_files;
use crate::policy::settings::Settings;
use crate::support::paths;

pub struct ManagedSource {
    /// A path or a registry key, for messages.
    pub place: String,
    pub settings: Settings,
}

/// Lowest in rank first.
pub fn sources() -> Vec<ManagedSource> {
    let mut sources = Vec::new();
    for path in settings_files::managed_files() {
        let settings = settings_files::read(&path);
        sources.push(ManagedSource { place: path.display().to_string(), settings });
    }
    if !paths::is_managed_dir_moved() {
        add_system_sources(&mut sources);
    }
    sources
}

#[cfg(target_os = "macos")]
fn add_system_sources(sources: &mut Vec<ManagedSource>) {
    use std::path::Path;
    use std::process::Command;

    let read = |folder: &Path| {
        let path = folder.join("com.anthropic.claudecode.plist");
        if !path.is_file() {
            return None;
        }
        let mut plutil = Command::new("/usr/bin/plutil");
        let output = plutil.args(["-convert", "json", "-o", "-"]).arg(&path).output().ok()?;
        let settings = serde_json::from_slice(&output.stdout).ok()?;
        Some(ManagedSource { place: path.display().to_string(), settings })
    };
    let of_device = Path::new("/Library/Managed Preferences");
    sources.extend(read(of_device));
    sources.extend(std::env::var_os("USER").and_then(|user| read(&of_device.join(user))));
}

#[cfg(windows)]
fn add_system_sources(sources: &mut Vec<ManagedSource>) {
    use winreg::RegKey;
    use winreg::enums::{HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE};

    const KEY: &str = r"SOFTWARE\Policies\ClaudeCode";
    let read = |hive, name: &str| {
        let key = RegKey::predef(hive).open_subkey(KEY).ok()?;
        let json: String = key.get_value("Settings").ok()?;
        let settings = serde_json::from_str(&json).ok()?;
        Some(ManagedSource { place: format!(r"{name}\{KEY}"), settings })
    };
    // The user can write their own hive, so it ranks below the files.
    sources.splice(0..0, read(HKEY_CURRENT_USER, "HKCU"));
    sources.extend(read(HKEY_LOCAL_MACHINE, "HKLM"));
}

#[cfg(not(any(target_os = "macos", windows)))]
fn add_system_sources(_: &mut Vec<ManagedSource>) {}

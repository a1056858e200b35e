//! The versions of Claude Code that trimtab is written for and tested on.

/// trimtab needs at least this one.
pub const OLDEST: &str = "2.1.296";

/// The first one whose transcripts record each request.
pub const FIRST_RECORDING: &str = "2.1.302";

/// Pinned for the parity suite only. No rule was written for it, as for most hosts in use.
pub const UNREVIEWED: &str = "2.1.330";

/// The newest pinned host. `.ci/install-routes` reads this line.
pub const NEWEST: &str = "2.1.358";

/// The first one that is known to take a hook after the plugin has loaded, and to store what a hook
/// answers for an attachment.
pub const FIRST_WITH_LATE_HOOKS: &str = "2.1.358";

/// The first one that is known to let a plugin hold a request, or send a ping.
pub const FIRST_WITH_STEP_HOOKS: &str = "2.1.345";

/// The hosts that the rules are written for, oldest first.
pub const PINNED: [&str; 3] = [OLDEST, FIRST_RECORDING, NEWEST];

/// A version such as `2.1.358`, in a form that orders.
pub fn version_numbers(version: &str) -> Option<[u32; 3]> {
    let numbers: Vec<u32> = version.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
    numbers.try_into().ok()
}

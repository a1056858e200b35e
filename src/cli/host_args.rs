//! The flags of every command that launches Claude Code.

use std::time::Duration;

use crate::analysis::trial::Trial;
use crate::host::{Home, Host, Sandbox, offline};
use crate::request::origin::Mode;
use crate::support::error::Result;
use crate::support::terminal;

pub const OFFLINE: &str =
    "A local fake API answers, so it costs nothing, and tools that need a login do not show.";
pub const LIVE: &str = "Requests go to your own endpoint, at its usual cost.";

#[derive(clap::Args)]
#[command(next_help_heading = "Claude Code")]
pub struct HostArgs {
    /// Which Claude Code to run: a path, or a version (or `latest`) to fetch once with npm
    #[arg(long, value_name = "PATH or VERSION", default_value = "claude")]
    pub host: String,
    /// Use an empty home, project and environment in place of your own configuration
    #[arg(long)]
    pub clean: bool,
    /// The model's alias or id
    #[arg(long)]
    pub model: Option<String>,
    /// Run a terminal session in place of `claude -p`
    #[arg(long)]
    pub interactive: bool,
    /// How long to wait for a request
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    pub timeout: u64,
}

impl HostArgs {
    pub fn home(&self) -> Result<Home> {
        if self.clean { Sandbox::new().map(Home::Clean) } else { Home::own() }
    }

    fn mode(&self) -> Mode {
        if self.interactive { Mode::Interactive } else { Mode::Print }
    }

    pub fn trial<'a>(&self, home: &'a Home) -> Result<Trial<'a>> {
        self.trial_saying(home, OFFLINE)
    }

    /// `route` tells the user where the requests go.
    pub fn trial_saying<'a>(&self, home: &'a Home, route: &str) -> Result<Trial<'a>> {
        let host = Host::resolve(&self.host)?;
        offline::require_no_managed_route()?;
        announce(home, route);
        Ok(Trial {
            host,
            home,
            mode: self.mode(),
            model: self.model.clone(),
            timeout: Duration::from_secs(self.timeout),
            binary: std::env::current_exe()?,
        })
    }
}

fn announce(home: &Home, route: &str) {
    let Home::Own { is_trusted, .. } = home else { return };
    terminal::note(&format!(
        "this runs Claude Code on your own configuration, which starts your hooks and MCP servers. {route}"
    ));
    if !is_trusted {
        terminal::note(
            "Claude Code does not trust this folder, so its CLAUDE.md, settings and MCP servers are left out. \
             To include them, start `claude` here once and trust the folder.",
        );
    }
}

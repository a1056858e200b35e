//! The flags of every command that launches the host.

use std::time::Duration;

use crate::error::Result;
use crate::host::{Host, Mode, Place, Sandbox, offline};
use crate::lab::Lab;
use crate::report::terminal;

pub const OFFLINE: &str =
    "A local fake API answers, so it costs nothing, and tools that need a login do not show.";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Claude Code")]
pub struct HostArgs {
    /// A path, or a version (or `latest`) to fetch once with npm
    #[arg(long, value_name = "HOST", default_value = "claude")]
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
    pub fn place(&self) -> Result<Place> {
        if self.clean { Sandbox::new().map(Place::Clean) } else { Place::own() }
    }

    pub fn mode(&self) -> Mode {
        if self.interactive { Mode::Interactive } else { Mode::Print }
    }

    pub fn lab<'a>(&self, place: &'a Place) -> Result<Lab<'a>> {
        self.lab_saying(place, OFFLINE)
    }

    /// `route` tells the user where the requests go.
    pub fn lab_saying<'a>(&self, place: &'a Place, route: &str) -> Result<Lab<'a>> {
        let host = Host::resolve(&self.host)?;
        offline::require_no_managed_route()?;
        announce(place, route);
        Ok(Lab {
            host,
            place,
            mode: self.mode(),
            model: self.model.clone(),
            timeout: Duration::from_secs(self.timeout),
            binary: std::env::current_exe()?,
        })
    }
}

fn announce(place: &Place, route: &str) {
    let Place::Own { is_trusted, .. } = place else { return };
    terminal::note(&format!(
        "this runs Claude Code on your own configuration, which starts your hooks and MCP servers. {route}"
    ));
    if !is_trusted {
        terminal::note(
            "Claude Code does not trust this folder, so the project's settings stay unloaded",
        );
    }
}

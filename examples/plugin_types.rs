//! Has the newest pinned host write its plugin type declarations, for `tsc`. They are the host's
//! text, so they go to `target/plugin-types` and never into the repository.

use std::path::Path;
use std::time::Duration;

use trimtab::host::api::fake::{FakeApi, Script};
use trimtab::host::{Home, Host, Launch, NEWEST, Sandbox};
use trimtab::install::plugin::HookCommand;
use trimtab::request::origin::{Class, Mode};
use trimtab::support::error::Result;

fn main() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let plugin = sandbox.root().join("plugin");
    HookCommand {
        binary: "trimtab".as_ref(),
        config: &sandbox.config(),
        trace: None,
        takes_late_hooks: false,
        has_brake: false,
    }
    .write_plugin(&plugin)?;

    let (host, place) = (Host::resolve(NEWEST)?, Home::Clean(sandbox));
    let api = FakeApi::playing(Script::default())?;
    let launch = Launch::new(&host, &place, Mode::Interactive).prompt("hi").env("TRIMTAB", "off");
    let mut running =
        launch.args(["--plugin-dir".as_ref(), plugin.as_os_str()]).start_offline(&api.url())?;

    let modules = ["claude-code", "claude-code-tools", "claude-code-mcp"]
        .map(|m| Path::new(m).join("index.d.ts"));
    let written = plugin.join(".claude-plugin/types");
    let is_ready = || modules.iter().all(|module| written.join(module).exists());
    running.wait_for(Duration::from_secs(60), |_| api.first(Class::Main).filter(|_| is_ready()))?;

    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/plugin-types");
    for module in modules {
        trimtab::support::files::write_private(
            &target.join(&module),
            &fs_err::read(written.join(&module))?,
        )?;
    }
    Ok(())
}

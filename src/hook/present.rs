//! Reads the config and the environment as they are now, for a look at the cache.

use crate::cache::prices::Prices;
use crate::engine::pause::Present;
use crate::sources::config_file;
use crate::support::error::Result;
use crate::support::paths::ConfigDir;

/// How a subscription's token starts.
const LOGIN_TOKEN: &str = "sk-ant-oat";

pub fn read(folder: &ConfigDir) -> Result<Present> {
    let config = config_file::load(folder)?;
    let prices = Prices::new(&config.prices)?;
    Ok(Present { config, prices, may_hide_subscription: may_hide_subscription() })
}

fn may_hide_subscription() -> bool {
    let value = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let credential = value("ANTHROPIC_AUTH_TOKEN").or_else(|| value("ANTHROPIC_API_KEY"));
    match credential {
        Some(credential) => credential.trim().starts_with(LOGIN_TOKEN),
        None => value("ANTHROPIC_BASE_URL").is_some(),
    }
}

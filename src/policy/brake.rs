//! The key `brake_usd`: how much a conversation may spend before the user is asked.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub const DEFAULT_USD: u32 = 10;

pub(super) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let usd = f64::deserialize(deserializer)?;
    if !usd.is_finite() || usd <= 0.0 {
        return Err(D::Error::custom("the brake needs an amount of dollars above 0"));
    }
    Ok(Some(usd))
}

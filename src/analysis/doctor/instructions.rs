//! Points to `slim` where instruction files outweigh everything else.

use super::finding::{Cause, Finding};
use crate::cache::prices::Prices;
use crate::policy::config::Config;
use crate::request::Request;
use crate::request::parts::{self, PartKind};
use crate::request::usage::Terms;
use crate::support::numbers::{count, percent};

/// With this much of the first request they are its largest source, or close to it.
const NOTABLE_SHARE: f64 = 0.3;

pub fn finding(sent: &Request, config: &Config) -> Option<Finding> {
    let mut files = parts::by_source(sent);
    files.retain(|part| part.kind == PartKind::Instructions);
    let bytes: usize = files.iter().map(|part| part.bytes).sum();
    let total = sent.bytes().total as f64;
    if (bytes as f64) < NOTABLE_SHARE * total {
        return None;
    }
    let mut detail = format!(
        "instruction files are {} bytes, {} of the first request, and the trim leaves your own text alone",
        count(bytes),
        percent(bytes as f64, total)
    );
    let tokens = parts::tokens(&files);
    let prices = Prices::new(&config.prices).ok();
    if let Some(rates) =
        prices.and_then(|it| it.rates(sent.model(), None, tokens, Terms::default()))
    {
        let usd = 1000.0 * tokens as f64 * rates.read;
        detail += &format!(". Read from the cache, they cost about ${usd:.2} in 1,000 requests");
    }
    let step =
        "`trimtab slim` shows them by section, and can have a part load only when it is needed";
    Some(Finding::new(Cause::LargeInstructions, detail, step))
}

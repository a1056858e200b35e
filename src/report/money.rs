//! Amounts of money, and the small print that goes with them.

use crate::analysis::fixes;
use crate::cache::prices::Prices;

pub fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}

pub fn cost(usd: Option<f64>) -> String {
    usd.map_or("unpriced".into(), dollars)
}

pub fn small_print(prices: &Prices, unpriced_models: &[impl AsRef<str>]) -> String {
    let mut text = format!(
        "Costs are list prices as of {}. On a subscription they are only an equivalent.\n",
        prices.date
    );
    for model in unpriced_models {
        let quoted = serde_json::Value::from(model.as_ref());
        let fix = fixes::for_unpriced_model(model.as_ref()).summary();
        text += &format!("{quoted} is unpriced, so no sum includes it. {fix}\n");
    }
    text
}

//! How numbers are written for people.

pub const MIB: u64 = 1 << 20;

/// A whole number with commas between the thousands.
pub fn count(number: impl TryInto<i128>) -> String {
    let number: i128 = number.try_into().unwrap_or(i128::MAX);
    let sign = if number < 0 { "-" } else { "" };
    format!("{sign}{}", indicatif::HumanCount(number.unsigned_abs() as u64))
}

pub fn percent(part: f64, whole: f64) -> String {
    if whole == 0.0 { "-".into() } else { format!("{:.1}%", 100.0 * part / whole) }
}

/// A count with its noun, as in "1 tool" and "2 tools".
pub fn plural(number: impl TryInto<i128> + Copy, noun: &str) -> String {
    let ending = if number.try_into().is_ok_and(|number| number == 1) { "" } else { "s" };
    format!("{} {noun}{ending}", count(number))
}

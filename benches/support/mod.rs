//! What the benchmarks share.

pub const BINARY: &str = env!("CARGO_BIN_EXE_trimtab");

pub fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    values.sort();
    values[values.len() / 2]
}

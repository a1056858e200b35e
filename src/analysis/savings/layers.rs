//! The differences from stock that a context holds at one time, and where each stands in the prompt.

use super::start::Start;
use super::steps::Difference;
use super::tally::Tally;

struct Layer {
    difference: Difference,
    /// A request that reads this many tokens from the cache would have read it too.
    depth: u64,
}

#[derive(Default)]
pub struct Layers {
    opening: Vec<Layer>,
    messages: Vec<Layer>,
}

impl Layers {
    /// There is a breakpoint after the tools, and one after the system prompt.
    pub fn set_opening(&mut self, start: &Start, system_depth: u64) {
        self.opening = at_depth(&start.tools, 1).collect();
        self.opening.extend(at_depth(&start.system, system_depth));
    }

    pub fn clear_messages(&mut self) {
        self.messages.clear();
    }

    /// `end` is the size of the prompt that brings them.
    pub fn append(&mut self, differences: &[Difference], end: u64) {
        self.messages.extend(at_depth(differences, end));
        // A rewind shortens the prompt.
        for layer in &mut self.messages {
            layer.depth = layer.depth.min(end);
        }
    }

    /// `price_at` gives the price of an estimated token at a depth.
    pub fn book(&self, tally: &mut Tally, price_at: impl Fn(u64) -> f64) {
        for Layer { difference, depth } in self.opening.iter().chain(&self.messages) {
            tally.save(difference.cause, difference.tokens * price_at(*depth));
        }
    }
}

fn at_depth(differences: &[Difference], depth: u64) -> impl Iterator<Item = Layer> {
    let real = differences.iter().filter(|difference| difference.tokens != 0.0);
    real.map(move |&difference| Layer { difference, depth: depth.max(1) })
}

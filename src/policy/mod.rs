//! What trimtab does to a text or a setting: the shipped rules, the profiles and the user's own rules.

pub mod ceiling;
pub mod change;
pub mod config;
pub mod deferral;
pub mod explanation;

pub mod listing;
pub mod own_rules;
pub mod postponed;
pub mod prices;
pub mod profile;
pub mod prompts;
pub mod review;
pub mod rewrite;
pub mod rules;
pub mod selection;
pub mod sentence;
pub mod settings;
pub mod stock_sizes;
pub mod switches;
pub mod texts;

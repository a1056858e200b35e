//! The real host against the fake API. One test binary, because each one costs a link.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a panic is how a test helper fails")]

mod advise;
mod brake;
mod budgets;
mod capture;
mod ceiling;
#[path = "../shared/clock.rs"]
mod clock;
mod compaction;
mod compare;
mod deferral;
mod doctor;
mod evals;
mod every_fix;
mod explain;
mod fail_open;
mod guard;
mod guard_rails;
mod heavy;
mod instruction_files;
mod keep_warm;
mod limits;
mod live;
mod manual;
#[path = "../shared/mcp.rs"]
mod mcp;
mod misses;
mod own_prompt;
#[path = "../shared/packing.rs"]
mod packing;
mod parity;
mod places;
mod plugin;
mod prefix;
mod prices;
mod private_data;
mod profiles;
mod project_rules;
mod rebuild;
mod references;
mod repo;
mod rules;
mod sameness;
mod savings;
mod screen;
mod sdk;
mod setup;
mod side_requests;
mod size;
mod slim;
mod staying_on;
mod subagent_model;
mod support;
mod terminal;
mod untouched;
mod upgrade;
mod validity;

//! Turns results into tables and JSON.

pub mod compare;
pub mod inspect;
pub mod table;
pub mod terminal;

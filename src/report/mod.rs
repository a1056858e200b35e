//! Turns results into tables and JSON.

pub mod cache;
pub mod compare;
pub mod html;
pub mod inspect;
pub mod table;
pub mod terminal;

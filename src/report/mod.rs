//! Text, JSON and HTML, from the same data. Nothing here decides anything.

pub mod cache;
pub mod compare;
pub mod html;
pub mod inspect;
pub mod json;
pub mod table;

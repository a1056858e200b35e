//! What has shrunk since the budget was made. Text that has only moved is no growth.

use super::Sizes;
use crate::analysis::budget::{Excess, Fall, Limits, TOTAL};
use crate::request::parts::PartKind;

/// A smaller fall is not worth a word.
const LEAST_FALL: usize = 200;
/// For the heading or the line that a move adds.
const ADDED_BY_A_MOVE: usize = 300;

/// The largest first.
pub fn find(request: &'static str, limits: &Limits, sizes: &Sizes) -> Vec<Fall> {
    let fall = |(part, &bytes_before): (&String, &usize)| Fall {
        request,
        part: part.clone(),
        bytes_before,
        bytes: sizes.get(part).copied().unwrap_or(0),
    };
    let mut falls = Vec::from_iter(limits.measured.iter().map(fall));
    falls.retain(|fall| fall.bytes + LEAST_FALL <= fall.bytes_before);
    falls.sort_by_key(|fall| std::cmp::Reverse(fall.bytes_before - fall.bytes));
    falls
}

/// Takes out the excesses of instruction files, if as much has left other such files. The first request's
/// total always stands, so text cannot move from later to the start.
pub fn excuse_moves(excesses: &mut Vec<Excess>, falls: &[Fall]) {
    let is_instructions = |part: &str| part.starts_with(PartKind::Instructions.label());
    let fallen = falls.iter().filter(|fall| is_instructions(&fall.part));
    let freed = fallen.map(|fall| (fall.bytes_before - fall.bytes).saturating_add(ADDED_BY_A_MOVE));
    let room = freed.fold(0, usize::saturating_add);
    let may_have_moved =
        |it: &Excess| is_instructions(&it.part) || (it.part == TOTAL && it.request != "main");
    let grown = |is_total: bool| -> usize {
        let counted =
            excesses.iter().filter(|it| may_have_moved(it) && (it.part == TOTAL) == is_total);
        counted.map(|excess| excess.over).sum()
    };
    if grown(false).max(grown(true)) <= room {
        excesses.retain(|excess| !may_have_moved(excess));
    }
}

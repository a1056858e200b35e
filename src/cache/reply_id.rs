//! Tells a copy of a reply in another file from another reply.

/// Hashes of what a reply is known by. A relay can give every reply the same message id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ReplyId {
    pub message: u64,
    /// The API's id for the request, which many relays leave out.
    pub request: Option<Tag>,
    pub mark: Mark,
}

/// What stays the same when Claude Code copies a reply's rows, as it does for a fork.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mark {
    /// Claude Code's own id for the request.
    Reference(Tag),
    /// The time of the first row, and the size of the prompt.
    Moment(Tag),
    #[default]
    None,
}

/// A hash that only tells apart replies with one message id. It is a byte short of a word, which
/// leaves room for the variant that holds it: a scan keeps two for each of millions of replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag([u8; 7]);

impl From<u64> for Tag {
    fn from(hash: u64) -> Self {
        let [bytes @ .., _] = hash.to_le_bytes();
        Self(bytes)
    }
}

impl ReplyId {
    /// For two replies whose message id no chain has used twice.
    pub fn is_copy_of(self, original: Self) -> bool {
        if self.refers_elsewhere(original) {
            return false;
        }
        match (self.request, original.request) {
            (Some(own), Some(others)) => own == others,
            (None, None) => self.mark == original.mark,
            (Some(_), None) | (None, Some(_)) => true,
        }
    }

    /// Whether Claude Code itself recorded two different requests for the two.
    pub fn refers_elsewhere(self, other: Self) -> bool {
        matches!((self.mark, other.mark), (Mark::Reference(own), Mark::Reference(others)) if own != others)
    }
}

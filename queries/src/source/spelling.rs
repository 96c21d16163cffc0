//! What printing needs of a unit besides its meaning: local names and debug locations.

use rustc_hash::FxHashMap;

use super::map::span_of;
use super::{Extra, Span};
use crate::ir::Origin;

/// The names and debug locations of one unit. It holds no position, so a comment leaves it equal.
///
/// Each getter gives the empty string for an entity that has no such text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// All the text. The spans below point into it.
    pub(super) pool: String,
    pub(super) values: Vec<Span>,
    pub(super) blocks: Vec<Span>,
    pub(super) op_locations: Vec<Span>,
    pub(super) value_locations: FxHashMap<Origin, Span>,
    pub(super) newline: &'static str,
    pub(super) extra: Extra,
}

impl Spelling {
    /// A value's name, without its sigil.
    #[inline]
    pub fn value(&self, origin: Option<Origin>) -> &str {
        &self.pool[span_of(&self.values, origin).range()]
    }

    /// A block's name, without its sigil.
    #[inline]
    pub fn block(&self, origin: Option<Origin>) -> &str {
        &self.pool[span_of(&self.blocks, origin).range()]
    }

    /// An op's debug location.
    #[inline]
    pub fn op_location(&self, origin: Option<Origin>) -> &str {
        &self.pool[span_of(&self.op_locations, origin).range()]
    }

    /// A block argument's debug location.
    pub fn value_location(&self, origin: Option<Origin>) -> &str {
        let span = origin.and_then(|origin| self.value_locations.get(&origin));
        span.map_or("", |span| &self.pool[span.range()])
    }

    /// The line ending that the unit's text uses.
    pub fn newline(&self) -> &'static str {
        self.newline
    }

    /// Whatever else the format kept for its printer.
    pub fn extra(&self) -> &Extra {
        &self.extra
    }

    #[inline]
    pub(super) fn keep(&mut self, text: &str) -> Span {
        let start = self.pool.len();
        self.pool.push_str(text);
        Span::new(start, self.pool.len())
    }
}

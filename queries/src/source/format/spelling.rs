//! What printing needs of a unit besides its meaning: local names and debug locations.

use rustc_hash::FxHashMap;

use super::map::span_of;
use crate::ir::Origin;
use crate::source::{Extra, Span};

/// The names and debug locations of one unit. It holds no position, so a comment leaves it equal.
///
/// Each getter gives the empty string for an entity that has no such text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// All names. The spans below point into it.
    pub(crate) pool: String,
    pub(crate) values: Vec<Span>,
    pub(crate) blocks: Vec<Span>,
    pub(crate) locations: Locations,
    /// The number of each op's location; zero is none.
    pub(crate) op_locations: Vec<u32>,
    pub(crate) value_locations: FxHashMap<Origin, u32>,
    pub(crate) newline: &'static str,
    pub(crate) extra: Extra,
}

impl Spelling {
    /// A value's name, without its sigil.
    #[inline]
    pub fn value(&self, origin: Option<Origin>) -> &str {
        &self.pool[span_of(&self.values, origin).range()]
    }

    /// The first byte of a value's name.
    #[inline]
    #[doc(hidden)]
    pub fn value_initial(&self, origin: Option<Origin>) -> Option<u8> {
        self.pool.as_bytes()[span_of(&self.values, origin).range()].first().copied()
    }

    /// A block's name, without its sigil.
    #[inline]
    pub fn block(&self, origin: Option<Origin>) -> &str {
        &self.pool[span_of(&self.blocks, origin).range()]
    }

    /// An op's debug location.
    #[inline]
    pub fn op_location(&self, origin: Option<Origin>) -> &str {
        self.locations.get(origin.and_then(|origin| self.op_locations.get(origin.index())))
    }

    /// A block argument's debug location.
    pub fn value_location(&self, origin: Option<Origin>) -> &str {
        self.locations.get(origin.and_then(|origin| self.value_locations.get(&origin)))
    }

    /// The line ending that the unit's text uses.
    #[doc(hidden)]
    pub fn newline(&self) -> &'static str {
        self.newline
    }

    /// Whatever else the format kept for its printer.
    #[doc(hidden)]
    pub fn extra(&self) -> &Extra {
        &self.extra
    }

    /// The spelling with its locations taken afresh from these `spans` of `text`.
    pub(crate) fn relocated(&self, text: &[u8], spans: &[Span]) -> Option<Self> {
        let mut pool = Vec::with_capacity(self.locations.pool.len() + spans.len());
        let ends = spans.iter().map(|span| {
            pool.extend_from_slice(&text[span.range()]);
            pool.len() as u32
        });
        let ends = ends.collect();
        Some(Self {
            locations: Locations { pool: String::from_utf8(pool).ok()?, ends },
            pool: self.pool.clone(),
            values: self.values.clone(),
            blocks: self.blocks.clone(),
            op_locations: self.op_locations.clone(),
            value_locations: self.value_locations.clone(),
            newline: self.newline,
            extra: self.extra.clone(),
        })
    }

    /// Whether the two differ in no more than the text of their locations.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let Self {
            pool,
            values,
            blocks,
            op_locations,
            value_locations,
            newline,
            extra,
            locations: _,
        } = self;
        std::ptr::eq(self, other)
            || (pool, values, blocks) == (&other.pool, &other.values, &other.blocks)
                && (op_locations, value_locations) == (&other.op_locations, &other.value_locations)
                && (newline, extra) == (&other.newline, &other.extra)
    }

    /// Makes each name one that every format reads. Those that are numbers stay.
    pub(crate) fn make_names_plain(&mut self) {
        let (old, mut pool) = (std::mem::take(&mut self.pool), String::new());
        for span in self.values.iter_mut().chain(&mut self.blocks) {
            let (name, start) = (&old[span.range()], pool.len());
            if name.starts_with(|c: char| c.is_ascii_digit()) && name.parse::<u32>().is_err() {
                pool.push('_');
            }
            pool.extend(
                name.chars()
                    .map(|c| if c.is_ascii_alphanumeric() || "$.#".contains(c) { c } else { '_' }),
            );
            *span = Span::new(start, pool.len());
        }
        self.pool = pool;
    }

    #[inline]
    pub(crate) fn keep(&mut self, text: &str) -> Span {
        let start = self.pool.len();
        self.pool.push_str(text);
        Span::new(start, self.pool.len())
    }
}

/// The text of debug locations, numbered from one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Locations {
    pool: String,
    pub(crate) ends: Vec<u32>,
}

impl Locations {
    #[inline]
    pub(crate) fn add(&mut self, location: &str) -> u32 {
        self.pool.push_str(location);
        self.ends.push(self.pool.len() as u32);
        self.ends.len() as u32
    }

    #[inline]
    fn get(&self, number: Option<&u32>) -> &str {
        let Some(index) = number.and_then(|&number| (number as usize).checked_sub(1)) else {
            return "";
        };
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.pool[start as usize..self.ends[index] as usize]
    }
}

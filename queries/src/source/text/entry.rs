//! One unit of a file's layout, and the lines within it.

use bytes::Bytes;

use crate::ir::Name;
use crate::source::Unit;
use crate::source::unit::Head;

/// One unit in its place.
pub(crate) struct Entry {
    pub(crate) unit: Unit,
    pub(crate) head: Head,
    pub(crate) text: Bytes,
    pub(crate) defines: Vec<Name>,
    pub(crate) looked_far: bool,
    pub(crate) lines: Lines,
}

/// The most bytes that are searched to find a line.
const STRIDE: usize = 2048;

/// The line feeds of a unit.
#[derive(Default)]
pub(crate) struct Lines {
    pub(crate) feed_count: usize,
    /// How many precede each multiple of [`STRIDE`] but zero.
    index: Box<[u32]>,
}

impl Lines {
    pub(super) fn of(text: &[u8]) -> Self {
        let (strides, rest) = text.as_chunks::<STRIDE>();
        let mut total = 0;
        let add = |stride: &[u8; STRIDE]| {
            total += feed_count(stride);
            total as u32
        };
        let index = strides.iter().map(add).collect();
        Self { feed_count: total + feed_count(rest), index }
    }

    fn before_stride(&self, stride: usize) -> usize {
        stride.checked_sub(1).map_or(0, |previous| self.index[previous] as usize)
    }
}

impl Entry {
    /// How many line feeds precede `offset`.
    pub(super) fn feeds_before(&self, offset: usize) -> usize {
        let (stride, rest) = (offset / STRIDE, offset % STRIDE);
        self.lines.before_stride(stride) + feed_count(&self.text[offset - rest..offset])
    }

    /// Where the line feed stands that `count` others precede.
    pub(super) fn nth_feed(&self, count: usize) -> Option<usize> {
        let stride = self.lines.index.partition_point(|&before| before as usize <= count);
        let start = stride * STRIDE;
        Some(
            start
                + memchr::memchr_iter(b'\n', &self.text[start..])
                    .nth(count - self.lines.before_stride(stride))?,
        )
    }
}

fn feed_count(text: &[u8]) -> usize {
    bytecount::count(text, b'\n')
}

//! The order and positions of a file's units. They are kept in chunks, so an edit moves few.

use std::ops::{Add, Range};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::entry::Entry;
use crate::source::Unit;

/// A chunk that grows to twice this many entries is split.
const CHUNK: usize = 128;

/// How much text some entries hold.
#[derive(Clone, Copy, Default)]
struct Extent {
    entries: usize,
    bytes: usize,
    line_feeds: usize,
}

impl Add for Extent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            entries: self.entries + other.entries,
            bytes: self.bytes + other.bytes,
            line_feeds: self.line_feeds + other.line_feeds,
        }
    }
}

/// What precedes each of `parts`, and at the end all of them.
fn running_totals(parts: impl Iterator<Item = Extent>) -> Vec<Extent> {
    let ends = parts.scan(Extent::default(), |total, part| {
        *total = *total + part;
        Some(*total)
    });
    std::iter::once(Extent::default()).chain(ends).collect()
}

/// Consecutive entries, at least one.
struct Chunk {
    id: u32,
    entries: Vec<Entry>,
    starts: Vec<Extent>,
}

impl Chunk {
    fn new(id: u32, entries: Vec<Entry>) -> Self {
        let extent = |entry: &Entry| Extent {
            entries: 1,
            bytes: entry.text.len(),
            line_feeds: entry.lines.feed_count,
        };
        Self { id, starts: running_totals(entries.iter().map(extent)), entries }
    }
}

pub(crate) struct Layout {
    chunks: Vec<Chunk>,
    starts: Vec<Extent>,
    /// The extent of each chunk, side by side in memory.
    extents: Vec<Extent>,
    next_id: u32,
    /// The id of the chunk of each unit. It is made when first needed.
    homes: OnceLock<FxHashMap<Unit, u32>>,
    far_count: usize,
    /// Salsa never frees an input, so those of removed units are used again.
    pub(crate) spare: Vec<Unit>,
    /// The units that have no text. They follow the entries.
    built: Vec<Unit>,
    /// Numbers that rise along them.
    built_positions: OnceLock<FxHashMap<Unit, usize>>,
}

impl Layout {
    pub(crate) fn new() -> Self {
        Self {
            chunks: Vec::new(),
            starts: vec![Extent::default()],
            extents: Vec::new(),
            next_id: 0,
            homes: OnceLock::new(),
            far_count: 0,
            spare: Vec::new(),
            built: Vec::new(),
            built_positions: OnceLock::new(),
        }
    }

    fn total(&self) -> Extent {
        self.starts[self.chunks.len()]
    }

    /// The length of the file.
    pub(crate) fn size(&self) -> usize {
        self.total().bytes
    }

    pub(crate) fn entry_count(&self) -> usize {
        self.total().entries
    }

    /// The last entry before which `is_before` holds, as its chunk and its position in that.
    fn find(&self, is_before: impl Fn(Extent) -> bool) -> Option<(usize, usize)> {
        let last = |starts: &[Extent], base| {
            starts[..starts.len() - 1]
                .partition_point(|&start| is_before(base + start))
                .checked_sub(1)
        };
        let chunk = last(&self.starts, Extent::default())?;
        Some((chunk, last(&self.chunks[chunk].starts, self.starts[chunk])?))
    }

    /// That entry, and all that precedes it.
    fn search(&self, is_before: impl Fn(Extent) -> bool) -> Option<(&Entry, Extent)> {
        let (index, position) = self.find(is_before)?;
        let chunk = &self.chunks[index];
        Some((&chunk.entries[position], self.starts[index] + chunk.starts[position]))
    }

    pub(crate) fn get(&self, index: usize) -> Option<&Entry> {
        self.entries_from(index).next()
    }

    pub(crate) fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.chunks.iter().flat_map(|chunk| &chunk.entries)
    }

    pub(crate) fn entries_from(&self, index: usize) -> impl Iterator<Item = &Entry> {
        let found =
            self.find(|before| before.entries <= index).filter(|_| index < self.entry_count());
        let (chunk, position) = found.unwrap_or((self.chunks.len(), 0));
        self.chunks[chunk..].iter().flat_map(|chunk| &chunk.entries).skip(position)
    }

    pub(crate) fn built(&self) -> &[Unit] {
        &self.built
    }

    pub(crate) fn set_built(&mut self, units: Vec<Unit>) {
        (self.built, self.built_positions) = (units, OnceLock::new());
    }

    pub(crate) fn push_built(&mut self, unit: Unit) {
        if let Some(positions) = self.built_positions.get_mut() {
            positions.insert(unit, self.built.last().map_or(0, |last| positions[last] + 1));
        }
        self.built.push(unit);
    }

    pub(crate) fn remove_built(&mut self, unit: Unit) {
        self.built_positions.get_mut().map(|positions| positions.remove(&unit));
        if let Some(index) = self.built.iter().rposition(|&other| other == unit) {
            self.built.remove(index);
        }
    }

    /// Every unit, in order.
    pub(crate) fn units(&self) -> Vec<Unit> {
        self.entries().map(|entry| entry.unit).chain(self.built.iter().copied()).collect()
    }

    /// The index of `unit` among [all](Self::units). Those of built units may have gaps.
    pub(crate) fn index_of(&self, unit: Unit) -> Option<usize> {
        let homes = self.homes.get_or_init(|| self.chunks.iter().flat_map(homes_in).collect());
        let Some(&id) = homes.get(&unit) else {
            let new = || self.built.iter().copied().zip(0..).collect();
            return Some(self.entry_count() + self.built_positions.get_or_init(new).get(&unit)?);
        };
        let chunk = self.chunks.iter().position(|chunk| chunk.id == id)?;
        let position = self.chunks[chunk].entries.iter().position(|entry| entry.unit == unit)?;
        Some(self.starts[chunk].entries + position)
    }

    /// Where the unit at `index` starts. A built one starts at the end.
    pub(crate) fn start(&self, index: usize) -> usize {
        let found = self.search(|before| before.entries <= index);
        found
            .filter(|(_, before)| before.entries == index)
            .map_or(self.size(), |found| found.1.bytes)
    }

    /// The index of the unit that holds `offset`; the last for an offset past the end.
    pub(crate) fn index_at(&self, offset: usize) -> usize {
        self.search(|before| before.bytes <= offset).map_or(0, |(_, before)| before.entries)
    }

    pub(crate) fn first_far(&self) -> Option<usize> {
        (self.far_count > 0).then(|| self.entries().position(|entry| entry.looked_far))?
    }

    pub(crate) fn splice(&mut self, window: Range<usize>, new: Vec<Entry>) {
        let chunk_at = |index| self.find(|before| before.entries <= index).map(|found| found.0);
        let first = chunk_at(window.start).unwrap_or(0);
        let end = chunk_at(window.end.max(window.start + 1) - 1).map_or(0, |last| last + 1);
        let skipped = self.starts[first].entries;

        let old: Vec<Chunk> = self.chunks.drain(first..end).collect();
        let (id, is_one_chunk) = (old.first().map_or(self.next_id, |it| it.id), old.len() <= 1);
        let count = self.starts[end].entries - skipped - window.len() + new.len();
        self.far_count += new.iter().filter(|entry| entry.looked_far).count();
        let added: Vec<Unit> = self.homes.get().map_or(Vec::new(), |_| units_of(&new));
        let mut old = old.into_iter().flat_map(|chunk| chunk.entries);
        let before: Vec<Entry> = old.by_ref().take(window.start - skipped).collect();
        for gone in old.by_ref().take(window.len()) {
            self.far_count -= usize::from(gone.looked_far);
            self.homes.get_mut().map(|homes| homes.remove(&gone.unit));
        }

        let chunks = self.chunked(id, count, before.into_iter().chain(new).chain(old));
        if let Some(homes) = self.homes.get_mut() {
            match chunks.len() == 1 && is_one_chunk {
                true => homes.extend(added.into_iter().map(|unit| (unit, id))),
                false => homes.extend(chunks.iter().flat_map(homes_in)),
            }
        }
        self.extents
            .splice(first..end, chunks.iter().map(|chunk| chunk.starts[chunk.entries.len()]));
        self.chunks.splice(first..first, chunks);
        self.starts = running_totals(self.extents.iter().copied());
    }

    /// The chunks of these `count` entries. If one will do, it has this `id`.
    fn chunked(
        &mut self,
        id: u32,
        count: usize,
        mut entries: impl Iterator<Item = Entry>,
    ) -> Vec<Chunk> {
        let mut chunk = |id: u32, length: usize| {
            let mut own = Vec::with_capacity(length);
            own.extend(entries.by_ref().take(length));
            Chunk::new(id, own)
        };
        self.next_id = self.next_id.max(id + 1);
        if (1..2 * CHUNK).contains(&count) {
            return vec![chunk(id, count)];
        }
        let ids = self.next_id..self.next_id + count.div_ceil(CHUNK) as u32;
        self.next_id = ids.end;
        ids.map(|id| chunk(id, CHUNK)).collect()
    }

    /// Appends the bytes in `range`, or as many of them as there are, to `out`.
    pub(crate) fn copy(&self, range: Range<usize>, out: &mut Vec<u8>) {
        let first = self.index_at(range.start);
        let mut start = self.start(first);
        for entry in self.entries_from(first) {
            if start >= range.end {
                break;
            }
            let end = entry.text.len().min(range.end - start);
            out.extend(&entry.text[range.start.saturating_sub(start).min(end)..end]);
            start += entry.text.len();
        }
    }

    /// The line, from zero, that holds `offset`.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        self.search(|before| before.bytes <= offset).map_or(0, |(entry, before)| {
            before.line_feeds + entry.feeds_before(entry.text.len().min(offset - before.bytes))
        })
    }

    /// Where `line` starts, if the file has it.
    pub(crate) fn line_start(&self, line: usize) -> Option<usize> {
        if line == 0 {
            return Some(0);
        }
        let (entry, before) = self.search(|before| before.line_feeds < line)?;
        let wanted =
            Some(line - before.line_feeds - 1).filter(|&it| it < entry.lines.feed_count)?;
        Some(before.bytes + entry.nth_feed(wanted)? + 1)
    }
}

fn units_of(entries: &[Entry]) -> Vec<Unit> {
    entries.iter().map(|entry| entry.unit).collect()
}

fn homes_in(chunk: &Chunk) -> impl Iterator<Item = (Unit, u32)> {
    chunk.entries.iter().map(|entry| (entry.unit, chunk.id))
}

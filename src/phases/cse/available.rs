//! The op that last computed each key.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::keys::Key;
use crate::ir::Op;

/// A hash table that never grows, since it has at most one key for each op. Nearly every lookup adds
/// a key, and this does so in half the time that a general table takes.
pub(super) struct Available {
    /// For each hash, the position in `entries`, from one, of the last entry that has it.
    heads: Vec<u32>,
    entries: Vec<Entry>,
}

struct Entry {
    key: Key,
    op: Op,
    /// The position, from one, of the entry before it with the same hash.
    previous: u32,
}

impl Available {
    pub(super) fn new(op_count: usize) -> Self {
        let heads = vec![0; (2 * op_count).next_power_of_two()];
        Self { heads, entries: Vec::with_capacity(op_count) }
    }

    /// The place of the op that has `key`. If there is none, `op` becomes that.
    #[inline(always)]
    pub(super) fn find_or_add(&mut self, key: Key, op: Op) -> Option<&mut Op> {
        let hash = FxBuildHasher.hash_one(key) as usize & (self.heads.len() - 1);
        let mut position = self.heads[hash];
        while let Some(index) = (position as usize).checked_sub(1) {
            if self.entries[index].key == key {
                return Some(&mut self.entries[index].op);
            }
            position = self.entries[index].previous;
        }
        self.entries.push(Entry { key, op, previous: self.heads[hash] });
        self.heads[hash] = self.entries.len() as u32;
        None
    }
}

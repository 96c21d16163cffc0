//! Keeping each constant of a body as one value.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::storage::Def;
use crate::ir::{Body, Const, Type, Value};

/// Finds equal constants. It is built by the first edit that needs it, and is no part of the meaning.
#[derive(Clone, Debug, Default)]
pub(super) struct ConstantIndex(HashTable<Entry>);

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u64,
    value: Value,
    /// Its place in `Body::constants`.
    index: u32,
}

impl PartialEq for ConstantIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for ConstantIndex {}

impl ConstantIndex {
    #[inline]
    fn add(&mut self, hash: u64, value: Value, index: usize) {
        self.0.insert_unique(hash, Entry { hash, value, index: index as u32 }, |it| it.hash);
    }

    pub(super) fn reserve(&mut self, count: usize) {
        self.0.reserve(count, |entry| entry.hash);
    }
}

#[inline(always)]
fn hash_of(ty: Type, constant: &Const) -> u64 {
    match constant {
        Const::Int(int) if let Some(small) = int.to_i64() => FxBuildHasher.hash_one((ty, small)),
        _ => FxBuildHasher.hash_one((ty, constant)),
    }
}

impl Body {
    /// The value of this constant. Equal constants are one value.
    #[inline]
    pub fn constant(&mut self, ty: Type, constant: Const) -> Value {
        if self.constant_index.0.is_empty() && !self.constants.is_empty() {
            self.index_constants();
        }
        let hash = hash_of(ty, &constant);
        let is_equal = |entry: &Entry| {
            self.constants[entry.index as usize] == constant && self.ty(entry.value) == ty
        };
        match self.constant_index.0.find(hash, is_equal) {
            Some(known) => known.value,
            None => self.add_constant(hash, ty, constant),
        }
    }

    fn add_constant(&mut self, hash: u64, ty: Type, constant: Const) -> Value {
        let index = self.constants.len();
        self.constants.push(constant);
        let value = self.create_value(ty, Def::Const(index));
        self.constant_index.add(hash, value, index);
        value
    }

    #[cold]
    fn index_constants(&mut self) {
        self.constant_index.reserve(self.constants.len() + 1);
        for (value, data) in self.values.iter() {
            if let Def::Const(index) = data.def.get() {
                self.constant_index.add(hash_of(data.ty, &self.constants[index]), value, index);
            }
        }
    }
}

//! Process-wide interning, which makes equality a comparison of addresses.

pub(super) mod atom;
pub(super) mod name;
pub(super) mod types;

use std::hash::{BuildHasher, Hash};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

pub(super) struct Interner<T: 'static> {
    /// A value has much text behind pointers, so it is hashed only once, however often the table grows.
    by_hash: DashMap<u64, SmallVec<[&'static T; 1]>, FxBuildHasher>,
}

impl<T: Eq + Hash> Interner<T> {
    pub(super) fn new() -> Self {
        Self { by_hash: DashMap::default() }
    }

    pub(super) fn intern(&self, value: T) -> &'static T {
        let hash = FxBuildHasher.hash_one(&value);
        let among = |known: &[&'static T]| known.iter().copied().find(|&known| *known == value);
        if let Some(known) = self.by_hash.get(&hash).and_then(|known| among(&known)) {
            return known;
        }
        // Another thread may have inserted an equal value since the lookup; then that one counts.
        let mut known = self.by_hash.entry(hash).or_default();
        among(&known).unwrap_or_else(|| {
            let new: &'static T = Box::leak(Box::new(value));
            known.push(new);
            new
        })
    }
}

/// Compares and hashes a newtype around a `&'static` by its address.
macro_rules! identity_by_address {
    ($handle:ty) => {
        impl PartialEq for $handle {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }
    };
}

pub(super) use identity_by_address;

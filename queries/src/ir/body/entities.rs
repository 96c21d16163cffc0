//! The small indices that stand for the parts of a body.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::ReservedValue;

/// A small index into a body, by which a [`Table`] can be keyed. Only nestdb's types are such.
pub trait Entity: sealed::Key {}

mod sealed {
    pub trait Key: super::EntityRef {}
}

macro_rules! entity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl Entity for $name {}

        impl sealed::Key for $name {}

        #[doc(hidden)]
        impl EntityRef for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }

        #[doc(hidden)]
        impl ReservedValue for $name {
            #[inline]
            fn reserved_value() -> Self {
                Self(u32::MAX)
            }

            #[inline]
            fn is_reserved_value(&self) -> bool {
                self.0 == u32::MAX
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $prefix, self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl $name {
            /// The entity with this index.
            #[inline]
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its index, for tables kept beside a body.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The one with this number.
            #[inline]
            pub fn from_u32(index: u32) -> Self {
                Self(index)
            }

            /// Its number, as a node of a graph.
            #[inline]
            pub fn as_u32(self) -> u32 {
                self.0
            }
        }
    };
}

entity!(
    /// An operation of a [`Body`](crate::ir::Body).
    Op, "op"
);
entity!(
    /// A list of ops, with arguments in place of phis.
    Block, "block"
);
entity!(
    /// The blocks that an op holds. The first is the entry.
    Region, "region"
);
entity!(
    /// An op's result, a block's argument, a constant or a reference to a block.
    Value, "value"
);
entity!(
    /// A body's reference to a module-level name, by its place in the unit's slot table.
    Slot, "slot"
);
entity!(
    /// Which op, block or value of the unit's source an entity stems from. It survives rewriting,
    /// and finds the entity's name and position.
    Origin, "origin"
);

/// A control-flow edge. Two edges may join the same blocks, so it is named by its terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// The terminator.
    pub op: Op,
    /// The position among the terminator's successors.
    pub index: u32,
}

/// One `V` for each entity of a kind, kept beside a body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table<K, V> {
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V: Clone> Table<K, V> {
    /// A table for `count` entities, each with the value `initial`.
    pub fn new(count: usize, initial: V) -> Self {
        Self { values: vec![initial; count], key: PhantomData }
    }
}

impl<K: Entity, V> Table<K, V> {
    /// The entry for `key`, unless the entity is newer than the table.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.values.get(key.index())
    }

    pub(crate) fn entries(&self) -> &[V] {
        &self.values
    }

    /// Every entity with its entry.
    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.values.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }
}

/// Takes the entry of each entity in turn.
impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(entries: I) -> Self {
        Self { values: entries.into_iter().collect(), key: PhantomData }
    }
}

impl<K: Entity, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.values[key.index()]
    }
}

impl<K: Entity, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.values[key.index()]
    }
}

//! What the names of values, blocks and symbols mean at the place that is being read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::{SCOPE_DEPTH, inner_scope, symbol_name};
use crate::ir::{Atom, Name, Value};
use crate::source::Span;

/// One value, or a group of results.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub(super) first: Value,
    pub(super) count: u32,
    pub(super) span: Span,
    /// Where it comes into scope, which for results is after the regions of their op.
    pub(super) from: u32,
    /// The nesting depth of the region that defines it.
    pub(super) depth: u32,
}

/// The values of the region that is being read and of those around it.
#[derive(Default)]
pub(super) struct Values<'a> {
    bindings: FxHashMap<&'a str, Binding>,
    /// Each definition, with the one that it hides.
    history: Vec<(&'a str, Option<Binding>)>,
}

impl<'a> Values<'a> {
    pub(super) fn reserve(&mut self, count: usize) {
        self.bindings.reserve(count);
        self.history.reserve(count);
    }

    #[inline]
    pub(super) fn get(&self, name: &str) -> Option<Binding> {
        self.bindings.get(name).copied()
    }

    pub(super) fn defined_at(&self, name: &str) -> Option<u32> {
        self.get(name).map(|binding| binding.from)
    }

    /// Gives the definition that the new one hides.
    #[inline]
    pub(super) fn define(&mut self, name: &'a str, binding: Binding) -> Option<Binding> {
        let hidden = self.bindings.insert(name, binding);
        self.history.push((name, hidden));
        hidden
    }

    pub(super) fn count(&self) -> usize {
        self.history.len()
    }

    /// Forgets all definitions but the first `count`.
    pub(super) fn truncate(&mut self, count: usize) {
        for (name, hidden) in self.history.drain(count..).rev() {
            match hidden {
                Some(hidden) => self.bindings.insert(name, hidden),
                None => self.bindings.remove(name),
            };
        }
    }
}

/// An op within a unit that has, or may have, symbols of its own.
struct Table {
    scope: Atom,
    /// If the op may be no symbol table, the table in which names that it lacks are looked up.
    fallback: Option<usize>,
    depth: usize,
}

/// The symbol tables of a unit.
pub(super) struct Symbols {
    tables: Vec<Table>,
    /// The table of the region that is being read.
    pub(super) current: usize,
    defined: FxHashSet<Name>,
}

impl Symbols {
    pub(super) fn new(scope: Atom) -> Self {
        Self {
            tables: vec![Table { scope, fallback: None, depth: 0 }],
            current: 0,
            defined: FxHashSet::default(),
        }
    }

    /// The symbol that an op of the current region defines.
    pub(super) fn own(&self, spelled: &[u8]) -> Name {
        symbol_name(spelled, self.tables[self.current].scope)
    }

    pub(super) fn define(&mut self, name: Name) {
        self.defined.insert(name);
    }

    /// The symbol that an op of the current region refers to.
    #[inline]
    pub(super) fn resolve(&self, spelled: &[u8]) -> Name {
        let (mut name, mut table) = (self.own(spelled), &self.tables[self.current]);
        while let Some(outer) = table.fallback.filter(|_| !self.defined.contains(&name)) {
            table = &self.tables[outer];
            name = name.in_scope(table.scope);
        }
        name
    }

    /// The table for the regions of an op of the current region.
    pub(super) fn open(&mut self, name: Option<Name>, is_certain: bool) -> usize {
        let outer = &self.tables[self.current];
        if outer.depth == SCOPE_DEPTH {
            return self.current;
        }
        let scope = match name {
            Some(name) => inner_scope(outer.scope, name),
            None => inner_scope(outer.scope, format_args!("inner{}", self.tables.len())),
        };
        self.tables.push(Table {
            scope,
            fallback: (!is_certain).then_some(self.current),
            depth: outer.depth + 1,
        });
        self.tables.len() - 1
    }
}

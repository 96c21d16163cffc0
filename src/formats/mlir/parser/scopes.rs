//! What the names of values, blocks and symbols mean at the place that is being read.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::mlir::state::{SCOPE_DEPTH, inner_scope, symbol_name};
use crate::ir::{Atom, Block, Name, Value};
use crate::source::Span;

/// One value, or a group of results.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub(crate) first: Value,
    pub(crate) count: u32,
    pub(crate) span: Span,
    /// Where it comes into scope, which for results is after the regions of their op.
    pub(crate) from: u32,
    /// The nesting depth of the region that defines it.
    pub(crate) depth: u32,
}

/// The name of a value, without its sigil.
#[derive(Clone, Copy)]
enum Key<'a> {
    /// A number, by its position in `Values::numbered`.
    Numbered(usize),
    Named(&'a [u8]),
}

/// The values of the region that is being read and of those around it.
#[derive(Default)]
pub(crate) struct Values<'a> {
    /// Each definition, with the position, from one, of the one that it hides.
    history: Vec<(Key<'a>, Binding, u32)>,
    /// The position in `history`, from one, of each number from `first_number` on. Most names are
    /// numbers that follow each other.
    numbered: Vec<u32>,
    first_number: Option<usize>,
    /// The same for all other names.
    named: FxHashMap<&'a [u8], u32>,
}

/// The number that `digits` spell in the only way to spell it.
#[inline(always)]
fn number(digits: &[u8]) -> Option<usize> {
    if digits.len() > 9 || matches!(digits, [] | [b'0', _, ..]) {
        return None;
    }
    digits.iter().try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + usize::from(digit - b'0'))
    })
}

impl<'a> Values<'a> {
    /// Makes room for about `count` values, before any is defined.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.numbered.resize(count * 4, 0);
        self.history.reserve(count);
    }

    #[inline(always)]
    fn key<'n>(&self, name: &'n [u8]) -> Key<'n> {
        let position = || number(name)?.checked_sub(self.first_number?);
        position()
            .filter(|&position| position < self.numbered.len())
            .map_or(Key::Named(name), Key::Numbered)
    }

    #[inline]
    fn place(&mut self, key: Key<'a>) -> &mut u32 {
        match key {
            Key::Numbered(position) => &mut self.numbered[position],
            Key::Named(name) => self.named.entry(name).or_default(),
        }
    }

    #[inline]
    fn binding(&self, position: u32) -> Option<&Binding> {
        self.history.get((position as usize).wrapping_sub(1)).map(|(_, binding, _)| binding)
    }

    #[inline(always)]
    pub(crate) fn get(&self, name: &[u8]) -> Option<&Binding> {
        self.binding(match self.key(name) {
            Key::Numbered(position) => self.numbered[position],
            Key::Named(name) => *self.named.get(name)?,
        })
    }

    pub(crate) fn defined_at(&self, name: &str) -> Option<u32> {
        self.get(name.as_bytes()).map(|binding| binding.from)
    }

    /// Gives the definition that the new one hides.
    #[inline(always)]
    pub(crate) fn define(&mut self, name: &'a [u8], binding: Binding) -> Option<Binding> {
        if self.first_number.is_none() {
            self.first_number = number(name);
        }
        let (key, position) = (self.key(name), self.history.len() as u32 + 1);
        let hidden = std::mem::replace(self.place(key), position);
        self.history.push((key, binding, hidden));
        self.binding(hidden).copied()
    }

    pub(crate) fn count(&self) -> usize {
        self.history.len()
    }

    /// Forgets all definitions but the first `count`.
    pub(crate) fn truncate(&mut self, count: usize) {
        while self.history.len() > count
            && let Some((key, _, hidden)) = self.history.pop()
        {
            *self.place(key) = hidden;
        }
    }
}

/// A block that has a name.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    pub(crate) block: Block,
    /// Where it is defined, or else first used.
    pub(crate) span: Span,
    pub(crate) is_defined: bool,
}

/// The labels of one region, by their names without sigil.
#[derive(Default)]
pub(crate) struct Labels<'a> {
    all: Vec<Label>,
    /// The position in `all`, from one, of most that are called `bb` and a number.
    numbered: Vec<u32>,
    named: FxHashMap<&'a [u8], u32>,
}

impl<'a> Labels<'a> {
    /// A number may be this far beyond twice the count of labels, which keeps the table linear in it.
    const SLACK: usize = 64;

    pub(crate) fn all(&self) -> &[Label] {
        &self.all
    }

    #[inline]
    pub(crate) fn get_or_insert(
        &mut self,
        name: &'a [u8],
        new: impl FnOnce() -> Label,
    ) -> &mut Label {
        let number = name.strip_prefix(b"bb").and_then(number);
        let position = match number.and_then(|number| self.numbered.get(number)) {
            Some(&position @ 1..) => position,
            _ => self.place(name, number),
        };
        if position as usize > self.all.len() {
            self.all.push(new());
        }
        &mut self.all[position as usize - 1]
    }

    /// The position of a label that `numbered` lacks. A new one gets the next.
    fn place(&mut self, name: &'a [u8], number: Option<usize>) -> u32 {
        let (next, limit) = (self.all.len() as u32 + 1, 2 * self.all.len() + Self::SLACK);
        let Some(number) = number.filter(|&number| number < limit) else {
            return *self.named.entry(name).or_insert(next);
        };
        if number >= self.numbered.len() {
            self.numbered.resize(limit, 0);
        }
        self.numbered[number] = self.named.get(name).copied().unwrap_or(next);
        self.numbered[number]
    }
}

/// An op within a unit that has, or may have, symbols of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Table {
    scope: Atom,
    /// If the op may be no symbol table, the table in which names that it lacks are looked up.
    fallback: Option<usize>,
    depth: usize,
}

/// The symbol tables of a unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Symbols {
    tables: Vec<Table>,
    /// The table of the region that is being read.
    pub(crate) current: usize,
    defined: FxHashSet<Name>,
}

impl Symbols {
    pub(crate) fn new(scope: Atom) -> Self {
        Self {
            tables: vec![Table { scope, fallback: None, depth: 0 }],
            current: 0,
            defined: FxHashSet::default(),
        }
    }

    /// The symbol that an op of the current region defines.
    pub(crate) fn own(&self, spelled: &[u8]) -> Name {
        symbol_name(spelled, self.tables[self.current].scope)
    }

    pub(crate) fn define(&mut self, name: Name) {
        self.defined.insert(name);
    }

    /// The symbol that an op of the current region refers to.
    #[inline]
    pub(crate) fn resolve(&self, spelled: &[u8]) -> Name {
        let (mut name, mut table) = (self.own(spelled), &self.tables[self.current]);
        while let Some(outer) = table.fallback.filter(|_| !self.defined.contains(&name)) {
            table = &self.tables[outer];
            name = name.in_scope(table.scope);
        }
        name
    }

    /// The table for the regions of an op of the current region.
    pub(crate) fn open(&mut self, name: Option<Name>, is_certain: bool) -> usize {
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

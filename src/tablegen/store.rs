//! Values and records. Strings, lists and dags are interned, so equal values have equal numbers.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::raw_entry_v1::{RawEntryApiV1, RawEntryMut};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::ast::ClassId;
use super::error::{Error, Fault};
use super::sources::{Loc, Names, ReadingId, Sources};

/// The most errors that are reported.
const ERROR_LIMIT: usize = 1000;

pub(super) type Symbol = u32;
pub(super) type ListId = u32;
pub(super) type DagId = u32;
pub(super) type RecordId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Datum {
    Unset,
    /// An `int` or a `bit`.
    Int(i64),
    /// Integers and unset bits, the lowest first.
    Bits(ListId),
    String(Symbol),
    List(ListId),
    Dag(DagId),
    Record(RecordId),
    /// Only in a field: one of [`Store::unresolved`], which is reported if the field is used.
    Unresolved(u32),
}

/// The operator or an argument of a dag, with its name.
pub(super) type Node = (Datum, Option<Symbol>);

/// Many items are long, so each is hashed once, also when the table grows.
#[derive(Debug)]
pub(super) struct Interner<T: ?Sized> {
    items: IndexMap<Arc<T>, (), FxBuildHasher>,
    bytes: usize,
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { items: IndexMap::default(), bytes: 0 }
    }
}

impl<T: ?Sized + Hash + Eq> Interner<T>
where
    for<'a> Arc<T>: From<&'a T>,
{
    pub(super) fn intern(&mut self, item: &T) -> u32 {
        let hash = FxBuildHasher.hash_one(item);
        let entry = self.items.raw_entry_mut_v1().from_key_hashed_nocheck(hash, item);
        let number = entry.index() as u32;
        if let RawEntryMut::Vacant(entry) = entry {
            self.bytes += size_of_val(item) + 3 * size_of::<Arc<T>>();
            entry.insert_hashed_nocheck(hash, Arc::from(item), ());
        }
        number
    }

    pub(super) fn find(&self, item: &T) -> Option<u32> {
        self.items.get_index_of(item).map(|number| number as u32)
    }
}

impl<T: ?Sized> std::ops::Index<u32> for Interner<T> {
    type Output = Arc<T>;

    fn index(&self, number: u32) -> &Arc<T> {
        self.items.get_index(number as usize).expect("the number comes from `intern`").0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Building,
    Complete,
    Broken,
}

#[derive(Debug)]
pub(super) struct RecordData {
    pub(super) name: Symbol,
    pub(super) loc: Loc,
    /// The reading whose statement made it.
    pub(super) reading: ReadingId,
    pub(super) is_anonymous: bool,
    pub(super) status: Status,
    pub(super) classes: Range<usize>,
    pub(super) fields: Range<usize>,
}

/// The template arguments that are written where a class is used as a value.
pub(super) type Arguments = [Option<Datum>];

#[derive(Debug, Default)]
pub(super) struct Store {
    pub(super) sources: Sources,
    pub(super) errors: Vec<Error>,
    /// The names of the includes that were not found. Each is reported once.
    pub(super) missing: FxHashSet<Arc<str>>,
    pub(super) strings: Interner<str>,
    pub(super) lists: Interner<[Datum]>,
    /// The operator comes first.
    pub(super) dags: Interner<[Node]>,
    pub(super) records: Vec<RecordData>,
    pub(super) classes: Vec<ClassId>,
    pub(super) fields: Vec<(Symbol, Datum)>,
    /// Records and global variables; `None` for one that has a mistake.
    pub(super) globals: Names<Option<Datum>>,
    /// For each class, the records that it has given as a value.
    pub(super) instances: FxHashMap<ClassId, FxHashMap<Box<Arguments>, RecordId>>,
    /// The values of the program's shared expressions, once they are needed.
    pub(super) shared: FxHashMap<usize, Datum>,
    pub(super) unresolved: Vec<Fault>,
    pub(super) anonymous_count: usize,
    pub(super) steps: usize,
    /// Whether a limit has ended the reading.
    pub(super) is_stopped: bool,
}

impl Store {
    pub(super) fn new(sources: Sources) -> Self {
        let mut store = Self { sources, ..Self::default() };
        for keyword in super::lexer::KEYWORDS {
            store.strings.intern(keyword);
        }
        store
    }

    pub(super) fn report(&mut self, fault: Fault) {
        let (Fault::New(found) | Fault::Unresolved(found)) = fault else { return };
        let (loc, mut message) = *found;
        if self.errors.len() >= ERROR_LIMIT {
            return;
        }
        if self.errors.len() + 1 == ERROR_LIMIT {
            message = format!("there are more errors than the limit of {ERROR_LIMIT}");
        }
        let error = Error { position: self.sources.position(loc), message };
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    /// The fault of a name that `what` describes. After a missing include, that is the likely cause.
    #[cold]
    pub(super) fn undefined(&self, loc: Loc, what: &str) -> Fault {
        match self.missing.is_empty() {
            true => Fault::New(Box::new((loc, format!("{what} is not defined")))),
            false => Fault::Reported,
        }
    }

    pub(super) fn string(&mut self, text: &str) -> Datum {
        Datum::String(self.strings.intern(text))
    }

    pub(super) fn list(&mut self, items: &[Datum]) -> Datum {
        Datum::List(self.lists.intern(items))
    }

    pub(super) fn bits(&mut self, bits: &[Datum]) -> Datum {
        Datum::Bits(self.lists.intern(bits))
    }

    pub(super) fn dag(&mut self, nodes: &[Node]) -> Datum {
        Datum::Dag(self.dags.intern(nodes))
    }

    pub(super) fn record(&self, record: RecordId) -> &RecordData {
        &self.records[record as usize]
    }

    pub(super) fn classes_of(&self, record: RecordId) -> &[ClassId] {
        &self.classes[self.record(record).classes.clone()]
    }

    pub(super) fn fields_of(&self, record: RecordId) -> &[(Symbol, Datum)] {
        &self.fields[self.record(record).fields.clone()]
    }

    pub(super) fn field(&self, record: RecordId, name: Symbol) -> Option<Datum> {
        self.fields_of(record).iter().find(|field| field.0 == name).map(|field| field.1)
    }

    /// An integer, or bits that are all set.
    pub(super) fn as_int(&self, value: Datum) -> Option<i64> {
        match value {
            Datum::Int(number) => Some(number),
            Datum::Bits(bits) => {
                self.lists[bits].iter().rev().try_fold(0, |high: i64, bit| match bit {
                    Datum::Int(bit) => Some(high << 1 | bit),
                    _ => None,
                })
            }
            _ => None,
        }
    }

    /// About how much memory the values take.
    pub(super) fn bytes(&self) -> usize {
        let records = size_of_val(&self.records[..]) + size_of_val(&self.fields[..]);
        let interned = self.strings.bytes + self.lists.bytes + self.dags.bytes;
        records + size_of_val(&self.classes[..]) + interned
    }
}

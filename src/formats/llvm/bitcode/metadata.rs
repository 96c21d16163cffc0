//! The metadata of a module, or that which only one function uses.

use rustc_hash::FxHashMap;

use super::bitstream::{Bits, Block, BlockInfo};
use super::codes::metadata as code;
use super::error::{Result, damaged, unknown};
use super::record::{Record, Span};
use super::schema::Schema;
use super::types::{TypeId, Types};

/// Above any id of the file, where those of each function follow the module's without a gap.
pub(super) const FIRST_ADDED: u32 = 1 << 31;

/// A `!DILocation`. Most nodes are one, and an instruction's has no record of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub line: u32,
    pub column: u16,
    pub scope: u32,
    /// Plus one, or zero for none.
    pub inlined_at: u32,
    pub is_implicit: bool,
    pub atom_group: u64,
    pub atom_rank: u8,
}

impl Location {
    /// The field of the scope is greater than its id by `bias`.
    pub(super) fn read(mut record: Record<'_>, bias: u32) -> Result<Self> {
        let location = Self {
            line: record.next()? as u32,
            column: record.next()?.try_into().unwrap_or(0),
            scope: (record.next()? as u32).wrapping_sub(bias),
            inlined_at: record.next()? as u32,
            is_implicit: record.or_zero() != 0,
            atom_group: record.or_zero(),
            atom_rank: record.or_zero() as u8,
        };
        record.finish("location").map(|()| location)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Metadata<'a> {
    String(&'a [u8]),
    Value {
        ty: TypeId,
        id: u32,
    },
    /// An `i32` that upgrading has made.
    Integer(i32),
    Location {
        location: Location,
        is_distinct: bool,
    },
    Record {
        code: u64,
        fields: Span,
    },
}

impl Metadata<'_> {
    /// Whether it has a number and a line of its own. All else is printed where it is used.
    pub(super) fn is_numbered(&self) -> bool {
        match self {
            Self::String(_) | Self::Value { .. } | Self::Integer(_) => false,
            Self::Location { .. } => true,
            Self::Record { code, .. } => !matches!(*code, code::EXPRESSION | code::ARGUMENT_LIST),
        }
    }
}

#[derive(Default)]
pub(super) struct Table<'a> {
    /// The id of the first entry. A function's ids follow the module's.
    pub first: u32,
    pub entries: Vec<Metadata<'a>>,
    /// The nodes that upgrading has made, from [`FIRST_ADDED`] on.
    pub added: Vec<Metadata<'a>>,
    fields: Vec<u64>,
}

/// The ids of the locations that are not distinct.
pub(super) type Locations = FxHashMap<Location, u32>;

impl<'a> Table<'a> {
    pub(super) fn after(module: &Self) -> Self {
        Self { first: module.end(), ..Self::default() }
    }

    pub(super) fn end(&self) -> u32 {
        self.first + self.entries.len() as u32
    }

    /// The module's entry that a field refers to, by its id plus one.
    pub(super) fn entry(&self, field: u64) -> Option<Metadata<'a>> {
        self.entries.get((field as usize).checked_sub(1)?).copied()
    }

    /// The record of the [entry](Self::entry) for `node`.
    pub(super) fn record(&self, node: u64) -> Option<Record<'_>> {
        match self.entry(node)? {
            Metadata::Record { code, fields } => Some(Record::new(code, fields.of(&self.fields))),
            _ => None,
        }
    }

    /// Changes a field of the [record](Self::record) of `node`, if it has that.
    pub(super) fn set_field(&mut self, node: u64, index: usize, value: u64) {
        if let Some(Metadata::Record { fields, .. }) = self.entries.get(node as usize - 1)
            && index < fields.of(&self.fields).len()
        {
            self.fields[fields.start as usize + index] = value;
        }
    }

    /// Makes a tuple, and gives the field that refers to it.
    pub(super) fn add_tuple(&mut self, elements: &[u64]) -> u64 {
        let fields = Span::push(&mut self.fields, elements);
        self.add(Metadata::Record { code: code::TUPLE, fields })
    }

    /// Adds an entry, and gives the field that refers to it.
    pub(super) fn add(&mut self, entry: Metadata<'a>) -> u64 {
        self.added.push(entry);
        u64::from(FIRST_ADDED) + self.added.len() as u64
    }

    /// Adds the entries of `block`. Records that define none go to `other`.
    pub(super) fn read(
        &mut self,
        block: Block<'a>,
        info: &BlockInfo,
        types: &Types,
        locations: &mut Locations,
        mut other: impl FnMut(Record<'_>) -> Result,
    ) -> Result {
        block.for_each_record(info, |mut record, blob| {
            let entry = match record.code {
                code::STRINGS => return self.read_strings(record, blob),
                code::INDEX | code::INDEX_OFFSET => return Ok(()),
                code::NAME | code::NAMED_NODE | code::GLOBAL_ATTACHMENT => return other(record),
                code::VALUE => {
                    Metadata::Value { ty: types.id(record.next()?)?, id: record.next()? as u32 }
                }
                code::LOCATION => {
                    let is_distinct = record.next()? != 0;
                    let location = Location::read(record, 0)?;
                    if !is_distinct {
                        locations.insert(location, self.end());
                    }
                    Metadata::Location { location, is_distinct }
                }
                code => {
                    admit(record)?;
                    Metadata::Record { code, fields: Span::push(&mut self.fields, record.rest) }
                }
            };
            self.entries.push(entry);
            Ok(())
        })
    }

    /// The blob holds the length of each string, and then their characters.
    fn read_strings(&mut self, mut record: Record<'_>, blob: &'a [u8]) -> Result {
        let overrun = || damaged("the strings of metadata overrun their record");
        let count = record.next()?;
        let (lengths, mut rest) =
            blob.split_at_checked(record.next()? as usize).ok_or_else(overrun)?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            let string = rest.split_off(..lengths.vbr(6)? as usize).ok_or_else(overrun)?;
            lengths.check()?;
            self.entries.push(Metadata::String(string));
        }
        Ok(())
    }
}

fn admit(record: Record<'_>) -> Result {
    const EXPRESSION_VERSION: u64 = 3;
    match (record.code, record.rest) {
        (code::TUPLE | code::DISTINCT_TUPLE | code::ARGUMENT_LIST, _) => Ok(()),
        (code::GENERIC, [_, _, _, _, ..]) => Ok(()),
        (code::GENERIC, _) | (code::EXPRESSION, []) => Err(damaged("a record has too few fields")),
        (code::EXPRESSION, [first, ..]) => match first >> 1 {
            EXPRESSION_VERSION => Ok(()),
            version => Err(unknown("version of `!DIExpression`,", version)),
        },
        (code, fields) => Schema::of(code)?.admit(fields),
    }
}

/// The metadata that can be named within one function.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub module: &'a Table<'a>,
    pub function: &'a Table<'a>,
}

impl<'a> Scope<'a> {
    /// The entry with `id`, and its fields if it is a record.
    #[inline]
    pub(super) fn get(self, id: u32) -> Result<(&'a Metadata<'a>, &'a [u64])> {
        let (table, entry) = match id.checked_sub(self.module.end()) {
            None => (self.module, self.module.entries.get(id as usize)),
            Some(own) if id < FIRST_ADDED => {
                (self.function, self.function.entries.get(own as usize))
            }
            Some(_) => (self.module, self.module.added.get((id - FIRST_ADDED) as usize)),
        };
        match entry {
            Some(entry @ Metadata::Record { fields, .. }) => Ok((entry, fields.of(&table.fields))),
            Some(entry) => Ok((entry, &[])),
            None => Err(damaged(format_args!("there is no metadata {id}"))),
        }
    }

    /// Pushes the ids of the operands of a node, the last one first.
    pub(super) fn push_operands(self, id: u32, stack: &mut Vec<u32>) -> Result {
        let mut push = |field: u64| stack.extend((field as u32).checked_sub(1));
        match self.get(id)? {
            (Metadata::Location { location, .. }, _) => {
                push(location.inlined_at.into());
                stack.push(location.scope);
            }
            (Metadata::Record { code: code::TUPLE | code::DISTINCT_TUPLE, .. }, fields)
            | (Metadata::Record { code: code::GENERIC, .. }, [_, _, _, fields @ ..]) => {
                fields.iter().rev().copied().for_each(push);
            }
            (Metadata::Record { code, .. }, fields) => {
                Schema::of(*code)?.operands(fields).rev().for_each(push);
            }
            (Metadata::String(_) | Metadata::Value { .. } | Metadata::Integer(_), _) => {}
        }
        Ok(())
    }
}

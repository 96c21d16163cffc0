//! One op as the rules see it, whichever form its text has.

use smallvec::SmallVec;

use super::attributes::{self, integers};
use super::{Checked, known};
use crate::formats::mlir::dialects::definition::{Definition, Field};
use crate::formats::mlir::literal;
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::mlir::types::{self, AffineMap};
use crate::ir::Type;

/// How much the reader has found of an op.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelled {
    /// All, from the generic form.
    Generic,
    /// All operands and attributes, by the syntax that ODS declares.
    Declared,
    /// Its syntax passes over some attributes, or does not tell the fields of all operands.
    Loosely,
}

#[derive(Clone, Copy)]
pub(crate) struct Attribute<'text> {
    pub(crate) name: &'text str,
    pub(crate) value: &'text str,
    /// Whether it is spelled in full, as in a dictionary.
    pub(crate) is_listed: bool,
}

/// Values, each with its field if that is certain.
pub(crate) type Values<'a> = SmallVec<[(Option<&'a Field>, Type); 4]>;

pub(crate) struct Instance<'a, 'text> {
    pub(crate) definition: &'a Definition,
    pub(crate) spelled: Spelled,
    pub(crate) is_generic: bool,
    /// In the order of the text, with the types that it states or implies.
    pub(crate) operands: Values<'a>,
    pub(crate) results: Values<'a>,
    pub(crate) attributes: SmallVec<[Attribute<'text>; 4]>,
    /// The types in the signature of a function in custom form, and whether each is an input.
    pub(crate) signature: Vec<(bool, Type)>,
    /// The attributes of parts of it, such as a function's arguments, each with the type before it.
    pub(crate) inner_attributes: Vec<(Type, Attribute<'text>)>,
    /// All of it, from its name on.
    pub(crate) text: &'text str,
    /// Whether a newer MLIR may well give it more keywords and cases.
    pub(crate) may_grow: bool,
    /// How many arguments of its regions the custom form names.
    pub(crate) arguments: usize,
    pub(crate) regions: usize,
    pub(crate) successors: usize,
    pub(crate) has_symbol: bool,
    /// Gives an attribute that is no alias for one that may be.
    pub(crate) resolve: &'a dyn Fn(&'text str) -> Option<&'text str>,
}

impl<'text> Instance<'_, 'text> {
    /// The types of the operands or results of the field `name`.
    pub(super) fn types(&self, name: &str) -> impl Iterator<Item = Type> {
        let values = self.operands.iter().chain(&self.results);
        values.filter(move |(field, _)| field.is_some_and(|it| it.name == name)).map(|&(_, ty)| ty)
    }

    /// How many operands the field `name` has.
    pub(super) fn count(&self, name: &str) -> Checked<usize> {
        known(self.definition.field(name))?;
        known(
            self.operands
                .iter()
                .all(|(field, _)| field.is_some())
                .then(|| self.types(name).count()),
        )
    }

    pub(super) fn ty(&self, name: &str) -> Checked<Type> {
        known(self.types(name).next())
    }

    pub(super) fn operand(&self, position: usize) -> Checked<Type> {
        known(self.operands.get(position).map(|&(_, ty)| ty))
    }

    pub(super) fn result(&self) -> Checked<Type> {
        known(self.results.first().map(|&(_, ty)| ty))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute.name == name)
    }

    /// The text of an attribute, or of what it is an alias of.
    pub(super) fn attribute(&self, name: &str) -> Checked<&'text str> {
        let found = self.attributes.iter().find(|attribute| attribute.name == name);
        known(found.and_then(|attribute| (self.resolve)(attribute.value)))
    }

    /// The texts of all that the syntax captures as `name`.
    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &'text str> {
        self.attributes.iter().filter(move |it| it.name == name).map(|it| it.value)
    }

    /// The number of items in the list `name`.
    pub(super) fn length(&self, name: &str) -> Checked<usize> {
        known(attributes::items(self.attribute(name)?).map(|items| items.len()))
    }

    /// The case of the enumeration `name`, which the generic form may give by its place among `cases`.
    pub(super) fn case(&self, name: &str, cases: &[&'static str]) -> Checked<&'text str> {
        let value = self.attribute(name)?;
        match literal::number(value) {
            Some(number) => {
                known(usize::try_from(number).ok().and_then(|it| cases.get(it).copied()))
            }
            None => Ok(literal::keyword(value)),
        }
    }

    /// The type that the attribute `name` is.
    pub(super) fn type_attribute(&self, name: &str) -> Checked<Type> {
        known(attributes::plain_type(self.attribute(name)?))
    }

    /// The attribute `name`, which may stand in the dictionary that the op starts with.
    pub(super) fn leading_attribute(&self, name: &str) -> Checked<&'text str> {
        self.attribute(name).or_else(|_| {
            let (text, mut found) = (self.attribute("traits")?, None);
            let read = Cursor::new(text.as_bytes(), 0).dictionary(|entry| {
                found = found.or((entry.name(text) == name).then_some(entry.value));
            });
            known(read.ok().and(found).and_then(|span| (self.resolve)(&text[span.range()])))
        })
    }

    pub(super) fn integer(&self, name: &str) -> Checked<i64> {
        known(literal::number(self.attribute(name)?))
    }

    /// A list of integers, with `None` for each that an operand gives.
    pub(super) fn mixed(&self, name: &str) -> Checked<Vec<Option<i64>>> {
        known(integers(self.attribute(name)?))
    }

    pub(super) fn integers(&self, name: &str) -> Checked<Vec<i64>> {
        known(self.mixed(name)?.into_iter().collect())
    }

    pub(super) fn map(&self, name: &str) -> Checked<AffineMap> {
        known(AffineMap::of_attribute(self.attribute(name)?))
    }

    /// The items of the array `text`, with aliases resolved.
    pub(super) fn items(&self, text: &'text str) -> Checked<Vec<&'text str>> {
        let list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let list = known(list.filter(|list| !list.contains("//")))?;
        known(types::items(list).into_iter().map(self.resolve).collect())
    }

    /// The `indexing_maps`.
    pub(super) fn indexing_maps(&self) -> Checked<Vec<AffineMap>> {
        let maps = self.items(self.leading_attribute("indexing_maps")?)?;
        known(maps.into_iter().map(AffineMap::of_attribute).collect())
    }
}

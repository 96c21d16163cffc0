//! The nodes of debug information that have a [`Schema`].

use super::nodes::Nullable;
use super::{Print, Printer, Quoted, When};
use crate::formats::llvm::bitcode::codes::metadata as code;
use crate::formats::llvm::bitcode::error::{Result, damaged};
use crate::formats::llvm::bitcode::literals;
use crate::formats::llvm::bitcode::metadata::Metadata;
use crate::formats::llvm::bitcode::record::Record;
use crate::formats::llvm::bitcode::schema::{Field, Form, Schema};
use crate::formats::llvm::families::{Family, family};

/// The kind of a fixed-point type that has a ratio in place of a factor.
const RATIONAL: u64 = 2;

/// The word of a family for a number, or else the number.
pub(super) struct Keyword(pub &'static Family, pub u64);

impl Print for Keyword {
    fn print(self, printer: &mut Printer<'_>) -> Result {
        match self.0.word(self.1) {
            Some(word) => emit!(printer, self.0.prefix, word),
            None => emit!(printer, self.1),
        }
        Ok(())
    }
}

fn boolean(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

impl<'a> Printer<'a> {
    pub(super) fn specialised_node(&mut self, schema: &Schema, record: &[u64]) -> Result {
        emit!(self, "!", schema.name, "(");
        let start = self.out.bytes.len();
        for field in &schema.fields {
            if field.is_required || self.is_given(schema, field, record)? {
                emit!(self, When(self.out.bytes.len() > start, ", "));
                self.field(schema, field, record)?;
            }
        }
        ")".print(self)
    }

    fn is_given(&self, schema: &Schema, field: &Field, record: &[u64]) -> Result<bool> {
        const VIRTUALITY: u64 = 3;
        let value = field.value(record);
        let at = |index: usize| record.get(index).copied().unwrap_or(0);
        Ok(match field.form {
            Form::SecondBit => value & 2 != 0,
            Form::VirtualIndex => value != 0 || at(field.index - 1) & VIRTUALITY != 0,
            Form::Scale => value != 0 || at(field.index - 1) == RATIONAL,
            Form::Enumerator | Form::Language => true,
            Form::Size if schema.has_sizes_as_metadata(record) => {
                value != 0 && self.wrapped_integer(value)? != Some(0)
            }
            _ => value != field.default,
        })
    }

    fn field(&mut self, schema: &Schema, field: &Field, record: &[u64]) -> Result {
        let value = field.value(record);
        match field.form {
            Form::Language => return self.language(value),
            Form::Scale => return self.scale(&record[field.index - 3..]),
            _ => emit!(self, field.label, ": "),
        }
        match field.form {
            Form::Size if !schema.has_sizes_as_metadata(record) => emit!(self, value),
            Form::Size => match self.wrapped_integer(value)? {
                Some(size) => emit!(self, size as u64),
                None => emit!(self, Nullable(value)),
            },
            Form::Bound | Form::GenericBound => match self.constant_bound(field.form, value)? {
                Some(bound) => emit!(self, bound),
                None => emit!(self, Nullable(value)),
            },
            Form::Signed => emit!(self, i64::from(value as i32)),
            Form::PlusOne => emit!(self, value - 1),
            Form::Bool | Form::SecondBit => self.put(boolean(value != 0)),
            Form::Keyword(family) => emit!(self, Keyword(family, value)),
            Form::Flags => self.flag_set(family("DIFlag"), value, &[3, 3 << 16])?,
            Form::SubprogramFlags => self.flag_set(family("DISPFlag"), value, &[])?,
            Form::String => emit!(self, Quoted(self.string(value)?)),
            Form::Node => emit!(self, Nullable(value)),
            Form::PointerAuthentication => self.pointer_authentication(value)?,
            Form::Enumerator => match *record {
                [flags, width, _, ref words @ ..] => {
                    self.put(&literals::wide_integer(words, width, flags & 2 == 0));
                }
                _ => return Err(damaged("a record has too few fields")),
            },
            Form::Number | Form::VirtualIndex | Form::Language | Form::Scale => emit!(self, value),
        }
        Ok(())
    }

    /// The string in a field that may be null.
    pub(super) fn string(&self, field: u64) -> Result<&'a [u8]> {
        let Some(id) = (field as u32).checked_sub(1) else { return Ok(&[]) };
        match self.metadata.get(id)? {
            (Metadata::String(string), _) => Ok(string),
            _ => Err(damaged("what should be a string of metadata is not")),
        }
    }

    fn wrapped_integer(&self, field: u64) -> Result<Option<i64>> {
        match self.metadata.get((field as u32).wrapping_sub(1))? {
            (&Metadata::Value { id, .. }, _) => self.integer(id),
            _ => Ok(None),
        }
    }

    fn constant_bound(&self, form: Form, field: u64) -> Result<Option<i64>> {
        const SIGNED_CONSTANT: u64 = 0x11;
        Ok(match (form, self.metadata.get((field as u32).wrapping_sub(1))?) {
            (Form::Bound, _) => self.wrapped_integer(field)?,
            (
                _,
                (Metadata::Record { code: code::EXPRESSION, .. }, &[_, SIGNED_CONSTANT, value]),
            ) => Some(value as i64),
            _ => None,
        })
    }

    /// Each of `groups` is a mask of bits that stand for one word together.
    fn flag_set(&mut self, family: &'static Family, mut flags: u64, groups: &[u64]) -> Result {
        let start = self.out.bytes.len();
        for mask in groups.iter().copied().chain((0..32).map(|bit| 1 << bit)) {
            if flags & mask != 0 && family.word(flags & mask).is_some() {
                emit!(
                    self,
                    When(self.out.bytes.len() > start, " | "),
                    Keyword(family, flags & mask)
                );
                flags &= !mask;
            }
        }
        let has_words = self.out.bytes.len() > start;
        if flags != 0 || !has_words {
            emit!(self, When(has_words, " | "), flags);
        }
        Ok(())
    }

    fn language(&mut self, field: u64) -> Result {
        const IS_VERSIONED: u64 = 1 << 63;
        let (label, words) = match field & IS_VERSIONED {
            0 => ("language: ", "DW_LANG_"),
            _ => ("sourceLanguageName: ", "DW_LNAME_"),
        };
        emit!(self, label, Keyword(family(words), field & !IS_VERSIONED));
        Ok(())
    }

    fn pointer_authentication(&mut self, bits: u64) -> Result {
        let flag = |bit: u32| boolean(bits >> bit & 1 == 1);
        emit!(self, bits & 15, ", ptrAuthIsAddressDiscriminated: ", flag(4));
        emit!(self, ", ptrAuthExtraDiscriminator: ", bits >> 5 & 0xFFFF);
        emit!(
            self,
            ", ptrAuthIsaPointer: ",
            flag(21),
            ", ptrAuthAuthenticatesNullValues: ",
            flag(22)
        );
        Ok(())
    }

    /// `fields` are those of a fixed-point type from its encoding on. The last give its ratio.
    fn scale(&mut self, fields: &[u64]) -> Result {
        const SIGNED_FIXED: u64 = 13;
        let mut record = Record::new(0, fields);
        let [encoding, _, kind, factor] =
            [record.next()?, record.next()?, record.next()?, record.next()?];
        if kind != RATIONAL {
            emit!(self, "factor: ", i64::from(factor as i32));
            return Ok(());
        }
        for label in ["numerator: ", ", denominator: "] {
            let size = record.next()?;
            let term = literals::wide_integer(
                record.take(size >> 32)?,
                size & 0xFFFF_FFFF,
                encoding == SIGNED_FIXED,
            );
            emit!(self, label, &term);
        }
        Ok(())
    }
}

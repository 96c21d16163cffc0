//! Metadata, and debug records.

use super::debug_info::Keyword;
use super::{Operand, Print, Printer, Quoted, When};
use crate::formats::llvm::bitcode::codes::{function, metadata as code};
use crate::formats::llvm::bitcode::draft::Hole;
use crate::formats::llvm::bitcode::error::{Result, damaged};
use crate::formats::llvm::bitcode::metadata::{Location, Metadata};
use crate::formats::llvm::bitcode::record::Record;
use crate::formats::llvm::bitcode::schema::Schema;
use crate::formats::llvm::debug_schema::argument_count;
use crate::formats::llvm::families::family;

const DEREF: u64 = 0x06;
const STACK_VALUE: u64 = 0x9F;
const FRAGMENT: u64 = 0x1000;
const CONVERT: u64 = 0x1001;

/// A reference to metadata that is known to have a number.
pub(super) struct Node(pub u32);

impl Print for Node {
    #[inline]
    fn print(self, printer: &mut Printer<'_>) -> Result {
        printer.put("!");
        printer.out.hole(Hole::Node(self.0));
        Ok(())
    }
}

/// Any metadata, as an operand.
pub(super) struct Inline(pub u32);

impl Print for Inline {
    fn print(self, printer: &mut Printer<'_>) -> Result {
        match printer.metadata.get(self.0)? {
            (Metadata::String(string), _) => emit!(printer, "!", Quoted(string)),
            (&Metadata::Integer(value), _) => emit!(printer, "i32 ", i64::from(value)),
            (&Metadata::Value { ty, id }, _) => printer.wrapped_value(Operand { id, ty })?,
            (Metadata::Record { code: code::EXPRESSION, .. }, [_, operations @ ..]) => {
                printer.dwarf_expression(operations)?;
            }
            (Metadata::Record { code: code::ARGUMENT_LIST, .. }, arguments) => {
                printer.put("!DIArgList(");
                printer.nested(|it| it.list(arguments, |it, &id| Inline(id as u32).print(it)))?;
                printer.put(")");
            }
            _ => emit!(printer, Node(self.0)),
        }
        Ok(())
    }
}

/// A field that holds the id of metadata plus one, or zero for `null`.
pub(super) struct Nullable(pub u64);

impl Print for Nullable {
    #[inline]
    fn print(self, printer: &mut Printer<'_>) -> Result {
        match (self.0 as u32).checked_sub(1) {
            Some(id) => Inline(id).print(printer),
            None => "null".print(printer),
        }
    }
}

/// Each operation of a `!DIExpression` with its arguments, of which the last may lack some.
fn operations(mut elements: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        elements.split_off(..elements.len().min(1 + argument_count(*elements.first()?)))
    })
}

impl Printer<'_> {
    /// No instruction can be made for metadata, so an obsolete expression is given up.
    fn wrapped_value(&mut self, value: Operand) -> Result {
        match self.needs_expansion(value.id)? {
            true => emit!(self, value.ty, " poison"),
            false => emit!(self, value),
        }
        Ok(())
    }

    /// Prints pairs of a kind and a node, each after `separator`.
    #[inline]
    pub(super) fn attachments(&mut self, separator: &str, pairs: &[u64]) -> Result {
        for &[kind, node] in pairs.as_chunks().0 {
            let kind = self.module.attachment_kinds.get(&kind);
            let kind = kind.ok_or_else(|| damaged("an attachment is of no kind"))?;
            emit!(self, separator, kind, " ", Inline(node as u32));
        }
        Ok(())
    }

    /// Prints the line that defines a node.
    pub(super) fn definition(&mut self, id: u32) -> Result {
        emit!(self, Node(id), " = ");
        match self.metadata.get(id)? {
            (Metadata::Location { location, is_distinct }, _) => {
                emit!(self, When(*is_distinct, "distinct "));
                self.location(location)?;
            }
            (
                &Metadata::Record { code: code @ (code::TUPLE | code::DISTINCT_TUPLE), .. },
                fields,
            ) => {
                emit!(self, When(code == code::DISTINCT_TUPLE, "distinct "), "!");
                self.tuple(fields)?;
            }
            (&Metadata::Record { code, .. }, fields) => {
                emit!(self, When(fields.first().is_some_and(|first| first & 1 == 1), "distinct "));
                match (code, fields) {
                    (code::GENERIC, &[_, tag, _, header, ref operands @ ..]) => {
                        self.generic_node(tag, header, operands)?;
                    }
                    _ => self.specialised_node(Schema::of(code)?, fields)?,
                }
            }
            (Metadata::String(_) | Metadata::Value { .. } | Metadata::Integer(_), _) => {
                emit!(self, Inline(id))
            }
        }
        self.put("\n");
        self.check_size()
    }

    fn tuple(&mut self, fields: &[u64]) -> Result {
        self.put("{");
        self.list(fields, |this, &field| Nullable(field).print(this))?;
        "}".print(self)
    }

    fn generic_node(&mut self, tag: u64, header: u64, operands: &[u64]) -> Result {
        emit!(self, "!GenericDINode(tag: ", Keyword(family("DW_TAG_"), tag));
        if header != 0 {
            emit!(self, ", header: ", Quoted(self.string(header)?));
        }
        if !operands.is_empty() {
            self.put(", operands: ");
            self.tuple(operands)?;
        }
        ")".print(self)
    }

    fn location(&mut self, location: &Location) -> Result {
        emit!(self, "!DILocation(line: ", u64::from(location.line));
        if location.column != 0 {
            emit!(self, ", column: ", u64::from(location.column));
        }
        emit!(self, ", scope: ", Inline(location.scope));
        if location.inlined_at != 0 {
            emit!(self, ", inlinedAt: ", Inline(location.inlined_at - 1));
        }
        emit!(self, When(location.is_implicit, ", isImplicitCode: true"));
        if location.atom_group != 0 {
            emit!(self, ", atomGroup: ", location.atom_group);
        }
        if location.atom_rank != 0 {
            emit!(self, ", atomRank: ", u64::from(location.atom_rank));
        }
        ")".print(self)
    }

    fn dwarf_expression(&mut self, elements: &[u64]) -> Result {
        self.put("!DIExpression(");
        self.list(operations(elements), |this, operation| {
            emit!(this, Keyword(family("DW_OP_"), operation[0]));
            match *operation {
                [CONVERT, size, encoding] => {
                    emit!(this, ", ", size, ", ", Keyword(family("DW_ATE_"), encoding));
                }
                _ => {
                    for &argument in &operation[1..] {
                        emit!(this, ", ", argument);
                    }
                }
            }
            Ok(())
        })?;
        self.put(")");
        self.check_size()
    }

    /// Prints an expression so that it gives what is at the address that it computes.
    fn dereferenced_expression(&mut self, id: u32) -> Result {
        let elements = self.metadata.get(id)?.1.get(1..).unwrap_or_default();
        let before = operations(elements).take_while(|it| !matches!(it[0], STACK_VALUE | FRAGMENT));
        let (before, after) = elements.split_at(before.map(<[u64]>::len).sum());
        self.dwarf_expression(&[before, &[DEREF], after].concat())
    }

    pub(super) fn debug_record(&mut self, mut record: Record<'_>) -> Result {
        let mut next = || record.next().map(|field| field as u32);
        let (location, variable) = (next()?, next()?);
        match (record.code, record.take_all()) {
            (code @ function::DEBUG_LABEL, []) => {
                self.debug_call(code, [variable, location], false)
            }
            (function::DEBUG_SIMPLE_VALUE, [expression, value @ ..]) => {
                let value = self.take_operand(&mut Record::new(record.code, value))?;
                self.put("    #dbg_value(");
                self.wrapped_value(value)?;
                emit!(self, ", ", Inline(variable), ", ", Inline(*expression as u32));
                emit!(self, ", ", Inline(location), ")\n");
                Ok(())
            }
            (
                code @ function::DEBUG_ASSIGN,
                &[expression, value, id, address_expression, address],
            ) => {
                let rest = [expression, id, address, address_expression].map(|field| field as u32);
                let operands = [value as u32, variable].into_iter().chain(rest).chain([location]);
                self.debug_call(code, operands, false)
            }
            (code, &[expression, value]) => {
                self.debug_call(code, [value as u32, variable, expression as u32, location], false)
            }
            _ => Err(damaged("a debug record has the wrong length")),
        }
    }

    /// Prints a debug record from the metadata that its text lists.
    pub(super) fn debug_call(
        &mut self,
        code: u64,
        operands: impl IntoIterator<Item = u32>,
        is_address: bool,
    ) -> Result {
        self.put(match code {
            function::DEBUG_DECLARE => "    #dbg_declare(",
            function::DEBUG_DECLARE_VALUE => "    #dbg_declare_value(",
            function::DEBUG_ASSIGN => "    #dbg_assign(",
            function::DEBUG_LABEL => "    #dbg_label(",
            _ => "    #dbg_value(",
        });
        self.list(operands.into_iter().enumerate(), |this, (index, id)| match index {
            2 if is_address => this.dereferenced_expression(id),
            _ => Inline(id).print(this),
        })?;
        ")\n".print(self)
    }
}

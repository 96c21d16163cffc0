//! Defining and using the blocks and values of the region that is being read.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::draft::Argument;
use super::reader::{Context, Reader};
use super::scopes::{Binding, Label};
use super::text::{is_alias, push_escaped};
use crate::formats::mlir::lex;
use crate::formats::mlir::state::alias_name;
use crate::formats::mlir::types::cursor::{Cursor, Read};
use crate::ir::{Block, Const, Origin, Template, Type, Value};
use crate::source::{Diagnostic, Span};

impl<'a> Reader<'a> {
    /// The block that takes the next op.
    #[inline]
    pub(crate) fn block(&mut self) -> Block {
        self.region.block.unwrap_or_else(|| {
            let block = self.unit.body.create_block();
            self.enter(block);
            block
        })
    }

    fn enter(&mut self, block: Block) {
        self.region.block = Some(block);
        self.unit.body.append_block(self.region.id.unwrap_or(self.unit.body.root()), block);
    }

    /// The block called by the label at `span`, which may be defined later.
    #[inline]
    pub(crate) fn use_label(&mut self, span: Span) -> Block {
        let new = || Label { block: self.unit.body.create_block(), span, is_defined: false };
        let block = self.region.labels.get_or_insert(&self.bytes[span.range()][1..], new).block;
        self.unit.mention_block(block, span);
        block
    }

    pub(crate) fn read_label(&mut self, cursor: &mut Cursor<'a>) -> Read {
        let span = cursor.label()?;
        let name = &self.text[span.range()][1..];
        // The op's own text may have made the entry block, by declaring its arguments.
        let body = &mut self.unit.body;
        let is_unlabelled = self.region.labels.all().is_empty();
        let entry =
            self.region.block.filter(|&block| is_unlabelled && body.first_op(block).is_none());
        let label = self.region.labels.get_or_insert(name.as_bytes(), || Label {
            block: entry.unwrap_or_else(|| body.create_block()),
            span,
            is_defined: false,
        });
        let block = if label.is_defined {
            let first = label.span;
            self.report_repeated(span, first);
            self.unit.body.create_block()
        } else {
            (label.span, label.is_defined) = (span, true);
            label.block
        };
        self.enter(block);
        self.unit.name_block(block, name, span);
        if cursor.eat("(") {
            cursor.list(")", |cursor| self.read_argument(cursor, block))?;
        }
        cursor.expect(":")
    }

    fn read_argument(&mut self, cursor: &mut Cursor<'a>, block: Block) -> Read {
        let name = cursor.value_name()?;
        let rest = cursor.expect(":").and_then(|()| Ok((cursor.ty()?, cursor.location()?)));
        let (ty, location) = rest.map_or((Type::unknown(), Span::default()), |(ty, location)| {
            if self.bytes[ty.range()].iter().any(|byte| matches!(byte, b'!' | b'#' | b'@'))
                && &self.text[ty.range()] != "!llvm.ptr"
            {
                self.mention(ty);
            }
            (self.type_at(ty), location)
        });
        self.add_argument(block, Argument { name, ty, location, group: None });
        rest.map(drop)
    }

    pub(crate) fn add_argument(
        &mut self,
        block: Block,
        Argument { name, ty, location, .. }: Argument,
    ) {
        let value = self.unit.body.add_argument(block, ty);
        self.define_values(name, value, 1, name.start);
        if !location.is_empty() {
            let location = self.location(location);
            self.unit.locate_value(value, &location);
        }
    }

    /// The text of a location, whose aliases are noted but get no slots.
    pub(crate) fn location(&mut self, span: Span) -> Cow<'a, str> {
        let text = &self.bytes[..span.end as usize];
        let mut at = span.start as usize;
        while let Some(offset) = memchr::memchr2(b'#', b'"', &text[at..]) {
            let start = at + offset;
            at = if text[start] == b'"' {
                lex::string_end(text, start)
            } else {
                lex::name_end(text, start)
            };
            if text[start] == b'#' && is_alias(text, start, at) {
                self.unit
                    .refer(alias_name(&text[start..at], self.alias_scope), Span::new(start, at));
            }
        }
        if self.text[span.range()].as_bytes() == &text[span.range()] {
            return self.text[span.range()].into();
        }
        let mut escaped = String::new();
        push_escaped(&mut escaped, &text[span.range()]);
        escaped.into()
    }

    /// Gives the name at `span` to `count` values from `first` on. Those of a group are `name#0`,
    /// `name#1` and so on.
    #[inline(always)]
    pub(crate) fn define_values(&mut self, span: Span, first: Value, count: u32, from: u32) {
        let name = &self.text[span.start as usize + 1..span.end as usize];
        if count == 1 {
            self.unit.name_value(first, name, span);
        } else {
            self.name_group(name, span, first, count);
        }
        let Context { depth, horizon, .. } = self.region.context;
        let hidden =
            self.values.define(name.as_bytes(), Binding { first, count, span, from, depth });
        match hidden.filter(|hidden| hidden.from <= from) {
            Some(hidden) if hidden.depth >= horizon => self.report_repeated(span, hidden.span),
            Some(hidden) => {
                self.shadows.insert([hidden.first, first].map(|value| Origin::new(value.index())));
            }
            None => {}
        }
    }

    #[cold]
    fn report_repeated(&mut self, span: Span, first: Span) {
        let message = format!("`{}` is defined more than once", &self.text[span.range()]);
        self.unit
            .report(Diagnostic::error(span, message).with_note(Some(first), "first defined here"));
    }

    #[cold]
    fn name_group(&mut self, name: &str, span: Span, first: Value, count: u32) {
        for index in 0..count as usize {
            let value = Value::new(first.index() + index);
            self.unit.name_value(value, &format!("{name}#{index}"), span);
        }
    }

    /// The name and the result number of the use at `span`.
    fn used_name(&self, span: Span) -> (&'a str, u32) {
        let spelled = &self.text[span.start as usize + 1..span.end as usize];
        match spelled.bytes().position(|byte| byte == b'#') {
            Some(hash) => (&spelled[..hash], spelled[hash + 1..].parse().unwrap_or(u32::MAX)),
            None => (spelled, 0),
        }
    }

    #[inline(always)]
    pub(crate) fn use_value(&mut self, span: Span) -> Value {
        // No name has a result number, so a use with one is not found here.
        match self.values.get(&self.bytes[span.start as usize + 1..span.end as usize]) {
            Some(&Binding { first, from, .. }) if from < span.start => {
                self.unit.mention_value(first, span);
                first
            }
            _ => self.use_numbered_or_later(span),
        }
    }

    fn use_numbered_or_later(&mut self, span: Span) -> Value {
        let (name, number) = self.used_name(span);
        // A later definition in an outer region counts only if this region turns out to have none.
        let value = match self.values.get(name.as_bytes()) {
            Some(binding) if binding.from < span.start && number < binding.count => {
                Value::new(binding.first.index() + number as usize)
            }
            _ => {
                let placeholder = self.unit.body.placeholder(Type::unknown());
                self.region.forward.push((placeholder, span));
                placeholder
            }
        };
        self.unit.mention_value(value, Span { end: span.start + 1 + name.len() as u32, ..span });
        value
    }

    pub(crate) fn resolve_forward_uses(&mut self) {
        for (placeholder, span) in std::mem::take(&mut self.region.forward) {
            let (name, number) = self.used_name(span);
            match self.values.get(name.as_bytes()).copied() {
                Some(binding) if number < binding.count => {
                    self.unit.body.replace_uses(
                        placeholder,
                        Value::new(binding.first.index() + number as usize),
                    );
                }
                Some(binding) => {
                    let error =
                        Diagnostic::error(span, format!("`%{name}` has no result number {number}"));
                    self.unit.report(error.with_note(Some(binding.span), "defined here"));
                }
                None if self.is_foreign_value(name) => {
                    // Nothing is known of it but its spelling.
                    let spelling = Const::Text(Template::new(&self.text[span.range()]));
                    let value = self.unit.body.constant(Type::unknown(), spelling);
                    self.unit.body.replace_uses(placeholder, value);
                    self.uses_foreign_value = true;
                }
                None => {
                    let error = Diagnostic::error(span, format!("`%{name}` is not defined"));
                    self.unit.report(error.with_code("undefined-name"));
                }
            }
        }
    }

    pub(crate) fn report_undefined_labels(&mut self) {
        let undefined = self.region.labels.all().iter().filter(|label| !label.is_defined);
        for span in undefined.map(|label| label.span).collect::<BTreeSet<_>>() {
            self.error(
                span,
                format!("`{}` is not a block of this region", &self.text[span.range()]),
            );
        }
    }
}

//! Names for a function's values and blocks.
//!
//! Names stay. Numbers must rise, so they are given afresh, without gaps as LLVM before 18 needs.
//! The exception is a block whose address is taken: other units spell its number, so it keeps that.
//! What no longer fits below such a number gets a name.

use super::super::lexer::number;
use super::text::Text;
use crate::ir::{Block, Body, Table, Value};
use crate::source::Spelling;

#[derive(Clone, Copy)]
enum Local {
    Named,
    Number(u32),
    /// A name made of the prefix and this number.
    MadeUp(u32),
}

impl Local {
    #[inline(always)]
    fn number(self) -> Option<u32> {
        match self {
            Self::Number(number) => Some(number),
            Self::Named | Self::MadeUp(_) => None,
        }
    }
}

pub(super) struct Numbering<'a> {
    body: &'a Body,
    spelling: &'a Spelling,
    values: Table<Value, Local>,
    blocks: Table<Block, Local>,
    next: u32,
    /// The numbers of the pinned blocks that are yet to come, the nearest last.
    reserved: Vec<u32>,
    made_up: u32,
    prefix: String,
}

impl<'a> Numbering<'a> {
    #[inline(never)]
    pub(super) fn new(body: &'a Body, spelling: &'a Spelling) -> Self {
        let pinned = body.all_blocks().rev().filter(|&block| body.is_pinned(block));
        let mut numbering = Self {
            body,
            spelling,
            values: Table::new(body.all_values().len(), Local::Named),
            blocks: Table::new(body.all_blocks().len(), Local::Named),
            next: 0,
            reserved: pinned
                .filter_map(|block| number(spelling.block(body.block_origin(block)).as_bytes()))
                .collect(),
            made_up: 0,
            prefix: String::new(),
        };
        body.all_blocks().skip(1).for_each(|block| numbering.number_block(body, block));
        if numbering.made_up > 0 {
            numbering.prefix = numbering.unused_prefix();
        }
        numbering
    }

    #[inline(always)]
    fn number_block(&mut self, body: &Body, block: Block) {
        let is_entry = body.previous_block(block).is_none();
        if is_entry {
            body.arguments(block).iter().for_each(|&argument| self.number_value(body, argument));
        }
        let name = self.spelling.block(body.block_origin(block));
        if body.is_pinned(block) && number(name.as_bytes()).is_some() {
            self.next = self.reserved.pop().unwrap_or(self.next);
        }
        self.blocks[block] = self.local(name.bytes().next());
        if !is_entry {
            body.arguments(block).iter().for_each(|&argument| self.number_value(body, argument));
        }
        for op in body.ops(block) {
            body.result(op).into_iter().for_each(|result| self.number_value(body, result));
        }
    }

    #[inline(always)]
    fn number_value(&mut self, body: &Body, value: Value) {
        self.values[value] = self.local(self.spelling.value_initial(body.value_origin(value)));
    }

    #[inline(always)]
    fn local(&mut self, initial: Option<u8>) -> Local {
        // A name that starts with a digit is quoted.
        if initial.is_some_and(|it| !it.is_ascii_digit()) {
            Local::Named
        } else if self.reserved.last().is_none_or(|&reserved| self.next < reserved) {
            self.next += 1;
            Local::Number(self.next - 1)
        } else {
            self.made_up += 1;
            Local::MadeUp(self.made_up)
        }
    }

    fn unused_prefix(&self) -> String {
        let values =
            self.body.all_values().map(|value| self.spelling.value(self.body.value_origin(value)));
        let blocks =
            self.body.all_blocks().map(|block| self.spelling.block(self.body.block_origin(block)));
        let dots =
            values.chain(blocks).map(|name| name.bytes().take_while(|&byte| byte == b'.').count());
        ".".repeat(dots.max().unwrap_or(0) + 1) + "v"
    }

    /// A name, with its sigil, that nothing else has.
    pub(super) fn fresh_name(&mut self) -> String {
        if self.prefix.is_empty() {
            self.prefix = self.unused_prefix();
        }
        self.made_up += 1;
        format!("%{}{}", self.prefix, self.made_up)
    }

    #[inline(always)]
    pub(super) fn number_of_block(&self, block: Block) -> Option<u32> {
        self.blocks[block].number()
    }

    /// The number of a result or argument that is printed as one.
    #[inline(always)]
    pub(super) fn number_of(&self, value: Value) -> Option<u32> {
        self.values[value].number()
    }

    #[inline]
    pub(super) fn write_value(&self, value: Value, out: &mut Text) {
        self.write(self.values[value], || self.spelling.value(self.body.value_origin(value)), out);
    }

    #[inline]
    pub(super) fn write_block(&self, block: Block, out: &mut Text) {
        self.write(self.blocks[block], || self.spelling.block(self.body.block_origin(block)), out);
    }

    #[inline]
    fn write(&self, local: Local, name: impl FnOnce() -> &'a str, out: &mut Text) {
        match local {
            Local::Named => out.push_str(name()),
            Local::Number(number) => out.push_number(number),
            Local::MadeUp(number) => {
                out.push_str(&self.prefix);
                out.push_number(number);
            }
        }
    }
}

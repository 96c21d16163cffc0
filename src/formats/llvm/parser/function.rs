//! Reading functions. After an error, reading goes on with the next line that starts an instruction.

use std::cell::RefCell;

use super::super::declaration::Declaration;
use super::super::lexer::{Kind, Token};
use super::super::names::address_takers;
use super::super::ops::{self, Grammar};
use super::locals::{Key, Locals};
use super::patch::Resumption;
use super::recipes::Recipes;
use super::{Fallible, Parser};
use crate::formats::shortcuts;
use crate::ir::{Block, Op, Region, Shape, Traits, Type};
use crate::source::{Diagnostic, Extra, LARGE_UNIT, Span};

thread_local! {
    static RECIPES: RefCell<Recipes> = RefCell::default();
}

/// About how many bytes an instruction takes, for reserving memory.
const BYTES_PER_INSTRUCTION: usize = 48;

impl<'a> Parser<'a, '_> {
    pub(super) fn function(&mut self, start: usize) -> Fallible {
        let op = match self.function_header().and_then(|()| self.at_body()) {
            Ok(()) => self.finish_entity("define", start),
            Err(error) => {
                self.unit.report(*error);
                self.is_damaged = true;
                self.skip_header(start);
                self.broken_op("define", self.unit.body.top(), None, start)
            }
        };
        let region = self.unit.body.create_region();
        self.unit.body.set_regions(op, &[region]);
        // Functions that share a line may share a unit, whose size is then no measure of each.
        let size = if self.layout.names.len() == 1 { self.bytes.len() } else { 1 };
        if size > 1 {
            self.unit.reserve(size / BYTES_PER_INSTRUCTION);
        }
        self.locals = Locals::new(size);
        let has_header = !self.is_damaged;
        let result = self.body(region);
        self.unit.place_op(op, Span::new(start, self.last_end));
        if has_header {
            self.report_undefined();
        }
        let is_alone = self.layout.names.len() == 1 && self.token.kind == Kind::End;
        let is_usual = !self.has_wrapped_values
            && !self.layout.has_new_floats
            && !self.unit.has_unspelled_slots();
        if self.bytes.len() >= LARGE_UNIT && is_alone && is_usual {
            self.unit
                .allow_patching(Extra::new(Resumption { reads_producers: self.reads_producers }));
        }
        if std::mem::take(&mut self.has_wrapped_values) {
            // Phases count on each operand being defined before its use.
            let mut parts = self.unit.body.shape(op).parts().clone();
            parts.traits |= Traits::HANDS_OFF;
            self.unit.body.set_shape(op, parts.finish());
        }
        self.pin_blocks();
        self.connect_phis(region);
        self.locals = Locals::default();
        result.or_else(|error| {
            self.unit.report(*error);
            Ok(())
        })
    }

    fn at_body(&self) -> Fallible {
        if self.at(b'{') { Ok(()) } else { self.expected("`{`") }
    }

    /// Goes to the brace that ends a line, or else to the first instruction.
    fn skip_header(&mut self, start: usize) {
        self.jump_to(start);
        self.bump();
        while !(self.at_statement() || self.at(b'{') && self.lexer.peek().starts_line) {
            self.bump();
        }
    }

    fn body(&mut self, region: Region) -> Fallible {
        let opening = self.token.span();
        self.lexer.has_passed_comment = false;
        self.eat(b'{');
        let parameters = std::mem::take(&mut self.parameters);
        let mut arguments = Vec::with_capacity(parameters.len());
        let holder = self.unit.body.create_block();
        for (ty, name) in parameters {
            let argument = self.unit.body.add_argument(holder, ty);
            self.define_value(
                argument,
                name.map(|name| self.key_of(name)),
                name.map_or(opening, Token::span),
            );
            arguments.push(argument);
        }
        let mut open = None;
        RECIPES.with_borrow_mut(|recipes| {
            while !self.at(b'}') && self.token.kind != Kind::End {
                open = self.statement(recipes, region, open);
            }
        });
        // Lines that were read by their recipes must not be copied into the template.
        self.start_template();
        let entry = self.unit.body.entry(region);
        entry.into_iter().for_each(|entry| self.unit.body.set_arguments(entry, &arguments));
        self.end_block(open);
        if !self.lexer.has_passed_comment {
            self.unit.rule_out_comments(Span::new(opening.end as usize, self.token.end));
        }
        match self.eat(b'}') {
            true if entry.is_none() => self.refuse(
                opening,
                "missing-terminator",
                "a function's body needs at least one block",
            ),
            false if !self.is_damaged || entry.is_some() => {
                self.fail_at(opening, "this brace is never closed")
            }
            _ => Ok(()),
        }
    }

    /// Reads a label or some instructions. Takes and returns the block that has no terminator yet.
    #[inline]
    fn statement(
        &mut self,
        recipes: &mut Recipes,
        region: Region,
        open: Option<Block>,
    ) -> Option<Block> {
        let first = self.token;
        if first.kind == Kind::Label {
            self.end_block(open);
            self.lexer.skip_predecessors();
            self.token = self.lexer.next_in_body();
            return Some(self.start_labelled_block(region, Span::new(first.start, first.end - 1)));
        }
        if open.is_none() && self.word() == "uselistorder" {
            // The order of uses has no meaning, and would be wrong after any change.
            self.start_op();
            self.use_list_order().unwrap_or_else(|error| self.recover(*error, first));
            return None;
        }
        let block = open.unwrap_or_else(|| self.start_block(region, None, first.span()));
        match shortcuts::are_on() {
            true => self.statements_by_recipe(recipes, region, block),
            false => self.open_statement(block),
        }
    }

    /// Parses an instruction into `block`. Returns that, unless it now has its terminator.
    pub(super) fn open_statement(&mut self, block: Block) -> Option<Block> {
        let (first, mut name) = (self.token, None);
        match self.instruction(block, &mut name) {
            Ok(is_terminator) => (!is_terminator).then_some(block),
            Err(error) => {
                self.recover(*error, first);
                self.broken_op("broken", block, name, first.start);
                Some(block)
            }
        }
    }

    /// Starts the block whose `label` has been passed, with its colon.
    #[inline(never)]
    pub(super) fn start_labelled_block(&mut self, region: Region, label: Span) -> Block {
        self.env.inspect(|env| env.check_cancelled());
        self.last_end = label.end as usize + 1;
        self.start_block(region, Some(self.key(label.start as usize, label.end as usize)), label)
    }

    #[inline(always)]
    fn start_block(&mut self, region: Region, name: Option<Key<'a>>, span: Span) -> Block {
        let block = self.define_block(name, span);
        self.unit.body.append_block(region, block);
        block
    }

    /// Reports a block that ends while it is still `open`.
    fn end_block(&mut self, open: Option<Block>) {
        let Some(block) = open else { return };
        let last = self.unit.body.last_op(block);
        if !last.is_some_and(|op| self.unit.body.shape(op).has(Traits::MAYBE_TERMINATOR)) {
            self.report(
                Span::new(self.last_end, self.last_end),
                "missing-terminator",
                "the block does not end in a terminator",
            );
            self.is_damaged = true;
        }
    }

    /// Reads an instruction into `block`, and tells whether it is a terminator. `name` gets the name of
    /// its result, even if it then fails.
    #[inline]
    fn instruction(&mut self, block: Block, name: &mut Option<Token>) -> Fallible<bool> {
        let first = self.token;
        self.start_op();
        if first.kind == Kind::Record {
            self.debug_record()?;
            self.finish_op(ops::kind("#dbg"), block, first.start);
            return Ok(false);
        }
        if first.kind == Kind::Local {
            *name = Some(self.bump());
            self.expect(b'=')?;
            if ops::instruction(self.word()).is_none() && !self.at_tail_marker() {
                return self.expected("an instruction");
            }
            self.start_template();
        }
        let opcode = self.operation()?;
        self.attachments()?;
        let result = if opcode.grammar == Grammar::Phi {
            Some(self.finish_phi(block, first.start)?)
        } else {
            let op = self.finish_op(opcode.kind, block, first.start);
            self.unit.body.result(op)
        };
        match (result, *name) {
            (Some(result), name) => {
                self.define_value(result, name.map(|name| self.key_of(name)), first.span())
            }
            (None, Some(name)) => self.report(
                name.span(),
                "void-result",
                "an instruction without a result cannot have a name",
            ),
            (None, None) => {}
        }
        Ok(opcode.kind.traits().contains(Traits::TERMINATOR))
    }

    /// Reports `error`, and goes on after the statement that starts with `first`.
    fn recover(&mut self, error: Diagnostic, first: Token) {
        self.add_diagnostic(error);
        self.is_damaged = true;
        self.jump_to(first.start);
        self.bump();
        while !self.at_statement() {
            self.bump();
        }
    }

    /// Whether a line starts here that is likely to be a label, an instruction or the function's end.
    pub(super) fn at_statement(&self) -> bool {
        let starts_one = match self.token.kind {
            Kind::End => return true,
            Kind::Punct(b'}') if self.lexer.peek().kind == Kind::End => return true,
            Kind::Local => self.at_assignment(),
            Kind::Word => ops::instruction(self.word()).is_some() || self.at_tail_marker(),
            kind => matches!(kind, Kind::Label | Kind::Record | Kind::Punct(b'}')),
        };
        self.token.starts_line && starts_one
    }

    /// Stands in for what could not be read, so that its name is still defined.
    fn broken_op(&mut self, kind: &str, block: Block, name: Option<Token>, start: usize) -> Op {
        let mut parts = Shape::builder(ops::kind(kind));
        parts.results.extend(name.map(|_| Type::unknown()));
        let op = self.unit.body.create_op(parts.finish(), &[]);
        self.unit.body.append_op(block, op);
        self.unit.place_op(op, Span::new(start, self.last_end));
        if let Some((name, result)) = name.zip(self.unit.body.result(op)) {
            self.define_value(result, Some(self.key_of(name)), name.span());
        }
        op
    }

    /// Pins the blocks whose addresses this or another unit takes.
    fn pin_blocks(&mut self) {
        let own = self.unit.map().definitions().last().copied();
        let Some((env, (name, span))) = self.env.zip(own) else { return };
        let addresses = env
            .declarations::<Declaration>(address_takers(name))
            .flat_map(|unit| &unit.block_addresses);
        let mut labels: Vec<&str> = addresses
            .filter(|(function, _)| *function == name)
            .map(|(_, label)| &**label)
            .collect();
        labels.sort_unstable();
        labels.dedup();
        for label in labels {
            match self.block_named(label) {
                Some(block) if self.unit.body.previous_block(block).is_none() => self.report(
                    span,
                    "invalid-constant",
                    format!(
                        "a `blockaddress` names `%{label}`, but the entry block has no address"
                    ),
                ),
                Some(block) => self.unit.body.pin(block),
                None => self.report(
                    span,
                    "undefined-name",
                    format!(
                        "a `blockaddress` names `%{label}`, which is no block of this function"
                    ),
                ),
            }
        }
    }
}

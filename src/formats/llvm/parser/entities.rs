//! Reading top-level entities other than functions. Each becomes one op of the top block.

use std::cell::RefCell;

use super::super::holes::OWN_NAME;
use super::super::lexer::Kind;
use super::super::ops;
use super::attributes::{self, AttributeList};
use super::nodes::NodePatterns;
use super::{Fallible, Parser};
use crate::formats::llvm::declaration::marks::Linking;
use crate::formats::shortcuts;
use crate::ir::{Const, Name, Op};

thread_local! {
    static NODE_PATTERNS: RefCell<NodePatterns> = RefCell::default();
}

impl Parser<'_, '_> {
    pub(super) fn entities(&mut self) {
        while self.token.kind != Kind::End {
            let start = self.token.start;
            self.start_op();
            self.layout.names.push(None);
            if self.at_numbered_node() && !shortcuts::are_on() {
                self.node_run(&mut NodePatterns::default());
            } else if self.at_numbered_node() {
                NODE_PATTERNS.with_borrow_mut(|patterns| self.node_run(patterns));
            } else if let Err(error) = self.entity(start) {
                self.unit.report(*error);
                self.layout.names.truncate(self.unit.body.ops(self.unit.body.top()).count());
                self.skip_to_entity(start);
            }
        }
    }

    pub(super) fn skip_to_entity(&mut self, start: usize) {
        self.jump_to(start);
        self.bump();
        while self.token.kind != Kind::End && !self.lexer.starts_entity(self.token) {
            self.bump();
        }
    }

    /// Reads as much of the first entity as its declaration needs.
    pub(super) fn declared(&mut self) -> Fallible {
        match (self.token.kind, self.word()) {
            (_, "define" | "declare") => self.function_header().map(|()| {
                self.mark_end();
                self.declaration.linking =
                    Linking::of_header(self.template.as_bytes(), self.unit.slots());
            }),
            (_, "attributes") => self.attribute_group(),
            (Kind::Local, _) => self.type_definition(),
            _ => Ok(()),
        }
    }

    fn entity(&mut self, start: usize) -> Fallible {
        let kind = match (self.token.kind, self.word()) {
            (_, "define") => return self.function(start),
            (_, "declare") => self.function_header().map(|()| "declare"),
            (_, "attributes") => self.attribute_group().map(|()| "attributes"),
            (_, "source_filename" | "target" | "module") => self.directive().map(|()| "directive"),
            (_, "uselistorder" | "uselistorder_bb") => {
                self.use_list_order().map(|()| "uselistorder")
            }
            (Kind::Global, _) => self.global(),
            (Kind::Local, _) if self.lexer.starts_entity(self.token) => {
                self.type_definition().map(|()| "type")
            }
            (Kind::Comdat, _) => self.comdat().map(|()| "comdat"),
            (Kind::Metadata, _) => self.metadata_definition().map(|()| "metadata"),
            (Kind::Summary, _) => self.summary().map(|()| "directive"),
            _ => self.expected("a definition or declaration"),
        }?;
        self.finish_entity(kind, start);
        Ok(())
    }

    pub(super) fn finish_entity(&mut self, kind: &str, start: usize) -> Op {
        self.finish_op(ops::kind(kind), self.unit.body.top(), start)
    }

    /// Takes the name that the entity defines. It stays out of the body, so a rename keeps that equal.
    pub(super) fn own_name(&mut self, kind: Kind, what: &str) -> Fallible<Name> {
        if self.token.kind != kind {
            return self.expected(what);
        }
        let token = self.skip_token();
        let name = self.name_at(token.span());
        self.hole(OWN_NAME);
        self.unit.define(name, token.span());
        self.layout.names.last_mut().into_iter().for_each(|own| *own = Some(name));
        Ok(name)
    }

    /// Runs `rule`, and makes what it read a constant operand. Shapes are never freed, so text that
    /// is large or changes often is kept in the body instead.
    fn as_payload(&mut self, rule: impl FnOnce(&mut Self) -> Fallible) -> Fallible {
        let mark = self.mark();
        rule(self)?;
        let payload = Const::Text(self.cut(mark));
        let payload = self.unit.body.constant(self.types.metadata, payload);
        self.add_operand(self.types.metadata, payload);
        Ok(())
    }

    fn directive(&mut self) -> Fallible {
        let first = self.bump();
        match self.text_of(first) {
            "module" => return self.expect_word("asm").and_then(|()| self.module_assembly()),
            "target" if !self.eat_word("triple") && !self.eat_word("datalayout") => {
                return self.expected("`triple` or `datalayout`");
            }
            _ => self.expect(b'=')?,
        }
        self.as_payload(Self::string)
    }

    /// Reads any properties, as in `(target_cpu: "x")`, and then the lines.
    fn module_assembly(&mut self) -> Fallible {
        self.as_payload(|parser| {
            if parser.at(b'(') {
                parser.parenthesised()?;
            }
            parser.string()?;
            while parser.token.kind == Kind::String {
                parser.string()?;
            }
            Ok(())
        })
    }

    pub(super) fn use_list_order(&mut self) -> Fallible {
        if self.eat_word("uselistorder_bb") {
            self.block_of_function()?;
        } else {
            self.bump();
            match self.word() {
                "label" => self.successor()?,
                _ => self.typed_operand().map(drop)?,
            }
        }
        self.expect(b',')?;
        let (start, mut order) = (self.token.start, Vec::new());
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.count::<usize>().map(|index| order.push(index)))?;
        let changes_order = !order.is_sorted();
        order.sort_unstable();
        let fits = changes_order && order.iter().copied().eq(0..order.len());
        let message = "the indices must be those from 0 on, in another order";
        self.demand(fits, self.span_from(start), "invalid-use-list-order", message);
        Ok(())
    }

    fn block_of_function(&mut self) -> Fallible {
        self.operand(self.types.pointer)?;
        self.expect(b',')?;
        if self.token.kind != Kind::Local {
            return self.expected("a label");
        }
        self.bump();
        Ok(())
    }

    fn attribute_group(&mut self) -> Fallible {
        self.bump();
        self.own_name(Kind::Group, "an attribute group, such as `#0`")?;
        self.expect(b'=')?;
        self.as_payload(|parser| {
            let (mut facts, mut list) = (parser.declaration.facts, AttributeList::default());
            parser.expect(b'{')?;
            let first = parser.token;
            parser.function_attributes(&mut facts, &mut list)?;
            (parser.declaration.facts, parser.declaration.attributes) = (facts, list.set);
            let is_flat = parser.draft.effect_slots.is_empty();
            parser.demand(is_flat, first.span(), attributes::CODE, "a group cannot name another");
            if first.kind == Kind::Punct(b'}') {
                return parser.expected("an attribute");
            }
            if parser.eat(b'}') { Ok(()) } else { parser.expected("an attribute or `}`") }
        })
    }

    fn type_definition(&mut self) -> Fallible {
        self.own_name(Kind::Local, "a type's name")?;
        self.expect(b'=')?;
        self.expect_word("type")?;
        self.declaration.is_opaque = self.eat_word("opaque");
        if !self.declaration.is_opaque {
            self.declaration.definition = Some(self.ty()?);
            self.declaration.slots = self.unit.slots().to_vec();
        }
        Ok(())
    }

    fn comdat(&mut self) -> Fallible {
        self.own_name(Kind::Comdat, "a comdat")?;
        self.expect(b'=')?;
        self.expect_word("comdat")?;
        self.one_of("any exactmatch largest nodeduplicate noduplicates samesize").map(drop)
    }

    fn metadata_definition(&mut self) -> Fallible {
        self.own_name(Kind::Metadata, "metadata")?;
        self.expect(b'=')?;
        self.as_payload(|parser| {
            parser.expect(b'!')?;
            parser.expect(b'{')?;
            parser.list(b'}', |parser| match parser.token.kind {
                Kind::Metadata => parser.metadata_node(false),
                _ => parser.expected("a node, such as `!0`"),
            })
        })
    }

    fn summary(&mut self) -> Fallible {
        self.as_payload(|parser| {
            parser.bump();
            parser.expect(b'=')?;
            if parser.token.kind != Kind::Label || parser.text_of(parser.token).starts_with('"') {
                return parser.expected("the kind of a summary entry");
            }
            parser.bump();
            if parser.at(b'(') { parser.parenthesised() } else { parser.count::<u64>().map(drop) }
        })
    }
}

//! Reading metadata.
//!
//! Where a rule takes `as_operands`, the values and numbered nodes in it become operands of the op,
//! as they must in a debug record. Otherwise they are constants and holes in the template.

use super::super::lexer::{Kind, node_number};
use super::debug_nodes::CODE;
use super::{Fallible, Parser};
use crate::ir::Const;

impl Parser<'_, '_> {
    /// Reads a node, a string, or a value with its type.
    pub(super) fn metadata(&mut self, as_operands: bool) -> Fallible {
        match self.token.kind {
            Kind::Metadata | Kind::Punct(b'!') => self.metadata_node(as_operands),
            _ if as_operands => self.typed_operand().map(drop),
            _ => self.typed_constant().map(drop),
        }
    }

    /// Reads `!0`, `!"text"`, `!{...}` or `!Name(...)`.
    #[inline]
    pub(super) fn metadata_node(&mut self, as_operands: bool) -> Fallible {
        if self.eat(b'!') {
            if self.token.kind == Kind::String {
                return self.string();
            }
            self.expect(b'{')?;
            return self.nested(|parser| parser.list(b'}', Self::tuple_element));
        }
        if self.token.kind != Kind::Metadata {
            return self.expected("metadata");
        }
        if node_number(self.lexer.text(self.token)).is_none() {
            return self.nested(|parser| parser.specialised_node(as_operands, false));
        }
        if as_operands {
            self.draft.operand_starts.push(self.token.start);
            let token = self.skip_token();
            let node = Const::Slot(self.slot_of(token));
            let node = self.unit.body.constant(self.types.metadata, node);
            self.add_operand(self.types.metadata, node);
        } else if self.is_in_run {
            let node = self.bump();
            self.unit.refer(self.name_at(node.span()), node.span());
        } else {
            self.slot_in_template();
        }
        Ok(())
    }

    /// Reads what follows the `=` of a numbered node.
    pub(super) fn defined_node(&mut self) -> Fallible {
        let is_distinct = self.eat_word("distinct");
        match self.token.kind {
            Kind::Metadata if self.at_numbered_node() => self.expected("a node"),
            Kind::Metadata => self.specialised_node(false, is_distinct),
            _ => self.attached_node(),
        }
    }

    /// Reads a node where a string cannot stand.
    pub(super) fn attached_node(&mut self) -> Fallible {
        if self.at(b'!') && self.lexer.peek().kind == Kind::String {
            return self.refuse(
                self.lexer.peek().span(),
                CODE,
                "this must be a node, not a string",
            );
        }
        self.metadata_node(false)
    }

    pub(super) fn tuple_element(&mut self) -> Fallible {
        if self.eat_word("null") { Ok(()) } else { self.metadata(false) }
    }

    /// Reads the attachments of a variable, such as `!dbg !0`, into the template.
    pub(super) fn global_attachments(&mut self) -> Fallible {
        while self.token.kind == Kind::Metadata {
            self.bump();
            self.attached_node()?;
        }
        Ok(())
    }

    /// Reads a debug record such as `#dbg_value(...)`.
    pub(super) fn debug_record(&mut self) -> Fallible {
        let keyword = self.token;
        let expected = match self.text_of(keyword) {
            "#dbg_value" | "#dbg_declare" | "#dbg_declare_value" => 4,
            "#dbg_assign" => 7,
            "#dbg_label" => 2,
            _ => {
                let known = ["#dbg_value", "#dbg_declare", "#dbg_assign", "#dbg_label"];
                self.refuse_misspelt(keyword.span(), "debug record", known.into_iter())?;
                return self.expected("an instruction");
            }
        };
        self.draft.stands_alone = true;
        self.bump();
        self.expect(b'(')?;
        let mut given = 0;
        self.list(b')', |parser| parser.metadata(true).map(|()| given += 1))?;
        if given != expected {
            let message = format!("this record takes {expected} arguments, not {given}");
            self.report(keyword.span(), "argument-count", message);
        }
        Ok(())
    }
}

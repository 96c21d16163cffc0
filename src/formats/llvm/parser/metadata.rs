//! Reading metadata. The fields of specialised nodes are not checked against their kinds.
//!
//! Where a rule takes `as_operands`, the values and numbered nodes in it become operands of the op,
//! as they must in a debug record. Otherwise they are constants and holes in the template.

use super::super::lexer::{Kind, node_number};
use super::super::names::module_name;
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
            let as_operands = as_operands && self.text_of(self.token) == "!DIArgList";
            self.bump();
            self.expect(b'(')?;
            return self.nested(|parser| parser.list(b')', |parser| parser.field(as_operands)));
        }
        if as_operands {
            self.draft.operand_starts.push(self.token.start);
            let token = self.skip_token();
            let node = Const::Slot(self.slot_of(token));
            let node = self.unit.body.constant(self.types.metadata, node);
            self.add_operand(self.types.metadata, node);
        } else if self.is_in_run {
            let node = self.bump();
            self.unit.refer(module_name(self.lexer.text(node)), node.span());
        } else {
            self.slot_in_template();
        }
        Ok(())
    }

    fn tuple_element(&mut self) -> Fallible {
        if self.eat_word("null") { Ok(()) } else { self.metadata(false) }
    }

    #[inline]
    fn field(&mut self, as_operands: bool) -> Fallible {
        if self.token.kind == Kind::Label && !self.text_of(self.token).starts_with('"') {
            self.bump();
        }
        loop {
            match self.token.kind {
                Kind::Int => drop(self.bump()),
                Kind::Word if !self.at_type() => drop(self.bump()),
                Kind::String => self.string()?,
                Kind::Punct(b'{') if !as_operands => {
                    self.bump();
                    self.nested(|parser| parser.list(b'}', Self::tuple_element))?;
                }
                _ => self.metadata(as_operands)?,
            }
            if !self.eat(b'|') {
                return Ok(());
            }
        }
    }

    /// Reads the attachments of a function or global, such as `!dbg !0`, into the template.
    pub(super) fn global_attachments(&mut self) -> Fallible {
        while self.token.kind == Kind::Metadata {
            self.bump();
            self.metadata_node(false)?;
        }
        Ok(())
    }

    /// Reads a debug record such as `#dbg_value(...)`.
    pub(super) fn debug_record(&mut self) -> Fallible {
        let kinds =
            ["#dbg_value", "#dbg_declare", "#dbg_assign", "#dbg_label", "#dbg_declare_value"];
        if !kinds.contains(&self.text_of(self.token)) {
            return self.expected("an instruction");
        }
        self.draft.stands_alone = true;
        self.bump();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.metadata(true))
    }
}

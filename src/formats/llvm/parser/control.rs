//! Reading terminators and the instructions of exception handling.

use rustc_hash::FxHashSet;

use super::super::holes::{CASES, CONTINUATION};
use super::super::lexer::Kind;
use super::super::ops::{Grammar, Opcode};
use super::super::types::is_unknown;
use super::{Fallible, Parser};
use crate::ir::{Const, Hole, Role, Type, TypeKind};
use crate::source::Span;

impl Parser<'_, '_> {
    /// Reads what follows the opcode of a call, a terminator or a pad.
    pub(super) fn control(&mut self, opcode: Opcode) -> Fallible {
        match opcode.grammar {
            Grammar::Call => self.call(opcode),
            Grammar::Branch => self.branch(),
            Grammar::Return => self.ret(),
            Grammar::Switch => self.switch(),
            Grammar::Invoke | Grammar::CallBranch => self.calling_terminator(opcode),
            Grammar::IndirectBranch => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.successor_list()
            }
            Grammar::Resume => self.exception_type().and_then(|ty| self.operand(ty)),
            Grammar::LandingPad => self.landing_pad(),
            Grammar::FuncletPad => {
                self.within()?;
                self.expect(b'[')?;
                self.list(b']', |parser| parser.argument().map(drop))
            }
            Grammar::CatchSwitch => {
                self.within()?;
                self.successor_list()?;
                self.unwind_target()
            }
            Grammar::CatchReturn => {
                self.leaving_pad()?;
                self.expect_word("to")?;
                self.successor()
            }
            Grammar::CleanupReturn => self.leaving_pad().and_then(|()| self.unwind_target()),
            _ => Ok(()),
        }
    }

    /// Reads `label %name`.
    #[inline]
    pub(super) fn successor(&mut self) -> Fallible {
        self.expect_word("label")?;
        if self.token.kind != Kind::Local || self.at_assignment() {
            return self.expected("a label");
        }
        let label = self.skip_token();
        let block = self.use_block(label.span());
        self.hole(Hole::Successor(self.draft.successors.len() as u32));
        self.draft.successors.push((block, label.span()));
        Ok(())
    }

    fn successor_list(&mut self) -> Fallible {
        self.expect(b'[')?;
        self.list(b']', Self::successor)
    }

    fn branch(&mut self) -> Fallible {
        if self.word() != "label" {
            self.draft.role = Some(Role::Branch);
            self.typed_operand()?;
            self.expect(b',')?;
            self.successor()?;
            self.expect(b',')?;
        }
        self.successor()
    }

    fn ret(&mut self) -> Fallible {
        let start = self.token.start;
        let ty = self.ty()?;
        if let Some(expected) = self
            .signature
            .as_ref()
            .map(|own| own.result)
            .filter(|&expected| !self.is_same_type(ty, expected))
        {
            let message = format!(
                "the function returns `{}`, not `{}`",
                self.describe(expected),
                self.describe(ty)
            );
            self.report(Span::new(start, self.last_end), "type-mismatch", message);
        }
        if ty == self.types.void { Ok(()) } else { self.operand(ty) }
    }

    /// The cases stay out of the template, so that switches of any size share a shape.
    fn switch(&mut self) -> Fallible {
        let ty = self.typed_operand()?;
        self.expect(b',')?;
        self.successor()?;
        self.expect(b'[')?;
        let mark = self.mark_end();
        let mut seen = FxHashSet::default();
        while !self.eat(b']') {
            let start = self.token.start;
            let stated = self.ty()?;
            let case = self.value(stated)?;
            let span = Span::new(start, self.last_end);
            if !self.is_same_type(stated, ty)
                || !self.unit.body.as_const(case).is_some_and(is_literal)
            {
                self.report(
                    span,
                    "invalid-switch",
                    format!("a case must be a number of type `{}`", self.describe(ty)),
                );
            } else if !seen.insert(case) {
                self.report(span, "invalid-switch", "the switch has this case already");
            }
            self.draft.operands.push(case);
            self.expect(b',')?;
            self.successor()?;
        }
        self.erase(mark);
        self.hole(CASES);
        self.template.push(']');
        Ok(())
    }

    fn calling_terminator(&mut self, opcode: Opcode) -> Fallible {
        self.call(opcode)?;
        self.hole(CONTINUATION);
        self.expect_word("to")?;
        self.successor()?;
        if opcode.grammar == Grammar::CallBranch {
            return self.indirect_targets();
        }
        self.expect_word("unwind")?;
        self.successor()
    }

    fn indirect_targets(&mut self) -> Fallible {
        let start = self.token.start;
        self.successor_list()?;
        let constraints = self.draft.constraints.map_or("", |text| self.unquoted(text));
        // Before LLVM 15, the labels were arguments instead.
        let labels = constraints.split(',').filter(|it| it.starts_with('!')).count();
        let fits = labels == 0 || labels + 1 == self.draft.successors.len();
        let message = "there must be one label for each label constraint";
        self.demand(fits, self.span_from(start), "invalid-inline-asm", message);
        Ok(())
    }

    /// Reads the type of a `landingpad` or `resume`, which is the same throughout a function.
    fn exception_type(&mut self) -> Fallible<Type> {
        let start = self.token.start;
        let ty = self.ty()?;
        let first = *self.exception_type.get_or_insert(ty);
        if !self.is_same_type(first, ty) {
            let message = format!("the function's exceptions have type `{}`", self.describe(first));
            self.report(self.span_from(start), "invalid-pad", message);
        }
        Ok(ty)
    }

    fn landing_pad(&mut self) -> Fallible {
        let start = self.token.start;
        self.draft.result = Some(self.exception_type()?);
        let mut has_clause = false;
        while let word @ ("cleanup" | "catch" | "filter") = self.word() {
            self.hole(CONTINUATION);
            let span = self.bump().span();
            let fits = match word {
                "cleanup" => !has_clause,
                _ => self.is_clause(word)?,
            };
            let message = "`cleanup` comes first, `catch` takes a constant, and `filter` an array";
            self.demand(fits, span, "invalid-pad", message);
            has_clause = true;
        }
        if !has_clause {
            self.report(
                Span::new(start, self.last_end),
                "invalid-pad",
                "a `landingpad` needs `cleanup` or a clause",
            );
        }
        Ok(())
    }

    /// Reads the operand of a `catch` or `filter`, and tells whether it fits.
    fn is_clause(&mut self, keyword: &str) -> Fallible<bool> {
        let ty = self.typed_operand()?;
        let constant = self.draft.operands.last().and_then(|&it| self.unit.body.as_const(it));
        let is_array = matches!(ty.kind(), TypeKind::Array { .. });
        Ok(constant.is_some() && (is_unknown(ty) || is_array == (keyword == "filter")))
    }

    fn within(&mut self) -> Fallible {
        self.draft.result = Some(self.types.token);
        self.expect_word("within")?;
        self.operand(self.types.token)
    }

    fn leaving_pad(&mut self) -> Fallible {
        self.expect_word("from")?;
        self.operand(self.types.token)
    }

    fn unwind_target(&mut self) -> Fallible {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller") } else { self.successor() }
    }
}

/// Whether `constant` is a number. One that is too wide to compute with is kept as its digits.
fn is_literal(constant: &Const) -> bool {
    match constant {
        Const::Text(text) => !text.as_str().contains('('),
        _ => !constant.is_undefined(),
    }
}

//! Collecting the parts of an op, and finding its shape.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::super::declaration::{attachments, effects};
use super::super::holes::FLAGS;
use super::super::keywords::{is_fast_math_flag, is_flag, takes_flag};
use super::super::lexer::{Kind, Token, node_number};
use super::super::names::module_name;
use super::{Fallible, Parser, rules};
use crate::formats::shortcuts;
use crate::ir::{
    Atom, Attribute, Block, Effects, Hole, Op, OpKind, Role, Shape, Slot, Template, Traits, Type,
    Value,
};
use crate::source::Span;

/// What has been read of one op. Its vectors are used again for the next.
#[derive(Default)]
pub(super) struct Draft {
    pub(super) operands: Vec<Value>,
    /// The type that the text states for each operand.
    pub(super) stated: Vec<Type>,
    /// Its successors, or the blocks that a phi lists, each with the place of its label.
    pub(super) successors: Vec<(Block, Span)>,
    /// Where the operands stand in the text.
    pub(super) operand_starts: Vec<usize>,
    /// Whether the op is valid, and would be read the same anywhere.
    pub(super) stands_alone: bool,
    pub(super) has_diagnostic: bool,
    /// The name of its instruction.
    pub(super) opcode: &'static str,
    /// Where an operand starts whose type the text does not state, as that of a callee.
    pub(super) callee_start: Option<usize>,
    /// Those of the inline assembly that it calls.
    pub(super) constraints: Option<Token>,
    /// The numbers of a specialised node that have a limit, each with that limit.
    pub(super) limits: Vec<(Span, u32)>,
    /// Whether an argument is a value as metadata.
    pub(super) wraps_value: bool,
    pub(super) result: Option<Type>,
    /// What differs from the op's kind. The template must tell ops apart that differ in these.
    pub(super) role: Option<Role>,
    pub(super) effects: Option<Effects>,
    required: Option<Effects>,
    pub(super) traits: Traits,
    pub(super) effect_slots: Vec<Slot>,
    /// The type that an `alloca` reserves or a `getelementptr` steps through.
    pub(super) element: Option<Type>,
    /// Each flag and attachment: its name, a space, its value and a line feed.
    hints: String,
    /// The node after `!dbg`.
    pub(super) location: Option<Span>,
}

impl Draft {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.operands.clear();
        self.stated.clear();
        self.successors.clear();
        self.operand_starts.clear();
        (self.stands_alone, self.wraps_value, self.has_diagnostic) = (false, false, false);
        (self.callee_start, self.constraints) = (None, None);
        self.effect_slots.clear();
        self.hints.clear();
        (self.result, self.role, self.effects, self.element, self.location) =
            (None, None, None, None, None);
        (self.traits, self.required) = (Traits::empty(), None);
    }

    /// Notes an attribute of the op, its parameters or its result.
    #[inline]
    pub(super) fn note_attribute(&mut self, name: &str) {
        self.required = Some(self.required() | effects::of_attribute(name));
    }

    /// The effects that its attributes add to those of a call.
    #[inline]
    pub(super) fn required(&self) -> Effects {
        self.required.unwrap_or(Effects::empty())
    }

    pub(super) fn has_hints(&self) -> bool {
        !self.hints.is_empty()
    }
}

thread_local! {
    /// Shapes by their template and hints. Only valid ones are kept.
    static KNOWN: RefCell<FxHashMap<Box<str>, Shape>> = RefCell::default();
}

impl Parser<'_, '_> {
    /// Starts an op at the next token.
    #[inline]
    pub(super) fn start_op(&mut self) {
        self.draft.clear();
        self.start_template();
    }

    /// Makes `value`, of the `stated` type, the next operand. The template gets a hole for it.
    #[inline]
    pub(super) fn add_operand(&mut self, stated: Type, value: Value) {
        self.hole(Hole::Operand(self.draft.operands.len() as u32));
        self.draft.operands.push(value);
        self.draft.stated.push(stated);
    }

    /// Reads flags such as `nsw`.
    #[inline]
    pub(super) fn flags(&mut self) {
        self.hole(FLAGS);
        let mark = self.mark_end();
        while is_flag(self.word()) {
            self.check_flag();
            self.draft.hints.push_str(self.word());
            self.draft.hints.push_str(" \n");
            self.bump();
            self.erase(mark);
        }
    }

    fn check_flag(&mut self) {
        let (opcode, flag) = (self.draft.opcode, self.word());
        let may_repeat = || is_fast_math_flag(flag) || matches!(opcode, "getelementptr" | "trunc");
        let is_repeated = !self.draft.hints.is_empty() && self.draft.hints.contains(flag);
        if !takes_flag(opcode, flag) {
            self.report(
                self.token.span(),
                "invalid-flag",
                format!("`{opcode}` cannot be `{flag}`"),
            );
        } else if is_repeated && !may_repeat() {
            self.report(self.token.span(), "invalid-flag", format!("`{flag}` is repeated"));
        }
    }

    /// Reads the metadata attachments that end an instruction.
    #[inline]
    pub(super) fn attachments(&mut self) -> Fallible {
        let end = self.mark_end();
        while self.eat(b',') {
            if self.token.kind != Kind::Metadata {
                return self.expected("a metadata attachment");
            }
            let name = self.bump();
            let (name, node) = (self.text_of(name), self.lexer.text(self.token));
            if name == "!dbg" && node_number(node).is_some() {
                let span = self.bump().span();
                self.unit.refer(module_name(node), span);
                self.draft.location = Some(span);
            } else {
                if name == "!dbg" {
                    // A call must keep its location, which merging it with another would drop as a hint.
                    self.draft.traits |= Traits::FIXED_EFFECTS;
                }
                let mark = self.mark();
                self.attached_node()?;
                let value = self.cut(mark);
                self.draft.hints.extend([name, " ", value.as_str(), "\n"]);
            }
            self.erase(end);
        }
        Ok(())
    }

    /// The shape of the op that has been read, which starts at `start`.
    #[inline]
    pub(super) fn shape(&mut self, kind: OpKind, start: usize) -> Shape {
        self.mark_end();
        let length = self.template.len();
        self.template.push('\n');
        self.template.push_str(&self.draft.hints);
        let known = KNOWN.with_borrow(|known| known.get(self.template.as_str()).copied());
        let known = known.filter(|_| shortcuts::are_on());
        // The same text may depend on a named type's definition or on the callee's name.
        let is_alike = |shape: &Shape| {
            let parts = shape.parts();
            parts.results.first().copied() == self.draft.result
                && parts.role == self.draft.role.unwrap_or(kind.role())
                && parts.traits == kind.traits() | self.draft.traits
        };
        known.filter(is_alike).unwrap_or_else(|| self.new_shape(kind, length, start))
    }

    fn new_shape(&mut self, kind: OpKind, length: usize, start: usize) -> Shape {
        let draft = &self.draft;
        let mut parts = Shape::builder(kind);
        parts.role = draft.role.unwrap_or(parts.role);
        parts.effects = draft.effects.unwrap_or(parts.effects);
        parts.traits |= draft.traits;
        parts.results.extend(draft.result);
        parts.operands.clone_from(&draft.stated);
        parts.effect_slots.clone_from(&draft.effect_slots);
        parts.syntax = Template::new(&self.template[..length]);
        let hints = draft.hints.lines().filter_map(|hint| hint.split_once(' '));
        parts.hints = hints
            .map(|(name, value)| Attribute { name: Atom::new(name), value: value.into() })
            .collect();
        if parts.role == Role::Call {
            parts.required = draft.required();
        }
        if !parts.hints.iter().all(attachments::is_droppable) {
            parts.effects |= effects::DISTINCT;
            parts.required |= effects::DISTINCT;
        }
        parts.element = draft.element;
        let fault = rules::fault(&parts);
        let shape = parts.finish();
        match fault {
            Some((code, fault)) => {
                self.report(self.span_from(start), code, format!("`{}` {fault}", kind.name()))
            }
            None => {
                KNOWN.with_borrow_mut(|known| known.insert(self.template.as_str().into(), shape));
            }
        }
        shape
    }

    /// Creates the op that has been read, at the end of `block`.
    #[inline]
    pub(super) fn finish_op(&mut self, kind: OpKind, block: Block, start: usize) -> Op {
        let shape = self.shape(kind, start);
        self.create_op(shape, block, start)
    }

    /// Creates an op with the draft's operands, successors and location.
    #[inline(always)]
    pub(super) fn create_op(&mut self, shape: Shape, block: Block, start: usize) -> Op {
        let op = self.unit.body.append_new_op(block, shape, &self.draft.operands);
        self.unit.place_op(op, Span::new(start, self.last_end));
        if !self.draft.successors.is_empty() {
            self.unit.body.set_successors(op, self.draft.successors.iter().map(|&(it, _)| it));
        }
        if let Some(location) = self.draft.location {
            self.unit.locate_op(op, &self.text[location.range()]);
            self.unit.place_location(location);
        }
        op
    }
}

//! Reading calls.

use smallvec::SmallVec;

use super::super::attribute_kinds::{Attributes, Places};
use super::super::declaration::ScopedType;
use super::super::lexer::{Kind, Token};
use super::super::ops::Opcode;
use super::super::types::{COMMON, is_value_type};
use super::attributes::{self, AttributeList};
use super::signatures::{Parameter, Signature};
use super::{Fallible, Parser};
use crate::ir::{Effects, Role, Traits, Type, TypeKind};
use crate::source::{Facts, Span};

/// The operand bundles of which a call has at most one, and the types of their operands if known.
const UNIQUE_BUNDLES: &[(&str, Option<&[&str]>)] = &[
    ("deopt", None),
    ("gc-transition", None),
    ("gc-live", None),
    ("clang.arc.attachedcall", None),
    ("cfguardtarget", Some(&[""])),
    ("funclet", Some(&["token"])),
    ("preallocated", Some(&["token"])),
    ("convergencectrl", Some(&["token"])),
    ("kcfi", Some(&["i32"])),
    ("ptrauth", Some(&["i32", "i64"])),
];

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn at_tail_marker(&self) -> bool {
        matches!(self.word(), "tail" | "musttail" | "notail")
    }

    pub(super) fn tail_marker(&mut self) -> Fallible {
        // It must stay in front of its `ret`, whatever its attributes say.
        self.draft.traits.set(Traits::FIXED_EFFECTS, self.word() == "musttail");
        self.bump();
        if self.word() == "call" { Ok(()) } else { self.expected("`call`") }
    }

    /// Reads what `call`, `invoke` and `callbr` have in common.
    pub(super) fn call(&mut self, opcode: Opcode) -> Fallible {
        let must_be_tail = self.draft.traits.contains(Traits::FIXED_EFFECTS);
        let mut signature = self.callee_and_arguments(must_be_tail)?;
        self.draft.result = self.unless_void(signature.result);
        let (mut facts, mut own) = (Facts::default(), AttributeList::default());
        self.function_attributes(&mut facts, &mut own)?;
        if self.at(b'[') {
            self.draft.traits |= Traits::FIXED_EFFECTS;
            signature.has_deopt_state = self.bundles()?.contains(&"deopt");
        }
        self.check_call(opcode, &signature, &own);
        if must_be_tail {
            self.check_tail_call(&signature);
        }

        let callee = &self.text[signature.span.range()];
        let is_call_of = |family| callee.starts_with(family) && opcode.kind.name() == "call";
        let is_debug = is_call_of("@llvm.dbg.");
        if self.draft.wraps_value && !is_debug {
            (self.has_wrapped_values, self.draft.stands_alone) = (true, false);
        }
        if is_debug {
            self.draft.role = Some(Role::Debug);
            self.draft.effects = Some(Effects::empty());
        } else if is_call_of("@llvm.lifetime.") && self.draft.result.is_none() {
            self.draft.role = Some(Role::Lifetime);
            self.draft.effects = Some(Effects::READ | Effects::WRITE);
        } else if !self.draft.traits.contains(Traits::FIXED_EFFECTS) {
            self.draft.effects = Some(opcode.kind.effects() & facts.allowed | facts.required);
        }
        Ok(())
    }

    fn callee_and_arguments(&mut self, must_be_tail: bool) -> Fallible<Signature<'a>> {
        self.flags();
        let convention = self.calling_convention()?;
        let of_result = self.value_attributes(Places::RESULT)?;
        if self.word() == "addrspace" {
            self.address_space()?;
        }
        let start = self.token.start;
        let ty = self.ty().map(|ty| self.unaliased(ty))?;
        let callee = self.token;
        self.callee()?;
        let mut signature = Signature {
            convention,
            result: ty,
            parameters: SmallVec::new(),
            fixed: None,
            has_deopt_state: false,
            span: callee.span(),
            is_intrinsic: self.is_intrinsic(callee),
        };
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if parser.token.kind == Kind::Ellipsis && must_be_tail {
                parser.bump();
                return if parser.at(b')') { Ok(()) } else { parser.expected("`)`") };
            }
            parser.argument().map(|argument| signature.parameters.push(argument))
        })?;
        self.apply_function_type(&mut signature, self.span_from(start))?;
        self.check_attributes(&of_result, signature.result);
        Ok(signature)
    }

    pub(super) fn is_intrinsic(&self, name: Token) -> bool {
        let text = self.text_of(name);
        text.starts_with("@llvm.") || text.starts_with("@\"llvm.")
    }

    fn check_call(&mut self, opcode: Opcode, signature: &Signature<'_>, own: &AttributeList) {
        self.check_signature(signature, own);
        if let Some(conflict) = own.set.conflict() {
            self.report(signature.span, attributes::CODE, conflict);
        }
        if let Some(constraints) = self.draft.constraints {
            return self.check_inline_assembly(opcode, constraints, signature);
        } else if signature.is_intrinsic {
            return self.check_intrinsic_call(opcode, signature);
        }
        let is_typed = |it: &&Parameter| it.attributes.contains(Attributes::ELEMENTTYPE);
        if let Some(argument) = signature.parameters.iter().find(is_typed) {
            let message = "`elementtype` applies only to intrinsics and inline assembly";
            self.report(argument.span, attributes::CODE, message);
        }
        if opcode.kind.name() == "callbr" {
            let message = "`callbr` needs inline assembly or an intrinsic";
            self.report(signature.span, "invalid-operand", message);
        }
    }

    fn callee(&mut self) -> Fallible {
        if self.word() == "asm" {
            self.draft.traits |= Traits::FIXED_EFFECTS;
        } else if self.text_of(self.token).starts_with("@\"llvm.") {
            // Its line has the pattern of any other call, to which other rules apply.
            self.draft.stands_alone = false;
        }
        self.draft.operand_starts.push(self.token.start);
        self.draft.callee_start = Some(self.token.start);
        let callee = self.value(self.types.pointer)?;
        // Its type is not stated, and its address space may be the data layout's.
        self.add_operand(Type::unknown(), callee);
        Ok(())
    }

    /// Reads an argument of a call, a bundle or a pad.
    pub(super) fn argument(&mut self) -> Fallible<Parameter> {
        let start = self.token.start;
        let ty = self.ty()?;
        let (mut attributes, mut value) = (Attributes::empty(), None);
        if ty == self.types.metadata {
            self.draft.wraps_value |= self.at_type();
            self.metadata(true)?;
        } else {
            let list = self.value_attributes(Places::PARAMETER)?;
            self.check_attributes(&list, ty);
            attributes = list.set;
            self.passed_value(ty, start)?;
            value = self.draft.operands.last().copied();
            if attributes.intersects(Attributes::INALLOCA | Attributes::SWIFTERROR) {
                self.check_slot_argument(attributes, self.span_from(start));
            }
        }
        // Such a call copies memory.
        if attributes
            .intersects(Attributes::BYVAL | Attributes::INALLOCA | Attributes::PREALLOCATED)
        {
            self.draft.traits |= Traits::FIXED_EFFECTS;
        }
        Ok(Parameter { ty, attributes, span: self.span_from(start), value })
    }

    /// An `alloca` that the last operand passes as `inalloca` or `swifterror` must say so itself.
    #[cold]
    fn check_slot_argument(&mut self, attributes: Attributes, span: Span) {
        (self.draft.stands_alone, self.reads_producers) = (false, true);
        let keyword = (attributes & (Attributes::INALLOCA | Attributes::SWIFTERROR)).keyword();
        let body = &self.unit.body;
        let producer = self.draft.operands.last().and_then(|&value| body.producer(value));
        let slot = producer.map(|op| body.shape(op)).filter(|shape| shape.name() == "alloca");
        if slot.is_some_and(|slot| !slot.parts().syntax.as_str().contains(&keyword)) {
            self.report(span, attributes::CODE, format!("this `alloca` must be `{keyword}` too"));
        }
    }

    fn passed_value(&mut self, ty: Type, start: usize) -> Fallible {
        if ty == self.types.label && self.token.kind == Kind::Local {
            let label = self.skip_token();
            let block = self.use_block(label.span());
            let value = self.unit.body.label(ty, block);
            self.add_operand(ty, value);
            Ok(())
        } else if is_value_type(ty) {
            self.operand(ty)
        } else {
            self.refuse(self.span_from(start), "invalid-type", "an argument cannot have this type")
        }
    }

    /// Reads the operand bundles, and gives the tags of those that cannot repeat.
    fn bundles(&mut self) -> Fallible<Vec<&'a str>> {
        let mut seen = Vec::new();
        self.bump();
        if self.at(b']') {
            return self.expected("an operand bundle");
        }
        self.list(b']', |parser| {
            let (tag, mut types) = (parser.token, Vec::new());
            parser.string()?;
            parser.expect(b'(')?;
            parser
                .list(b')', |parser| parser.argument().map(|argument| types.push(argument.ty)))?;
            let name = parser.unquoted(tag);
            let Some((_, expected)) = UNIQUE_BUNDLES.iter().find(|(known, _)| *known == name)
            else {
                return Ok(());
            };
            let is_new = !seen.contains(&name);
            parser.demand(is_new, tag.span(), "invalid-bundle", "the call has this bundle already");
            seen.extend(is_new.then_some(name));
            let fits = |(expected, ty): (&&str, &Type)| {
                expected.is_empty() || COMMON.named(expected) == Some(*ty)
            };
            let fits = expected
                .is_none_or(|it| it.len() == types.len() && it.iter().zip(&types).all(fits));
            parser.demand(
                fits,
                tag.span(),
                "invalid-bundle",
                "these operands do not fit the bundle",
            );
            Ok(())
        })?;
        Ok(seen)
    }

    /// A call states the type of its result, or a whole function type that its arguments must fit.
    fn apply_function_type(&mut self, signature: &mut Signature<'_>, span: Span) -> Fallible {
        let TypeKind::Function { parameters, results, variadic } = signature.result.kind() else {
            return Ok(());
        };
        let (given, taken) = (signature.parameters.len(), parameters.len());
        if given < taken || (given > taken && !variadic) {
            let message =
                format!("the signature has {taken} parameters, but {given} arguments are given");
            return self.refuse(span, "argument-count", message);
        }
        let pairs = || signature.types().zip(parameters.iter().copied());
        // Types that differ may be one only by what another unit defines.
        self.draft.stands_alone &= pairs().all(|(a, b)| a == b);
        if let Some((found, expected)) = pairs().find(|&(a, b)| !self.is_same_type(a, b)) {
            let [found, expected] = [found, expected].map(|ty| self.describe(ty));
            let message =
                format!("an argument has type `{found}`, but the signature says `{expected}`");
            return self.refuse(span, "type-mismatch", message);
        }
        signature.result = results.first().copied().unwrap_or(self.types.void);
        signature.fixed = variadic.then_some(taken);
        Ok(())
    }

    pub(super) fn is_same_type(&self, a: Type, b: Type) -> bool {
        let scoped = |ty| ScopedType { ty, slots: self.unit.slots() };
        a == b || self.env.is_some_and(|env| scoped(a).is_same(scoped(b), env))
    }
}

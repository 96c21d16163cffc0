//! Reading operands and constants.

use smallvec::SmallVec;

use super::super::declaration::{ScopedType, symbol};
use super::super::lexer::{Kind, Token, canonical_name, unescaped_length};
use super::super::names::Feature;
use super::super::types::{byte_width, is_pointer, is_unknown, is_value_type, scalar_width};
use super::{Fallible, Parser};
use crate::ir::{Const, Int, Slot, Type, TypeKind, Value};
use crate::source::Span;

const CODE: &str = "invalid-constant";

/// The brackets of an aggregate.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Brackets {
    Array,
    Vector,
    Struct { packed: bool },
}

/// A stretch of elements of one type: that type, their number, and where the first one is.
type Run = (Type, u64, Span);

impl Parser<'_, '_> {
    /// Reads a type and a value of it, as the op's next operand.
    #[inline]
    pub(super) fn typed_operand(&mut self) -> Fallible<Type> {
        let ty = self.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// Reads a value of type `ty` as the op's next operand.
    #[inline]
    pub(super) fn operand(&mut self, ty: Type) -> Fallible {
        self.draft.operand_starts.push(self.token.start);
        let value = self.value(ty)?;
        self.add_operand(ty, value);
        Ok(())
    }

    /// Reads a value, and leaves it out of the template.
    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Fallible<Value> {
        if self.token.kind == Kind::Local && self.locals.is_in_function() && !self.at_assignment() {
            let token = self.skip_token();
            return Ok(self.use_value(token.span(), ty));
        }
        let mark = self.mark();
        let constant = match self.constant(ty)? {
            Some(simple) => simple,
            None => Const::Text(self.cut(mark)),
        };
        self.erase(mark);
        Ok(self.unit.body.constant(ty, constant))
    }

    /// Reads a type and a constant of it into the template.
    pub(super) fn typed_constant(&mut self) -> Fallible<Type> {
        let ty = self.ty()?;
        self.constant(ty).map(|_| ty)
    }

    /// Reads a constant into the template. `None` if it is known by that spelling alone.
    pub(super) fn constant(&mut self, ty: Type) -> Fallible<Option<Const>> {
        let (token, kind) = (self.token, ty.kind());
        let constant = match (token.kind, self.word()) {
            (Kind::Int, _) if byte_width(ty).is_some() => {
                self.bump();
                return Ok(None);
            }
            (Kind::Int, _) => ty.int_width().and_then(|width| integer(self.text_of(token), width)),
            (Kind::Global, _) => {
                let slot = self.slot_in_template();
                self.check_address_space(slot, token, ty);
                self.check_intrinsic_address(token);
                return self.require(is_pointer, token, ty).map(|()| Some(Const::Slot(slot)));
            }
            (Kind::Float, _) if let Some(format) = ty.float_kind() => return self.float(format),
            (Kind::Float, _) => None,
            (_, word) if is_hexadecimal(word) && byte_width(ty).is_none() => {
                ty.int_width().and_then(|width| hexadecimal(word, width))
            }
            (_, "null") => matches!(kind, TypeKind::Pointer(_)).then_some(Const::Zero),
            (_, word @ ("true" | "false")) => {
                (*kind == TypeKind::Int(1)).then(|| Const::bool(word == "true"))
            }
            (_, "undef" | "poison" | "zeroinitializer") if !is_value_type(ty) => None,
            (_, "undef") => Some(Const::Undef),
            (_, "poison") => Some(Const::Poison),
            (_, "zeroinitializer") => Some(match kind {
                TypeKind::Int(width @ ..=Int::WIDEST) => Const::Int(Int::new(*width, 0)),
                TypeKind::Float(format) => Const::Float(Int::new(format.width(), 0)),
                _ => Const::Zero,
            }),
            _ => return self.nested(|parser| parser.compound_constant(ty)).map(|()| None),
        };
        self.bump();
        if constant.is_none() {
            let may_be_alias = matches!(kind, TypeKind::Named(_));
            self.require(|meant| may_be_alias && !is_aggregate(meant), token, ty)?;
        }
        Ok(constant)
    }

    /// What `ty` stands for.
    fn resolved(&self, ty: Type) -> ScopedType<'_> {
        let own = ScopedType { ty, slots: self.unit.slots() };
        match (ty.kind(), self.env) {
            (TypeKind::Named(_), Some(env)) => own.resolved(env),
            _ => own,
        }
    }

    /// Fails unless the constant that starts at `first` `fits` what its type stands for.
    #[inline]
    fn require(&self, fits: impl FnOnce(Type) -> bool, first: Token, ty: Type) -> Fallible {
        let meant = self.resolved(ty).ty;
        // A name without a definition is reported elsewhere.
        if matches!(meant.kind(), TypeKind::Named(_)) || fits(meant) {
            return Ok(());
        }
        let message = format!("this constant cannot have type `{}`", self.describe(ty));
        self.refuse(self.span_from(first.start), CODE, message)
    }

    /// The verifier sees to a plain `ptr` that is an operand, so that its line can have a recipe.
    #[inline]
    fn check_address_space(&mut self, slot: Slot, name: Token, ty: Type) {
        let Some(env) = self.env else { return };
        let is_plain = matches!(ty.kind(), TypeKind::Pointer(0));
        if is_plain && (self.nesting == 0 || !Feature::AddressSpaces.is_used(env)) {
            return;
        }
        self.draft.stands_alone = false;
        if let Some(fault) = symbol::address_fault(self.unit.slots()[slot.index()], ty, env) {
            self.report(name.span(), "type-mismatch", fault);
        }
    }

    fn compound_constant(&mut self, ty: Type) -> Fallible {
        let first = self.token;
        let (brackets, close) = if self.eat(b'[') {
            (Brackets::Array, b']')
        } else if self.eat(b'{') {
            (Brackets::Struct { packed: false }, b'}')
        } else if !self.eat(b'<') {
            return self.keyword_constant(ty);
        } else if self.eat(b'{') {
            (Brackets::Struct { packed: true }, b'}')
        } else {
            (Brackets::Vector, b'>')
        };
        let runs = self.elements(close)?;
        if brackets == (Brackets::Struct { packed: true }) {
            self.expect(b'>')?;
        }
        let count: u64 = runs.iter().map(|run| run.1).sum();
        let fits = |meant: Type| match *meant.kind() {
            TypeKind::Array { length, .. } => brackets == Brackets::Array && length == count,
            TypeKind::Vector { length, scalable, .. } => {
                brackets == Brackets::Vector && length == count && !scalable
            }
            TypeKind::Struct { ref fields, packed } => {
                brackets == Brackets::Struct { packed } && fields.len() as u64 == count
            }
            _ => false,
        };
        self.require(fits, first, ty)?;
        self.check_elements(ty, &runs)
    }

    fn elements(&mut self, close: u8) -> Fallible<SmallVec<[Run; 8]>> {
        let mut runs = SmallVec::<[Run; 8]>::new();
        self.list(close, |parser| {
            let start = parser.token.start;
            let ty = parser.typed_constant()?;
            match runs.last_mut() {
                // The fields of a structure are compared one by one.
                Some((last, count, _)) if *last == ty && close != b'}' => *count += 1,
                _ => runs.push((ty, 1, parser.span_from(start))),
            }
            Ok(())
        })?;
        Ok(runs)
    }

    fn check_elements(&self, aggregate: Type, runs: &[Run]) -> Fallible {
        let (meant, Some(env)) = (self.resolved(aggregate), self.env) else { return Ok(()) };
        for (index, &(found, _, span)) in runs.iter().enumerate() {
            let expected = match meant.ty.kind() {
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => *element,
                TypeKind::Struct { fields, .. } => fields[index],
                _ => return Ok(()),
            };
            let is_evident = found == expected
                && (meant.ty == aggregate || is_pointer(found) || scalar_width(found) > 0);
            let own = ScopedType { ty: found, slots: self.unit.slots() };
            if !is_evident && !own.is_same(meant.with(expected), env) {
                let [found, expected] = [own, meant.with(expected)].map(ScopedType::describe);
                let message = format!("this has type `{found}`, but `{expected}` is expected");
                return self.refuse(span, "type-mismatch", message);
            }
        }
        Ok(())
    }

    fn keyword_constant(&mut self, ty: Type) -> Fallible {
        let (first, word) = (self.token, self.word());
        let rest: fn(&mut Self) -> Fallible = match word {
            "c" => return self.string_constant(ty),
            "splat" => return self.splat(ty),
            "asm" => {
                self.bump();
                return self.inline_assembly(first);
            }
            "none" => {
                self.bump();
                return self.require(|meant| *meant.kind() == TypeKind::Token, first, ty);
            }
            _ if is_hexadecimal(word) => {
                self.bump();
                return Ok(());
            }
            "blockaddress" => Self::block_address,
            "dso_local_equivalent" | "no_cfi" => Self::global_in_template,
            "ptrauth" => Self::signed_pointer,
            _ => return self.typed_expression(ty),
        };
        self.bump();
        rest(self)?;
        self.require(is_pointer, first, ty)
    }

    fn string_constant(&mut self, ty: Type) -> Fallible {
        let (first, string) = (self.bump(), self.token);
        self.string()?;
        let written = &self.bytes[string.start + 1..string.end - 1];
        let length = unescaped_length(written) as u64;
        let fits = |meant: Type| match meant.kind() {
            TypeKind::Array { length: own, element } => {
                *own == length && (element.int_width() == Some(8) || is_unknown(*element))
            }
            _ => false,
        };
        let note = || format!("the string has {length} bytes");
        self.require(fits, first, ty).map_err(|error| Box::new(error.with_note(None, note())))
    }

    fn splat(&mut self, ty: Type) -> Fallible {
        let first = self.bump();
        self.expect(b'(')?;
        let start = self.token.start;
        let run = (self.typed_constant()?, 1, self.span_from(start));
        self.expect(b')')?;
        self.require(|meant| meant != meant.scalar(), first, ty)?;
        self.check_elements(ty, &[run])
    }

    fn signed_pointer(&mut self) -> Fallible {
        let start = self.token.start;
        let mut types = Vec::new();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.typed_constant().map(|ty| types.push(ty)))?;
        let fits = |(position, &ty): (usize, &Type)| match position {
            1 => ty.int_width() == Some(32),
            2 => ty.int_width() == Some(64),
            _ => is_pointer(ty),
        };
        let fits = types.len() >= 2 && types.iter().enumerate().all(fits);
        let message = "`ptrauth` takes a pointer, an `i32` key, and then an `i64` and pointers";
        self.demand(fits, self.span_from(start), CODE, message);
        Ok(())
    }

    fn typed_expression(&mut self, stated: Type) -> Fallible {
        let start = self.token.start;
        let found = self.constant_expression()?.filter(|&ty| ty != Type::unknown());
        // A declaration is read without the other units, by which two spellings may be one type.
        let is_stated = self.draft.callee_start != Some(start) && self.env.is_some();
        if let Some(found) = found.filter(|&ty| is_stated && !self.is_same_type(ty, stated)) {
            let [found, stated] = [found, stated].map(|ty| self.describe(ty));
            let message = format!("this has type `{found}`, but `{stated}` is expected");
            return self.refuse(self.span_from(start), "type-mismatch", message);
        }
        let fits = stated != self.types.tile;
        self.demand(fits, self.span_from(start), CODE, "an `x86_amx` cannot be a constant");
        Ok(())
    }

    fn global_in_template(&mut self) -> Fallible {
        if self.token.kind != Kind::Global {
            return self.expected("a global name");
        }
        self.slot_in_template();
        Ok(())
    }

    /// The label stays text, since the printer keeps the name of a block whose address is taken.
    fn block_address(&mut self) -> Fallible {
        self.expect(b'(')?;
        self.global_in_template()?;
        self.expect(b',')?;
        if self.token.kind != Kind::Local {
            return self.expected("a label");
        }
        let label = self.skip_token();
        self.template.push('%');
        self.template.push_str(&canonical_name(&self.lexer.text(label)[1..]));
        self.expect(b')')
    }

    /// The spelling of `ty` for a message.
    pub(super) fn describe(&self, ty: Type) -> String {
        ScopedType { ty, slots: self.unit.slots() }.describe()
    }
}

fn is_aggregate(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Struct { .. } | TypeKind::Array { .. })
}

#[inline]
pub(super) fn integer(text: &str, width: u32) -> Option<Const> {
    let value = match text.parse() {
        _ if width > Int::WIDEST => return Some(Const::Text(text.into())),
        Ok(small) => Some(Int::new(width, small)),
        Err(_) => Int::parse(
            width,
            text.starts_with('-'),
            text.trim_start_matches(['-', '+']).as_bytes(),
            10,
        ),
    };
    value.map(Const::Int)
}

fn is_hexadecimal(word: &str) -> bool {
    matches!(word.as_bytes(), [b'u' | b's', b'0', b'x', _, ..])
}

/// Reads `u0x1F` or `s0x1F`. The highest bit that is set in the latter is its sign.
fn hexadecimal(word: &str, width: u32) -> Option<Const> {
    let digits = word[3..].trim_start_matches('0');
    let Some(first) = digits.chars().next() else { return integer("0", width) };
    let used = (digits.len() - 1) * 4 + first.to_digit(16)?.ilog2() as usize + 1;
    if width > Int::WIDEST || used > Int::WIDEST as usize {
        return Some(Const::Text(word.into()));
    }
    let value = Int::parse(used as u32, false, digits.as_bytes(), 16)?;
    Some(Const::Int(value.resized(width, word.starts_with('s'))))
}

//! Reading types.

use super::super::declaration::ScopedType;
use super::super::lexer::Kind;
use super::super::types::{
    AddressSpace, COMMON, MAX_WIDTH, compose, is_pointer, is_storable, is_typed_pointer,
    is_value_type, pointer, typed_pointer,
};
use super::{Fallible, Parser};
use crate::ir::{Atom, Name, Relinker, Type, TypeKind};
use crate::source::Span;

const CODE: &str = "invalid-type";

fn is_scalar(ty: Type) -> bool {
    use TypeKind::{Array, Struct, Vector};
    let is_compound = matches!(ty.kind(), Array { .. } | Struct { .. } | Vector { .. });
    is_storable(ty) && !is_compound && ty != COMMON.tile
}

/// Whether `word`, which names no type, would name an integer but for its width.
fn is_too_wide(word: &str) -> bool {
    matches!(word.as_bytes(), [b'i', b'1'..=b'9', rest @ ..] if rest.iter().all(u8::is_ascii_digit))
}

impl Parser<'_, '_> {
    /// Whether a type starts at the next token.
    pub(super) fn at_type(&self) -> bool {
        match self.token.kind {
            Kind::Word => self.word() == "target" || self.types.named(self.word()).is_some(),
            kind => matches!(kind, Kind::Local | Kind::Punct(b'[' | b'{' | b'<')),
        }
    }

    #[inline]
    pub(super) fn ty(&mut self) -> Fallible<Type> {
        let ty = match self.types.named(self.word()) {
            Some(ty) => {
                self.bump();
                ty
            }
            None if self.token.kind == Kind::Local && !self.at_assignment() => {
                compose(TypeKind::Named(self.slot_in_template()))
            }
            None => self.nested(Self::compound_type)?,
        };
        if self.at(b'*') || self.at(b'(') || self.word() == "addrspace" {
            self.type_suffixes(ty)
        } else {
            Ok(ty)
        }
    }

    /// Whether the next token starts another instruction, so that the line before is incomplete.
    #[inline]
    pub(super) fn at_assignment(&self) -> bool {
        self.token.starts_line && self.lexer.peek().kind == Kind::Punct(b'=')
    }

    fn type_suffixes(&mut self, ty: Type) -> Fallible<Type> {
        let longer = if self.at(b'*') {
            self.pointer_to(ty, AddressSpace::DEFAULT)?
        } else if self.at(b'(') {
            self.nested(|parser| parser.function_type(ty))?
        } else if self.word() == "addrspace" {
            let address_space = self.address_space()?;
            if ty == self.types.pointer {
                pointer(address_space)
            } else {
                self.pointer_to(ty, address_space)?
            }
        } else {
            return Ok(ty);
        };
        self.nested(|parser| parser.type_suffixes(longer))
    }

    /// Takes the star of a typed pointer.
    fn pointer_to(&mut self, pointee: Type, space: AddressSpace) -> Fallible<Type> {
        let star = self.token.span();
        self.expect(b'*')?;
        let is_function = matches!(pointee.kind(), TypeKind::Function { .. });
        if is_pointer(pointee) && !is_typed_pointer(pointee)
            || !is_storable(pointee) && !is_function
        {
            let message =
                format!("there is no pointer to `{}`; write `ptr`", self.describe(pointee));
            self.report(star, CODE, message);
        }
        Ok(typed_pointer(pointee, space))
    }

    /// Reads a type that is part of another, which takes only those that `fit`.
    #[inline]
    fn part_type(&mut self, fit: fn(Type) -> bool, message: &str) -> Fallible<Type> {
        let start = self.token.start;
        let ty = self.ty()?;
        self.demand(fit(ty), self.span_from(start), CODE, message);
        Ok(ty)
    }

    /// Reads `addrspace(N)` or `addrspace("name")`.
    pub(super) fn address_space(&mut self) -> Fallible<AddressSpace> {
        self.expect_word("addrspace")?;
        self.expect(b'(')?;
        let space = if self.token.kind == Kind::String {
            let mark = self.mark();
            self.string()?;
            AddressSpace::Named(Atom::new(self.since(mark).trim_matches('"')).as_str())
        } else {
            let (span, number) = (self.token.span(), self.count::<u32>()?);
            self.demand(number < 1 << 24, span, CODE, "an address space has only 24 bits");
            AddressSpace::Number(number)
        };
        self.expect(b')')?;
        Ok(space)
    }

    fn function_type(&mut self, result: Type) -> Fallible<Type> {
        let (mut parameters, mut variadic) = (Vec::new(), false);
        let (open, fits) = (self.bump().span(), is_value_type(result) || result == self.types.void);
        self.demand(fits, open, CODE, "a function cannot return the type before this");
        self.list(b')', |parser| {
            if parser.token.kind == Kind::Ellipsis {
                variadic = true;
                parser.bump();
                return if parser.at(b')') { Ok(()) } else { parser.expected("`)`") };
            }
            let fits = |ty: Type| !matches!(ty.kind(), TypeKind::Void | TypeKind::Function { .. });
            parser
                .part_type(fits, "a parameter cannot have this type")
                .map(|it| parameters.push(it))
        })?;
        let results = self.unless_void(result).into_iter().collect();
        Ok(compose(TypeKind::Function { parameters, results, variadic }))
    }

    pub(super) fn unless_void(&self, ty: Type) -> Option<Type> {
        Some(ty).filter(|&ty| ty != self.types.void)
    }

    fn compound_type(&mut self) -> Fallible<Type> {
        if self.eat(b'[') {
            let (length, element) = self.sequence_type(b']')?;
            Ok(compose(TypeKind::Array { length, element }))
        } else if self.eat(b'{') {
            self.struct_type(false)
        } else if self.eat(b'<') {
            if self.eat(b'{') {
                let ty = self.struct_type(true)?;
                return self.expect(b'>').map(|()| ty);
            }
            let scalable = self.eat_word("vscale");
            if scalable {
                self.expect_word("x")?;
            }
            let span = self.token.span();
            let (length, element) = self.sequence_type(b'>')?;
            let fits = (1..=u32::MAX.into()).contains(&length);
            self.demand(fits, span, CODE, "a vector has at least one element, and fewer than 2^32");
            Ok(compose(TypeKind::Vector { length, scalable, element }))
        } else if self.word() == "target" {
            self.target_type()
        } else if is_too_wide(self.word()) {
            let message = format!("this integer is wider than the limit of {MAX_WIDTH} bits");
            self.refuse(self.token.span(), CODE, message)
        } else {
            self.expected("a type")
        }
    }

    fn sequence_type(&mut self, close: u8) -> Fallible<(u64, Type)> {
        let length = self.count()?;
        self.expect_word("x")?;
        let element = match close {
            b'>' => self.part_type(is_scalar, "a vector holds only numbers or pointers")?,
            _ => {
                let fits = |ty| is_storable(ty) && ty != COMMON.tile;
                self.part_type(fits, "an array cannot hold this type")?
            }
        };
        self.expect(close)?;
        Ok((length, element))
    }

    fn struct_type(&mut self, packed: bool) -> Fallible<Type> {
        let mut fields = Vec::new();
        self.list(b'}', |parser| {
            let field = parser.part_type(is_storable, "a structure cannot hold this type");
            field.map(|field| fields.push(field))
        })?;
        Ok(compose(TypeKind::Struct { fields, packed }))
    }

    fn target_type(&mut self) -> Fallible<Type> {
        self.bump();
        self.expect(b'(')?;
        let mut parameters = Vec::new();
        self.list(b')', |parser| {
            let mark = parser.mark();
            let parameter = match parser.token.kind {
                Kind::String => parser.string().map(|()| parser.since(mark))?,
                Kind::Int => parser.count::<u64>().map(|_| parser.since(mark))?,
                _ => parser.ty()?.spelling().as_str(),
            };
            parameters.push(parameter.to_owned());
            Ok(())
        })?;
        Ok(Type::new(TypeKind::Other, format!("target({})", parameters.join(", ")).as_str()))
    }

    /// Reads the indices of `extractvalue` or `insertvalue`, and gives the type that they lead to.
    pub(super) fn indexed_type(&mut self, aggregate: Type) -> Fallible<Type> {
        let mut ty = aggregate;
        self.expect(b',')?;
        loop {
            let span = self.token.span();
            let index = self.count()?;
            ty = self.member(ty, index, span)?;
            if !self.eat_item_comma() {
                return Ok(ty);
            }
        }
    }

    fn member(&mut self, aggregate: Type, index: u64, span: Span) -> Fallible<Type> {
        let Some(env) = self.env else { return Ok(Type::unknown()) };
        let resolved = ScopedType { ty: aggregate, slots: self.unit.slots() }.resolved(env);
        let member = match resolved.ty.kind() {
            TypeKind::Struct { fields, .. } => fields.get(index as usize).copied(),
            TypeKind::Array { length, element } => (index < *length).then_some(*element),
            _ => None,
        };
        let Some(member) = member else {
            return self.refuse(span, "invalid-index", "the aggregate has no such member");
        };
        if resolved.ty == aggregate {
            return Ok(member);
        }
        let slots = resolved.slots.to_vec();
        Ok(self.in_own_slots(member, &slots))
    }

    /// The vector or function type of which `ty` is an alias, or else `ty`. An instruction asks for it
    /// only where its result depends on that, since it then depends on another unit.
    #[inline]
    pub(super) fn unaliased(&mut self, ty: Type) -> Type {
        let (TypeKind::Named(_), Some(env)) = (ty.kind(), self.env) else { return ty };
        self.draft.stands_alone = false;
        let ScopedType { ty: meant, slots } =
            ScopedType { ty, slots: self.unit.slots() }.unaliased(env);
        if !matches!(meant.kind(), TypeKind::Vector { .. } | TypeKind::Function { .. }) {
            return ty;
        }
        let slots = slots.to_vec();
        self.in_own_slots(meant, &slots)
    }

    /// Restates `ty`, which is spelled in the `slots` of another unit.
    fn in_own_slots(&mut self, ty: Type, slots: &[Name]) -> Type {
        Relinker::new(|slot| self.unit.slot_without_mention(slots[slot.index()])).ty(ty)
    }
}

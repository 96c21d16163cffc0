//! Which types have a size, with their names looked through.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Checker;
use crate::formats::llvm::declaration::{Declaration, ScopedType};
use crate::formats::llvm::lexer::{Kind, Lexer, Token, number};
use crate::formats::llvm::names::module_name;
use crate::formats::llvm::types::{COMMON, lanes};
use crate::ir::{Const, Int, Name, Op, Type, TypeKind};
use crate::source::{Env, Target};

const CODE: &str = "unsized-type";

/// No more than this many parts of a type are looked at, so that a long chain of names costs each
/// of its links the same.
const MAX_PARTS: usize = 512;

pub(super) fn is_opaque(ty: ScopedType<'_>, env: &Env<'_>) -> bool {
    let declaration = ty.name().and_then(|name| env.declaration::<Declaration>(name));
    declaration.is_some_and(|declaration| declaration.is_opaque)
}

pub(super) fn definition<'db>(name: Name, env: &Env<'db>) -> Option<ScopedType<'db>> {
    let declaration = env.declaration::<Declaration>(name)?;
    Some(ScopedType { ty: declaration.definition?, slots: &declaration.slots })
}

fn is_compound(ty: Type) -> bool {
    use TypeKind::{Array, Named, Struct, Vector};
    matches!(ty.kind(), Array { .. } | Named(_) | Struct { .. } | Vector { .. })
}

/// Whether `test` holds for `ty`, or for any name, aggregate or vector that it holds by value.
fn holds_any<'db>(
    ty: ScopedType<'db>,
    env: &Env<'db>,
    test: impl Fn(ScopedType<'db>) -> bool,
) -> bool {
    let (mut pending, mut seen) = (SmallVec::<[_; 8]>::from_elem(ty, 1), FxHashSet::default());
    for _ in 0..MAX_PARTS {
        let Some(part) = pending.pop() else { break };
        match part.ty.kind() {
            _ if test(part) => return true,
            TypeKind::Array { element, .. } => pending.push(part.with(*element)),
            TypeKind::Struct { fields, .. } => {
                let compound = fields.iter().take(MAX_PARTS).filter(|&&field| is_compound(field));
                pending.extend(compound.map(|&field| part.with(field)));
            }
            _ => {
                let name = part.name().filter(|&name| seen.insert(name));
                pending.extend(name.and_then(|name| definition(name, env)));
            }
        }
    }
    false
}

fn is_scalable(ty: Type) -> bool {
    lanes(ty).is_some_and(|(_, is_scalable)| is_scalable)
}

/// A structure may hold scalable vectors only if they are all of one type, and it holds nothing else.
fn lacks_size<'db>(ty: ScopedType<'db>, env: &Env<'db>) -> bool {
    holds_any(ty, env, |part| match part.ty.kind() {
        TypeKind::Struct { fields, .. } => {
            let is_odd =
                |field: &Type| *field != fields[0] && !matches!(field.kind(), TypeKind::Named(_));
            fields.iter().any(|&field| is_scalable(field)) && fields.iter().any(is_odd)
        }
        _ => is_opaque(part, env),
    })
}

impl Checker<'_, '_> {
    #[inline]
    pub(super) fn check_size(&mut self, op: Op, ty: Option<Type>) {
        if let Some(ty) = ty.filter(|&ty| is_compound(ty)) {
            self.check_compound_size(op, ty);
        }
    }

    fn check_compound_size(&mut self, op: Op, ty: Type) {
        if self.sized_types.contains(&ty) || !lacks_size(self.scoped(ty), self.env) {
            self.sized_types.insert(ty);
        } else {
            let message = format!("`{}` has no size", self.scoped(ty).describe());
            self.error(self.span_of(op), CODE, message);
        }
    }

    /// The parser lets a name pass as the type of an operand, since it may be an alias of a number.
    #[inline]
    pub(super) fn check_arithmetic(&mut self, op: Op, ty: Type) {
        if matches!(ty.kind(), TypeKind::Named(_))
            && let TypeKind::Struct { .. } | TypeKind::Array { .. } =
                self.scoped(ty).resolved(self.env).ty.kind()
        {
            let message = format!("`{}` cannot take an aggregate", self.body.shape(op).name());
            self.error(self.span_of(op), "invalid-operand", message);
        }
    }

    pub(super) fn check_variable_type(&mut self, variable: Op) {
        let Some(ty) = self.body.shape(variable).parts().element else { return };
        let is_string =
            matches!(ty.kind(), TypeKind::Array { element, .. } if !is_compound(*element));
        if is_string || !is_compound(ty) {
            return;
        }
        let (has_value, env) = (self.body.operands(variable).len() > 0, self.env);
        if holds_any(self.scoped(ty), env, |part| {
            is_scalable(part.ty) || has_value && is_opaque(part, env)
        }) {
            let message = format!("`{}` has no fixed size", self.scoped(ty).describe());
            self.error(self.own_span(), CODE, message);
        }
    }

    pub(super) fn check_recursion(&mut self) {
        let Some(name) = self.env.own_name() else { return };
        let holds_itself = |ty| holds_any(ty, self.env, |part| part.name() == Some(name));
        if definition(name, self.env).is_some_and(holds_itself) {
            self.error(self.own_span(), "invalid-type", format!("`{name}` holds itself"));
        }
    }

    /// Checks the names in `byval(%T)` and the like, and in constant `getelementptr (%T, ...)`.
    pub(super) fn check_types_in_parentheses(&mut self) {
        let text = self.text;
        let names = self.map.mentions().iter().filter(|it| matches!(it.target, Target::Name(_)));
        let openings = names.filter_map(|name| (name.span.start as usize).checked_sub(1));
        // The spans of a built unit are its host's, and may lie outside the text.
        for opening in openings.filter(|&at| text.get(at..at + 2) == Some(b"(%")) {
            let before = text[..opening].trim_ascii_end();
            let follows = |words: &str| words.split(' ').any(|it| before.ends_with(it.as_bytes()));
            let mut lexer = Lexer::new(text, opening + 1);
            let (name, next) = (lexer.next(), lexer.next().kind);
            if next == Kind::Punct(b')') && follows("byval byref sret inalloca preallocated") {
                self.check_named_type(name, None);
            } else if next == Kind::Punct(b',') && follows("getelementptr inbounds nuw nusw") {
                self.check_named_type(name, Some(lexer));
            }
        }
    }

    /// The lexer for the `operands` of a `getelementptr` stands before its base.
    fn check_named_type(&mut self, token: Token, operands: Option<Lexer<'_>>) {
        let name = module_name(&self.text[token.start..token.end]);
        let Some(declaration) = self.env.declaration::<Declaration>(name) else { return };
        if declaration.is_opaque {
            return self.error(token.span(), CODE, format!("`{name}` has no size"));
        }
        let (Some(ty), Some(lexer)) = (definition(name, self.env), operands) else { return };
        let indices = literal_indices(lexer);
        let indices = indices.iter().skip(1).map(|(ty, index)| (*ty, Some(index)));
        if let Some(fault) = ty.index_fault(indices, Some(self.env)) {
            self.error(token.span(), "invalid-index", format!("`getelementptr` {fault}"));
        }
    }
}

/// The leading indices that are plain numbers, if the base that `lexer` stands before is a name.
fn literal_indices(mut lexer: Lexer<'_>) -> SmallVec<[(Type, Const); 4]> {
    let mut next = || {
        let [ty, value, end] = [(); 3].map(|()| lexer.next());
        matches!(end.kind, Kind::Punct(b',' | b')'))
            .then(|| (lexer.text(ty), lexer.text(value), end.kind))
    };
    let (mut indices, mut last) = (SmallVec::new(), next());
    while last.is_some_and(|(.., end)| end == Kind::Punct(b',')) {
        last = next();
        let index = last.and_then(|(ty, value, _)| {
            let width = number(ty.strip_prefix(b"i")?).filter(|width| (1..=64).contains(width))?;
            Some((COMMON.int(width), Const::Int(Int::new(width, number(value)?.into()))))
        });
        let Some(index) = index else { break };
        indices.push(index);
    }
    indices
}

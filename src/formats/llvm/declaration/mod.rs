//! What one unit of a module may know of another, and what attributes and metadata mean.

pub(super) mod attachments;
pub(super) mod attributes;
pub(super) mod data_layout;
pub(super) mod effects;
pub(super) mod fields;
pub(super) mod intrinsics;
pub(super) mod marks;
pub(super) mod nodes;
pub(super) mod symbol;

use self::data_layout::{NamedSpaces, Sizes};
use self::marks::Linking;
use self::nodes::Nodes;
use self::symbol::Symbol;
use super::attribute_kinds::Attributes;
use super::types::MAX_NESTING;
use crate::ir::{Const, Hole, Name, Type, TypeKind};
use crate::source::{Env, Facts, UnitKind};

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Declaration {
    /// What the attributes of a function or a group say, without those of `groups`.
    pub(super) facts: Facts,
    /// The attribute groups of a function.
    pub(super) groups: Vec<Name>,
    /// What a named type stands for, unless it is opaque.
    pub(super) definition: Option<Type>,
    pub(super) is_opaque: bool,
    /// The type of an intrinsic.
    pub(super) signature: Option<Type>,
    /// The names in the slots of `definition` or `signature`.
    pub(super) slots: Vec<Name>,
    /// The function and label of each block whose address the unit takes.
    pub(super) block_addresses: Vec<(Name, String)>,
    pub(super) linking: Linking,
    pub(super) symbol: Option<Symbol>,
    /// Those of a group.
    pub(super) attributes: Attributes,
    pub(super) nodes: Nodes,
    /// Those of the data layout.
    pub(super) named_spaces: NamedSpaces,
    pub(super) sizes: Option<Sizes>,
}

/// Both what `a` says and what `b` says.
fn joined(mut a: Facts, b: Facts) -> Facts {
    a.allowed &= b.allowed;
    a.required |= b.required;
    a.hands_off |= b.hands_off;
    a
}

fn group_facts(group: Name, env: &Env<'_>) -> Facts {
    env.declarations::<Declaration>(group).map(|group| group.facts).fold(Facts::default(), joined)
}

#[inline]
pub(super) fn facts(name: Name, env: &Env<'_>) -> Facts {
    match name.stem().as_bytes() {
        [b'#', ..] => group_facts(name, env),
        // Strings are many, are often renumbered, and have nothing to declare.
        [b'@', b'.', ..] if env.is_of_kind(name, UnitKind::Variable) => Facts::default(),
        [b'@', ..] => {
            let stated = env.declaration::<Declaration>(name).map(|function| {
                let groups = function.groups.iter().map(|&group| group_facts(group, env));
                groups.fold(function.facts, joined)
            });
            let facts = stated.filter(|&facts| facts != Facts::default());
            let facts = facts.or_else(|| effects::of_intrinsic(name)).or(stated);
            facts.map_or_else(Facts::default, |facts| effects::of_function(name, facts))
        }
        _ => Facts::default(),
    }
}

/// A type, with the slot table of the unit that it comes from.
#[derive(Clone, Copy)]
pub(super) struct ScopedType<'a> {
    pub(super) ty: Type,
    pub(super) slots: &'a [Name],
}

/// Names may stand for each other in a ring. A chain of more than this many is taken for one.
const MAX_ALIASES: usize = 64;

impl<'a> ScopedType<'a> {
    /// Another type from the same unit.
    pub(super) fn with(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    /// Its spelling, for a message.
    pub(super) fn describe(self) -> String {
        self.ty.spelling().render(|hole, text| {
            if let Hole::Slot(slot) = hole {
                text.push_str(&self.slots[slot.index()].to_string());
            }
        })
    }

    pub(super) fn name(self) -> Option<Name> {
        match self.ty.kind() {
            TypeKind::Named(slot) => self.slots.get(slot.index()).copied(),
            _ => None,
        }
    }

    fn definition<'e: 'a>(self, env: &Env<'e>) -> Option<Self> {
        let declaration = env.declaration::<Declaration>(self.name()?)?;
        Some(Self { ty: declaration.definition?, slots: &declaration.slots })
    }

    /// The type with names looked through, as far as they are defined.
    pub(super) fn resolved<'e: 'a>(self, env: &Env<'e>) -> Self {
        std::iter::successors(Some(self), |ty| ty.definition(env))
            .take(MAX_ALIASES)
            .last()
            .unwrap_or(self)
    }

    /// The type with the names of anything but structures looked through. Those are mere aliases.
    pub(super) fn unaliased<'e: 'a>(self, env: &Env<'e>) -> Self {
        let alias = |ty: &Self| {
            ty.definition(env).filter(|next| !matches!(next.ty.kind(), TypeKind::Struct { .. }))
        };
        std::iter::successors(Some(self), alias).take(MAX_ALIASES).last().unwrap_or(self)
    }

    /// Whether LLVM reads both as one type, as it does all pointers into one address space.
    pub(super) fn is_same<'e: 'a>(self, other: Self, env: &Env<'e>) -> bool {
        use TypeKind::{Array, Named, Pointer, Struct, Vector};
        let space = |pointer| data_layout::address_space(pointer, env);
        let mut pending = vec![(self, other)];
        // An alias that holds itself has no end.
        for _ in 0..MAX_NESTING * MAX_ALIASES {
            let Some((a, b)) = pending.pop() else { return true };
            let (a, b) = (a.unaliased(env), b.unaliased(env));
            let parts = match (a.ty.kind(), b.ty.kind()) {
                (Named(_), Named(_)) if a.name() == b.name() => continue,
                (Named(_), _) | (_, Named(_)) => return false,
                (Pointer(_), Pointer(_)) if space(a.ty) == space(b.ty) => continue,
                (Array { length: m, element: x }, Array { length: n, element: y }) if m == n => {
                    vec![(x, y)]
                }
                (
                    Vector { length: m, scalable: s, element: x },
                    Vector { length: n, scalable: t, element: y },
                ) if (m, s) == (n, t) => {
                    vec![(x, y)]
                }
                (Struct { fields: x, packed: p }, Struct { fields: y, packed: q })
                    if (x.len(), p) == (y.len(), q) =>
                {
                    x.iter().zip(y).collect()
                }
                _ if a.ty == b.ty => continue,
                _ => return false,
            };
            pending.extend(parts.into_iter().map(|(&x, &y)| (a.with(x), b.with(y))));
        }
        false
    }

    /// What is wrong with stepping into the type by the `indices` of a `getelementptr` that follow
    /// its first. Without `env`, all is right from the first name on.
    #[inline]
    pub(super) fn index_fault<'c, 'e: 'a>(
        mut self,
        indices: impl Iterator<Item = (Type, Option<&'c Const>)>,
        env: Option<&Env<'e>>,
    ) -> Option<&'static str> {
        for (ty, index) in indices {
            self = env.map_or(self, |env| self.resolved(env));
            self.ty = match self.ty.kind() {
                TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => *element,
                // A vector of indices, or a type that is undefined and reported as such.
                _ if ty.int_width().is_none() => return None,
                TypeKind::Named(_) => return None,
                TypeKind::Struct { fields, .. } => {
                    let number = index.and_then(Const::as_int).filter(|int| int.width() == 32);
                    match number.and_then(|int| fields.get(int.to_u128()? as usize)) {
                        Some(field) => *field,
                        None => {
                            return Some(
                                "needs an `i32` constant that names a field of the structure",
                            );
                        }
                    }
                }
                _ => return Some("has more indices than its type has levels"),
            };
        }
        None
    }
}

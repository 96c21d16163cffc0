//! Everything about an op but its operands, successors and regions.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, OnceLock};

use crate::ir::intern::{Interner, identity_by_address};
use crate::ir::{Atom, Effects, OpKind, Piece, Role, Slot, Template, Traits, Type};

/// A named piece of an op that is not an operand. A flag has an empty value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// The name.
    pub name: Atom,
    /// The value, as its format spells it.
    pub value: Template,
}

/// A [`Shape`] that is being put together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ShapeBuilder {
    /// The kind of op.
    #[doc(hidden)]
    pub kind: OpKind,
    /// The role of this instance.
    #[doc(hidden)]
    pub role: Role,
    /// The effects of this instance.
    #[doc(hidden)]
    pub effects: Effects,
    /// The effects that a call has whatever its callee and its [`Self::effect_slots`] say.
    #[doc(hidden)]
    pub required: Effects,
    /// The traits of this instance.
    #[doc(hidden)]
    pub traits: Traits,
    /// The types of the results.
    #[doc(hidden)]
    pub results: Vec<Type>,
    /// The types that the source states for the first operands. The verifier compares them.
    #[doc(hidden)]
    pub operands: Vec<Type>,
    /// The type of the memory that the op reserves, defines or steps through, if it names one.
    #[doc(hidden)]
    pub element: Option<Type>,
    /// Attributes that are part of the op's meaning.
    #[doc(hidden)]
    pub attributes: Vec<Attribute>,
    /// Flags and metadata that may be dropped, such as `nsw`.
    #[doc(hidden)]
    pub hints: Vec<Attribute>,
    /// Slots whose facts limit the op's effects, such as the attribute groups of a call.
    #[doc(hidden)]
    pub effect_slots: Vec<Slot>,
    /// How the format prints the op. It must not depend on the hints.
    #[doc(hidden)]
    pub syntax: Template,
}

impl ShapeBuilder {
    /// Adds a result.
    pub fn result(mut self, ty: Type) -> Self {
        self.results.push(ty);
        self
    }

    /// Adds an attribute.
    pub fn attribute(mut self, name: &str, value: impl Into<Template>) -> Self {
        self.attributes.push(Attribute { name: Atom::new(name), value: value.into() });
        self
    }

    /// Interns the shape.
    pub fn finish(self) -> Shape {
        Shape(SHAPES.intern(ShapeData {
            features: Features::of(&self),
            can_fold: self.can_fold(),
            certain_effects: self.certain_effects(),
            parts: self,
            bare: OnceLock::new(),
            pieces: OnceLock::new(),
            slots: OnceLock::new(),
        }))
    }

    fn certain_effects(&self) -> Option<Effects> {
        let may_differ = self.traits.intersects(Traits::RECURSIVE_EFFECTS | Traits::SEALED);
        (!may_differ && self.role != Role::Call).then_some(self.effects)
    }

    fn can_fold(&self) -> bool {
        let has_rule = matches!(
            self.role,
            Role::Constant
                | Role::Int(_)
                | Role::Float(_)
                | Role::IntCompare(_)
                | Role::FloatCompare(_)
                | Role::Cast(_)
                | Role::Select
                | Role::Freeze
                | Role::Offset
        );
        (has_rule || self.kind.folder().is_some())
            && self.results.len() == 1
            && !self.traits.contains(Traits::SEALED)
    }
}

/// The traits of some shapes, and more that a body notes of them so that a search need not start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Features(u32);

impl Features {
    pub(crate) const CONSTANT: Self = Self(1 << u16::BITS);
    pub(crate) const NO_SYNTAX: Self = Self(2 << u16::BITS);

    fn of(parts: &ShapeBuilder) -> Self {
        let bit = |feature: Self, is_there: bool| if is_there { feature.0 } else { 0 };
        Self(
            Self::from(parts.traits).0
                | bit(Self::CONSTANT, parts.role == Role::Constant)
                | bit(Self::NO_SYNTAX, parts.syntax.as_str().is_empty()),
        )
    }

    #[inline]
    pub(crate) fn add(&mut self, shape: Shape) {
        self.0 |= shape.0.features.0;
    }

    #[inline]
    pub(crate) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl From<Traits> for Features {
    #[inline]
    fn from(traits: Traits) -> Self {
        Self(traits.bits().into())
    }
}

struct ShapeData {
    parts: ShapeBuilder,
    features: Features,
    can_fold: bool,
    certain_effects: Option<Effects>,
    /// Remembers [`Shape::without_hints`].
    bare: OnceLock<Shape>,
    /// Remembers [`Shape::pieces`].
    pieces: OnceLock<Vec<Piece<'static>>>,
    /// Remembers [`Shape::slots`].
    slots: OnceLock<Box<[Slot]>>,
}

impl PartialEq for ShapeData {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl Eq for ShapeData {}

impl Hash for ShapeData {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts.hash(state);
    }
}

/// The interned part of an op. Most ops differ only in their operands, so a module has few shapes.
#[derive(Clone, Copy)]
pub struct Shape(&'static ShapeData);

identity_by_address!(Shape);

static SHAPES: LazyLock<Interner<ShapeData>> = LazyLock::new(Interner::new);

impl Shape {
    /// Starts a shape with the role, effects and traits of `kind`.
    pub fn builder(kind: OpKind) -> ShapeBuilder {
        ShapeBuilder {
            kind,
            role: kind.role(),
            effects: kind.effects(),
            required: Effects::empty(),
            traits: kind.traits(),
            results: Vec::new(),
            operands: Vec::new(),
            element: None,
            attributes: Vec::new(),
            hints: Vec::new(),
            effect_slots: Vec::new(),
            syntax: Template::default(),
        }
    }

    /// All that the shape holds. Clone it to start a similar one.
    #[inline]
    #[doc(hidden)]
    pub fn parts(self) -> &'static ShapeBuilder {
        &self.0.parts
    }

    /// The pieces of the syntax, which are found once for all ops of the shape.
    #[inline]
    #[doc(hidden)]
    pub fn pieces(self) -> &'static [Piece<'static>] {
        self.0.pieces.get_or_init(|| self.parts().syntax.pieces().collect())
    }

    /// The slots in its types, attributes, hints and syntax, each as often as it stands there.
    #[inline]
    pub(crate) fn slots(self) -> &'static [Slot] {
        self.0.slots.get_or_init(|| {
            let parts = self.parts();
            let types = parts.results.iter().chain(&parts.operands).map(|ty| ty.spelling());
            let attributes = parts.attributes.iter().chain(&parts.hints).map(|found| &found.value);
            types.chain(attributes).chain([&parts.syntax]).flat_map(Template::slots).collect()
        })
    }

    /// The name of the op's kind.
    pub fn name(self) -> &'static str {
        self.parts().kind.name()
    }

    /// The op's kind.
    pub fn kind(self) -> OpKind {
        self.parts().kind
    }

    /// The types of the op's results.
    pub fn results(self) -> impl ExactSizeIterator<Item = Type> {
        self.parts().results.iter().copied()
    }

    /// The attributes that are part of the op's meaning.
    pub fn attributes(self) -> impl ExactSizeIterator<Item = &'static Attribute> {
        self.parts().attributes.iter()
    }

    /// The flags and metadata that may be dropped, such as `nsw`.
    pub fn hints(self) -> impl ExactSizeIterator<Item = &'static Attribute> {
        self.parts().hints.iter()
    }

    /// The type of the memory that the op reserves, defines or steps through, if it names one.
    pub fn element(self) -> Option<Type> {
        self.parts().element
    }

    /// What the op may do, for all that its shape says. Those of a call or of an op with regions are
    /// known better to [`Version::effects`](crate::source::Version::effects).
    #[inline]
    pub fn effects(self) -> Effects {
        self.parts().effects
    }

    /// The [effects](Self::effects), unless they depend on more than the shape.
    #[inline]
    pub(crate) fn certain_effects(self) -> Option<Effects> {
        self.0.certain_effects
    }

    /// The part that the op plays.
    #[inline]
    pub fn role(self) -> Role {
        self.parts().role
    }

    /// Whether the op has any of `traits`.
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.parts().traits.intersects(traits)
    }

    #[inline]
    pub(crate) fn can_fold(self) -> bool {
        self.0.can_fold
    }

    /// The value of the attribute `name`.
    pub fn attribute(self, name: &str) -> Option<&'static Template> {
        let found = self.parts().attributes.iter().find(|known| known.name.as_str() == name);
        found.map(|attribute| &attribute.value)
    }

    /// The shape with no hint. Ops that agree in this and in their operands compute the same.
    #[inline]
    pub fn without_hints(self) -> Self {
        if self.parts().hints.is_empty() {
            return self;
        }
        *self.0.bare.get_or_init(|| self.with_hints(|_| false))
    }

    /// The shape with only the hints that `other` has too, for an op that stands in for both.
    pub fn with_common_hints(self, other: Self) -> Self {
        self.with_hints(|hint| other.parts().hints.contains(hint))
    }

    /// The shape with only the hints that `keep` accepts.
    pub fn with_hints(self, keep: impl Fn(&Attribute) -> bool) -> Self {
        if self.parts().hints.iter().all(&keep) {
            return self;
        }
        let mut parts = self.parts().clone();
        parts.hints.retain(keep);
        parts.finish()
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{:?}`", self.name(), self.parts().syntax)
    }
}

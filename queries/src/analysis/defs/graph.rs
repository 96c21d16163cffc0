//! The arena of Defs, whose constructor normalises and then interns.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::dialect::{can_fold, fold};
use crate::ir::{
    Block, Body, Const, FoldInput, Folded, Region, Shape, Traits, Type, Value, ValueDef,
};

/// A node of a [`DefGraph`]. Defs are ordered by creation, and each follows its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Def(Value);

impl Def {
    /// The variable that stands for `value`, or its constant if it is a constant operand.
    #[inline]
    pub fn of(value: Value) -> Self {
        Self(value)
    }

    /// Its index, for tables kept beside the graph.
    #[inline]
    pub fn index(self) -> usize {
        self.0.index()
    }

    #[inline]
    pub(super) fn at(index: usize) -> Self {
        Self(Value::new(index))
    }
}

/// What a [`Def`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DefKind<'a> {
    /// A value of the body, taken as it is. Its binder is the block that defines it.
    Var(Value),
    /// A block. It has an identity of its own, and every cycle passes through one.
    Mutable(Block),
    /// A constant.
    Const(&'a Const),
    /// A pure op, identified by its shape and [operands](DefGraph::operands).
    Immutable(Shape),
    /// A sentinel that an analysis made up.
    Proxy,
}

/// What [`DefGraph::build`] made of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Normal {
    /// It folded to this simpler Def.
    Reduced(Def),
    /// It is this immutable.
    Interned(Def),
}

impl Normal {
    /// The Def, either way.
    #[inline]
    pub fn def(self) -> Def {
        let (Self::Reduced(def) | Self::Interned(def)) = self;
        def
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Key {
    scope: Region,
    shape: Shape,
    operands: SmallVec<[Value; 4]>,
}

/// The Defs of one body: a variable for each value, a mutable for each block, and what is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefGraph {
    /// Each Def is a value here, and each immutable a detached op, so that folders apply unchanged.
    arena: Body,
    value_count: usize,
    block_count: usize,
    /// The scope of each op of the arena.
    scopes: Vec<Region>,
    interned: FxHashMap<Key, Normal>,
}

impl DefGraph {
    /// The variables, constants and mutables of `body`.
    pub fn new(body: &Body) -> Self {
        let mut arena = Body::new();
        arena.reserve(body.all_ops().len());
        for value in body.all_values() {
            let is_placed = match body.def(value) {
                ValueDef::Const(constant) => {
                    arena.constant(body.ty(value), constant.clone()) == value
                }
                _ => false,
            };
            if !is_placed {
                arena.placeholder(body.ty(value));
            }
        }
        let (value_count, block_count) = (body.all_values().len(), body.all_blocks().len());
        for _ in 0..block_count {
            arena.placeholder(Type::unknown());
        }
        let mut graph = Self {
            arena,
            value_count,
            block_count,
            scopes: Vec::new(),
            interned: Default::default(),
        };
        graph.interned.reserve(body.all_ops().len() / 2);
        graph
    }

    /// One more than the highest index of a Def.
    #[inline]
    #[doc(hidden)]
    pub fn count(&self) -> usize {
        self.arena.all_values().len()
    }

    /// The mutable of `block`.
    #[inline]
    pub fn mutable(&self, block: Block) -> Def {
        Def::at(self.value_count + block.index())
    }

    /// What `def` is.
    #[inline]
    pub fn kind(&self, def: Def) -> DefKind<'_> {
        match self.arena.def(def.0) {
            ValueDef::Const(constant) => DefKind::Const(constant),
            ValueDef::Result(op) => DefKind::Immutable(self.arena.shape(op)),
            _ => match def.index().checked_sub(self.value_count) {
                None => DefKind::Var(def.0),
                Some(block) if block < self.block_count => DefKind::Mutable(Block::new(block)),
                Some(_) => DefKind::Proxy,
            },
        }
    }

    /// The constant that `def` is.
    #[inline]
    pub fn as_const(&self, def: Def) -> Option<&Const> {
        match self.arena.def(def.0) {
            ValueDef::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// The type of `def`; [unknown](Type::unknown) for a mutable.
    pub fn ty(&self, def: Def) -> Type {
        self.arena.ty(def.0)
    }

    /// The operands of an immutable. Other Defs have none.
    pub fn operands(&self, def: Def) -> impl Iterator<Item = Def> {
        self.arena.producer(def.0).into_iter().flat_map(|op| self.arena.operands(op)).map(Def)
    }

    /// The region that an immutable must stay within.
    pub fn scope(&self, def: Def) -> Option<Region> {
        Some(self.scopes[self.arena.producer(def.0)?.index()])
    }

    /// The Def of a constant.
    pub fn constant(&mut self, ty: Type, constant: Const) -> Def {
        Def(self.arena.constant(ty, constant))
    }

    /// A new sentinel, unequal to every other Def.
    pub fn proxy(&mut self, ty: Type) -> Def {
        Def(self.arena.placeholder(ty))
    }

    /// The Def of an op within `scope`. It is folded if it can be, and equal ops give one Def.
    ///
    /// # Panics
    /// Unless the shape has exactly one result.
    pub fn build(
        &mut self,
        scope: Region,
        shape: Shape,
        operands: impl IntoIterator<Item = Def>,
    ) -> Normal {
        let mut operands: SmallVec<[Value; 4]> = operands.into_iter().map(|def| def.0).collect();
        if operands.len() == 2 && (shape.role().is_commutative() || shape.has(Traits::COMMUTATIVE))
        {
            // Constants go last, where folders look for them.
            operands.sort_by_key(|&value| (self.arena.as_const(value).is_some(), value));
        }
        let Self { arena, scopes, interned, .. } = self;
        *interned.entry(Key { scope, shape, operands }).or_insert_with_key(|key| {
            scopes.push(scope);
            normalise(arena, shape, &key.operands)
        })
    }
}

fn normalise(arena: &mut Body, shape: Shape, operands: &[Value]) -> Normal {
    let op = arena.create_op(shape, operands);
    let result = arena.result(op).expect("an immutable has one result");
    let folded = can_fold(shape).then(|| {
        let known: SmallVec<[_; 4]> = operands.iter().map(|&value| arena.as_const(value)).collect();
        fold(FoldInput::new(arena, op, &known))
    });
    match folded.flatten() {
        Some(Folded::Value(same)) => Normal::Reduced(Def(same)),
        Some(Folded::Const(constant)) => {
            Normal::Reduced(Def(arena.constant(arena.ty(result), constant)))
        }
        None => Normal::Interned(Def(result)),
    }
}

//! What makes two ops compute the same.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use crate::ir::{
    Atom, Block, Body, Effects, Op, Predicate, Region, Role, Shape, Traits, Type, TypeKind, Value,
};

/// A state of memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Generation(NonZeroU32);

impl Generation {
    /// For results that do not depend on memory.
    pub(super) const ANY: Self = Self(NonZeroU32::MIN);

    /// As `op` left it.
    #[inline(always)]
    pub(super) fn after(op: Op) -> Self {
        Self(Self::ANY.0 | op.as_u32() << 3 | 2)
    }

    /// As it is on entering `block`, where several states meet.
    #[inline(always)]
    pub(super) fn entering(block: Block) -> Self {
        Self(Self::ANY.0 | block.as_u32() << 3 | 4)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Context {
    pub(super) memory: Generation,
    /// The outermost region whose values may be used here.
    pub(super) horizon: Region,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Shape(Shape),
    /// A comparison, whose predicate changes when its operands are put in order.
    IntCompare(Predicate, Type),
    FloatCompare(Predicate, Type),
    Access(Atom, Type),
}

/// Up to three operands, or else the number that [`Keys`] has for more. Unused places are `MAX`.
type Operands = [u32; 3];

/// Ops with equal keys have equal results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    operation: Operation,
    operands: Operands,
    context: Context,
}

/// Hashes, in three words, the parts that mostly tell keys apart.
impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let memory = self.context.memory.0.get() ^ self.context.horizon.as_u32().rotate_left(16);
        let [first, second, third] = self.operands.map(u64::from);
        state.write_u64(first << 32 | second);
        state.write_u64(third << 32 | u64::from(memory));
        match self.operation {
            Operation::Shape(shape) => shape.hash(state),
            Operation::IntCompare(_, ty)
            | Operation::FloatCompare(_, ty)
            | Operation::Access(_, ty) => ty.hash(state),
        }
    }
}

/// Whether an op is a store, or has results that may be reused.
#[inline(always)]
pub(super) fn may_have_key(shape: Shape, effects: Effects) -> bool {
    shape.results().len() > 0 && effects.is_repeatable() && !shape.has(Traits::TERMINATOR)
        || matches!(shape.role(), Role::Store { .. })
}

/// Makes keys that can be compared with each other.
#[derive(Default)]
pub(super) struct Keys {
    /// A number for each long list of operands.
    lists: FxHashMap<Vec<Value>, u32>,
}

impl Keys {
    /// The key of an `op` that [may have one](may_have_key). That of a store is the key of the load that it answers.
    #[inline(always)]
    pub(super) fn of(
        &mut self,
        body: &Body,
        op: Op,
        effects: Effects,
        context: Context,
    ) -> Option<Key> {
        let shape = body.shape(op);
        if let Role::Store { addressing, value } = shape.role() {
            let operation = Operation::Access(addressing, body.ty(body.operand(op, value.into())));
            let address =
                body.operands(op).enumerate().filter(|&(index, _)| index != usize::from(value));
            let operands = self.pack(address.map(|(_, value)| value), body.operands(op).len() - 1);
            return Some(Key { operation, operands, context });
        }
        let ty = shape.results().next().filter(|ty| !matches!(ty.kind(), TypeKind::Token))?;
        let count = body.operands(op).len();
        let mut operands = self.pack(body.operands(op), count);
        let is_reversed = count == 2 && operands[0] > operands[1];
        let oriented =
            |predicate: Predicate| if is_reversed { predicate.swapped() } else { predicate };
        let (operation, commutes) = match shape.role() {
            Role::Load { addressing } => (Operation::Access(addressing, ty), false),
            Role::IntCompare(predicate) => (Operation::IntCompare(oriented(predicate), ty), true),
            Role::FloatCompare(predicate) => {
                (Operation::FloatCompare(oriented(predicate), ty), true)
            }
            role => (
                Operation::Shape(shape.without_hints()),
                role.is_commutative() || shape.has(Traits::COMMUTATIVE),
            ),
        };
        if is_reversed && commutes {
            operands.swap(0, 1);
        }
        let memory = if effects.contains(Effects::READ) { context.memory } else { Generation::ANY };
        Some(Key { operation, operands, context: Context { memory, ..context } })
    }

    #[inline(always)]
    fn pack(&mut self, mut values: impl Iterator<Item = Value>, count: usize) -> Operands {
        if count > 3 {
            return [u32::MAX, self.number_of(values.collect()), u32::MAX];
        }
        let mut next = || values.next().map_or(u32::MAX, Value::as_u32);
        [next(), next(), next()]
    }

    #[inline(never)]
    fn number_of(&mut self, list: Vec<Value>) -> u32 {
        let next = self.lists.len() as u32;
        *self.lists.entry(list).or_insert(next)
    }
}

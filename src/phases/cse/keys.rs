//! What makes two ops compute the same.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::ir::{
    Atom, Block, Body, Effects, Op, Predicate, Region, Role, Shape, Traits, Type, TypeKind, Value,
};

/// A state of memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Generation {
    /// For results that do not depend on memory.
    Any,
    /// As this op left it.
    After(Op),
    /// As it is on entering this block, where several states meet.
    Entering(Block),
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
        let memory = match self.context.memory {
            Generation::Any => self.context.horizon.as_u32(),
            Generation::After(op) => op.as_u32(),
            Generation::Entering(block) => !block.as_u32(),
        };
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

/// Makes keys that can be compared with each other.
#[derive(Default)]
pub(super) struct Keys {
    /// A number for each long list of operands.
    lists: FxHashMap<Vec<Value>, u32>,
}

impl Keys {
    /// The key of `op`, if it may be reused. That of a store is the key of the load that it answers.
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
        let ty = shape.results().next()?;
        if !effects.is_repeatable()
            || shape.has(Traits::TERMINATOR)
            || matches!(ty.kind(), TypeKind::Token)
        {
            return None;
        }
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
        let memory = if effects.contains(Effects::READ) { context.memory } else { Generation::Any };
        Some(Key { operation, operands, context: Context { memory, ..context } })
    }

    #[inline(always)]
    fn pack(&mut self, values: impl Iterator<Item = Value>, count: usize) -> Operands {
        let mut packed = [u32::MAX; 3];
        if count <= packed.len() {
            packed.iter_mut().zip(values).for_each(|(place, value)| *place = value.as_u32());
        } else {
            let next = self.lists.len() as u32;
            packed[1] = *self.lists.entry(values.collect()).or_insert(next);
        }
        packed
    }
}

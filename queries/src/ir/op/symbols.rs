//! Functions, and the ops that call or access symbols.

use crate::ir::{Block, Body, Const, Op, Region, Role, Shape, Slot, Traits, Value};

impl Body {
    /// The body of the function that the unit defines, if it holds that and nothing else.
    pub fn function(&self) -> Option<Region> {
        let op = self.first_op(self.top()).filter(|&op| self.next_op(op).is_none())?;
        let is_function = self.role(op) == Role::Function && !self.shape(op).has(Traits::SEALED);
        match self.regions(op) {
            &[region] if is_function => self.entry(region).map(|_| region),
            _ => None,
        }
    }

    /// Ends `block` in a `jump` to `target` that passes `arguments` and has the location of `like`.
    pub fn append_jump(
        &mut self,
        block: Block,
        jump: Shape,
        like: Op,
        target: Block,
        arguments: &[Value],
    ) -> Op {
        let op = self.create_op(jump, &[]);
        self.set_op_origin(op, self.op_origin(like));
        self.add_edge(op, target, arguments);
        self.append_op(block, op);
        op
    }

    /// The slot of the symbol whose address `value` is.
    #[inline]
    pub fn as_symbol(&self, value: Value) -> Option<Slot> {
        match self.as_const(value)? {
            Const::Slot(slot) => Some(*slot),
            _ => None,
        }
    }

    /// The slot of the symbol that `op` calls directly.
    #[inline(always)]
    pub fn callee(&self, op: Op) -> Option<Slot> {
        let shape = self.shape(op);
        if !matches!(shape.role(), Role::Call) || shape.has(Traits::SEALED) {
            return None;
        }
        self.as_symbol(self.operands(op).next()?)
    }

    /// The address from which a load, a store or a [`Role::Offset`] starts.
    #[inline]
    pub fn base_address(&self, op: Op) -> Option<Value> {
        let position = match self.role(op) {
            _ if self.shape(op).has(Traits::SEALED) => return None,
            Role::Load { .. } | Role::Offset => 0,
            Role::Store { value, .. } => usize::from(value == 0),
            _ => return None,
        };
        self.operands(op).nth(position)
    }

    /// The value that `op` writes, if it is a store.
    #[inline]
    pub fn stored_value(&self, op: Op) -> Option<Value> {
        let Role::Store { value, .. } = self.role(op) else { return None };
        self.operands(op).nth(value.into())
    }

    /// The slot of the symbol that is the whole address of the plain load or store `op`.
    #[inline]
    pub fn accessed_symbol(&self, op: Op) -> Option<Slot> {
        let position = match (self.role(op), self.operands(op).len()) {
            _ if self.shape(op).has(Traits::SEALED) => return None,
            (Role::Load { .. }, 1) => 0,
            (Role::Store { value, .. }, 2) => usize::from(value == 0),
            _ => return None,
        };
        self.as_symbol(self.operand(op, position))
    }
}

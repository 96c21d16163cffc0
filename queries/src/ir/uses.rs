//! Which ops use each value. A body keeps no use lists, so this is built when needed.

use super::{Body, Op, Value};

/// The users of every value of a compact body.
#[derive(Clone, Debug)]
pub struct Uses {
    /// Where each value's users start in `users`, and where the last ends.
    starts: Vec<u32>,
    users: Vec<Op>,
}

impl Uses {
    /// Collects the uses in `body`, as operands and as arguments of edges.
    pub fn new(body: &Body) -> Self {
        let mut starts = vec![0; body.all_values().len() + 1];
        for op in body.all_ops() {
            body.inputs(op).for_each(|value| starts[value.index()] += 1);
        }
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut users = vec![Op::new(0); end as usize];
        for op in body.all_ops().rev() {
            body.inputs(op).for_each(|value| {
                starts[value.index()] -= 1;
                users[starts[value.index()] as usize] = op;
            });
        }
        Self { starts, users }
    }

    /// The ops that use `value`, in order, once for each use.
    #[inline]
    pub fn of(&self, value: Value) -> &[Op] {
        &self.users[self.starts[value.index()] as usize..self.starts[value.index() + 1] as usize]
    }
}

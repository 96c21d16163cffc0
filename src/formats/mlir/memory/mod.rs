//! The sizes and offsets of memrefs, and of what the `llvm` dialect reserves and accesses.

mod llvm;
mod memrefs;
mod sizes;

use self::sizes::Target;
use crate::ir::{Body, Op};
use crate::source::{Displacement, MemoryLayout, Subscript, UnitEnv};

pub(super) fn layouts<'db>() -> Vec<&'db dyn MemoryLayout> {
    Target::ALL.iter().map(|target| target as _).collect()
}

fn is_llvm(body: &Body, op: Op) -> bool {
    body.shape(op).name().starts_with("llvm.")
}

/// A memref is measured in elements, which is the same on any target.
impl MemoryLayout for Target {
    fn slot_size(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<u64> {
        match is_llvm(body, op) {
            true => llvm::slot_size(*self, body, op, env),
            false => memrefs::slot_size(body, op),
        }
    }

    fn variable_size(&self, body: &Body, env: &UnitEnv<'_>) -> Option<u64> {
        llvm::variable_size(*self, body, env)
    }

    fn access_size(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<u64> {
        match is_llvm(body, op) {
            true => llvm::access_size(*self, body, op, env),
            false => memrefs::is_element_access(body, op).then_some(1),
        }
    }

    fn subscripts(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Vec<Subscript> {
        memrefs::subscripts(body, op, env).unwrap_or_default()
    }

    fn displacement(&self, body: &Body, op: Op, env: &UnitEnv<'_>) -> Option<Displacement> {
        match is_llvm(body, op) {
            true => llvm::displacement(*self, body, op, env),
            false => memrefs::displacement(body, op),
        }
    }
}

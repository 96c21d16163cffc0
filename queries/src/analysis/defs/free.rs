//! The free variables of blocks and immutables.

use super::dependencies::{Dependencies, node_of};
use super::{Def, Defs, Scoping};
use crate::ir::{Body, Value};
use crate::source::{Db, Version};

/// The free variables of every reachable block and of every immutable that one needs: those that it
/// uses, or that are free in what it mentions, but for its own.
///
/// The sets together can be quadratic in the body's size. A [`Nest`](super::Nest) does without them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FreeVars {
    sets: Vec<Vec<Value>>,
}

#[salsa::tracked]
fn free_vars<'db>(db: &'db dyn Db, version: Version<'db>) -> FreeVars {
    let _span = db.recorder().enter(version.unit(db), "free-vars");
    FreeVars::new(version.body(db), version.defs(db))
}

impl<'db> Version<'db> {
    /// The free variables of the body's [Defs](Version::defs).
    pub fn free_vars(self, db: &'db dyn Db) -> &'db FreeVars {
        free_vars(db, self)
    }
}

impl FreeVars {
    /// Solves for `defs`, which describe `body`.
    pub fn new(body: &Body, defs: &Defs) -> Self {
        let Dependencies { graph, post_order, mut uses } =
            Dependencies::new(body, defs, Scoping::Variables);
        let mut is_live = vec![false; defs.graph().count()];
        post_order.iter().for_each(|&node| is_live[node as usize] = true);
        uses.sort_by_key(|found| found.var);
        let mut sets = vec![Vec::new(); defs.graph().count()];
        let mut stack = Vec::new();
        for found in uses {
            let (Some(var), binder) = (found.var, node_of(defs, found.binder)) else { continue };
            stack.push(found.user);
            while let Some(node) = stack.pop() {
                let set = &mut sets[node as usize];
                if node != binder && is_live[node as usize] && set.last() != Some(&var) {
                    set.push(var);
                    stack.extend(graph.sources(node));
                }
            }
        }
        Self { sets }
    }

    /// The free variables of a mutable or an immutable, in program order.
    pub fn of(&self, def: Def) -> &[Value] {
        &self.sets[def.index()]
    }

    /// Whether a mutable or an immutable has no free variable.
    pub fn is_closed(&self, def: Def) -> bool {
        self.of(def).is_empty()
    }
}

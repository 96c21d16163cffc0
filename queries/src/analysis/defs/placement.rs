//! Where each floating op may go, and where it is best put.

use super::{Def, Defs, Nest};
use crate::ir::{Block, Body, Region};
use crate::source::{Db, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Places {
    early: Block,
    smart: Block,
    late: Block,
}

/// The blocks for each immutable that a reachable block needs. Other Defs have none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    places: Vec<Option<Places>>,
}

#[salsa::tracked]
fn placement<'db>(db: &'db dyn Db, version: Version<'db>) -> Placement {
    let _span = db.recorder().enter(version.unit(db), "placement");
    Placement::new(version.body(db), version.defs(db), version.nest(db))
}

impl<'db> Version<'db> {
    /// The places of the body's immutables in its [nest](Version::nest).
    pub fn placement(self, db: &'db dyn Db) -> &'db Placement {
        placement(db, self)
    }
}

impl Placement {
    fn new(body: &Body, defs: &Defs, nest: &Nest) -> Self {
        let mut demands = Demands { body, defs, nest, found: vec![None; defs.graph().count()] };
        for block in nest.blocks() {
            for op in defs.anchors(body, block) {
                body.inputs(op).for_each(|value| demands.add(defs.of(value), block, block));
            }
        }
        let mut places = vec![None; defs.graph().count()];
        for (def, _) in defs.immutables().rev() {
            let (Some(early), Some(demand)) = (nest.binder(def), demands.found[def.index()]) else {
                continue;
            };
            let smart = nest.leave_loops(demand.needed, nest.loop_depth(early));
            places[def.index()] = Some(Places { early, smart, late: demand.late });
            defs.graph().operands(def).for_each(|operand| demands.add(operand, demand.late, smart));
        }
        Self { places }
    }

    /// The first block in which the immutable can be computed: the deepest binder of its variables.
    pub fn early(&self, def: Def) -> Option<Block> {
        Some(self.places[def.index()]?.early)
    }

    /// The last: the [lca](Nest::lca) of the late places of its users.
    pub fn late(&self, def: Def) -> Option<Block> {
        Some(self.places[def.index()]?.late)
    }

    /// The last block of least loop depth on the way up from late to early that still precedes the
    /// smart places of its users.
    #[inline]
    pub fn smart(&self, def: Def) -> Option<Block> {
        Some(self.places[def.index()]?.smart)
    }
}

#[derive(Clone, Copy)]
struct Demand {
    /// The lca of the users' late places.
    late: Block,
    /// The lca of their smart places.
    needed: Block,
}

struct Demands<'a> {
    body: &'a Body,
    defs: &'a Defs,
    nest: &'a Nest,
    found: Vec<Option<Demand>>,
}

impl Demands<'_> {
    #[inline]
    fn add(&mut self, def: Def, late: Block, needed: Block) {
        let Some(scope) = self.defs.graph().scope(def) else { return };
        let (late, needed) = (self.within(scope, late), self.within(scope, needed));
        self.found[def.index()] = Some(match self.found[def.index()] {
            Some(known) => Demand {
                late: self.nest.lca(known.late, late),
                needed: self.nest.lca(known.needed, needed),
            },
            None => Demand { late, needed },
        });
    }

    /// The block itself, or the nearest one around it that an op of `scope` may move to.
    fn within(&self, scope: Region, block: Block) -> Block {
        let is_open = |&block: &Block| {
            self.body.region_of(block).is_some_and(|region| self.defs.scopes[region] == scope)
        };
        let mut around =
            std::iter::successors(Some(block), |&block| self.body.enclosing_block(block));
        around.find(is_open).unwrap_or(block)
    }
}

//! What ops of guessed structure put out of a phase's reach.

use crate::ir::{Block, Body, Region, Table, Traits, Value};

/// The parts of a compact body that belong to, hold or feed a [sealed](Traits::SEALED) op.
pub(super) struct Sealed {
    covered: Table<Region, bool>,
    holding: Table<Block, bool>,
    touched: Table<Value, bool>,
}

impl Sealed {
    /// `None` if the body has no sealed op.
    pub(super) fn find(body: &Body) -> Option<Self> {
        let is_sealed = |op| body.shape(op).has(Traits::SEALED);
        if !body.has_op_with(Traits::SEALED) {
            return None;
        }
        let mut found = Self {
            covered: Table::new(body.all_regions().len(), false),
            holding: Table::new(body.all_blocks().len(), false),
            touched: Table::new(body.all_values().len(), false),
        };
        // Outer ops come first, so a region is marked before its ops are met.
        for op in body.all_ops() {
            let block = body.block_of(op)?;
            if is_sealed(op) || found.covered[body.region_of(block)?] {
                body.regions(op).iter().for_each(|&region| found.covered[region] = true);
                body.inputs(op)
                    .chain(body.results(op))
                    .for_each(|value| found.touched[value] = true);
                found.holding[block] = true;
            }
        }
        for block in body.all_blocks().rev() {
            let holder = body.region_of(block).and_then(|region| body.parent_op(region));
            if let Some(outer) = holder.and_then(|op| body.block_of(op)) {
                found.holding[outer] |= found.holding[block];
            }
        }
        Some(found)
    }

    pub(super) fn covers(&self, region: Region) -> bool {
        self.covered.get(region) == Some(&true)
    }

    pub(super) fn is_within(&self, block: Block) -> bool {
        self.holding.get(block) == Some(&true)
    }

    pub(super) fn touches(&self, value: Value) -> bool {
        self.touched.get(value) == Some(&true)
    }
}

//! Sparse conditional constant propagation across calls.

use std::sync::Arc;

use crate::ir::Role;
use crate::phase::{
    CallConstants, CallFacts, ConstantFact, Known, ModulePhase, Phase, Rewriter, World,
};

pub(super) struct Ipsccp;

impl Phase for Ipsccp {
    fn name(&self) -> &str {
        "ipsccp"
    }

    fn description(&self) -> &str {
        "Propagates constant arguments, results and read-only globals across calls"
    }

    fn as_module(&self) -> Option<&dyn ModulePhase> {
        Some(self)
    }
}

impl ModulePhase for Ipsccp {
    fn run_module(&self, world: &mut World<'_>) {
        let solved = world.facts(&Arc::new(CallConstants::<false>));
        world.for_each(solved, |unit, solved| {
            solved.entry(**unit).filter(|_| unit.summary().is_rewritable)?;
            let known = solved.known(**unit);
            if known.own.is_some() || known.others.iter().any(|(_, fact)| fact.is_some()) {
                unit.rewrite(known, substitute);
            }
            None::<()>
        });
    }
}

/// Replaces each constant value, and removes the stores that write what a variable holds anyway.
fn substitute(unit: &mut Rewriter<'_>, known: &Known<Option<ConstantFact>>) {
    let (body, facts) = (unit.input(), CallFacts::new(unit, known, ConstantFact::TOP));
    let (constants, importer) = CallConstants::<false>::within(unit, &facts);
    let mut replaced = 0;
    for (value, constant) in constants.iter() {
        if body.defining_block(value) != Some(body.top()) && unit.fold_to_constant(value, constant)
        {
            replaced += 1;
        }
    }
    for op in body.all_ops().filter(|&op| matches!(body.role(op), Role::Store { .. })) {
        if body.accessed_symbol(op).and_then(|slot| facts.exit(slot)?.contents()).is_some()
            && body.region_of_op(op).is_some_and(|region| unit.can_change(region))
        {
            unit.edit().remove_op(op);
        }
    }
    unit.count("replaced", replaced);
    if let Some(importer) = importer.filter(|_| replaced > 0) {
        importer.finish(unit.edit());
    }
}

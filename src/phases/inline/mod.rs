//! Inlining.
//!
//! What to inline is decided bottom-up, from sizes alone. Each function that stays then expands its
//! calls from the top down, so no op is copied on its way through a callee that is about to go.

mod callee;
mod expand;
mod plan;

use std::sync::Arc;

use self::callee::Callee;
use self::expand::Offer;
use self::plan::Plan;
use crate::phase::{Known, ModulePhase, Phase, World};

pub(super) struct Inline {
    threshold: u32,
}

impl Default for Inline {
    fn default() -> Self {
        Self { threshold: 15 }
    }
}

impl Phase for Inline {
    fn name(&self) -> &str {
        "inline"
    }

    fn description(&self) -> &str {
        "Replaces calls of small functions, and the only call of an internal one, by their bodies"
    }

    fn arguments(&self) -> &[(&str, &str)] {
        &[("threshold=N", "Inline functions of fewer than N ops; 15 by default")]
    }

    fn with_argument(&self, argument: &str) -> Result<Arc<dyn Phase>, String> {
        let number = argument.strip_prefix("threshold=").and_then(|number| number.parse().ok());
        let threshold = number.ok_or("it takes `threshold=N`, where N is a whole number")?;
        Ok(Arc::new(Self { threshold }))
    }

    fn as_module(&self) -> Option<&dyn ModulePhase> {
        Some(self)
    }
}

impl ModulePhase for Inline {
    fn run_module(&self, world: &mut World<'_>) {
        let graph = world.graph();
        let plan = Plan::new(&graph, self.threshold);
        let expansions = plan.expansions();

        let mut needed: Vec<_> = expansions.iter().flat_map(|(_, all)| all).map(|c| c.0).collect();
        needed.sort_unstable();
        needed.dedup();
        let questions = needed.iter().map(|&node| (node, Known::<()>::default()));
        let callees = world.ask("callee", questions, |unit, _| Callee::new(unit).map(Arc::new));

        let offer = |(node, name)| {
            let callee = callees[needed.binary_search(&node).ok()?].clone()??;
            Some((name, Offer { callee, is_wanted: plan.is_wanted(node) }))
        };
        let known =
            |callees: Vec<_>| Known::new(None, callees.into_iter().filter_map(offer).collect());
        let callers = expansions.into_iter().map(|(caller, callees)| (caller, known(callees)));
        world.rewrite(callers, |unit, known| expand::expand(unit, &known.others));
    }
}

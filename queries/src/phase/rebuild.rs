//! Phases that copy what the roots reach into a new World.

use std::sync::Arc;

use super::{CallAnalysis, CallFacts, Known, ModulePhase, Phase, Rewriter, World};
use crate::debug::debug_briefly;
use crate::dialect::Conventions;
use crate::graph::Node;
use crate::source::Root;

/// Removes what no root reaches. Returns the other nodes, each with whether an annex reaches it.
fn sweep(world: &mut World<'_>) -> Vec<(Node, bool)> {
    let nodes = (0..).zip(world.graph().reached_by());
    let (garbage, kept): (Vec<_>, Vec<_>) = nodes.partition(|&(_, root)| root == Root::No);
    world.count("removed", garbage.len());
    garbage.into_iter().for_each(|(node, _)| world.remove(node));
    kept.into_iter().map(|(node, root)| (node, root == Root::Annex)).collect()
}

/// The phase `cleanup`, which removes the units that no external and no annex reaches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cleanup;

impl Phase for Cleanup {
    fn name(&self) -> &str {
        "cleanup"
    }

    fn description(&self) -> &str {
        "Removes the functions and globals that nothing visible from outside reaches"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    fn as_module(&self) -> Option<&dyn ModulePhase> {
        Some(self)
    }
}

impl ModulePhase for Cleanup {
    fn run_module(&self, world: &mut World<'_>) {
        sweep(world);
    }
}

/// Where an [`RwPhase`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rebuild {
    /// Whether the unit is an annex, or is reached from one. Those are rewritten first.
    pub is_bootstrapping: bool,
}

type Driver = dyn Fn(&mut World<'_>, &[(Node, bool)]) + Send + Sync;

/// A phase that rebuilds a module: it rewrites what the annexes reach, then what the externals
/// reach, and leaves the rest behind.
pub struct RwPhase {
    name: String,
    description: String,
    driver: Box<Driver>,
}

debug_briefly!(RwPhase { name });

/// The nodes that an annex reaches, or the others.
fn part(nodes: &[(Node, bool)], is_bootstrapping: bool) -> impl Iterator<Item = Node> {
    nodes.iter().filter(move |&&(_, early)| early == is_bootstrapping).map(|&(node, _)| node)
}

impl RwPhase {
    /// A phase that rewrites each reachable unit by `rewrite`.
    pub fn new(
        name: &str,
        rewrite: impl Fn(&mut Rewriter<'_>, Rebuild) + Send + Sync + 'static,
    ) -> Self {
        let rewrite = Arc::new(rewrite);
        Self::driven(name, move |world, nodes| {
            for is_bootstrapping in [true, false] {
                let known = Known::new(is_bootstrapping.then_some(()), Vec::new());
                let rewrite = rewrite.clone();
                let nodes = part(nodes, is_bootstrapping).map(|node| (node, known.clone()));
                world.rewrite(nodes, move |unit, known| {
                    rewrite(unit, Rebuild { is_bootstrapping: known.own.is_some() });
                });
            }
        })
    }

    /// A phase that solves `analysis` first, and gives `rewrite` the facts that concern its unit.
    pub fn with_analysis<A: CallAnalysis>(
        name: &str,
        analysis: A,
        rewrite: impl Fn(&mut Rewriter<'_>, Rebuild, &CallFacts<'_, A::Fact>) + Send + Sync + 'static,
    ) -> Self {
        let (analysis, rewrite) = (Arc::new(analysis), Arc::new(rewrite));
        Self::driven(name, move |world, nodes| {
            let (graph, solution) = (world.graph(), world.solve(&analysis));
            let known = |early| part(nodes, early).map(|node| (node, solution.known(&graph, node)));
            let (analysis, rewrite) = (analysis.clone(), rewrite.clone());
            let late = move |unit: &mut Rewriter<'_>, known: &Known<_>, is_bootstrapping| {
                let facts = CallFacts::new(unit, known, analysis.top());
                rewrite(unit, Rebuild { is_bootstrapping }, &facts);
            };
            let early = late.clone();
            world.rewrite(known(true), move |unit, known| early(unit, known, true));
            world.rewrite(known(false), move |unit, known| late(unit, known, false));
        })
    }

    fn driven(
        name: &str,
        driver: impl Fn(&mut World<'_>, &[(Node, bool)]) + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.to_owned(), description: String::new(), driver: Box::new(driver) }
    }

    /// Gives the phase one line on what it does.
    pub fn describe(self, description: &str) -> Self {
        Self { description: description.to_owned(), ..self }
    }
}

impl Phase for RwPhase {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn as_module(&self) -> Option<&dyn ModulePhase> {
        Some(self)
    }
}

impl ModulePhase for RwPhase {
    fn run_module(&self, world: &mut World<'_>) {
        let nodes = sweep(world);
        (self.driver)(world, &nodes);
    }
}

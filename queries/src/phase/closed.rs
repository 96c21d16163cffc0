//! A phase that visits each reachable unit.

use std::sync::Arc;

use super::{Known, Memoised, ModulePhase, Phase, Rewriter, World};
use crate::debug::debug_briefly;
use crate::graph::Node;
use crate::ir::Name;
use crate::source::{Root, UnitKind};

type Visitor<S> = dyn Fn(&mut Rewriter<'_>, &[(Name, S)]) -> S + Send + Sync;

/// A phase that visits each unit which a root reaches: the closed mutables of a module.
///
/// A visit may rewrite its unit, and returns a summary `S` of it. In [dependency
/// order](Self::in_dependency_order) it is given the summaries of the units that it uses, and runs
/// again only if its body or one of those differs.
pub struct ClosedMutPhase<S = ()> {
    name: String,
    description: String,
    visitor: Arc<Visitor<S>>,
    kind: Option<UnitKind>,
    elides_empty: bool,
    is_ordered: bool,
}

debug_briefly!(ClosedMutPhase<S> { name });

impl<S: Memoised> ClosedMutPhase<S> {
    /// A phase that visits every reachable unit by `visit`, in any order.
    pub fn new(
        name: &str,
        visit: impl Fn(&mut Rewriter<'_>, &[(Name, S)]) -> S + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            description: String::new(),
            visitor: Arc::new(visit),
            kind: None,
            elides_empty: false,
            is_ordered: false,
        }
    }

    /// Gives the phase one line on what it does.
    pub fn describe(self, description: &str) -> Self {
        Self { description: description.to_owned(), ..self }
    }

    /// Visits only units of this kind.
    pub fn only(self, kind: UnitKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Skips units without code, such as declarations.
    pub fn elide_empty(self) -> Self {
        Self { elides_empty: true, ..self }
    }

    /// Visits a unit after those that it uses. Units on a common cycle do not see each other.
    pub fn in_dependency_order(self) -> Self {
        Self { is_ordered: true, ..self }
    }

    fn visit(&self, world: &mut World<'_>, nodes: Vec<(Node, Known<S>)>) -> Vec<Option<S>> {
        let visitor = self.visitor.clone();
        world.rewrite_and_ask(nodes, move |unit, known| visitor(unit, &known.others))
    }
}

impl<S: Memoised> Phase for ClosedMutPhase<S> {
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

impl<S: Memoised> ModulePhase for ClosedMutPhase<S> {
    fn run_module(&self, world: &mut World<'_>) {
        let graph = world.graph();
        let reached = graph.reached_by();
        let is_wanted = |&node: &Node| {
            let outline = graph.outline(node);
            reached[node as usize] != Root::No
                && outline.is_valid
                && self.kind.is_none_or(|kind| kind == outline.kind)
                && (outline.has_code || !self.elides_empty)
        };
        if !self.is_ordered {
            let nodes = graph.nodes().filter(is_wanted).map(|node| (node, Known::default()));
            self.visit(world, nodes.collect());
            return;
        }
        let mut summaries: Vec<Option<S>> = vec![None; reached.len()];
        for level in &graph.references().levels {
            let nodes: Vec<Node> = level.iter().copied().filter(is_wanted).collect();
            let known = |&node: &Node| {
                let used = graph.uses(node);
                let used =
                    used.filter_map(|(n, name, _)| Some((name, summaries[n as usize].clone()?)));
                (node, Known::new(None, used.collect()))
            };
            let found = self.visit(world, nodes.iter().map(known).collect());
            nodes.into_iter().zip(found).for_each(|(node, found)| summaries[node as usize] = found);
        }
    }
}

//! Analyses across the call graph, with a lattice of their author's own.
//!
//! Each function has an *entry* fact, joined over its calls, and an *exit* fact, which its callers
//! see. Exits are solved bottom-up and entries top-down, optimistically and by worklist within each
//! strongly connected component. Each direction sharpens the other until neither gains.

use std::any::TypeId;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::memo::Query;
use super::{Known, Memoised, Rewriter, SymbolGraph, Ways, World};
use crate::graph::Node;
use crate::ir::{Atom, Name, Slot};

/// How often the two directions take turns at most. Every turn ends in facts that hold.
const MAX_TURNS: usize = 16;

/// A forward analysis of a whole module. Its author writes the lattice and the transfer function of
/// one function; [`World::solve`] runs that again only where its body or its facts differ.
pub trait CallAnalysis: Send + Sync + 'static {
    /// An element of the lattice above bottom, which is the absence of a fact. Every rising chain
    /// must be finite.
    type Fact: Memoised;

    /// The name under which records and traces list its transfer function.
    fn name(&self) -> &str;

    /// The fact that is true of everything.
    fn top(&self) -> Self::Fact;

    /// Raises `fact` to include `other`, and tells whether that changed it.
    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool;

    /// The exit facts that hold without a look at any code, such as those of variables.
    fn given(&self, _graph: &SymbolGraph) -> Vec<(Node, Self::Fact)> {
        Vec::new()
    }

    /// Whether callers may rely on the exit fact that the code of `node` gives.
    fn trusts(&self, graph: &SymbolGraph, node: Node) -> bool {
        // One that is off limits may return in ways that its ops do not show, as a naked one does.
        graph.outline(node).symbol.is_exact && graph.outline(node).is_rewritable
    }

    /// What the function in `unit` returns and passes on, given `facts`. It must be monotone.
    fn transfer(
        &self,
        unit: &Rewriter<'_>,
        facts: &CallFacts<'_, Self::Fact>,
    ) -> Transfer<Self::Fact>;
}

/// What one function does, as a [`CallAnalysis`] sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer<F> {
    /// Its exit fact; `None` is bottom.
    pub exit: Option<F>,
    /// The callee and its entry fact, for each direct call that may run.
    pub calls: Vec<(Name, F)>,
}

impl<F> Transfer<F> {
    /// A function with this exit fact that makes these calls.
    pub fn new(exit: Option<F>, calls: Vec<(Name, F)>) -> Self {
        Self { exit, calls }
    }

    /// For an analysis whose facts pass only from callees to callers: the function in `unit` has this
    /// exit fact, and each of its direct calls may run, with the entry fact `top`.
    pub fn upwards(unit: &Rewriter<'_>, exit: F, top: F) -> Self
    where
        F: Clone,
    {
        let (body, env) = (unit.input(), unit.env());
        let callees = body.all_ops().filter_map(|op| body.callee(op));
        Self::new(Some(exit), callees.map(|callee| (env.name(callee), top.clone())).collect())
    }
}

/// The facts that concern one unit.
#[derive(Debug)]
pub struct CallFacts<'a, F> {
    top: F,
    entry: Option<&'a F>,
    exits: FxHashMap<Slot, Option<&'a F>>,
}

impl<'a, F> CallFacts<'a, F> {
    /// The facts that [`CallSolution::known`] gave for `unit`.
    pub fn new(unit: &Rewriter<'_>, known: &'a Known<Option<F>>, top: F) -> Self {
        let mut exits = FxHashMap::default();
        if !known.others.is_empty() {
            let by_name: FxHashMap<_, _> = known.others.iter().map(|(n, f)| (n, f)).collect();
            for (index, name) in unit.env().slots().iter().enumerate() {
                exits.extend(by_name.get(name).map(|&fact| (Slot::new(index), fact.as_ref())));
            }
        }
        Self { top, entry: known.own.as_ref().and_then(Option::as_ref), exits }
    }

    /// The unit's entry fact. It is top unless all of its callers are known.
    pub fn entry(&self) -> &F {
        self.entry.unwrap_or(&self.top)
    }

    /// The exit fact of the symbol in `slot`; `None` is bottom.
    pub fn exit(&self, slot: Slot) -> Option<&F> {
        self.exits.get(&slot).copied().unwrap_or(Some(&self.top))
    }
}

/// The facts that a [`CallAnalysis`] found for each node of a [`SymbolGraph`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallSolution<F> {
    top: F,
    entries: Vec<Option<F>>,
    exits: Vec<Option<F>>,
}

impl<F: Memoised> CallSolution<F> {
    /// The entry fact of `node`; `None` if nothing that may run calls it.
    pub fn entry(&self, node: Node) -> Option<&F> {
        self.entries[node as usize].as_ref()
    }

    /// The exit fact of `node`; `None` is bottom.
    pub fn exit(&self, node: Node) -> Option<&F> {
        self.exits[node as usize].as_ref()
    }

    /// The facts other than top that concern `node`, for [`CallFacts::new`].
    pub fn known(&self, graph: &SymbolGraph, node: Node) -> Known<Option<F>> {
        let own = self.entry(node).filter(|&fact| *fact != self.top).cloned().map(Some);
        let others = graph.uses(node).filter(|&(used, ..)| self.exit(used) != Some(&self.top));
        Known::new(own, others.map(|(used, name, _)| (name, self.exit(used).cloned())).collect())
    }
}

type Outcome<F> = Option<Arc<Transfer<F>>>;

/// Each input that the transfer function of one node had, with its outcome.
type Visits<F> = Vec<(Known<Option<F>>, Outcome<F>)>;

/// A solution and all that it was made from.
struct Solved<F> {
    solution: Arc<CallSolution<F>>,
    visits: Vec<Visits<F>>,
}

impl World<'_> {
    /// Solves `analysis` for the bodies that the phase started from.
    ///
    /// Its answers are remembered under its type and its name. So two values of one type that can
    /// answer differently need different names.
    pub fn solve<A: CallAnalysis>(&mut self, analysis: &Arc<A>) -> Arc<CallSolution<A::Fact>> {
        let shared = analysis.clone();
        let query = self.query(analysis.name(), move |unit, known| {
            Arc::new(shared.transfer(unit, &CallFacts::new(unit, known, shared.top())))
        });
        let key = (TypeId::of::<A>(), Atom::new(analysis.name()));
        let earlier = self.earlier_solutions.remove(&key);
        let earlier = earlier.and_then(|solved| solved.downcast::<Solved<A::Fact>>().ok());
        let solved = match earlier.filter(|solved| self.still_holds(&query, solved)) {
            Some(solved) => solved,
            None => Box::new(Solver::new(self, &**analysis, &query).run()),
        };
        let solution = solved.solution.clone();
        self.solutions.insert(key, solved);
        solution
    }

    /// Whether each changed function answers as it did, so that the solver would take the same steps.
    fn still_holds<F: Memoised>(&mut self, query: &Query, solved: &Solved<F>) -> bool {
        let Some(dirty) = self.dirty.clone() else { return false };
        let visits =
            || dirty.iter().flat_map(|&n| solved.visits[n as usize].iter().map(move |v| (n, v)));
        let outcomes: Vec<Outcome<F>> =
            self.ask_input(query, visits().map(|(node, (known, _))| (node, known.clone())));
        outcomes.iter().eq(visits().map(|(_, (_, outcome))| outcome))
    }
}

struct Solver<'a, 'w, A: CallAnalysis> {
    world: &'a mut World<'w>,
    analysis: &'a A,
    query: &'a Query,
    graph: Arc<SymbolGraph>,
    facts: CallSolution<A::Fact>,
    visits: Vec<Visits<A::Fact>>,
}

impl<'a, 'w, A: CallAnalysis> Solver<'a, 'w, A> {
    fn new(world: &'a mut World<'w>, analysis: &'a A, query: &'a Query) -> Self {
        let (graph, top) = (world.graph(), analysis.top());
        let tops = vec![Some(top.clone()); graph.nodes().len()];
        let visits = vec![Vec::new(); tops.len()];
        let mut facts = CallSolution { top, entries: tops.clone(), exits: tops };
        for (node, fact) in analysis.given(&graph) {
            facts.exits[node as usize] = Some(fact);
        }
        Self { world, analysis, query, graph, facts, visits }
    }

    fn run(mut self) -> Solved<A::Fact> {
        self.solve_exits();
        for _ in 0..MAX_TURNS {
            let entries = self.facts.entries.clone();
            self.solve_entries();
            if self.facts.entries == entries {
                break;
            }
            let exits = self.facts.exits.clone();
            self.solve_exits();
            if self.facts.exits == exits {
                break;
            }
        }
        Solved { solution: Arc::new(self.facts), visits: self.visits }
    }

    fn may_run(&self, node: Node) -> bool {
        self.graph.outline(node).has_code && self.facts.entry(node).is_some()
    }

    /// The outcome of each of `nodes` under the current facts. They are found in parallel.
    fn visit(&mut self, nodes: &[Node]) -> Vec<Outcome<A::Fact>> {
        let (mut outcomes, mut open) = (Vec::with_capacity(nodes.len()), Vec::new());
        for &node in nodes {
            let known = self.facts.known(&self.graph, node);
            let earlier = self.visits[node as usize].iter().find(|(seen, _)| *seen == known);
            if earlier.is_none() {
                open.push((outcomes.len(), node, known));
            }
            outcomes.push(earlier.and_then(|(_, outcome)| outcome.clone()));
        }
        let questions = open.iter().map(|(_, node, known)| (*node, known.clone()));
        let answers = self.world.ask_input(self.query, questions);
        for ((position, node, known), outcome) in open.into_iter().zip(answers) {
            self.visits[node as usize].push((known, outcome.clone()));
            outcomes[position] = outcome;
        }
        outcomes
    }

    fn solve_exits(&mut self) {
        let (graph, analysis) = (self.graph.clone(), self.analysis);
        let calls = graph.calls();
        let is_solved = |node| graph.outline(node).has_code && analysis.trusts(&graph, node);
        for node in graph.nodes().filter(|&node| is_solved(node)) {
            self.facts.exits[node as usize] = None;
        }
        for level in &calls.levels {
            self.drain(level.clone(), is_solved, |solver, node, outcome, next| {
                let exit = outcome.map_or(Some(&solver.facts.top), |found| found.exit.as_ref());
                let place = &mut solver.facts.exits[node as usize];
                if exit.is_some_and(|exit| raise(analysis, place, exit)) {
                    next.extend(calls.edges.sources(node));
                }
            });
        }
    }

    fn solve_entries(&mut self) {
        let (graph, analysis) = (self.graph.clone(), self.analysis);
        for node in graph.nodes().filter(|&node| graph.is_only_used(node, Ways::CALL)) {
            self.facts.entries[node as usize] = None;
        }
        for level in graph.calls().levels.iter().rev() {
            self.drain(
                level.clone(),
                |_| true,
                |solver, node, outcome, next| {
                    let CallSolution { top, entries, .. } = &mut solver.facts;
                    let mut pass = |callee: Node, fact: &A::Fact| {
                        if raise(analysis, &mut entries[callee as usize], fact) {
                            next.push(callee);
                        }
                    };
                    let Some(found) = outcome else {
                        return graph
                            .calls()
                            .edges
                            .targets(node)
                            .iter()
                            .for_each(|&n| pass(n, top));
                    };
                    for (name, fact) in &found.calls {
                        graph.definer(*name).into_iter().for_each(|callee| pass(callee, fact));
                    }
                },
            );
        }
    }

    /// Visits the `wanted` nodes of one level, wave by wave. `absorb` takes each outcome and names
    /// the nodes that it concerns, of which those in other components wait for their own level.
    fn drain(
        &mut self,
        mut wave: Vec<Node>,
        wanted: impl Fn(Node) -> bool,
        absorb: impl Fn(&mut Self, Node, Option<&Transfer<A::Fact>>, &mut Vec<Node>),
    ) {
        let graph = self.graph.clone();
        let component = |node| graph.calls().components.component_of(node);
        let mut concerned = Vec::new();
        while !wave.is_empty() {
            wave.retain(|&node| wanted(node) && self.may_run(node));
            let mut next = Vec::new();
            for (&node, outcome) in wave.iter().zip(self.visit(&wave)) {
                absorb(self, node, outcome.as_deref(), &mut concerned);
                next.extend(
                    concerned.drain(..).filter(|&other| component(other) == component(node)),
                );
            }
            next.sort_unstable();
            next.dedup();
            wave = next;
        }
    }
}

fn raise<A: CallAnalysis>(analysis: &A, place: &mut Option<A::Fact>, fact: &A::Fact) -> bool {
    match place {
        Some(known) => analysis.join(known, fact),
        None => place.replace(fact.clone()).is_none(),
    }
}

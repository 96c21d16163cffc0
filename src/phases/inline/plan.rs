//! Deciding which functions to inline.

use crate::graph::{DepthFirst, Digraph, Node, Visit};
use crate::ir::Name;
use crate::phase::{SymbolGraph, Usage, Ways};
use crate::source::{Inlining, Root};

/// Inlining the only call of a function makes no code grow, so it may be this many times larger.
const ONLY_CALL_FACTOR: u64 = 50;

/// No larger function is inlined, however it is marked. That ends exponential growth.
const MAX_SIZE: u64 = 50_000;

#[derive(Clone, Copy, Default)]
struct Function {
    /// The calls of it in the whole module.
    calls: u32,
    /// Its size once its own calls are inlined.
    size: u64,
    /// Whether it was chosen to stay a call on a cycle, so that the rest of that can be inlined.
    breaks_cycle: bool,
}

pub(super) struct Plan<'a> {
    graph: &'a SymbolGraph,
    threshold: u64,
    functions: Vec<Function>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(graph: &'a SymbolGraph, threshold: u32) -> Self {
        let function =
            |node| Function { size: graph.outline(node).size.into(), ..Function::default() };
        let mut functions: Vec<Function> = graph.nodes().map(function).collect();
        for (callee, _, usage) in graph.nodes().flat_map(|node| graph.uses(node)) {
            functions[callee as usize].calls += usage.calls;
        }
        let mut plan = Self { graph, threshold: threshold.into(), functions };
        plan.add_up_sizes();
        plan
    }

    /// Goes bottom-up through the calls that the callees' own sizes would allow.
    fn add_up_sizes(&mut self) {
        let graph = self.graph;
        let uses = graph.nodes().flat_map(|node| graph.uses(node).map(move |used| (node, used)));
        let possible =
            uses.filter(|&(_, (callee, _, usage))| self.inlined_calls(callee, usage) > 0);
        let edges: Vec<_> = possible.map(|(caller, (callee, ..))| (caller, callee)).collect();
        let calls = Digraph::new(self.functions.len(), &edges);
        let mut is_open = vec![false; self.functions.len()];
        let mut search = DepthFirst::new(&calls);
        // A cycle is broken where the search enters it, which should be where its callers do.
        let outermost = graph.nodes().filter(|&node| calls.sources(node).is_empty());
        for root in outermost.chain(graph.nodes()) {
            search.visit(root, |step| match step {
                Visit::Enter { node, .. } => is_open[node as usize] = true,
                Visit::Leave(node) => {
                    for &callee in calls.targets(node).iter().filter(|&&n| is_open[n as usize]) {
                        self.functions[callee as usize].breaks_cycle = true;
                    }
                    is_open[node as usize] = false;
                    self.functions[node as usize].size = self.expanded_size(node);
                }
            });
        }
    }

    fn expanded_size(&self, node: Node) -> u64 {
        let inlined = self.graph.uses(node).map(|(callee, _, usage)| {
            // The call goes, but copying even an empty function takes time.
            let size = self.functions[callee as usize].size.saturating_sub(1).max(1);
            u64::from(self.inlined_calls(callee, usage)).saturating_mul(size)
        });
        inlined.fold(self.graph.outline(node).size.into(), u64::saturating_add)
    }

    fn goes_with_its_calls(&self, node: Node) -> bool {
        self.graph.outline(node).symbol.root == Root::No
            && (Ways::CALL | Ways::NAME).contains(self.graph.ways(node))
    }

    /// Whether calls of `node` are inlined without being marked.
    pub(super) fn is_wanted(&self, node: Node) -> bool {
        let function = &self.functions[node as usize];
        let is_only_call = function.calls == 1 && self.goes_with_its_calls(node);
        match self.graph.outline(node).symbol.inlining {
            Inlining::Always => true,
            Inlining::ByCost if is_only_call => function.size < self.threshold * ONLY_CALL_FACTOR,
            Inlining::ByCost => function.size < self.threshold,
            _ => false,
        }
    }

    /// How many of the calls in `usage` the size and the marks of `callee` let be inlined.
    fn inlined_calls(&self, callee: Node, usage: &Usage) -> u32 {
        let function = &self.functions[callee as usize];
        let is_possible = usage.inlinable_calls > 0
            && self.graph.outline(callee).symbol.inlining != Inlining::Never
            && !function.breaks_cycle
            && function.size <= MAX_SIZE;
        match is_possible {
            true if self.is_wanted(callee) => usage.inlinable_calls,
            true => usage.forced_calls,
            false => 0,
        }
    }

    /// How many of the calls in `usage` are inlined once they stand in `host`.
    fn inlined_into(&self, host: Node, callee: Node, usage: &Usage) -> u32 {
        let (host, symbol) = (self.graph.outline(host), &self.graph.outline(callee).symbol);
        let calls = if host.is_rewritable { self.inlined_calls(callee, usage) } else { 0 };
        match calls > 0 && host.symbol.accepts(symbol, false) {
            true => calls,
            false if host.symbol.accepts(symbol, true) => calls.min(usage.forced_calls),
            false => 0,
        }
    }

    /// Each function that stays and has calls to inline, with all that it takes in.
    pub(super) fn expansions(&self) -> Vec<(Node, Vec<(Node, Name)>)> {
        let graph = self.graph;
        let mut stays: Vec<bool> = graph.nodes().map(|n| !self.goes_with_its_calls(n)).collect();
        for caller in graph.nodes() {
            for (callee, _, usage) in graph.uses(caller) {
                // Within another op's region there may be no room for the callee.
                stays[callee as usize] |= usage.nested_calls > 0
                    || self.inlined_into(caller, callee, usage) < usage.calls;
            }
        }
        let mut taken_by = vec![None; stays.len()];
        let hosts = graph.nodes().filter(|&node| stays[node as usize]);
        let expansions = hosts.map(|host| (host, self.closure(host, &mut taken_by)));
        expansions.filter(|(_, callees)| !callees.is_empty()).collect()
    }

    fn closure(&self, host: Node, taken_by: &mut [Option<Node>]) -> Vec<(Node, Name)> {
        let (mut callees, mut done) = (Vec::new(), 0);
        let mut next = Some(host);
        while let Some(caller) = next {
            for (callee, name, usage) in self.graph.uses(caller) {
                if self.inlined_into(host, callee, usage) > 0
                    && taken_by[callee as usize].replace(host) != Some(host)
                {
                    callees.push((callee, name));
                }
            }
            next = callees.get(done).map(|&(callee, _)| callee);
            done += 1;
        }
        callees
    }
}

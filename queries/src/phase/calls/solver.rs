//! Solving a [`CallAnalysis`]: one column of a World for each turn of each direction.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{CallAnalysis, CallFacts, Known};
use crate::graph::Node;
use crate::ir::Name;
use crate::phase::{Column, Decision, Rewriter, UnitView, World};
use crate::world::{Direction, Edges, Identical, Memoised, SymbolGraph, UseKinds};

/// The part that a unit plays. It stays equal under most edits, and so shields the solver from them.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Part<F> {
    /// Its exit fact, or what a variable that is closed starts with.
    given: Option<F>,
    /// Whether its exit fact comes from its code.
    is_trusted: bool,
    /// Whether all its callers, or all stores to it, are known.
    is_closed: bool,
}

/// A [`Transfer`](super::Transfer) with one entry fact for each callee.
#[derive(Debug, PartialEq, Eq)]
struct Passed<F> {
    exit: Option<F>,
    calls: FxHashMap<Name, F>,
}

/// The facts of a [`CallAnalysis`] in a [`World`]. Pass it in the context of a column to read them.
pub struct SolvedCalls<A: CallAnalysis> {
    analysis: Identical<A>,
    parts: Column<Part<A::Fact>>,
    /// `None` before the first turn, when all facts are top.
    entries: Option<Column<A::Fact>>,
    exits: Option<Column<A::Fact>>,
}

impl<A: CallAnalysis> Clone for SolvedCalls<A> {
    fn clone(&self) -> Self {
        Self { analysis: self.analysis.clone(), ..*self }
    }
}

impl<A: CallAnalysis> PartialEq for SolvedCalls<A> {
    fn eq(&self, other: &Self) -> bool {
        self.analysis == other.analysis
            && (self.parts, self.entries, self.exits) == (other.parts, other.entries, other.exits)
    }
}

impl<A: CallAnalysis> Eq for SolvedCalls<A> {}

impl<A: CallAnalysis> fmt::Debug for SolvedCalls<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SolvedCalls({})", self.analysis.0.name())
    }
}

impl World<'_> {
    /// Solves `analysis`, as far as edits have reached since the last run.
    pub fn facts<A: CallAnalysis>(&mut self, analysis: &Arc<A>) -> SolvedCalls<A> {
        let analysis = Identical(analysis.clone());
        let parts = self.for_each(analysis.clone(), |unit, analysis| part(**unit, &*analysis.0));
        let mut solved = SolvedCalls { analysis, parts, entries: None, exits: None };
        for turn in 0..=2 * A::TURNS {
            let context = solved.clone();
            let has_gained = if turn % 2 == 0 {
                let exits =
                    self.for_each_in_order(Edges::Direct, Direction::BottomUp, context, exit);
                self.has_marks(*solved.exits.insert(exits)) || turn == 0
            } else {
                let entries =
                    self.for_each_in_order(Edges::Direct, Direction::TopDown, context, entry);
                self.has_marks(*solved.entries.insert(entries))
            };
            // A needless turn changes no fact, and dropping it would move all later columns.
            if !has_gained && !self.went_on_with::<SolvedCalls<A>>(Edges::Direct) {
                break;
            }
        }
        solved
    }

    /// The [facts](World::facts) of `analysis` for each node of the [graph](World::graph). Listing
    /// them takes time in proportion to the module.
    pub fn solve<A: CallAnalysis>(&mut self, analysis: &Arc<A>) -> Arc<CallSolution<A::Fact>> {
        let solved = self.facts(analysis);
        let facts = |node| self.read(node, |unit| (solved.entry(unit), solved.exit(unit)));
        let (entries, exits) = self.graph().nodes().map(facts).unzip();
        Arc::new(CallSolution { top: analysis.top(), entries, exits })
    }
}

fn part<A: CallAnalysis>(unit: UnitView<'_>, analysis: &A) -> Option<Part<A::Fact>> {
    let has_code = unit.summary().has_code;
    let is_trusted = has_code && analysis.trusts(unit);
    let given = if is_trusted { None } else { analysis.given(unit) };
    let is_followed =
        given.is_none() && !has_code && unit.is_only_used(UseKinds::LOAD | UseKinds::STORE);
    let initial = is_followed.then(|| analysis.initial(unit)).flatten();
    let is_closed = initial.is_some() || has_code && unit.is_only_used(UseKinds::CALL);
    let given = given.or(initial);
    (is_trusted || is_closed || given.is_some()).then_some(Part { given, is_trusted, is_closed })
}

/// The exit fact of one unit, given those of its callees and the entry facts of the turn `before`.
fn exit<A: CallAnalysis>(
    unit: &mut Decision<'_>,
    before: &SolvedCalls<A>,
    exits: Column<A::Fact>,
) -> Option<A::Fact> {
    let (analysis, now) =
        (&*before.analysis.0, SolvedCalls { exits: Some(exits), ..before.clone() });
    let found = match (unit.get(before.parts), unit.definition()) {
        (_, Some(definition)) => definition.get(exits).map(|exit| analysis.imported(exit)),
        (Some(part), _) if part.is_trusted => now.entry(**unit).and_then(|entry| {
            now.transfer(unit, entry).map_or_else(|| Some(analysis.top()), |it| it.exit.clone())
        }),
        (Some(part), _) if part.is_closed && !unit.summary().has_code => {
            let mut contents = now.entry(**unit);
            part.given.iter().for_each(|initial| raise(analysis, &mut contents, initial));
            contents
        }
        (part, _) => part.and_then(|part| part.given.clone()).or_else(|| Some(analysis.top())),
    };
    let exit = widened(analysis, unit.get(exits), found);
    if before.exits.is_some() && exit != before.exit(**unit) {
        unit.mark();
    }
    exit
}

/// The entry fact of one unit, given what its callers have sent and the exit facts of the turn `before`.
fn entry<A: CallAnalysis>(
    unit: &mut Decision<'_>,
    before: &SolvedCalls<A>,
    entries: Column<A::Fact>,
) -> Option<A::Fact> {
    let analysis = &*before.analysis.0;
    let entry = if before.is_closed(**unit) {
        let received = unit.received(|fact, other| _ = analysis.join(fact, other));
        widened(analysis, unit.get(entries), received)
    } else {
        Some(analysis.top())
    };
    if entry != before.entry(**unit) {
        unit.mark();
    }
    entry.inspect(|entry| send_to_callees(unit, before, entry))
}

/// Sends its share of their entry facts to the closed units that `unit` calls or stores to.
fn send_to_callees<A: CallAnalysis>(
    unit: &mut Decision<'_>,
    before: &SolvedCalls<A>,
    entry: &A::Fact,
) {
    let callees = unit.uses().filter(|used| {
        used.usage.kinds.intersects(UseKinds::CALL | UseKinds::STORE) && before.is_closed(used.unit)
    });
    let callees: Vec<_> = callees.collect();
    let is_needed = unit.summary().has_code && !callees.is_empty();
    let passed = is_needed.then(|| before.transfer(unit, entry.clone())).flatten();
    for callee in callees {
        let fact = match &passed {
            Some(passed) => passed.calls.get(&callee.name).cloned(),
            None => Some(before.analysis.0.top()),
        };
        fact.into_iter().for_each(|fact| unit.send(callee.unit, fact));
    }
}

/// The fact that follows `found` for a unit which, being on a cycle, may have had an `earlier` one.
fn widened<A: CallAnalysis>(
    analysis: &A,
    earlier: Option<&A::Fact>,
    found: Option<A::Fact>,
) -> Option<A::Fact> {
    let Some(mut fact) = earlier.cloned() else { return found };
    found.inspect(|found| _ = analysis.widen(&mut fact, found));
    Some(fact)
}

fn raise<A: CallAnalysis>(analysis: &A, place: &mut Option<A::Fact>, fact: &A::Fact) {
    match place {
        Some(known) => _ = analysis.join(known, fact),
        None => *place = Some(fact.clone()),
    }
}

impl<A: CallAnalysis> SolvedCalls<A> {
    /// The analysis.
    pub fn analysis(&self) -> &Arc<A> {
        &self.analysis.0
    }

    /// The entry fact of `unit`; `None` if nothing that may run calls it.
    pub fn entry(&self, unit: UnitView<'_>) -> Option<A::Fact> {
        match self.entries {
            Some(entries) => unit.get(entries).cloned(),
            None => Some(self.analysis.0.top()),
        }
    }

    /// The exit fact of `unit`; `None` is bottom.
    pub fn exit(&self, unit: UnitView<'_>) -> Option<A::Fact> {
        unit.get(self.exits?).cloned()
    }

    /// The facts other than top that concern `unit`, for [`CallFacts::new`].
    pub fn known(&self, unit: UnitView<'_>) -> Known<Option<A::Fact>> {
        self.known_at(unit, self.entry(unit))
    }

    /// Like [`SolvedCalls::known`], for what is shown to people. Of a function that nothing calls it
    /// knows nothing, since those facts hold of no run and would mislead.
    pub fn known_if_called(&self, unit: UnitView<'_>) -> Known<Option<A::Fact>> {
        self.entry(unit).map(|entry| self.known_at(unit, Some(entry))).unwrap_or_default()
    }

    fn is_closed(&self, unit: UnitView<'_>) -> bool {
        unit.get(self.parts).is_some_and(|part| part.is_closed)
    }

    fn known_at(&self, unit: UnitView<'_>, entry: Option<A::Fact>) -> Known<Option<A::Fact>> {
        let top = self.analysis.0.top();
        let direct = unit.uses().filter(|used| Edges::Direct.admits(used.usage.kinds));
        let exits =
            direct.map(|used| (used.name, self.exits.and_then(|exits| used.unit.get(exits))));
        let others = exits.filter(|&(_, exit)| exit != Some(&top));
        let others = others.map(|(name, exit)| (name, exit.cloned())).collect();
        Known::new(entry.filter(|entry| *entry != top).map(Some), others)
    }

    fn transfer(&self, unit: &mut Decision<'_>, entry: A::Fact) -> Option<Arc<Passed<A::Fact>>> {
        let argument = (self.analysis.clone(), self.known_at(**unit, Some(entry)));
        unit.ask(self.analysis.0.name(), argument, transfer)
    }
}

fn transfer<A: CallAnalysis>(
    unit: &Rewriter<'_>,
    (Identical(analysis), known): &(Identical<A>, Known<Option<A::Fact>>),
) -> Arc<Passed<A::Fact>> {
    let found = analysis.transfer(unit, &CallFacts::new(unit, known, analysis.top()));
    let mut calls = FxHashMap::default();
    for (callee, fact) in found.calls {
        calls.entry(callee).and_modify(|known| _ = analysis.join(known, &fact)).or_insert(fact);
    }
    Arc::new(Passed { exit: found.exit, calls })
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

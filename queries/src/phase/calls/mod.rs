//! Analyses across the call graph, with a lattice of their author's own.
//!
//! Each function has an *entry* fact, joined over its calls, and an *exit* fact, which its callers
//! see. Exits are solved bottom-up and entries top-down, optimistically and by worklist within each
//! strongly connected component. Each direction sharpens the other until neither gains.

pub(super) mod constants;
mod formula;
pub(super) mod lifted;
pub(super) mod solver;

use rustc_hash::FxHashMap;

use super::{Rewriter, UnitView};
use crate::ir::{Name, Slot};
use crate::world::Memoised;

/// A forward analysis of a whole module. Its author writes the lattice and the transfer function of
/// one function; that runs again only where its body or its facts differ.
///
/// Its results are remembered for the `Arc` that holds it, or for its type if that has no data.
pub trait CallAnalysis: Send + Sync + 'static {
    /// An element of the lattice above bottom, which is the absence of a fact. Every rising chain
    /// must be finite, or be cut short by [`CallAnalysis::widen`].
    type Fact: Memoised;

    /// How often entry facts, and after them exit facts, are worked out again at most. Every turn ends
    /// in facts that hold.
    const TURNS: usize = 16;

    /// The name under which records and traces list its transfer function.
    fn name(&self) -> &str;

    /// The fact that is true of everything.
    fn top(&self) -> Self::Fact;

    /// Raises `fact` to include `other`, and tells whether that changed it. Facts are joined in no
    /// particular order, so the result must not depend on that.
    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool;

    /// Like [`CallAnalysis::join`], for what comes around a cycle of calls.
    fn widen(&self, fact: &mut Self::Fact, other: &Self::Fact) -> bool {
        self.join(fact, other)
    }

    /// The fact of what a variable starts with. If it is internal, and only loaded and stored, its exit
    /// fact is then that joined with all that [transfer functions](Transfer::calls) pass for its name.
    fn initial(&self, _variable: UnitView<'_>) -> Option<Self::Fact> {
        None
    }

    /// The exit fact that holds of `unit` without a look at any code, such as that of a variable.
    fn given(&self, _unit: UnitView<'_>) -> Option<Self::Fact> {
        None
    }

    /// Whether callers may rely on the exit fact that the code of `unit` gives.
    fn trusts(&self, unit: UnitView<'_>) -> bool {
        // One that is off limits may return in ways that its ops do not show, as a naked one does.
        unit.summary().symbol.is_exact && unit.summary().is_rewritable
    }

    /// What the exit fact of a definition says of its declaration in another file. A fact that holds
    /// names has to drop them, since they mean something else there.
    fn imported(&self, exit: &Self::Fact) -> Self::Fact {
        exit.clone()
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
    /// The callee and its entry fact, for each direct call that may run. If the analysis follows
    /// [variables](CallAnalysis::initial), also the variable and its contents for each such store.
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
    /// The facts that [`SolvedCalls::known`](solver::SolvedCalls::known) gave for `unit`.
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

/// What is known of one unit from the rest of its World, in a form that can be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Known<F> {
    /// What follows for the unit itself from how others use it.
    pub own: Option<F>,
    /// What is known of other units, by name.
    pub others: Vec<(Name, F)>,
}

impl<F> Default for Known<F> {
    fn default() -> Self {
        Self::new(None, Vec::new())
    }
}

impl<F> Known<F> {
    /// Knowledge of the unit itself and of others.
    pub fn new(own: Option<F>, others: Vec<(Name, F)>) -> Self {
        Self { own, others }
    }

    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        self.own.is_none() && self.others.is_empty()
    }
}

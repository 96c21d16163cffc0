//! What a module-level phase works through.

use std::any::{Any, TypeId};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::Causes;
use super::guard::{blaming, caught};
use super::layer::{Member, Members, Status};
use super::memo::{Memos, Query, Question};
use super::{Known, Memoised, Outline, Phase, Rewriter, SymbolGraph};
use crate::debug::debug_briefly;
use crate::graph::Node;
use crate::ir::{Atom, Body};
use crate::source::{Db, File, Unit, Version};

/// A transformation that sees the whole module. Its [`Phase::as_module`] returns it.
///
/// It runs again after every edit that reaches it, so it should do no more than decide, from the
/// [graph](World::graph), what to [ask](World::ask) and [rewrite](World::rewrite). That work is
/// remembered for each unit, and runs in parallel.
pub trait ModulePhase {
    /// Makes the next World out of `world`.
    fn run_module(&self, world: &mut World<'_>);
}

/// What one step remembers of its last run.
#[derive(Default)]
pub(super) struct ModuleState {
    graph: Arc<SymbolGraph>,
    solutions: Solutions,
    /// Whether the graph is that of the last input.
    is_current: bool,
}

type Solutions = FxHashMap<(TypeId, Atom), Box<dyn Any + Send + Sync>>;

/// What all steps of one run share.
pub(super) struct Shared<'a> {
    pub(super) file: File,
    pub(super) memos: &'a mut Memos,
    pub(super) causes: &'a mut Causes,
    pub(super) verify_each: bool,
    /// Whether units were added to the file, removed from it or moved in it.
    pub(super) is_reordered: bool,
}

/// What a module-level phase did.
#[derive(Default)]
pub(super) struct Changes {
    /// The new body of each changed unit; `None` if it was removed.
    pub(super) units: FxHashMap<Unit, Option<Arc<Body>>>,
    /// Why units are left without a result; `None` is the whole module.
    pub(super) failures: FxHashMap<Option<Unit>, String>,
}

/// A module as the phases so far have left it, and the changes that make the next World.
///
/// A closure that is passed here is identified by its type, and by its name if it has one. So it may
/// capture the settings of its phase, but all that depends on the module must come in as
/// [`Known`].
pub struct World<'a> {
    db: &'a mut dyn Db,
    shared: Shared<'a>,
    layer: usize,
    name: Atom,
    /// The address of the phase, which tells its queries from those of one with other settings.
    phase: usize,
    members: &'a Members,
    graph: Arc<SymbolGraph>,
    /// The nodes that may differ from the last run's; `None` if the links between them do too.
    pub(super) dirty: Option<Vec<Node>>,
    pub(super) earlier_solutions: Solutions,
    pub(super) solutions: Solutions,
    changes: Changes,
}

debug_briefly!(World<'_> { name });

impl<'a> World<'a> {
    /// Runs `phase` on `members`, of which the `dirty` ones may differ from its last run's.
    pub(super) fn run(
        db: &'a mut dyn Db,
        shared: Shared<'a>,
        (layer, state): (usize, &mut ModuleState),
        phase: &Arc<dyn Phase>,
        (members, dirty): (&'a Members, &FxHashSet<Unit>),
    ) -> Changes {
        let ModuleState { graph, solutions, is_current } = std::mem::take(state);
        let mut world = World {
            db,
            shared,
            layer,
            name: Atom::new(phase.name()),
            phase: Arc::as_ptr(phase).cast::<()>().addr(),
            members,
            graph,
            dirty: None,
            earlier_solutions: solutions,
            solutions: Solutions::default(),
            changes: Changes::default(),
        };
        world.update_graph(dirty, is_current);
        if let Some(module) = phase.as_module()
            && let Err(failure) = caught(|| blaming(world.name, || module.run_module(&mut world)))
        {
            world.changes.units.clear();
            world.changes.failures.insert(None, failure);
        }
        let is_current = world.changes.failures.is_empty();
        *state = ModuleState { graph: world.graph, solutions: world.solutions, is_current };
        world.changes
    }

    fn update_graph(&mut self, dirty: &FxHashSet<Unit>, is_current: bool) {
        let is_present = |unit: &Unit| self.members.contains_key(unit);
        let all = || self.shared.file.units(self.db).iter().copied().filter(is_present);
        let has_same_units = is_current
            && !self.shared.is_reordered
            && dirty.iter().all(|unit| is_present(unit) == self.graph.node(*unit).is_some());
        let units: Vec<Unit> = if has_same_units { Vec::new() } else { all().collect() };
        let asked = match is_current {
            true => dirty.iter().copied().filter(is_present).collect(),
            false => units.clone(),
        };
        let mut fresh = self.outlines(asked);
        let old = self.graph.clone();
        let links_alike = |(&unit, outline): (&Unit, &Arc<Outline>)| {
            old.shared_outline(unit).is_some_and(|old| old == outline || old.links_like(outline))
        };
        if has_same_units && fresh.iter().all(links_alike) {
            let nodes = fresh.into_iter().filter_map(|(unit, new)| Some((old.node(unit)?, new)));
            let nodes: Vec<_> = nodes.collect();
            drop(old);
            self.dirty = Some(nodes.iter().map(|&(node, _)| node).collect());
            let graph = Arc::make_mut(&mut self.graph);
            return nodes.into_iter().for_each(|(node, outline)| graph.resize(node, outline));
        }
        let units = if has_same_units { old.nodes().map(|n| old.unit(n)).collect() } else { units };
        let outline =
            |unit: &Unit| fresh.remove(unit).or_else(|| old.shared_outline(*unit).cloned());
        let outlines = units.iter().map(outline).map(Option::unwrap_or_default).collect();
        self.graph = Arc::new(SymbolGraph::new(units, outlines));
    }

    fn outlines(&mut self, units: Vec<Unit>) -> FxHashMap<Unit, Arc<Outline>> {
        let query = Query::new(0, Atom::new("outline"), false, |unit, is_broken: &Known<()>| {
            Arc::new(Outline::new(unit.db(), unit.version(), is_broken.own.is_none()))
        });
        let questions = units.iter().map(|&unit| {
            let Member { body, status } = self.members[&unit].clone();
            let known = Known::new((status == Status::Broken).then_some(()), Vec::new());
            Question { unit, body, known }
        });
        let outlines = self.answers(&query, questions.collect());
        units.into_iter().zip(outlines.into_iter().map(Option::unwrap_or_default)).collect()
    }

    fn answers<F: Memoised, R: Memoised>(
        &mut self,
        query: &Query,
        questions: Vec<Question<F>>,
    ) -> Vec<Option<R>> {
        let units: Vec<Unit> = questions.iter().map(|question| question.unit).collect();
        let Shared { memos, causes, .. } = &mut self.shared;
        let answers = memos.ask(self.db, self.layer, query, questions, causes);
        let failures = &mut self.changes.failures;
        let answers = units.into_iter().zip(answers);
        answers
            .map(|(unit, answer)| answer.map_err(|e| failures.insert(Some(unit), e)).ok())
            .collect()
    }

    pub(super) fn query<F: Memoised, R: Memoised>(
        &self,
        name: &str,
        work: impl Fn(&Rewriter<'_>, &Known<F>) -> R + Send + Sync + 'static,
    ) -> Query {
        Query::new(self.phase, Atom::new(name), false, move |unit, known| work(&unit, known))
    }

    /// Asks about the bodies that this phase started from.
    pub(super) fn ask_input<F: Memoised, R: Memoised>(
        &mut self,
        query: &Query,
        nodes: impl IntoIterator<Item = (Node, Known<F>)>,
    ) -> Vec<Option<R>> {
        let questions = nodes.into_iter().map(|(node, known)| {
            let unit = self.graph.unit(node);
            Question { unit, body: self.members[&unit].body.clone(), known }
        });
        let questions = questions.collect();
        self.answers(query, questions)
    }

    fn question<F>(&self, node: Node, known: Known<F>) -> Question<F> {
        let unit = self.graph.unit(node);
        let changed = self.changes.units.get(&unit).cloned().flatten();
        Question { unit, body: changed.or_else(|| self.members[&unit].body.clone()), known }
    }

    /// The units that the phase started from, and their references.
    pub fn graph(&self) -> Arc<SymbolGraph> {
        self.graph.clone()
    }

    /// What the query `name`, which is `work`, finds in the latest body of each of `nodes`.
    /// `None` stands for a panic, which is reported.
    pub fn ask<F: Memoised, R: Memoised>(
        &mut self,
        name: &str,
        nodes: impl IntoIterator<Item = (Node, Known<F>)>,
        work: impl Fn(&Rewriter<'_>, &Known<F>) -> R + Send + Sync + 'static,
    ) -> Vec<Option<R>> {
        let questions = nodes.into_iter().map(|(node, known)| self.question(node, known)).collect();
        self.answers(&self.query(name, work), questions)
    }

    /// Rewrites each of `nodes` by `work`, except those that phases may not change.
    pub fn rewrite<F: Memoised>(
        &mut self,
        nodes: impl IntoIterator<Item = (Node, Known<F>)>,
        work: impl Fn(&mut Rewriter<'_>, &Known<F>) + Send + Sync + 'static,
    ) {
        let graph = self.graph();
        let nodes = nodes.into_iter().filter(|&(node, _)| graph.outline(node).is_rewritable);
        self.rewrite_and_ask(nodes, work);
    }

    /// Like [`World::ask`], but `work` may rewrite too. That is undone where phases may change nothing.
    pub fn rewrite_and_ask<F: Memoised, R: Memoised>(
        &mut self,
        nodes: impl IntoIterator<Item = (Node, Known<F>)>,
        work: impl Fn(&mut Rewriter<'_>, &Known<F>) -> R + Send + Sync + 'static,
    ) -> Vec<Option<R>> {
        let verify_each = self.shared.verify_each;
        let query = Query::new(self.phase, self.name, true, move |mut rewriter, known| {
            (work(&mut rewriter, known), conclude(rewriter, verify_each))
        });
        let questions = nodes.into_iter().map(|(node, known)| self.question(node, known));
        let questions: Vec<_> = questions.collect();
        let units: Vec<Unit> = questions.iter().map(|question| question.unit).collect();
        let answers = self.answers::<F, (R, Conclusion)>(&query, questions);
        let take = |(unit, answer): (Unit, Option<(R, Conclusion)>)| {
            let (answer, conclusion) = answer?;
            let is_removed = matches!(self.changes.units.get(&unit), Some(None));
            match conclusion.filter(|_| !is_removed) {
                Some(Ok(body)) => drop(self.changes.units.insert(unit, Some(body))),
                Some(Err(failure)) => drop(self.changes.failures.insert(Some(unit), failure)),
                None => {}
            }
            Some(answer)
        };
        units.into_iter().zip(answers).map(take).collect()
    }

    /// Leaves `node` out of the next World. Nothing that stays may refer to it.
    pub fn remove(&mut self, node: Node) {
        self.changes.units.insert(self.graph.unit(node), None);
    }

    /// Adds `amount` to this phase's counter `key`, as [`Rewriter::count`] does.
    pub fn count(&self, key: &'static str, amount: usize) {
        self.db.recorder().count(self.name, key, amount);
    }
}

/// The new body, if there is one, or why it does not verify.
type Conclusion = Option<Result<Arc<Body>, String>>;

fn conclude(rewriter: Rewriter<'_>, verify_each: bool) -> Conclusion {
    let (db, version, phase) = (rewriter.db(), rewriter.version(), rewriter.phase());
    let body = Arc::new(rewriter.finish().filter(|_| version.is_rewritable(db))?);
    if verify_each
        && let Some(problem) =
            Version::create(db, version.unit(db), body.clone()).problems(db).first()
    {
        return Some(Err(format!("phase `{phase}` broke this unit: {}", problem.message)));
    }
    Some(Ok(body))
}

//! What one execution of a module phase keeps between runs, and how changes reach its decisions.

use std::sync::{Arc, OnceLock};

use super::UnitView;
use super::column::{Aspect, Cell, ColumnState, Relation, Rule, Trigger};
use super::update::Update;
use super::view::Reader;
use crate::ir::Atom;
use crate::phase::{Change, Outcome};
use crate::source::{Db, Threads, Unit};
use crate::world::{
    Causes, Committer, Condensation, Direction, Edges, IdSet, Lease, LinkChanges, Links, PerUnit,
    Retained, Status, Summarise, Summary, SymbolGraph, UnitId, UnitState, UnitStates, Units,
};

/// What every stage of one run works with.
pub(crate) struct RunContext<'a> {
    pub(crate) db: &'a dyn Db,
    pub(crate) shared: Shared<'a>,
}

/// The part of a [`RunContext`] that threads can share.
#[derive(Clone, Copy)]
pub(crate) struct Shared<'a> {
    pub(crate) units: &'a Units,
    pub(crate) committer: &'a Committer,
    pub(crate) causes: &'a Causes,
    pub(crate) threads: Threads,
}

impl<'a> std::ops::Deref for RunContext<'a> {
    type Target = Shared<'a>;

    fn deref(&self) -> &Shared<'a> {
        &self.shared
    }
}

impl RunContext<'_> {
    /// The summary of a unit in this `state`, and the member that has found it.
    pub(crate) fn summary(&self, id: UnitId, state: &UnitState) -> (Arc<Summary>, Option<Lease>) {
        if let Some(Retained::Summary(summary)) = &state.retained {
            return (summary.clone(), None);
        }
        let work = Summarise::new(state.status != Status::Broken, self.units);
        let member = self.committer.commit(self.db, state.input(self.units.unit(id)), work);
        (member.output::<Summarise>(self.db).clone(), Some(member))
    }

    /// Maps `items` in parallel, each with a context for its thread.
    pub(crate) fn map<T: Copy + Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&RunContext<'_>, T) -> R + Sync,
    ) -> Vec<R> {
        let shared = self.shared;
        shared.threads.map(self.db, items, |db, &item| work(&RunContext { db, shared }, item))
    }
}

/// A clone shares all that neither changes, so the next round of a loop starts from one.
#[derive(Clone, Default)]
pub(crate) struct WorldState {
    input: UnitStates,
    /// The units whose body, or something that their queries read, may have changed. They stay here
    /// until they are linked, so a run that is cancelled loses none.
    unlinked: IdSet,
    summaries: PerUnit<Lease>,
    pub(super) links: Links,
    condensations: Vec<Condensation>,
    pub(super) columns: Vec<ColumnState>,
    /// The units that the phase removed by their nodes.
    removed: IdSet,
    /// The units whose outcome may have changed since these were last taken.
    pub(crate) touched: IdSet,
    graph: OnceLock<Arc<SymbolGraph>>,
    /// The order of the units that the nodes of the graph follow.
    order_stamp: u64,
}

impl WorldState {
    /// The same World without any decision.
    pub(crate) fn without_columns(&self) -> Self {
        Self {
            input: self.input.clone(),
            unlinked: self.unlinked.clone(),
            summaries: self.summaries.clone(),
            links: self.links.clone(),
            ..Self::default()
        }
    }

    /// Makes `input` the World to work on. The queries of the `stale` units may give other answers.
    pub(crate) fn set_input(&mut self, input: &UnitStates, stale: impl Iterator<Item = UnitId>) {
        self.unlinked.extend(self.input.differences(input).chain(stale));
        self.input = input.clone();
    }

    /// Brings the summaries and links up to date.
    pub(super) fn link(&mut self, run: &RunContext<'_>) {
        if std::mem::replace(&mut self.order_stamp, run.units.order_stamp) != run.units.order_stamp
        {
            self.graph.take();
        }
        let ids = run.units.by_priority(self.unlinked.iter().copied());
        let input = &self.input;
        let summaries = run.map(&ids, |run, id| {
            let state = input.get(id)?;
            Some(run.summary(id, state))
        });
        let changes = self.links.update(ids.iter().zip(summaries).map(|(&id, found)| {
            let (summary, member) = found.unzip();
            self.summaries.set(id, member.flatten());
            (id, run.units.unit(id), run.units.file(id), summary)
        }));
        self.unlinked = IdSet::default();
        self.follow(&changes);
        for id in ids {
            self.touched.insert(id);
            self.notify(0, Aspect::Body, id, Trigger::Own);
        }
    }

    fn follow(&mut self, changes: &LinkChanges) {
        if !changes.changed.is_empty() {
            self.graph.take();
        }
        for components in &mut self.condensations {
            components.update(&self.links, &changes.relinked);
            let regrouped = std::mem::take(&mut components.regrouped);
            for column in &mut self.columns {
                if column.rule.order.is_some_and(|order| order.edges == components.edges) {
                    column.invalidate(regrouped.iter().copied(), Trigger::Own);
                }
            }
        }
        changes.changed.iter().for_each(|&id| self.notify(0, Aspect::Summary, id, Trigger::Own));
        changes.used.iter().for_each(|&id| self.notify(0, Aspect::Users, id, Trigger::Own));
        // Units that came or went are among these, and those have read nothing.
        for column in &mut self.columns {
            column.invalidate(changes.relinked.iter().copied(), Trigger::Own);
        }
    }

    /// Invalidates the decisions, in the columns from `first` on, that may have read `source` of `id`.
    /// `trigger` is why that has changed.
    fn notify(&mut self, first: usize, source: Aspect, id: UnitId, trigger: Trigger) {
        for column in &mut self.columns[first..] {
            let neighbours = |direction| Edges::Uses.neighbours(&self.links, id, direction);
            if column.watched.has(source, Relation::Own) {
                column.invalidate([id], trigger);
            }
            if column.watched.has(source, Relation::Used) {
                column.invalidate(neighbours(Direction::BottomUp), Trigger::Used(id));
            }
            if column.watched.has(source, Relation::User) {
                column.invalidate(neighbours(Direction::TopDown), Trigger::User);
            }
            if let Some(readers) = column.far_readers.get(id).cloned()
                && !matches!(source, Aspect::Body)
            {
                column.invalidate(readers.iter().copied(), Trigger::Used(id));
            }
        }
    }

    pub(super) fn condensation(&self, edges: Edges) -> &Condensation {
        let found = self.condensations.iter().find(|components| components.edges == edges);
        found.expect("a column in order has its components")
    }

    /// Makes `rule` that of the column at `index`, and decides again all that is not current.
    pub(super) fn update_column(
        &mut self,
        run: &RunContext<'_>,
        phase: Atom,
        index: usize,
        rule: Rule,
    ) {
        self.set_rule(index, rule);
        let column = &mut self.columns[index];
        column.invalidate(column.volatile.clone(), Trigger::Own);
        if column.dirty.is_empty() {
            return;
        }
        let (cells, inboxes, decided, watched) = Update::new(run, self, phase, index).run();
        let column = &mut self.columns[index];
        column.inboxes = inboxes;
        column.watched.merge(watched);
        column.dirty = Default::default();
        let (before, blank) =
            (std::mem::replace(&mut column.cells, cells.clone()), Cell::default());
        for (id, trigger) in decided {
            let (old, new) = (before.get(id).unwrap_or(&blank), cells.get(id).unwrap_or(&blank));
            self.columns[index].note(id, old, new);
            if old.value != new.value {
                self.notify(index + 1, Aspect::Column(index), id, trigger);
            }
            if old.outcome() != new.outcome() {
                run.causes
                    .note(run.units.unit(id), || format!("`{phase}` decides otherwise about it"));
                self.touched.insert(id);
                self.notify(index + 1, Aspect::Body, id, trigger);
            }
        }
    }

    fn set_rule(&mut self, index: usize, rule: Rule) {
        if self.columns.get(index).is_some_and(|column| column.rule == rule) {
            return;
        }
        if let Some(order) = rule.order
            && self.condensations.iter().all(|components| components.edges != order.edges)
        {
            self.condensations.push(Condensation::new(&self.links, order.edges));
        }
        match self.columns.get_mut(index) {
            Some(column) => column.rule = rule,
            None => self.columns.push(ColumnState::new(rule)),
        }
        self.columns[index].invalidate(self.links.ids(), Trigger::Own);
    }

    /// Ends a run that has asked for this many `columns`.
    pub(super) fn finish(&mut self, columns: usize, removed: IdSet) {
        for column in self.columns.drain(columns..) {
            self.touched.extend(column.cells.ids());
        }
        self.touched.extend(self.removed.symmetric_difference(&removed));
        self.removed = removed;
    }

    /// The state of a unit as the columns before the one at `index` have left it.
    pub(super) fn unit_before(&self, index: usize, id: UnitId) -> Option<UnitState> {
        self.outcome_of(&self.columns[..index], id).apply(self.input.get(id)?)
    }

    fn outcome_of(&self, columns: &[ColumnState], id: UnitId) -> Outcome {
        let mut all = Outcome::default();
        let outcomes = columns.iter().filter_map(|column| column.cells.get(id)?.outcome());
        outcomes.for_each(|outcome| all.append(outcome));
        all
    }

    /// All that `phase` has made of a unit.
    pub(crate) fn outcome(&self, phase: Atom, id: UnitId) -> Outcome {
        let mut outcome = self.outcome_of(&self.columns, id);
        if self.removed.contains(&id) {
            (outcome.change, outcome.changers) = (Change::Removed, vec![phase]);
        }
        outcome
    }

    pub(crate) fn graph(&self, run: &RunContext<'_>) -> Arc<SymbolGraph> {
        let new = || {
            let mut ids = run.units.in_order(run.db);
            ids.retain(|&id| self.links.contains(id));
            Arc::new(SymbolGraph::new(&self.links, &ids))
        };
        self.graph.get_or_init(new).clone()
    }

    /// What `read` finds of `unit`, if that is part of the World.
    pub(crate) fn read<R>(
        &self,
        units: &Units,
        unit: Unit,
        read: impl FnOnce(UnitView<'_>) -> R,
    ) -> Option<R> {
        let id = units.id(unit).filter(|&id| self.links.contains(id))?;
        Some(read(Reader::new(self, units, None, id).view()))
    }
}

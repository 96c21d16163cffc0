//! Deciding again the units of one column that are not current.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::column::{Cell, ColumnState, Order, Trigger, Watched};
use super::inbox::Inboxes;
use super::view::{Filling, Reader};
use super::{Decision, RunContext, WorldState};
use crate::ir::Atom;
use crate::phase::MAX_ROUNDS;
use crate::world::{Agenda, Direction, PerUnit, UnitId};

/// It works on a clone of the cells, so one that is cancelled changes nothing.
pub(super) struct Update<'a> {
    run: &'a RunContext<'a>,
    state: &'a WorldState,
    phase: Atom,
    index: usize,
    column: &'a ColumnState,
    cells: PerUnit<Cell>,
    inboxes: Inboxes,
    /// Why each unit is decided that was not dirty from the start.
    triggers: FxHashMap<UnitId, Trigger>,
    decided: Vec<UnitId>,
    watched: Watched,
}

impl<'a> Update<'a> {
    pub(super) fn new(
        run: &'a RunContext<'a>,
        state: &'a WorldState,
        phase: Atom,
        index: usize,
    ) -> Self {
        let column = &state.columns[index];
        let (triggers, decided, watched) = Default::default();
        Self {
            run,
            state,
            phase,
            index,
            column,
            cells: column.cells.clone(),
            inboxes: column.inboxes.clone(),
            triggers,
            decided,
            watched,
        }
    }

    /// Returns the new cells and inboxes, the units that were decided and why, and what they have read.
    pub(super) fn run(mut self) -> (PerUnit<Cell>, Inboxes, Vec<(UnitId, Trigger)>, Watched) {
        let dirty = self.column.dirty.keys().copied();
        let (present, gone): (Vec<_>, Vec<_>) =
            dirty.partition(|&id| self.state.links.contains(id));
        gone.iter().for_each(|&id| drop(self.take(id)));
        self.decided = gone;
        match self.column.rule.order {
            Some(order) => self.solve_in_order(order, present),
            None => {
                for (id, cell) in self.decide(&present) {
                    self.store(id, cell);
                }
                self.decided.extend(present);
            }
        }
        let decided =
            self.decided.iter().map(|&id| (id, trigger(self.column, &self.triggers, id))).collect();
        (self.cells, self.inboxes, decided, self.watched)
    }

    fn take(&mut self, id: UnitId) -> Cell {
        let cell = self.cells.set(id, None).unwrap_or_default();
        self.inboxes.withdraw(id, cell.sent());
        cell
    }

    fn store(&mut self, id: UnitId, cell: Cell) {
        self.inboxes.post(id, cell.sent());
        self.cells.update(id, Some(cell).filter(|cell| *cell != Cell::default()));
    }

    /// Decides `ids` in parallel. None of them sees what another decides here.
    fn decide(&mut self, ids: &[UnitId]) -> Vec<(UnitId, Cell)> {
        let Self { state, phase, index, column, ref cells, ref inboxes, ref triggers, .. } = *self;
        let ids = self.run.units.by_priority(ids.iter().copied());
        let decided = self.run.map(&ids, |run, id| {
            let filling = Filling { index, order: column.rule.order, cells, inboxes };
            let reader = Reader::new(state, run.units, Some(filling), id);
            let mut decision = Decision::new(run.db, run, &reader, phase);
            let value = column.rule.decide(&mut decision, index);
            let (query, cell) = (decision.query, decision.finish(value));
            if let Some(query) = query.filter(|_| run.causes.is_on()) {
                let old = column.cells.get(id).map_or(&[][..], |old| &old.members);
                if cell.members.iter().any(|member| !old.contains(member)) {
                    let trigger = trigger(column, triggers, id);
                    run.causes.note(run.units.unit(id), || explain(run, query, trigger));
                }
            }
            (cell, reader.watched.get())
        });
        decided.iter().for_each(|&(_, watched)| self.watched.merge(watched));
        ids.into_iter().zip(decided).map(|(id, (cell, _))| (id, cell)).collect()
    }

    /// Solves the components of `dirty`, and those that a changed value reaches, level by level.
    fn solve_in_order(&mut self, order: Order, dirty: Vec<UnitId>) {
        let (state, column) = (self.state, self.column);
        let components = state.condensation(order.edges);
        let mut agenda = Agenda::new(components, order.direction);
        // A unit may come after one that it no longer uses, which must not find its messages.
        dirty.iter().for_each(|&id| drop(self.take(id)));
        agenda.extend(dirty);
        // Then a reader is on the agenda already, and need be looked for only to explain the run.
        let is_all_dirty =
            !self.run.causes.is_on() && state.links.ids().all(|id| column.dirty.contains_key(&id));
        let blank = Cell::default();
        while let Some(leaders) = agenda.pop() {
            let members = leaders.iter().flat_map(|leader| components.members(leader));
            let members: Vec<UnitId> = members.copied().collect();
            self.solve_components(order, &members);
            for &id in members.iter().filter(|_| !is_all_dirty) {
                let [old, new] =
                    [&column.cells, &self.cells].map(|it| it.get(id).unwrap_or(&blank));
                if old.passes_like(new) {
                    continue;
                }
                let readers = order.edges.neighbours(&state.links, id, order.direction);
                for reader in readers.filter(|&it| components.leader(it) != components.leader(id)) {
                    self.note_trigger(order, reader, id);
                    agenda.extend([reader]);
                }
            }
            self.decided.extend(members);
        }
    }

    fn note_trigger(&mut self, order: Order, reader: UnitId, changed: UnitId) {
        if self.run.causes.is_on() {
            self.triggers.entry(reader).or_insert(match order.direction {
                Direction::BottomUp => Trigger::Used(changed),
                Direction::TopDown => Trigger::User,
            });
        }
    }

    /// Finds the values of `members`, which are whole components that do not depend on each other.
    fn solve_components(&mut self, order: Order, members: &[UnitId]) {
        let state = self.state;
        let components = state.condensation(order.edges);
        members.iter().for_each(|&id| drop(self.take(id)));
        let mut wave = members.to_vec();
        for round in 0.. {
            let may_go_on = |id: &UnitId| round < MAX_ROUNDS * components.members(id).len();
            assert!(wave.iter().all(may_go_on), "its values on a cycle do not settle");
            let mut next = Vec::new();
            for (id, mut cell) in self.decide(&wave) {
                let before = self.take(id);
                let is_on_cycle = components.members(&id).len() > 1
                    || state.links.entry(id).targets.contains(&Some(id));
                if is_on_cycle && !before.passes_like(&cell) {
                    let readers = order.edges.neighbours(&state.links, id, order.direction);
                    next.extend(
                        readers.filter(|&it| components.leader(it) == components.leader(id)),
                    );
                }
                // The next solve of the component goes through the same steps, and finds them done.
                let earlier = before.members.iter().filter(|it| !cell.members.contains(it));
                cell.members.extend(earlier.cloned().collect::<Vec<_>>());
                if before.outcome().is_some_and(|outcome| outcome.is_volatile) {
                    Arc::make_mut(cell.extras.get_or_insert_default()).outcome.is_volatile = true;
                }
                self.store(id, cell);
            }
            next.sort_unstable();
            next.dedup();
            wave = next;
            if wave.is_empty() {
                return;
            }
        }
    }
}

fn trigger(column: &ColumnState, triggers: &FxHashMap<UnitId, Trigger>, id: UnitId) -> Trigger {
    triggers.get(&id).or(column.dirty.get(&id)).copied().unwrap_or(Trigger::Own)
}

fn explain(run: &RunContext<'_>, query: Atom, trigger: Trigger) -> String {
    match trigger {
        Trigger::Used(id) if let Some(name) = run.units.unit(id).name(run.db) => {
            format!("what `{query}` knows of `{name}` changed")
        }
        Trigger::User => format!("what `{query}` knows of its callers changed"),
        _ => format!("`{query}` has use for it now"),
    }
}

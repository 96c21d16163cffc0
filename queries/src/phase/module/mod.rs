//! Phases that see a whole World.
//!
//! Such a phase is a short list of *columns*, each of which holds one comparable value for each unit.
//! A function decides the value from what it reads of the unit, of its neighbours and of earlier
//! columns. Those reads are noted, so after an edit only the decisions that it reaches are made again.

mod column;
mod decision;
mod inbox;
mod state;
mod update;
mod view;

use std::sync::Arc;

pub use column::Column;
use column::{Order, Rule};
pub use decision::Decision;
pub(crate) use state::{RunContext, Shared, WorldState};
pub use view::{UnitView, Use};

use crate::debug::debug_briefly;
use crate::graph::Node;
use crate::ir::Atom;
use crate::source::{Db, Root};
use crate::world::{Direction, Edges, IdSet, Memoised, SymbolGraph};

/// A transformation that sees the whole module. Its [`Phase::as_module`](super::Phase::as_module)
/// returns it.
///
/// It runs after every edit, so it should do no more than name its [columns](World::for_each). Those
/// are kept up to date unit by unit, in parallel.
pub trait ModulePhase {
    /// Makes the next World out of `world`.
    fn run_module(&self, world: &mut World<'_>);
}

/// A module as the phases so far have left it, and the decisions that make the next World.
pub struct World<'a> {
    run: &'a RunContext<'a>,
    state: &'a mut WorldState,
    phase: Atom,
    /// The number of columns that this run has asked for.
    columns: usize,
    removed: IdSet,
}

debug_briefly!(World<'_> { phase });

impl<'a> World<'a> {
    /// Has `work` bring the columns of `state` up to date, in the name of `phase`.
    pub(crate) fn run<R>(
        run: &'a RunContext<'a>,
        state: &'a mut WorldState,
        phase: Atom,
        work: impl FnOnce(&mut World<'_>) -> R,
    ) -> R {
        state.link(run);
        let mut world = World { run, state, phase, columns: 0, removed: IdSet::default() };
        let result = work(&mut world);
        world.state.finish(world.columns, world.removed);
        result
    }

    /// The database, for reading the host's own inputs. Pass what you read on in a context.
    pub fn db(&self) -> &'a dyn Db {
        self.run.db
    }

    /// A column with what `decide` returns for each unit.
    ///
    /// A decision is made again only if `context` or something that it has read differs from the last
    /// run's. It is a plain function, since what a closure captures could go stale unseen:
    ///
    /// ```compile_fail
    /// # use nestdb_queries::phase::World;
    /// # fn run(world: &mut World<'_>, limit: u32) {
    /// world.for_each((), |unit, _| Some(unit.summary().size > limit));
    /// # }
    /// ```
    ///
    /// ```
    /// # use nestdb_queries::phase::World;
    /// # fn run(world: &mut World<'_>, limit: u32) {
    /// world.for_each(limit, |unit, &limit| Some(unit.summary().size > limit));
    /// # }
    /// ```
    pub fn for_each<C: Memoised, T: Memoised>(
        &mut self,
        context: C,
        decide: fn(&mut Decision<'_>, &C) -> Option<T>,
    ) -> Column<T> {
        self.column(Rule::plain(context, decide))
    }

    /// Like [`World::for_each`], but values pass along `edges` in `direction`. So `decide` may read
    /// the column that it fills: for its own unit, and for those from which values come.
    ///
    /// On a cycle all values start as `None`, and a unit is decided again whenever one that it can read
    /// has changed. That has to end, as it does if values only rise within a finite lattice.
    pub fn for_each_in_order<C: Memoised, T: Memoised>(
        &mut self,
        edges: Edges,
        direction: Direction,
        context: C,
        decide: fn(&mut Decision<'_>, &C, Column<T>) -> Option<T>,
    ) -> Column<T> {
        self.column(Rule::ordered(Order { edges, direction }, context, decide))
    }

    fn column<T>(&mut self, rule: Rule) -> Column<T> {
        self.state.update_column(self.run, self.phase, self.columns, rule);
        self.columns += 1;
        Column::new(self.columns - 1)
    }

    /// Whether the next column of the last run went along `edges`, with a context of this type.
    pub(super) fn went_on_with<C: Memoised>(&self, edges: Edges) -> bool {
        self.state.columns.get(self.columns).is_some_and(|next| {
            next.rule.has_context::<C>()
                && next.rule.order.is_some_and(|order| order.edges == edges)
        })
    }

    /// Whether any decision in `column` is [marked](Decision::mark).
    pub(super) fn has_marks<T>(&self, column: Column<T>) -> bool {
        self.state.columns[column.index].marks > 0
    }

    /// A column that has a value for each unit which an external or an annex reaches.
    pub fn reached(&mut self) -> Column<()> {
        self.reached_from(|unit| unit.summary().symbol.root != Root::No || unit.is_doubtful())
    }

    /// A column that has a value for each unit which is reached from one that `is_root` accepts.
    pub fn reached_from(&mut self, is_root: fn(UnitView<'_>) -> bool) -> Column<()> {
        let (edges, direction) = (Edges::KeepsAlive, Direction::TopDown);
        self.for_each_in_order(edges, direction, is_root, |unit, is_root, reached| {
            let is_reached = |other: UnitView<'_>| other.get(reached).is_some();
            let is_kept = is_root(**unit)
                || unit.users().any(|found| is_reached(found.unit))
                || unit.fellows().any(is_reached);
            is_kept.then_some(())
        })
    }

    /// All units that the phase started from, and their references. Making it takes time in proportion
    /// to the module, after each edit that changes a summary.
    pub fn graph(&self) -> Arc<SymbolGraph> {
        self.state.graph(self.run)
    }

    /// What `read` finds of `node` of the [graph](World::graph), in the columns so far.
    pub fn read<R>(&self, node: Node, read: impl FnOnce(UnitView<'_>) -> R) -> R {
        let found = self.state.read(self.run.units, self.graph().unit(node), read);
        found.expect("a node is a unit of its World")
    }

    /// Leaves `node` of the [graph](World::graph) out of the next World. Nothing that stays may refer
    /// to it.
    pub fn remove(&mut self, node: Node) {
        self.removed.extend(self.run.units.id(self.graph().unit(node)));
    }

    /// Adds `amount` to this phase's counter `key`, as [`Rewriter::count`](super::Rewriter::count) does.
    pub fn count(&self, key: &'static str, amount: usize) {
        self.run.db.recorder().count(self.phase, key, amount);
    }
}

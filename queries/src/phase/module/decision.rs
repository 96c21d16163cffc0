//! Deciding about one unit, and the queries that a decision can ask of its body.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use super::UnitView;
use super::column::{Aspect, Cell, CellExtras};
use super::inbox::Message;
use super::state::RunContext;
use super::view::Reader;
use crate::debug::debug_briefly;
use crate::ir::Atom;
use crate::phase::{Change, Outcome, Rewriter, Tidiness, Working};
use crate::source::{Db, Extra};
use crate::world::{Input, Lease, Memoised, Status, Work};

/// The decision about one unit in one [column](super::World::for_each). It reads as a [`UnitView`].
///
/// Work on the unit's body is a salsa query of that body and of one comparable argument, so it runs
/// again only if one of them differs, or something that it has read through its [`Rewriter`].
pub struct Decision<'a> {
    view: UnitView<'a>,
    reader: &'a Reader<'a>,
    run: &'a RunContext<'a>,
    db: &'a dyn Db,
    phase: Atom,
    members: SmallVec<[Lease; 2]>,
    /// The name of the last query that it asked.
    pub(super) query: Option<Atom>,
    outcome: Outcome,
    is_marked: bool,
    sent: Vec<Message>,
}

debug_briefly!(Decision<'_> { view });

impl<'a> Deref for Decision<'a> {
    type Target = UnitView<'a>;

    fn deref(&self) -> &UnitView<'a> {
        &self.view
    }
}

impl<'a> Decision<'a> {
    pub(super) fn new(
        db: &'a dyn Db,
        run: &'a RunContext<'a>,
        reader: &'a Reader<'a>,
        phase: Atom,
    ) -> Self {
        let (members, outcome) = Default::default();
        Self {
            view: reader.view(),
            reader,
            run,
            db,
            phase,
            members,
            query: None,
            outcome,
            is_marked: false,
            sent: Vec::new(),
        }
    }

    pub(super) fn finish(self, value: Extra) -> Cell {
        let mut far_reads = self.reader.far_reads.take();
        far_reads.sort_unstable();
        far_reads.dedup();
        let Self { outcome, is_marked, sent, .. } = self;
        let extras = CellExtras { outcome, far_reads, is_marked, sent };
        let extras = (extras != CellExtras::default()).then(|| Arc::new(extras));
        Cell { value, members: self.members, extras }
    }

    /// What `work`, a query called `name`, finds in the unit's latest body. `None` if the unit has
    /// errors or was removed, and after a panic, which is reported.
    pub fn ask<K: Memoised, R: Memoised>(
        &mut self,
        name: &str,
        argument: K,
        work: fn(&Rewriter<'_>, &K) -> R,
    ) -> Option<R> {
        self.commit(Job { name: Atom::new(name), argument, work: JobKind::Ask(work) })
    }

    /// Like [`Decision::ask`], but `work` may rewrite the unit, and has the name of the phase. Its
    /// edits are dropped where phases may change nothing.
    pub fn rewrite<K: Memoised, R: Memoised>(
        &mut self,
        argument: K,
        work: fn(&mut Rewriter<'_>, &K) -> R,
    ) -> Option<R> {
        self.commit(Job { name: self.phase, argument, work: JobKind::Rewrite(work) })
    }

    fn commit<K: Memoised, R: Memoised>(&mut self, job: Job<K, R>) -> Option<R> {
        self.note(Aspect::Body);
        let before = self.reader.filling.map_or(0, |filling| filling.index);
        let state = self.outcome.apply(&self.reader.state.unit_before(before, self.id)?)?;
        if state.status == Status::Broken {
            return None;
        }
        self.query = Some(job.name);
        let member = self.run.committer.commit(self.db, state.input(self.unit()), job);
        let (result, outcome) = member.output::<Job<K, R>>(self.db);
        self.members.push(member.clone());
        match &outcome.change {
            Change::Body(_) if state.status == Status::Fixed => {
                self.outcome.append(&Outcome { change: Change::None, ..outcome.clone() });
            }
            _ => self.outcome.append(outcome),
        }
        result.clone()
    }

    /// Leaves the unit out of the next World. Nothing that stays may refer to it.
    pub fn remove(&mut self) {
        let changers = vec![self.phase];
        self.outcome.append(&Outcome { change: Change::Removed, changers, ..Outcome::default() });
    }

    /// The units that are on a cycle with this one, itself included, along the edges of a column
    /// [in order](super::World::for_each_in_order). Their order is the same for each of them, but
    /// depends on the history of edits.
    ///
    /// # Panics
    /// In any other column.
    pub fn cycle_members(&self) -> impl ExactSizeIterator<Item = UnitView<'a>> + use<'a> {
        self.view.component()
    }

    /// Whether `other` is one of the [cycle](Decision::cycle_members).
    pub fn shares_cycle_with(&self, other: UnitView<'_>) -> bool {
        other.is_in_component()
    }

    /// Adds `amount` to the phase's counter `key`, as [`Rewriter::count`] does.
    pub fn count(&self, key: &'static str, amount: usize) {
        self.db.recorder().count(self.phase, key, amount);
    }

    /// Marks the decision, for [`World::has_marks`](super::World::has_marks).
    pub(in crate::phase) fn mark(&mut self) {
        self.is_marked = true;
    }

    /// Sends `value` to `used`, along an edge of a column that is filled top-down.
    pub(in crate::phase) fn send<T: Memoised>(&mut self, used: UnitView<'_>, value: T) {
        self.sent.push((used.id, Extra::new(value)));
    }

    /// The join of what its users have [sent](Decision::send), at a cost that is logarithmic in their
    /// number. `join` is that of a lattice, and follows from the column's context alone.
    pub(in crate::phase) fn received<T: Memoised>(&self, join: impl Fn(&mut T, &T)) -> Option<T> {
        self.note(Aspect::Users);
        let join = |a: &Extra, b: &Extra| {
            let [a, b] = [a, b].map(|it| it.get::<T>().expect("a column sends one type"));
            let mut joined = a.clone();
            join(&mut joined, b);
            Extra::new(joined)
        };
        self.reader.filling?.inboxes.joined(self.id, &join)?.get().cloned()
    }
}

enum JobKind<K, R> {
    Ask(fn(&Rewriter<'_>, &K) -> R),
    Rewrite(fn(&mut Rewriter<'_>, &K) -> R),
}

struct Job<K, R> {
    name: Atom,
    argument: K,
    work: JobKind<K, R>,
}

impl<K: PartialEq, R> PartialEq for Job<K, R> {
    fn eq(&self, other: &Self) -> bool {
        let is_same_work = match (&self.work, &other.work) {
            (JobKind::Ask(own), JobKind::Ask(other)) => std::ptr::fn_addr_eq(*own, *other),
            (JobKind::Rewrite(own), JobKind::Rewrite(other)) => std::ptr::fn_addr_eq(*own, *other),
            _ => false,
        };
        is_same_work && self.name == other.name && self.argument == other.argument
    }
}

impl<K: Memoised, R: Memoised> Work for Job<K, R> {
    type Output = (Option<R>, Outcome);

    fn run(&self, db: &dyn Db, input: &Input) -> Self::Output {
        let _span = match self.work {
            JobKind::Ask(_) => db.recorder().enter(input.unit, self.name.as_str()),
            JobKind::Rewrite(_) => db.recorder().enter_phase(input.unit, self.name),
        };
        let mut working = Working::new(db, input);
        let result = working.run(db, self.name, Tidiness::Compact, |unit| match self.work {
            JobKind::Ask(work) => work(unit, &self.argument),
            JobKind::Rewrite(work) => work(unit, &self.argument),
        });
        (result.map(|(result, _)| result), working.outcome)
    }
}

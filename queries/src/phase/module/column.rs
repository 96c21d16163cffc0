//! Columns: a value for each unit, the rule that decides it, and what the decisions have read.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Decision;
use super::inbox::{Inboxes, Message};
use crate::phase::Outcome;
use crate::source::Extra;
use crate::world::{Direction, Edges, IdSet, Lease, Memoised, PerUnit, UnitId};

/// A value for some units of a [`World`](super::World). Later decisions of the same run of a phase
/// [read](super::UnitView::get) it.
pub struct Column<T> {
    pub(super) index: usize,
    value: PhantomData<fn() -> T>,
}

impl<T> Column<T> {
    pub(super) fn new(index: usize) -> Self {
        Self { index, value: PhantomData }
    }
}

impl<T> Clone for Column<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Column<T> {}

impl<T> PartialEq for Column<T> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<T> Eq for Column<T> {}

impl<T> fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Column({})", self.index)
    }
}

/// The way that values pass within a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Order {
    pub(super) edges: Edges,
    pub(super) direction: Direction,
}

type Decide = dyn Fn(&mut Decision<'_>, &Extra, usize) -> Extra + Send + Sync;

/// How a column is filled.
#[derive(Clone)]
pub(super) struct Rule {
    pub(super) order: Option<Order>,
    context: Extra,
    /// The address of the function that `decide` calls.
    address: usize,
    decide: Arc<Decide>,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address && self.order == other.order && self.context == other.context
    }
}

impl Rule {
    pub(super) fn plain<C: Memoised, T: Memoised>(
        context: C,
        decide: fn(&mut Decision<'_>, &C) -> Option<T>,
    ) -> Self {
        Self::new(None, context, decide as usize, move |unit, context, _| decide(unit, context))
    }

    pub(super) fn ordered<C: Memoised, T: Memoised>(
        order: Order,
        context: C,
        decide: fn(&mut Decision<'_>, &C, Column<T>) -> Option<T>,
    ) -> Self {
        Self::new(Some(order), context, decide as usize, decide)
    }

    fn new<C: Memoised, T: Memoised>(
        order: Option<Order>,
        context: C,
        address: usize,
        decide: impl Fn(&mut Decision<'_>, &C, Column<T>) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let decide: Arc<Decide> = Arc::new(move |unit, context, index| {
            let context = context.get().expect("a rule has the context of its function");
            decide(unit, context, Column::new(index)).map(Extra::new).unwrap_or_default()
        });
        Self { order, context: Extra::new(context), address, decide }
    }

    pub(super) fn has_context<C: Any>(&self) -> bool {
        self.context.get::<C>().is_some()
    }

    pub(super) fn decide(&self, unit: &mut Decision<'_>, index: usize) -> Extra {
        (self.decide)(unit, &self.context, index)
    }
}

/// Something about a unit that a decision can read.
#[derive(Clone, Copy)]
pub(super) enum Aspect {
    Body,
    Summary,
    /// How others use it.
    Users,
    Column(usize),
}

impl Aspect {
    /// Columns past the last bit share it, which costs only needless decisions.
    fn bit(self) -> u64 {
        1 << match self {
            Self::Body => 0,
            Self::Summary => 1,
            Self::Users => 2,
            Self::Column(index) => (3 + index).min(63),
        }
    }
}

/// What a unit that is read is to the unit being decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Own,
    Used,
    User,
}

/// The sources that are read in each relation. The links then tell who has read a unit, without a
/// record of each read.
#[derive(Clone, Copy, Default)]
pub(super) struct Watched([u64; 3]);

impl Watched {
    #[inline]
    pub(super) fn add(&mut self, source: Aspect, relation: Relation) {
        self.0[relation as usize] |= source.bit();
    }

    pub(super) fn has(self, source: Aspect, relation: Relation) -> bool {
        self.0[relation as usize] & source.bit() != 0
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }
}

/// One decision.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Cell {
    pub(super) value: Extra,
    /// The members that it has asked.
    pub(super) members: SmallVec<[Lease; 2]>,
    pub(super) extras: Option<Arc<CellExtras>>,
}

/// What most decisions do not have.
#[derive(Clone, Default, PartialEq)]
pub(super) struct CellExtras {
    pub(super) outcome: Outcome,
    /// The units that it has read other than as neighbours, in order.
    pub(super) far_reads: Vec<UnitId>,
    pub(super) is_marked: bool,
    pub(super) sent: Vec<Message>,
}

impl Cell {
    pub(super) fn outcome(&self) -> Option<&Outcome> {
        self.extras.as_ref().map(|extras| &extras.outcome).filter(|outcome| !outcome.is_empty())
    }

    pub(super) fn far_reads(&self) -> &[UnitId] {
        self.extras.as_ref().map_or(&[], |extras| &extras.far_reads)
    }

    pub(super) fn sent(&self) -> &[Message] {
        self.extras.as_ref().map_or(&[], |extras| &extras.sent)
    }

    /// Whether the decisions to which its value passes see the same in `other`.
    pub(super) fn passes_like(&self, other: &Self) -> bool {
        self.value == other.value && self.sent() == other.sent()
    }

    pub(super) fn is_marked(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.is_marked)
    }
}

/// Why a unit has to be decided again.
#[derive(Clone, Copy)]
pub(super) enum Trigger {
    Own,
    /// Something changed of this unit, which it uses.
    Used(UnitId),
    User,
}

#[derive(Clone)]
pub(super) struct ColumnState {
    pub(super) rule: Rule,
    pub(super) cells: PerUnit<Cell>,
    pub(super) inboxes: Inboxes,
    pub(super) watched: Watched,
    pub(super) far_readers: PerUnit<Arc<IdSet>>,
    /// Units stay here until they are done, so a run that is cancelled loses none.
    pub(super) dirty: FxHashMap<UnitId, Trigger>,
    pub(super) volatile: IdSet,
    pub(super) marks: usize,
}

impl ColumnState {
    pub(super) fn new(rule: Rule) -> Self {
        Self {
            rule,
            cells: PerUnit::default(),
            inboxes: Inboxes::default(),
            watched: Watched::default(),
            far_readers: PerUnit::default(),
            dirty: FxHashMap::default(),
            volatile: IdSet::default(),
            marks: 0,
        }
    }

    pub(super) fn invalidate(&mut self, ids: impl IntoIterator<Item = UnitId>, trigger: Trigger) {
        for id in ids {
            self.dirty.entry(id).or_insert(trigger);
        }
    }

    /// Brings the tables beside the cells up to date with the cell of `id`, which was `old`.
    pub(super) fn note(&mut self, id: UnitId, old: &Cell, new: &Cell) {
        self.marks = self.marks + usize::from(new.is_marked()) - usize::from(old.is_marked());
        if new.outcome().is_some_and(|outcome| outcome.is_volatile) {
            self.volatile.insert(id);
        } else {
            self.volatile.remove(&id);
        }
        if old.far_reads() == new.far_reads() {
            return;
        }
        for &read in old.far_reads() {
            Arc::make_mut(self.far_readers.place(read).get_or_insert_default()).remove(&id);
        }
        for &read in new.far_reads() {
            Arc::make_mut(self.far_readers.place(read).get_or_insert_default()).insert(id);
        }
    }
}

//! What a decision can read of a unit.

use std::cell::{Cell, RefCell};

use super::column::{Aspect, Cell as Decided, Order, Relation, Watched};
use super::inbox::Inboxes;
use super::{Column, WorldState};
use crate::debug::debug_briefly;
use crate::ir::Name;
use crate::source::Unit;
use crate::world::{Direction, Memoised, PerUnit, Summary, UnitId, Units, Usage, UseKinds};

/// The column that is being filled.
#[derive(Clone, Copy)]
pub(super) struct Filling<'a> {
    pub(super) index: usize,
    pub(super) order: Option<Order>,
    pub(super) cells: &'a PerUnit<Decided>,
    pub(super) inboxes: &'a Inboxes,
}

/// All that one decision can read, and what it has.
pub(super) struct Reader<'a> {
    pub(super) state: &'a WorldState,
    pub(super) units: &'a Units,
    pub(super) filling: Option<Filling<'a>>,
    pub(super) id: UnitId,
    pub(super) watched: Cell<Watched>,
    pub(super) far_reads: RefCell<Vec<UnitId>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        state: &'a WorldState,
        units: &'a Units,
        filling: Option<Filling<'a>>,
        id: UnitId,
    ) -> Self {
        Self { state, units, filling, id, watched: Cell::default(), far_reads: RefCell::default() }
    }

    pub(super) fn view(&'a self) -> UnitView<'a> {
        UnitView { reader: self, id: self.id, relation: Some(Relation::Own), is_upstream: true }
    }
}

/// A unit of a World as a decision sees it. Whatever is read through it is noted, and the decision is
/// made again when that changes.
#[derive(Clone, Copy)]
pub struct UnitView<'a> {
    reader: &'a Reader<'a>,
    pub(super) id: UnitId,
    /// `None` if it is no neighbour of the unit being decided.
    relation: Option<Relation>,
    /// Whether its value in the column being filled is ready to be read.
    is_upstream: bool,
}

debug_briefly!(UnitView<'_> { id });

/// One end of a reference between units.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Use<'a> {
    /// The unit at that end.
    pub unit: UnitView<'a>,
    /// The name by which the user refers to the other.
    pub name: Name,
    /// How it does.
    pub usage: &'a Usage,
}

impl<'a> UnitView<'a> {
    #[inline]
    pub(super) fn note(self, source: Aspect) {
        let Some(relation) = self.relation else {
            return self.reader.far_reads.borrow_mut().push(self.id);
        };
        let mut watched = self.reader.watched.get();
        watched.add(source, relation);
        self.reader.watched.set(watched);
    }

    fn order(self) -> Option<Order> {
        self.reader.filling?.order
    }

    fn neighbour(
        self,
        (id, name, usage): (UnitId, Name, &'a Usage),
        relation: Relation,
    ) -> Use<'a> {
        let is_own = self.relation == Some(Relation::Own);
        let from =
            if relation == Relation::Used { Direction::BottomUp } else { Direction::TopDown };
        let is_along = |order: Order| order.direction == from && order.edges.admits(usage.kinds);
        let is_upstream = is_own && self.order().is_some_and(is_along);
        let unit = Self { id, relation: is_own.then_some(relation), is_upstream, ..self };
        Use { unit, name, usage }
    }

    /// The unit.
    pub fn unit(self) -> Unit {
        self.reader.units.unit(self.id)
    }

    /// What other units see of it, as the phase found it.
    pub fn summary(self) -> &'a Summary {
        self.note(Aspect::Summary);
        self.reader.state.links.summary(self.id)
    }

    /// The units that it uses, in the order of its slots.
    pub fn uses(self) -> impl Iterator<Item = Use<'a>> {
        self.note(Aspect::Summary);
        self.reader.state.links.uses(self.id).map(move |used| self.neighbour(used, Relation::Used))
    }

    /// The units that use it. Their order depends on the history of edits, so no result may.
    pub fn users(self) -> impl Iterator<Item = Use<'a>> {
        self.note(Aspect::Users);
        self.reader.state.links.users(self.id).map(move |user| self.neighbour(user, Relation::User))
    }

    /// The unit of another file that defines what this one declares.
    pub fn definition(self) -> Option<Self> {
        self.uses().find(|found| found.usage.kinds == UseKinds::IMPORT).map(|found| found.unit)
    }

    /// All the ways in which the World uses it.
    pub fn use_kinds(self) -> UseKinds {
        self.note(Aspect::Users);
        self.reader.state.links.use_kinds(self.id)
    }

    /// Whether it is internal, and is used in none but these `kinds`.
    pub fn is_only_used(self, kinds: UseKinds) -> bool {
        self.summary().symbol.is_internal && (kinds | UseKinds::NAME).contains(self.use_kinds())
    }

    /// The number of direct calls of it.
    pub fn calls(self) -> u32 {
        self.note(Aspect::Users);
        self.reader.state.links.call_counts(self.id).0
    }

    /// The number of those that are marked to be inlined.
    pub fn forced_calls(self) -> u32 {
        self.note(Aspect::Users);
        self.reader.state.links.call_counts(self.id).1
    }

    /// Whether a name that has no definition, or several, may mean it.
    pub(super) fn is_doubtful(self) -> bool {
        self.note(Aspect::Users);
        self.reader.state.links.is_doubtful(self.id)
    }

    /// Members of its group. They are on a cycle with it, and so are decided together with it.
    pub(super) fn fellows(self) -> impl Iterator<Item = Self> {
        let fellows = self.reader.state.links.fellows(self.id).iter();
        fellows.map(move |&id| Self { id, ..self })
    }

    /// The units of the component being decided, in an order that is the same for each of them.
    pub(super) fn component(self) -> impl ExactSizeIterator<Item = Self> {
        let order = self.order().expect("only a column in order has components");
        let members = self.reader.state.condensation(order.edges).members(&self.reader.id).iter();
        members.map(move |&id| Self { id, relation: None, is_upstream: false, ..self })
    }

    pub(super) fn is_in_component(self) -> bool {
        self.order().is_some_and(|order| {
            let components = self.reader.state.condensation(order.edges);
            components.leader(self.id) == components.leader(self.reader.id)
        })
    }

    /// Its value in `column`.
    ///
    /// # Panics
    /// If that is not decided yet: the column is a later one, or is being filled and its values do not
    /// come from this unit.
    pub fn get<T: Memoised>(self, column: Column<T>) -> Option<&'a T> {
        let cells = match self.reader.filling.filter(|filling| column.index >= filling.index) {
            Some(filling) => {
                let is_ready = column.index == filling.index && self.is_upstream;
                assert!(is_ready, "it reads a value that is not decided yet");
                filling.cells
            }
            None => {
                self.note(Aspect::Column(column.index));
                &self.reader.state.columns[column.index].cells
            }
        };
        cells.get(self.id)?.value.get()
    }
}

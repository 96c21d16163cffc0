//! What a run that prepares for no edit keeps of a unit's source.
//!
//! Work on such a unit is no query. So salsa records nothing of it, and its result is freed as soon as
//! no stage needs it. Whatever is not retained, such as a position, is asked of the queries, which read
//! the unit a second time.

use std::sync::{Arc, Weak};

use super::summary::unplaced_names_in;
use super::{Identical, Status, Summary, UnitState};
use crate::analysis::{ControlFlows, SlotFacts, is_rewritable};
use crate::ir::{Body, Name};
use crate::source::{Db, Diagnostic, Env, Parsed, Span, Spelling, Unit, UnitEnv};

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Retained {
    /// A unit without code never changes, and is seldom asked for anything else.
    Summary(Arc<Summary>),
    Code(Identical<RetainedCode>),
}

/// All but the body of a unit with code. That is in the Worlds, and goes with the last that has it.
pub(crate) struct RetainedCode {
    pub(super) defined: Vec<Name>,
    pub(super) unplaced: Vec<Name>,
    slots: Vec<Name>,
    facts: SlotFacts,
    spelling: Arc<Spelling>,
    body: Weak<Body>,
    body_size: [usize; 3],
    /// The part of the text that a printed body replaces.
    pub(crate) content: Span,
    /// The whole reading, if it is needed to put comments back.
    pub(crate) commented: Option<Parsed>,
}

impl UnitState {
    /// Reads and checks the text of `unit` outside any query.
    pub(crate) fn retain(db: &dyn Db, unit: Unit) -> (Self, Vec<Diagnostic>) {
        let (parsed, flows) = (unit.read_transient(db), ControlFlows::default());
        let found = unit.diagnostics_of(db, Env::transient(db, unit), &parsed, &flows);
        if found.iter().any(Diagnostic::is_error) {
            return (Self::BROKEN, found);
        }
        let (body, names) = (&parsed.body, &parsed.names);
        let env = UnitEnv::of_reading(Env::transient(db, unit), &parsed);
        let unplaced = unplaced_names_in(db, unit, body, &names.references, &env);
        if body.all_blocks().len() <= 1 {
            let mut summary = Summary::named(db, unit, &names.defined, true);
            summary.describe(unit.format(db).linkage(), body, &env, false, || &unplaced);
            let retained = Some(Retained::Summary(Arc::new(summary)));
            return (Self { body: None, status: Status::Fixed, retained }, found);
        }
        let (format, content) = (unit.format(db), parsed.map.content());
        let has_comments = !parsed.inner_comments(format, unit.text(db)).is_empty();
        let code = RetainedCode {
            defined: names.defined.clone(),
            unplaced,
            slots: names.slots().to_vec(),
            facts: SlotFacts::find(format, &env),
            spelling: parsed.spelling.clone(),
            body: Arc::downgrade(body),
            body_size: size_of_body(body),
            content,
            commented: has_comments.then(|| parsed.clone()),
        };
        let status = Status::of_valid(is_rewritable(body, || &code.facts));
        let retained = Some(Retained::Code(Identical(Arc::new(code))));
        (Self { body: Some(body.clone()), status, retained }, found)
    }
}

fn size_of_body(body: &Body) -> [usize; 3] {
    [body.all_ops().len(), body.all_blocks().len(), body.all_values().len()]
}

impl RetainedCode {
    /// The environment of the source of `unit`.
    pub(crate) fn env<'a>(&'a self, db: &'a dyn Db, unit: Unit) -> UnitEnv<'a> {
        UnitEnv::of_parts(Env::transient(db, unit), &self.slots, &self.spelling)
    }

    /// The facts of the slots of `body`.
    pub(crate) fn facts(&self, db: &dyn Db, unit: Unit, body: &Body) -> SlotFacts {
        self.facts.followed_by(unit.format(db), body.imports().names(), &Env::transient(db, unit))
    }

    /// Whether `body` is the very one that was read.
    pub(crate) fn is_source(&self, body: &Arc<Body>) -> bool {
        std::ptr::eq(self.body.as_ptr(), Arc::as_ptr(body))
    }

    /// Whether `body` equals the one that was read. Phases may have undone each other's changes.
    pub(crate) fn equals_source(&self, db: &dyn Db, unit: Unit, body: &Arc<Body>) -> bool {
        size_of_body(body) == self.body_size
            && *body == self.body.upgrade().unwrap_or_else(|| unit.read_transient(db).body)
    }
}

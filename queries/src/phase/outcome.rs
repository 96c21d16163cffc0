//! What phases made of one unit.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use crate::ir::{Atom, Body};
use crate::source::{Diagnostic, Unit};
use crate::world::{Status, UnitState};

/// What becomes of a unit in the next World.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Change {
    #[default]
    None,
    Body(Arc<Body>),
    Removed,
    /// A phase failed on it, for this reason.
    Failed(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) change: Change,
    /// The phases that made the change.
    pub(crate) changers: Vec<Atom>,
    /// What they reported, counted from the unit's start.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The units that the next World must have.
    pub(crate) required: Vec<Unit>,
    /// Whether a phase may have read something of which no index knows. Each run then asks salsa
    /// whether the outcome is still current.
    pub(crate) is_volatile: bool,
}

impl Outcome {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it holds nothing but perhaps a new body.
    pub(crate) fn only_rewrites(&self) -> bool {
        matches!(self.change, Change::None | Change::Body(_))
            && self.diagnostics.is_empty()
            && self.required.is_empty()
    }

    /// Adds what `later` work on the same unit did. Nothing undoes a failure or a removal.
    pub(crate) fn append(&mut self, later: &Self) {
        if later.change != Change::None && matches!(self.change, Change::None | Change::Body(_)) {
            self.change = later.change.clone();
        }
        self.changers.extend(&later.changers);
        self.diagnostics.extend_from_slice(&later.diagnostics);
        self.required.extend(&later.required);
        self.is_volatile |= later.is_volatile;
    }

    /// The state that a unit in this `state` is left in; `None` if it is removed.
    pub(crate) fn apply(&self, state: &UnitState) -> Option<UnitState> {
        match &self.change {
            Change::None => Some(state.clone()),
            Change::Body(body) => {
                let (body, retained) = (Some(body.clone()), state.retained.clone());
                Some(UnitState { body, status: Status::Rewritable, retained })
            }
            Change::Removed => None,
            Change::Failed(_) => Some(UnitState::BROKEN),
        }
    }
}

/// Runs `work`. A panic in it becomes an error that blames `phase`.
pub(crate) fn caught<R>(phase: Atom, work: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        if payload.is::<salsa::Cancelled>() {
            resume_unwind(payload);
        }
        format!("phase `{phase}` panicked: {}", panic_message(&*payload).unwrap_or("no message"))
    })
}

/// What a panic with this `payload` has said.
#[doc(hidden)]
pub fn panic_message(payload: &(dyn Any + Send)) -> Option<&str> {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied())
}

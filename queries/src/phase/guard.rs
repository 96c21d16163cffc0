//! Turning a panic in a phase into a diagnostic that names it.
//!
//! A panic is only labelled within a query, and caught outside all queries. So salsa remembers
//! nothing of the failed run, whose dependencies are incomplete.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::ir::Atom;

struct PhasePanic(String);

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Runs `work`, and lets a panic in it blame `phase`.
pub(super) fn blaming<R>(phase: Atom, work: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        if payload.is::<salsa::Cancelled>() || payload.is::<PhasePanic>() {
            resume_unwind(payload);
        }
        let text = format!("phase `{phase}` panicked: {}", message(&*payload));
        resume_unwind(Box::new(PhasePanic(text)))
    })
}

/// Runs `work` outside any query. A panic that blames a phase becomes an error.
pub(super) fn caught<R>(work: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<PhasePanic>() {
        Ok(panic) => panic.0,
        Err(other) => resume_unwind(other),
    })
}

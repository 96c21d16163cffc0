//! The queries of one round: each phase of a stage, once, on one unit.

use std::sync::Arc;

use super::guard::blaming;
use super::{Phase, Rewriter};
use crate::ir::{Atom, Body};
use crate::source::{Db, Unit, Version};

/// Phases that follow each other in a pipeline with no loop starting or ending between them.
#[salsa::input]
pub(super) struct Stage {
    pub(super) phases: Vec<(Atom, Arc<dyn Phase>)>,
    #[returns(copy)]
    pub(super) verify_each: bool,
}

/// What one round does to one unit.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Task {
    pub(super) stage: Stage,
    /// The body that the rounds before have left; `None` is the source's.
    pub(super) body: Option<Arc<Body>>,
    /// The phases from this one on have seen this very body and left it alone.
    pub(super) settled_from: usize,
}

/// A unit's input in the World of one round.
#[salsa::input]
pub(super) struct Entry {
    #[returns(copy)]
    pub(super) unit: Unit,
    pub(super) task: Task,
}

/// What a round made of a unit.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Swept {
    /// The new body, if any phase changed it.
    pub(super) body: Option<Arc<Body>>,
    /// The position and name of each phase that changed it.
    pub(super) changed_by: Vec<(usize, Atom)>,
    /// Why the last of those phases is at fault, if the body does not verify.
    pub(super) failure: Option<String>,
}

/// One phase and its input. A struct, since salsa would intern several arguments and later reclaim
/// them, which reruns queries that nothing had invalidated.
#[salsa::tracked]
struct Application<'db> {
    #[returns(copy)]
    version: Version<'db>,
    #[returns(copy)]
    stage: Stage,
    #[returns(copy)]
    position: usize,
}

#[salsa::tracked(returns(copy))]
fn apply<'db>(db: &'db dyn Db, application: Application<'db>) -> Option<Version<'db>> {
    let version = application.version(db);
    let (name, phase) = &application.stage(db).phases(db)[application.position(db)];
    let unit = version.unit(db);
    let _span = db.recorder().enter_phase(unit, *name);
    let mut rewriter = Rewriter::new(db, version, *name);
    blaming(*name, || phase.run(&mut rewriter));
    Some(Version::create(db, unit, Arc::new(rewriter.finish()?)))
}

#[salsa::tracked]
pub(super) fn sweep(db: &dyn Db, entry: Entry) -> Swept {
    let (unit, task) = (entry.unit(db), entry.task(db));
    let _span = db.recorder().enter(unit, "round");
    let mut version = match &task.body {
        Some(body) => Version::create(db, unit, body.clone()),
        None => unit.version(db),
    };
    let mut swept = Swept::default();
    for (position, &(name, _)) in task.stage.phases(db).iter().enumerate() {
        if position >= task.settled_from && swept.body.is_none() {
            break;
        }
        let Some(next) = apply(db, Application::new(db, version, task.stage, position)) else {
            continue;
        };
        version = next;
        swept.body = Some(version.body(db).clone());
        swept.changed_by.push((position, name));
        if task.stage.verify_each(db)
            && let Some(problem) = version.problems(db).first()
        {
            swept.failure = Some(format!("phase `{name}` broke this unit: {}", problem.message));
            break;
        }
    }
    swept
}

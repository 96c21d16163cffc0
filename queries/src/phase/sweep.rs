//! The queries of one round: each phase of a stage, once, on one unit.

use std::sync::Arc;

use salsa::Durability;

use super::guard::blaming;
use super::{Phase, Rewriter};
use crate::ir::{Atom, Body};
use crate::source::{Db, Transform, Transformer, Unit, Version};

/// Phases that follow each other in a pipeline with no loop starting or ending between them.
#[salsa::input]
pub(super) struct Stage {
    pub(super) phases: Vec<StagePhase>,
    #[returns(copy)]
    pub(super) verify_each: bool,
}

pub(super) struct StagePhase {
    name: Atom,
    phase: Arc<dyn Phase>,
    transformer: Transformer,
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
    /// Each phase that changed it.
    pub(super) changed_by: Vec<Atom>,
    /// The phases from this one on would leave the new body alone.
    pub(super) settled_from: usize,
    /// Why the last of those phases is at fault, if the body does not verify.
    pub(super) failure: Option<String>,
}

/// Makes the query that runs `phase` on a version.
pub(super) fn stage_phase(db: &dyn Db, phase: Arc<dyn Phase>) -> StagePhase {
    let (name, own) = (Atom::new(phase.name()), phase.clone());
    let transform: Transform = Arc::new(move |db, version| {
        let _span = db.recorder().enter_phase(version.unit(db), name);
        let mut rewriter = Rewriter::new(db, version, name);
        blaming(name, || {
            own.run(&mut rewriter);
            rewriter.finish()
        })
    });
    let transformer = Transformer::builder(transform).durability(Durability::HIGH).new(db);
    StagePhase { name, phase, transformer }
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
    for (position, &StagePhase { name, ref phase, transformer }) in
        task.stage.phases(db).iter().enumerate()
    {
        if position >= task.settled_from && swept.body.is_none() {
            break;
        }
        let Some(next) = version.transformed(db, transformer) else {
            continue;
        };
        swept.settled_from = position + usize::from(!phase.settles(version.body(db)));
        version = next;
        swept.body = Some(version.body(db).clone());
        swept.changed_by.push(name);
        if task.stage.verify_each(db)
            && let Some(problem) = version.problems(db).first()
        {
            swept.failure = Some(format!("phase `{name}` broke this unit: {}", problem.message));
            break;
        }
    }
    swept
}

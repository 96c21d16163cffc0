//! A body on its way through phases, with the analyses that they have asked of it.
//!
//! The bodies between the phases of one query would be most of the memory if salsa kept them. So they
//! get no [`Version`] unless a phase asks for one, and their analyses go when they do.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use salsa::plumbing::{AsId, FromId};

use super::sealed::Sealed;
use super::{Change, Outcome, Rewriter, caught};
use crate::analysis::{
    Constants, ControlFlow, ControlFlows, SlotFacts, all_effects, is_rewritable,
};
use crate::ir::{Atom, Body, Effects, Name, Op, Region, Table};
use crate::source::{Db, Diagnostic, Env, Parsed, SourceMap, Unit, UnitEnv, Version};
use crate::world::{Input, Lease, RetainedCode};

/// What follows from the names that a body has imported.
#[derive(Default)]
struct Linked {
    slots: OnceCell<Vec<Name>>,
    facts: OnceCell<SlotFacts>,
}

/// What follows from all of a body.
#[derive(Default)]
struct Analyses {
    /// A version borrows from the database, so only its id is kept.
    version: OnceCell<salsa::Id>,
    effects: OnceCell<Table<Op, Effects>>,
    sealed: OnceCell<Option<Sealed>>,
    flows: ControlFlows,
    constants: OnceCell<Constants>,
}

/// A reading of a unit that no query keeps.
pub(crate) struct Transient {
    pub(crate) parsed: Parsed,
    /// Whether a phase has asked for a version. Queries on that read the unit a second time.
    pub(crate) is_published: Cell<bool>,
}

/// Where the names of a unit come from, and the facts about them.
#[derive(Clone)]
enum Source {
    Queries,
    Transient(Rc<Transient>),
    Retained(Arc<RetainedCode>),
}

/// How far a body is from its canonical form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tidiness {
    Compact,
    /// See [`Body::is_thinned`].
    Thinned,
}

/// The current body of a unit within one query, and all that phases have said of it so far.
pub(crate) struct Working {
    pub(crate) unit: Unit,
    pub(crate) body: Arc<Body>,
    tidiness: Tidiness,
    /// Whether the body is that of the unit's own version.
    is_source: bool,
    source: Source,
    linked: Linked,
    analyses: Analyses,
    pub(crate) outcome: Outcome,
}

impl Working {
    pub(crate) fn new(db: &dyn Db, input: &Input) -> Self {
        let (body, is_source) = (input.body(db).clone(), input.body.is_none());
        let source = input.retained.clone().map_or(Source::Queries, |it| Source::Retained(it.0));
        Self { is_source, ..Self::of_body(input.unit, body, source) }
    }

    /// The source of `unit`, for use outside any query.
    pub(crate) fn of_transient(unit: Unit, transient: Rc<Transient>) -> Self {
        let Parsed { body, is_thinned, .. } = &transient.parsed;
        let tidiness = if *is_thinned { Tidiness::Thinned } else { Tidiness::Compact };
        Self { tidiness, ..Self::of_body(unit, body.clone(), Source::Transient(transient)) }
    }

    /// Another body of the same unit.
    pub(super) fn with_body(&self, body: Body) -> Self {
        Self::of_body(self.unit, Arc::new(body), self.source.clone())
    }

    fn of_body(unit: Unit, body: Arc<Body>, source: Source) -> Self {
        Self {
            unit,
            body,
            tidiness: Tidiness::Compact,
            is_source: false,
            source,
            linked: Linked::default(),
            analyses: Analyses::default(),
            outcome: Outcome::default(),
        }
    }

    pub(super) fn of_version(db: &dyn Db, version: Version<'_>) -> Self {
        let input = Input::new(version.unit(db), Some(version.body(db).clone()));
        let working = Self::new(db, &input);
        working.analyses.version.get_or_init(|| version.as_id());
        working
    }

    /// Runs `work` in the name of `phase`, and goes on with the body that it leaves. Returns its result
    /// and whether that is a new body; `None` if it failed, which the outcome then says. A new body is
    /// at least as tidy as `wanted`.
    pub(crate) fn run<R>(
        &mut self,
        db: &dyn Db,
        phase: Atom,
        wanted: Tidiness,
        work: impl FnOnce(&mut Rewriter<'_>) -> R,
    ) -> Option<(R, bool)> {
        let finished = caught(phase, || {
            let mut rewriter = Rewriter::new(db, self, phase);
            (work(&mut rewriter), rewriter.finish(wanted))
        });
        let (result, (body, said)) = match finished {
            Ok(finished) => finished,
            Err(failure) => {
                // A query that the panic went through has left no dependencies.
                db.report_untracked_read();
                self.outcome.is_volatile = true;
                self.outcome.change = Change::Failed(failure);
                return None;
            }
        };
        self.outcome.append(&said);
        let Some((body, tidiness)) = body else { return Some((result, false)) };
        if body.imports().names() != self.body.imports().names() {
            self.linked = Linked::default();
        }
        self.outcome.change = Change::Body(body.clone());
        self.go_on_with(body, tidiness);
        if !self.outcome.changers.contains(&phase) {
            self.outcome.changers.push(phase);
        }
        Some((result, true))
    }

    fn go_on_with(&mut self, body: Arc<Body>, tidiness: Tidiness) {
        (self.body, self.tidiness) = (body, tidiness);
        (self.is_source, self.analyses) = (false, Analyses::default());
    }

    /// What an `edited` copy of the body becomes, unless it is the same program.
    pub(super) fn successor(
        &self,
        edited: Box<Body>,
        wanted: Tidiness,
    ) -> Option<(Arc<Body>, Tidiness)> {
        let op_count = self.body.placed_op_count();
        if wanted == Tidiness::Thinned
            && edited.placed_op_count() != op_count
            && edited.is_thinned(&self.body)
        {
            return Some((edited.into(), Tidiness::Thinned));
        }
        let output = edited.into_compacted();
        let is_same = match self.tidiness {
            Tidiness::Compact => output == *self.body,
            Tidiness::Thinned => {
                output.all_ops().len() == op_count && output == self.body.compacted()
            }
        };
        (!is_same).then(|| (Arc::new(output), Tidiness::Compact))
    }

    pub(crate) fn is_thinned(&self) -> bool {
        self.tidiness == Tidiness::Thinned
    }

    /// Drops the garbage that the reader or phases have left in the body.
    pub(crate) fn compact(&mut self) {
        if self.is_thinned() {
            self.go_on_with(Arc::new(self.body.compacted()), Tidiness::Compact);
            if let Change::Body(body) = &mut self.outcome.change {
                *body = self.body.clone();
            }
        }
    }

    /// The same, if phases have changed it.
    pub(crate) fn compact_result(&mut self) {
        if matches!(self.outcome.change, Change::Body(_)) {
            self.compact();
        }
    }

    /// The body, for an analysis that counts on its numbering.
    pub(super) fn compact_body(&self) -> &Arc<Body> {
        let is_compact = self.tidiness == Tidiness::Compact;
        assert!(is_compact, "it tolerates garbage, but asks for an analysis that does not");
        &self.body
    }

    pub(crate) fn version<'db>(&self, db: &'db dyn Db) -> Version<'db> {
        let body = self.compact_body();
        let new = || match &self.source {
            Source::Queries if self.is_source => self.unit.version(db),
            Source::Queries => Version::create(db, self.unit, body.clone()),
            Source::Retained(code) if code.is_source(body) => self.unit.version(db),
            source => {
                if let Source::Transient(transient) = source {
                    transient.is_published.set(true);
                }
                // Its member is emptied by the next write, and none comes while `db` is borrowed.
                Lease::publish(db, self.unit, body.clone()).1
            }
        };
        Version::from_id(*self.analyses.version.get_or_init(|| new().as_id()))
    }

    pub(crate) fn env<'a>(&'a self, db: &'a dyn Db) -> UnitEnv<'a> {
        let env = match &self.source {
            Source::Queries => UnitEnv::new(db, self.unit),
            Source::Transient(it) => UnitEnv::of_reading(Env::transient(db, self.unit), &it.parsed),
            Source::Retained(code) => code.env(db, self.unit),
        };
        match self.body.imports().names() {
            [] => env,
            imported => {
                let slots = self.linked.slots.get_or_init(|| [env.own_slots(), imported].concat());
                env.with_slots(slots)
            }
        }
    }

    pub(super) fn source_map<'a>(&'a self, db: &'a dyn Db) -> &'a SourceMap {
        // That of a transient reading lacks the uses of values.
        self.unit.source_map(db)
    }

    /// Those of the source, which no phase has changed yet.
    pub(crate) fn diagnostics(&self, db: &dyn Db) -> Vec<Diagnostic> {
        match &self.source {
            Source::Transient(transient) => {
                let env = Env::transient(db, self.unit);
                self.unit.diagnostics_of(db, env, &transient.parsed, &self.analyses.flows)
            }
            _ => self.unit.diagnostics(db),
        }
    }

    /// Whether the body has code that phases may change.
    pub(crate) fn is_rewritable(&self, db: &dyn Db) -> bool {
        is_rewritable(&self.body, || self.facts(db))
    }

    #[inline]
    pub(super) fn facts(&self, db: &dyn Db) -> &SlotFacts {
        self.linked.facts.get_or_init(|| match &self.source {
            Source::Queries => SlotFacts::new(db, self.unit, &self.body),
            Source::Transient(_) => SlotFacts::find(self.unit.format(db), &self.env(db)),
            Source::Retained(code) => code.facts(db, self.unit, &self.body),
        })
    }

    pub(super) fn effects(&self, db: &dyn Db) -> &Table<Op, Effects> {
        self.analyses.effects.get_or_init(|| all_effects(self.compact_body(), self.facts(db)))
    }

    #[inline]
    pub(super) fn sealed(&self) -> Option<&Sealed> {
        self.analyses.sealed.get_or_init(|| Sealed::find(&self.body)).as_ref()
    }

    pub(super) fn constants(&self) -> &Constants {
        self.analyses.constants.get_or_init(|| Constants::new(&self.body))
    }

    pub(super) fn control_flow<'a>(
        &'a self,
        db: &'a dyn Db,
        region: Region,
    ) -> Option<ControlFlow<'a>> {
        // The verifier has asked for those of the source.
        match self.is_source {
            true => Some(self.version(db).cfg(db, region)?.control_flow(db)),
            false => self.analyses.flows.of(&self.body, region),
        }
    }
}

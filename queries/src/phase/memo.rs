//! The one door through which module-level phases work on units: remembered jobs.
//!
//! A job sees one body, and what its phase [knows](Known) of other units. Both are its input, so it
//! runs again exactly when either differs. Steps share their jobs, so a unit that a round of the
//! pipeline leaves alone costs the next round a lookup.

use std::any::{Any, TypeId};
use std::fmt::Debug;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::{Durability, Setter};

use super::Rewriter;
use super::explain::Causes;
use super::guard::{blaming, caught};
use crate::ir::{Atom, Body, Name};
use crate::source::{Db, Extra, Unit, Version, in_parallel};

/// What can be remembered and compared from one run to the next.
pub trait Memoised: Any + Clone + Debug + Eq + Send + Sync {}

impl<T: Any + Clone + Debug + Eq + Send + Sync> Memoised for T {}

/// What a module-level phase tells the work on one unit about the rest of the module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Known<F> {
    /// What follows for the unit itself from how others use it.
    pub own: Option<F>,
    /// What is known of other units, by name.
    pub others: Vec<(Name, F)>,
}

impl<F> Default for Known<F> {
    fn default() -> Self {
        Self::new(None, Vec::new())
    }
}

impl<F> Known<F> {
    /// Knowledge of the unit itself and of others.
    pub fn new(own: Option<F>, others: Vec<(Name, F)>) -> Self {
        Self { own, others }
    }

    /// Whether nothing is known.
    pub fn is_empty(&self) -> bool {
        self.own.is_none() && self.others.is_empty()
    }
}

type Work = dyn Fn(Rewriter<'_>, &Extra) -> Extra + Send + Sync;

/// The address of a query's phase, the type of its closure, and its name.
type Identity = (usize, TypeId, Atom);

/// A function that jobs run.
#[derive(Clone)]
pub(super) struct Query {
    identity: Identity,
    name: Atom,
    is_phase: bool,
    work: Arc<Work>,
}

impl Query {
    pub(super) fn new<F: Memoised, R: Memoised, W>(
        phase: usize,
        name: Atom,
        is_phase: bool,
        work: W,
    ) -> Self
    where
        W: Fn(Rewriter<'_>, &Known<F>) -> R + Send + Sync + 'static,
    {
        let erased = move |rewriter: Rewriter<'_>, known: &Extra| {
            Extra::new(work(rewriter, known.get().expect("a job holds the input of its query")))
        };
        Self { identity: (phase, TypeId::of::<W>(), name), name, is_phase, work: Arc::new(erased) }
    }
}

struct Request {
    query: Query,
    /// `None` is the source's body.
    body: Option<Arc<Body>>,
    known: Extra,
}

#[salsa::input]
struct Job {
    #[returns(copy)]
    unit: Unit,
    request: Request,
}

#[salsa::tracked]
fn perform(db: &dyn Db, job: Job) -> Extra {
    let (unit, Request { query, body, known }) = (job.unit(db), job.request(db));
    let _span = match query.is_phase {
        true => db.recorder().enter_phase(unit, query.name),
        false => db.recorder().enter(unit, query.name.as_str()),
    };
    let version = match body {
        Some(body) => Version::create(db, unit, body.clone()),
        None => unit.version(db),
    };
    blaming(query.name, || (query.work)(Rewriter::new(db, version, query.name), known))
}

struct Memo {
    job: Job,
    identity: Identity,
    /// The layer that may give the job another input.
    owner: usize,
    /// The last run that asked for it.
    used_in: u64,
    /// Kept outside salsa, so that a unit which no edit concerned is not asked whether it is current.
    answer: Option<Extra>,
}

/// One question to a query.
pub(super) struct Question<F> {
    pub(super) unit: Unit,
    pub(super) body: Option<Arc<Body>>,
    pub(super) known: Known<F>,
}

/// The jobs of one file.
#[derive(Default)]
pub(super) struct Memos {
    by_unit: FxHashMap<Unit, Vec<Memo>>,
    run: u64,
}

impl Memos {
    /// Starts a run in which the `stale` units have to ask salsa again.
    pub(super) fn start_run(&mut self, stale: &[Unit]) {
        self.run += 1;
        for unit in stale {
            self.by_unit.get_mut(unit).into_iter().flatten().for_each(|memo| memo.answer = None);
        }
    }

    /// The answers to `questions`, in order. An error tells of a panic.
    pub(super) fn ask<F: Memoised, R: Memoised>(
        &mut self,
        db: &mut dyn Db,
        layer: usize,
        query: &Query,
        questions: Vec<Question<F>>,
        causes: &mut Causes,
    ) -> Vec<Result<R, String>> {
        let mut answers = Vec::with_capacity(questions.len());
        let mut open = Vec::new();
        for question in questions {
            let unit = question.unit;
            let (index, memo) = self.find(db, layer, query, question, causes);
            if memo.answer.is_none() {
                open.push((answers.len(), unit, index, memo.job));
            }
            answers.push(Ok(memo.answer.clone().unwrap_or_default()));
        }
        open.sort_by_cached_key(|&(_, unit, ..)| unit.turn(db));
        let results = in_parallel(db, &open, |db, &(.., job)| caught(|| perform(db, job).clone()));
        for ((position, unit, index, _), result) in open.into_iter().zip(results) {
            self.by_unit.entry(unit).or_default()[index].answer = result.clone().ok();
            answers[position] = result;
        }
        let typed = |answer: Extra| answer.get::<R>().expect("a query has one result type").clone();
        answers.into_iter().map(|answer| answer.map(typed)).collect()
    }

    /// The job for `question`. Salsa never frees an input, so one that is out of use is taken over.
    fn find<F: Memoised>(
        &mut self,
        db: &mut dyn Db,
        layer: usize,
        query: &Query,
        Question { unit, body, known }: Question<F>,
        causes: &mut Causes,
    ) -> (usize, &Memo) {
        let (run, memos) = (self.run, self.by_unit.entry(unit).or_default());
        let is_equal = |memo: &Memo| {
            let request = || memo.job.request(db);
            memo.identity == query.identity
                && request().known.get() == Some(&known)
                && request().body == body
        };
        let index = memos.iter().position(is_equal).unwrap_or_else(|| {
            let spare = memos.iter().position(|memo| {
                memo.identity == query.identity && memo.owner == layer && memo.used_in < run
            });
            let before = spare.and_then(|index| memos[index].job.request(db).known.get());
            causes.note_knowledge(unit, query.name, before, &known);
            let request = Request { query: query.clone(), body, known: Extra::new(known) };
            let Some(index) = spare else {
                let job = Job::builder(unit, request).unit_durability(Durability::HIGH).new(db);
                let identity = query.identity;
                memos.push(Memo { job, identity, owner: layer, used_in: run, answer: None });
                return memos.len() - 1;
            };
            memos[index].job.set_request(db).to(request);
            memos[index].answer = None;
            index
        });
        memos[index].used_in = run;
        (index, &memos[index])
    }
}

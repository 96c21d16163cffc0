//! Members: the salsa inputs through which all work on a unit within a World is done.
//!
//! A member holds a unit, a body and a comparable description of the work. Stages that commit equal
//! ones share one input, so a unit that a round leaves alone costs the next round nothing.
//!
//! A member is written once, which needs no `&mut`: committing cancels no reader, and any thread can
//! do it. When its last [`Lease`] is dropped, the next write to the database empties it for reuse.
//!
//! Work on a [retained](super::retained) unit needs no member. Its leases hold the result themselves.

use std::any::Any;
use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use salsa::Setter;
use smallvec::SmallVec;

use super::RetainedCode;
use crate::ir::Body;
use crate::source::{Db, Extra, Pool, Unit, Version, spares};

/// What can be remembered and compared from one run to the next.
pub trait Memoised: Any + Clone + Debug + Eq + Send + Sync {}

impl<T: Any + Clone + Debug + Eq + Send + Sync> Memoised for T {}

/// A shared value that cannot be compared, and so equals only itself. One without data equals all of
/// its type.
pub(crate) struct Identical<T: ?Sized>(pub(crate) Arc<T>);

impl<T: ?Sized> Clone for Identical<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Debug for Identical<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(std::any::type_name::<T>())
    }
}

impl<T: ?Sized> PartialEq for Identical<T> {
    fn eq(&self, other: &Self) -> bool {
        // Behind a wide pointer, values without data may still be of different types.
        let is_sized = size_of::<&T>() == size_of::<usize>();
        Arc::ptr_eq(&self.0, &other.0) || is_sized && size_of_val(&*self.0) == 0
    }
}

impl<T: ?Sized> Eq for Identical<T> {}

/// A unit and one of its bodies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Input {
    pub(crate) unit: Unit,
    /// `None` is the source's body.
    pub(crate) body: Option<Arc<Body>>,
    /// If there is any, there is a body too, and the work is no query.
    pub(crate) retained: Option<Identical<RetainedCode>>,
}

impl Input {
    pub(crate) fn new(unit: Unit, body: Option<Arc<Body>>) -> Self {
        Self { unit, body, retained: None }
    }

    /// The version of the body, for use within a query.
    pub(crate) fn version<'db>(&self, db: &'db dyn Db) -> Version<'db> {
        match &self.body {
            Some(body) => Version::create(db, self.unit, body.clone()),
            None => self.unit.version(db),
        }
    }

    /// The body, for use within a query.
    pub(crate) fn body<'a>(&'a self, db: &'a dyn Db) -> &'a Arc<Body> {
        self.body.as_ref().unwrap_or_else(|| self.unit.version(db).body(db))
    }
}

/// A query on one body. Equal values must do the same.
pub(crate) trait Work: Any + PartialEq + Send + Sync {
    type Output: Memoised;

    fn run(&self, db: &dyn Db, input: &Input) -> Self::Output;
}

/// Makes a version of a body.
#[derive(PartialEq)]
struct Publish;

impl Work for Publish {
    type Output = Option<Input>;

    fn run(&self, db: &dyn Db, input: &Input) -> Option<Input> {
        db.recorder().hide();
        Some(input.clone())
    }
}

trait AnyWork: Any + Send + Sync {
    fn run_erased(&self, db: &dyn Db, input: &Input) -> Extra;
}

impl<W: Work> AnyWork for W {
    fn run_erased(&self, db: &dyn Db, input: &Input) -> Extra {
        Extra::new(self.run(db, input))
    }
}

struct Request<W: ?Sized = dyn AnyWork> {
    input: Input,
    has_version: AtomicBool,
    work: W,
}

#[salsa::input]
struct Member {
    /// `None` once a query has found it empty. It cannot be filled then until it is set again.
    cell: OnceLock<Option<Arc<Request>>>,
}

impl Member {
    fn request(self, db: &dyn Db) -> Option<&Request> {
        self.cell(db).get_or_init(|| None).as_deref()
    }
}

#[salsa::tracked]
fn perform(db: &dyn Db, member: Member) -> Extra {
    let Some(request) = member.request(db) else {
        db.recorder().hide();
        return Extra::default();
    };
    request.work.run_erased(db, &request.input)
}

#[salsa::tracked(returns(copy))]
fn resulting_version<'db>(db: &'db dyn Db, member: Member) -> Option<Version<'db>> {
    db.recorder().hide();
    member.request(db)?.has_version.store(true, Ordering::Relaxed);
    Some(perform(db, member).get::<Option<Input>>()?.as_ref()?.version(db))
}

/// The members of one database.
#[derive(Default)]
struct Members {
    live: DashMap<Unit, SmallVec<[Weak<Holding>; 2]>, FxBuildHasher>,
    pool: Arc<Pool<Member>>,
}

/// It reads nothing that changes, so it runs once for each database.
#[salsa::tracked(no_eq)]
fn members(db: &dyn Db) -> Members {
    db.recorder().hide();
    spares(db).recycler.get_or_init(|| recycle);
    Members::default()
}

/// Empties the retired members. Salsa frees a result only when its query runs again.
fn recycle(db: &mut dyn Db) {
    let pool = members(db).pool.clone();
    // Emptying one may let go of others.
    while let retired @ [_, ..] = &pool.take_retired()[..] {
        for &member in retired {
            let request = member.set_cell(db).to(OnceLock::new()).into_inner().flatten();
            perform(db, member);
            if request.is_some_and(|request| request.has_version.load(Ordering::Relaxed)) {
                resulting_version(db, member);
            }
            member.set_cell(db).to(OnceLock::new());
        }
        pool.add_empty(retired.to_vec());
    }
}

struct Holding {
    request: Arc<Request>,
    memo: Memo,
}

/// Where the result of a request is kept.
enum Memo {
    /// In salsa. The member goes back to this pool.
    Member(Member, Arc<Pool<Member>>),
    Plain(OnceLock<Extra>),
}

impl Memo {
    fn new(db: &dyn Db, request: &Arc<Request>, pool: &Arc<Pool<Member>>) -> Self {
        if request.input.retained.is_some() {
            return Self::Plain(OnceLock::new());
        }
        let spare = pool.take(|spare| spare.cell(db).set(Some(request.clone())).is_ok());
        let member = spare.unwrap_or_else(|| Member::new(db, Some(request.clone()).into()));
        Self::Member(member, pool.clone())
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        if let Memo::Member(member, pool) = &self.memo {
            pool.retire(*member);
        }
    }
}

/// Keeps a member, and with it salsa's results for it.
#[derive(Clone)]
pub(crate) struct Lease(Arc<Holding>);

impl PartialEq for Lease {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Lease {
    /// The member that does `work` on `input`, which is committed unless it exists.
    pub(crate) fn commit<W: Work>(db: &dyn Db, input: Input, work: W) -> Self {
        let Members { live, pool } = members(db);
        let mut live = live.entry(input.unit).or_default();
        let mut leases = live.iter().rev().filter_map(Weak::upgrade).map(Self);
        let equal = leases.find(|it| it.work() == Some(&work) && it.0.request.input == input);
        equal.unwrap_or_else(|| {
            let has_version = AtomicBool::new(false);
            let request: Arc<Request> = Arc::new(Request { input, has_version, work });
            let holding = Arc::new(Holding { memo: Memo::new(db, &request, pool), request });
            live.retain(|holding| holding.strong_count() > 0);
            live.push(Arc::downgrade(&holding));
            Self(holding)
        })
    }

    /// Makes a version of a `body` of `unit` from outside any query, and the member that keeps it.
    pub(crate) fn publish(db: &dyn Db, unit: Unit, body: Arc<Body>) -> (Self, Version<'_>) {
        let member = Self::commit(db, Input::new(unit, Some(body)), Publish);
        let version = member.version(db).expect("publishing gives a version");
        (member, version)
    }

    /// Whether nothing else keeps the member.
    pub(super) fn is_only(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// The work, if it is a `W`.
    fn work<W: Work>(&self) -> Option<&W> {
        let work: &dyn Any = &self.0.request.work;
        work.downcast_ref()
    }

    /// `None` for a retained unit.
    fn member(&self) -> Option<Member> {
        match self.0.memo {
            Memo::Member(member, _) => Some(member),
            Memo::Plain(_) => None,
        }
    }

    /// The body that the work starts from, unless that is the source's.
    pub(crate) fn body<'db>(&self, db: &'db dyn Db) -> Option<&'db Arc<Body>> {
        self.member()?.request(db)?.input.body.as_ref()
    }

    /// The result of the work, which is a `W`.
    pub(crate) fn output<'a, W: Work>(&'a self, db: &'a dyn Db) -> &'a W::Output {
        let Holding { request, memo } = &*self.0;
        let output = match memo {
            Memo::Member(member, _) => perform(db, *member),
            Memo::Plain(cell) => cell.get_or_init(|| request.work.run_erased(db, &request.input)),
        };
        output.get().expect("a member gives the output of its work")
    }

    /// Like [`Lease::output`], for work that is a query. Its result outlives this lease.
    pub(crate) fn into_output<W: Work>(self, db: &dyn Db) -> &W::Output {
        let output = self.member().and_then(|member| perform(db, member).get());
        output.expect("a member gives the output of its work")
    }

    /// The version of the result, for work whose output is an optional [`Input`].
    pub(crate) fn version<'db>(&self, db: &'db dyn Db) -> Option<Version<'db>> {
        resulting_version(db, self.member()?)
    }
}

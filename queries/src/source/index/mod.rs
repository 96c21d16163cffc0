//! Which unit defines each name, and which units have asked.
//!
//! Salsa keeps no reverse edges, and asking every unit whether it is up to date costs more than an
//! edit may. So each lookup notes its reader here, and an edit hands out just those.

mod definers;
pub(super) mod env;

use std::collections::VecDeque;
use std::sync::OnceLock;

use dashmap::DashMap;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use salsa::Setter;

use self::definers::{Definer, Definers};
use super::{Db, Unit, spares};
use crate::debug::debug_briefly;
use crate::ir::Name;

/// Counted names that differ only in this many low bits of their number share an input. Debug
/// information has hundreds of thousands of them.
const BUCKET_BITS: u32 = 8;

/// Results from before an edit still ask for a name that it removed, so this many such buckets stay.
const KEPT_VACANT: usize = 16;

/// The definitions of one bucket of names. A missing name has a bucket too, so that defining it later
/// reaches its readers.
#[salsa::input]
pub(crate) struct Binding {
    cell: OnceLock<Definers>,
}

impl Binding {
    fn with(db: &dyn Db, definers: Definers) -> Self {
        let spare = spares(db).bindings.take(|spare| spare.cell(db).set(definers.clone()).is_ok());
        spare.unwrap_or_else(|| Self::new(db, definers.into()))
    }

    #[inline]
    pub(super) fn definers(self, db: &dyn Db) -> &Definers {
        self.cell(db).get_or_init(Definers::default)
    }

    /// Makes a spare of it.
    pub(super) fn empty(self, db: &mut dyn Db) {
        self.set_cell(db).to(OnceLock::new());
    }
}

struct Bucket {
    binding: Binding,
    /// Units that asked who defines a name.
    readers: FxHashSet<Unit>,
    /// Those of them that also read a definer's declaration.
    declaration_readers: FxHashSet<Unit>,
}

impl Bucket {
    fn new(binding: Binding) -> Self {
        Self { binding, readers: FxHashSet::default(), declaration_readers: FxHashSet::default() }
    }

    fn empty(db: &dyn Db) -> Self {
        Self::new(Binding::with(db, Definers::default()))
    }

    fn all_readers(&self) -> impl Iterator<Item = &Unit> {
        self.readers.iter().chain(&self.declaration_readers)
    }
}

/// The buckets that have one unit among their readers, and whether as one of declarations. Its queries
/// ask for the same names after every edit, and find them here without a lock that threads contend for.
#[derive(Default)]
pub struct Subscriptions(Mutex<FxHashMap<Name, (Binding, bool)>>);

debug_briefly!(Subscriptions {});

impl Subscriptions {
    pub(super) fn clear(&self) {
        *self.0.lock() = FxHashMap::default();
    }
}

#[derive(Default)]
pub(super) struct Index {
    buckets: DashMap<Name, Bucket, FxBuildHasher>,
    /// The buckets that lost their last definition, oldest first.
    vacated: Mutex<VecDeque<Name>>,
}

#[inline]
pub(super) fn bucket_of(name: Name) -> Name {
    if is_counted(name) { name.rounded(BUCKET_BITS) } else { name }
}

/// Whether `name` lies in the bucket `key`, if it is a counted one. Otherwise that bucket lacks it.
#[inline]
pub(super) fn is_counted_in(name: Name, key: Name) -> bool {
    name.rounded(BUCKET_BITS) == key
}

/// Enough of `names` to reach the readers of all.
pub(super) fn one_of_each_bucket(names: &[Name]) -> Vec<Name> {
    names.chunk_by(|&a, &b| bucket_of(a) == bucket_of(b)).map(|run| run[0]).collect()
}

/// Whether a tool counted the name out, as `!12` or `@.str.12`. A symbol such as `@f12` is someone's
/// choice, and comes and goes alone, which should not disturb the readers of `@f13`. Nor should a new
/// attribute group, of which there are few, disturb the many readers of `#0`.
#[inline]
fn is_counted(name: Name) -> bool {
    match name.stem().as_bytes() {
        [b'@', .., last] => *last == b'.',
        stem => stem != b"#",
    }
}

/// Definitions that an edit adds and removes, by bucket.
#[derive(Default)]
pub(super) struct Rebinding {
    buckets: FxHashMap<Name, BucketChange>,
}

#[derive(Default)]
struct BucketChange {
    leaving: FxHashSet<Unit>,
    arriving: Vec<Definer>,
}

impl Rebinding {
    /// Removes all definitions of `unit`, which are `names`.
    pub(super) fn remove(&mut self, unit: Unit, names: &[Name]) {
        for &name in names {
            self.buckets.entry(bucket_of(name)).or_default().leaving.insert(unit);
        }
    }

    pub(super) fn add(&mut self, unit: Unit, names: &[Name]) {
        for run in names.chunk_by(|&a, &b| bucket_of(a) == bucket_of(b)) {
            let arriving = &mut self.buckets.entry(bucket_of(run[0])).or_default().arriving;
            arriving.extend(run.iter().map(|name| (name.number(), unit)));
        }
    }
}

impl Index {
    pub(super) fn bindings(&self) -> Vec<Binding> {
        self.buckets.iter().map(|bucket| bucket.binding).collect()
    }

    /// The bucket `key`, noting that `reader`, which has these `subscriptions`, depends on it.
    pub(super) fn read(
        &self,
        db: &dyn Db,
        key: Name,
        (reader, subscriptions): (Unit, &Subscriptions),
        declarations: bool,
    ) -> Binding {
        let mut subscriptions = subscriptions.0.lock();
        if let Some(&(binding, has_declarations)) = subscriptions.get(&key)
            && (has_declarations || !declarations)
        {
            return binding;
        }
        let mut bucket = self.buckets.entry(key).or_insert_with(|| Bucket::empty(db));
        match declarations {
            true => bucket.declaration_readers.insert(reader),
            false => bucket.readers.insert(reader),
        };
        subscriptions.insert(key, (bucket.binding, declarations));
        bucket.binding
    }

    /// The bucket of `name`, for a reader that no edit need reach.
    pub(super) fn binding(&self, db: &dyn Db, name: Name) -> Binding {
        let key = bucket_of(name);
        let new = || self.buckets.entry(key).or_insert_with(|| Bucket::empty(db)).binding;
        self.known_binding(key).unwrap_or_else(new)
    }

    /// The bucket `key` if there is one, which is enough outside any query.
    pub(super) fn known_binding(&self, key: Name) -> Option<Binding> {
        self.buckets.get(&key).map(|bucket| bucket.binding)
    }

    pub(super) fn has_declaration_readers(&self, names: &[Name]) -> bool {
        self.any_bucket(names, |bucket| !bucket.declaration_readers.is_empty())
    }

    pub(super) fn add_readers(&self, names: &[Name], stale: &mut FxHashSet<Unit>) {
        self.any_bucket(names, |bucket| {
            stale.extend(bucket.all_readers());
            false
        });
    }

    pub(super) fn add_declaration_readers(&self, names: &[Name], stale: &mut FxHashSet<Unit>) {
        self.any_bucket(names, |bucket| {
            stale.extend(&bucket.declaration_readers);
            false
        });
    }

    fn any_bucket(&self, names: &[Name], mut test: impl FnMut(&Bucket) -> bool) -> bool {
        let mut runs = names.chunk_by(|&a, &b| bucket_of(a) == bucket_of(b));
        runs.any(|run| self.buckets.get(&bucket_of(run[0])).is_some_and(|bucket| test(&bucket)))
    }

    /// Fills the index of a new file.
    pub(super) fn fill(&self, db: &dyn Db, rebinding: Rebinding) {
        for (key, change) in rebinding.buckets {
            let binding = Binding::with(db, Definers::new(change.arriving));
            self.buckets.insert(key, Bucket::new(binding));
        }
    }

    /// Applies `rebinding`, and adds the readers of whatever that changes to `stale`.
    pub(super) fn rebind(
        &self,
        db: &mut dyn Db,
        rebinding: Rebinding,
        stale: &mut FxHashSet<Unit>,
    ) {
        for (key, change) in rebinding.buckets {
            let entry = self.buckets.entry(key);
            let binding = entry.or_insert_with(|| Bucket::empty(db)).binding;
            let old = binding.definers(db);
            let staying = old.all().iter().filter(|(_, unit)| !change.leaving.contains(unit));
            let new = Definers::new(staying.chain(&change.arriving).copied().collect());
            if new != *old {
                binding.set_cell(db).to(new.into());
                if let Some(bucket) = self.buckets.get(&key) {
                    stale.extend(bucket.all_readers());
                }
                if binding.definers(db).all().is_empty() {
                    self.vacate(db, key, stale);
                }
            }
        }
    }

    /// Notes that the bucket `key` has lost its last definition, and reclaims one that did long ago.
    fn vacate(&self, db: &mut dyn Db, key: Name, stale: &mut FxHashSet<Unit>) {
        let mut vacated = self.vacated.lock();
        vacated.push_back(key);
        let oldest = if vacated.len() > KEPT_VACANT { vacated.pop_front() } else { None };
        let is_vacant = |_: &Name, bucket: &Bucket| bucket.binding.definers(db).all().is_empty();
        if let Some((key, bucket)) = oldest.and_then(|key| self.buckets.remove_if(&key, is_vacant))
        {
            // Whatever still asks for the name has to look again, and so makes a new bucket.
            bucket.binding.empty(db);
            bucket.all_readers().for_each(|it| _ = it.subscriptions(db).0.lock().remove(&key));
            stale.extend(bucket.all_readers());
            spares(db).bindings.add_empty(vec![bucket.binding]);
        }
    }
}

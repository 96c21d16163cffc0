//! Interned strings.

use std::cell::RefCell;
use std::fmt;
use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::identity_by_address;

/// A short interned string: a name or a keyword. It is never freed.
#[derive(Clone, Copy)]
pub struct Atom(&'static Entry);

identity_by_address!(Atom);

struct Entry {
    text: &'static str,
    id: AtomId,
}

/// An atom in half the room, for a place that seldom needs its text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct AtomId(pub(super) u32);

static EMPTY: Entry = Entry { text: "", id: AtomId(0) };
/// All others, in the order of their ids.
static ENTRIES: boxcar::Vec<Entry> = boxcar::Vec::new();
static ATOMS: LazyLock<DashMap<&'static str, Atom, FxBuildHasher>> =
    LazyLock::new(DashMap::default);

/// A thread forgets the atoms that it has seen when they are this many.
const MOST_SEEN: usize = 7000;

thread_local! {
    /// Spares threads from contending for the locks of `ATOMS`.
    static SEEN: RefCell<FxHashMap<&'static str, Atom>> = RefCell::default();
}

impl Atom {
    /// Interns `text`.
    pub fn new(text: &str) -> Self {
        if text.is_empty() {
            return Self::default();
        }
        SEEN.with_borrow_mut(|seen| {
            seen.get(text).copied().unwrap_or_else(|| {
                let atom = Self::shared(text);
                if seen.len() == MOST_SEEN {
                    seen.clear();
                }
                seen.insert(atom.as_str(), atom);
                atom
            })
        })
    }

    fn shared(text: &str) -> Self {
        if let Some(known) = ATOMS.get(text) {
            return *known;
        }
        let text: &'static str = String::leak(text.to_owned());
        let entry = |index: usize| {
            let id = u32::try_from(index + 1).expect("so many atoms would take 200 GB");
            Entry { text, id: AtomId(id) }
        };
        *ATOMS.entry(text).or_insert_with(|| Self(&ENTRIES[ENTRIES.push_with(entry)]))
    }

    #[inline]
    pub(super) fn id(self) -> AtomId {
        self.0.id
    }

    #[inline]
    pub(super) fn with_id(id: AtomId) -> Self {
        id.0.checked_sub(1).map_or_else(Self::default, |index| Self(&ENTRIES[index as usize]))
    }

    /// The text.
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.text
    }
}

impl Default for Atom {
    fn default() -> Self {
        Self(&EMPTY)
    }
}

impl From<&str> for Atom {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

//! Telling which units of one file need checking, if a file that is much like it has been checked.

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::Entry;
use crate::source::{Db, File, Unit};

impl File {
    /// The units whose diagnostics may differ from those of every unit of `model`. They are the ones
    /// that an edit from `model` to this file would hand out.
    ///
    /// `model` must have the same format and options, and all its units must have been asked for their
    /// diagnostics, so that their readers are known.
    #[doc(hidden)]
    pub fn units_unlike(self, db: &dyn Db, model: Self) -> Vec<Unit> {
        let [own, other] = [self, model].map(|file| file.shared(db).layout.read());
        let (index, mut stale) = (&model.shared(db).index, FxHashSet::default());
        let mut waiting: FxHashMap<_, &Entry> = FxHashMap::default();
        let mut unmatched = Vec::new();
        unmatched
            .extend(other.entries().filter_map(|entry| waiting.insert(entry.head.name, entry)));
        let (mut unlike, mut equal) = (own.built().to_vec(), Vec::new());
        for new in own.entries() {
            match waiting.remove(&new.head.name) {
                Some(old) if old.head == new.head && old.text == new.text => {
                    equal.push((old.unit, new.unit));
                    continue;
                }
                Some(old) if old.head == new.head && old.defines == new.defines => {
                    if index.has_declaration_readers(&old.defines)
                        && old.unit.declaration(db) != new.unit.declaration(db)
                    {
                        index.add_declaration_readers(&old.defines, &mut stale);
                    }
                }
                old => unmatched.extend(old.into_iter().chain([new])),
            }
            unlike.push(new.unit);
        }
        for entry in unmatched.into_iter().chain(waiting.into_values()) {
            index.add_readers(&entry.defines, &mut stale);
        }
        let has_built = !own.built().is_empty() || !other.built().is_empty();
        let readers = equal.into_iter().filter(|(old, _)| has_built || stale.contains(old));
        unlike.extend(readers.map(|(_, new)| new));
        unlike
    }
}

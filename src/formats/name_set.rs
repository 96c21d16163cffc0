//! A few names, against which every name of a large unit is tested.

use rustc_hash::FxHashSet;

const ENDINGS: usize = 1 << 12;

/// The last bytes of a name mostly show without hashing that it is not here.
pub(crate) struct NameSet<'a> {
    names: FxHashSet<&'a str>,
    has_ending: [bool; ENDINGS],
}

impl<'a> NameSet<'a> {
    #[inline]
    pub(crate) fn contains(&self, name: &str) -> bool {
        self.has_ending[ending(name)] && self.names.contains(name)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &'a str> {
        self.names.iter().copied()
    }
}

impl<'a> FromIterator<&'a str> for NameSet<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let (names, mut has_ending) = (FxHashSet::from_iter(names), [false; ENDINGS]);
        names.iter().for_each(|name| has_ending[ending(name)] = true);
        Self { names, has_ending }
    }
}

/// A number below [`ENDINGS`] for the last three bytes of `name`.
#[inline]
fn ending(name: &str) -> usize {
    name.bytes().rev().take(3).fold(0, |sum, byte| sum << 4 | usize::from(byte & 0xf))
}

//! The units that define the names of one bucket.

use crate::ir::Name;
use crate::source::Unit;

/// A name within its bucket, and a unit that defines it.
pub(in crate::source) type Definer = (Option<u32>, Unit);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Definers {
    /// Ordered by number.
    all: Vec<Definer>,
    /// The first number, if each of the others is one more than the last. That holds of nearly all
    /// counted names, which are then counted without fetching `all` from memory.
    consecutive_from: Option<u32>,
}

impl Definers {
    pub(super) const NONE: &Self = &Self { all: Vec::new(), consecutive_from: None };

    pub(super) fn new(mut all: Vec<Definer>) -> Self {
        all.sort_by_key(|&(number, _)| number);
        let are_consecutive = |&first: &u32| all.iter().zip(first..).all(|(it, n)| it.0 == Some(n));
        Self { consecutive_from: all.first().and_then(|it| it.0).filter(are_consecutive), all }
    }

    pub(super) fn all(&self) -> &[Definer] {
        &self.all
    }

    /// Those that define `name`.
    #[inline]
    pub(in crate::source) fn of(&self, name: Name) -> &[Definer] {
        let Some((first, number)) = self.consecutive_from.zip(name.number()) else {
            return self.search(name.number());
        };
        self.all.get(number.wrapping_sub(first) as usize).map_or(&[], std::slice::from_ref)
    }

    fn search(&self, number: Option<u32>) -> &[Definer] {
        if matches!(self.all[..], [(only, _)] if only == number) {
            return &self.all;
        }
        let rest = &self.all[self.all.partition_point(|it| it.0 < number)..];
        &rest[..rest.iter().take_while(|it| it.0 == number).count()]
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use salsa::plumbing::FromId;

    use super::*;

    #[test]
    fn the_definers_of_a_name_are_those_with_its_number() {
        let (mut random, mut consecutive) = (SmallRng::seed_from_u64(1), 0);
        let names = ["!", "!0", "!1", "!2", "!3", "!4"].map(Name::new);
        for _ in 0..2000 {
            let all = (0..random.random_range(0..4)).map(|index| {
                let unit = Unit::from_id(salsa::Id::from_bits(index + 1));
                (names.choose(&mut random).unwrap().number(), unit)
            });
            let all: Vec<Definer> = all.collect();
            let definers = Definers::new(all.clone());
            consecutive += usize::from(definers.consecutive_from.is_some() && all.len() > 1);
            for name in names {
                let expected = all.iter().copied().filter(|it| it.0 == name.number());
                assert_eq!(definers.of(name), Vec::from_iter(expected), "{all:?}");
            }
        }
        assert!(consecutive > 100, "{consecutive}");
    }
}

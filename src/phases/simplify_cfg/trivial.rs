//! Finding every block argument that is trivial once others are, in time close to linear.
//!
//! In nested loops each header's argument waits for the next one's, so passes over the blocks would
//! be as many as the loops are deep.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::ir::Value;

/// An argument, and the values that edges pass to it.
pub(super) type Join = (Value, Vec<Value>);

/// The one value of `passed` other than `argument` itself.
#[inline]
pub(super) fn only_value<T: PartialEq>(argument: T, passed: impl Iterator<Item = T>) -> Option<T> {
    let mut others = passed.filter(|value| *value != argument);
    let first = others.next()?;
    others.all(|other| other == first).then_some(first)
}

/// Each trivial argument of `joins`, with the value that it is in the end.
pub(super) fn find(joins: &[Join]) -> Vec<(Value, Value)> {
    let mut mentions: FxHashMap<Value, Vec<usize>> = FxHashMap::default();
    for (index, (argument, passed)) in joins.iter().enumerate() {
        for &value in passed.iter().chain([argument]) {
            mentions.entry(value).or_default().push(index);
        }
    }
    let mut replaced = Replacements::default();
    let mut queue: VecDeque<usize> = (0..joins.len()).collect();
    let mut is_queued = vec![true; joins.len()];
    while let Some(index) = queue.pop_front() {
        let (argument, passed) = (joins[index].0, &joins[index].1);
        let Some(only) = only_value(argument, passed.iter().map(|&it| replaced.resolve(it))) else {
            is_queued[index] = false;
            continue;
        };
        // It stays marked, so it is never queued again.
        replaced.0.insert(argument, only);
        // A join that this makes trivial mentions both values, so the shorter list finds it.
        let mut lists = [argument, only].map(|value| mentions.remove(&value).unwrap_or_default());
        lists.sort_by_key(Vec::len);
        let [shorter, mut longer] = lists;
        queue.extend(shorter.iter().filter(|&&it| !std::mem::replace(&mut is_queued[it], true)));
        longer.extend(shorter);
        mentions.insert(only, longer);
    }
    let ends = joins.iter().map(|&(argument, _)| (argument, replaced.resolve(argument)));
    ends.filter(|(argument, value)| argument != value).collect()
}

#[derive(Default)]
struct Replacements(FxHashMap<Value, Value>);

impl Replacements {
    /// The end of the chain from `value`, which is shortened on the way.
    fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            let further = self.0.get(&next).copied().unwrap_or(next);
            self.0.insert(value, further);
            value = further;
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Replaces one argument at a time, everywhere, until none is trivial.
    fn plain(joins: &[Join]) -> Vec<(Value, Value)> {
        let (mut left, mut found) = (joins.to_vec(), Vec::new());
        let trivial =
            |(old, passed): &Join| Some((*old, only_value(*old, passed.iter().copied())?));
        while let Some((old, new)) = left.iter().find_map(trivial) {
            left.retain(|join| join.0 != old);
            found.push((old, new));
            let uses = left.iter_mut().flat_map(|join| &mut join.1);
            let uses = uses.chain(found.iter_mut().map(|pair| &mut pair.1));
            uses.filter(|value| **value == old).for_each(|value| *value = new);
        }
        found.sort();
        found
    }

    #[test]
    fn it_finds_what_replacing_one_by_one_does() {
        let mut rng = SmallRng::seed_from_u64(1);
        for _ in 0..3000 {
            // As in a block that can run, one edge passes a value that is defined earlier.
            let join = |index| {
                let mut passed = vec![Value::new(rng.random_range(0..index))];
                passed.extend(
                    (0..rng.random_range(0..3)).map(|_| Value::new(rng.random_range(0..9))),
                );
                (Value::new(index), passed)
            };
            let joins: Vec<Join> = (2..9).map(join).collect();
            assert_eq!(find(&joins), plain(&joins), "{joins:?}");
        }
    }
}

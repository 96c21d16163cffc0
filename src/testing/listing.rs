//! Results keyed by the names of the source, which stay the same when entities are renumbered.

use std::collections::BTreeMap;

use crate::ir::{Block, Value};
use crate::source::{Db, Version};

/// What `fact` says of each value of `version` that has a name, by that name without its sigil.
/// Where regions reuse a name, later values get primes: `x`, `x'`.
pub fn by_value<'db, T>(
    db: &'db dyn Db,
    version: Version<'db>,
    mut fact: impl FnMut(Value) -> Option<T>,
) -> BTreeMap<String, T> {
    let (body, spelling) = (version.body(db), version.unit(db).spelling(db));
    let named = body.all_values().map(|value| (spelling.value(body.value_origin(value)), value));
    listing(named.filter(|(name, _)| !name.is_empty()), &mut fact)
}

/// Like [`by_value`], for the blocks of the unit's regions. One without a label is called `entry`.
pub fn by_block<'db, T>(
    db: &'db dyn Db,
    version: Version<'db>,
    mut fact: impl FnMut(Block) -> Option<T>,
) -> BTreeMap<String, T> {
    let (body, spelling) = (version.body(db), version.unit(db).spelling(db));
    let name = |block| match spelling.block(body.block_origin(block)) {
        "" => "entry",
        label => label,
    };
    let inner = body.all_blocks().filter(|&block| block != body.top());
    listing(inner.map(|block| (name(block), block)), &mut fact)
}

fn listing<'a, E, T>(
    entities: impl Iterator<Item = (&'a str, E)>,
    fact: &mut impl FnMut(E) -> Option<T>,
) -> BTreeMap<String, T> {
    let mut namesakes: BTreeMap<&str, usize> = BTreeMap::new();
    let entries = entities.filter_map(|(name, entity)| {
        let count = namesakes.entry(name).or_default();
        let key = format!("{name}{}", "'".repeat(*count));
        *count += 1;
        Some((key, fact(entity)?))
    });
    entries.collect()
}

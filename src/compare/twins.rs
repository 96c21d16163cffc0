//! Sparing the work on what two modules have in common, which is usually most of them.
//!
//! Two units are *twins* if their texts differ in nothing but the numbers that end module-level
//! names. The second is then not parsed, and only what those names stand for has to be compared.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::source::{Db, Diagnostic, File, Mention, Target, Unit, in_parallel};

/// Whether neither of two files of LLVM IR has an error. A new unit is read from the old one of its
/// name where possible, and is checked only if it, or something that it reads, differs.
pub(super) fn are_valid(db: &dyn Db, [old, new]: [File; 2]) -> bool {
    let mut by_name: FxHashMap<_, _> = new.units(db).iter().map(|&it| (it.name(db), it)).collect();
    let pairs = old.units(db).iter().map(|&unit| (unit, by_name.remove(&unit.name(db))));
    let mut pairs: Vec<(Unit, Option<Unit>)> = pairs.collect();
    let size = |unit: Unit| Reverse((unit.text(db).len() / 1024).checked_ilog2());
    let is_valid = |db: &dyn Db, unit: Unit| !unit.diagnostics(db).iter().any(Diagnostic::is_error);
    pairs.sort_by_cached_key(|&(old, _)| size(old));
    let verdicts = in_parallel(db, &pairs, |db, &(old, new)| {
        new.into_iter().for_each(|new| new.read_like(db, old));
        is_valid(db, old)
    });
    !verdicts.contains(&false) && {
        let mut rest = new.units_unlike(db, old);
        rest.sort_by_cached_key(|&unit| size(unit));
        !in_parallel(db, &rest, |db, &unit| is_valid(db, unit)).contains(&false)
    }
}

/// Whether the units are twins, whose [references](Unit::references) then correspond by position.
pub(super) fn are_twins(db: &dyn Db, units: [Unit; 2]) -> bool {
    let [old, new] = units.map(|unit| unit.text(db));
    let [old_names, new_names] = units.map(|unit| unit.references(db));
    if old == new {
        return old_names == new_names;
    }
    let [old_map, new_map] = units.map(|unit| unit.source_map(db));
    if old_map.mentions().len() != new_map.mentions().len() || old_names.len() != new_names.len() {
        return false;
    }
    let is_name = |mention: &&Mention| matches!(mention.target, Target::Name(_));
    let mut new_mentions = new_map.mentions().iter().filter(is_name);
    let mut compared = [old_map, new_map].map(|map| map.content().start as usize);
    for own in old_map.mentions().iter().filter(is_name) {
        let Some(other) = new_mentions.next().filter(|it| it.target == own.target) else {
            return false;
        };
        let before = old.get(compared[0]..number_start(old, own));
        if before.is_none() || before != new.get(compared[1]..number_start(new, other)) {
            return false;
        }
        compared = [own, other].map(|mention| mention.span.end as usize);
    }
    let rest = old.get(compared[0]..old_map.content().end as usize);
    new_mentions.next().is_none()
        && rest.is_some()
        && rest == new.get(compared[1]..new_map.content().end as usize)
}

/// Where the digits start with which a name ends.
fn number_start(text: &[u8], name: &Mention) -> usize {
    let digits = text[name.span.range()].iter().rev().take_while(|byte| byte.is_ascii_digit());
    name.span.end as usize - digits.count()
}

//! Upgrades the flags of a module that LLVM has come to merge in another way, or has renamed.

use super::codes::{constant, metadata as code};
use super::metadata::{Metadata, Table};
use super::record::signed;
use super::values::{Definition, Values};

/// How the values of two modules are merged.
const ERROR: i64 = 1;
const MAX: i64 = 7;
const MIN: i64 = 8;

/// Upgrades each of `flags`, which are ids.
pub(super) fn upgrade(table: &mut Table<'_>, values: &Values, flags: &[u64]) {
    for flag in flags.iter().map(|id| id.wrapping_add(1)) {
        let replacement = replacement(table, values, flag);
        if let Some((index, operand)) = replacement {
            let field = table.add(operand);
            table.set_field(flag, index, field);
        }
    }
}

/// The index of the operand of `flag` that is out of date, and what takes its place.
fn replacement(
    table: &Table<'_>,
    values: &Values,
    flag: u64,
) -> Option<(usize, Metadata<'static>)> {
    let record = table.record(flag).filter(|record| record.code == code::TUPLE)?;
    let &[behaviour, key, _] = record.rest else { return None };
    let Metadata::String(key) = table.entry(key)? else { return None };
    let behaviour = match (key, integer(table.entry(behaviour)?, values)?) {
        (b"amdgpu_code_object_version", _) => {
            return Some((1, Metadata::String(b"amdhsa_code_object_version")));
        }
        (b"PIC Level", ERROR | MAX) | (b"branch-target-enforcement", ERROR) => MIN,
        (_, ERROR) if key.starts_with(b"sign-return-address") => MIN,
        (b"PIE Level", ERROR) => MAX,
        _ => return None,
    };
    Some((0, Metadata::Integer(behaviour as i32)))
}

fn integer(operand: Metadata<'_>, values: &Values) -> Option<i64> {
    let Metadata::Value { id, .. } = operand else { return None };
    match values.entries.get(id as usize)?.definition {
        Definition::Constant { code, fields } if u64::from(code) == constant::INTEGER => {
            fields.of(&values.fields).first().copied().map(signed)
        }
        _ => None,
    }
}

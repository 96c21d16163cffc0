//! The rules of `scf`, and those that its loops share with the ones of `affine`.

use rustc_hash::FxHashSet;

use super::shapes::same_type;
use super::{Checked, Instance, attributes, if_known, known};
use crate::formats::mlir::literal;

/// Checks that a loop has a result of the same type for each value that it starts with.
pub(super) fn carried(op: &Instance<'_, '_>, field: &str) -> Checked {
    let (values, results) = (op.count(field)?, op.results.len());
    ensure!(values == results, "it starts with {values} values, but has {results} results");
    op.types(field).zip(&op.results).try_for_each(|(value, &(_, result))| same_type(value, result))
}

/// Checks that these lists, where the text has them, have an item for each of the `loops`.
pub(super) fn one_for_each_loop(op: &Instance<'_, '_>, loops: usize, lists: &[&str]) -> Checked {
    for length in lists.iter().filter_map(|name| op.length(name).ok()) {
        ensure!(length == loops, "it has {loops} loops, but {length} bounds or steps");
    }
    Ok(())
}

pub(super) fn scf(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "for" => carried(op, "initArgs"),
        "parallel" => parallel(op),
        "forall" => forall(op),
        "index_switch" => switch(op),
        "reduce" => {
            let (values, regions) = (op.operands.len(), op.regions);
            ensure!(values == regions, "it has {values} operands, but {regions} regions");
            Ok(())
        }
        _ => Ok(()),
    }
}

fn parallel(op: &Instance<'_, '_>) -> Checked {
    let [lower, upper, steps] =
        [op.count("lowerBound")?, op.count("upperBound")?, op.count("step")?];
    ensure!(
        op.is_generic || (lower == upper && upper == steps),
        "it needs as many bounds as steps"
    );
    ensure!(steps > 0, "it needs at least one loop");
    ensure!(op.is_generic || op.arguments == steps, "it needs a counter for each step");
    carried(op, "initVals")
}

fn forall(op: &Instance<'_, '_>) -> Checked {
    if_known(carried(op, "outputs"))?;
    let loops = op.length("staticUpperBound")?;
    one_for_each_loop(op, loops, &["staticLowerBound", "staticStep"])?;
    let counters = op.arguments.saturating_sub(op.count("outputs")?);
    ensure!(op.is_generic || counters == loops, "it has {loops} loops, but {counters} counters");
    let mapping = known(attributes::items(op.attribute("mapping")?))?;
    // A mask is the mapping of no loop.
    let mapped = mapping.iter().filter(|item| !item.contains("mask")).count();
    ensure!(mapping.is_empty() || mapped == loops, "it has {loops} loops, but maps {mapped}");
    Ok(())
}

fn switch(op: &Instance<'_, '_>) -> Checked {
    let cases = match op.is_generic {
        true => op.integers("cases")?,
        false => op.all("case").filter_map(literal::number).collect(),
    };
    let mut seen = FxHashSet::default();
    for case in &cases {
        ensure!(seen.insert(case), "it has the case {case} twice");
    }
    ensure!(!op.is_generic || op.regions == cases.len() + 1, "it needs a region for each case");
    Ok(())
}

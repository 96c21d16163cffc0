//! The rules of `transform` about the lists that its ops take.

use super::shapes::permuted;
use super::{Checked, Instance, if_known};

/// The ops that have permutations, and the attributes that are.
const PERMUTATIONS: [(&str, &[&str]); 4] = [
    ("structured.interchange", &["iterator_interchange"]),
    ("structured.hoist_pad", &["transpose"]),
    ("structured.pack_greedily", &["matmul_inner_dims_order"]),
    ("structured.pack_transpose", &["outer_perm", "inner_perm"]),
];

pub(super) fn check(op: &Instance<'_, '_>, name: &str) -> Checked {
    let lists = PERMUTATIONS.iter().filter(|it| it.0 == name).flat_map(|it| it.1);
    for numbers in lists.filter_map(|list| op.integers(list).ok()) {
        permuted(&numbers, &numbers)?;
    }
    match name {
        "affine.simplify_bounded_affine_ops" => {
            let values = op.count("bounded_values")?;
            ["lower_bounds", "upper_bounds"].into_iter().try_for_each(|list| {
                if_known(op.length(list).and_then(|bounds| {
                    ensure!(bounds == values, "it has {values} values, but {bounds} `{list}`");
                    Ok(())
                }))
            })
        }
        "structured.pad" => {
            let is_flag = |flag: &i64| (0..=1).contains(flag);
            let flags = op.integers("nofold_flags").unwrap_or_default();
            ensure!(flags.iter().all(is_flag), "its `nofold_flags` must be 0 or 1");
            let dimensions = op.integers("padding_dimensions")?;
            ensure!(dimensions.iter().all(|&it| it >= 0), "its dimensions cannot be negative");
            Ok(())
        }
        _ => Ok(()),
    }
}

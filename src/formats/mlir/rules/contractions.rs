//! The rules of products of matrices, in `vector` and `linalg`.

use super::linalg::check_extents;
use super::shapes::{combines, dimensions, has_dimensions, rank, same_element, same_type};
use super::{Checked, Instance, if_known, known};
use crate::formats::mlir::literal::keyword;
use crate::formats::mlir::types::AffineMap;
use crate::ir::Type;

/// For each loop, whether it indexes the left operand, the right one and the result.
fn roles(maps: &[AffineMap]) -> Checked<Vec<[bool; 3]>> {
    ensure!(maps.len() == 3, "it needs 3 indexing maps, but has {}", maps.len());
    let mut roles = vec![[false; 3]; maps[0].dims];
    for (operand, map) in maps.iter().enumerate() {
        ensure!(map.symbols == 0, "its indexing maps cannot have symbols");
        ensure!(map.dims == roles.len(), "its indexing maps differ in their number of dimensions");
        let loops = map.as_projection();
        ensure!(loops.is_some(), "each result of an indexing map must be another dimension");
        loops.into_iter().flatten().for_each(|position| roles[position][operand] = true);
    }
    ensure!(!roles.contains(&[false; 3]), "a dimension of its indexing maps is not used");
    Ok(roles)
}

const CONTRACTED: [bool; 3] = [true, true, false];

pub(super) fn vector(op: &Instance<'_, '_>) -> Checked {
    let (maps, types) = (op.indexing_maps()?, Vec::from_iter(op.operands.iter().map(|it| it.1)));
    let roles = roles(&maps)?;
    if_known(check_extents(&maps, &types))?;
    if_known(op.case("kind", &[]).and_then(|kind| combines(kind, op.result()?)))?;
    let kinds = op.items(op.leading_attribute("iterator_types")?)?;
    let (count, loops) = (kinds.len(), roles.len());
    ensure!(count == loops, "it has {count} iterators, but its maps have {loops} dimensions");
    let is_reduced = |kind: &&str| keyword(kind) == "reduction";
    let mut loops = roles.iter().zip(&kinds);
    let contracts = loops.any(|(&role, kind)| role[0] && role[1] && is_reduced(kind));
    ensure!(contracts, "it must reduce a dimension that both operands have");
    Ok(())
}

/// `linalg.contract`, or a product whose `loops` are fixed.
pub(super) fn linalg(op: &Instance<'_, '_>, loops: Option<usize>, types: &[Type]) -> Checked {
    let maps = op.indexing_maps()?;
    match loops {
        Some(loops) => {
            for map in &maps {
                ensure!(map.dims == loops, "its indexing maps must have {loops} dimensions");
                let is_plain = map.results.iter().all(|result| result.as_dim().is_some());
                ensure!(is_plain, "each result of an indexing map must be a dimension");
            }
            // The last loop is the one that is summed.
            let has_last =
                |map: &AffineMap| map.results.iter().any(|it| it.as_dim() == Some(loops - 1));
            let sums = maps.iter().map(has_last).eq(CONTRACTED) || maps.len() != 3;
            ensure!(sums, "its last dimension must index both inputs and not the output");
        }
        None => {
            let roles = roles(&maps)?;
            ensure!(
                roles.contains(&CONTRACTED),
                "it must reduce a dimension that both inputs have"
            );
            let is_shared = |role: &[bool; 3]| role.iter().filter(|&&it| it).count() > 1;
            ensure!(roles.iter().all(is_shared), "each dimension must index at least two operands");
        }
    }
    check_extents(&maps, types)
}

pub(super) fn outer_product(op: &Instance<'_, '_>) -> Checked {
    let (left, right) = (op.operand(0)?, op.operand(1)?);
    same_element(left, right)?;
    ensure!(rank(left)? == 1 && rank(right)? <= 1, "it multiplies vectors of rank 1");
    if_known(op.case("kind", &[]).and_then(|kind| combines(kind, left)))?;
    known(op.is_generic.then_some(()))?;
    has_dimensions(op.result()?, &[dimensions(left)?, dimensions(right)?].concat())?;
    same_type(op.operand(2)?, op.result()?)
}

//! The rules of `affine`.

use super::loops::{carried, one_for_each_loop};
use super::shapes::{self, combines, one_for_each_dimension, same_element};
use super::{Checked, Instance, attributes, if_known, known, shown};
use crate::formats::mlir::types::cursor::Cursor;
use crate::formats::mlir::types::{AffineMap, Container, Structure, structure};

pub(super) fn check(op: &Instance<'_, '_>, name: &str) -> Checked {
    match name {
        "apply" | "min" | "max" => {
            let map = op.map("map")?;
            ensure!(name != "apply" || map.results.len() == 1, "its map must have one result");
            ensure!(!map.results.is_empty(), "its map must have a result");
            inputs(op, &map)
        }
        "if" => {
            ensure!(op.results.is_empty() || op.regions == 2, "with results, it needs an `else`");
            inputs(op, &op.map("condition")?)
        }
        "for" => {
            if_known(carried(op, "inits"))?;
            if_known(bound(op, "lowerBoundMap", "lowerBoundOperands", "max"))?;
            if_known(bound(op, "upperBoundMap", "upperBoundOperands", "min"))?;
            ensure!(op.integer("step")? > 0, "its step must be positive");
            Ok(())
        }
        "parallel" => parallel(op),
        "dma_start" | "dma_wait" => dma(op, subscript_count),
        "load" | "store" | "prefetch" => access(op),
        "vector_load" => same_element(op.ty("memref")?, op.result()?).and_then(|()| access(op)),
        "vector_store" => same_element(op.ty("memref")?, op.operand(0)?).and_then(|()| access(op)),
        "delinearize_index" => basis(op, op.results.len(), "results"),
        "linearize_index" => basis(op, op.count("multi_index")?, "indices"),
        _ => Ok(()),
    }
}

fn inputs(op: &Instance<'_, '_>, map: &AffineMap) -> Checked {
    let (wanted, found) = (map.dims + map.symbols, op.operands.len());
    ensure!(wanted == found, "its map takes {wanted} operands, but it has {found}");
    let dims = known(attributes::items(op.attribute("dims")?))?.len();
    ensure!(dims == map.dims, "its map takes {} dimensions, but it has {dims}", map.dims);
    Ok(())
}

fn bound(op: &Instance<'_, '_>, map: &str, operands: &str, keyword: &str) -> Checked {
    let (map, found) = (op.map(map)?, op.count(operands)?);
    let wanted = map.dims + map.symbols;
    ensure!(wanted == found, "the map of a bound takes {wanted} operands, but has {found}");
    let results = map.results.len();
    ensure!(results > 0, "the map of a bound must have a result");
    ensure!(
        results == 1 || op.is_generic || op.has(keyword),
        "a bound of {results} results needs `{keyword}`"
    );
    Ok(())
}

fn parallel(op: &Instance<'_, '_>) -> Checked {
    let loops = if op.is_generic { op.length("steps")? } else { op.arguments };
    one_for_each_loop(op, loops, &["lower", "upper", "step"])?;
    known((!op.is_generic).then_some(()))?;
    let kinds = known(attributes::items(op.attribute("reduce").unwrap_or("()")))?;
    let (count, results) = (kinds.len(), op.results.len());
    ensure!(count == results, "it has {results} results, but {count} reductions");
    let mut reductions = kinds.into_iter().zip(&op.results);
    reductions.try_for_each(|(kind, &(_, ty))| if_known(combines(kind.trim_matches('"'), ty)))
}

/// Checks that each buffer of a transfer has its subscripts.
pub(super) fn dma(op: &Instance<'_, '_>, count: impl Fn(&str) -> Option<usize>) -> Checked {
    let buffers =
        op.operands.iter().map(|&(_, ty)| ty).filter(|&ty| *structure(ty) != Structure::Index);
    op.all("subscripts").zip(buffers).try_for_each(|(subscripts, ty)| {
        ensure!(shapes::container(ty)? == Some(Container::MemRef), "`{}` is no memref", shown(ty));
        one_for_each_dimension(known(count(subscripts))?, "subscripts", ty)
    })
}

fn subscript_count(text: &str) -> Option<usize> {
    Cursor::new(text.as_bytes(), 0).subscripts().ok()
}

fn access(op: &Instance<'_, '_>) -> Checked {
    let count = match op.is_generic {
        true => {
            let (map, found) = (op.map("map")?, op.count("indices")?);
            let wanted = map.dims + map.symbols;
            ensure!(wanted == found, "its map takes {wanted} operands, but it has {found}");
            map.results.len()
        }
        false => known(subscript_count(op.attribute("subscripts")?))?,
    };
    one_for_each_dimension(count, "subscripts", op.ty("memref")?)
}

/// The outermost size of a basis may be left out.
fn basis(op: &Instance<'_, '_>, count: usize, what: &str) -> Checked {
    let basis = op.mixed("static_basis")?;
    ensure!(basis.iter().flatten().all(|&size| size > 0), "the sizes of a basis must be positive");
    let sizes = basis.len();
    ensure!(
        count == sizes || count == sizes + 1,
        "a basis of {sizes} sizes does not fit {count} {what}"
    );
    Ok(())
}

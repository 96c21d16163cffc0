//! The rules of `linalg`.

use super::shapes::{
    compatible_shape, container, element, has_dimension, has_sizes, one_for_each_dimension,
    permuted, rank, same_type, sizes, without,
};
use super::{Checked, Halt, Instance, attributes, contractions, if_known, known, shown};
use crate::formats::mlir::dialects::spelling::slip;
use crate::formats::mlir::literal::keyword;
use crate::formats::mlir::types::{self, AffineMap, Container};
use crate::ir::Type;

/// The loop that indexes each dimension of each operand. A `_` is indexed by several.
const LOOPS: [(&str, &str); 34] = [
    ("matmul", "mk kn mn"),
    ("batch_matmul", "bmk bkn bmn"),
    ("batch_reduce_matmul", "bmk bkn mn"),
    ("quantized_matmul", "mk kn - - mn"),
    ("quantized_batch_matmul", "bmk bkn - - bmn"),
    ("matvec", "mk k m"),
    ("vecmat", "k kn n"),
    ("batch_matvec", "bmk bk bm"),
    ("batch_vecmat", "bk bkn bn"),
    ("dot", "k k -"),
    ("mmt4d", "mkac nkbc mnab"),
    ("batch_mmt4d", "zmkac znkbc zmnab"),
    ("conv_1d", "_ x w"),
    ("conv_2d", "__ yx hw"),
    ("conv_3d", "___ zyx dhw"),
    ("conv_1d_nwc_wcf", "n_c xcf nwf"),
    ("conv_1d_ncw_fcw", "nc_ fcx nfw"),
    ("conv_2d_nhwc_hwcf", "n__c yxcf nhwf"),
    ("conv_2d_nhwc_fhwc", "n__c fyxc nhwf"),
    ("conv_2d_nchw_fchw", "nc__ fcyx nfhw"),
    ("conv_2d_ngchw_fgchw", "ngc__ fgcyx ngfhw"),
    ("conv_2d_ngchw_gfchw", "ngc__ gfcyx ngfhw"),
    ("conv_2d_nhwgc_gfhwc", "n__gc gfyxc nhwgf"),
    ("conv_3d_ndhwc_dhwcf", "n___c zyxcf ndhwf"),
    ("conv_3d_ncdhw_fcdhw", "nc___ fczyx nfdhw"),
    ("depthwise_conv_1d_nwc_wc", "n_c xc nwc"),
    ("depthwise_conv_2d_nhwc_hwc", "n__c yxc nhwc"),
    ("depthwise_conv_2d_nhwc_hwcm", "n__c yxcm nhwcm"),
    ("depthwise_conv_2d_nchw_chw", "nc__ cyx nchw"),
    ("pooling_nwc_", "n_c x nwc"),
    ("pooling_ncw_", "nc_ x ncw"),
    ("pooling_nhwc_", "n__c yx nhwc"),
    ("pooling_nchw_", "nc__ yx nchw"),
    ("pooling_ndhwc_", "n___c zyx ndhwc"),
];

const UNARY: &str = "abs ceil copy erf exp floor log negf reciprocal round rsqrt sqrt square tanh";
const BINARY: &str = "add div div_unsigned max min mul powf sub";

pub(super) fn check(op: &Instance<'_, '_>, name: &str) -> Checked {
    let types: Vec<_> = op.operands.iter().map(|&(_, ty)| ty).collect();
    let is_among = |names: &str| names.split(' ').any(|own| own == name);
    if op.definition.field("outputs").is_some() {
        if_known(results(op))?;
    }
    if !matches!(name, "yield" | "index") {
        let has = |wanted| types.iter().any(|&ty| container(ty).is_ok_and(|it| it == Some(wanted)));
        let is_mixed = has(Container::Tensor) && has(Container::MemRef);
        ensure!(!is_mixed, "it cannot mix tensors and memrefs");
    }
    match name {
        "generic" => generic(op, &types),
        "contract" => contractions::linalg(op, None, &types),
        "matmul" if op.has("indexing_maps") => contractions::linalg(op, Some(3), &types),
        "batch_matmul" | "batch_reduce_matmul" if op.has("indexing_maps") => {
            contractions::linalg(op, Some(4), &types)
        }
        "elementwise" => elementwise(op, &types),
        _ if op.has("indexing_maps") => check_extents(&op.indexing_maps()?, &types),
        "fill" => {
            operand_count(&types, 2)?;
            let is_scalar = !is_indexed(types[0]) || rank(types[0])? == 0;
            ensure!(is_scalar, "the value `{}` must be a scalar", shown(types[0]));
            Ok(())
        }
        "transpose" => {
            operand_count(&types, 2)?;
            has_sizes(types[1], &permuted(&sizes(types[0])?, &op.integers("permutation")?)?)
        }
        "broadcast" => {
            operand_count(&types, 2)?;
            has_sizes(types[0], &without(&sizes(types[1])?, &op.integers("dimensions")?)?)
        }
        "reduce" => {
            let (inputs, outputs) = types.split_at(types.len() / 2);
            ensure!(inputs.len() == outputs.len(), "it needs as many outputs as inputs");
            if_known(alike(inputs).and_then(|()| alike(outputs)))?;
            let dimensions = op.integers("dimensions")?;
            has_sizes(*known(types.last())?, &without(&sizes(op.operand(0)?)?, &dimensions)?)
        }
        "map" => alike(&types),
        "softmax" => {
            alike(&types)?;
            has_dimension(op.operand(0)?, op.integer("dimension")?).map(drop)
        }
        "pack" => pack(op, op.ty("source")?, op.ty("dest")?),
        "unpack" => pack(op, op.ty("dest")?, op.ty("source")?),
        _ if is_among(UNARY) => operand_count(&types, 2).and_then(|()| alike(&types)),
        _ if is_among(BINARY) => operand_count(&types, 3).and_then(|()| alike(&types)),
        _ => named(op, name, &types),
    }
}

fn elementwise(op: &Instance<'_, '_>, types: &[Type]) -> Checked {
    let is_among =
        |names: &str| op.case("kind", &[]).is_ok_and(|it| names.split(' ').any(|own| own == it));
    if is_among(UNARY) || is_among(BINARY) {
        operand_count(types, if is_among(UNARY) { 2 } else { 3 })?;
    }
    if op.has("indexing_maps") { check_extents(&op.indexing_maps()?, types) } else { alike(types) }
}

fn operand_count(types: &[Type], wanted: usize) -> Checked {
    ensure!(types.len() == wanted, "expected {wanted} operands, but found {}", types.len());
    Ok(())
}

/// Whether loops index an operand of `ty`. A vector stands for one element, as a scalar does.
fn is_indexed(ty: Type) -> bool {
    types::shaped(ty).is_some_and(|it| it.container != Container::Vector)
}

/// Checks that the tensors or memrefs among `types` have one shape. MLIR passes over empty ones.
fn alike(types: &[Type]) -> Checked {
    let is_empty = |ty| sizes(ty).is_ok_and(|sizes| sizes.contains(&Some(0)));
    let mut shaped = types.iter().copied().filter(|&ty| is_indexed(ty) && !is_empty(ty));
    let first = known(shaped.next())?;
    shaped.try_for_each(|ty| compatible_shape(first, ty))
}

/// Each output that is a tensor has a result of its type.
fn results(op: &Instance<'_, '_>) -> Checked {
    op.count("outputs")?;
    let containers: Option<Vec<_>> =
        op.types("outputs").map(|ty| Some((ty, types::shaped(ty)?.container))).collect();
    let tensors = known(containers)?.into_iter().filter(|it| it.1 == Container::Tensor);
    let tensors: Vec<_> = tensors.map(|(ty, _)| ty).collect();
    let (wanted, found) = (tensors.len(), op.results.len());
    ensure!(wanted == found, "it has {wanted} outputs that are tensors, but {found} results");
    tensors
        .into_iter()
        .zip(&op.results)
        .try_for_each(|(output, &(_, result))| same_type(output, result))
}

/// The number of iterations of each loop, which the first operand that it indexes gives.
struct Extents {
    loops: Vec<Option<Option<i64>>>,
    /// The first operand that disagrees.
    verdict: Checked,
}

impl Extents {
    fn new(loops: usize) -> Self {
        Self { loops: vec![None; loops], verdict: Ok(()) }
    }

    fn note(&mut self, position: usize, size: Option<i64>, ty: Type) {
        let extent = *self.loops[position].get_or_insert(size);
        if let Some((extent, size)) = extent.zip(size).filter(|&(a, b)| a != b && b != 0)
            && self.verdict.is_ok()
        {
            let message =
                format!("`{}` has the size {size} where another operand has {extent}", shown(ty));
            self.verdict = Err(Halt::Broken(message));
        }
    }

    /// The last iteration of each loop. MLIR compares sizes only if no loop is dynamic.
    fn finish(self) -> Checked<Vec<Option<i64>>> {
        known((!self.loops.contains(&Some(None))).then_some(()))?;
        let last =
            |extent: Option<Option<i64>>| extent.flatten().filter(|&it| it > 0).map(|it| it - 1);
        self.verdict.map(|()| self.loops.into_iter().map(last).collect())
    }
}

/// Checks that the sizes of operands of these `types` agree wherever `maps` index them by one loop.
pub(super) fn check_extents(maps: &[AffineMap], types: &[Type]) -> Checked {
    ensure!(
        maps.len() == types.len(),
        "it has {} operands, but {} indexing maps",
        types.len(),
        maps.len()
    );
    let loops = known(maps.first())?.dims;
    let mut extents = Extents::new(loops);
    for (map, &ty) in maps.iter().zip(types) {
        ensure!(map.dims == loops, "its indexing maps differ in their number of dimensions");
        if map.results.is_empty() && !is_indexed(ty) {
            continue;
        }
        one_for_each_dimension(map.results.len(), "results of its indexing map", ty)?;
        for (result, size) in map.results.iter().zip(sizes(ty)?) {
            result.as_dim().into_iter().for_each(|position| extents.note(position, size, ty));
        }
    }
    let last: Vec<_> = known(extents.finish()?.into_iter().collect())?;
    for (map, &ty) in maps.iter().zip(types) {
        for (result, size) in map.results.iter().zip(sizes(ty)?) {
            let index = result.at(&last).filter(|_| size > Some(0));
            ensure!(index.is_none() || index < size, "its loops run out of `{}`", shown(ty));
        }
    }
    Ok(())
}

fn generic(op: &Instance<'_, '_>, types: &[Type]) -> Checked {
    if let Ok(dictionary) = op.attribute("traits") {
        for name in ["indexing_maps", "iterator_types"] {
            ensure!(dictionary.contains(name), "it needs the attribute `{name}`");
        }
    }
    let kinds = op.items(op.leading_attribute("iterator_types")?)?;
    for kind in kinds.iter().map(|kind| keyword(kind)) {
        let meant = slip(kind, ["parallel", "reduction"], false);
        ensure!(
            meant.is_none(),
            "`{kind}` is no iterator type; did you mean `{}`?",
            meant.unwrap_or("")
        );
    }
    let maps = op.indexing_maps()?;
    let dims = maps.first().map_or(kinds.len(), |map| map.dims);
    ensure!(
        dims == kinds.len(),
        "it has {} iterators, but its maps have {dims} dimensions",
        kinds.len()
    );
    ensure!(maps.iter().all(|map| map.symbols == 0), "its indexing maps cannot have symbols");
    if_known(check_extents(&maps, types))?;
    // The bounds of a loop come from an operand that it indexes alone.
    let mut is_bound = vec![false; dims];
    for result in maps.iter().flat_map(|map| &map.results) {
        let mut own = result.dims();
        if let Some(dim) = own.next().filter(|&first| own.all(|dim| dim == first)) {
            is_bound[dim] = true;
        }
    }
    ensure!(is_bound.into_iter().all(|it| it), "no operand gives the bounds of one of its loops");
    Ok(())
}

fn named(op: &Instance<'_, '_>, name: &str, types: &[Type]) -> Checked {
    let is_for = |own: &str| own == name || (own.ends_with('_') && name.starts_with(own));
    let (_, operands) = known(LOOPS.iter().find(|(own, _)| is_for(own)))?;
    operand_count(types, operands.split(' ').count())?;
    let mut extents = Extents::new(128);
    for (loops, &ty) in operands.split(' ').map(|loops| loops.trim_matches('-')).zip(types) {
        ensure!(rank(ty)? == loops.len(), "`{}` should have rank {}", shown(ty), loops.len());
        for (letter, size) in loops.bytes().zip(sizes(ty)?).filter(|it| it.0 != b'_') {
            extents.note(letter.into(), size, ty);
        }
    }
    if_known(memoized_maps(op, operands))?;
    window(op, operands, types[0], &extents.finish()?)
}

/// The generic form may have the maps that follow from the op's name.
fn memoized_maps(op: &Instance<'_, '_>, operands: &str) -> Checked {
    let maps = op.items(op.attribute("linalg.memoized_indexing_maps")?)?;
    for (map, loops) in maps.into_iter().zip(operands.split(' ')) {
        let (map, loops) = (known(AffineMap::of_attribute(map))?, loops.trim_matches('-'));
        let wanted = loops.bytes().map(|letter| if letter == b'_' { 2 } else { 1 });
        let fits = map.results.iter().map(|result| result.dims().count()).eq(wanted);
        ensure!(fits, "its indexing maps are not those of this op");
    }
    Ok(())
}

/// Checks that the window of a convolution stays within its `image`.
fn window(op: &Instance<'_, '_>, operands: &str, image: Type, last: &[Option<i64>]) -> Checked {
    let loops = known(operands.split(' ').next())?;
    let spatial: Vec<_> =
        loops.bytes().zip(sizes(image)?).filter(|it| it.0 == b'_').map(|it| it.1).collect();
    let factors = |name| -> Checked<Vec<i64>> {
        if !op.has(name) {
            return Ok(vec![1; spatial.len()]);
        }
        let ((ty, numbers), count) =
            (known(attributes::dense_integers(op.attribute(name)?))?, spatial.len());
        ensure!(sizes(ty)? == [Some(count as i64)], "`{name}` needs {count} elements");
        Ok(numbers.into_iter().cycle().take(spatial.len()).collect())
    };
    let (strides, dilations) = (factors("strides")?, factors("dilations")?);
    let pairs = &[(b'd', b'z'), (b'h', b'y'), (b'w', b'x')][3 - spatial.len()..];
    for (at, &(output, kernel)) in pairs.iter().enumerate() {
        let reach = |letter: u8, factor: i64| {
            Some(i128::from(last[usize::from(letter)]?) * i128::from(factor))
        };
        let last = reach(output, strides[at]).zip(reach(kernel, dilations[at])).map(|(a, b)| a + b);
        let fits = last.zip(spatial[at]).is_none_or(|(last, size)| last < size.into());
        ensure!(fits, "its window runs out of `{}`", shown(image));
    }
    Ok(())
}

fn pack(op: &Instance<'_, '_>, plain: Type, packed: Type) -> Checked {
    let (positions, tiles) = (op.integers("inner_dims_pos")?, op.mixed("static_inner_tiles")?);
    ensure!(positions.len() == tiles.len(), "it needs a tile size for each of {positions:?}");
    let mut wanted = sizes(plain)?;
    without(&wanted, &positions)?;
    ensure!(!tiles.contains(&Some(0)), "a tile cannot have the size 0");
    op.types("padding_value").try_for_each(|padding| same_type(padding, element(plain)?))?;
    let may_be_partial =
        op.definition.field("padding_value").is_none() || op.count("padding_value")? > 0;
    for (&position, &tile) in positions.iter().zip(&tiles) {
        let size = &mut wanted[position as usize];
        let pair = size.zip(tile.filter(|&tile| tile > 0));
        let is_whole = pair.is_none_or(|(size, tile)| size % tile == 0);
        ensure!(is_whole || may_be_partial, "a partial tile needs a `padding_value`");
        *size = pair.map(|(size, tile)| size / tile + i64::from(size % tile != 0));
    }
    if op.has("outer_dims_perm") && !op.integers("outer_dims_perm")?.is_empty() {
        wanted = permuted(&wanted, &op.integers("outer_dims_perm")?)?;
    }
    wanted.extend(tiles);
    has_sizes(packed, &wanted)
}

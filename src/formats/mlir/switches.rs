//! Reading the cases of `scf.index_switch` back from its spelling.

use super::{literal, types};
use crate::ir::{Hole, Int, Piece, Shape};

/// The case of each of the `count` regions, and `None` for the default.
pub(super) fn cases(shape: Shape, count: usize) -> Option<Vec<Option<Int>>> {
    (shape.name() == "scf.index_switch").then_some(())?;
    let cases = if shape.parts().syntax.as_str().starts_with('"') {
        generic(shape)?
    } else {
        custom(shape)?
    };
    (cases.len() == count).then_some(cases)
}

/// An `index` may have 32 bits, in which a larger case would stand for another number.
fn case(spelling: &str) -> Option<Int> {
    Some(Int::new(64, i32::try_from(literal::number(spelling)?).ok()?.into()))
}

/// The default comes first.
fn generic(shape: Shape) -> Option<Vec<Option<Int>>> {
    let list = shape.attribute("cases")?.as_str().strip_prefix("array<i64")?.strip_suffix('>')?;
    let cases =
        types::items(list.trim_start_matches([' ', ':'])).into_iter().map(|it| case(it).map(Some));
    [Some(None)].into_iter().chain(cases).collect()
}

/// Each region follows `case N` or `default`.
fn custom(shape: Shape) -> Option<Vec<Option<Int>>> {
    let (mut cases, mut words) = (Vec::new(), Vec::new());
    for piece in shape.parts().syntax.pieces() {
        match piece {
            Piece::Text(text) => {
                let code = text.lines().filter_map(|line| line.split("//").next());
                words.extend(
                    code.flat_map(|it| it.split([' ', '\t', '{', '}'])).filter(|it| !it.is_empty()),
                );
            }
            Piece::Hole(Hole::Region(_)) => cases.push(match std::mem::take(&mut words)[..] {
                [.., "default"] => None,
                [.., "case", number] => Some(case(number)?),
                _ => return None,
            }),
            Piece::Hole(_) => {}
        }
    }
    Some(cases)
}

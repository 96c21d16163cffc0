//! Telling a misspelt op from one that only a newer MLIR has.

use super::{Dialects, built_in, dialect_of};
use crate::source::near_miss;

/// What an unknown op may have been meant to be.
#[derive(PartialEq, Eq)]
pub(crate) enum Meant {
    /// An op of the same dialect.
    Op(&'static str),
    /// The same op of a dialect with nearly that name.
    Dialect(&'static str),
}

/// Whether `a` is `b` with two neighbours swapped.
fn is_transposed(a: &str, b: &str) -> bool {
    let letters = |text: &str| {
        let mut letters = text.as_bytes().to_vec();
        letters.sort_unstable();
        letters
    };
    letters(a) == letters(b)
}

/// Families of ops differ in a digit, a capital, or a letter at either end of a word, as do `exp2`,
/// `SMax` and `sinh`.
fn may_be_sibling(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let at = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    let is_letter = |text: &str, at| text.as_bytes().get(at).is_some_and(u8::is_ascii_lowercase);
    let is_inside = at > 0 && (at - 1..=at + 1).all(|at| is_letter(long, at));
    !is_inside || (short.len() == long.len() && !is_letter(short, at))
}

/// The one of `known` that `name` is a slip for. With `may_grow`, there are names beyond `known`.
pub(crate) fn slip<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    may_grow: bool,
) -> Option<&'a str> {
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).collect::<Vec<_>>();
    let is_candidate = |known: &&str| {
        known.len().abs_diff(name.len()) <= 1
            && *known != name
            && digits(known) == digits(name)
            && (!may_grow || is_transposed(name, known) || !may_be_sibling(name, known))
    };
    near_miss(name, known.into_iter().filter(is_candidate), 1)
}

impl Dialects {
    /// What the name of a dialect's type, such as `!llvm.prt`, is a slip for. C++ may define more types
    /// than ODS does.
    pub(crate) fn meant_type(&self, name: &str) -> Option<&str> {
        let dialect = dialect_of(name);
        let built_in = built_in::dialect(dialect.strip_prefix('!')?).into_iter();
        let own = self.declared.types.iter().map(String::as_str);
        let own = own.filter(|own| dialect_of(own) == dialect);
        let known = built_in.flat_map(|it| it.type_names()).map(|it| it as &str).chain(own);
        if known.clone().any(|own| own == name) { None } else { slip(name, known, true) }
    }

    /// What the unknown op called `name` is a slip for.
    pub(crate) fn meant(&self, name: &str) -> Option<Meant> {
        let (dialect, rest) = name.split_once('.')?;
        let built_in = built_in::dialect(dialect);
        let own = || self.declared.ops.keys().copied().filter(|op| dialect_of(op) == dialect);
        if built_in.is_some() || own().next().is_some() {
            let known = built_in.into_iter().flat_map(|dialect| dialect.op_names()).chain(own());
            let is_complete = own().next().is_some() || built_in.is_some_and(|it| it.is_core());
            // LLVM has thousands of intrinsics, of which MLIR keeps taking more.
            return slip(name, known, !is_complete || rest.starts_with("intr.")).map(Meant::Op);
        }
        let dialects = built_in::DIALECTS.iter().map(|dialect| dialect.name);
        let dialects = dialects.chain(self.own_op_names().map(dialect_of));
        let meant = slip(dialect, dialects, true)?;
        self.op(&format!("{meant}.{rest}")).map(|op| Meant::Dialect(op.name()))
    }
}

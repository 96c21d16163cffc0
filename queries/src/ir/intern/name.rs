//! Module-level names.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::atom::AtomId;
use crate::ir::Atom;

/// A name that one unit defines and others refer to, with its sigil: `@main`, `!12`, `#loc3`.
///
/// A trailing number is kept apart from the stem, so that the many names that differ only in their
/// number intern one string between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name {
    stem: Atom,
    // These two share a word, since debug information has millions of names.
    scope: AtomId,
    number: u32,
}

/// The number of a name that has none.
const UNNUMBERED: u32 = u32::MAX;

/// Nine digits always fit a `u32`.
const MAX_DIGITS: usize = 9;

impl Name {
    /// The name spelled `text`, in the outermost scope.
    pub fn new(text: &str) -> Self {
        if !text.as_bytes().last().is_some_and(u8::is_ascii_digit) {
            return Self { stem: Atom::new(text), scope: AtomId::default(), number: UNNUMBERED };
        }
        let digits = text.bytes().rev().take(MAX_DIGITS).take_while(u8::is_ascii_digit).count();
        // Leading zeros stay in the stem, or `x01` and `x1` would be one name.
        let tail = &text[text.len() - digits..];
        let kept = tail.trim_start_matches('0').len().max(1);
        let (stem, number) = text.split_at(text.len() - kept);
        let number = number.parse().unwrap_or(UNNUMBERED);
        Self { stem: Atom::new(stem), scope: AtomId::default(), number }
    }

    /// The name `stem` followed by `number`, where `stem` does not end in a digit.
    #[inline]
    #[doc(hidden)]
    pub fn numbered(stem: Atom, number: u32) -> Self {
        if number >= 1_000_000_000 {
            return Self::new(&format!("{stem}{number}"));
        }
        Self { stem, scope: AtomId::default(), number }
    }

    /// The same spelling in another scope. A format names its scopes as it likes.
    #[doc(hidden)]
    pub fn in_scope(self, scope: Atom) -> Self {
        Self { scope: scope.id(), ..self }
    }

    /// The scope; empty for the outermost.
    #[doc(hidden)]
    pub fn scope(self) -> Atom {
        Atom::with_id(self.scope)
    }

    /// The spelling without its trailing number.
    #[doc(hidden)]
    pub fn stem(self) -> &'static str {
        self.stem.as_str()
    }

    /// The trailing number.
    #[doc(hidden)]
    pub fn number(self) -> Option<u32> {
        (self.number != UNNUMBERED).then_some(self.number)
    }

    /// The spelling without sigil and quotes, as users type it on a command line.
    pub fn plain(self) -> String {
        let text = self.to_string();
        let text = text.strip_prefix(['@', '%', '$', '#', '!', '^']).unwrap_or(&text);
        let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        unquoted.unwrap_or(text).to_owned()
    }

    /// The name with another `number` of at most nine digits, unless that would run into digits of the stem.
    #[inline]
    pub(crate) fn renumbered(self, number: u32) -> Option<Self> {
        let is_apart = !self.stem().as_bytes().last().is_some_and(u8::is_ascii_digit);
        (is_apart || self.number == number).then_some(Self { number, ..self })
    }

    /// A name shared by all that differ from this one only in the low `bits` of their number.
    pub(crate) fn rounded(self, bits: u32) -> Self {
        Self { number: self.number().map_or(UNNUMBERED, |number| number >> bits), ..self }
    }
}

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stem.hash(state);
        state.write_u64(u64::from(self.scope.0) << 32 | u64::from(self.number));
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.stem())?;
        self.number().map_or(Ok(()), |number| write!(f, "{number}"))
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_spelling() {
        for text in ["@f", "@f0", "@f00", "@f007", "!10", "@.str.12", "@x12345678901234", "7", ""] {
            assert_eq!(Name::new(text).to_string(), text);
        }
        assert_ne!(Name::new("@f01"), Name::new("@f1"));
        for number in [0, 120, u32::MAX] {
            assert_eq!(Name::numbered("!".into(), number), Name::new(&format!("!{number}")));
        }
    }

    #[test]
    fn a_name_keeps_its_scope() {
        let scopes = ["", "outer", "outer/inner"].map(Atom::new);
        let names = scopes.map(|scope| Name::new("@f1").in_scope(scope));
        assert_eq!(names.map(Name::scope), scopes);
        assert_eq!(names.map(|name| name == Name::new("@f1")), [true, false, false]);
    }
}

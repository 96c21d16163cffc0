//! The data layout: the names of address spaces, and the sizes and alignments of scalars.

use super::Declaration;
use crate::formats::llvm::lexer::{Kind, tokens};
use crate::formats::llvm::types::AddressSpace;
use crate::ir::{Name, Type};
use crate::source::Env;

/// The name that the unit with the data layout defines, by which others find it.
pub(crate) fn name() -> Name {
    Name::new("target datalayout")
}

/// The number of each address space that has a name.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct NamedSpaces(Vec<(String, u32)>);

/// The layout in `text`, if that is a `target datalayout`.
fn string(text: &[u8]) -> Option<&str> {
    let token = tokens(text).nth(3).filter(|token| token.kind == Kind::String)?;
    str::from_utf8(text.get(token.start + 1..token.end - 1)?).ok()
}

impl NamedSpaces {
    /// Those that `text` names, if it is a `target datalayout`.
    pub(crate) fn read(text: &[u8]) -> Self {
        Self(string(text).unwrap_or_default().split('-').filter_map(named_space).collect())
    }
}

/// What holds unless a layout says otherwise, by the LangRef.
const DEFAULTS: &str =
    "p:64:64-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:8";

/// The entries on types. Each has its letter, its width or address space, and its numbers of bits.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Sizes(Vec<(u8, u64, Vec<u64>)>);

impl Sizes {
    /// Those of `text`, if it is a `target datalayout`.
    pub(crate) fn read(text: &[u8]) -> Option<Self> {
        string(text).map(Self::parse)
    }

    pub(crate) fn parse(layout: &str) -> Self {
        let entry = |entry: &str| {
            let (head, numbers) = entry.split_once(':')?;
            // Flags may precede the number of an address space, and its name may follow.
            let digits =
                head.split('(').next()?.trim_start_matches(|c: char| c.is_ascii_alphabetic());
            let numbers =
                numbers.split(':').map(|number| number.parse().ok()).collect::<Option<_>>()?;
            Some((*head.as_bytes().first()?, digits.parse().unwrap_or(0), numbers))
        };
        Self(DEFAULTS.split('-').chain(layout.split('-')).filter_map(entry).collect())
    }

    fn numbers(&self, letter: u8, key: u64) -> Option<&[u64]> {
        self.0.iter().rfind(|entry| (entry.0, entry.1) == (letter, key)).map(|entry| &entry.2[..])
    }

    /// The bits of a pointer into `space`, its alignment in bytes, and the bits of its indices.
    pub(crate) fn pointer(&self, space: u32) -> (u64, u64, u64) {
        let numbers =
            self.numbers(b'p', space.into()).or(self.numbers(b'p', 0)).unwrap_or_default();
        let number = |index: usize| numbers.get(index).or(numbers.first()).copied().unwrap_or(64);
        (number(0), (number(1) / 8).max(1), number(3))
    }

    /// The alignment in bytes of an integer (`i`), a float (`f`), a vector (`v`) or an aggregate (`a`).
    pub(crate) fn alignment(&self, letter: u8, bits: u64) -> u64 {
        // An integer is aligned like the next wider one, or else the widest.
        let widths = || self.0.iter().filter(|entry| entry.0 == b'i').map(|entry| entry.1);
        let like = || widths().filter(|&width| width >= bits).min().or_else(|| widths().max());
        let own = self.numbers(letter, bits);
        let numbers = own.or_else(|| self.numbers(letter, like().filter(|_| letter == b'i')?));
        let natural = || bits.checked_next_power_of_two().unwrap_or(8);
        (numbers.map_or_else(natural, |numbers| numbers[0]) / 8).max(1)
    }
}

/// Reads `A5`, `G1` or `P2`, which their letters name, or `p3(local):32:32`.
fn named_space(entry: &str) -> Option<(String, u32)> {
    let (name, number) = match entry.split_at_checked(1)? {
        (letter @ ("A" | "G" | "P"), number) => (letter, number),
        ("p", rest) => {
            let (number, name) = rest.split_once(')')?.0.split_once('(')?;
            (name, number)
        }
        _ => return None,
    };
    Some((name.to_owned(), number.parse().ok()?))
}

/// The number of the address space of `pointer`. A name that the layout lacks is the default space.
pub(crate) fn address_space(pointer: Type, env: &Env<'_>) -> Option<u32> {
    Some(match AddressSpace::of(pointer)? {
        AddressSpace::Number(number) => number,
        AddressSpace::Named(space) => {
            let layout = env.declaration::<Declaration>(name());
            let spaces = layout.map_or(&[][..], |layout| &layout.named_spaces.0);
            spaces.iter().rfind(|(known, _)| known == space).map_or(0, |&(_, number)| number)
        }
    })
}

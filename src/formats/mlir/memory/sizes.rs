//! The sizes of the types of the `llvm` dialect.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::formats::mlir::types::{self, Structure, structure};
use crate::ir::Type;

/// A type that nests deeper than this is not measured.
const MAX_DEPTH: usize = 64;

/// A way to lay scalars out. The module's own data layout is not read, so only what holds on a usual
/// target and on both extremes counts. That is what follows from the structure of types, or from bytes alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// Pointers have two bytes, and nothing is padded.
    Tight,
    /// Pointers have eight bytes, and each scalar is aligned to its size.
    Usual,
    /// Pointers have 16 bytes, and each scalar but a byte is aligned to at least 32.
    Loose,
}

/// How one type lies in memory.
pub(super) struct Measured {
    /// The bytes that a load or store touches.
    pub(super) accessed: u64,
    /// The bytes from one element of an array to the next.
    pub(super) stride: u64,
    alignment: u64,
    pub(super) members: Members,
}

pub(super) enum Members {
    None,
    Elements(Rc<Measured>),
    /// Each with its start.
    Fields(Vec<(u64, Rc<Measured>)>),
}

impl Target {
    pub(super) const ALL: &[Self] = &[Self::Tight, Self::Usual, Self::Loose];

    /// `ty` has no alias.
    pub(super) fn measure(self, ty: Type) -> Option<Rc<Measured>> {
        type Known = FxHashMap<(Target, Type), Option<Rc<Measured>>>;
        thread_local!(static KNOWN: RefCell<Known> = RefCell::default());
        KNOWN.with_borrow(|known| known.get(&(self, ty)).cloned()).unwrap_or_else(|| {
            let measured = self.of_spelling(types::spelled(ty), 0);
            KNOWN.with_borrow_mut(|known| known.insert((self, ty), measured.clone()));
            measured
        })
    }

    fn of_spelling(self, spelling: &str, depth: usize) -> Option<Rc<Measured>> {
        // Within a type of its own, the dialect leaves its prefix out.
        let plain = spelling.trim().trim_start_matches("!llvm.");
        let (head, inner) =
            plain.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or((plain, ""));
        let measured = match head {
            _ if depth == MAX_DEPTH => return None,
            "ptr" => self.scalar([2, 8, 16][self as usize])?,
            "array" => {
                let (length, element) = inner.split_once('x')?;
                let element = self.of_spelling(element, depth + 1)?;
                let size = element.stride.checked_mul(length.trim().parse().ok()?)?;
                Measured {
                    accessed: size,
                    stride: size,
                    alignment: element.alignment,
                    members: Members::Elements(element),
                }
            }
            "struct" => self.of_fields(types::items(inner).last()?, depth)?,
            _ if !inner.is_empty() => return None,
            _ => match *structure(types::named(plain)) {
                Structure::Integer { width, .. } | Structure::Float { width, .. } => {
                    self.scalar(width.div_ceil(8).into())?
                }
                _ => return None,
            },
        };
        Some(Rc::new(measured))
    }

    fn scalar(self, bytes: u64) -> Option<Measured> {
        let alignment = match self {
            Self::Loose if bytes > 1 => bytes.next_power_of_two().max(32),
            Self::Usual => bytes.next_power_of_two(),
            Self::Tight | Self::Loose => 1,
        };
        let stride = bytes.checked_next_multiple_of(alignment)?;
        Some(Measured { accessed: bytes, stride, alignment, members: Members::None })
    }

    /// A structure with the fields in `list`, which is `(..)` or `packed (..)`.
    fn of_fields(self, list: &str, depth: usize) -> Option<Measured> {
        let packed = list.strip_prefix("packed");
        let list = packed.unwrap_or(list).trim().strip_prefix('(')?.strip_suffix(')')?;
        let (mut end, mut alignment, mut fields) = (0_u64, 1, Vec::new());
        for field in types::items(list) {
            let field = self.of_spelling(field, depth + 1)?;
            let own = if packed.is_some() { 1 } else { field.alignment };
            let start = end.checked_next_multiple_of(own)?;
            (end, alignment) = (start.checked_add(field.stride)?, own.max(alignment));
            fields.push((start, field));
        }
        let size = end.checked_next_multiple_of(alignment)?;
        Some(Measured { accessed: size, stride: size, alignment, members: Members::Fields(fields) })
    }
}

//! The syntax of a shape, prepared once for all ops that have it.

use rustc_hash::FxHashMap;

use super::super::holes::FLAGS;
use crate::ir::{Attribute, Hole, Piece, Role, Shape};

/// All stencils are forgotten when there are this many.
const MAX_STENCILS: usize = 20_000;
const WIDTH: usize = 32;

/// Some text, and the hole that follows it.
pub(super) struct Part {
    pub(super) padded: [u8; WIDTH],
    pub(super) length: u8,
    pub(super) hole: Option<Hole>,
}

/// A shape's syntax with its flags filled in, after the ` = ` that follows any result.
pub(super) struct Stencil {
    pub(super) parts: Vec<Part>,
    pub(super) has_attachments: bool,
    /// Whether it is a debug record, such as `#dbg_value`.
    pub(super) is_record: bool,
}

/// Whether `hint` is metadata, and no flag such as `nsw`.
#[inline]
pub(super) fn is_attachment(hint: &Attribute) -> bool {
    hint.name.as_str().starts_with('!')
}

pub(super) fn flags(shape: Shape) -> impl Iterator<Item = &'static str> {
    shape.hints().filter(|hint| !is_attachment(hint)).flat_map(|flag| [" ", flag.name.as_str()])
}

impl Stencil {
    fn new(shape: Shape) -> Self {
        let has_attachments = shape.hints().any(is_attachment);
        let is_record =
            shape.role() == Role::Debug && shape.parts().syntax.as_str().starts_with('#');
        let mut stencil = Self { parts: Vec::new(), has_attachments, is_record };
        let mut text = String::from(if shape.results().len() == 1 { " = " } else { "" });
        for piece in shape.parts().syntax.pieces() {
            match piece {
                Piece::Text(more) => text.push_str(more),
                Piece::Hole(FLAGS) => text.extend(flags(shape)),
                Piece::Hole(hole) => stencil.add(&mut text, Some(hole)),
            }
        }
        if !text.is_empty() {
            stencil.add(&mut text, None);
        }
        stencil
    }

    /// Takes all of `text`, which `hole` follows.
    fn add(&mut self, text: &mut String, hole: Option<Hole>) {
        let mut rest = text.as_bytes();
        loop {
            let (mut padded, length) = ([0; WIDTH], rest.len().min(WIDTH));
            padded[..length].copy_from_slice(&rest[..length]);
            rest = &rest[length..];
            let hole = hole.filter(|_| rest.is_empty());
            self.parts.push(Part { padded, length: length as u8, hole });
            if rest.is_empty() {
                return text.clear();
            }
        }
    }
}

/// Those that one thread has made.
#[derive(Default)]
pub(super) struct Stencils {
    all: Vec<Stencil>,
    positions: FxHashMap<Shape, usize>,
}

impl Stencils {
    #[inline(always)]
    pub(super) fn of(&mut self, shape: Shape) -> &Stencil {
        let position = self.positions.get(&shape).copied().unwrap_or_else(|| self.add(shape));
        &self.all[position]
    }

    #[cold]
    fn add(&mut self, shape: Shape) -> usize {
        if self.all.len() == MAX_STENCILS {
            *self = Self::default();
        }
        self.positions.insert(shape, self.all.len());
        self.all.push(Stencil::new(shape));
        self.all.len() - 1
    }
}

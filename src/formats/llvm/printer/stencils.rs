//! The syntax of a shape, prepared once for all ops that have it.

use rustc_hash::FxHashMap;

use super::super::holes::FLAGS;
use crate::ir::{Attribute, Hole, Piece, Shape};

/// All stencils are forgotten when there are this many.
const MAX_STENCILS: usize = 20_000;
const WIDTH: usize = 32;

/// Some text, and the hole that follows it.
pub(super) struct Part {
    pub(super) padded: [u8; WIDTH],
    pub(super) length: u8,
    pub(super) hole: Option<Hole>,
}

/// A shape's syntax with its flags filled in.
pub(super) struct Stencil {
    pub(super) parts: Vec<Part>,
    pub(super) has_attachments: bool,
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
        let (mut stencil, mut text) = (Self { parts: Vec::new(), has_attachments }, String::new());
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
pub(super) struct Stencils(FxHashMap<Shape, Stencil>);

impl Stencils {
    #[inline]
    pub(super) fn of(&mut self, shape: Shape) -> &Stencil {
        if self.0.len() == MAX_STENCILS {
            self.0.clear();
        }
        self.0.entry(shape).or_insert_with(|| Stencil::new(shape))
    }
}

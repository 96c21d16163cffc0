//! What a printer gives: text, and where its lines came from.

use std::ops::Range;

use crate::ir::{Block, Body, Name, Op, Origin, Region, Role, Slot, Value};
use crate::source::{Extra, Span, Spelling, UnitEnv};

/// A unit printed from its body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// What replaces the unit's [content](crate::source::SourceMap::content).
    pub bytes: Vec<u8>,
    /// Whatever else [`Format::assemble`](crate::source::Format::assemble) needs to know.
    pub extra: Extra,
    pub(super) lines: Vec<Line>,
    /// The printer's offset at which each comment was put in, and the length of all up to that one.
    pub(super) shifts: Vec<(usize, usize)>,
    /// Where each name of another unit stands, in order, if the text may be [renamed](Self::renamed).
    pub(super) references: Option<Vec<(Span, Reference)>>,
}

/// Printed text that changes when names are renumbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Reference {
    /// The name in this slot.
    Slot(Slot),
    /// The location of this op.
    OpLocation(Origin),
    /// The location of this block argument.
    ValueLocation(Origin),
}

impl Printed {
    /// Printed bytes that need nothing else.
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// Printed text with its `lines`, between which the unit's comments will go.
    pub fn with_lines(text: &[u8], lines: &PrintedLines) -> Self {
        Self { lines: lines.lines.clone(), ..Self::new(text.to_vec()) }
    }

    /// Promises that the names in the slots and the text of locations stand just at these `references`,
    /// and that neither they nor other units had any bearing on the rest.
    #[doc(hidden)]
    pub fn allow_renaming(&mut self, references: Vec<(Span, Reference)>) {
        self.references = Some(references);
    }

    pub(crate) fn is_renamable(&self) -> bool {
        self.references.is_some()
    }

    /// What printing the same body gives with these `slots` and the locations of this `spelling`, but
    /// without the lines that comments need.
    pub(crate) fn renamed(&self, slots: &[Name], spelling: &Spelling) -> Option<Self> {
        let mut references = self.references.clone()?;
        let (mut bytes, mut copied) = (Vec::with_capacity(self.bytes.len() + references.len()), 0);
        for (span, reference) in &mut references {
            bytes.extend_from_slice(&self.bytes[copied..span.start as usize]);
            let (text, number) = match *reference {
                Reference::Slot(slot) => (slots[slot.index()].stem(), slots[slot.index()].number()),
                Reference::OpLocation(op) => (spelling.op_location(Some(op)), None),
                Reference::ValueLocation(value) => (spelling.value_location(Some(value)), None),
            };
            let start = bytes.len();
            bytes.extend_from_slice(text.as_bytes());
            if let Some(number) = number {
                bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
            }
            (copied, *span) = (span.end as usize, Span::new(start, bytes.len()));
        }
        bytes.extend_from_slice(&self.bytes[copied..]);
        Some(Self { extra: self.extra.clone(), references: Some(references), ..Self::new(bytes) })
    }

    /// Where the token that the printer wrote at `token` stands, now that the comments are in.
    pub fn moved(&self, token: &Range<usize>) -> Range<usize> {
        let earlier = &self.shifts[..self.shifts.partition_point(|&(at, _)| at <= token.start)];
        let shift = earlier.last().map_or(0, |&(_, shift)| shift);
        token.start + shift..token.end + shift
    }

    /// Drops what only serves to put comments or other names in.
    pub(crate) fn without_positions(self) -> Self {
        Self { lines: Vec::new(), references: None, ..self }
    }

    /// Whether the two give the same file.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.bytes == other.bytes && self.extra == other.extra
    }
}

/// The lines that a printer has started so far.
///
/// Each method takes the offset `at` which the text before the line ends, without its line break.
#[derive(Debug, Default)]
pub struct PrintedLines {
    lines: Vec<Line>,
    is_unwanted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Line {
    pub(super) at: u32,
    pub(super) source: Option<LineSource>,
}

/// What a printed line was in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum LineSource {
    Op(Origin),
    /// A constant op. One that a phase made has the origin of some other op.
    Constant(Origin),
    /// The first line of an op with regions.
    Holder(Origin),
    Label(Origin),
    Argument(Origin),
    /// The end of the region at this position of its holder.
    RegionEnd(Origin, u16),
}

impl LineSource {
    pub(super) fn end_of(body: &Body, region: Region) -> Option<Self> {
        let holder = body.parent_op(region)?;
        // In a compact body, the regions of an op are consecutive.
        let position = region.index() - body.regions(holder)[0].index();
        Some(Self::RegionEnd(body.op_origin(holder)?, position.try_into().ok()?))
    }
}

impl PrintedLines {
    /// Room for the lines of `body`.
    pub fn new(body: &Body) -> Self {
        Self { lines: Vec::with_capacity(2 * body.all_ops().len()), is_unwanted: false }
    }

    /// The same, but nothing is noted unless the one who asks through `env` has a use for it.
    #[doc(hidden)]
    pub fn serving(body: &Body, env: &UnitEnv<'_>) -> Self {
        if env.wants_lines {
            Self::new(body)
        } else {
            Self { is_unwanted: true, ..Self::default() }
        }
    }

    /// Notes the line on which `op` starts.
    #[inline]
    pub fn op(&mut self, body: &Body, op: Op, at: usize) {
        if self.is_unwanted {
            return;
        }
        let source = body.op_origin(op).map(|origin| match body.role(op) {
            Role::Constant => LineSource::Constant(origin),
            _ if !body.has_regions(op) => LineSource::Op(origin),
            _ => LineSource::Holder(origin),
        });
        self.add(at, source);
    }

    /// Notes the line of the label of `block`.
    #[inline]
    pub fn label(&mut self, body: &Body, block: Block, at: usize) {
        self.add(at, body.block_origin(block).map(LineSource::Label));
    }

    /// Notes the line of a phi or a parameter.
    #[inline]
    pub fn argument(&mut self, body: &Body, argument: Value, at: usize) {
        self.add(at, body.value_origin(argument).map(LineSource::Argument));
    }

    /// Notes the line that closes `region`.
    pub fn region_end(&mut self, body: &Body, region: Region, at: usize) {
        self.add(at, LineSource::end_of(body, region));
    }

    /// For a printer that learns its offsets last: replaces each `at` that it gave by `offset(at)`.
    pub fn relocate(&mut self, offset: impl Fn(usize) -> usize) {
        self.lines.iter_mut().for_each(|line| line.at = offset(line.at as usize) as u32);
    }

    #[inline]
    fn add(&mut self, at: usize, source: Option<LineSource>) {
        if !self.is_unwanted {
            self.lines.push(Line { at: at as u32, source });
        }
    }
}

//! Where the parts of a body stand in its unit's text.

use crate::ir::{Body, Name, Op, Origin, Value};
use crate::source::{Anchor, Diagnostic, Problem, Span};

/// What a [`Mention`] refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// A result or block argument.
    Value(Origin),
    /// A block.
    Block(Origin),
    /// The module-level name at this position of [`Unit::references`](crate::source::Unit::references).
    Name(u32),
}

/// A use of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// Where the name stands.
    pub span: Span,
    /// What it refers to.
    pub target: Target,
}

/// The positions of one unit, counted from its start. An entity that has none gets an empty span.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    pub(crate) content: Span,
    pub(crate) ops: Vec<Span>,
    pub(crate) blocks: Vec<Span>,
    pub(crate) values: Vec<Span>,
    pub(crate) mentions: Vec<Mention>,
    /// Whether the uses of values and blocks were left out of them.
    pub(crate) lacks_local_mentions: bool,
    pub(crate) definitions: Vec<(Name, Span)>,
    /// The debug locations that were copied from the text, in order.
    pub(crate) locations: Vec<Span>,
}

pub(crate) fn span_of(spans: &[Span], origin: Option<Origin>) -> Span {
    origin.and_then(|origin| spans.get(origin.index())).copied().unwrap_or_default()
}

impl SourceMap {
    /// The unit without the comments and blank lines around it.
    pub fn content(&self) -> Span {
        self.content
    }

    /// A whole op.
    pub fn op(&self, origin: Option<Origin>) -> Span {
        span_of(&self.ops, origin)
    }

    /// A block's label.
    pub fn block(&self, origin: Option<Origin>) -> Span {
        span_of(&self.blocks, origin)
    }

    /// A value's name where it is defined.
    pub fn value(&self, origin: Option<Origin>) -> Span {
        span_of(&self.values, origin)
    }

    /// Every use of a name, in order.
    #[doc(hidden)]
    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }

    /// The module-level names that the unit defines, and where.
    pub fn definitions(&self) -> &[(Name, Span)] {
        &self.definitions
    }

    /// The best position for a place in `body`, which is this unit's or was rewritten from it.
    pub fn locate(&self, body: &Body, anchor: Anchor) -> Span {
        // An op that was inlined stands where its call did.
        let op_span = |op: Op| {
            let origin = body.op_origin(op);
            self.op(body.imports().history(origin).last().map_or(origin, |call| call.origin))
        };
        let own = match anchor {
            Anchor::Op(op) => op_span(op),
            Anchor::Block(block) => or(self.block(body.block_origin(block)), || {
                body.first_op(block).map(op_span).unwrap_or_default()
            }),
            Anchor::Value(value) => or(self.value(body.value_origin(value)), || {
                body.producer(value).map(op_span).unwrap_or_default()
            }),
            Anchor::Use(op, value) => or(self.first_use(body, value, op_span(op)), || op_span(op)),
            Anchor::Passed { op, value, argument } => {
                let at_branch = self.first_use(body, value, op_span(op));
                or(at_branch, || {
                    let phi = self.value(body.value_origin(argument));
                    let block =
                        body.defining_block(argument).and_then(|block| body.first_op(block));
                    let phis =
                        Span { start: phi.start, end: block.map_or(0, |op| op_span(op).start) };
                    or(self.first_use(body, value, phis), || phi)
                })
            }
        };
        or(own, || Span { end: self.content.start, ..self.content })
    }

    fn first_use(&self, body: &Body, value: Value, within: Span) -> Span {
        let target = body.value_origin(value).map(Target::Value);
        let first = self.mentions.partition_point(|mention| mention.span.start < within.start);
        let mut inside = self.mentions[first..].iter().take_while(|m| m.span.end <= within.end);
        inside.find(|mention| Some(mention.target) == target).map_or_else(Span::default, |m| m.span)
    }

    pub(crate) fn diagnose(&self, body: &Body, problem: &Problem) -> Diagnostic {
        let error = Diagnostic::error(self.locate(body, problem.anchor), &problem.message)
            .with_code(problem.code);
        match &problem.note {
            Some((anchor, note)) => error.with_note(Some(self.locate(body, *anchor)), note),
            None => error,
        }
    }
}

fn or(span: Span, otherwise: impl FnOnce() -> Span) -> Span {
    if span.is_empty() { otherwise() } else { span }
}

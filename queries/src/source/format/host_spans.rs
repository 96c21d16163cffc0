//! Giving a built unit, which was read from its own text, the spans of its host again.

use std::sync::Arc;

use super::printed::LineSource;
use crate::source::{Extra, Parsed, Printed, SourceMap, Span};

/// The host's span for the text from each of these offsets on, which rise.
#[derive(Clone, Copy)]
pub(in crate::source) struct Marks<'a>(pub(in crate::source) &'a [(u32, Span)]);

impl Marks<'_> {
    fn translate(self, span: &mut Span) {
        let before = &self.0[..self.0.partition_point(|&(offset, _)| offset <= span.start)];
        *span = before.last().map(|&(_, span)| span).unwrap_or_default();
    }
}

pub(in crate::source) fn with_host_spans(mut parsed: Parsed, marks: Marks<'_>) -> Parsed {
    let map = Arc::make_mut(&mut parsed.map);
    let entities = map.ops.iter_mut().chain(&mut map.blocks).chain(&mut map.values);
    let names = map
        .mentions
        .iter_mut()
        .map(|it| &mut it.span)
        .chain(map.definitions.iter_mut().map(|it| &mut it.1));
    entities.filter(|span| !span.is_empty()).chain(names).for_each(|span| marks.translate(span));
    map.mentions.sort_by_key(|mention| mention.span.start);
    (map.content, map.locations) = (Span::new(1, 1), Vec::new());
    for diagnostic in &mut parsed.diagnostics {
        let notes = diagnostic.notes.iter_mut().filter_map(|note| note.span.as_mut());
        notes.chain([&mut diagnostic.span]).for_each(|span| marks.translate(span));
        diagnostic.fix = None;
    }
    Parsed { is_renumberable: false, resumption: None, memo: Extra::default(), ..parsed }
}

impl Printed {
    /// Where each line starts, and the span that `map` has for what stands on it.
    pub(in crate::source) fn marks(&self, map: &SourceMap) -> Vec<(u32, Span)> {
        let span = |source| match source {
            LineSource::Op(op) | LineSource::Constant(op) | LineSource::RegionEnd(op, _) => {
                map.op(Some(op))
            }
            LineSource::Holder(op) => Some(map.op(Some(op)))
                .filter(|it| !it.is_empty())
                .or(map.definitions.first().map(|it| it.1))
                .unwrap_or_default(),
            LineSource::Label(block) => map.block(Some(block)),
            LineSource::Argument(value) => map.value(Some(value)),
        };
        let mut marks: Vec<_> = self
            .lines
            .iter()
            .map(|line| (line.at, line.source.map(span).unwrap_or_default()))
            .collect();
        marks.sort_by_key(|&(offset, _)| offset);
        marks
    }
}

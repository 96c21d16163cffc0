//! Reading a unit again after an edit that only renumbered the names in it.
//!
//! One new string or line of C shifts `@.str.N`, `#N` and `!N` throughout a module. Comparing the
//! text between those names is many times faster than parsing it, and gives exactly the same result.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::builder::Names;
use crate::ir::Name;
use crate::source::reading::Reading;
use crate::source::{Parsed, SourceMap, Span, Target, plain_number};

/// From each old position on, how much the text has grown.
#[derive(Default)]
struct Growth(Vec<(u32, i32)>);

impl Reading {
    /// What reading `text` gives, if it is the old text with its references renumbered one to one.
    pub(crate) fn renumbered(&self, text: &[u8]) -> Option<Parsed> {
        self.parsed.is_renumberable.then_some(())?;
        let (references, growth) = self.compare(text)?;
        let mut distinct =
            FxHashSet::with_capacity_and_hasher(references.len(), Default::default());
        if !references.iter().all(|name| distinct.insert(name)) {
            return None;
        }
        let old = &self.parsed;
        let map =
            if growth.0.is_empty() { old.map.clone() } else { Arc::new(growth.apply(&old.map)) };
        Some(Parsed {
            names: Arc::new(Names {
                references,
                slot_count: old.names.slot_count,
                defined: old.names.defined.clone(),
            }),
            spelling: if map.locations.is_empty() {
                old.spelling.clone()
            } else {
                Arc::new(old.spelling.relocated(text, &map.locations)?)
            },
            map,
            uncommented: growth.moved(old.uncommented),
            ..old.clone()
        })
    }

    /// The new name of each reference, unless `text` differs in anything else.
    fn compare(&self, text: &[u8]) -> Option<(Vec<Name>, Growth)> {
        let old_names = &self.parsed.names.references;
        let mut numbers: Vec<Option<u32>> = vec![None; old_names.len()];
        let mut growth = Growth::default();
        let (mut rest, mut compared) = (text, 0);
        for mention in self.parsed.map.mentions() {
            let Target::Name(index) = mention.target else { continue };
            let Some(old) = old_names[index as usize].number() else { continue };
            let end = mention.span.end as usize;
            let digits = end.checked_sub(digit_count(old))?;
            rest = rest.strip_prefix(self.text.get(compared..digits)?)?;
            let (new, length) = match plain_number(&self.text[digits..]) {
                Some(written)
                    if written == (old, end - digits) && digits > mention.span.start as usize =>
                {
                    plain_number(rest)?
                }
                // A quoted name, say, whose number cannot be found this simply.
                _ => return None,
            };
            if *numbers[index as usize].get_or_insert(new) != new {
                return None;
            }
            (rest, compared) = (&rest[length..], end);
            if length != end - digits {
                growth.0.push((end as u32, (text.len() - rest.len()) as i32 - end as i32));
            }
        }
        if rest != &self.text[compared..] {
            return None;
        }
        let renamed = old_names
            .iter()
            .zip(numbers)
            .map(|(old, new)| new.map_or(Some(*old), |new| old.renumbered(new)));
        Some((renamed.collect::<Option<_>>()?, growth))
    }
}

fn digit_count(number: u32) -> usize {
    number.checked_ilog10().unwrap_or(0) as usize + 1
}

impl Growth {
    fn moved(&self, span: Span) -> Span {
        let moved = |position: u32| {
            let steps = self.0.partition_point(|&(from, _)| from <= position);
            position.wrapping_add_signed(steps.checked_sub(1).map_or(0, |last| self.0[last].1))
        };
        Span { start: moved(span.start), end: moved(span.end) }
    }

    fn apply(&self, map: &SourceMap) -> SourceMap {
        let mut map = map.clone();
        let SourceMap { content, ops, blocks, values, mentions, definitions, locations, .. } =
            &mut map;
        let spans = [ops, blocks, values, locations].into_iter().flatten().chain([content]);
        let spans = spans.chain(mentions.iter_mut().map(|mention| &mut mention.span));
        spans
            .chain(definitions.iter_mut().map(|(_, span)| span))
            .for_each(|span| *span = self.moved(*span));
        map
    }
}

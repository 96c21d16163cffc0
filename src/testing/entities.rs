//! The op, value or block at a marker.

use super::Fixture;
use crate::ir::{Block, Op, Origin, Value};
use crate::source::{Db, Span, Target, Unit};

/// The entities at markers. Each belongs to the body of the unit that holds its marker.
impl<D: Db> Fixture<D> {
    /// The innermost op around the start of `marker`.
    #[track_caller]
    pub fn op(&self, marker: &str) -> Op {
        self.found(marker, "op", |db, unit, is_here| {
            let (body, map) = (unit.body(db), unit.source_map(db));
            let span = |op| map.op(body.op_origin(op));
            body.all_ops().filter(|&op| is_here(span(op))).min_by_key(|&op| span(op).range().len())
        })
    }

    /// The value that is defined or used at the start of `marker`.
    #[track_caller]
    pub fn value(&self, marker: &str) -> Value {
        self.found(marker, "value", |db, unit, is_here| {
            let (body, used) = (unit.body(db), mentioned(db, unit, is_here));
            body.all_values().find(|&value| {
                let origin = body.value_origin(value);
                is_here(unit.source_map(db).value(origin)) || is(used, origin, Target::Value)
            })
        })
    }

    /// The block whose label is defined or used at the start of `marker`.
    #[track_caller]
    pub fn block(&self, marker: &str) -> Block {
        self.found(marker, "block", |db, unit, is_here| {
            let (body, used) = (unit.body(db), mentioned(db, unit, is_here));
            body.all_blocks().find(|&block| {
                let origin = body.block_origin(block);
                is_here(unit.source_map(db).block(origin)) || is(used, origin, Target::Block)
            })
        })
    }

    /// `search` gets the unit at `marker`, and a test of whether a span of that unit holds it.
    #[track_caller]
    fn found<T>(
        &self,
        marker: &str,
        what: &str,
        search: impl FnOnce(&dyn Db, Unit, &dyn Fn(Span) -> bool) -> Option<T>,
    ) -> T {
        let (db, offset) = (self.db(), self.offset(marker));
        let found = self.file().unit_at(db, offset).and_then(|(unit, start)| {
            search(db, unit, &|span| span.range().contains(&(offset - start)))
        });
        let Some(found) = found else { panic!("there is no {what} at the marker `{marker}`") };
        found
    }
}

fn mentioned(db: &dyn Db, unit: Unit, is_here: &dyn Fn(Span) -> bool) -> Option<Target> {
    let mut mentions = unit.source_map(db).mentions().iter();
    mentions.find(|mention| is_here(mention.span)).map(|mention| mention.target)
}

fn is(used: Option<Target>, origin: Option<Origin>, target: fn(Origin) -> Target) -> bool {
    used.is_some() && used == origin.map(target)
}

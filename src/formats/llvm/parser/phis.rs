//! Turning phis into block arguments, and their entries into the arguments of edges.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::super::lexer::Kind;
use super::super::ops;
use super::super::phi_edges::edges_to_phis;
use super::super::types::is_storable;
use super::{Fallible, Parser};
use crate::ir::{Block, Edge, Origin, Region, Value};
use crate::source::Span;

const CODE: &str = "invalid-phi";

/// The order in which each phi listed its blocks. It means nothing, but LLVM keeps it, and so do we.
#[derive(Debug, Default, PartialEq, Eq)]
pub(in super::super) struct PhiOrders {
    lists: FxHashMap<Origin, Range<usize>>,
    blocks: Vec<Origin>,
}

impl PhiOrders {
    /// The blocks that the phi which defined `value` listed.
    pub(in super::super) fn of(&self, value: Option<Origin>) -> &[Origin] {
        value
            .and_then(|value| self.lists.get(&value))
            .map_or(&[], |list| &self.blocks[list.clone()])
    }
}

#[derive(Clone, Copy)]
struct PhiEntry {
    from: Block,
    value: Value,
    label: Span,
}

struct Phi {
    block: Block,
    argument: Value,
    span: Span,
    entries: Range<usize>,
}

/// The phis of the function that is being read.
#[derive(Default)]
pub(super) struct Phis {
    phis: Vec<Phi>,
    entries: Vec<PhiEntry>,
    /// Whether reading any has started.
    pub(super) has_started: bool,
}

/// An edge with the block that it enters and the block that it leaves.
type Incoming = (Block, Block, Edge);

impl Parser<'_, '_> {
    pub(super) fn phi(&mut self) -> Fallible {
        self.phis.has_started = true;
        self.flags();
        let start = self.token.start;
        let ty = self.ty()?;
        self.demand(is_storable(ty), self.span_from(start), CODE, "a phi cannot have this type");
        self.draft.result = Some(ty);
        let mark = self.mark_end();
        let mut has_more = self.eat(b'[');
        while has_more {
            self.draft.operand_starts.push(self.token.start);
            let value = self.value(ty)?;
            self.draft.operands.push(value);
            self.expect(b',')?;
            if self.token.kind != Kind::Local {
                return self.expected("a label");
            }
            let label = self.skip_token().span();
            let from = self.use_block(label);
            self.draft.successors.push((from, label));
            self.expect(b']')?;
            has_more = self.eat_item_comma() && self.expect(b'[').map(|()| true)?;
        }
        self.erase(mark);
        Ok(())
    }

    /// Makes the phi that has been read, from `start` on, an argument of `block`.
    pub(super) fn finish_phi(&mut self, block: Block, start: usize) -> Fallible<Value> {
        match self.misplaced_phi(block) {
            Some(fault) => self.refuse(Span::new(start, self.last_end), CODE, fault),
            None => Ok(self.add_phi(block, start)),
        }
    }

    /// Why no phi may come next in `block`.
    pub(super) fn misplaced_phi(&self, block: Block) -> Option<&'static str> {
        if self.unit.body.first_op(block).is_some() && !self.is_damaged {
            return Some("a phi must precede the other instructions of its block");
        }
        self.unit
            .body
            .previous_block(block)
            .is_none()
            .then_some("the entry block cannot have a phi")
    }

    /// Like [`Parser::finish_phi`], where a phi may stand.
    pub(super) fn add_phi(&mut self, block: Block, start: usize) -> Value {
        let argument =
            self.unit.body.add_argument(block, self.draft.result.unwrap_or(self.types.void));
        if self.draft.has_hints() {
            let shape = self.shape(ops::kind("phi"), start);
            self.unit.body.set_argument_shape(argument, Some(shape));
        }
        if let Some(location) = self.draft.location {
            self.unit.locate_value(argument, &self.text[location.range()]);
            self.unit.place_location(location);
        }
        let (first, listed) =
            (self.phis.entries.len(), self.draft.operands.iter().zip(&self.draft.successors));
        self.phis.entries.extend(listed.map(|(&value, &(from, label))| PhiEntry {
            from,
            value,
            label,
        }));
        let (span, entries) = (Span::new(start, self.last_end), first..self.phis.entries.len());
        self.phis.phis.push(Phi { block, argument, span, entries });
        argument
    }

    /// Gives each edge the values that the phis of its target list for it.
    pub(super) fn connect_phis(&mut self, region: Region) {
        let Phis { phis, mut entries, .. } = std::mem::take(&mut self.phis);
        if phis.is_empty() {
            return;
        }
        let orders = &mut self.layout.phi_orders;
        orders.lists = phis
            .iter()
            .map(|phi| (Origin::new(phi.argument.index()), phi.entries.clone()))
            .collect();
        orders.blocks = entries.iter().map(|entry| Origin::new(entry.from.index())).collect();

        let mut incoming: Vec<Incoming> =
            edges_to_phis(&self.unit.body, region, |target, from, edge| (target, from, edge));
        incoming.sort_unstable();
        let mut passed = Vec::new();
        for phis in phis.chunk_by(|a, b| a.block == b.block) {
            let block = phis[0].block;
            let incoming = &incoming[incoming.partition_point(|edge| edge.0 < block)..];
            let incoming = &incoming[..incoming.partition_point(|edge| edge.0 == block)];
            for phi in phis {
                entries[phi.entries.clone()].sort_by_key(|entry| entry.from);
                self.check_entries(phi, &entries[phi.entries.clone()], incoming);
            }
            for &(_, from, edge) in incoming {
                passed.clear();
                passed.extend(phis.iter().map(|phi| {
                    let entries = &entries[phi.entries.clone()];
                    let found = entries.binary_search_by_key(&from, |entry| entry.from);
                    found.map_or_else(
                        |_| self.unit.body.placeholder(crate::ir::Type::unknown()),
                        |index| entries[index].value,
                    )
                }));
                self.unit.body.set_edge(edge, block, &passed);
            }
        }
    }

    /// Checks that `entries` and `incoming`, both ordered by block, pair up.
    fn check_entries(&mut self, phi: &Phi, entries: &[PhiEntry], incoming: &[Incoming]) {
        let body = &self.unit.body;
        let is_conflict = |pair: &&[PhiEntry]| {
            pair[0].from == pair[1].from
                && body.resolve(pair[0].value) != body.resolve(pair[1].value)
        };
        if let Some(pair) = entries.windows(2).find(is_conflict) {
            return self.report(pair[1].label, CODE, "the phi has different values for one block");
        }
        if self.is_damaged || entries.iter().any(|entry| body.region_of(entry.from).is_none()) {
            return;
        }
        let matching =
            entries.iter().zip(incoming).take_while(|(entry, edge)| entry.from == edge.1).count();
        match (entries.get(matching), incoming.get(matching)) {
            (None, None) => {}
            (Some(entry), edge) if edge.is_none_or(|edge| entry.from < edge.1) => {
                let label = &self.text[entry.label.range()];
                self.report(
                    entry.label,
                    CODE,
                    format!(
                        "the phi has an entry for `{label}`, but no edge from there to match it"
                    ),
                );
            }
            (_, edge) => {
                let from = self.unit.spelling().block(edge.map(|edge| Origin::new(edge.1.index())));
                self.report(
                    phi.span,
                    CODE,
                    format!("the phi has no entry for an edge from `%{from}`"),
                );
            }
        }
    }
}

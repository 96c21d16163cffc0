//! The code that has no part in what a function does.

use rustc_hash::FxHashSet;

use super::site::Site;
use crate::ir::{Block, Body, Edge, Op, Role, Table, Traits, Value, ValueDef};
use crate::source::Span;

/// The blocks that never run and the values that nothing needs.
#[derive(Default)]
pub(super) struct Faded {
    /// In order. None lies within another.
    pub(super) blocks: Vec<Span>,
    pub(super) values: Vec<Value>,
}

impl Faded {
    /// Nothing fades in a unit with errors, where a use or a branch may only be unreadable.
    pub(super) fn new(site: Site<'_>) -> Self {
        let body = site.body;
        if body.all_blocks().len() == 1 || site.has_errors() {
            return Self::default();
        }
        let constants = site.unit.version(site.db).constants(site.db);
        let runs = |block| constants.is_executable(block);
        let outermost = body
            .all_blocks()
            .filter(|&block| !runs(block) && body.enclosing_block(block).is_some_and(runs));
        let mut blocks: Vec<Span> = outermost.map(|block| site.block_span(block)).collect();
        blocks.retain(|span| !span.is_empty());
        blocks.sort_unstable();

        let needed = needed_values(site);
        let is_local = |value| body.defining_block(value).is_some_and(|block| block != body.top());
        // Several results may share one name, which stays if any of them is needed.
        let needed = body.all_values().filter(|&value| needed[value]);
        let kept: FxHashSet<Span> = needed.map(|value| site.value_span(value)).collect();
        let values =
            body.all_values().filter(|&v| is_local(v) && !kept.contains(&site.value_span(v)));
        Self { blocks, values: values.collect() }
    }
}

/// Marks what ops with effects and terminators use, so that a dead cycle stays unmarked.
fn needed_values(site: Site<'_>) -> Table<Value, bool> {
    let (body, effects) = (site.body, site.unit.version(site.db).effects(site.db));
    let mut incoming: Table<Block, Vec<Edge>> = Table::new(body.all_blocks().len(), Vec::new());
    let mut pending = Vec::new();
    for op in body.all_ops().filter(|&op| body.role(op) != Role::Debug) {
        if body.shape(op).has(Traits::SEALED) {
            pending.extend(body.inputs(op));
        } else if !effects[op].is_removable() || is_structural(body, op) {
            pending.extend(body.operands(op));
        }
        body.edges(op).for_each(|edge| incoming[body.target(edge)].push(edge));
    }
    let mut positions = Table::new(body.all_values().len(), 0);
    for (index, &argument) in body.all_blocks().flat_map(|b| body.arguments(b).iter().enumerate()) {
        positions[argument] = index;
    }

    let mut needed = Table::new(body.all_values().len(), false);
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut needed[value], true) {
            continue;
        }
        match body.def(value) {
            ValueDef::Result(op) => pending.extend(body.operands(op)),
            ValueDef::Argument(block) => pending.extend(
                incoming[block]
                    .iter()
                    .filter_map(|&edge| body.edge_argument(edge, positions[value])),
            ),
            _ => {}
        }
    }
    needed
}

fn is_structural(body: &Body, op: Op) -> bool {
    body.shape(op).has(Traits::TERMINATOR | Traits::LEADS_BLOCK) || !body.regions(op).is_empty()
}

//! The view `cfg`, and the edges of every picture of control flow.

use serde::Serialize;

use super::json::Object;
use super::outline::Outline;
use super::picture::{Id, Line, Picture};
use super::subject::Subject;
use super::{RegionView, RenderError};
use crate::graph::{Graph, Node};
use crate::ir::{Body, Const, Edge, Role, Traits};

pub(super) struct ControlFlow;

#[derive(Serialize)]
struct BlockEntry<'a> {
    name: &'a str,
    reachable: bool,
    successors: Vec<Successor<'a>>,
}

#[derive(Serialize)]
struct Successor<'a> {
    #[serde(skip)]
    node: Node,
    block: &'a str,
    label: Option<String>,
    back: bool,
}

impl RegionView for ControlFlow {
    fn title(&self) -> &'static str {
        "control flow"
    }

    fn text(&self, subject: &Subject<'_>, outline: &mut Outline) {
        for BlockEntry { name, reachable, successors } in blocks(subject) {
            outline.row(0, format_args!("{name}{}", if reachable { "" } else { " (unreachable)" }));
            for Successor { block, label, back, .. } in successors {
                let label = label.map(|label| label + ": ").unwrap_or_default();
                outline.row(
                    1,
                    format_args!("{label}{block}{}", if back { " (back edge)" } else { "" }),
                );
            }
        }
    }

    fn json(&self, subject: &Subject<'_>, object: &mut Object) -> Result<(), RenderError> {
        object.add("blocks", &blocks(subject));
        Ok(())
    }

    fn draw(&self, subject: &Subject<'_>, picture: &mut Picture) {
        picture.blocks(subject, subject.graph().nodes());
        draw_edges(subject, picture);
    }
}

/// Draws the control flow. Edges between the same two blocks share an arrow.
pub(super) fn draw_edges(subject: &Subject<'_>, picture: &mut Picture) {
    let id = |node| Id::block(subject.block(node));
    for (from, mut block) in (0..).zip(blocks(subject)) {
        block.successors.sort_by_key(|successor| successor.node);
        for parallel in block.successors.chunk_by(|a, b| a.node == b.node) {
            let labels: Vec<&str> =
                parallel.iter().filter_map(|edge| edge.label.as_deref()).collect();
            let line = match (block.reachable, parallel[0].back) {
                (false, _) => Line::Dead,
                (true, true) => Line::Back,
                (true, false) => Line::Plain,
            };
            picture.edge(id(from), id(parallel[0].node), line, &labels.join(", "));
        }
    }
}

fn blocks<'a>(subject: &'a Subject<'_>) -> Vec<BlockEntry<'a>> {
    let (body, dominators) = (subject.body, subject.dominators());
    let entry = |from: Node| {
        let reachable = dominators.is_reachable(from);
        let successor = |edge: Edge| {
            let node = subject.node(body.target(edge))?;
            let back = reachable && dominators.dominates(node, from);
            Some(Successor { node, block: subject.name(node), label: label(body, edge), back })
        };
        let successors = body.out_edges(subject.block(from)).filter_map(successor).collect();
        BlockEntry { name: subject.name(from), reachable, successors }
    };
    subject.graph().nodes().map(entry).collect()
}

/// When the edge is taken, unless it is its block's only one.
fn label(body: &Body, edge: Edge) -> Option<String> {
    let Edge { op, index } = edge;
    let is_pad = |op| body.shape(op).has(Traits::LEADS_BLOCK);
    let word = match (body.role(op), index) {
        _ if body.edges(op).len() == 1 => return None,
        (Role::Branch, 0) => "true",
        (Role::Branch, _) => "false",
        (Role::Switch, 0) => "default",
        (Role::Switch, _) if let Some(value) = case_value(body, edge) => return Some(value),
        (_, 0) if body.shape(op).has(Traits::RESULTS_ON_FIRST_EDGE) => "normal",
        _ if body.first_op(body.target(edge)).is_some_and(is_pad) => "unwind",
        _ => return Some(format!("#{index}")),
    };
    Some(word.to_owned())
}

fn case_value(body: &Body, Edge { op, index }: Edge) -> Option<String> {
    let value =
        (body.operands(op).len() > index as usize).then(|| body.operand(op, index as usize))?;
    body.as_const(value).and_then(Const::as_int).map(ToString::to_string)
}

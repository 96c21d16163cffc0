//! The view `loops`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::json::Object;
use super::outline::Outline;
use super::picture::{Frame, Picture};
use super::subject::Subject;
use super::{RegionView, RenderError, cfg};
use crate::graph::{Graph, IrreducibleCycle, Loop, Loops, Node};

/// JSON lists a block once for each loop around it, which is quadratic for a deep nest.
const MAX_LISTED_BLOCKS: usize = 20_000_000;

pub(super) struct NaturalLoops;

#[derive(Serialize)]
struct LoopEntry<'a> {
    header: &'a str,
    blocks: Vec<&'a str>,
    depth: u32,
    latches: Vec<&'a str>,
    exits: Vec<&'a str>,
}

#[derive(Serialize)]
struct CycleEntry<'a> {
    entries: Vec<&'a str>,
    blocks: Vec<&'a str>,
}

impl RegionView for NaturalLoops {
    fn title(&self) -> &'static str {
        "loops"
    }

    fn text(&self, subject: &Subject<'_>, outline: &mut Outline) {
        let (loops, mut exits) = (subject.loops(), exits(subject));
        let list = |nodes: Vec<Node>| match nodes.is_empty() {
            true => "none".to_owned(),
            false => subject.names(nodes).join(", "),
        };
        let rows = nesting(loops);
        for &(depth, cycle) in &rows {
            let blocks = list(cycle.own_blocks(loops));
            outline.row(
                depth,
                match cycle {
                    Cycle::Natural(inner) => format!(
                        "{}: {blocks}; latches: {}; exits: {}",
                        cycle.title(subject),
                        list(inner.latches()),
                        list(std::mem::take(&mut exits[inner.index()])),
                    ),
                    Cycle::Irreducible(_) => format!("{}: {blocks}", cycle.title(subject)),
                },
            );
        }
        if rows.is_empty() {
            outline.row(0, "none");
        }
    }

    fn json(&self, subject: &Subject<'_>, object: &mut Object) -> Result<(), RenderError> {
        let loops = subject.loops();
        if loops.iter().map(|inner| inner.blocks().len()).sum::<usize>() > MAX_LISTED_BLOCKS {
            return Err(RenderError::Limit(format!(
                "the loops of one function list more blocks than the limit of {MAX_LISTED_BLOCKS}; as text, each is listed once"
            )));
        }
        let natural = loops.iter().zip(exits(subject)).map(|(inner, exits)| {
            let mut blocks = vec![subject.name(inner.header())];
            blocks.extend(subject.names(inner.blocks()[1..].iter().copied()));
            let (latches, exits) = (subject.names(inner.latches()), subject.names(exits));
            LoopEntry { header: blocks[0], blocks, depth: inner.depth(), latches, exits }
        });
        object.add("loops", &natural.collect::<Vec<_>>());
        let irreducible = loops.irreducible().map(|cycle| CycleEntry {
            entries: subject.names(cycle.entries().iter().copied()),
            blocks: subject.names(cycle.blocks()),
        });
        object.add("irreducible", &irreducible.collect::<Vec<_>>());
        Ok(())
    }

    fn draw(&self, subject: &Subject<'_>, picture: &mut Picture) {
        let loops = subject.loops();
        let rows = nesting(loops);
        let own: Vec<Vec<Node>> = rows.iter().map(|(_, cycle)| cycle.own_blocks(loops)).collect();
        let on_cycle: FxHashSet<&Node> = own.iter().flatten().collect();
        picture.blocks(subject, subject.graph().nodes().filter(|node| !on_cycle.contains(node)));
        for (&(depth, cycle), blocks) in rows.iter().zip(&own) {
            let frame =
                if matches!(cycle, Cycle::Natural(_)) { Frame::Filled } else { Frame::Dashed };
            picture.open(depth + 1, frame, &cycle.title(subject));
            picture.blocks(subject, blocks.iter().copied());
        }
        cfg::draw_edges(subject, picture);
    }
}

#[derive(Clone, Copy)]
enum Cycle<'a> {
    Natural(Loop<'a>),
    Irreducible(IrreducibleCycle<'a>),
}

impl Cycle<'_> {
    fn title(self, subject: &Subject<'_>) -> String {
        match self {
            Self::Natural(inner) => {
                format!("loop at {} (depth {})", subject.name(inner.header()), inner.depth())
            }
            Self::Irreducible(cycle) => {
                let entries = subject.names(cycle.entries().iter().copied());
                format!("irreducible cycle entered at {}", entries.join(", "))
            }
        }
    }

    /// The blocks that are on no cycle within this one.
    fn own_blocks(self, loops: &Loops) -> Vec<Node> {
        let is_header = |node: Node| loops.innermost(node).is_some_and(|l| l.header() == node);
        match self {
            Self::Natural(inner) => {
                let blocks = inner.blocks().iter().copied();
                let own = blocks.take_while(|&node| loops.depth(node) == inner.depth());
                own.filter(|&node| is_header(node) || loops.irreducible_with(node).is_none())
                    .collect()
            }
            Self::Irreducible(cycle) => {
                cycle.parts().iter().copied().filter(|&part| !is_header(part)).collect()
            }
        }
    }
}

/// Loops and irreducible cycles as one forest, in pre-order, each with its depth.
fn nesting(loops: &Loops) -> Vec<(u32, Cycle<'_>)> {
    // A cycle goes by its first block. An irreducible one may share that with a loop on it.
    let key = |cycle: Cycle<'_>| match cycle {
        Cycle::Natural(inner) => (inner.header(), true),
        Cycle::Irreducible(cycle) => (cycle.parts()[0], false),
    };
    let mut children: FxHashMap<Option<(Node, bool)>, Vec<Cycle<'_>>> = FxHashMap::default();
    for cycle in loops.iter().map(Cycle::Natural).chain(loops.irreducible().map(Cycle::Irreducible))
    {
        let parent = match cycle {
            Cycle::Natural(inner) => {
                let around = loops.irreducible_with(inner.header()).map(Cycle::Irreducible);
                around.or(inner.parent().map(Cycle::Natural))
            }
            Cycle::Irreducible(cycle) => cycle.parent().map(Cycle::Natural),
        };
        children.entry(parent.map(key)).or_default().push(cycle);
    }
    let mut below = |parent, depth: u32| {
        let mut cycles = children.remove(&parent).unwrap_or_default();
        cycles.sort_unstable_by_key(|&cycle| key(cycle));
        cycles.into_iter().rev().map(move |cycle| (depth, cycle))
    };
    let (mut rows, mut pending) = (Vec::new(), Vec::from_iter(below(None, 0)));
    while let Some((depth, cycle)) = pending.pop() {
        rows.push((depth, cycle));
        pending.extend(below(Some(key(cycle)), depth + 1));
    }
    rows
}

/// The exits of each loop. Asking the loops one by one would walk a deep nest again and again.
fn exits(subject: &Subject<'_>) -> Vec<Vec<Node>> {
    let (graph, loops) = (subject.graph(), subject.loops());
    let mut exits = vec![Vec::new(); loops.iter().len()];
    for target in graph.nodes() {
        for &source in graph.sources(target) {
            for left in std::iter::successors(loops.innermost(source), |inner| inner.parent()) {
                let known = &mut exits[left.index()];
                if left.contains(target) || known.last() == Some(&target) {
                    break;
                }
                known.push(target);
            }
        }
    }
    exits
}

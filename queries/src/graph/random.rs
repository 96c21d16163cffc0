//! Random graphs and a plain search, for property tests.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Digraph, Graph, Node};

/// A small graph with any control flow: irreducible, endless and unreachable parts included.
pub(super) fn graph(seed: u64) -> Digraph {
    let mut rng = SmallRng::seed_from_u64(seed);
    let size: Node = rng.random_range(1..20);
    let mut edges = Vec::new();
    for from in 0..size {
        for _ in 0..rng.random_range(0..4) {
            edges.push((from, rng.random_range(0..size)));
        }
    }
    Digraph::new(size as usize, &edges)
}

/// A small graph whose edges mostly lead a little way ahead, so that it has loops and regions
/// inside one another.
fn flow(seed: u64) -> Digraph {
    let mut rng = SmallRng::seed_from_u64(seed);
    let size: i32 = rng.random_range(2..24);
    let reach = rng.random_range(2..7);
    let mut edges = Vec::new();
    for from in 0..size - i32::from(rng.random_bool(0.8)) {
        let mut add =
            |step: i32| edges.push((from as Node, (from + step).clamp(0, size - 1) as Node));
        if rng.random_bool(0.85) {
            add(1);
        }
        while rng.random_bool(0.4) {
            add(rng.random_range(-reach..=reach));
        }
    }
    Digraph::new(size as usize, &edges)
}

/// Graphs of both kinds, each with its seed.
pub(super) fn samples(count: u64) -> impl Iterator<Item = (u64, Digraph)> {
    (0..count).map(|seed| (seed, if seed % 3 == 0 { graph(seed) } else { flow(seed) }))
}

/// For each node, whether a path that avoids `deleted` leads to it from `start`.
pub(super) fn reached(graph: &Digraph, start: Node, deleted: Option<Node>) -> Vec<bool> {
    let mut seen = vec![false; graph.node_count()];
    let mut stack = vec![start];
    while let Some(node) = stack.pop() {
        if Some(node) != deleted && !std::mem::replace(&mut seen[node as usize], true) {
            stack.extend(graph.targets(node));
        }
    }
    seen
}

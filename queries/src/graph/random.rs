//! Random graphs for property tests.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Digraph, Node};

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

//! Views that give each block a parent.

use super::json::{Map, Object};
use super::outline::Outline;
use super::picture::{Id, Line, Picture, Tone};
use super::subject::Subject;
use super::{RegionView, RenderError};
use crate::graph::{DepthFirst, Digraph, Graph, Node, Visit};

/// A view of a tree of blocks.
pub(super) trait TreeView: Sync {
    const TITLE: &'static str;
    /// What to call the node above the blocks that have no parent, if there is one.
    const VIRTUAL_ROOT: Option<&'static str> = None;

    /// Each block of the tree with its parent, in the order of the source.
    fn parents(subject: &Subject<'_>) -> Vec<(Node, Option<Node>)>;
}

pub(super) struct Dominators;

impl TreeView for Dominators {
    const TITLE: &'static str = "dominators";

    fn parents(subject: &Subject<'_>) -> Vec<(Node, Option<Node>)> {
        let tree = subject.dominators();
        let reachable = subject.graph().nodes().filter(|&node| tree.is_reachable(node));
        reachable.map(|node| (node, tree.parent(node))).collect()
    }
}

pub(super) struct PostDominators;

impl TreeView for PostDominators {
    const TITLE: &'static str = "post-dominators";
    const VIRTUAL_ROOT: Option<&'static str> = Some("<exit>");

    fn parents(subject: &Subject<'_>) -> Vec<(Node, Option<Node>)> {
        let tree = subject.post_dominators();
        subject.graph().nodes().map(|node| (node, tree.parent(node))).collect()
    }
}

impl<T: TreeView> RegionView for T {
    fn title(&self) -> &'static str {
        T::TITLE
    }

    fn text(&self, subject: &Subject<'_>, outline: &mut Outline) {
        let top = subject.graph().node_count() as Node;
        let link = |(node, parent): (Node, Option<Node>)| (parent.unwrap_or(top), node);
        let links: Vec<_> = T::parents(subject).into_iter().map(link).collect();
        let mut depth = 0;
        DepthFirst::new(&Digraph::new(top as usize + 1, &links)).visit(top, |step| match step {
            Visit::Enter { node, .. } => {
                let name = if node == top { T::VIRTUAL_ROOT } else { Some(subject.name(node)) };
                if let Some(name) = name {
                    outline.row(depth, name);
                    depth += 1;
                }
            }
            Visit::Leave(_) => depth = depth.saturating_sub(1),
        });
    }

    fn json(&self, subject: &Subject<'_>, object: &mut Object) -> Result<(), RenderError> {
        let named = |(node, parent): (Node, Option<Node>)| {
            (subject.name(node), parent.map(|parent| subject.name(parent)))
        };
        object.add("parents", &Map(T::parents(subject).into_iter().map(named).collect()));
        Ok(())
    }

    fn draw(&self, subject: &Subject<'_>, picture: &mut Picture) {
        let root = T::VIRTUAL_ROOT.map(|name| {
            let id = Id('x', subject.region.as_u32());
            picture.node(id, Tone::Outside, name, &[]);
            id
        });
        picture.blocks(subject, subject.graph().nodes());
        let id = |node| Id::block(subject.block(node));
        for (node, parent) in T::parents(subject) {
            if let Some(parent) = parent.map(id).or(root) {
                picture.edge(parent, id(node), Line::Plain, "");
            }
        }
    }
}

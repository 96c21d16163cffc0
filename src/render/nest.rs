//! The nest: each block under the deepest binder of its free variables.

use super::json::{Map, Object};
use super::outline::Outline;
use super::picture::{Id, Line, Picture};
use super::subject::Subject;
use super::{RegionView, RenderError};
use crate::analysis::{Nest, Recursion};
use crate::graph::{Graph, Node, Tree};

pub(super) struct NestView;

/// The part of a unit's nest that lies in one region.
struct Part<'a, 'db> {
    subject: &'a Subject<'db>,
    nest: &'db Nest,
}

impl<'a, 'db> Part<'a, 'db> {
    fn new(subject: &'a Subject<'db>) -> Self {
        Self { subject, nest: subject.unit.version(subject.db).nest(subject.db) }
    }

    fn nodes(&self) -> impl Iterator<Item = Node> {
        self.subject.graph().nodes().filter(|&node| self.nest.contains(self.subject.block(node)))
    }

    fn parent(&self, node: Node) -> Option<Node> {
        self.subject.node(self.nest.parent(self.subject.block(node))?)
    }

    fn dependencies(&self, node: Node) -> impl Iterator<Item = Node> {
        let siblings = self.nest.sibling_dependencies(self.subject.block(node));
        siblings.filter_map(|sibling| self.subject.node(sibling))
    }

    fn recursion(&self, node: Node) -> Option<&'static str> {
        match self.nest.recursion(self.subject.block(node)) {
            Recursion::None => None,
            Recursion::Direct => Some("direct"),
            Recursion::Mutual => Some("mutual"),
        }
    }

    fn loop_depth(&self, node: Node) -> u32 {
        self.nest.loop_depth(self.subject.block(node))
    }

    fn describe(&self, node: Node) -> String {
        let mut notes = Vec::new();
        notes.extend(self.recursion(node).map(|kind| format!("{kind} recursion")));
        if self.loop_depth(node) > 0 {
            notes.push(format!("loop depth {}", self.loop_depth(node)));
        }
        let needed = self.subject.names(self.dependencies(node).filter(|&other| other != node));
        if !needed.is_empty() {
            notes.push(format!("needs {}", needed.join(", ")));
        }
        let name = self.subject.name(node);
        if notes.is_empty() { name.to_owned() } else { format!("{name} ({})", notes.join("; ")) }
    }

    /// Each block's name with what `value` says of it, unless that is nothing.
    fn map<V>(&self, value: impl Fn(Node) -> Option<V>) -> Map<&'a str, V> {
        Map(self.nodes().filter_map(|node| Some((self.subject.name(node), value(node)?))).collect())
    }
}

impl RegionView for NestView {
    fn title(&self) -> &'static str {
        "nest"
    }

    fn text(&self, subject: &Subject<'_>, outline: &mut Outline) {
        let part = Part::new(subject);
        let top = subject.graph().node_count() as Node;
        let mut links: Vec<_> =
            part.nodes().map(|node| (node, part.parent(node).unwrap_or(top))).collect();
        links.sort_by_key(|&(node, _)| part.nest.level(subject.block(node)));
        let tree = Tree::new(top as usize + 1, top, links.into_iter());
        for &node in &tree.pre_order()[1..] {
            outline.row(tree.depth(node) - 1, part.describe(node));
        }
    }

    fn json(&self, subject: &Subject<'_>, object: &mut Object) -> Result<(), RenderError> {
        let part = Part::new(subject);
        let parent = |node| part.parent(node).map(|parent| subject.name(parent));
        let needed =
            |node| Some(subject.names(part.dependencies(node))).filter(|it| !it.is_empty());
        object.add("parents", &part.map(|node| Some(parent(node))));
        object.add("dependencies", &part.map(needed));
        object.add("recursion", &part.map(|node| part.recursion(node)));
        object.add("loop_depths", &part.map(|node| Some(part.loop_depth(node))));
        Ok(())
    }

    fn draw(&self, subject: &Subject<'_>, picture: &mut Picture) {
        let part = Part::new(subject);
        let id = |node| Id::block(subject.block(node));
        picture.blocks(subject, subject.graph().nodes());
        for node in part.nodes() {
            if let Some(parent) = part.parent(node) {
                picture.edge(id(parent), id(node), Line::Plain, "");
            }
            for sibling in part.dependencies(node) {
                let line = if sibling == node { Line::Back } else { Line::Dotted };
                picture.edge(id(node), id(sibling), line, "");
            }
        }
    }
}

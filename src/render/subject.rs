//! One region, with all that a view needs to know of it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::LazyLock;

use super::names;
use crate::analysis::{Cfg, ControlFlow, TransientUnit};
use crate::graph::{
    Digraph, DominatorTree, Loops, Node, PostDominatorTree, SeseTree, reverse_post_order,
};
use crate::ir::{Block, Body, Name, Op, Region, Role};
use crate::source::{Db, File, Span, Spelling, Unit};

/// A region that has blocks. They are the nodes of its graph, in order.
pub(super) struct Subject<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) file: File,
    pub(super) unit: Unit,
    pub(super) body: &'db Body,
    pub(super) region: Region,
    /// The nearest symbol around the region.
    pub(super) function: Option<Rc<str>>,
    /// The region's pre-order number within that symbol.
    pub(super) number: u32,
    /// The op that defines that symbol, or else the top-level op around the region.
    pub(super) scope: Op,
    /// What that op defines.
    pub(super) symbol: Option<Name>,
    /// What debug information calls that symbol, if it says something else.
    pub(super) debug_name: Option<String>,
    listing: OnceCell<Vec<(Span, String)>>,
    entry: Block,
    flow: Flow<'db>,
    names: Vec<Cow<'db, str>>,
}

/// Where the analyses of a region's control flow are kept.
enum Flow<'db> {
    OneBlock,
    Queries(Cfg<'db>),
    Transient(Box<TransientFlow<'db>>),
}

struct TransientFlow<'db> {
    flow: ControlFlow<'db>,
    post_dominators: OnceCell<PostDominatorTree>,
    loops: OnceCell<Loops>,
    regions: OnceCell<SeseTree>,
}

/// A unit, as its queries have read it or as a [`TransientUnit`].
#[derive(Clone, Copy)]
pub(super) struct Reading<'db> {
    pub(super) unit: Unit,
    pub(super) transient: Option<&'db TransientUnit>,
}

impl From<Unit> for Reading<'_> {
    fn from(unit: Unit) -> Self {
        Self { unit, transient: None }
    }
}

impl<'db> Reading<'db> {
    fn body(self, db: &'db dyn Db) -> &'db Body {
        self.transient.map_or_else(|| self.unit.body(db), TransientUnit::body)
    }

    fn slots(self, db: &'db dyn Db) -> &'db [Name] {
        self.transient.map_or_else(|| self.unit.slots(db), TransientUnit::slots)
    }

    fn spelling(self, db: &'db dyn Db) -> &'db Spelling {
        self.transient.map_or_else(|| self.unit.spelling(db), TransientUnit::spelling)
    }

    fn flow(self, db: &'db dyn Db, region: Region) -> Flow<'db> {
        let Some(transient) = self.transient else {
            return self.unit.version(db).cfg(db, region).map_or(Flow::OneBlock, Flow::Queries);
        };
        transient.control_flow(region).map_or(Flow::OneBlock, |flow| {
            let (post_dominators, loops, regions) = Default::default();
            Flow::Transient(Box::new(TransientFlow { flow, post_dominators, loops, regions }))
        })
    }
}

/// The analyses of any region with one block, for which there is no [`Cfg`].
struct OneBlock {
    graph: Digraph,
    dominators: DominatorTree,
    post_dominators: PostDominatorTree,
    loops: Loops,
    regions: SeseTree,
}

static ONE_BLOCK: LazyLock<OneBlock> = LazyLock::new(|| {
    let graph = Digraph::new(1, &[]);
    let (dominators, post_dominators) =
        (DominatorTree::new(&graph, 0), PostDominatorTree::new(&graph));
    let loops = Loops::new(&graph, &dominators);
    let regions = SeseTree::new(&graph, &dominators, &post_dominators);
    OneBlock { graph, dominators, post_dominators, loops, regions }
});

/// A symbol, or a top-level op that is none.
struct Scope {
    op: Op,
    symbol: Option<Name>,
    name: Option<Rc<str>>,
    regions_so_far: u32,
}

impl<'db> Subject<'db> {
    /// The regions of a unit that have blocks, in the order of the source.
    pub(super) fn all(db: &'db dyn Db, file: File, reading: Reading<'db>) -> Vec<Self> {
        let (unit, body) = (reading.unit, reading.body(db));
        let mut subjects = Vec::new();
        let mut scopes: Vec<Scope> = Vec::new();
        let mut scope_of = vec![None; body.all_regions().len()];
        for (region, holder, outer) in nested_regions(body) {
            let first = body.regions(holder)[0];
            let scope = match (scope_of[first.index()], scope_of[outer.index()]) {
                (Some(of_sibling), _) => of_sibling,
                (None, around) => match (symbol(db, reading, holder), around) {
                    (None, Some(around)) => around,
                    (symbol, _) => {
                        let nearest = symbol.or_else(|| unit.enclosing_symbol(db));
                        let name = nearest.map(|name| names::symbol(name).into());
                        scopes.push(Scope { op: holder, symbol, name, regions_so_far: 0 });
                        scopes.len() - 1
                    }
                },
            };
            scope_of[region.index()] = Some(scope);
            if let Some(subject) = Self::new(db, file, reading, region, &scopes[scope]) {
                subjects.push(subject);
                scopes[scope].regions_so_far += 1;
            }
        }
        subjects
    }

    fn new(
        db: &'db dyn Db,
        file: File,
        reading: Reading<'db>,
        region: Region,
        scope: &Scope,
    ) -> Option<Self> {
        let (unit, body) = (reading.unit, reading.body(db));
        let (entry, spelling) = (body.entry(region)?, reading.spelling(db));
        let name = |block| match spelling.block(body.block_origin(block)) {
            "" if block == entry => "<entry>".into(),
            "" => format!("<{}>", block.index() - entry.index()).into(),
            name => name.into(),
        };
        Some(Self {
            db,
            file,
            unit,
            body,
            region,
            function: scope.name.clone(),
            number: scope.regions_so_far,
            scope: scope.op,
            symbol: scope.symbol,
            debug_name: None,
            listing: OnceCell::new(),
            entry,
            flow: reading.flow(db, region),
            names: names::distinct(body.blocks(region).map(name).collect()),
        })
    }

    pub(super) fn block(&self, node: Node) -> Block {
        Block::from_u32(self.entry.as_u32() + node)
    }

    /// The node of `block`, if that is in the region.
    pub(super) fn node(&self, block: Block) -> Option<Node> {
        let is_own = self.body.region_of(block) == Some(self.region);
        is_own.then(|| block.as_u32() - self.entry.as_u32())
    }

    /// A block's name, without sigil and quotes.
    pub(super) fn name(&self, node: Node) -> &str {
        &self.names[node as usize]
    }

    /// The names of some blocks, in the order of the source.
    pub(super) fn names(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<&str> {
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_unstable();
        nodes.into_iter().map(|node| self.name(node)).collect()
    }

    /// The instructions of the unit as text, if its format is binary.
    pub(super) fn listing(&self) -> Option<&[(Span, String)]> {
        self.unit.format(self.db).word_size()?;
        Some(self.listing.get_or_init(|| self.unit.listing(self.db)))
    }

    pub(super) fn graph(&self) -> &'db Digraph {
        match &self.flow {
            Flow::OneBlock => &ONE_BLOCK.graph,
            Flow::Queries(cfg) => cfg.graph(self.db),
            Flow::Transient(own) => own.flow.graph(),
        }
    }

    pub(super) fn dominators(&self) -> &'db DominatorTree {
        match &self.flow {
            Flow::OneBlock => &ONE_BLOCK.dominators,
            Flow::Queries(cfg) => cfg.dominators(self.db),
            Flow::Transient(own) => own.flow.dominators(),
        }
    }

    pub(super) fn post_dominators(&self) -> &PostDominatorTree {
        match &self.flow {
            Flow::OneBlock => &ONE_BLOCK.post_dominators,
            Flow::Queries(cfg) => cfg.post_dominators(self.db),
            Flow::Transient(own) => {
                own.post_dominators.get_or_init(|| PostDominatorTree::new(self.graph()))
            }
        }
    }

    pub(super) fn loops(&self) -> &Loops {
        match &self.flow {
            Flow::OneBlock => &ONE_BLOCK.loops,
            Flow::Queries(cfg) => cfg.loops(self.db),
            Flow::Transient(own) => {
                own.loops.get_or_init(|| Loops::new(self.graph(), self.dominators()))
            }
        }
    }

    pub(super) fn sese_regions(&self) -> &SeseTree {
        match &self.flow {
            Flow::OneBlock => &ONE_BLOCK.regions,
            Flow::Queries(cfg) => cfg.sese_regions(self.db),
            Flow::Transient(own) => own.regions.get_or_init(|| {
                SeseTree::new(self.graph(), self.dominators(), self.post_dominators())
            }),
        }
    }
}

/// Every region but the root, in pre-order, with the op that holds it and that op's region.
fn nested_regions(body: &Body) -> Vec<(Region, Op, Region)> {
    let place = |region: Region| {
        let holder = body.parent_op(region)?;
        Some((region, holder, body.region_of(body.block_of(holder)?)?))
    };
    let mut places: Vec<_> = body.all_regions().filter_map(place).collect();
    if places.len() < 2 {
        return places;
    }
    // Reverse post-order takes a tree's children backwards.
    places.sort_unstable_by_key(|&(region, holder, _)| std::cmp::Reverse((holder, region)));
    let edges: Vec<_> =
        places.iter().map(|(inner, _, outer)| (outer.as_u32(), inner.as_u32())).collect();
    let order =
        reverse_post_order(&Digraph::new(body.all_regions().len(), &edges), body.root().as_u32());
    order.into_iter().map(Region::from_u32).filter_map(place).collect()
}

/// The symbol that `op` defines.
fn symbol(db: &dyn Db, reading: Reading<'_>, op: Op) -> Option<Name> {
    let body = reading.body(db);
    match body.shape(op).attribute("sym_name").and_then(|name| name.slots().next()) {
        Some(slot) => reading.slots(db).get(slot.index()).copied(),
        None if body.role(op) == Role::Function && body.block_of(op) == Some(body.top()) => {
            reading.unit.name(db)
        }
        None => None,
    }
}

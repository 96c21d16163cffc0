//! The rules that hold in every format:
//!
//! - A block ends in a terminator, unless its holder needs none, and has none before its end.
//! - An edge stays in its region, does not enter the entry, and passes what its target takes.
//! - An operand has the type that its op states for it.
//! - A definition dominates its uses, except in graph regions and unreachable blocks.
//! - An isolated op uses no value from outside.
//!
//! An op whose structure was guessed is held only to those that cannot be false of it.

use super::ControlFlow;
use super::fast_path::first_in_doubt;
use crate::ir::{Block, Body, Edge, Op, Region, Role, Table, Traits, Type, Value, ValueDef};
use crate::source::{Anchor, Db, Format, Problem, Redeclared, Unit, UnitEnv, Version};

#[salsa::tracked]
fn verify<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Problem> {
    let unit = version.unit(db);
    let _span = db.recorder().enter(unit, "verify");
    let flow_of = |region| Some(version.cfg(db, region)?.control_flow(db));
    let (format, env) = (unit.format(db), UnitEnv::of(db, version));
    common_problems(version.body(db), &flow_of, format, &env, is_complete(db, unit))
}

/// How `body` breaks the rules that hold in every format.
pub(super) fn common_problems<'a>(
    body: &'a Body,
    flow_of: &'a dyn Fn(Region) -> Option<ControlFlow<'a>>,
    format: &'a dyn Format,
    env: &UnitEnv<'_>,
    is_complete: bool,
) -> Vec<Problem> {
    let find = |has_fast_path| {
        let mut verifier = Verifier {
            body,
            flow_of,
            format,
            env,
            is_complete,
            has_fast_path,
            scopes: Vec::new(),
            depths: Table::new(body.all_regions().len(), None),
            problems: Vec::new(),
        };
        verifier.run();
        verifier.problems
    };
    let problems = find(true);
    debug_assert_eq!(problems, find(false), "an op only seems valid");
    problems
}

/// Apart from `verify`, since a format's rules may read names, which renumbering changes.
#[salsa::tracked]
fn verify_format<'db>(db: &'db dyn Db, version: Version<'db>) -> Vec<Problem> {
    let unit = version.unit(db);
    let _span = db.recorder().enter(unit, "verify-format");
    let mut problems = Vec::new();
    if is_complete(db, unit) {
        unit.format(db).verify(version.body(db), &UnitEnv::of(db, version), &mut problems);
    }
    problems
}

fn is_complete(db: &dyn Db, unit: Unit) -> bool {
    !unit.parsed(db).diagnostics(db).iter().any(|found| found.is_error())
}

impl<'db> Version<'db> {
    /// Whether all of the body could be read, and keeps the rules that hold in every format.
    pub(crate) fn is_well_formed(self, db: &'db dyn Db) -> bool {
        is_complete(db, self.unit(db)) && verify(db, self).is_empty()
    }

    /// The first problem of the body in a World where phases have `redeclared` some names.
    pub(crate) fn problem_among(self, db: &'db dyn Db, redeclared: &Redeclared) -> Option<Problem> {
        if redeclared.is_empty() {
            return self.problems(db).first().cloned();
        }
        let mut problems = verify(db, self).clone();
        if problems.is_empty() {
            let env = UnitEnv::of(db, self).among(redeclared);
            self.unit(db).format(db).verify(self.body(db), &env, &mut problems);
        }
        problems.into_iter().next()
    }

    /// What the verifier finds wrong with the body.
    pub fn problems(self, db: &'db dyn Db) -> &'db [Problem] {
        match &verify(db, self)[..] {
            [] => verify_format(db, self),
            common => common,
        }
    }
}

/// A region that is being walked, and the op at which the walk stands in it.
struct Scope<'a> {
    region: Region,
    flow: Option<ControlFlow<'a>>,
    is_graph: bool,
    /// The depth of the outermost region whose values may be used here.
    horizon: usize,
    block: Option<Block>,
    op: Option<Op>,
    /// How many regions of `op` have been entered.
    entered: usize,
}

struct Verifier<'a, 'env, 'db> {
    body: &'a Body,
    flow_of: &'a dyn Fn(Region) -> Option<ControlFlow<'a>>,
    format: &'a dyn Format,
    env: &'env UnitEnv<'db>,
    /// Whether the reader understood all of the unit. If not, what is missing has been reported.
    is_complete: bool,
    has_fast_path: bool,
    scopes: Vec<Scope<'a>>,
    /// The position in `scopes` of each region that is there.
    depths: Table<Region, Option<u32>>,
    problems: Vec<Problem>,
}

impl Verifier<'_, '_, '_> {
    fn run(&mut self) {
        let body = self.body;
        self.enter(body.root());
        while let Some(scope) = self.scopes.last_mut() {
            if let Some(&region) = scope.op.and_then(|op| body.regions(op).get(scope.entered)) {
                scope.entered += 1;
                self.enter(region);
            } else if let Some(op) = scope.op.and_then(|op| body.next_op(op)) {
                self.check_from(op);
            } else {
                let next = match scope.block {
                    Some(block) => body.next_block(block),
                    None => body.entry(scope.region),
                };
                self.advance_to(next);
            }
        }
    }

    fn enter(&mut self, region: Region) {
        let depth = self.scopes.len();
        let is_isolated = self.holder_has(region, Traits::ISOLATED);
        self.depths[region] = Some(depth as u32);
        self.scopes.push(Scope {
            region,
            flow: (self.flow_of)(region),
            is_graph: self.body.is_graph_region(region),
            horizon: self
                .scopes
                .last()
                .filter(|_| !is_isolated)
                .map_or(depth, |outer| outer.horizon),
            block: None,
            op: None,
            entered: 0,
        });
    }

    fn advance_to(&mut self, block: Option<Block>) {
        let Some(scope) = self.scopes.last_mut() else { return };
        let region = scope.region;
        let Some(block) = block else {
            self.depths[region] = None;
            self.scopes.pop();
            return;
        };
        let first = self.body.first_op(block);
        (scope.block, scope.op, scope.entered) = (Some(block), first, 0);
        self.check_ending(region, block);
        first.into_iter().for_each(|op| self.check_from(op));
    }

    /// Goes on to `op`, or past what is evidently valid to a later op of the region, and checks that.
    fn check_from(&mut self, mut op: Op) {
        let Some(scope) = self.scopes.last_mut() else { return };
        if self.has_fast_path {
            op = first_in_doubt(self.body, op, scope.flow);
        }
        (scope.block, scope.op, scope.entered) = (self.body.block_of(op), Some(op), 0);
        self.check_op(op);
    }

    fn holder_has(&self, region: Region, traits: Traits) -> bool {
        self.body.parent_op(region).is_some_and(|op| self.body.shape(op).has(traits))
    }

    fn report(&mut self, code: &'static str, anchor: Anchor, message: impl Into<String>) {
        self.problems.push(Problem::new(anchor, message).with_code(code));
    }

    fn check_ending(&mut self, region: Region, block: Block) {
        let body = self.body;
        let needs_none = region == body.root()
            || (self.holder_has(region, Traits::SEALED)
                && self.holder_has(region, Traits::MAYBE_TERMINATOR))
            || (self.holder_has(region, Traits::NO_TERMINATOR) && !body.has_many_blocks(region));
        let last = body.last_op(block);
        let may_end = |op| body.shape(op).has(Traits::TERMINATOR | Traits::MAYBE_TERMINATOR);
        if self.is_complete && !needs_none && !last.is_some_and(may_end) {
            self.report(
                "missing-terminator",
                last.map_or(Anchor::Block(block), Anchor::Op),
                "the block does not end in a terminator",
            );
        }
    }

    #[inline(never)]
    fn check_op(&mut self, op: Op) {
        let body = self.body;
        let shape = body.shape(op);
        for (value, &stated) in body.operands(op).zip(&shape.parts().operands) {
            self.check_type(Anchor::Use(op, value), value, stated);
        }
        // A debug op may describe a value ahead of its definition, or after its removal.
        for value in body.operands(op).filter(|_| shape.role() != Role::Debug) {
            self.check_use(Anchor::Use(op, value), value, None);
        }
        for edge in body.edges(op) {
            self.check_edge(edge);
        }
        let ends_block = shape.has(Traits::TERMINATOR)
            || (body.edges(op).len() > 0 && !shape.has(Traits::SEALED));
        if ends_block && body.next_op(op).is_some() {
            self.report(
                "misplaced-terminator",
                Anchor::Op(op),
                format!("`{}` must be the last op of its block", shape.name()),
            );
        }
    }

    #[inline]
    fn check_type(&mut self, anchor: Anchor, value: Value, expected: Type) {
        let found = self.body.ty(value);
        if found != expected
            && ![found, expected].contains(&Type::unknown())
            && !self.format.is_same_type(found, expected, self.env)
        {
            let [found, expected] = [found, expected].map(|ty| self.env.render(ty.spelling()));
            let message = format!(
                "{} has type `{found}`, but `{expected}` is expected",
                self.describe(value)
            );
            let problem = Problem::new(anchor, message).with_code("type-mismatch");
            self.problems.push(self.with_definition(problem, value));
        }
    }

    fn check_edge(&mut self, edge: Edge) {
        let (body, op) = (self.body, edge.op);
        let target = body.target(edge);
        let region = body.block_of(op).and_then(|block| body.region_of(block));
        if body.region_of(target) != region {
            if self.is_complete {
                self.report(
                    "invalid-successor",
                    Anchor::Op(op),
                    "a successor is not a block of this region",
                );
            }
            return;
        }
        let is_guess = body.shape(op).has(Traits::SEALED);
        if body.previous_block(target).is_none() && !is_guess {
            return self.report(
                "invalid-successor",
                Anchor::Op(op),
                "the entry block cannot be a successor",
            );
        }
        let (passed, arguments) = (body.edge_arguments(edge), body.arguments(target));
        if passed.len() != arguments.len() && self.is_complete && !is_guess {
            let message = format!(
                "{} values are passed to a block that takes {}",
                passed.len(),
                arguments.len()
            );
            let problem = Problem::new(Anchor::Op(op), message).with_code("argument-count");
            self.problems.push(problem.with_note(Anchor::Block(target), "the block"));
        }
        for (value, &argument) in passed.zip(arguments) {
            let anchor = Anchor::Passed { op, value, argument };
            if !is_guess {
                self.check_type(anchor, value, body.ty(argument));
            }
            self.check_use(anchor, value, Some(edge));
        }
    }

    /// Checks a use by the current op, as an operand or else along `edge`.
    #[inline]
    fn check_use(&mut self, anchor: Anchor, value: Value, edge: Option<Edge>) {
        let fault = match self.body.def(value) {
            ValueDef::Result(_) | ValueDef::Argument(_) => self.fault_of_use(value, edge),
            ValueDef::Missing if self.is_complete => Some(("undefined-name", "has no definition")),
            _ => None,
        };
        let is_mention = || matches!(anchor, Anchor::Use(op, _) if self.format.only_mentions(self.body, op, value));
        if let Some((code, fault)) = fault.filter(|_| !is_mention()) {
            let problem = Problem::new(anchor, format!("{} {fault}", self.describe(value)));
            self.problems.push(self.with_definition(problem.with_code(code), value));
        }
    }

    /// The code and the wording of what is wrong with a use.
    #[inline]
    fn fault_of_use(
        &self,
        value: Value,
        edge: Option<Edge>,
    ) -> Option<(&'static str, &'static str)> {
        let body = self.body;
        let (home, here) = (body.defining_block(value)?, self.scopes.last()?);
        let Some(depth) = self.depths[body.region_of(home)?] else {
            return Some(("out-of-scope", "is defined in a region that does not enclose this use"));
        };
        if (depth as usize) < here.horizon {
            return Some(("out-of-scope", "is defined outside the isolated op that uses it"));
        }
        let scope = &self.scopes[depth as usize];
        let (block, user) = (scope.block?, scope.op?);
        let is_nested = depth as usize + 1 < self.scopes.len();
        let producer = body.producer(value);
        let dominates = match (producer, scope.flow) {
            (Some(op), Some(flow)) if body.shape(op).has(Traits::RESULTS_ON_FIRST_EDGE) => {
                edge == Some(Edge { op, index: 0 }) || first_edge_dominates(body, flow, op, block)
            }
            (Some(op), _) if op == user => scope.is_graph || (edge.is_some() && !is_nested),
            (Some(op), _) if home == block => op < user || scope.is_graph,
            (_, Some(flow)) => flow.dominators().dominates(flow.node(home), flow.node(block)),
            (_, None) => true,
        };
        let is_reachable = |scope: &Scope<'_>| match (scope.flow, scope.block) {
            (Some(flow), Some(block)) => flow.dominators().is_reachable(flow.node(block)),
            _ => true,
        };
        (!dominates && is_reachable(here)).then_some(("dominance", "does not dominate this use"))
    }

    fn describe(&self, value: Value) -> String {
        match self.env.spelling().value(self.body.value_origin(value)) {
            "" => "the operand".to_owned(),
            name => format!("`%{name}`"),
        }
    }

    fn with_definition(&self, problem: Problem, value: Value) -> Problem {
        match self.body.defining_block(value) {
            Some(_) => problem.with_note(Anchor::Value(value), "defined here"),
            None => problem,
        }
    }
}

/// Whether every path to `block` takes the first edge of `op`.
fn first_edge_dominates(body: &Body, cfg: ControlFlow<'_>, op: Op, block: Block) -> bool {
    let (graph, tree) = (cfg.graph(), cfg.dominators());
    let Some(target) = body.targets(op).next() else { return true };
    if body.region_of(target) != body.region_of(block) {
        return true;
    }
    let target = cfg.node(target);
    let ways_in = graph.sources(target).iter().filter(|&&source| !tree.dominates(target, source));
    let home = body.block_of(op).map(|home| cfg.node(home));
    tree.dominates(target, cfg.node(block)) && ways_in.copied().eq(home)
}

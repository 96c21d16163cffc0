//! The framework as an embedder uses it: Defs, lattices, `Repl`, in-place phases and the rebuilder.

use nestdb::Database;
use nestdb::analysis::{Def, DefAnalysis, DefKind, Drain, Lattice, LatticeError};
use nestdb::ir::{Block, Body, Const, Int, Op, Role, Value};
use nestdb::phase::{InplaceRewrite, InplaceRwPhase, NestPhase, Phase, Rebuilder, Repl, Rewriter};
use nestdb::source::Version;
use nestdb::testing::Fixture;

use crate::nests_random::module;
use crate::support::{nestdb, snapshot};

const LOOP: &str = "define i32 @f(i32 %n, i32 %m) {
entry:
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit

body:
  %next = add i32 %i, 1
  br label %head

exit:
  %a = add i32 %n, %m
  %b = add i32 %m, %n
  %zero = sub i32 %a, %b
  %address = ptrtoint ptr @f to i32
  %quotient = udiv i32 %address, %a
  %r = or i32 %quotient, %zero
  ret i32 %r
}
";

fn with_function(text: &str, check: impl FnOnce(&Database, Version<'_>)) {
    let fixture = Fixture::new("a.ll", text, "");
    check(fixture.db(), fixture.unit("f").version(fixture.db()));
}

fn with_lattice(text: &str, drain: Drain, check: impl FnOnce(Lattice<'_>)) {
    with_function(text, |db, version| {
        check(Lattice::new(version.body(db), &version.effects(db), drain));
    });
}

fn named(db: &Database, version: Version<'_>, name: &str) -> Value {
    let (body, spelling) = (version.body(db), version.unit(db).spelling(db));
    body.all_values().find(|&value| spelling.value(body.value_origin(value)) == name).unwrap()
}

fn transformed(text: &str, phase: impl Phase) -> String {
    let pipeline = format!("fix({})", phase.name());
    let builder = Fixture::builder("a.ll", text).phase(phase).pipeline(&pipeline);
    builder.verify_each(true).build().output()
}

#[test]
fn immutables_are_normalised_and_shared_and_trapping_ops_are_variables() {
    with_function(LOOP, |db, version| {
        let (body, defs, nest) = (version.body(db), version.defs(db), version.nest(db));
        let def = |name| defs.of(named(db, version, name));
        assert_eq!(def("a"), def("b"));
        assert_eq!(defs.graph().as_const(def("zero")), Some(&Const::Int(Int::new(32, 0))));
        assert_eq!(defs.graph().kind(def("r")), DefKind::Var(named(db, version, "quotient")));
        assert!(defs.is_ground(def("address")) && !defs.is_ground(def("a")));

        let (entry, head) = (Block::new(1), Block::new(2));
        assert!(nest.nests_def(body, defs, entry, def("next")));
        assert!(!nest.nests_def(body, defs, head, def("next")));
    });
}

#[test]
fn repr_follows_a_chain_to_its_end_or_to_the_earliest_def_of_its_cycle() {
    with_lattice(LOOP, Drain::default(), |mut lattice| {
        let ty = lattice.body().ty(Value::new(0));
        for (length, cycle) in (1..12).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let chain: Vec<Def> = (0..length).map(|_| lattice.graph_mut().proxy(ty)).collect();
            for pair in chain.windows(2) {
                assert!(lattice.set(pair[0], pair[1]));
            }
            assert_eq!(lattice.repr(chain[0]), chain[length - 1]);
            lattice.set(chain[length - 1], chain[cycle]);
            chain.iter().for_each(|&def| assert_eq!(lattice.repr(def), chain[cycle]));
        }
    });
}

/// Calls a closure whenever a block is left.
struct OnLeave<F>(F);

impl<F: FnMut(&mut Lattice<'_>, Block)> DefAnalysis for OnLeave<F> {
    fn leave(&mut self, lattice: &mut Lattice<'_>, block: Block) {
        (self.0)(lattice, block);
    }
}

#[test]
fn a_monotone_write_may_not_leave_top_and_a_forced_one_may() {
    with_lattice(LOOP, Drain::default(), |mut lattice| {
        let [a, b] = [0, 1].map(|index| Def::of(Value::new(index)));
        assert!(lattice.pin(a) && !lattice.pin(a) && lattice.is_top(a));
        assert!(lattice.force(a, b) && lattice.abstracted(a) == Some(b));
        assert_eq!(lattice.version(), 2);

        let mut descending = OnLeave(|lattice: &mut Lattice<'_>, _| {
            lattice.set(a, b);
        });
        assert_eq!(lattice.solve(&mut descending), Err(LatticeError::Descent { def: a, to: b }));
    });
}

#[test]
fn a_lattice_that_never_settles_fails_at_the_limit() {
    with_lattice(LOOP, Drain::default(), |mut lattice| {
        let ty = lattice.body().ty(Value::new(0));
        let key = lattice.graph_mut().proxy(ty);
        let mut restless = OnLeave(|lattice: &mut Lattice<'_>, _| {
            let fresh = lattice.graph_mut().proxy(ty);
            lattice.get(key);
            lattice.set(key, fresh);
        });
        assert_eq!(lattice.solve(&mut restless), Err(LatticeError::Limit));
    });
}

/// Logs the hooks. `body` reads an entry that only `finalize` writes.
struct Logger(Def, Vec<String>);

impl DefAnalysis for Logger {
    fn prepare(&mut self, lattice: &mut Lattice<'_>) {
        self.1.push(if lattice.is_sparse() { "sparse" } else { "full" }.to_owned());
    }

    fn leave(&mut self, lattice: &mut Lattice<'_>, block: Block) {
        let name = ["top", "entry", "head", "body", "exit"][block.index()];
        self.1.push(name.to_owned());
        if name == "body" {
            lattice.get(self.0);
        }
    }

    fn finalize(&mut self, lattice: &mut Lattice<'_>) {
        self.1.push("finalize".to_owned());
        lattice.pin(self.0);
    }
}

#[test]
fn blocks_are_drained_breadth_first_and_then_only_the_readers_of_a_change() {
    with_lattice(LOOP, Drain::BreadthFirst, |mut lattice| {
        let mut logger = Logger(lattice.graph().mutable(Block::new(1)), Vec::new());
        lattice.solve(&mut logger).unwrap();
        assert_eq!(
            logger.1.join(" "),
            "full top entry head body exit finalize sparse body finalize"
        );
    });
}

/// Pins each block from which a call can be reached, which flows against the order of the visits.
struct ReachesCall;

impl DefAnalysis for ReachesCall {
    fn leave(&mut self, lattice: &mut Lattice<'_>, block: Block) {
        let body = lattice.body();
        let mut targets = body.out_edges(block).map(|edge| body.target(edge));
        if body.ops(block).any(|op| body.role(op) == Role::Call)
            || targets.any(|target| lattice.is_top(lattice.graph().mutable(target)))
        {
            lattice.pin(lattice.graph().mutable(block));
        }
    }
}

#[test]
fn sparse_rounds_end_as_dense_ones_do_in_fewer_visits() {
    let db = Database::new();
    let file = db.load("a.ll", module(6, 60)).unwrap();
    for index in 0..60 {
        let version = file.unit(&db, &format!("f{index}")).unwrap().version(&db);
        let effects = version.effects(&db);
        let [mut sparse, mut dense] =
            [(); 2].map(|()| Lattice::new(version.body(&db), &effects, Drain::BreadthFirst));
        dense.make_dense();
        sparse.solve(&mut ReachesCall).unwrap();
        dense.solve(&mut ReachesCall).unwrap();
        assert!(sparse.iter().eq(dense.iter()));
        assert!(sparse.visits() < dense.visits());
    }
}

#[test]
fn a_repl_is_applied_to_what_it_makes_until_it_no_longer_matches() {
    let text = "define i32 @f(i32 %x) {\n  %r = shl i32 %x, 3\n  ret i32 %r\n}\n";
    let one_at_a_time = Repl::new("single-shifts", |op, new| {
        let amount =
            op.matches("shl")?.operand(1).as_int()?.to_i64().filter(|&amount| amount > 1)?;
        let [rest, one] = [amount - 1, 1]
            .map(|it| new.constant(op.operand(0).ty(), Const::Int(Int::new(32, it))));
        let most = new.op(op.shape(), &[op.operand(0).id(), rest]);
        let all = new.op(op.shape(), &[most, one]);
        new.finish(all)
    });
    let builder = Fixture::builder("a.ll", text).phase(one_at_a_time).pipeline("single-shifts");
    let output = builder.verify_each(true).build().output();
    assert_eq!(output.lines().filter(|line| line.ends_with(", 1")).count(), 3, "{output}");
}

/// Applies what the default analysis finds, outside the blocks that take arguments.
struct Numbering<'db> {
    body: &'db Body,
    graph: nestdb::analysis::DefGraph,
    values: Vec<Def>,
}

impl InplaceRewrite for Numbering<'_> {
    fn prunes(&self, block: Block) -> bool {
        !self.body.arguments(block).is_empty()
    }

    fn rewrite_op(&mut self, rewriter: &mut Rewriter<'_>, op: Op) {
        if let Some(result) = self.body.result(op)
            && rewriter.replace_by_def(result, &self.graph, self.values[result.index()])
        {
            rewriter.remove_if_effectless(op);
        }
    }
}

#[test]
fn an_in_place_phase_reads_its_analysis_skips_what_it_prunes_and_settles() {
    let phase = InplaceRwPhase::new("numbering", |rewriter| {
        let (body, effects) = (rewriter.input(), rewriter.version().effects(rewriter.db()));
        let mut lattice = Lattice::new(body, &effects, Drain::default());
        lattice.solve(&mut OnLeave(|_: &mut Lattice<'_>, _| {})).ok()?;
        let values = body.all_values().map(|value| lattice.value(value)).collect();
        Some(Box::new(Numbering { body, graph: lattice.into_graph(), values }))
    });
    let text = LOOP.replace("  %more =", "  %pruned = add i32 1, 2\n  %more =");
    let output = transformed(&text, phase);
    assert!(output.contains("ret i32 %quotient") && output.contains("%pruned"), "{output}");
}

/// Peels the first two iterations off the loop, as long as the entry jumps to it.
#[test]
fn the_rebuilder_instantiates_a_block_repeatedly_and_copies_only_what_depends_on_it() {
    let peel = NestPhase::new("peel", |rewriter, nest| {
        let (body, head) = (rewriter.input(), Block::new(2));
        let mut edge = body.out_edges(Block::new(1)).next().unwrap();
        if body.target(edge) != head || nest.loop_depth(head) == 0 {
            return;
        }
        let mut rebuilder = Rebuilder::new(rewriter);
        for _ in 0..2 {
            let passed: Vec<Value> = rebuilder.rewriter().body().edge_arguments(edge).collect();
            let instance = rebuilder.instantiate(head, &passed);
            let edited = rebuilder.rewriter().edit();
            edited.set_edge(edge, instance, &[]);
            let latch = edited.target(edited.out_edges(instance).next().unwrap());
            edge = edited.out_edges(latch).next().unwrap();
        }
    });
    snapshot("rebuilder-peel", &transformed(LOOP, peel));
}

#[test]
fn the_views_show_the_nest_the_defs_and_the_lattice() {
    let show = |view, text, style| {
        nestdb(&["show", view, "-", "--from", "llvm", "--format", style], text).text()
    };
    let views =
        [("nest", LOOP), ("defs", LOOP), ("lattice", include_str!("../cases/seo/all-at-once.ll"))];
    for (view, text) in views {
        snapshot(&format!("show-{view}"), &(show(view, text, "text") + &show(view, text, "json")));
        assert!(show(view, text, "dot").contains("head"));
    }
}

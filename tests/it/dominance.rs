//! Dominance across nested regions, against its rules and against `mlir-opt`.

use std::collections::HashSet;

use nestdb::Database;
use nestdb::analysis::Checker;
use nestdb::ir::{Block, Op, Walk};
use nestdb::source::Unit;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::{run, tool};

const NESTED: &str = r#"func.func @f(%c: i1) {
  %first = "t.first"() : () -> i1
  cf.cond_br %c, ^left, ^right
^left:
  %held = scf.execute_region -> i1 {
    %inner = "t.inner"() : () -> i1
    scf.yield %inner : i1
  }
  cf.br ^join(%held : i1)
^right:
  %graph = "t.graph"() ({
    "t.early"() : () -> ()
    "t.late"() : () -> ()
  }) : () -> i1
  cf.br ^join(%graph : i1)
^island:
  "t.dead"() : () -> ()
  cf.br ^join(%c : i1)
^join(%joined: i1):
  "t.last"() : () -> ()
  return
}
"#;

fn load(text: &str) -> (Database, Unit) {
    let db = Database::new();
    let unit = db.load("a.mlir", text.to_owned()).unwrap().unit(&db, "f").unwrap();
    (db, unit)
}

fn ops<const N: usize>(db: &Database, unit: Unit, names: [&str; N]) -> [Op; N] {
    let body = unit.body(db);
    names.map(|name| body.all_ops().find(|&op| body.shape(op).name().ends_with(name)).unwrap())
}

#[test]
fn ops_dominate_what_follows_them_and_what_they_enclose() {
    let (db, unit) = load(NESTED);
    let [first, holder, inner, last] = ops(&db, unit, ["first", "execute_region", "inner", "last"]);
    let (before, after) = (unit.dominance(&db), unit.post_dominance(&db));
    assert!(before.properly_dominates(first, inner) && !before.dominates(inner, first));
    assert!(after.properly_dominates(last, inner) && !after.dominates(first, inner));
    assert!(!before.dominates(holder, last) && !after.dominates(holder, first));
    for rules in [before, after] {
        assert!(rules.dominates(first, first) && !rules.properly_dominates(first, first));
        assert!(rules.properly_dominates(holder, inner) && !rules.dominates(inner, holder));
        assert!(!rules.properly_dominates_without_enclosing(holder, inner));
    }
}

#[test]
fn a_result_does_not_dominate_what_its_op_encloses() {
    let (db, unit) = load(NESTED);
    let [first, holder, inner, last] = ops(&db, unit, ["first", "execute_region", "inner", "last"]);
    let (body, before, after) = (unit.body(&db), unit.dominance(&db), unit.post_dominance(&db));
    let held = body.result(holder).unwrap();
    assert!(before.dominates(held, holder) && !before.properly_dominates(held, holder));
    assert!(!before.dominates(held, inner));
    assert!(before.properly_dominates(held, body.next_op(holder).unwrap()));
    let joined = body.arguments(body.block_of(last).unwrap())[0];
    assert!(before.properly_dominates(joined, last) && !before.dominates(joined, first));
    assert!(after.properly_dominates(joined, first) && !after.dominates(joined, last));
}

#[test]
fn the_one_block_of_an_unregistered_op_has_no_order() {
    let (db, unit) = load(NESTED);
    let [early, late] = ops(&db, unit, ["early", "late"]);
    for rules in [unit.dominance(&db), unit.post_dominance(&db)] {
        for (a, b) in [(early, late), (late, early), (early, early)] {
            assert!(rules.properly_dominates(a, b));
        }
    }
}

#[test]
fn an_unreachable_block_is_dominated_by_all_and_dominates_none() {
    let (db, unit) = load(NESTED);
    let [dead, last, inner] =
        ops(&db, unit, ["dead", "last", "inner"]).map(|op| unit.body(&db).block_of(op).unwrap());
    let dominance = unit.dominance(&db);
    assert_eq!([dead, last, inner].map(|block| dominance.is_reachable(block)), [false, true, true]);
    assert!(dominance.dominates(last, dead) && !dominance.dominates(dead, last));
    assert_eq!(dominance.nearest_common_dominator(dead, last), Some(last));
}

#[test]
fn a_tree_is_built_only_when_an_answer_needs_it() {
    let (mut db, unit) = load(NESTED);
    let [first, holder, inner] = ops(&db, unit, ["first", "execute_region", "inner"]);
    let log = db.record(|db| assert!(unit.dominance(db).dominates(holder, inner)));
    log.assert_did_not_run("dominators", "f");
    let log = db.record(|db| assert!(unit.dominance(db).dominates(first, inner)));
    assert_eq!(log.count("dominators", "f"), 1);
    log.assert_did_not_run("post_dominators", "f");
}

/// Writes nests of graph and control-flow regions.
struct Nests {
    rng: SmallRng,
    text: String,
    count: usize,
    /// Whether some blocks cannot be reached and some uses pick any value in scope.
    is_wild: bool,
}

impl Nests {
    fn function(seed: u64, is_wild: bool) -> String {
        let text = "func.func @f(%c: i1) {\n".to_owned();
        let mut nests = Self { rng: SmallRng::seed_from_u64(seed), text, count: 0, is_wild };
        nests.region(&[], 0, "return");
        nests.text + "}\n"
    }

    fn region(&mut self, outer: &[usize], depth: usize, leave: &str) {
        let blocks = *[1, 1, 3, 5, 7].choose(&mut self.rng).unwrap();
        let own = self.count..self.count + 2 * blocks;
        self.count = own.end;
        let scope: Vec<usize> = outer.iter().copied().chain(own.clone()).collect();
        for block in 0..blocks {
            if block > 0 {
                self.text += &format!("^b{block}:\n");
            }
            (0..2).for_each(|index| self.op(own.start + 2 * block + index, &scope, depth));
            let [any, other] = [(); 2].map(|()| self.rng.random_range(1..blocks.max(2)));
            let next = if self.is_wild { other } else { block + 1 };
            self.text += &match block + 1 == blocks {
                true if blocks > 1 && self.rng.random_bool(0.2) => format!("cf.br ^b{any}\n"),
                true => format!("{leave}\n"),
                false => format!("cf.cond_br %c, ^b{any}, ^b{next}\n"),
            };
        }
    }

    fn op(&mut self, value: usize, scope: &[usize], depth: usize) {
        let used = match self.is_wild && self.rng.random_bool(0.1) {
            true => format!("%v{}", scope.choose(&mut self.rng).unwrap()),
            false => "%c".to_owned(),
        };
        match if depth < 2 { self.rng.random_range(0..14) } else { 2 } {
            0 => {
                self.text += &format!("%v{value} = scf.execute_region -> i1 {{\n");
                self.region(scope, depth + 1, &format!("scf.yield {used} : i1"));
                self.text += "}\n";
            }
            1 => {
                self.text += &format!("%v{value} = \"t.hold\"({used}) ({{\n");
                self.region(scope, depth + 1, "\"t.end\"() : () -> ()");
                self.text += "}) : (i1) -> i1\n";
            }
            _ => self.text += &format!("%v{value} = \"t.op\"({used}) : (i1) -> i1\n"),
        }
    }
}

/// The lines that `test-print-dominance` prints for a function, which numbers blocks as it meets them.
fn printed_dominance(text: &str) -> Vec<String> {
    let (db, unit) = load(text);
    let (body, mut seen) = (unit.body(&db), HashSet::new());
    let met = Walk::ops(body.root()).iter(body).filter_map(|op| body.block_of(op));
    let blocks: Vec<Block> = met.filter(|&block| seen.insert(block)).collect();
    let numbered = || blocks.iter().copied().enumerate();
    let pairs = || numbered().flat_map(|a| numbered().map(move |b| (a, b)));
    let both = [("dominates", unit.dominance(&db)), ("postdominates", unit.post_dominance(&db))];
    let mut lines = Vec::new();
    for (_, rules) in &both {
        lines.extend(pairs().map(|((i, a), (j, b))| {
            let nearest = rules.nearest_common_dominator(a, b);
            let number = blocks.iter().position(|&block| Some(block) == nearest);
            format!("Nearest({i}, {j}) = {}", number.map_or("<no dom>".into(), |n| n.to_string()))
        }));
    }
    for (verb, rules) in &both {
        lines.extend(pairs().map(|((i, a), (j, b))| {
            // MLIR 22 lets the block of a graph region properly dominate itself.
            let is_graph = a == b && body.is_graph_region(body.region_of(a).unwrap());
            let properly = u8::from(rules.properly_dominates(a, b) || is_graph);
            format!(
                "{verb}({i}, {j}) = {} (properly = {properly})",
                u8::from(rules.dominates(a, b))
            )
        }));
    }
    lines
}

const MLIR_OPT: [&str; 3] =
    ["--allow-unregistered-dialect", "--mlir-disable-threading", "--split-input-file"];

#[test]
fn blocks_agree_with_mlir_opt() {
    let Some(mlir_opt) = tool("mlir-opt-22") else { return };
    let functions: Vec<String> = (0..60).map(|seed| Nests::function(seed, false)).collect();
    let pass = "--pass-pipeline=builtin.module(func.func(test-print-dominance))";
    let printed =
        run(mlir_opt, &[&MLIR_OPT[..], &[pass]].concat(), functions.join("// -----\n")).text();
    let reports: Vec<&str> = printed.split("Testing : f").skip(1).collect();
    assert_eq!(reports.len(), functions.len());
    for (function, report) in functions.iter().zip(reports) {
        let is_answer = |line: &&str| line.starts_with("Nearest(") || line.contains("dominates(");
        let (ours, theirs) = (printed_dominance(function), report.lines().filter(is_answer));
        assert_eq!(ours.len(), theirs.clone().count(), "{function}");
        ours.iter().zip(theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{function}"));
    }
}

#[test]
fn the_verifier_agrees_with_value_dominance_and_with_mlir_opt() {
    let (mut all, mut our_lines) = (String::new(), Vec::new());
    for seed in 0..150 {
        let text = Nests::function(seed, true);
        let db = Database::new();
        let file = db.load("a.mlir", text.clone()).unwrap();
        let found = Checker::new(&db, file).check(&db);
        let errors = found.iter().filter(|found| found.is_error());
        let errors: Vec<usize> =
            errors.map(|e| file.line_at(&db, e.span.start as usize) + 1).collect();

        let unit = file.unit(&db, "f").unwrap();
        let (body, dominance) = (unit.body(&db), unit.dominance(&db));
        let checked =
            body.all_ops().filter(|&op| dominance.is_reachable(body.block_of(op).unwrap()));
        let uses = checked.flat_map(|op| body.operands(op).map(move |value| (value, op)));
        let faults = uses.filter(|&(value, op)| !dominance.properly_dominates(value, op));
        assert_eq!(faults.count(), errors.len(), "{text}");

        let offset = all.lines().count();
        our_lines.push(errors.iter().map(|line| line + offset).collect::<Vec<_>>());
        all += &format!("{text}// -----\n");
    }
    our_lines.retain(|lines| !lines.is_empty());
    assert!((30..120).contains(&our_lines.len()), "both verdicts must be common");

    let Some(mlir_opt) = tool("mlir-opt-22") else { return };
    let complaints = run(mlir_opt, &MLIR_OPT, all).err;
    // It stops at the first error of each part: `within split at <stdin>:PART offset :LINE:COLUMN: error`.
    let line_of = |complaint: &str| {
        let mut numbers = complaint.split([':', ' ']).filter_map(|word| word.parse::<usize>().ok());
        let first = numbers.next().unwrap();
        if complaint.starts_with("within split") {
            first + numbers.next().unwrap() - 1
        } else {
            first
        }
    };
    let theirs: Vec<usize> =
        complaints.lines().filter(|line| line.contains(": error:")).map(line_of).collect();
    assert_eq!(theirs.len(), our_lines.len());
    assert!(our_lines.iter().zip(&theirs).all(|(ours, theirs)| ours.contains(theirs)));
}

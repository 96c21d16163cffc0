//! What must hold of the Defs, the Nest and the placement of any valid function.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use nestdb::Database;
use nestdb::analysis::{Def, DefKind, Defs, FreeVars, Nest, Recursion, Scoping};
use nestdb::graph::{Components, DominatorTree};
use nestdb::ir::{Block, Body, Value};
use nestdb::source::Version;

use crate::nests_random::module;
use crate::support::optimised;

/// Checks random functions, with their variables in slots and in block arguments.
fn for_random_functions(check: impl Fn(&Database, Version<'_>)) {
    static MODULES: LazyLock<[String; 2]> = LazyLock::new(|| {
        let text = module(1, 50);
        [optimised("a.ll", &text, "seo"), text]
    });
    for text in MODULES.clone() {
        let db = Database::new();
        let file = db.load("a.ll", text).unwrap();
        for index in 0..50 {
            check(&db, file.unit(&db, &format!("f{index}")).unwrap().version(&db));
        }
    }
}

/// The variables that `def` uses, found without entering a block.
fn uses(defs: &Defs, def: Def) -> BTreeSet<Value> {
    match defs.graph().kind(def) {
        DefKind::Var(var) => BTreeSet::from([var]),
        _ => defs.graph().operands(def).flat_map(|operand| uses(defs, operand)).collect(),
    }
}

/// The least sets that hold what a block `needs` and the sets of its successors, but not its own values.
fn least_sets(body: &Body, needs: impl Fn(Block) -> BTreeSet<Value>) -> Vec<BTreeSet<Value>> {
    let mut sets = vec![BTreeSet::new(); body.all_blocks().len()];
    loop {
        let step = |block: Block| {
            let mut set = needs(block);
            body.out_edges(block).for_each(|edge| set.extend(&sets[body.target(edge).index()]));
            set.retain(|&value| body.defining_block(value).is_some_and(|home| home != block));
            set
        };
        let next: Vec<_> = body.all_blocks().map(step).collect();
        if next == sets {
            return sets;
        }
        sets = next;
    }
}

fn naive_free_vars(body: &Body, defs: &Defs) -> Vec<BTreeSet<Value>> {
    least_sets(body, |block| {
        let inputs = defs.anchors(body, block).flat_map(|op| body.inputs(op));
        inputs.flat_map(|value| uses(defs, defs.of(value))).collect()
    })
}

#[test]
fn free_variables_are_the_least_solution_of_their_equations() {
    for_random_functions(|db, version| {
        let (body, defs) = (version.body(db), version.defs(db));
        let expected = naive_free_vars(body, defs);
        for block in version.nest(db).blocks() {
            let found = version.free_vars(db).of(defs.graph().mutable(block));
            assert_eq!(found, Vec::from_iter(expected[block.index()].iter().copied()));
        }
    });
}

#[test]
fn with_every_op_pinned_the_free_variables_are_those_live_on_entry() {
    for_random_functions(|db, version| {
        let body = version.body(db);
        let defs = Defs::all_pinned(body);
        let free = FreeVars::new(body, &defs);
        let live =
            least_sets(body, |block| body.ops(block).flat_map(|op| body.inputs(op)).collect());
        for block in version.nest(db).blocks() {
            let found = free.of(defs.graph().mutable(block));
            assert_eq!(found, Vec::from_iter(live[block.index()].iter().copied()));
        }
    });
}

#[test]
fn a_function_is_closed_exactly_if_definitions_dominate_uses() {
    for (target, is_valid) in [("def", true), ("use", false)] {
        let text = format!(
            "define i32 @f(i1 %c, ptr %p) {{\n  br i1 %c, label %def, label %{target}\n\
             def:\n  %x = load i32, ptr %p\n  br label %use\nuse:\n  ret i32 %x\n}}\n"
        );
        let db = Database::new();
        let version = db.load("a.ll", text).unwrap().unit(&db, "f").unwrap().version(&db);
        let entry = version.defs(&db).graph().mutable(Block::new(1));
        assert_eq!(version.problems(&db).is_empty(), is_valid);
        assert_eq!(version.free_vars(&db).is_closed(entry), is_valid);
        assert_eq!(version.nest(&db).blocks().count(), 4);
    }
}

#[test]
fn a_block_nests_those_in_which_its_variables_are_free_directly_or_through_their_binders() {
    for_random_functions(|db, version| {
        let (body, defs) = (version.body(db), version.defs(db));
        let (nest, free) = (Nest::new(body, defs, Scoping::Variables), naive_free_vars(body, defs));
        for inner in nest.blocks().skip(1) {
            let (mut binders, mut stack) = (BTreeSet::new(), vec![inner]);
            while let Some(block) = stack.pop() {
                let found = free[block.index()].iter().filter_map(|&var| body.defining_block(var));
                stack.extend(found.filter(|&binder| binders.insert(binder)));
            }
            for outer in nest.blocks().skip(1) {
                assert_eq!(nest.nests(outer, inner), binders.contains(&outer));
            }
            assert_eq!(nest.level(inner) as usize, binders.len() + 1);
        }
    });
}

#[test]
fn parents_and_sibling_dominators_dominate() {
    for_random_functions(|db, version| {
        let (nest, tree) =
            (version.nest(db), DominatorTree::new(&version.body(db).mention_graph(), 0));
        assert_eq!(nest.blocks().count(), tree.pre_order().len());
        for block in nest.blocks() {
            for above in nest.parent(block).into_iter().chain(nest.sibling_dominator(block)) {
                assert!(above != block && tree.dominates(above.as_u32(), block.as_u32()));
            }
        }
    });
}

#[test]
fn a_recursive_block_is_on_a_cycle_and_a_block_on_a_cycle_is_in_a_loop() {
    for_random_functions(|db, version| {
        let (nest, graph) = (version.nest(db), version.body(db).mention_graph());
        let components = Components::new(&graph);
        for block in nest.blocks() {
            let node = block.as_u32();
            let is_on_cycle = components.members(components.component_of(node)).len() > 1
                || graph.targets(node).contains(&node);
            assert!(is_on_cycle || nest.recursion(block) == Recursion::None);
            assert!(!is_on_cycle || nest.loop_depth(block) >= 1);
        }
    });
}

#[test]
fn smart_lies_between_early_and_late_and_late_dominates_the_uses() {
    for_random_functions(|db, version| {
        let (body, defs, nest) = (version.body(db), version.defs(db), version.nest(db));
        let (placement, tree) =
            (version.placement(db), DominatorTree::new(&body.mention_graph(), 0));
        let is_above = |a: Block, b: Block| a == b || nest.nests(a, b);
        for block in nest.blocks() {
            let inputs = defs.anchors(body, block).flat_map(|op| body.inputs(op));
            let mut needed: Vec<Def> = inputs.map(|value| defs.of(value)).collect();
            while let Some(def) = needed.pop() {
                if defs.op(def).is_none() {
                    continue;
                }
                let [early, smart, late] =
                    [placement.early(def), placement.smart(def), placement.late(def)]
                        .map(Option::unwrap);
                assert!(is_above(early, smart) && is_above(smart, late));
                assert_eq!(nest.loop_depth(smart), nest.loop_depth(early));
                assert!(tree.dominates(late.as_u32(), block.as_u32()));
                needed.extend(defs.graph().operands(def));
            }
        }
    });
}

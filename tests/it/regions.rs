//! Reading, editing, cloning and walking regions, on bodies that a builder made.

use std::sync::LazyLock;

use nestdb::ir::{
    Block, Body, Builder, Const, Mapping, Op, OpKind, OpSpec, Region, Relinker, Slot, Template,
    Type, TypeKind, Value, ValueDef, Walk,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

static KINDS: LazyLock<[OpKind; 4]> = LazyLock::new(|| {
    ["t.func", "t.loop", "t.leaf", "t.jump"].map(|name| OpSpec::new(name).register())
});

fn int() -> Type {
    Type::int(32)
}

/// `func { ^entry(a, b): first = leaf(a); loop { inner = leaf(b, first) } {}; jump ^exit(first)
/// ^exit(c): last = leaf(c) }`
struct Sample {
    body: Body,
    outer: Region,
    nested: Region,
    empty: Region,
    /// `func`, `first`, `loop`, `inner`, `jump` and `last`.
    ops: [Op; 6],
}

fn sample() -> Sample {
    let [func, repeat, leaf, jump] = *KINDS;
    let mut body = Body::new();
    let mut builder = body.builder(body.top());
    let outer = builder.region(&[int(), int()], |builder, arguments| {
        let first = builder.op(leaf).operands([arguments[0]]).value(int());
        let nested = builder.region(&[], |builder, _| {
            builder.op(leaf).operands([arguments[1], first]).value(int());
        });
        let empty = builder.body().create_region();
        builder.op(repeat).region(nested).region(empty).finish();
        let exit = builder.add_block(&[int()]);
        builder.op(jump).successor(exit, &[first]).finish();
        builder.move_to_end(exit);
        let passed = builder.body().arguments(exit)[0];
        builder.op(leaf).operands([passed]).value(int());
    });
    builder.op(func).region(outer).finish();
    let ops: Vec<Op> = Walk::ops(body.root()).pre_order().iter(&body).collect();
    let &[nested, empty] = body.regions(ops[2]) else { panic!("the loop has two regions") };
    Sample { body, outer, nested, empty, ops: ops.try_into().unwrap() }
}

#[test]
fn a_region_knows_its_contents_and_its_ancestors() {
    let Sample { body, outer, nested, empty, ops: [func, first, repeat, inner, jump, last] } =
        sample();
    assert!(body.region_ops(outer).eq([first, repeat, jump, last]));
    assert!(body.region_ops_named(outer, "t.leaf").eq([first, last]));
    assert!(body.blocks_reversed(outer).eq([last, first].map(|op| body.block_of(op).unwrap())));
    assert_eq!(
        [outer, nested, empty].map(|region| body.has_one_block(region)),
        [false, true, false]
    );
    assert!(body.region_argument_types(outer).eq([int(), int()]));
    assert_eq!(body.region_arguments(empty), []);

    assert_eq!(body.parent_region(nested), Some(outer));
    assert_eq!(body.parent_region(body.root()), None);
    assert_eq!(body.parent_named(nested, "t.func"), Some(func));
    assert_eq!(body.parent_named(outer, "t.loop"), None);
    assert_eq!([nested, empty].map(|region| body.region_number(region)), [Some(0), Some(1)]);
    assert!(body.is_ancestor(outer, outer) && !body.is_proper_ancestor(outer, outer));
    assert!(body.is_proper_ancestor(body.root(), nested));
    assert!(!body.is_ancestor(nested, outer) && !body.is_ancestor(nested, empty));
    assert_eq!(body.ancestor_op_in(outer, inner), Some(repeat));
    assert_eq!(body.ancestor_op_in(nested, first), None);
    assert_eq!(body.ancestor_block_in(outer, body.entry(nested).unwrap()), body.entry(outer));
}

#[test]
fn views_chain() {
    let Sample { body, ops: [func, first, _, inner, ..], .. } = sample();
    let inner = body.at(inner);
    assert_eq!(inner.operand(1).producer("t.leaf"), Some(body.at(first)));
    assert_eq!(inner.operand(1).producer("t.loop"), None);
    assert_eq!(inner.operand(0).defining_op(), None);
    assert_eq!(
        inner.parent_op().and_then(|op| op.matches("t.loop")?.parent_op()),
        Some(body.at(func))
    );
}

#[test]
fn entry_arguments_are_added_inserted_and_erased() {
    let Sample { mut body, outer, ops: [_, first, ..], .. } = sample();
    let entry = body.entry(outer).unwrap();
    body.add_arguments(entry, [Type::int(1), Type::int(2)]);
    body.insert_argument(entry, 0, Type::int(3));
    body.erase_argument(entry, 2);
    assert!(body.region_argument_types(outer).eq([3, 32, 1, 2].map(Type::int)));
    assert_eq!(body.operand(first, 0), body.region_arguments(outer)[1]);
}

#[test]
fn a_clone_leaves_out_mapped_arguments_and_stands_where_it_is_asked_to() {
    let Sample { mut body, outer, .. } = sample();
    let [entry, exit] = body.blocks(outer).collect::<Vec<_>>().try_into().unwrap();
    let [yes, no] = [true, false].map(|value| body.constant(int(), Const::bool(value)));
    let mut mapping = Mapping::new();
    mapping.map_value(body.arguments(entry)[0], yes);
    mapping.map_value(body.arguments(exit)[0], no);
    body.clone_region(outer, outer, Some(exit), &mut mapping);

    let [new_entry, new_exit] = [entry, exit].map(|block| mapping.block(block).unwrap());
    assert!(body.blocks(outer).eq([entry, new_entry, new_exit, exit]));
    assert_eq!([new_entry, new_exit].map(|block| body.arguments(block).len()), [1, 0]);
    assert_eq!(body.operand(body.first_op(new_entry).unwrap(), 0), yes);
    assert_eq!(body.operand(body.first_op(new_exit).unwrap(), 0), no);
    let edge = body.out_edges(new_entry).next().unwrap();
    assert_eq!((body.target(edge), body.edge_arguments(edge).len()), (new_exit, 0));
}

#[test]
fn a_clone_shares_outer_values_and_an_import_cannot() {
    let Sample { mut body, nested, empty, ops: [_, _, _, inner, ..], .. } = sample();
    body.clone_region(nested, empty, None, &mut Mapping::new());
    assert!(body.operands(body.region_ops(empty).next().unwrap()).eq(body.operands(inner)));

    let mut other = Body::new();
    let op = other.import_op(&body, inner, &mut Mapping::new(), &mut Relinker::new(|slot| slot));
    assert_eq!(other.def(other.operand(op, 1)), ValueDef::Missing);
}

#[test]
fn an_import_restates_every_slot() {
    let mentioning = |first: usize| {
        let slot = |offset: usize| Slot::new(first + offset);
        let named = Type::new(TypeKind::Named(slot(0)), Template::slot(slot(0)));
        let array =
            Type::new(TypeKind::Array { length: 2, element: named }, Template::slot(slot(1)));
        let mut body = Body::new();
        let mut builder = body.builder(body.top());
        let symbol = builder.constant(named, Const::Slot(slot(2)));
        let text = builder.constant(int(), Const::Text(Template::slot(slot(3))));
        let region = builder.region(&[array], |_, _| {});
        let op = builder.op(KINDS[2]).operands([symbol, text]).region(region);
        op.attribute("callee", Template::slot(slot(4))).value(array);
        body
    };
    let (source, mut target) = (mentioning(0), Body::new());
    let mut relinker = Relinker::new(|slot: Slot| Slot::new(slot.index() + 10));
    let op = source.first_op(source.top()).unwrap();
    let op = target.import_op(&source, op, &mut Mapping::new(), &mut relinker);
    target.append_op(target.top(), op);
    assert_eq!(target.compacted(), mentioning(10).compacted());
}

#[test]
fn a_region_takes_the_body_of_one_within_it() {
    let Sample { mut body, outer, nested, ops: [func, _, _, inner, ..], .. } = sample();
    body.take_body(outer, nested);
    assert_eq!(body.entry(nested), None);
    assert!(Walk::ops(body.root()).iter(&body).eq([inner, func]));
}

#[test]
fn dropping_references_reaches_every_depth() {
    let Sample { mut body, outer, ops, .. } = sample();
    body.drop_references(outer);
    assert!(ops.iter().all(|&op| body.inputs(op).count() + body.edges(op).len() == 0));
}

#[test]
fn a_block_splits_at_an_op() {
    let Sample { mut body, outer, ops: [_, first, repeat, _, jump, last], .. } = sample();
    body.split_block(repeat);
    let blocks: Vec<Vec<Op>> = body.blocks(outer).map(|block| body.ops(block).collect()).collect();
    assert_eq!(blocks, [vec![first], vec![repeat, jump], vec![last]]);
}

#[test]
fn a_walk_skips_and_erases() {
    let Sample { mut body, outer, ops: [_, first, repeat, inner, jump, last], .. } = sample();
    let mut visit = |mut walk: Walk<Op>, act: &dyn Fn(&mut Walk<Op>, &mut Body, Op)| {
        let mut seen = Vec::new();
        while let Some(op) = walk.next(&body) {
            seen.push(op);
            act(&mut walk, &mut body, op);
        }
        seen
    };
    let (pre, post) = (Walk::ops(outer).pre_order(), Walk::ops(outer));
    assert_eq!(visit(pre.clone(), &|walk, _, _| walk.skip()), [first, repeat, jump, last]);
    assert_eq!(visit(post.clone(), &|walk, _, _| walk.skip()), [first, inner, repeat, jump, last]);
    assert_eq!(
        visit(post.clone(), &|_, body, _| body.remove_op(jump)),
        [first, inner, repeat, last]
    );
    assert_eq!(visit(pre, &|_, body, op| body.remove_op(op)), [first, repeat, last]);
    assert_eq!(visit(post, &|_, _, _| {}), []);
}

#[test]
fn a_region_as_dot_keeps_text_as_text() {
    let Sample { body, outer, .. } = sample();
    crate::support::snapshot("region-dot", &body.region_dot(outer, "\"a\" \\N &lt;"));
}

fn fill_at_random(
    builder: &mut Builder<'_>,
    rng: &mut SmallRng,
    depth: usize,
    values: &mut Vec<Value>,
) {
    let mut blocks = vec![builder.block()];
    blocks.extend((0..rng.random_range(0..3)).map(|_| builder.add_block(&[int()])));
    for &block in &blocks {
        builder.move_to_end(block);
        values.extend(builder.body().arguments(block));
        for _ in 0..rng.random_range(0..3) {
            let count = if depth == 0 { 0 } else { rng.random_range(0..3) };
            let regions: Vec<Region> = (0..count)
                .map(|_| {
                    builder.region(&[], |inner, _| fill_at_random(inner, rng, depth - 1, values))
                })
                .collect();
            let op = builder.op(KINDS[2]).operands(values.choose(rng).copied());
            values.push(regions.into_iter().fold(op, |op, region| op.region(region)).value(int()));
        }
        let passed: Vec<Value> = values.choose(rng).copied().into_iter().collect();
        builder.op(KINDS[3]).successor(*blocks.choose(rng).unwrap(), &passed).finish();
    }
}

fn random_body(seed: u64) -> Body {
    let (mut body, mut rng) = (Body::new(), SmallRng::seed_from_u64(seed));
    let mut builder = body.builder(body.top());
    let region =
        builder.region(&[int()], |inner, _| fill_at_random(inner, &mut rng, 3, &mut Vec::new()));
    builder.op(KINDS[0]).region(region).finish();
    body
}

#[derive(Default)]
struct Visits {
    regions: Vec<Region>,
    blocks: Vec<Block>,
    ops: Vec<Op>,
}

fn visit_recursively(body: &Body, region: Region, pre: bool, reversed: bool, visits: &mut Visits) {
    fn ordered<T>(items: impl Iterator<Item = T>, reversed: bool) -> Vec<T> {
        let items: Vec<T> = items.collect();
        if reversed { items.into_iter().rev().collect() } else { items }
    }
    visits.regions.extend(pre.then_some(region));
    for block in ordered(body.blocks(region), reversed) {
        visits.blocks.extend(pre.then_some(block));
        for op in ordered(body.ops(block), reversed) {
            visits.ops.extend(pre.then_some(op));
            for &inner in ordered(body.regions(op).iter(), reversed) {
                visit_recursively(body, inner, pre, reversed, visits);
            }
            visits.ops.extend((!pre).then_some(op));
        }
        visits.blocks.extend((!pre).then_some(block));
    }
    visits.regions.extend((!pre).then_some(region));
}

#[test]
fn every_walk_has_the_order_of_plain_recursion() {
    fn walked<T>(body: &Body, walk: Walk<T>, pre: bool, reversed: bool) -> Vec<T> {
        let walk = if pre { walk.pre_order() } else { walk };
        if reversed { walk.reversed() } else { walk }.iter(body).collect()
    }
    for seed in 0..40 {
        let body = random_body(seed);
        for (pre, reversed) in [(true, true), (true, false), (false, true), (false, false)] {
            let (mut visits, root) = (Visits::default(), body.root());
            visit_recursively(&body, root, pre, reversed, &mut visits);
            assert_eq!(walked(&body, Walk::regions(root), pre, reversed), visits.regions);
            assert_eq!(walked(&body, Walk::blocks(root), pre, reversed), visits.blocks);
            assert_eq!(walked(&body, Walk::ops(root), pre, reversed), visits.ops);
        }
    }
}

#[test]
fn a_clone_equals_its_original() {
    for seed in 0..40 {
        let mut body = random_body(seed);
        let (original, op) = (body.compacted(), body.first_op(body.top()).unwrap());
        let clone = body.clone_op(op, &mut Mapping::new());
        body.append_op(body.top(), clone);
        body.remove_op(op);
        assert_eq!(body.compacted(), original, "seed {seed}");
    }
}

#[test]
fn depth_needs_no_stack() {
    const DEPTH: usize = 50_000;
    let mut body = Body::new();
    let mut block = body.top();
    for _ in 0..DEPTH {
        let mut builder = body.builder(block);
        let region = builder.region(&[], |inner, _| block = inner.block());
        builder.op(KINDS[1]).region(region).finish();
    }
    let clone = body.clone_op(body.first_op(body.top()).unwrap(), &mut Mapping::new());
    body.append_op(body.top(), clone);
    assert_eq!(Walk::ops(body.root()).iter(&body).count(), 2 * DEPTH);
    assert!(body.is_ancestor(body.root(), body.region_of(block).unwrap()));
}

#[test]
fn a_region_gets_a_new_entry_or_is_cleared() {
    let Sample { mut body, outer, nested, ops: [_, first, repeat, _, jump, last], .. } = sample();
    body.prepend_block(outer, body.block_of(last).unwrap());
    assert!(body.region_ops(outer).eq([last, first, repeat, jump]));
    body.clear_region(nested);
    assert_eq!(body.entry(nested), None);

    let origin = Some(nestdb::ir::Origin::new(7));
    body.set_op_origin(repeat, origin);
    assert_eq!([nested, body.root()].map(|region| body.region_origin(region)), [origin, None]);
}

#[test]
fn a_builder_puts_the_like_of_an_op_in_front_of_another() {
    let Sample { mut body, outer, ops: [_, first, repeat, _, jump, last], .. } = sample();
    let shape = body.shape(first);
    let mut builder = body.builder(body.top());
    builder.move_before(jump);
    let like = builder.op_like(shape).finish();
    assert!(body.region_ops(outer).eq([first, repeat, like, jump, last]));
    assert_eq!(body.shape(like), shape);
    let plays = |role| body.at(like).plays(role).is_some();
    assert!(plays(nestdb::ir::Role::Other) && !plays(nestdb::ir::Role::Jump));
}

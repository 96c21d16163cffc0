//! Turning structured ops into blocks and branches, in a copy of a body that is only analysed.
//!
//! Every entity keeps its index. A structured op is left in no block, and its results stand for the
//! arguments of the block that follows it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{
    Block, Body, Const, Int, IntOp, Op, OpKind, OpSpec, Predicate, Region, Role, Shape, Table,
    Traits, Type, Value,
};
use crate::source::Format;

struct Kinds {
    jump: Shape,
    branch: Shape,
    switch: Shape,
    /// It takes any of its edges.
    choice: Shape,
    add: OpKind,
    signed_less: OpKind,
    unsigned_less: OpKind,
}

static KINDS: LazyLock<Kinds> = LazyLock::new(|| {
    let kind = |name, role| OpSpec::new(name).pure().role(role);
    let exit = |name, role| Shape::builder(kind(name, role).traits(Traits::TERMINATOR).register());
    Kinds {
        jump: exit("flow.jump", Role::Jump).finish(),
        branch: exit("flow.branch", Role::Branch).finish(),
        switch: exit("flow.switch", Role::Switch).finish(),
        choice: exit("flow.choice", Role::Other).finish(),
        add: kind("flow.add", Role::Int(IntOp::Add)).register(),
        signed_less: kind("flow.slt", Role::IntCompare(Predicate::LESS | Predicate::SIGNED))
            .register(),
        unsigned_less: kind("flow.ult", Role::IntCompare(Predicate::LESS)).register(),
    }
});

/// The shape of a jump in a flattened body.
pub(super) fn jump() -> Shape {
    KINDS.jump
}

/// A body without structured ops.
pub(super) struct Flattened {
    pub(super) body: Body,
    /// The terminator in the place of each structured op, and of each op that ended its regions.
    pub(super) stand_ins: FxHashMap<Op, Op>,
}

pub(super) fn flatten(input: &Body, format: &dyn Format) -> Flattened {
    let mut flat = Flattened { body: input.clone(), stand_ins: FxHashMap::default() };
    if input.all_regions().len() <= 2 {
        return flat;
    }
    // The region that takes in the blocks of each. Outer ones come first, so each block moves once.
    let mut homes: Table<Region, Region> = input.all_regions().collect();
    for region in input.all_regions().filter(|&region| !input.is_graph_region(region)) {
        // Later ops come first, so splitting their block moves each op once.
        let ops = input.blocks(region).flat_map(|block| input.ops_reversed(block));
        for op in ops.filter(|&op| input.is_structured(op) && input.next_op(op).is_some()) {
            for &inner in input.regions(op) {
                homes[inner] = homes[region];
                input.blocks(inner).for_each(|block| flat.body.append_block(homes[region], block));
            }
            let cases = (input.role(op) == Role::Choice).then(|| format.switch_cases(input, op));
            flat.lower(input, op, cases.flatten().as_deref());
        }
    }
    flat
}

impl Flattened {
    fn lower(&mut self, input: &Body, op: Op, cases: Option<&[Option<Int>]>) {
        let rest = self.body.split_block(self.body.next_op(op).expect("another op follows"));
        for result in input.results(op) {
            let argument = self.body.add_argument(rest, input.ty(result));
            self.body.replace_uses(result, argument);
        }
        let head =
            matches!(input.role(op), Role::For { .. }).then(|| self.loop_head(input, op, rest));
        let blocks = input.regions(op).iter().flat_map(|&region| input.blocks(region));
        let exits = blocks.filter_map(|block| input.last_op(block));
        let exits = exits.filter(|&exit| matches!(input.role(exit), Role::Yield | Role::Condition));
        for from in exits.chain([op]) {
            let stand_in = match head {
                Some(head) => self.jump_to_head(input, op, from, head),
                None if from == op
                    && let Some(switch) = cases.and_then(|it| self.switch(input, op, it)) =>
                {
                    switch
                }
                None => self.follow_handovers(input, from, rest),
            };
            let block = self.body.block_of(from).expect("the op is yet to be replaced");
            self.body.remove_op(from);
            self.body.append_op(block, stand_in);
            self.stand_ins.insert(from, stand_in);
        }
    }

    /// The switch that enters the region of `choice` whose case matches, or else the one without a case.
    fn switch(&mut self, input: &Body, choice: Op, cases: &[Option<Int>]) -> Option<Op> {
        let selector = input.operands(choice).next()?;
        let entry = |&region| input.entry(region).filter(|&it| input.arguments(it).is_empty());
        let entries: Vec<Block> = input.regions(choice).iter().map(entry).collect::<Option<_>>()?;
        let default = *entries.get(cases.iter().position(Option::is_none)?)?;
        let (mut operands, mut targets) = (vec![selector], vec![default]);
        for (case, entry) in cases.iter().zip(entries) {
            let Some(case) = case else { continue };
            operands.push(self.body.constant(input.ty(selector), Const::Int(case.clone())));
            targets.push(entry);
        }
        let switch = self.body.create_op(KINDS.switch, &operands);
        targets.into_iter().for_each(|target| _ = self.body.add_edge(switch, target, &[]));
        Some(switch)
    }

    fn follow_handovers(&mut self, input: &Body, from: Op, rest: Block) -> Op {
        let terminator = match input.role(from) {
            Role::If | Role::Condition => {
                self.body.create_op(KINDS.branch, &[input.operand(from, 0)])
            }
            Role::Choice => self.body.create_op(KINDS.choice, &[]),
            _ => self.body.create_op(KINDS.jump, &[]),
        };
        for handover in input.handovers(from) {
            let target = handover.to.and_then(|region| input.entry(region)).unwrap_or(rest);
            let own = handover.to.map_or(&[][..], |region| input.region_arguments(region));
            let unknown = own[..handover.own_arguments].iter();
            let unknown = unknown.map(|&argument| self.body.placeholder(input.ty(argument)));
            let passed: Vec<Value> = unknown.chain(input.passed(handover)).collect();
            self.body.add_edge(terminator, target, &passed);
        }
        terminator
    }

    /// The block that compares the counter of the loop `op`, and enters the loop or goes to `rest`.
    fn loop_head(&mut self, input: &Body, op: Op, rest: Block) -> Block {
        let (body, inner) = (&mut self.body, input.regions(op)[0]);
        let head = body.add_block(body.region_of(rest).expect("the block is in a region"));
        let arguments = body.add_arguments(head, input.region_argument_types(inner));
        let is_signed = input.role(op) == Role::For { signed: true };
        let less = if is_signed { KINDS.signed_less } else { KINDS.unsigned_less };
        let operands = [arguments[0], input.operand(op, 1)];
        let goes_on = compute(body, head, None, less, &operands, Type::int(1));
        let branch = body.create_op(KINDS.branch, &[goes_on]);
        body.add_edge(branch, input.entry(inner).expect("a loop has a block"), &arguments);
        body.add_edge(branch, rest, &arguments[1..]);
        body.append_op(head, branch);
        head
    }

    /// The jump by which `from` starts or repeats the loop `op`.
    fn jump_to_head(&mut self, input: &Body, op: Op, from: Op, head: Block) -> Op {
        let body = &mut self.body;
        let passed: Vec<Value> = if from == op {
            input.operands(op).take(1).chain(input.operands(op).skip(3)).collect()
        } else {
            let counter = input.region_arguments(input.regions(op)[0])[0];
            let block = body.block_of(from).expect("the op is yet to be replaced");
            let operands = [counter, input.operand(op, 2)];
            let next = compute(body, block, Some(from), KINDS.add, &operands, input.ty(counter));
            [next].into_iter().chain(input.operands(from)).collect()
        };
        let jump = body.create_op(KINDS.jump, &[]);
        body.add_edge(jump, head, &passed);
        jump
    }
}

fn compute(
    body: &mut Body,
    block: Block,
    before: Option<Op>,
    kind: OpKind,
    operands: &[Value],
    ty: Type,
) -> Value {
    let op = body.create_op(Shape::builder(kind).result(ty).finish(), operands);
    body.insert_op(block, before, op);
    body.result(op).expect("the op has one result")
}

//! Removing blocks that nothing reaches.

use crate::dialect::{ConstantForm, Conventions, Substitute};
use crate::ir::{Block, Body, Const, Op, Region, Role, Table, TypeKind, Value, ValueDef};
use crate::phase::{Phase, Rewriter};

pub(super) struct CfgCleanup;

impl Phase for CfgCleanup {
    fn name(&self) -> &str {
        "cfg-cleanup"
    }

    fn description(&self) -> &str {
        "Removes unreachable blocks and their phi entries, and nothing else"
    }

    fn is_safe_on(&self, _format: &dyn Conventions) -> bool {
        true
    }

    fn tolerates_garbage(&self) -> bool {
        true
    }

    fn run(&self, rewriter: &mut Rewriter<'_>) {
        let mut regions = rewriter.regions();
        regions.retain(|&region| rewriter.input().has_many_blocks(region));
        // Few functions have unreachable blocks, and only those need to depend on their callers.
        if let Some(reach) = Reach::if_partial(rewriter.body(), &regions)
            && rewriter.is_in_use()
        {
            remove_unreached(rewriter, &regions, reach);
        }
    }
}

/// Removes the blocks of `regions` to which neither edges nor labels lead from the entry.
///
/// Phi entries go with them, since those are the arguments of their edges.
pub(super) fn remove_unreachable(rewriter: &mut Rewriter<'_>, regions: &[Region]) {
    if let Some(reach) = Reach::if_partial(rewriter.body(), regions) {
        remove_unreached(rewriter, regions, reach);
    }
}

/// Like [`remove_unreachable`], where edges are known to lead to just the `running` blocks.
pub(super) fn remove_all_but(rewriter: &mut Rewriter<'_>, regions: &[Region], running: &[Block]) {
    let mut reached = Table::new(rewriter.body().all_blocks().len(), false);
    running.iter().for_each(|&block| reached[block] = true);
    remove_unreached(
        rewriter,
        regions,
        Reach { reached, stack: Vec::new(), order: running.to_vec() },
    );
}

fn remove_unreached(rewriter: &mut Rewriter<'_>, regions: &[Region], mut reach: Reach) {
    let body = rewriter.body();
    let blocks = || regions.iter().flat_map(|&region| body.blocks(region));
    let running = reach.order.len();
    let must_stay = |&block: &Block| body.is_pinned(block) || !rewriter.can_remove(block);
    blocks().filter(must_stay).for_each(|block| reach.add(block));
    let stranded = reach.follow_references(rewriter, if body.has_labels() { 0 } else { running });
    let dead: Vec<Block> = blocks().filter(|&block| !reach.reached[block]).collect();

    for value in stranded {
        if rewriter.body().defining_block(value).is_some_and(|block| !reach.reached[block]) {
            let ty = rewriter.body().ty(value);
            let undefined = rewriter.edit().constant(ty, Const::Undef);
            rewriter.replace(value, undefined);
        }
    }
    dead.into_iter().for_each(|block| rewriter.edit().remove_block(block));
}

/// Whether each block but the entries has an edge from an earlier one, as in most functions. Finding
/// that out reads memory in order, which a search does not.
#[inline(never)]
fn is_reached_in_order(body: &Body, regions: &[Region]) -> bool {
    let mut is_entered = Table::new(body.all_blocks().len(), false);
    for &region in regions {
        body.entry(region).into_iter().for_each(|entry| is_entered[entry] = true);
        for block in body.blocks(region) {
            if !is_entered[block] {
                return false;
            }
            body.successors(block).for_each(|target| is_entered[target] = true);
        }
    }
    true
}

struct Reach {
    reached: Table<Block, bool>,
    stack: Vec<Block>,
    /// The blocks whose edges have been followed.
    order: Vec<Block>,
}

impl Reach {
    /// What edges reach from the entries of `regions`, unless that is every block.
    fn if_partial(body: &Body, regions: &[Region]) -> Option<Self> {
        if is_reached_in_order(body, regions) {
            return None;
        }
        let reached = Table::new(body.all_blocks().len(), false);
        let mut reach = Self { reached, stack: Vec::new(), order: Vec::new() };
        regions.iter().filter_map(|&region| body.entry(region)).for_each(|entry| reach.add(entry));
        reach.follow_edges(body);
        let mut blocks = regions.iter().flat_map(|&region| body.blocks(region));
        blocks.any(|block| !reach.reached[block]).then_some(reach)
    }

    fn add(&mut self, block: Block) {
        if !std::mem::replace(&mut self.reached[block], true) {
            self.stack.push(block);
        }
    }

    fn follow_edges(&mut self, body: &Body) {
        while let Some(block) = self.stack.pop() {
            self.order.push(block);
            body.successors(block).for_each(|target| self.add(target));
        }
    }

    /// Follows what the blocks of `order`, from `first` on, refer to other than by their last op's
    /// edges. A block that stays though it cannot run may use values of blocks that go. Returns
    /// those that can become undefined; for any other, its block stays as well.
    fn follow_references(&mut self, rewriter: &Rewriter<'_>, first: usize) -> Vec<Value> {
        let body = rewriter.body();
        let mut stranded = Vec::new();
        let mut scanned = first;
        self.follow_edges(body);
        while let Some(&block) = self.order.get(scanned) {
            scanned += 1;
            for op in body.ops(block) {
                body.edges(op).for_each(|edge| self.add(body.target(edge)));
                body.regions(op)
                    .iter()
                    .filter_map(|&region| body.entry(region))
                    .for_each(|entry| self.add(entry));
                for value in body.inputs(op) {
                    match (body.def(value), body.defining_block(value)) {
                        (ValueDef::Label(target), _) => self.add(target),
                        (_, Some(home)) if self.reached[home] => {}
                        (_, Some(home)) if !can_be_undefined(rewriter, value, op) => self.add(home),
                        (_, Some(home)) if body.previous_block(home).is_some() => {
                            stranded.push(value)
                        }
                        _ => {}
                    }
                }
            }
            self.follow_edges(body);
        }
        stranded
    }
}

fn can_be_undefined(rewriter: &Rewriter<'_>, value: Value, user: Op) -> bool {
    let body = rewriter.body();
    let form = rewriter.conventions().constant(body.ty(value), &Const::Undef, body.shape(user));
    let needs_definition =
        *body.ty(value).kind() == TypeKind::Token || body.role(user) == Role::Lifetime;
    rewriter.can_replace_with(value, Substitute::Constant(&Const::Undef))
        && form == ConstantForm::Operand
        && !needs_definition
}

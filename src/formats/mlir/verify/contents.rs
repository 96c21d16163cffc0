//! The rules for which ops may stand in which others, beyond the parents that ODS declares.

use super::Verifier;
use crate::formats::mlir::dialects::Dialects;
use crate::formats::mlir::{literal, rules, types};
use crate::ir::{Block, Effects, Op, Region, Role, Traits, Walk};

/// The number of `iterator_types` in the text of a `linalg.generic`, where that is plain to see.
fn loop_count(syntax: &str) -> Option<usize> {
    const NAME: &str = "iterator_types";
    let rest = syntax.split_once(NAME).filter(|(_, rest)| !rest.contains(NAME))?.1;
    let list = rest.trim_start_matches([' ', '=']).strip_prefix('[')?;
    Some(types::items(list.split_once(']')?.0).len())
}

impl Verifier<'_, '_> {
    /// The first fault in `block`, which is the only one in a region of `op`.
    pub(super) fn misplaced_content(&self, op: Op, block: Block) -> Option<(Op, String)> {
        let (body, name) = (self.body, self.body.shape(op).name());
        let mut inner = body.ops(block).filter(|&it| !body.shape(it).has(Traits::TERMINATOR));
        let is_core = |op| body.role(op) != Role::Other;
        match name {
            "vector.mask" => Some((inner.nth(1)?, format!("`{name}` masks only one op"))),
            "scf.forall.in_parallel" => {
                let found = inner.find(|&op| is_core(op))?;
                Some((found, format!("`{name}` holds only ops that combine results")))
            }
            "memref.generic_atomic_rmw" | "llvm.mlir.global" | "llvm.mlir.alias" => {
                let effects = Effects::WRITE | Effects::ALLOCATE;
                let is_impure = |op| body.shape(op).parts().effects.intersects(effects);
                let found = inner.find(|&op| is_core(op) && is_impure(op))?;
                Some((found, format!("an op in `{name}` cannot have effects")))
            }
            "transform.structured.replace" => {
                let replacement = inner.next()?;
                let is_alone = inner.next().is_none() && body.operands(replacement).len() == 0;
                let message = format!("`{name}` holds one op, which has no operands");
                (!is_alone).then_some((replacement, message))
            }
            "linalg.generic" => {
                let loops = loop_count(body.shape(op).parts().syntax.as_str())? as i64;
                let dim = |op| literal::number(body.shape(op).attribute("dim")?.as_str());
                let is_beyond =
                    |&op: &Op| body.shape(op).name() == "linalg.index" && dim(op) >= Some(loops);
                Some((inner.find(is_beyond)?, format!("the `{name}` around it has {loops} loops")))
            }
            _ => None,
        }
    }

    /// Checks `op` against the `holder` of its region.
    pub(super) fn check_place(&mut self, op: Op, holder: Op) {
        let (name, outer) = (self.body.shape(op).name(), self.body.shape(holder).name());
        let is_core = || self.body.role(holder) != Role::Other;
        let wanted = match name {
            "linalg.index" | "linalg.yield" if is_core() => "an op of `linalg`",
            "tensor.parallel_insert_slice" if is_core() => "`scf.forall.in_parallel`",
            "func.func" | "llvm.func" | "memref.global" | "llvm.mlir.global" if is_core() => {
                "a module"
            }
            _ => return,
        };
        self.report(op, format!("`{name}` must stand in {wanted}, not in `{outer}`"));
    }

    /// A token comes only from an op, or from the entry of a region that is no function's.
    pub(super) fn check_tokens(&mut self, holder: Op, region: Region) {
        let body = self.body;
        let skipped = usize::from(body.shape(holder).name() != "func.func");
        for block in body.blocks(region).skip(skipped) {
            if body.arguments(block).iter().any(|&value| body.ty(value) == self.token) {
                self.report(holder, "a token cannot be an argument of this block".to_owned());
            }
        }
    }

    /// Checks that the chips for which the `gpu.module` is compiled have its ops.
    pub(super) fn check_chips(&mut self, module: Op, dialects: &Dialects) {
        let body = self.body;
        let syntax = body.shape(module).parts().syntax.as_str();
        let targets = syntax.split("#nvvm.target<").skip(1).filter_map(|it| it.split('>').next());
        let chip = |target: &'static str| target.split_once("chip")?.1.split('"').nth(1);
        let chips: Vec<_> =
            targets.filter(|it| !it.contains("verifyTarget")).filter_map(chip).collect();
        let Some(&region) = body.regions(module).first().filter(|_| !chips.is_empty()) else {
            return;
        };
        for op in Walk::ops(region).iter(body) {
            let name = body.shape(op).name();
            let definition = dialects.get(name).and_then(|entry| entry.definition.as_deref());
            let lacks =
                |chip: &&&str| definition.and_then(|it| rules::runs_on(it, chip)) == Some(false);
            if let Some(chip) = chips.iter().find(lacks) {
                self.report(op, format!("`{chip}` does not have `{name}`"));
            }
        }
    }
}

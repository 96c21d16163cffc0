//! MLIR's own rules, beyond those of every format:
//!
//! - A module defines a symbol once, and a symbol that a known op calls or loads exists.
//! - A call, a return and a function's arguments fit the function's type.
//! - A yield fits the results of the op that holds it, and a region the op that it belongs to.
//!
//! The [rules](super::rules) of single ops are checked while they are read.

mod affine;
pub(super) mod closures;
mod contents;
mod regions;

use super::dialects::{Dialects, Entry, OpFlags};
use super::parser::attributes::DECLARED;
use super::parser::items::Declaration;
use super::symbols::{certain_symbol, function_type, parameters};
use super::{kinds, types};
use crate::ir::{Body, Const, Name, Op, Role, Slot, Table, Traits, Type, Value, ValueDef};
use crate::source::{Anchor, Problem, UnitEnv};

pub(super) fn verify(
    body: &Body,
    env: &UnitEnv<'_>,
    dialects: &Dialects,
    problems: &mut Vec<Problem>,
) {
    self::closures::verify(body, problems);
    let mut verifier = Verifier { body, env, problems, token: types::named("token") };
    // Whether a region certainly sees the symbols of the unit's module.
    let mut sees_module = Table::new(body.all_regions().len(), true);
    let mut is_checked = vec![false; env.slots().len()];
    for region in body.all_regions() {
        let holder = body.parent_op(region);
        if let Some(op) = holder {
            let outer = body.block_of(op).and_then(|block| body.region_of(block));
            let entry =
                dialects.get(body.shape(op).name()).filter(|_| !kinds::is_inferred(body.shape(op)));
            sees_module[region] = outer.is_some_and(|outer| sees_module[outer])
                && entry.is_some_and(|entry| !entry.flags.contains(OpFlags::SYMBOL_TABLE));
            verifier.check_holder(op, region);
            verifier.check_tokens(op, region);
            if body.regions(op)[0] == region {
                verifier.check_regions(op, entry, dialects);
            }
        }
        for op in body.blocks(region).flat_map(|block| body.ops(block)) {
            match holder {
                Some(holder) => verifier.check_exit(op, holder),
                None => verifier.check_definition(op),
            }
            if body.shape(op).has(Traits::PICKY) {
                verifier.check_affine_operands(op);
            }
            if let Some(slot) = verifier.reference(op).filter(|_| sees_module[region]) {
                let is_new = !std::mem::replace(&mut is_checked[slot.index()], true);
                verifier.check_reference(op, slot, is_new);
            }
        }
    }
}

struct Verifier<'a, 'db> {
    body: &'a Body,
    env: &'a UnitEnv<'db>,
    problems: &'a mut Vec<Problem>,
    token: Type,
}

impl Verifier<'_, '_> {
    fn report(&mut self, op: Op, message: String) {
        self.problems.push(Problem::new(Anchor::Op(op), message));
    }

    fn check_regions(&mut self, op: Op, entry: Option<&Entry>, dialects: &Dialects) {
        let Some(definition) = entry.and_then(|entry| entry.definition.as_deref()) else { return };
        (0..self.body.regions(op).len()).for_each(|at| self.check_region(op, at, definition));
        if definition.name == "gpu.module" {
            self.check_chips(op, dialects);
        }
    }

    /// The symbol that is the first operand of `op`.
    #[inline]
    fn reference(&self, op: Op) -> Option<Slot> {
        match self.body.def(self.body.operands(op).next()?) {
            ValueDef::Const(&Const::Slot(slot)) if self.env.name(slot).stem().starts_with('@') => {
                Some(slot)
            }
            _ => None,
        }
    }

    fn check_definition(&mut self, op: Op) {
        let Some(name) = certain_symbol(self.body.shape(op)).map(|slot| self.env.name(slot)) else {
            return;
        };
        let is_repeated = || {
            let found = self.env.declarations::<Declaration>(name);
            let mut certain = found.filter(|found| found.definition_count(name) > 0);
            // A unit is listed once for each of its definitions, certain or not.
            certain.next().is_some_and(|first| {
                first.definition_count(name) > 1 || certain.any(|other| !std::ptr::eq(first, other))
            })
        };
        if self.env.definition_count(name) > 1 && is_repeated() {
            self.report(op, format!("`{name}` is defined more than once"));
        }
    }

    fn check_reference(&mut self, op: Op, slot: Slot, is_new: bool) {
        let (body, name) = (self.body, self.env.name(slot));
        // Whether such a callee must exist is up to C++.
        if body.shape(op).attribute(DECLARED).is_some() {
            return;
        }
        if is_new && self.env.definition_count(name) == 0 {
            let problem = Problem::new(Anchor::Op(op), format!("`{name}` is not defined"));
            return self.problems.push(problem.with_code("undefined-name"));
        }
        if body.shape(op).name() == "memref.get_global"
            && let Some(ty) =
                self.env.declaration::<Declaration>(name).and_then(|it| it.buffer(name))
        {
            self.compare(op, body.results(op), &[types::spelled(ty)], &format!("`{name}` is"));
        }
        if body.shape(op).name() == "func.constant"
            && let Some([inputs, results]) =
                self.env.declaration::<Declaration>(name).and_then(|found| found.signature(name))
        {
            let list =
                |list: &[Type]| Vec::from_iter(list.iter().copied().map(types::spelled)).join(", ");
            let ty = format!("({}) -> ({})", list(inputs), list(results));
            if ![inputs, results].iter().any(|list| list.contains(&Type::unknown())) {
                self.compare(op, body.results(op), &[&ty], &format!("`{name}` is"));
            }
        }
        if body.role(op) == Role::Call {
            self.check_call(op, name);
        }
    }

    fn check_call(&mut self, op: Op, name: Name) {
        let (body, shape) = (self.body, self.body.shape(op));
        if !matches!(shape.name(), "func.call" | "llvm.call") {
            return;
        }
        let callee = self.env.declaration::<Declaration>(name);
        let Some([inputs, results]) = callee.and_then(|found| found.signature(name)) else {
            return;
        };
        let parts = shape.parts();
        let is_plain = || {
            !["vararg", "var_callee_type", "[", "op_bundle"]
                .iter()
                .any(|it| parts.syntax.as_str().contains(it))
        };
        if parts.operands.get(1..) == Some(inputs) && parts.results == *results
            || (shape.name() == "llvm.call" && !is_plain())
        {
            return;
        }
        let spelled = |list: &[Type]| {
            Vec::from_iter(
                list.iter().copied().map(types::spelled).filter(|&ty| ty != "!llvm.void"),
            )
        };
        self.compare(op, body.operands(op).skip(1), &spelled(inputs), &format!("`{name}` takes"));
        self.compare(op, body.results(op), &spelled(results), &format!("`{name}` returns"));
    }

    fn check_holder(&mut self, op: Op, region: crate::ir::Region) {
        let shape = self.body.shape(op);
        // The custom form has no type apart from its arguments.
        if shape.parts().syntax.as_str().starts_with('"')
            && shape.attribute(DECLARED).is_none()
            && let Some((inputs, entry)) = parameters(shape).zip(self.body.entry(region))
        {
            self.compare(
                op,
                self.body.arguments(entry).iter().copied(),
                &inputs,
                "the function takes",
            );
        }
    }

    #[inline]
    fn check_exit(&mut self, op: Op, holder: Op) {
        let body = self.body;
        let skipped = match (body.role(op), body.role(holder)) {
            (Role::Return, Role::Function) => {
                if let Some(mut results) =
                    function_type(body.shape(holder)).and_then(types::results)
                {
                    results.retain(|&ty| ty != "!llvm.void");
                    self.compare(op, body.operands(op), &results, "the function returns");
                }
                return;
            }
            (Role::Yield, Role::If | Role::Choice | Role::For { .. }) => 0,
            (Role::Condition, Role::While) => 1,
            (Role::Other | Role::Function, _) => return self.check_place(op, holder),
            _ => return,
        };
        let results: Vec<_> =
            body.results(holder).map(|value| types::spelled(body.ty(value))).collect();
        let subject = format!("`{}` returns", body.shape(holder).name());
        let place = if body.shape(op).parts().syntax.as_str().is_empty() { holder } else { op };
        self.compare(place, body.operands(op).skip(skipped), &results, &subject);
    }

    fn compare(
        &mut self,
        op: Op,
        values: impl Iterator<Item = Value>,
        wanted: &[&str],
        subject: &str,
    ) {
        let found: Vec<_> = values.map(|value| types::spelled(self.body.ty(value))).collect();
        let fits = found.len() == wanted.len()
            && found
                .iter()
                .zip(wanted)
                .all(|(a, b)| types::may_be_equal(types::named(a), types::named(b)));
        if !fits {
            let [found, wanted] =
                [&found[..], wanted].map(|list| self.env.render(&list.join(", ").as_str().into()));
            self.report(op, format!("{subject} `({wanted})`, but this has `({found})`"));
        }
    }
}

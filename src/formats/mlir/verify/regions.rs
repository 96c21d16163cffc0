//! The rules for the regions of known ops: their blocks, their arguments, and what ends them.

use super::Verifier;
use crate::formats::mlir::dialects::definition::{Definition, Trait};
use crate::formats::mlir::types::{self, Structure, structure};
use crate::ir::{Op, Region, Traits, Type, Value};

/// What an op passes to one of its regions, and what it expects back, as far as that is fixed.
#[derive(Default)]
struct Exchange {
    arguments: Option<Vec<Type>>,
    yielded: Option<Vec<Type>>,
}

/// The element type of a shaped type, and any other builtin type itself.
fn element(ty: Type) -> Type {
    match structure(ty) {
        Structure::Shaped(shaped) => shaped.element,
        Structure::Dialect(_) => Type::unknown(),
        _ => ty,
    }
}

impl Verifier<'_, '_> {
    pub(super) fn check_region(&mut self, op: Op, region: Region, definition: &Definition) {
        let (body, name) = (self.body, &definition.name);
        let Some(entry) = body.entry(region) else { return };
        if body.has_many_blocks(region) {
            if definition.has(Trait::SingleBlock) {
                self.report(op, format!("a region of `{name}` has at most one block"));
            }
            return;
        }
        if definition.has(Trait::NoRegionArguments) && !body.arguments(entry).is_empty() {
            return self.report(op, format!("a region of `{name}` takes no arguments"));
        }
        let last = body.last_op(entry).filter(|&last| body.shape(last).has(Traits::TERMINATOR));
        if let Some((last, wanted)) = last.zip(definition.terminator.as_ref())
            && body.shape(last).name() != wanted
        {
            return self.report(last, format!("a region of `{name}` must end with `{wanted}`"));
        }
        let Exchange { arguments, yielded } = self.exchange(op, region, last);
        let spelled = |list: Vec<Type>| Vec::from_iter(list.into_iter().map(types::spelled));
        if let Some(wanted) = arguments {
            let subject = format!("the region of `{name}` takes");
            self.compare(op, body.arguments(entry).iter().copied(), &spelled(wanted), &subject);
        }
        if let Some((last, wanted)) = last.zip(yielded) {
            let place = if body.shape(last).parts().syntax.as_str().is_empty() { op } else { last };
            self.compare(
                place,
                body.operands(last),
                &spelled(wanted),
                &format!("`{name}` expects"),
            );
        }
    }

    fn exchange(&self, op: Op, region: Region, last: Option<Op>) -> Exchange {
        let body = self.body;
        let ty = |value: Value| body.ty(value);
        let operands = || {
            Vec::from_iter(
                body.operands(op)
                    .filter(|&it| body.as_const(it).is_none() || body.producer(it).is_some())
                    .map(ty),
            )
        };
        let results = || Vec::from_iter(body.results(op).map(ty));
        let position = body.regions(op).binary_search(&region).unwrap_or(0);
        let index = types::named("index");
        let (arguments, yielded) = match (body.shape(op).name(), position) {
            ("affine.for", _) => (Some([vec![index], results()].concat()), Some(results())),
            ("affine.parallel" | "memref.alloca_scope", _) => (None, Some(results())),
            ("scf.for", _) => {
                (operands().first().map(|&counter| [vec![counter], results()].concat()), None)
            }
            ("scf.while", 0) => (Some(operands()), None),
            ("scf.while", _) => (Some(results()), Some(operands())),
            ("scf.reduce", _) => {
                operands().get(position).map(|&ty| (vec![ty; 2], vec![ty])).unzip()
            }
            ("memref.generic_atomic_rmw", _) => (Some(results()), Some(results())),
            ("tensor.generate" | "tensor.pad", _) => {
                let result = results().first().copied().and_then(types::shaped);
                let rank = result.and_then(|shaped| Some(shaped.dimensions.as_ref()?.len()));
                (rank.map(|rank| vec![index; rank]), result.map(|shaped| vec![shaped.element]))
            }
            (name @ ("linalg.generic" | "linalg.reduce" | "linalg.map"), _) => {
                let elements = Vec::from_iter(operands().into_iter().map(element));
                // The outputs come last. Of buffers, only the yield tells how many they are.
                let count = match body.results(op).len() {
                    0 => last.map_or(0, |last| body.operands(last).len()),
                    count => count,
                };
                let outputs = elements[elements.len().saturating_sub(count)..].to_vec();
                // Before MLIR 22, `linalg.map` had no argument for its output.
                (Some(elements).filter(|_| name != "linalg.map"), Some(outputs))
            }
            _ => (None, None),
        };
        Exchange { arguments, yielded }
    }
}

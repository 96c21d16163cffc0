//! The rules for the regions of known ops: their blocks, their arguments, and what ends them.

use super::Verifier;
use crate::formats::mlir::dialects::definition::{Definition, Trait};
use crate::formats::mlir::kinds::is_generic;
use crate::formats::mlir::rules;
use crate::formats::mlir::types::{self, Container, Structure, structure};
use crate::ir::{Op, Traits, Type, Value};

/// What an op passes to one of its regions, and what it expects back, as far as that is fixed.
#[derive(Default)]
struct Exchange {
    arguments: Option<Vec<Type>>,
    yielded: Option<Vec<Type>>,
}

/// The element type of a tensor or memref, and any other builtin type itself.
fn element(ty: Type) -> Type {
    match structure(ty) {
        Structure::Shaped(shaped) if shaped.container != Container::Vector => shaped.element,
        Structure::Dialect(_) => Type::unknown(),
        _ => ty,
    }
}

/// No constraint tells more blocks than these apart.
const BLOCKS_COUNTED: usize = 16;

/// The op that C++ demands at the end of the region at `position` of the op called `name`.
fn terminator(name: &str, position: usize) -> Option<&'static str> {
    match (name, position) {
        ("scf.while", 0) => Some("scf.condition"),
        ("scf.while", _) => Some("scf.yield"),
        ("scf.reduce", _) => Some("scf.reduce.return"),
        _ => None,
    }
}

impl Verifier<'_, '_> {
    /// Checks the region at `position` of `op`.
    pub(super) fn check_region(&mut self, op: Op, position: usize, definition: &Definition) {
        let (body, name) = (self.body, &definition.name);
        let region = body.regions(op)[position];
        let field = definition.regions.get(position).or(definition.regions.last());
        let blocks = body.blocks(region).take(BLOCKS_COUNTED).count();
        let predicate = field.map(|field| &field.constraint.predicate);
        // A custom form may leave its only block empty, or all of a region out.
        let is_certain = blocks > 1 || is_generic(body, op);
        if let Some(predicate) = predicate.filter(|_| is_certain)
            && rules::admits_block_count(predicate, blocks) == Some(false)
        {
            return self.report(op, format!("a region of `{name}` must be {predicate}"));
        }
        let Some(entry) = body.entry(region) else {
            if matches!(&**name, "scf.if" | "affine.if") && body.results(op).len() > 0 {
                self.report(op, format!("with results, `{name}` needs an `else`"));
            }
            return;
        };
        if body.has_many_blocks(region) {
            if definition.has(Trait::SingleBlock) {
                self.report(op, format!("a region of `{name}` has at most one block"));
            }
            return;
        }
        if let Some((place, message)) = self.misplaced_content(op, entry) {
            return self.report(place, message);
        }
        if definition.has(Trait::NoRegionArguments) && !body.arguments(entry).is_empty() {
            return self.report(op, format!("a region of `{name}` takes no arguments"));
        }
        let last = body.last_op(entry).filter(|&last| body.shape(last).has(Traits::TERMINATOR));
        let wanted = definition.terminator.as_deref().or_else(|| terminator(name, position));
        if let Some((last, wanted)) = last.zip(wanted)
            && body.shape(last).name() != wanted
        {
            return self.report(last, format!("a region of `{name}` must end with `{wanted}`"));
        }
        let Exchange { arguments, yielded } = self.exchange(op, position, last);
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

    fn exchange(&self, op: Op, position: usize, last: Option<Op>) -> Exchange {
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
        let index = types::named("index");
        let (arguments, yielded) = match (body.shape(op).name(), position) {
            ("affine.for", _) => (Some([vec![index], results()].concat()), Some(results())),
            ("affine.parallel" | "scf.parallel" | "memref.alloca_scope", _) => {
                (None, Some(results()))
            }
            ("scf.if" | "affine.if" | "scf.execute_region" | "scf.index_switch", _) => {
                (Some(Vec::new()), None)
            }
            ("scf.forall", _) => {
                let count = body.region_arguments(body.regions(op)[0]).len();
                let counters = vec![index; count.saturating_sub(results().len())];
                (Some([counters, results()].concat()), None)
            }
            ("llvm.mlir.global", _) => {
                let own = body.shape(op).attribute("global_type");
                (None, own.map(|ty| vec![types::named(ty.as_str())]))
            }
            ("llvm.mlir.alias", _) => (Some(Vec::new()), None),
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

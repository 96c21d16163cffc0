//! LLVM IR as text.
pub(super) struct Llvm;
use crate::{dialect::*, ir::*, source::*};
impl Conventions for Llvm {
    fn constant(&self, _: Type, _: &Const, _: Shape) -> ConstantForm {
        ConstantForm::Operand
    }
    fn jump(&self, _: Shape) -> Option<Shape> {
        None
    }
    fn parallel_edges(&self) -> ParallelEdges {
        ParallelEdges::EqualArguments
    }
}
impl Format for Llvm {
    fn name(&self) -> &str {
        "llvm"
    }
    fn split(&self, _: &[u8], _: Atom) -> Split {
        todo!()
    }
    fn declare(&self, _: UnitText<'_>) -> Extra {
        todo!()
    }
    fn parse(&self, _: UnitText<'_>, _: &Env<'_>) -> Parsed {
        todo!()
    }
    fn print(&self, _: &Body, _: &UnitEnv<'_>) -> Printed {
        todo!()
    }
}

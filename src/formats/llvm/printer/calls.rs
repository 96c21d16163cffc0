//! Keeping calls valid. LLVM forbids a few constants as a call's operands, and any phase may put one
//! there, so it is mended here, once for all of them.

use super::super::types::COMMON;
use super::Printer;
use crate::formats::llvm::linkage::{is_function, needs_located_calls};
use crate::ir::{Op, Traits, Value};

impl Printer<'_, '_> {
    /// Prints a `freeze` to stand in for each constant that `call` must not have.
    #[inline]
    pub(super) fn stand_in_for_constants(&mut self, call: Op) {
        let (body, shape) = (self.body, self.body.shape(call));
        if shape.parts().operands.contains(&COMMON.tile) {
            let tiles = body.operands(call).filter(|&value| body.ty(value) == COMMON.tile);
            tiles.for_each(|tile| self.stand_in(tile));
        }
        let is_signed = shape.has(Traits::FIXED_EFFECTS)
            && shape.parts().syntax.as_str().contains("\"ptrauth\"");
        if is_signed
            && let Some(callee) = body.callee(call)
            && is_function(self.slots[callee.index()], self.others())
        {
            self.stand_in(body.operand(call, 0));
        }
    }

    fn stand_in(&mut self, value: Value) {
        if self.body.as_const(value).is_none() {
            return;
        }
        let name = self.numbering.fresh_name();
        self.new_line("  ");
        self.out.push_str(&name);
        self.out.push_str(" = freeze ");
        self.text(self.body.ty(value).spelling());
        self.out.push_str(" ");
        self.value(self.body, value);
        self.stand_ins.push((value, name));
    }

    /// Gives `call`, which has no location, one on no line if it needs any. An indirect call does not,
    /// but may since have become direct.
    pub(super) fn locate_call(&mut self, call: Op) {
        let (Some(scope), Some(callee)) = (self.subprogram, self.body.callee(call)) else { return };
        let hints = &self.body.shape(call).parts().hints;
        if needs_located_calls(self.slots[callee.index()], self.others())
            && hints.iter().all(|hint| hint.name.as_str() != "!dbg")
        {
            self.out.push_str(", !dbg !DILocation(line: 0, scope: ");
            self.slot(scope);
            self.out.push_str(")");
        }
    }
}

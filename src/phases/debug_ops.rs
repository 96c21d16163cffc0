//! Keeping debug ops truthful when the values that they describe go away.

use crate::dialect::ConstantForm;
use crate::ir::{Const, Op};
use crate::phase::Rewriter;

/// Tells the debugger that the operand at `index` is gone, or removes `op` if its format cannot.
pub(super) fn forget_debug_operand(rewriter: &mut Rewriter<'_>, op: Op, index: usize) {
    let body = rewriter.body();
    let ty = body.ty(body.operand(op, index));
    if rewriter.conventions().constant(ty, &Const::Poison, body.shape(op)) == ConstantForm::Operand
    {
        let poison = rewriter.edit().constant(ty, Const::Poison);
        rewriter.edit().set_operand(op, index, poison);
    } else {
        rewriter.edit().remove_op(op);
    }
}

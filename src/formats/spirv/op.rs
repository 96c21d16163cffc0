//! The opcodes that give a module its structure.

pub(super) const UNDEF: u16 = 1;
pub(super) const NAME: u16 = 5;
pub(super) const MEMBER_NAME: u16 = 6;
pub(super) const LINE: u16 = 8;
pub(super) const EXT_INST_IMPORT: u16 = 11;
pub(super) const EXT_INST: u16 = 12;
pub(super) const MEMORY_MODEL: u16 = 14;
pub(super) const ENTRY_POINT: u16 = 15;
pub(super) const CAPABILITY: u16 = 17;
pub(super) const TYPE_VOID: u16 = 19;
pub(super) const TYPE_BOOL: u16 = 20;
pub(super) const TYPE_INT: u16 = 21;
pub(super) const TYPE_FLOAT: u16 = 22;
pub(super) const TYPE_POINTER: u16 = 32;
pub(super) const CONSTANT_TRUE: u16 = 41;
pub(super) const CONSTANT_FALSE: u16 = 42;
pub(super) const CONSTANT: u16 = 43;
pub(super) const CONSTANT_NULL: u16 = 46;
pub(super) const SPEC_CONSTANT_OP: u16 = 52;
pub(super) const FUNCTION: u16 = 54;
pub(super) const FUNCTION_PARAMETER: u16 = 55;
pub(super) const FUNCTION_END: u16 = 56;
pub(super) const FUNCTION_CALL: u16 = 57;
pub(super) const LOAD: u16 = 61;
pub(super) const STORE: u16 = 62;
pub(super) const DECORATE: u16 = 71;
pub(super) const MEMBER_DECORATE: u16 = 72;
pub(super) const GROUP_DECORATE: u16 = 74;
pub(super) const PHI: u16 = 245;
pub(super) const LOOP_MERGE: u16 = 246;
pub(super) const SELECTION_MERGE: u16 = 247;
pub(super) const LABEL: u16 = 248;
pub(super) const BRANCH: u16 = 249;
pub(super) const BRANCH_CONDITIONAL: u16 = 250;
pub(super) const SWITCH: u16 = 251;
pub(super) const KILL: u16 = 252;
pub(super) const RETURN: u16 = 253;
pub(super) const RETURN_VALUE: u16 = 254;
pub(super) const UNREACHABLE: u16 = 255;
pub(super) const NO_LINE: u16 = 317;
pub(super) const DECORATE_ID: u16 = 332;
pub(super) const TERMINATE_INVOCATION: u16 = 4416;
pub(super) const TYPE_UNTYPED_POINTER_KHR: u16 = 4417;
pub(super) const EXT_INST_WITH_FORWARD_REFS_KHR: u16 = 4433;
pub(super) const IGNORE_INTERSECTION_KHR: u16 = 4448;
pub(super) const TERMINATE_RAY_KHR: u16 = 4449;
pub(super) const ABORT_KHR: u16 = 5121;
pub(super) const EMIT_MESH_TASKS_EXT: u16 = 5294;
pub(super) const DECORATE_STRING: u16 = 5632;

/// Whether the instruction ends its block.
#[inline]
pub(super) fn is_terminator(opcode: u16) -> bool {
    matches!(
        opcode,
        BRANCH | BRANCH_CONDITIONAL | SWITCH | KILL | RETURN | RETURN_VALUE | UNREACHABLE
    ) || matches!(opcode, TERMINATE_INVOCATION | IGNORE_INTERSECTION_KHR | TERMINATE_RAY_KHR)
        || matches!(opcode, ABORT_KHR | EMIT_MESH_TASKS_EXT)
}

/// Whether the instruction only gives a source position to those that follow.
#[inline]
pub(super) fn is_line(opcode: u16) -> bool {
    matches!(opcode, LINE | NO_LINE)
}

/// Whether the instruction names or decorates its first operand, and so goes when that goes.
pub(super) fn describes_target(opcode: u16) -> bool {
    matches!(
        opcode,
        NAME | MEMBER_NAME | DECORATE | MEMBER_DECORATE | DECORATE_ID | DECORATE_STRING
    )
}

/// At most how many leading operands the instruction only names or decorates.
pub(super) fn described_operands(opcode: u16) -> usize {
    if opcode == GROUP_DECORATE { usize::MAX } else { describes_target(opcode).into() }
}

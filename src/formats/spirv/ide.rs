//! What an editor needs to know of SPIR-V assembly.

use crate::formats::lexer::Notation;
use crate::formats::syntax::{Namespace, OldName, Syntax, words};
use crate::source::UnitKind;

pub(crate) struct SpirvSyntax;

impl Syntax for SpirvSyntax {
    fn notation(&self) -> Notation {
        Notation::Spirv
    }

    fn is_sigil(&self, byte: u8) -> bool {
        byte == b'%'
    }

    fn namespace(&self) -> Namespace {
        Namespace::Module
    }

    fn spell(&self, _: &OldName, typed: &str) -> Option<String> {
        let is_id = typed.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_id.then(|| typed.to_owned())
    }

    fn kind_defined(&self, text: &[u8]) -> Option<UnitKind> {
        let opcode = &text[words(self, text).nth(1)?.range()];
        let kinds = [
            ("OpType", UnitKind::Type),
            ("OpVariable", UnitKind::Variable),
            ("OpConstant", UnitKind::Variable),
        ];
        kinds.iter().find(|(start, _)| opcode.starts_with(start.as_bytes())).map(|&(_, kind)| kind)
    }

    fn expects_label(&self, line: &str) -> bool {
        matches!(
            line.split_whitespace().collect::<Vec<_>>()[..],
            ["OpBranch" | "OpSelectionMerge" | "OpLoopMerge"]
                | ["OpLoopMerge", _]
                | ["OpBranchConditional" | "OpSwitch", _, ..]
        )
    }

    fn is_phi(&self, line: &str) -> bool {
        line.split_whitespace().nth(2) == Some("OpPhi")
    }
}

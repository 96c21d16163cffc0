//! Reading the text of a unit into a body.

pub(super) mod attributes;
pub(super) mod checks;
pub(super) mod custom;
pub(super) mod declared;
pub(super) mod draft;
pub(super) mod generic;
pub(super) mod inferred;
pub(super) mod items;
pub(super) mod lines;
pub(super) mod locals;
pub(super) mod meaning;
mod numbers;
pub(super) mod operands;
pub(super) mod ops;
pub(super) mod patch;
pub(super) mod reader;
pub(super) mod reuse;
pub(super) mod scopes;
pub(super) mod stated;
pub(super) mod text;

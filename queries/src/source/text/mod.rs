//! A file's text: splitting it into units, editing it, and where each unit stands.

pub(super) mod edit;
mod entry;
pub(super) mod layout;
pub(super) mod split;
mod unlike;

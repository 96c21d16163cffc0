//! One IR for every format: ops, blocks with arguments, and nested regions.
//!
//! A [`Body`] holds the meaning of one unit and nothing else. Positions and local names live beside
//! it, found through each entity's [`Origin`]; module-wide names and numbers are replaced by
//! [`Slot`]s. So an edit that changes no meaning leaves the body equal.
//!
//! [`Atom`]s, [`Type`]s and [`Shape`]s are interned for the life of the process. Their addresses
//! depend on history, so nothing may be ordered by them.

mod atom;
mod body;
mod builder;
mod clone;
mod compact;
mod constant;
mod cursor;
mod dot;
mod edit;
mod effects;
mod entities;
mod imports;
mod int;
mod intern;
mod name;
mod nesting;
mod region;
mod relink;
mod role;
mod shape;
mod spec;
mod structured;
mod symbols;
mod template;
mod types;
mod uses;
mod walk;

pub use atom::Atom;
pub use body::{Body, ValueDef};
pub use builder::{Builder, OpBuilder};
pub use clone::Mapping;
pub use constant::Const;
pub use cursor::At;
pub use effects::Effects;
pub use entities::{Block, Edge, Entity, Op, Origin, Region, Slot, Table, Value};
pub use imports::{Importer, Imports, InlinedCall, InlinedOp};
pub use int::Int;
pub use name::Name;
pub use relink::Relinker;
pub use role::{CastOp, FloatOp, IntOp, Predicate, Role};
pub use shape::{Attribute, Shape, ShapeBuilder};
pub use spec::{FoldInput, Folded, OpKind, OpSpec, Traits};
pub use structured::Handover;
pub use template::{Hole, Piece, Template};
pub use types::{FloatKind, Type, TypeKind};
pub use uses::{Incoming, Uses};
pub use walk::Walk;

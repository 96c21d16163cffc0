//! What a body takes over from other units: names for its slots, and the locations of inlined ops.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::{Body, Name, Origin, Slot};

/// Origins from here on stand for ops of other units. No file is large enough to reach it.
const FIRST_IMPORTED: usize = 1 << 31;

/// A call that was replaced by its callee's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlinedCall {
    /// The function that was called.
    pub callee: Name,
    /// The origin of the call, which may itself have been inlined by an earlier one.
    pub origin: Option<Origin>,
}

/// Where an inlined op stems from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InlinedOp {
    /// Its debug location in the function where it was written; empty if it had none.
    pub location: Arc<str>,
    /// Its origin there, if that function is a built unit. Text has debug locations for the purpose.
    pub origin: Option<Origin>,
    /// The position in [`Imports::calls`] of the call of that function.
    pub call: usize,
}

/// The names and locations that a body owns, since its unit's source does not have them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Imports {
    names: Vec<Name>,
    calls: Vec<InlinedCall>,
    ops: Vec<InlinedOp>,
}

static NONE: Imports = Imports { names: Vec::new(), calls: Vec::new(), ops: Vec::new() };

impl Imports {
    /// The names in the slots that follow the unit's own.
    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The calls that were inlined. Each comes after the one that brought it in.
    pub fn calls(&self) -> &[InlinedCall] {
        &self.calls
    }

    /// Where the op with this origin stems from, if it was inlined.
    #[inline]
    pub fn op(&self, origin: Option<Origin>) -> Option<&InlinedOp> {
        self.ops.get(origin?.index().checked_sub(FIRST_IMPORTED)?)
    }

    /// The calls through which the op with this origin came here, the innermost first.
    pub fn history(&self, origin: Option<Origin>) -> impl Iterator<Item = &InlinedCall> {
        let call_of = |origin| self.op(origin).map(|op| &self.calls[op.call]);
        std::iter::successors(call_of(origin), move |call| call_of(call.origin))
    }
}

impl Body {
    /// What the body has taken over from other units.
    #[inline]
    pub fn imports(&self) -> &Imports {
        self.imports.as_deref().unwrap_or(&NONE)
    }
}

/// Adds to the [`Imports`] of a body.
#[derive(Debug)]
pub struct Importer {
    imports: Imports,
    slots: FxHashMap<Name, Slot>,
    slot_count: usize,
    origins: FxHashMap<InlinedOp, Origin>,
}

impl Importer {
    /// An importer for `body`, whose unit has the slots `own`.
    pub fn new(body: &Body, own: &[Name]) -> Self {
        let imports = body.imports().clone();
        let names = own.iter().chain(&imports.names).enumerate();
        Self {
            slots: names.map(|(index, &name)| (name, Slot::new(index))).collect(),
            slot_count: own.len() + imports.names.len(),
            imports,
            origins: FxHashMap::default(),
        }
    }

    /// The slot for `name`, which is added if the body has none.
    pub fn slot(&mut self, name: Name) -> Slot {
        *self.slots.entry(name).or_insert_with(|| {
            self.imports.names.push(name);
            self.slot_count += 1;
            Slot::new(self.slot_count - 1)
        })
    }

    /// The name in `slot`, where the unit has the slots `own`.
    #[doc(hidden)]
    pub fn name(&self, slot: Slot, own: &[Name]) -> Name {
        own.get(slot.index())
            .copied()
            .unwrap_or_else(|| self.imports.names[slot.index() - own.len()])
    }

    /// Notes that the call with this origin is inlined, and gives its position.
    pub fn call(&mut self, callee: Name, origin: Option<Origin>) -> usize {
        self.imports.calls.push(InlinedCall { callee, origin });
        self.imports.calls.len() - 1
    }

    /// The origin for an op at `location`, and with this `origin`, in the callee of the call at the position `call`.
    pub fn origin(&mut self, location: Arc<str>, origin: Option<Origin>, call: usize) -> Origin {
        *self.origins.entry(InlinedOp { location, origin, call }).or_insert_with_key(|op| {
            self.imports.ops.push(op.clone());
            Origin::new(FIRST_IMPORTED + self.imports.ops.len() - 1)
        })
    }

    /// Hands all that was added to `body`.
    pub fn finish(self, body: &mut Body) {
        if self.imports != *body.imports() {
            body.imports = Some(Arc::new(self.imports));
        }
    }
}

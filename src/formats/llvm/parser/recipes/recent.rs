//! Finding again, at little cost, what a function has just used. It uses few numbers and names many times.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::ir::{Slot, Type, Value};
use crate::source::Span;

const INTS: usize = 64;
const SLOTS: usize = 32;

/// Each number or name has one place, which it takes from any other.
#[derive(Default)]
pub(in super::super) struct Recent {
    ints: Option<Box<[Option<Int>; INTS]>>,
    /// Where a name stands, and its slot. An empty span is no name's.
    slots: Option<Box<[(Span, u32); SLOTS]>>,
}

type Int = (u32, Type, Value);

#[inline(always)]
fn place_of_int(number: u32, ty: Type) -> usize {
    (FxBuildHasher.hash_one(ty) as usize).wrapping_add(number as usize) % INTS
}

#[inline(always)]
fn place_of_name(name: &[u8]) -> usize {
    let &[before, last] = name.last_chunk().unwrap_or(&[0; 2]);
    (name.len() + 3 * usize::from(before) + 9 * usize::from(last)) % SLOTS
}

impl Recent {
    #[inline(always)]
    pub(super) fn int(&self, number: u32, ty: Type) -> Option<Value> {
        let (own_number, own_type, value) = self.ints.as_ref()?[place_of_int(number, ty)]?;
        (own_number == number && own_type == ty).then_some(value)
    }

    pub(super) fn add_int(&mut self, number: u32, ty: Type, value: Value) {
        let ints = self.ints.get_or_insert_with(|| Box::new([None; INTS]));
        ints[place_of_int(number, ty)] = Some((number, ty, value));
    }

    /// The slot of the name that stands at `span` of `text`.
    #[inline(always)]
    pub(super) fn slot(&self, text: &[u8], span: Span) -> Option<Slot> {
        let name = &text[span.range()];
        let (earlier, slot) = self.slots.as_ref()?[place_of_name(name)];
        (text[earlier.range()] == *name).then_some(Slot::from_u32(slot))
    }

    pub(super) fn add_slot(&mut self, text: &[u8], span: Span, slot: Slot) {
        let slots = self.slots.get_or_insert_default();
        slots[place_of_name(&text[span.range()])] = (span, slot.as_u32());
    }
}

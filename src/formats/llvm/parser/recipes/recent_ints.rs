//! Finding the value of a small integer without hashing a constant.

use crate::ir::{Type, Value};

/// The values of some integers that the unit has used lately.
#[derive(Default)]
pub(in super::super) struct RecentInts(Vec<Option<(u32, Type, Value)>>);

impl RecentInts {
    const PLACES: usize = 64;

    #[inline(always)]
    fn place(number: u32, ty: Type) -> usize {
        // Zero and one come in each width, and so need a place for each.
        (number as usize + ty.int_width().unwrap_or_default() as usize * 5 / 8) % Self::PLACES
    }

    #[inline(always)]
    pub(super) fn get(&self, number: u32, ty: Type) -> Option<Value> {
        let (own_number, own_type, value) = (*self.0.get(Self::place(number, ty))?)?;
        (own_number == number && own_type == ty).then_some(value)
    }

    pub(super) fn set(&mut self, number: u32, ty: Type, value: Value) {
        self.0.resize(Self::PLACES, None);
        self.0[Self::place(number, ty)] = Some((number, ty, value));
    }
}

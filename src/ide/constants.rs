//! The constants that the lattice knows, as text.

use super::site::Site;
use crate::dialect::convert_float;
use crate::ir::{Const, FloatKind, Int, Role, Value};
use crate::source::{Db, File, Span, UnitEnv};

/// A longer constant would crowd out the line that it stands in.
const MAX_HINT_BYTES: usize = 40;

/// A constant to show after the name of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hint {
    /// The end of the name.
    pub offset: usize,
    /// The constant.
    pub constant: String,
}

/// The values defined within `span` that are constant although their text does not say so, in order.
pub fn hints(db: &dyn Db, file: File, span: Span) -> Vec<Hint> {
    let mut hints = Vec::new();
    for site in Site::within(db, file, span).filter(|site| site.body.all_blocks().len() > 1) {
        for (value, _) in site.unit.version(db).constants(db).iter() {
            let name = site.absolute(site.value_span(value));
            let producer = site.body.producer(value);
            let is_plain = producer.is_some_and(|op| {
                site.body.role(op) == Role::Constant || site.body.results(op).len() > 1
            });
            if !is_plain && !name.is_empty() && (span.start..=span.end).contains(&name.end) {
                let constant = site.constant(value).filter(|text| text.len() <= MAX_HINT_BYTES);
                hints.extend(constant.map(|constant| Hint { offset: name.end as usize, constant }));
            }
        }
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

impl Site<'_> {
    /// The constant that `value` always has.
    pub(super) fn constant(self, value: Value) -> Option<String> {
        let env = UnitEnv::new(self.db, self.unit);
        Some(match self.unit.version(self.db).constants(self.db).get(value)? {
            Const::Int(int) if int.width() == 1 => (!int.is_zero()).to_string(),
            Const::Int(int) => int.to_string(),
            Const::Float(bits) => float(self.body.ty(value).float_kind()?, bits)?,
            Const::Zero => "zero".to_owned(),
            Const::Undef => "undef".to_owned(),
            Const::Poison => "poison".to_owned(),
            Const::Slot(slot) => env.name(*slot).to_string(),
            Const::Text(text) => env.render(text),
            _ => return None,
        })
    }
}

/// The shortest decimal that gives the number back, or else its bits.
fn float(kind: FloatKind, bits: &Int) -> Option<String> {
    let decimal = match kind.width() {
        ..=32 => convert_float(kind, FloatKind::Single, bits)
            .and_then(|bits| Some(format!("{:?}", f32::from_bits(bits.to_u128()? as u32)))),
        64 => Some(format!("{:?}", f64::from_bits(bits.to_u128()? as u64))),
        _ => None,
    };
    decimal.or_else(|| Some(format!("{:#X}", bits.to_u128()?)))
}

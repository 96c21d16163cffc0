//! LLVM's types, each with one spelling however the source spaced it.

use std::cell::RefCell;
use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{FloatKind, Template, Type, TypeKind};

/// Types, constants and metadata nest at most this deep.
pub(super) const MAX_NESTING: usize = 1000;

/// The types that are looked up by name, without hashing.
pub(super) struct Common {
    pub(super) void: Type,
    pub(super) pointer: Type,
    pub(super) label: Type,
    pub(super) metadata: Type,
    pub(super) token: Type,
    pub(super) tile: Type,
    pub(super) unknown: Type,
    ints: Vec<Type>,
    others: Vec<Type>,
}

pub(super) static COMMON: LazyLock<Common> = LazyLock::new(|| {
    use FloatKind::{BFloat, Double, DoubleDouble, Extended, Half, Quad, Single};
    let floats = [
        (Double, "double"),
        (Single, "float"),
        (Half, "half"),
        (BFloat, "bfloat"),
        (Extended, "x86_fp80"),
        (Quad, "fp128"),
        (DoubleDouble, "ppc_fp128"),
    ];
    let floats = floats.map(|(kind, name)| Type::new(TypeKind::Float(kind), name));
    let machine @ [tile, _] = ["x86_amx", "x86_mmx"].map(|name| Type::new(TypeKind::Other, name));
    Common {
        void: Type::new(TypeKind::Void, "void"),
        pointer: Type::new(TypeKind::Pointer(0), "ptr"),
        label: Type::new(TypeKind::Other, "label"),
        metadata: Type::new(TypeKind::Other, "metadata"),
        token: Type::new(TypeKind::Token, "token"),
        tile,
        unknown: Type::unknown(),
        ints: (0..=128).map(Type::int).collect(),
        others: floats.into_iter().chain(machine).collect(),
    }
});

impl Common {
    #[inline]
    pub(super) fn int(&self, width: u32) -> Type {
        self.ints.get(width as usize).copied().unwrap_or_else(|| Type::int(width))
    }

    pub(super) fn float(&self, format: FloatKind) -> Type {
        let found = self.others.iter().find(|ty| ty.float_kind() == Some(format));
        found.copied().unwrap_or_else(Type::unknown)
    }

    /// The type that is spelled by the one word `word`.
    #[inline]
    pub(super) fn named(&self, word: &str) -> Option<Type> {
        match word.as_bytes() {
            b"ptr" => Some(self.pointer),
            [b'i', digits @ ..] => super::lexer::number(digits)
                .filter(|width| (1..=MAX_WIDTH).contains(width))
                .map(|width| self.int(width)),
            [b'b', digits @ ..] if let Some(width) = super::lexer::number(digits) => {
                (1..=MAX_WIDTH).contains(&width).then(|| byte(width))
            }
            b"label" => Some(self.label),
            b"void" => Some(self.void),
            b"metadata" => Some(self.metadata),
            b"token" => Some(self.token),
            _ => self.others.iter().copied().find(|ty| ty.spelling().as_str() == word),
        }
    }
}

/// Raw memory, which unlike an integer may hold a pointer. Phases know nothing of its values.
fn byte(width: u32) -> Type {
    Type::new(TypeKind::Other, format!("b{width}").as_str())
}

/// The number of bits, if `ty` is a byte type such as `b8`.
pub(super) fn byte_width(ty: Type) -> Option<u32> {
    super::lexer::number(ty.spelling().as_str().strip_prefix('b')?.as_bytes())
}

/// LLVM's own limit on the width of an integer.
pub(super) const MAX_WIDTH: u32 = 1 << 23;

thread_local! {
    /// Saves spelling a type out each time that it is read.
    static COMPOSED: RefCell<FxHashMap<TypeKind, Type>> = RefCell::default();
}

/// The type of this structure. Pointers are opaque.
pub(super) fn compose(kind: TypeKind) -> Type {
    COMPOSED.with_borrow_mut(|known| {
        *known.entry(kind).or_insert_with_key(|kind| Type::new(kind.clone(), spell(kind)))
    })
}

/// An address space, as the text gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AddressSpace {
    Number(u32),
    /// A name, for which the [data layout](super::declaration::data_layout) has the number.
    Named(&'static str),
}

/// The space in the kind of a pointer whose spelling has a name. Real ones have only 24 bits.
const NAMED_SPACE: u32 = u32::MAX;

impl AddressSpace {
    pub(super) const DEFAULT: Self = Self::Number(0);

    /// `None` unless `ty` is a pointer.
    pub(super) fn of(ty: Type) -> Option<Self> {
        match *ty.kind() {
            TypeKind::Pointer(NAMED_SPACE) => {
                ty.spelling().as_str().rsplit('"').nth(1).map(Self::Named)
            }
            TypeKind::Pointer(number) => Some(Self::Number(number)),
            _ => None,
        }
    }

    fn pointer_spelled(self, spelling: &str) -> Type {
        let number = if let Self::Number(number) = self { number } else { NAMED_SPACE };
        Type::new(TypeKind::Pointer(number), spelling)
    }
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(0) => Ok(()),
            Self::Number(number) => write!(f, " addrspace({number})"),
            Self::Named(name) => write!(f, " addrspace(\"{name}\")"),
        }
    }
}

pub(super) fn pointer(space: AddressSpace) -> Type {
    match space {
        AddressSpace::DEFAULT => COMMON.pointer,
        AddressSpace::Number(number) => compose(TypeKind::Pointer(number)),
        AddressSpace::Named(_) => space.pointer_spelled(&format!("ptr{space}")),
    }
}

/// A pointer as it was written before LLVM 15. It keeps its spelling, so that old files stay old.
pub(super) fn typed_pointer(pointee: Type, space: AddressSpace) -> Type {
    space.pointer_spelled(&format!("{}{space}*", pointee.spelling().as_str()))
}

/// Whether `ty` holds a pointer into a named address space.
pub(super) fn has_named_space(ty: Type) -> bool {
    ty.spelling().as_str().contains("addrspace(\"")
}

pub(super) fn is_typed_pointer(ty: Type) -> bool {
    ty.scalar().spelling().as_str().ends_with('*')
}

/// `element`, or a vector of it if `like` is a vector.
pub(super) fn shaped_like(like: Type, element: Type) -> Type {
    match *like.kind() {
        TypeKind::Vector { length, scalable, .. } => {
            compose(TypeKind::Vector { length, scalable, element })
        }
        _ => element,
    }
}

fn spell(kind: &TypeKind) -> Template {
    let text = |ty: &Type| ty.spelling().as_str();
    let list = |types: &[Type]| types.iter().map(text).collect::<Vec<_>>().join(", ");
    let spelling = match kind {
        TypeKind::Named(slot) => return Template::slot(*slot),
        TypeKind::Pointer(number) => format!("ptr{}", AddressSpace::Number(*number)),
        TypeKind::Array { length, element } => format!("[{length} x {}]", text(element)),
        TypeKind::Vector { length, scalable, element } => {
            format!("<{}{length} x {}>", if *scalable { "vscale x " } else { "" }, text(element))
        }
        TypeKind::Struct { fields, packed } => {
            let braced =
                if fields.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", list(fields)) };
            if *packed { format!("<{braced}>") } else { braced }
        }
        TypeKind::Function { parameters, results, variadic } => {
            let dots = match (variadic, parameters.is_empty()) {
                (false, _) => "",
                (true, true) => "...",
                (true, false) => ", ...",
            };
            format!("{} ({}{dots})", results.first().map_or("void", text), list(parameters))
        }
        _ => "?".to_owned(),
    };
    Template::new(&spelling)
}

pub(super) fn is_pointer(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Pointer(_))
}

/// Whether rules must let `ty` pass: it is a name, which may stand for anything, or a byte type.
pub(super) fn is_unknown(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Named(_) => true,
        TypeKind::Other => byte_width(ty).is_some(),
        _ => false,
    }
}

/// The length of a vector, and whether it is scalable.
pub(super) fn lanes(ty: Type) -> Option<(u64, bool)> {
    match ty.kind() {
        TypeKind::Vector { length, scalable, .. } => Some((*length, *scalable)),
        _ => None,
    }
}

/// The bits of a number, or of each in a vector; otherwise 0.
pub(super) fn scalar_width(ty: Type) -> u32 {
    ty.scalar().int_width().or(ty.scalar().float_kind().map(FloatKind::width)).unwrap_or(0)
}

/// Whether `ty` may consist of floating-point numbers of one type, as fast-math flags need.
pub(super) fn is_float_like(mut ty: Type) -> bool {
    loop {
        ty = match ty.kind() {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => *element,
            TypeKind::Struct { fields, .. } => match fields.split_first() {
                Some((first, rest)) if rest.iter().all(|field| field == first) => *first,
                _ => return false,
            },
            kind => return matches!(kind, TypeKind::Float(_) | TypeKind::Named(_)),
        };
    }
}

/// Whether an instruction can give a value of `ty`.
pub(super) fn is_value_type(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Void | TypeKind::Function { .. } => false,
        TypeKind::Other => ty != COMMON.label && ty != COMMON.metadata,
        _ => true,
    }
}

/// Whether memory can hold a value of `ty`, as far as that shows without looking through names.
pub(super) fn is_storable(ty: Type) -> bool {
    is_value_type(ty) && !matches!(ty.kind(), TypeKind::Token)
}

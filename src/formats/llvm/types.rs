//! LLVM's types, each with one spelling however the source spaced it.

use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{FloatKind, Template, Type, TypeKind};

/// The types that are looked up by name, without hashing.
pub(super) struct Common {
    pub(super) void: Type,
    pub(super) pointer: Type,
    pub(super) label: Type,
    pub(super) metadata: Type,
    pub(super) token: Type,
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
    let machine = ["x86_amx", "x86_mmx"].map(|name| Type::new(TypeKind::Other, name));
    Common {
        void: Type::new(TypeKind::Void, "void"),
        pointer: Type::new(TypeKind::Pointer(0), "ptr"),
        label: Type::new(TypeKind::Other, "label"),
        metadata: Type::new(TypeKind::Other, "metadata"),
        token: Type::new(TypeKind::Token, "token"),
        ints: (0..=128).map(Type::int).collect(),
        others: floats.into_iter().chain(machine).collect(),
    }
});

impl Common {
    #[inline]
    pub(super) fn int(&self, width: u32) -> Type {
        self.ints.get(width as usize).copied().unwrap_or_else(|| Type::int(width))
    }

    /// The type that is spelled by the one word `word`.
    #[inline]
    pub(super) fn named(&self, word: &str) -> Option<Type> {
        match word.as_bytes() {
            b"ptr" => Some(self.pointer),
            [b'i', digits @ ..] => super::lexer::number(digits)
                .filter(|width| (1..=MAX_WIDTH).contains(width))
                .map(|width| self.int(width)),
            b"label" => Some(self.label),
            b"void" => Some(self.void),
            b"metadata" => Some(self.metadata),
            b"token" => Some(self.token),
            _ => self.others.iter().copied().find(|ty| ty.spelling().as_str() == word),
        }
    }
}

/// LLVM's own limit on the width of an integer.
const MAX_WIDTH: u32 = 1 << 23;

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

pub(super) fn pointer(address_space: u32) -> Type {
    if address_space == 0 { COMMON.pointer } else { compose(TypeKind::Pointer(address_space)) }
}

/// A pointer as it was written before LLVM 15. It keeps its spelling, so that old files stay old.
pub(super) fn typed_pointer(pointee: Type, address_space: u32) -> Type {
    let pointee = pointee.spelling().as_str();
    let spelling = match address_space {
        0 => format!("{pointee}*"),
        _ => format!("{pointee} addrspace({address_space})*"),
    };
    Type::new(TypeKind::Pointer(address_space), spelling.as_str())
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
        TypeKind::Pointer(address_space) => format!("ptr addrspace({address_space})"),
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

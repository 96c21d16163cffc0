//! The keywords and attributes that matter across functions.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Declaration;
use super::{attachments, attributes};
use crate::formats::function_attributes::blocks_inlining;
use crate::formats::llvm::keywords::{is_attribute, is_calling_convention};
use crate::formats::llvm::lexer::{Kind, Lexer, Token, node_number, tokens};
use crate::formats::llvm::names::module_name;
use crate::ir::{Name, Shape};
use crate::source::{Env, UnitEnv};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Marks: u32 {
        const LOCAL = 1;
        /// Each module that needs it has a copy.
        const DISCARDABLE = 1 << 1;
        /// The linker may put in a definition that does something else.
        const REPLACEABLE = 1 << 2;
        /// The linker may put in a definition that was compiled from the same source.
        const EQUIVALENT = 1 << 3;
        const NOT_PREEMPTED = 1 << 4;
        const APPENDING = 1 << 5;
        const COMDAT = 1 << 6;
        const SECTION = 1 << 7;
        const CONSTANT = 1 << 8;
        /// Something outside the program may set it before that starts.
        const PRESET = 1 << 9;
        const NO_INLINE = 1 << 10;
        const ALWAYS_INLINE = 1 << 11;
        const MUST_TAIL = 1 << 12;
        const BUNDLE = 1 << 13;
        const BY_VALUE = 1 << 14;
        /// It relies on a frame, an entry or a mode of its own, or says something that is unknown.
        const OPAQUE = 1 << 15;
        /// A function that makes this call must not be copied.
        const TIES_CALLER = 1 << 16;
        const FUNCTION = 1 << 17;
        const DEBUG_INFO = 1 << 18;
        const THREAD_LOCAL = 1 << 19;
        const TAIL = 1 << 20;
        /// Its calling convention may do more than place values, such as guarantee tail calls.
        const SPECIAL_CONVENTION = 1 << 21;
        /// It may do more to memory through its arguments than through a global.
        const ARGUMENT_MEMORY = 1 << 22;
        const NULL_IS_VALID = 1 << 23;
        /// It has an attribute that speaks of its parameters or its result by position.
        const POSITIONAL = 1 << 24;
        const RETURNS_TWICE = 1 << 25;
    }
}

/// The calling conventions that only say where values go and who saves which registers.
const PLAIN_CONVENTIONS: &str = "
    ccc fastcc coldcc preserve_mostcc preserve_allcc preserve_nonecc cxx_fast_tlscc swiftcc
    x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc x86_regcallcc x86_64_sysvcc win64cc
    arm_apcscc arm_aapcscc arm_aapcs_vfpcc aarch64_vector_pcs aarch64_sve_vector_pcs riscv_vector_cc
    riscv_vls_cc spir_func ptx_device";

/// Whether an attribute of a parameter or result only promises something, or says how it is passed.
fn is_plain_attribute(word: &str) -> bool {
    matches!(
        word,
        "noundef"
            | "nonnull"
            | "align"
            | "dereferenceable"
            | "dereferenceable_or_null"
            | "noalias"
            | "captures"
            | "nocapture"
            | "nofree"
            | "readnone"
            | "readonly"
            | "writeonly"
            | "writable"
            | "initializes"
            | "dead_on_unwind"
            | "dead_on_return"
            | "range"
            | "nofpclass"
            | "returned"
            | "allocalign"
            | "allocptr"
            | "immarg"
            | "elementtype"
            | "signext"
            | "zeroext"
            | "noext"
            | "inreg"
            | "alignstack"
            | "sret"
            | "byref"
            | "nest"
            | "swiftself"
    )
}

/// Whether an operand bundle means the same in any function.
fn is_portable_bundle(tag: &str) -> bool {
    matches!(tag, "ptrauth" | "kcfi" | "cfguardtarget" | "clang.arc.attachedcall")
        // These are the bundles of `llvm.assume`.
        || matches!(tag, "ignore" | "separate_storage" | "cold")
        || is_plain_attribute(tag)
}

/// Whether a string after the token `previous` belongs to that, and is no attribute.
pub(crate) fn takes_string(previous: &[u8]) -> bool {
    matches!(previous, b"=" | b"(" | b"!" | b"section" | b"partition" | b"gc" | b"code_model")
}

impl Marks {
    /// Reads a global, a parameter, or a header or call up to its function attributes.
    pub(crate) fn read(text: &str) -> Self {
        let mut previous = "";
        let of_token = |token: Token| {
            let word = text.get(token.start..token.end).unwrap_or_default();
            let is_argument = takes_string(std::mem::replace(&mut previous, word).as_bytes());
            match (token.kind, word) {
                (Kind::String, _) if !is_argument => Self::OPAQUE,
                (Kind::Word, "byval") => Self::BY_VALUE,
                (Kind::Word, _) if is_plain_attribute(word) => Self::empty(),
                (Kind::Word, _) if is_attribute(word) => Self::OPAQUE,
                (Kind::Word, _) if is_calling_convention(word) => {
                    let is_plain = PLAIN_CONVENTIONS.split_whitespace().any(|plain| plain == word);
                    if is_plain { Self::empty() } else { Self::SPECIAL_CONVENTION }
                }
                _ => Self::of_word(word.as_bytes()),
            }
        };
        tokens(text.as_bytes()).map(of_token).collect()
    }

    /// Reads the properties, bundles and attachments among what follows the parameters.
    fn of_properties(text: &str) -> Self {
        let (mut marks, mut lexer, mut depth) = (Self::empty(), Lexer::new(text.as_bytes(), 0), 0);
        loop {
            let token = lexer.next();
            let word = text.get(token.start..token.end).unwrap_or_default();
            match token.kind {
                Kind::End => return marks,
                Kind::Punct(b'(' | b'{') => depth += 1,
                Kind::Punct(b')' | b'}') => depth -= 1,
                Kind::Word => marks |= Self::of_word(word.as_bytes()),
                Kind::String if lexer.peek().kind == Kind::Punct(b'(') => {
                    marks |= Self::BUNDLE;
                    if !is_portable_bundle(word.trim_matches('"')) {
                        marks |= Self::TIES_CALLER;
                    }
                }
                Kind::Metadata if depth == 0 && !attachments::is_harmless_on_function(word) => {
                    marks |= Self::OPAQUE;
                }
                _ => {}
            }
        }
    }

    fn of_word(word: &[u8]) -> Self {
        match word {
            b"internal" | b"private" => Self::LOCAL,
            b"linkonce" => Self::DISCARDABLE | Self::REPLACEABLE,
            b"linkonce_odr" | b"available_externally" => Self::DISCARDABLE | Self::EQUIVALENT,
            b"weak" | b"common" | b"extern_weak" => Self::REPLACEABLE,
            b"weak_odr" => Self::EQUIVALENT,
            b"dso_local" | b"hidden" | b"protected" => Self::NOT_PREEMPTED,
            b"appending" => Self::APPENDING,
            b"comdat" => Self::COMDAT,
            b"section" => Self::SECTION,
            b"constant" => Self::CONSTANT,
            b"externally_initialized" => Self::PRESET,
            b"thread_local" => Self::THREAD_LOCAL,
            b"tail" => Self::TAIL,
            b"musttail" => Self::MUST_TAIL,
            b"gc" | b"prefix" | b"prologue" => Self::OPAQUE,
            b"returns_twice" => Self::TIES_CALLER | Self::RETURNS_TWICE,
            b"noduplicate" => Self::TIES_CALLER,
            b"!dbg" => Self::DEBUG_INFO,
            _ => Self::empty(),
        }
    }

    fn of_function_attribute(name: &str, value: &str) -> Self {
        match name {
            // `optnone` keeps phases out, but hides nothing from an analysis.
            "noinline" | "optnone" => Self::NO_INLINE,
            "alwaysinline" => Self::ALWAYS_INLINE,
            "returns_twice" => Self::TIES_CALLER | Self::RETURNS_TWICE,
            "noduplicate" => Self::TIES_CALLER,
            "null_pointer_is_valid" => Self::NULL_IS_VALID,
            "argmemonly" | "inaccessiblemem_or_argmemonly" => Self::ARGUMENT_MEMORY,
            "memory" if favours_arguments(value) => Self::ARGUMENT_MEMORY,
            _ if blocks_inlining(name) => Self::OPAQUE,
            "allocsize" | "allockind" | "modular-format" | "\"modular-format\"" => Self::POSITIONAL,
            _ => Self::empty(),
        }
    }
}

/// Whether the `(...)` of a `memory` attribute grant an access to arguments that globals lack.
fn favours_arguments(locations: &str) -> bool {
    let entries = || locations.trim_matches(['(', ')']).split(',').map(str::trim);
    let other = entries().find(|entry| !entry.contains(':')).unwrap_or_default();
    let lacks = |entry: &str, access| entry.contains(access) && !other.contains(access);
    entries().any(|it| it.starts_with("argmem") && (lacks(it, "read") || lacks(it, "write")))
}

/// What a global, a call, an attribute group or some metadata says to other units.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Linking {
    pub(crate) marks: Marks,
    /// The function attributes, as a header would spell them.
    pub(crate) attributes: String,
    /// The module's flags, or those nodes of a run that turn semantic interposition on.
    flags: Vec<Name>,
    /// The comdat of a function or variable, or the global that an alias stands for.
    home: Option<Name>,
}

impl Linking {
    /// What an attribute group or some metadata says.
    pub(crate) fn of_metadata(text: &[u8]) -> Self {
        if tokens(text).next().is_some_and(|first| first.kind == Kind::Metadata) {
            return Self { flags: flags(text), ..Self::default() };
        }
        let opening = tokens(text).find(|token| token.kind == Kind::Punct(b'{'));
        opening.map_or_else(Self::default, |brace| Self::of_attributes(text, brace.end))
    }

    /// What others need of a function's header, which names `slots`. It stays equal when any other
    /// attribute changes.
    pub(crate) fn of_header(header: &[u8], slots: &[Name]) -> Self {
        let words = tokens(header).map(|token| &header[token.start..token.end]);
        let all: Marks = words.map(Marks::of_word).collect();
        let mut marks = Marks::FUNCTION | all & Marks::TIES_CALLER;
        if header.starts_with(b"define") && !all.contains(Marks::REPLACEABLE) {
            marks |= all & Marks::DEBUG_INFO;
        }
        Self { marks, home: comdat_among(slots), ..Self::default() }
    }

    /// What others need of a variable or an alias.
    pub(crate) fn of_variable(text: &[u8]) -> Self {
        let (mut found, mut lexer) = (Self::default(), Lexer::new(text, 0));
        let (own, mut is_alias) = (lexer.next(), false);
        loop {
            let token = lexer.next();
            match (token.kind, lexer.text(token)) {
                (Kind::End, _) => return found,
                (Kind::Word, b"thread_local") => found.marks = Marks::THREAD_LOCAL,
                (Kind::Word, b"alias") => is_alias = true,
                (Kind::Word, b"global" | b"constant")
                    if memchr::memmem::find(&text[token.end..], b"comdat").is_none() =>
                {
                    return found;
                }
                (Kind::Word, b"comdat") if own.kind == Kind::Global => {
                    found.home = Some(module_name(&[b"$", &lexer.text(own)[1..]].concat()));
                }
                (Kind::Comdat, name) => found.home = Some(module_name(name)),
                (Kind::Global, name) if is_alias => {
                    return Self { home: Some(module_name(name)), ..found };
                }
                _ => {}
            }
        }
    }

    fn of_attributes(text: &[u8], start: usize) -> Self {
        let mut found = Self::default();
        for attribute in attributes::list(text, start) {
            found.marks |= Marks::of_function_attribute(&attribute.name, &attribute.value);
            found.attributes += &attributes::spelled(&attribute.name, &attribute.value);
        }
        found
    }

    fn of_template(template: &str) -> Self {
        let end = attributes::end_of_parameters(template).unwrap_or(template.len());
        let mut found = Self::of_attributes(template.as_bytes(), end);
        found.marks |= Marks::read(&template[..end]) | Marks::of_properties(&template[end..]);
        found
    }
}

thread_local! {
    static OF_SHAPES: RefCell<FxHashMap<Shape, Rc<Linking>>> = RefCell::default();
}

/// What a global, a function's header or a call says outside its groups.
pub(crate) fn of_shape(shape: Shape) -> Rc<Linking> {
    let read = || Rc::new(Linking::of_template(shape.parts().syntax.as_str()));
    OF_SHAPES.with_borrow_mut(|known| Rc::clone(known.entry(shape).or_insert_with(read)))
}

/// The marks of a global, a function's header or a call, with those of its groups.
pub(crate) fn of_op(shape: Shape, env: &UnitEnv<'_>) -> Marks {
    groups(shape, env).fold(of_shape(shape).marks, |marks, group| marks | group.marks)
}

pub(crate) fn comdat_among(slots: &[Name]) -> Option<Name> {
    slots.iter().copied().find(|name| name.stem().starts_with('$'))
}

/// Aliases may stand for each other in a ring. A chain of more than this many is taken for one.
const MAX_ALIASES: usize = 1024;

/// The comdat of the global `name`. That of an alias is that of what it stands for.
pub(crate) fn comdat_of(name: Name, env: &Env<'_>) -> Option<Name> {
    let chain = std::iter::successors(Some(name), |&name| home_of(name, env));
    chain.take(MAX_ALIASES).find(|name| name.stem().starts_with('$'))
}

/// The comdat of the function or variable `name`, or the global that the alias `name` stands for.
pub(crate) fn home_of(name: Name, env: &Env<'_>) -> Option<Name> {
    linkings(name, env).next()?.home
}

pub(crate) fn is_thread_local(name: Name, env: &Env<'_>) -> bool {
    linkings(name, env).any(|linking| linking.marks.contains(Marks::THREAD_LOCAL))
}

const MODULE_FLAGS: &str = "!llvm.module.flags";

fn flags(text: &[u8]) -> Vec<Name> {
    let is_list =
        tokens(text).next().is_some_and(|it| &text[it.start..it.end] == MODULE_FLAGS.as_bytes());
    if !is_list && memchr::memmem::find(text, b"SemanticInterposition").is_none() {
        return Vec::new();
    }
    let words: Vec<&[u8]> = tokens(text).map(|token| &text[token.start..token.end]).collect();
    let is_node = |word: &[u8]| node_number(word).is_some();
    if is_list {
        return words.into_iter().filter(|word| is_node(word)).map(module_name).collect();
    }
    let turned_on = words.windows(12).filter_map(|words| match words {
        [node, b"=", .., b"\"SemanticInterposition\"", _, _, value] if *value != b"0" => {
            Some(*node)
        }
        _ => None,
    });
    turned_on.filter(|node| is_node(node)).map(module_name).collect()
}

fn linkings<'db>(name: Name, env: &Env<'db>) -> impl Iterator<Item = &'db Linking> + use<'db> {
    env.declarations::<Declaration>(name).map(|declaration| &declaration.linking)
}

/// Whether a definition with external linkage may give way to another when the program is loaded.
pub(crate) fn has_semantic_interposition(env: &Env<'_>) -> bool {
    let nodes = linkings(Name::new(MODULE_FLAGS), env).flat_map(|list| &list.flags);
    nodes.filter(|&node| linkings(*node, env).any(|run| run.flags.contains(node))).count() > 0
}

pub(crate) fn groups<'db>(shape: Shape, env: &UnitEnv<'db>) -> impl Iterator<Item = &'db Linking> {
    shape.parts().effect_slots.iter().flat_map(|&slot| linkings(env.name(slot), env))
}

/// The marks of the function `name` that concern its callers.
pub(crate) fn of_callee(name: Name, env: &UnitEnv<'_>) -> Marks {
    let Some(function) = env.declaration::<Declaration>(name) else { return Marks::empty() };
    let groups = function.groups.iter().flat_map(|&group| linkings(group, env));
    groups.chain([&function.linking]).map(|linking| linking.marks).collect()
}

//! What a module defines, and how each definition counts in a comparison.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::nested::nested_functions;
use crate::formats::lexer::{Lexer, Notation, is_numbered, lossy, plain};
use crate::formats::text::unescaped;
use crate::ir::{Name, Op};
use crate::source::{Db, File, Mention, Unit, UnitKind, in_parallel};

/// What sort of thing differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A function, with or without a body.
    Function,
    /// A global variable or constant.
    Global,
    /// A type, a comdat, named metadata, the target, and so on.
    Other,
}

impl Kind {
    /// The word for it in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Global => "global",
            Self::Other => "other",
        }
    }
}

/// What a use of a definition stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// Its name.
    Symbol,
    /// Its text, as if that were written in place: an alias or an attribute group.
    Alias,
    /// Its content: a type, a constant or a metadata node.
    Value,
    /// Its content, and which of the equal ones in a function it is: a `distinct` node.
    Distinct,
    /// Its content, and which of the equal ones in the module it is: a variable without a name.
    Variable,
    /// Nothing: debug information.
    Debug,
}

/// A stretch of the text of a definition.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub(super) text: &'a [u8],
    pub(super) range: Range<usize>,
    pub(super) home: Home,
}

#[derive(Clone, Copy)]
pub(super) enum Home {
    /// The text is that of this unit, whose source map explains the names.
    Unit(Unit),
    /// It is that of this [nested function](super::nested) of a unit.
    Nested(Unit, Op),
    /// The part starts on this line, counted from one.
    Line(usize),
}

pub(super) struct Definition<'a> {
    pub(super) name: Option<Name>,
    pub(super) class: Class,
    /// What a report calls it. One without is shown only where it is used.
    pub(super) title: Option<(Kind, String)>,
    pub(super) parts: SmallVec<[Part<'a>; 1]>,
    /// Whether it is a function with a body.
    pub(super) has_body: bool,
}

/// What a SPIR-V id stands for.
#[derive(Clone, Copy)]
pub(super) enum Id {
    /// The result with this number in the function with this index.
    Local {
        function: u32,
        number: u32,
    },
    Global(u32),
}

pub(super) struct Definitions<'a> {
    pub(super) notation: Notation,
    pub(super) all: Vec<Definition<'a>>,
    pub(super) by_name: FxHashMap<Name, u32>,
    pub(super) ids: FxHashMap<&'a [u8], Id>,
    /// Whether one unit may use a value that another defines, as at the top level of MLIR.
    pub(super) may_share_values: bool,
    /// The symbols, by what reports call them.
    by_title: FxHashMap<(Kind, String), u32>,
}

impl<'a> Definitions<'a> {
    pub(super) fn new(notation: Notation) -> Self {
        let (by_name, ids, by_title) = Default::default();
        Self { notation, all: Vec::new(), by_name, ids, may_share_values: false, by_title }
    }

    /// Those of an LLVM or MLIR file.
    pub(super) fn of_units(db: &'a dyn Db, file: File) -> Self {
        let mut found = Self::new(Notation::of(db, file));
        // Reading is most of the work, and the loop below would do it on one thread.
        let counts =
            in_parallel(db, file.units(db), |db, it| it.source_map(db).definitions().len());
        let count = counts.into_iter().sum();
        found.all.reserve(count);
        found.by_name.reserve(count);
        for &unit in file.units(db) {
            let body = unit.body(db);
            found.may_share_values |=
                body.ops(body.top()).any(|op| body.results(op).next().is_some());
            for (name, part) in parts_of(db, unit) {
                found.add(classify(db, found.notation, unit, name, part));
            }
            if found.notation == Notation::Mlir {
                nested_definitions(db, unit).for_each(|definition| _ = found.add(definition));
            }
        }
        found.reclassify_debug(db);
        found
    }

    /// Leaves the name of their module out of the titles, if all symbols are in the same.
    pub(super) fn with_short_titles(mut self) -> Self {
        let listed = self.all.iter().filter(|definition| definition.title.is_some());
        let mut scopes = listed.filter_map(|definition| Some(definition.name?.scope()));
        if scopes.next().is_some_and(|first| scopes.all(|scope| scope == first)) {
            for definition in &mut self.all {
                if let (Some(name), Some((_, title))) = (definition.name, &mut definition.title) {
                    *title = name.plain();
                }
            }
        }
        self
    }

    /// Adds `definition`, to an earlier one if that has its name, and gives its index.
    pub(super) fn add(&mut self, definition: Definition<'a>) -> u32 {
        let next = self.all.len() as u32;
        let index = match (definition.name, &definition.title) {
            (Some(name), _) => *self.by_name.entry(name).or_insert(next),
            (None, Some(title)) if definition.class == Class::Symbol => {
                match self.by_title.entry(title.clone()) {
                    Entry::Occupied(earlier) => *earlier.get(),
                    Entry::Vacant(place) => *place.insert(next),
                }
            }
            _ => next,
        };
        match self.all.get_mut(index as usize) {
            Some(earlier) => earlier.parts.extend(definition.parts),
            None => self.all.push(definition),
        }
        index
    }
}

/// The whole content of `unit`, or else each definition of a run of metadata or aliases.
pub(super) fn parts_of(db: &dyn Db, unit: Unit) -> impl Iterator<Item = (Option<Name>, Part<'_>)> {
    let (text, map) = (unit.text(db), unit.source_map(db));
    let (content, defined) = (map.content().range(), map.definitions());
    let is_run = unit.kind(db) == UnitKind::Metadata && defined.len() > 1;
    let start = move |index: usize| match defined.get(index) {
        _ if index == 0 => content.start,
        Some((_, span)) if is_run => span.start as usize,
        _ => content.end,
    };
    (0..if is_run { defined.len() } else { 1 }).map(move |index| {
        let name = defined.get(index).map(|&(name, _)| name);
        (name, Part { text, range: start(index)..start(index + 1), home: Home::Unit(unit) })
    })
}

/// The uses of names that start within `range` of `unit`.
pub(super) fn mentions_in<'db>(
    db: &'db dyn Db,
    unit: Unit,
    range: &Range<usize>,
) -> &'db [Mention] {
    let all = unit.source_map(db).mentions();
    let before = |offset: usize| all.partition_point(|it| (it.span.start as usize) < offset);
    &all[before(range.start)..before(range.end)]
}

fn nested_definitions(db: &dyn Db, unit: Unit) -> impl Iterator<Item = Definition<'_>> {
    nested_functions(db, unit).into_iter().map(move |function| {
        let (body, home) = (unit.body(db), Home::Nested(unit, function.op));
        Definition {
            name: Some(function.name),
            class: Class::Symbol,
            title: Some((Kind::Function, title_of(function.name))),
            parts: smallvec![Part { text: unit.text(db), range: function.range, home }],
            has_body: body.regions(function.op).iter().any(|&it| body.entry(it).is_some()),
        }
    })
}

fn classify<'a>(
    db: &dyn Db,
    notation: Notation,
    unit: Unit,
    name: Option<Name>,
    part: Part<'a>,
) -> Definition<'a> {
    let (kind, lexer) = (unit.kind(db), Lexer::new(notation, part.text, part.range.clone()));
    let first = lexer.peek();
    // Of MLIR's other units, a named module is one of a pair, and the rest may define many names.
    let name = name.filter(|_| notation == Notation::Llvm || kind != UnitKind::Other);
    let (class, listed) = match (kind, name) {
        (UnitKind::Function, Some(name)) if name.stem().starts_with("@llvm.dbg.") => {
            (Class::Debug, None)
        }
        (UnitKind::Function, Some(_)) => (Class::Symbol, Some(Kind::Function)),
        (UnitKind::Variable, Some(name)) => (class_of_global(name, lexer), Some(Kind::Global)),
        (UnitKind::Type, Some(_)) if notation == Notation::Llvm => {
            (Class::Value, Some(Kind::Other))
        }
        (UnitKind::Type | UnitKind::Metadata, Some(_)) if notation == Notation::Mlir => {
            let value = lexer.words().nth(2).unwrap_or_default();
            let is_debug = value == b"loc" || value.starts_with(b"#llvm.di_");
            (if is_debug { Class::Debug } else { Class::Alias }, None)
        }
        (UnitKind::Metadata, _) if first == b"attributes" => (Class::Alias, None),
        (UnitKind::Metadata, _) if is_numbered(first, b'!') => (class_of_node(lexer), None),
        _ if says_nothing(lexer) => (Class::Debug, None),
        _ => (Class::Symbol, Some(Kind::Other)),
    };
    let title =
        listed.map(|kind| (kind, name.map_or_else(|| title_of_other(notation, lexer), title_of)));
    let body = unit.body(db);
    let has_body = kind == UnitKind::Function && body.all_ops().len() > 1;
    Definition { name, class, title, parts: smallvec![part], has_body }
}

/// The name without its sigil, after those of the modules around it.
pub(super) fn title_of(name: Name) -> String {
    let modules = name.scope().as_str().split('/').filter(|it| !["", "outside"].contains(it));
    let modules = modules.map(|module| module.trim_start_matches('@').to_owned());
    modules.chain([unescaped(&name.plain()).into_owned()]).collect::<Vec<_>>().join("::")
}

/// Those with one title are compared as one, so their order counts.
fn title_of_other(notation: Notation, lexer: Lexer<'_>) -> String {
    let words: Vec<_> = lexer.words().take(2).collect();
    match words[..] {
        [b"target", _] | [b"module", b"asm"] => lossy(&words.join(&b' ')),
        [b"module" | b"builtin.module" | b"\"builtin.module\"" | b"}", ..] => "module".to_owned(),
        [b"{", ..] => "resources".to_owned(),
        [first, ..] if notation == Notation::Llvm => plain(first),
        _ => "top-level ops".to_owned(),
    }
}

/// Whether a unit has no bearing on the meaning of its module.
fn says_nothing(lexer: Lexer<'_>) -> bool {
    match lexer.words().take(3).collect::<Vec<_>>()[..] {
        [] | [b"module" | b"builtin.module", b"{"] | [b"}"] | [b"}", b"loc", _] => true,
        [b"source_filename" | b"uselistorder" | b"uselistorder_bb" | b"!llvm.dbg.cu", ..] => true,
        [first, ..] => is_numbered(first, b'^'),
    }
}

fn class_of_node(mut lexer: Lexer<'_>) -> Class {
    const DEBUG_FLAGS: [&[u8]; 4] = [
        br#"!"Debug Info Version""#,
        br#"!"Dwarf Version""#,
        br#"!"CodeView""#,
        br#"!"debug-info-assignment-tracking""#,
    ];
    lexer.nth(1);
    let is_distinct = lexer.eat(b"distinct");
    match lexer.peek() {
        [b'!', b'D', b'I', ..] | b"!GenericDINode" => Class::Debug,
        _ if lexer.words().nth(5).is_some_and(|key| DEBUG_FLAGS.contains(&key)) => Class::Debug,
        _ if is_distinct => Class::Distinct,
        _ => Class::Value,
    }
}

/// Compilers number the globals that they make up, so those count by their content.
fn class_of_global(name: Name, lexer: Lexer<'_>) -> Class {
    const MOST_KEYWORDS: usize = 12;
    let is_keyword = |word: &&[u8]| !matches!(word[0], b'@' | b'{' | b'[' | b'<');
    let keywords = lexer.words().skip(1).take_while(is_keyword).take(MOST_KEYWORDS);
    let has = |keyword: &[u8]| keywords.clone().any(|word| word == keyword);
    let plain = name.plain();
    let stem = plain.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_made_up =
        plain == ".str" || (stem.len() < plain.len() && (stem.is_empty() || stem.ends_with('.')));
    if has(b"private") && has(b"unnamed_addr") && has(b"constant") {
        Class::Value
    } else if is_made_up && (has(b"private") || has(b"internal")) {
        Class::Variable
    } else {
        Class::Symbol
    }
}

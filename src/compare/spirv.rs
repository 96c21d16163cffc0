//! The instructions and definitions of a SPIR-V module, which is compared as assembly.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::definitions::{Class, Definition, Definitions, Home, Id, Kind, Part};
use crate::formats::lexer::{Lexer, Notation, count_lines, lossy, plain};
use crate::formats::spirv::{ConversionError, to_assembly};
use crate::source::{Db, File};

/// The text of `file`, which is disassembled if it is a binary.
pub(super) fn assembly(db: &dyn Db, file: File) -> Result<Vec<u8>, ConversionError> {
    let bytes = file.text(db, 0..file.size(db));
    if file.format(db).word_size().is_some() { to_assembly(&bytes) } else { Ok(bytes) }
}

pub(super) struct Instruction<'a> {
    pub(super) range: Range<usize>,
    pub(super) line: usize,
    pub(super) result: Option<&'a [u8]>,
    pub(super) opcode: &'a [u8],
    pub(super) operands: Vec<&'a [u8]>,
}

impl<'a> Instruction<'a> {
    pub(super) fn operand(&self, position: usize) -> &'a [u8] {
        self.operands.get(position).copied().unwrap_or_default()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &'a [u8]> {
        self.operands.iter().copied().filter(|word| word.starts_with(b"%"))
    }

    /// The id that it names, decorates or describes otherwise.
    pub(super) fn target(&self) -> Option<&'a [u8]> {
        let starts: [&[u8]; 5] =
            [b"OpName", b"OpMember", b"OpDecorate", b"OpExecutionMode", b"OpTypeForwardPointer"];
        match self.opcode {
            b"OpEntryPoint" => Some(self.operand(1)),
            opcode => starts.iter().any(|it| opcode.starts_with(it)).then(|| self.operand(0)),
        }
    }

    pub(super) fn is_linkage(&self) -> bool {
        self.opcode == b"OpDecorate" && self.operand(1) == b"LinkageAttributes"
    }
}

/// A module as a list of instructions.
pub(super) struct Assembly<'a> {
    pub(super) text: &'a [u8],
    pub(super) instructions: Vec<Instruction<'a>>,
    /// The instructions of each function.
    pub(super) functions: Vec<Range<usize>>,
}

impl<'a> Assembly<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let instructions = instructions(text);
        let (mut functions, mut start) = (Vec::new(), 0);
        for (index, instruction) in instructions.iter().enumerate() {
            match instruction.opcode {
                b"OpFunction" => start = index,
                b"OpFunctionEnd" => functions.push(start..index + 1),
                _ => {}
            }
        }
        Self { text, instructions, functions }
    }

    pub(super) fn id_of(&self, function: &Range<usize>) -> &'a [u8] {
        self.instructions[function.start].result.unwrap_or_default()
    }

    /// What people call each id: its `OpName`, or else the name by which it is entered or linked.
    pub(super) fn names(&self) -> FxHashMap<&'a [u8], String> {
        let mut names = FxHashMap::default();
        for one in &self.instructions {
            let Some(target) = one.target() else { continue };
            if one.opcode == b"OpName" && one.operand(1) != b"\"\"" {
                names.insert(target, plain(one.operand(1)));
            } else if one.opcode == b"OpEntryPoint" || one.is_linkage() {
                names.entry(target).or_insert_with(|| plain(one.operand(2)));
            }
        }
        names
    }

    /// The ids that are built-ins. A constant among them, the size of a workgroup, counts without a use.
    pub(super) fn built_ins(&self) -> impl Iterator<Item = &'a [u8]> {
        let decorations = self.globals().filter(|(_, one)| one.opcode == b"OpDecorate");
        decorations.filter(|(_, one)| one.operand(1) == b"BuiltIn").map(|(_, one)| one.operand(0))
    }

    /// The instructions outside functions, with their indices.
    pub(super) fn globals(&self) -> impl Iterator<Item = (usize, &Instruction<'a>)> {
        let ends = self.functions.iter().map(|function| function.start);
        let starts = [0].into_iter().chain(self.functions.iter().map(|function| function.end));
        let gaps = starts.zip(ends.chain([self.instructions.len()]));
        gaps.flat_map(|(start, end)| start..end).map(|index| (index, &self.instructions[index]))
    }

    pub(super) fn definitions(&self) -> Definitions<'a> {
        let imports = self.globals().filter(|(_, one)| {
            one.opcode == b"OpExtInstImport" && plain(one.operand(0)).contains("DebugInfo")
        });
        let mut collector = Collector {
            text: self.text,
            names: self.names(),
            debug_sets: imports.filter_map(|(_, one)| one.result).collect(),
            built_ins: self.built_ins().collect(),
            titles: FxHashMap::default(),
            found: Definitions::new(Notation::Spirv),
        };
        for function in &self.functions {
            collector.function(&self.instructions[function.clone()]);
        }
        let (results, others): (Vec<_>, Vec<_>) =
            self.globals().map(|(_, one)| one).partition(|one| one.result.is_some());
        results.into_iter().for_each(|one| collector.global(one));
        collector.annotations(others);
        collector.found
    }
}

fn instructions(text: &[u8]) -> Vec<Instruction<'_>> {
    let mut lexer = Lexer::new(Notation::Spirv, text, 0..text.len());
    let mut all: Vec<Instruction<'_>> = Vec::new();
    while let Some(token) = lexer.next() {
        let word = &text[token.clone()];
        let result = (word[0] == b'%' && lexer.eat(b"=")).then_some(word);
        if result.is_some() || matches!(word, [b'O', b'p', b'A'..=b'Z', ..]) {
            let opcode = result.and_then(|_| lexer.next()).map_or(word, |it| &text[it]);
            let (line, start) = all.last().map_or((1, 0), |last| (last.line, last.range.start));
            let line = line + count_lines(&text[start..token.start]);
            let range = token.start..lexer.at;
            all.push(Instruction { range, line, result, opcode, operands: Vec::new() });
        } else if let Some(last) = all.last_mut() {
            last.operands.push(word);
            last.range.end = token.end;
        }
    }
    all
}

struct Collector<'a> {
    text: &'a [u8],
    names: FxHashMap<&'a [u8], String>,
    /// The imported sets of instructions that are debug information.
    debug_sets: FxHashSet<&'a [u8]>,
    built_ins: FxHashSet<&'a [u8]>,
    /// How many functions have each name.
    titles: FxHashMap<String, usize>,
    found: Definitions<'a>,
}

impl<'a> Collector<'a> {
    fn is_debug(&self, one: &Instruction<'a>) -> bool {
        match one.opcode {
            b"OpLine" | b"OpNoLine" | b"OpName" | b"OpMemberName" | b"OpModuleProcessed" => true,
            opcode if opcode.starts_with(b"OpExtInst") => self.debug_sets.contains(one.operand(1)),
            opcode => opcode.starts_with(b"OpSource"),
        }
    }

    fn part(&self, one: &Instruction<'a>) -> Part<'a> {
        Part { text: self.text, range: one.range.clone(), home: Home::Line(one.line) }
    }

    fn add(&mut self, first: &Instruction<'a>, class: Class, title: Option<(Kind, String)>) -> u32 {
        let parts = smallvec![self.part(first)];
        let index = self.found.add(Definition { name: None, class, title, parts, has_body: false });
        self.found.ids.extend(first.result.map(|id| (id, Id::Global(index))));
        index
    }

    /// One without a name can only count by its content.
    fn function(&mut self, all: &[Instruction<'a>]) {
        let id = all[0].result.unwrap_or_default();
        let (class, title) = match self.names.get(id) {
            Some(name) => {
                match self.titles.entry(name.clone()).and_modify(|n| *n += 1).or_insert(1) {
                    1 => (Class::Symbol, name.clone()),
                    count => (Class::Symbol, format!("{name} ({count})")),
                }
            }
            None => (Class::Value, plain(id)),
        };
        let function = self.add(&all[0], class, Some((Kind::Function, title)));
        let rest: Vec<_> = all[1..].iter().filter(|one| !self.is_debug(one)).collect();
        for (number, id) in (0..).zip(rest.iter().filter_map(|one| one.result)) {
            self.found.ids.insert(id, Id::Local { function, number });
        }
        let parts: Vec<_> = rest.iter().map(|one| self.part(one)).collect();
        let definition = &mut self.found.all[function as usize];
        definition.parts.extend(parts);
        definition.has_body = rest.iter().any(|one| one.opcode == b"OpLabel");
    }

    fn global(&mut self, one: &Instruction<'a>) {
        let id = one.result.unwrap_or_default();
        if self.is_debug(one) {
            self.add(one, Class::Debug, None);
        } else if one.opcode.starts_with(b"OpSpecConstant")
            || matches!(one.opcode, b"OpVariable" | b"OpUntypedVariableKHR")
            || self.built_ins.contains(id)
        {
            let title = self.names.get(id).cloned().unwrap_or_else(|| plain(id));
            self.add(one, Class::Variable, Some((Kind::Global, title)));
        } else {
            self.add(one, Class::Value, None);
        }
    }

    /// A decoration joins what it decorates, and all else is listed by its opcode. The order in which
    /// they are written does not count.
    fn annotations(&mut self, mut all: Vec<&Instruction<'a>>) {
        all.retain(|one| !self.is_debug(one));
        all.sort_by_cached_key(|one| {
            let number = match one.target().and_then(|id| self.found.ids.get(id)) {
                Some(&Id::Local { number, .. }) => Some(number),
                _ => None,
            };
            let literals = one.operands.iter().copied().filter(|word| !word.starts_with(b"%"));
            (number, one.opcode, literals.collect::<Vec<_>>())
        });
        for one in all {
            let decorated = one.target().filter(|_| {
                one.opcode.starts_with(b"OpDecorate") || one.opcode.starts_with(b"OpMemberDecorate")
            });
            match decorated.and_then(|id| self.found.ids.get(id)) {
                Some(&(Id::Global(index) | Id::Local { function: index, .. })) => {
                    let part = self.part(one);
                    self.found.all[index as usize].parts.push(part);
                }
                None => _ = self.add(one, Class::Symbol, Some((Kind::Other, lossy(one.opcode)))),
            }
        }
    }
}

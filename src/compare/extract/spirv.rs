//! What stays of a SPIR-V module.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compare::diff::is_called;
use crate::compare::error::CompareError;
use crate::compare::spirv::{Assembly, Instruction};
use crate::formats::lexer::{lossy, plain};

type Id<'a> = &'a [u8];

/// The assembly of a module with the functions that are called `wanted`.
pub(super) fn extract(
    text: &[u8],
    wanted: &[&str],
    is_recursive: bool,
) -> Result<Vec<u8>, CompareError> {
    let module = Assembly::new(text);
    let names = module.names();
    let mut chosen = Vec::new();
    for &wanted in wanted {
        let is_meant = |id: &Id<'_>| {
            is_called(&plain(id), wanted) || names.get(id).is_some_and(|it| is_called(it, wanted))
        };
        let count = chosen.len();
        chosen.extend(module.functions.iter().map(|it| module.id_of(it)).filter(is_meant));
        if chosen.len() == count {
            return Err(CompareError::NoSuchFunction(wanted.to_owned()));
        }
    }
    let mut selection = Selection::new(&module, chosen, is_recursive);
    selection.complete();
    if selection.kept(0..module.instructions.len()).any(|one| one.opcode == b"OpEntryPoint") {
        let built_ins: FxHashSet<_> = module.built_ins().collect();
        let constants =
            module.globals().filter(|(_, one)| one.opcode.ends_with(b"ConstantComposite"));
        let ids = constants.filter_map(|(_, one)| one.result);
        ids.filter(|id| built_ins.contains(id)).for_each(|id| selection.need(id));
        selection.complete();
    }
    Ok(selection.text(&names))
}

struct Selection<'a> {
    module: &'a Assembly<'a>,
    chosen: Vec<Id<'a>>,
    is_recursive: bool,
    functions: FxHashMap<Id<'a>, Range<usize>>,
    /// The instructions outside functions that define or describe each id.
    about: FxHashMap<Id<'a>, Vec<usize>>,
    needed: FxHashSet<Id<'a>>,
    waiting: Vec<Id<'a>>,
    is_kept: Vec<bool>,
}

impl<'a> Selection<'a> {
    fn new(module: &'a Assembly<'a>, chosen: Vec<Id<'a>>, is_recursive: bool) -> Self {
        let mut selection = Self {
            module,
            chosen: chosen.clone(),
            is_recursive,
            functions: module.functions.iter().map(|it| (module.id_of(it), it.clone())).collect(),
            about: FxHashMap::default(),
            needed: FxHashSet::default(),
            waiting: Vec::new(),
            is_kept: vec![false; module.instructions.len()],
        };
        chosen.into_iter().for_each(|id| selection.need(id));
        for (index, one) in module.globals() {
            let is_group = one.opcode.starts_with(b"OpGroup");
            let subjects = one.result.or(one.target()).into_iter();
            for id in subjects.chain(one.ids().skip(1).filter(|_| is_group)) {
                selection.about.entry(id).or_default().push(index);
            }
            if matches!(one.opcode, b"OpCapability" | b"OpExtension" | b"OpMemoryModel") {
                selection.keep(index);
            }
        }
        selection
    }

    fn need(&mut self, id: Id<'a>) {
        if self.needed.insert(id) {
            self.waiting.push(id);
        }
    }

    fn keep(&mut self, index: usize) {
        if std::mem::replace(&mut self.is_kept[index], true) {
            return;
        }
        let one = &self.module.instructions[index];
        // A group's other targets stay only if they are needed anyway.
        let is_group = matches!(one.opcode, b"OpGroupDecorate" | b"OpGroupMemberDecorate");
        let ids =
            one.result.into_iter().chain(one.ids().take(if is_group { 1 } else { usize::MAX }));
        ids.for_each(|id| self.need(id));
    }

    fn keeps_body(&self, function: Id<'a>) -> bool {
        self.is_recursive || self.chosen.contains(&function)
    }

    fn complete(&mut self) {
        let all = &self.module.instructions;
        while let Some(id) = self.waiting.pop() {
            let function = self.functions.get(id).cloned();
            let is_declared = function.is_some() && !self.keeps_body(id);
            let is_signature = |index: &usize| {
                all[*index].opcode.starts_with(b"OpFunction")
                    && all[*index].opcode != b"OpFunctionCall"
            };
            for index in function.unwrap_or_default().filter(|it| !is_declared || is_signature(it))
            {
                self.keep(index);
            }
            for index in self.about.remove(id).unwrap_or_default() {
                let one = &all[index];
                let needs_body = one.is_linkage()
                    || one.opcode == b"OpEntryPoint"
                    || one.opcode.starts_with(b"OpExecutionMode");
                if !(is_declared && needs_body) {
                    self.keep(index);
                }
            }
        }
    }

    fn kept(&self, range: Range<usize>) -> impl Iterator<Item = &Instruction<'a>> {
        range.filter(|&index| self.is_kept[index]).map(|index| &self.module.instructions[index])
    }

    fn has_body(&self, function: &Range<usize>) -> bool {
        self.kept(function.clone()).any(|one| one.opcode == b"OpLabel")
    }

    /// The decorations that import each function without a body, and export each chosen one that
    /// nothing else keeps alive.
    fn linkage(&self, head: &[&Instruction<'a>], names: &FxHashMap<Id<'a>, String>) -> Vec<String> {
        let linked = head.iter().filter(|one| one.is_linkage() || one.opcode == b"OpEntryPoint");
        let linked: FxHashSet<Id<'a>> = linked.filter_map(|one| one.target()).collect();
        let old = self.module.globals().filter(|(_, one)| one.is_linkage());
        let old: FxHashMap<_, _> =
            old.map(|(_, one)| (one.operand(0), plain(one.operand(2)))).collect();
        let functions = self.module.functions.iter().filter(|it| self.is_kept[it.start]);
        let decorations = functions.filter_map(|function| {
            let id = self.module.id_of(function);
            let kind = match self.has_body(function) {
                _ if linked.contains(id) => return None,
                true => self.chosen.contains(&id).then_some("Export")?,
                false => "Import",
            };
            let name = old.get(id).or(names.get(id)).cloned().unwrap_or_else(|| plain(id));
            Some(format!("OpDecorate {} LinkageAttributes \"{name}\" {kind}", lossy(id)))
        });
        decorations.collect()
    }

    fn text(&self, names: &FxHashMap<Id<'a>, String>) -> Vec<u8> {
        let (module, all) = (self.module, &self.module.instructions);
        let head = module.globals().filter(|&(index, _)| self.is_kept[index]);
        let head: Vec<_> = head.map(|(_, one)| one).collect();
        let linkage = self.linkage(&head, names);
        let is_capable =
            head.iter().any(|it| it.opcode == b"OpCapability" && it.operand(0) == b"Linkage");

        // The comments at the start state the version.
        let comments = &module.text[..all.first().map_or(0, |first| first.range.start)];
        let mut out = comments[..memchr::memrchr(b'\n', comments).map_or(0, |it| it + 1)].to_vec();
        let indentation = &comments[out.len()..];
        let add = |out: &mut Vec<u8>, line: &str| {
            out.extend([indentation, line.as_bytes(), b"\n"].concat())
        };
        if !linkage.is_empty() && !is_capable {
            add(&mut out, "OpCapability Linkage");
        }
        let types =
            head.iter().position(|one| one.opcode.starts_with(b"OpType")).unwrap_or(head.len());
        head[..types].iter().for_each(|one| self.write(one, &mut out));
        linkage.iter().for_each(|line| add(&mut out, line));
        head[types..].iter().for_each(|one| self.write(one, &mut out));
        // Declarations precede definitions.
        for has_body in [false, true] {
            for function in module.functions.iter().filter(|it| self.has_body(it) == has_body) {
                self.kept(function.clone()).for_each(|one| self.write(one, &mut out));
            }
        }
        out
    }

    fn write(&self, one: &Instruction<'a>, out: &mut Vec<u8>) {
        let before = &self.module.text[..one.range.start];
        let blanks = before.iter().rev().take_while(|byte| b" \t".contains(byte)).count();
        out.extend(&before[before.len() - blanks..]);
        let width = match one.opcode {
            b"OpGroupDecorate" => 1,
            b"OpGroupMemberDecorate" => 2,
            _ => return out.extend(self.module.text[one.range.clone()].iter().chain(b"\n")),
        };
        let targets = one.operands[1..].chunks(width).filter(|it| self.needed.contains(it[0]));
        let words: Vec<_> =
            [one.opcode, one.operand(0)].into_iter().chain(targets.flatten().copied()).collect();
        out.extend(words.join(&b' ').iter().chain(b"\n"));
    }
}

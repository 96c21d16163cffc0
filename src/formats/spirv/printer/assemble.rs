//! Putting a module together: defining what phases made up, dropping the names and decorations of
//! what they removed, and keeping the id bound right.

use std::io;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::made::{Made, Needs};
use crate::formats::spirv::encoding::binary::{BOUND_OFFSET, HEADER_SIZE, MAX_BOUND};
use crate::formats::spirv::encoding::code::{ByteOrder, Code, Encoding, Instruction, numbered};
use crate::formats::spirv::encoding::decode::Decoded;
use crate::formats::spirv::encoding::lexer::{comments, with_indent, with_line_end};
use crate::formats::spirv::encoding::listing::Style;
use crate::formats::spirv::encoding::op;
use crate::formats::spirv::globals::Globals;
use crate::formats::spirv::split::{Id, outlines};
use crate::ir::Name;
use crate::source::{OutputUnit, only_comments};

pub(crate) fn assemble(
    units: &[OutputUnit<'_>],
    encoding: Encoding,
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let is_changed = |unit: &OutputUnit<'_>| {
        unit.is_removed
            || unit.printed.is_some_and(|(content, printed)| {
                unit.source.bytes[content.range()] != printed.bytes
            })
    };
    let Some((first, others)) = units.split_first().filter(|_| units.iter().any(is_changed)) else {
        return OutputUnit::write_all(units.iter(), out);
    };
    let mut head = Vec::new();
    first.write(&mut head)?;
    let mut functions = Functions::new(&head, encoding, others);
    for unit in others {
        functions.add(unit)?;
    }

    let decoded = encoding.decode(&head, true, &Globals::default());
    let mut defined = Defined::default();
    defined.add_all(&head, encoding.start(true), encoding);
    defined.add_all(&functions.bytes, 0, encoding);
    let mut head = without_orphans(&head, &decoded, encoding, &defined);
    match encoding {
        Encoding::Binary(order) => {
            head.extend(functions.constants.encoded(encoding, Style::STANDARD));
            let bound = functions.last_made.max(defined.largest) + 1;
            if functions.last_made >= MAX_BOUND {
                return Err(io::Error::other(format!(
                    "the id bound would pass the limit of {MAX_BOUND}"
                )));
            }
            // An unknown instruction may define any id below the old bound.
            let kept = order.read(&head, BOUND_OFFSET).filter(|_| defined.has_guesses);
            if let Some(word) = head.get_mut(BOUND_OFFSET..BOUND_OFFSET + 4) {
                word.copy_from_slice(&order.bytes(bound.max(kept.unwrap_or(0))));
            }
        }
        Encoding::Text if functions.constants.len() > 0 => {
            let style = Style::at(first.source.bytes, first_statement(first.source.bytes));
            if !head.ends_with(b"\n") {
                head.extend(style.newline.bytes());
            }
            head.extend(functions.constants.encoded(encoding, style));
            head.extend(style.newline.bytes());
        }
        Encoding::Text => {}
    }
    out.write_all(&head)?;
    out.write_all(&functions.bytes)
}

/// Where the first statement of `text` starts. It has no result, so its indentation tells the style.
fn first_statement(text: &[u8]) -> usize {
    crate::formats::spirv::encoding::lexer::Statements::new(text)
        .next()
        .map_or(0, |first| first.span.start as usize)
}

/// The units after the first, with an id for all that they made up.
struct Functions {
    encoding: Encoding,
    bytes: Vec<u8>,
    /// The instructions that define the new constants.
    constants: Code,
    ids: FxHashMap<Made, Name>,
    next_id: u32,
    last_made: u32,
}

impl Functions {
    fn new(head: &[u8], encoding: Encoding, units: &[OutputUnit<'_>]) -> Self {
        let bound = match encoding {
            Encoding::Binary(order) => {
                order.read(head, BOUND_OFFSET).filter(|_| head.len() >= HEADER_SIZE)
            }
            Encoding::Text => None,
        };
        let bytes = Vec::with_capacity(units.iter().map(|unit| unit.source.bytes.len()).sum());
        let (constants, ids) = Default::default();
        Self { encoding, bytes, constants, ids, next_id: bound.unwrap_or(1), last_made: 0 }
    }

    fn add(&mut self, unit: &OutputUnit<'_>) -> io::Result<()> {
        let start = self.bytes.len();
        unit.write(&mut self.bytes)?;
        let Some((content, printed)) = unit.printed else { return Ok(()) };
        let Some(needs) = printed.extra.get::<Needs>() else { return Ok(()) };
        for &(name, made) in &needs.named {
            if self.ids.insert(made, name).is_none() {
                made.declare(name, self.encoding, &mut self.constants);
            }
        }
        if let Encoding::Binary(order) = self.encoding {
            self.fill_gaps(needs, start + content.start as usize, order);
        }
        Ok(())
    }

    fn fill_gaps(&mut self, needs: &Needs, start: usize, order: ByteOrder) {
        let mut locals = FxHashMap::default();
        for &(offset, made) in &needs.gaps {
            let ids = if matches!(made, Made::Constant(..)) { &mut self.ids } else { &mut locals };
            let id = *ids.entry(made).or_insert_with(|| {
                (self.last_made, self.next_id) = (self.next_id, self.next_id.saturating_add(1));
                made.declare(numbered(self.last_made), self.encoding, &mut self.constants);
                numbered(self.last_made)
            });
            self.bytes[start + offset..][..4]
                .copy_from_slice(&order.bytes(id.number().unwrap_or_default()));
        }
    }
}

/// The ids that a module defines.
#[derive(Default)]
struct Defined<'a> {
    /// By number, for ids within the limit of the bound.
    numbers: Vec<bool>,
    texts: FxHashSet<&'a [u8]>,
    largest: u32,
    has_guesses: bool,
}

impl<'a> Defined<'a> {
    fn add_all(&mut self, bytes: &'a [u8], start: usize, encoding: Encoding) {
        for outline in outlines(bytes, start, encoding) {
            if let Some(result) = outline.result {
                self.add(result);
                if let Id::Number(number @ ..MAX_BOUND) = result {
                    self.largest = self.largest.max(number);
                }
            }
            if let Some(guesses) = outline.guesses {
                self.has_guesses = true;
                guesses.into_iter().flatten().for_each(|id| self.add(id));
            }
        }
    }

    #[inline]
    fn add(&mut self, id: Id<'a>) {
        match id {
            Id::Text(text) => drop(self.texts.insert(text)),
            Id::Number(number @ ..MAX_BOUND) => {
                if self.numbers.len() <= number as usize {
                    self.numbers.resize(number as usize + 1, false);
                }
                self.numbers[number as usize] = true;
            }
            Id::Number(_) => {}
        }
    }

    /// Whether the id `name` is among them. `spelled` are its bytes in the module.
    fn has(&self, name: Name, spelled: &[u8]) -> bool {
        let number = name.number().filter(|_| name.stem() == "%");
        number.is_some_and(|number| self.numbers.get(number as usize) == Some(&true))
            || self.texts.contains(spelled)
    }
}

/// `head` without the names and decorations of ids that are not `defined`.
fn without_orphans(
    head: &[u8],
    decoded: &Decoded,
    encoding: Encoding,
    defined: &Defined<'_>,
) -> Vec<u8> {
    let code = &decoded.code;
    let is_gone = |instruction: Instruction<'_>, position: usize| {
        let spelled = || &head[decoded.word_span(instruction, position).range()];
        instruction.id(position).is_some_and(|key| !defined.has(code.name(key), spelled()))
    };
    let (mut kept, mut copied) = (Vec::with_capacity(head.len()), 0);
    let mut replace = |range: Range<usize>, replacement: &[u8]| {
        kept.extend(&head[copied..range.start.max(copied)]);
        kept.extend(replacement);
        copied = range.end;
    };
    for instruction in code.iter() {
        let span = decoded.spans[instruction.index].range();
        let mut targets = 1..instruction.words.len();
        if instruction.opcode == op::GROUP_DECORATE
            && targets.any(|position| is_gone(instruction, position))
        {
            let words = instruction
                .words
                .iter()
                .enumerate()
                .filter(|&(position, _)| !is_gone(instruction, position));
            let words: Vec<_> = words.map(|(_, &word)| word).collect();
            if words.len() > 1 {
                let mut shorter = Code::default();
                shorter.copy(code, Instruction { words: &words, ..instruction }, encoding);
                let mut text = comments_within(&head[span.clone()], encoding);
                text.extend(
                    shorter.encoded(encoding, Style { is_aligned: false, ..Style::STANDARD }),
                );
                replace(span, &text);
                continue;
            }
        } else if !(op::describes_target(instruction.opcode) && is_gone(instruction, 0)) {
            continue;
        }
        let span = if encoding == Encoding::Text { whole_lines(head, span) } else { span };
        replace(span.clone(), &comments_within(&head[span], encoding));
    }
    kept.extend(&head[copied..]);
    kept
}

/// The comments of some instructions, each on a line.
fn comments_within(bytes: &[u8], encoding: Encoding) -> Vec<u8> {
    if encoding == Encoding::Text { only_comments(bytes, &comments(bytes)) } else { Vec::new() }
}

/// The lines of a statement if it has them to itself, or else just the statement.
fn whole_lines(text: &[u8], statement: Range<usize>) -> Range<usize> {
    let start = with_indent(text, statement.start);
    let end = with_line_end(text, statement.end);
    if text[..start].ends_with(b"\n") && end > statement.end { start..end } else { statement }
}

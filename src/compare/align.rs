//! Aligning the lines of two definitions, and marking what differs in each pair.
//!
//! Lines are paired without regard to local names. The pairs say which value or block of the old side
//! is which of the new, and only then are operands compared.

use std::hash::Hasher;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::digest::{hash, tagged};
use super::listing::{CodeLine, Listing};
use super::scanner::{Meaning, Token};
use crate::formats::lexer::is_numbered;

/// How many equal lines are shown on each side of a change.
const CONTEXT: usize = 3;

/// Consecutive rows with a change, and some equal ones around them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hunk {
    /// The rows, in order.
    pub rows: Vec<Row>,
    /// Whether they are not the thing itself but types, constants, attributes or metadata that it uses.
    pub is_dependency: bool,
}

/// A line of the old side beside its counterpart on the new.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// `None` if the line was added.
    pub old: Option<Line>,
    /// `None` if the line was removed.
    pub new: Option<Line>,
    /// Whether the two differ in meaning.
    pub is_changed: bool,
}

/// A line as it is written, up to any comment or debug location at its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Its number in its file, from one. In a SPIR-V binary, that in its disassembly.
    pub number: usize,
    /// Its text.
    pub text: String,
    /// The bytes of `text` that differ from its counterpart, in order.
    pub marks: Vec<Range<usize>>,
}

impl Line {
    /// The text as unmarked and marked pieces in turn, each with whether it is marked.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let borders = self.marks.iter().flat_map(|mark| [mark.start, mark.end]);
        let ranges = [0].into_iter().chain(borders.clone()).zip(borders.chain([self.text.len()]));
        ranges
            .zip([false, true].into_iter().cycle())
            .map(|((start, end), is_marked)| (&self.text[start..end], is_marked))
    }
}

/// The indices of two lines that stand side by side.
type Pair = [Option<usize>; 2];

/// What differs between two listings whose digests do.
pub(super) fn hunks(old: &Listing, new: &Listing) -> Vec<Hunk> {
    let alignment = Alignment::new([old, new].map(|side| side.code.lines().collect()));
    let mut hunks = alignment.hunks(&alignment.pairs(), false);
    if [old, new].iter().all(|side| side.code.lines().next().is_some()) {
        let used = Alignment::new([only_in(old, new), only_in(new, old)]);
        hunks.extend(used.hunks(&used.pairs(), true));
    }
    if hunks.is_empty() {
        // Two uses of one node have become uses of two equal ones, say, which only names can show.
        let alignment = Alignment { strictness: Strictness::Spelling, ..alignment };
        return alignment.hunks(&alignment.pairs(), false);
    }
    hunks
}

/// What differs between two sets of blocks. One that only `old` has may just lie outside the loop
/// that `new` shows, so it is left out.
pub(super) fn hunks_of_blocks(old: &Listing, new: &Listing) -> Vec<Hunk> {
    let alignment = Alignment::new([old, new].map(|side| side.code.lines().collect()));
    let lines = &alignment.sides[0];
    let pairs = alignment.pairs();
    let blocks = pairs.chunk_by(|_, [old, _]| !old.is_some_and(|old| lines[old].is_label()));
    let shown = blocks.filter(|block| block.iter().any(|[_, new]| new.is_some()));
    let shown: Vec<Pair> = shown.flatten().copied().collect();
    let exact = alignment.hunks(&shown, false);
    let lenient = Alignment { strictness: Strictness::Lenient, ..alignment }.hunks(&shown, false);
    if lenient.is_empty() { exact } else { lenient }
}

/// The lines of the dependencies of `own` that `other` lacks.
fn only_in<'a>(own: &'a Listing, other: &Listing) -> Vec<CodeLine<'a>> {
    let shared: FxHashSet<u64> = other.dependencies.iter().map(|(digest, _)| *digest).collect();
    let rest = own.dependencies.iter().filter(|(digest, _)| !shared.contains(digest));
    rest.flat_map(|(_, code)| code.lines()).collect()
}

/// The positions of the elements that two sequences have in common, in order.
fn common(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let kept = (0..old.len()).filter(|&index| !diff.is_removed(index as u32));
    kept.zip((0..new.len()).filter(|&index| !diff.is_added(index as u32))).collect()
}

struct Alignment<'a> {
    sides: [Vec<CodeLine<'a>>; 2],
    matches: Vec<(usize, usize)>,
    /// The new number of each old local that is still there.
    renamed: FxHashMap<u32, u32>,
    /// The locals of each side that some line defines.
    bound: [FxHashSet<u32>; 2],
    /// The new locals that were there before.
    kept: FxHashSet<u32>,
    strictness: Strictness,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strictness {
    /// Numbered locals that the lines do not define are all alike, as they may have been renumbered.
    Lenient,
    Meaning,
    /// Module-level names count too.
    Spelling,
}

impl<'a> Alignment<'a> {
    fn new(sides: [Vec<CodeLine<'a>>; 2]) -> Self {
        let mut alignment = Self {
            bound: sides.each_ref().map(|lines| lines.iter().flat_map(CodeLine::bound).collect()),
            sides,
            matches: Vec::new(),
            renamed: FxHashMap::default(),
            kept: FxHashSet::default(),
            strictness: Strictness::Meaning,
        };
        // Each round pairs what the ones before left over, and asks for less.
        let shapes = alignment.sides.each_ref().map(|lines| shapes(lines));
        let flows = [0, 1].map(|side| flows(&alignment.sides[side], &shapes[side]));
        alignment.match_gaps(|side, index, _| flows[side][index]);
        alignment.match_gaps(|side, index, _| shapes[side][index]);
        alignment.match_gaps(|_, _, line| opcode(line));
        alignment.match_replacements();
        alignment.renamed.reserve(alignment.bound[0].len());
        for (old, new) in alignment.matches.iter().copied().chain(alignment.moves(&flows)) {
            let [old, new] = [&alignment.sides[0][old], &alignment.sides[1][new]];
            alignment.renamed.extend(old.bound().zip(new.bound()));
        }
        alignment.kept = alignment.renamed.values().copied().collect();
        alignment
    }

    /// The lines of each side before each match, and those after the last.
    fn gaps(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        let starts = [(0, 0)].into_iter().chain(self.matches.iter().map(|it| (it.0 + 1, it.1 + 1)));
        let ends = self.matches.iter().copied().chain([(self.sides[0].len(), self.sides[1].len())]);
        starts.zip(ends).map(|(start, end)| [start.0..end.0, start.1..end.1])
    }

    /// `key` takes the side, the index and the line.
    fn match_gaps(&mut self, key: impl Fn(usize, usize, &CodeLine<'_>) -> u64) {
        let keys = |side: usize, lines: &Range<usize>| {
            Vec::from_iter(lines.clone().map(|index| key(side, index, &self.sides[side][index])))
        };
        let mut found = Vec::new();
        for [old, new] in self.gaps().filter(|gap| !gap.iter().any(Range::is_empty)) {
            let inner = common(&keys(0, &old), &keys(1, &new));
            found.extend(inner.into_iter().map(|it| (old.start + it.0, new.start + it.1)));
        }
        self.matches.extend(found);
        // These are two sorted runs, which the stable sort merges.
        self.matches.sort();
    }

    /// Pairs an op with the one op that stands in its place.
    fn match_replacements(&mut self) {
        let has_result = |side: usize, gap: &Range<usize>| match &self.sides[side][gap.clone()] {
            [line] => !line.is_label() && line.bound().count() == 1,
            _ => false,
        };
        let gaps = self.gaps().filter(|[old, new]| has_result(0, old) && has_result(1, new));
        let found: Vec<_> = gaps.map(|[old, new]| (old.start, new.start)).collect();
        self.matches.extend(found);
        self.matches.sort_unstable();
    }

    /// The unpaired lines that are plainly the same op in another place.
    fn moves(&self, keys: &[Vec<u64>; 2]) -> Vec<(usize, usize)> {
        let mut places: FxHashMap<u64, [Vec<usize>; 2]> = FxHashMap::default();
        for (side, lines) in self.gaps().flat_map(|gap| gap.into_iter().enumerate()) {
            lines.for_each(|line| places.entry(keys[side][line]).or_default()[side].push(line));
        }
        let unique = places.into_values().filter(|[old, new]| old.len() == 1 && new.len() == 1);
        unique.map(|[old, new]| (old[0], new[0])).collect()
    }

    fn pairs(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (index, [old, new]) in self.gaps().enumerate() {
            pairs.extend(old.map(|line| [Some(line), None]));
            pairs.extend(new.map(|line| [None, Some(line)]));
            pairs.extend(self.matches.get(index).map(|&(old, new)| [Some(old), Some(new)]));
        }
        pairs
    }

    /// What a token of `side` is compared by.
    fn key(&self, side: usize, line: &CodeLine<'_>, token: &Token) -> u64 {
        let text = &line.text[token.span.range()];
        match token.meaning {
            Meaning::Local(number) => {
                let is_paired = [self.renamed.contains_key(&number), self.kept.contains(&number)];
                // A parameter or an entry block that has no written name keeps its number.
                let is_unwritten = !self.bound.iter().all(|bound| bound.contains(&number));
                match (side, is_paired) {
                    (0, [true, _]) => tagged(b'%', self.renamed[&number].into()),
                    (1, [_, true]) => tagged(b'%', number.into()),
                    _ if self.strictness == Strictness::Lenient
                        && is_numbered(text, b'%')
                        && (side == 0 || !self.bound[1].contains(&number)) =>
                    {
                        0
                    }
                    (_, [false, false]) if is_unwritten => tagged(b'%', number.into()),
                    _ => tagged(b'0' + side as u8, number.into()),
                }
            }
            _ if self.strictness == Strictness::Spelling => hash(text),
            Meaning::Text(hash) => hash,
            _ => 0,
        }
    }

    fn keys(&self, side: usize, index: usize) -> Vec<u64> {
        let line = &self.sides[side][index];
        line.operands().map(|token| self.key(side, line, token)).collect()
    }

    fn is_changed(&self, pair: Pair) -> bool {
        let [Some(old), Some(new)] = pair else { return true };
        let (old, new) = (&self.sides[0][old], &self.sides[1][new]);
        let is_same = |a: &Token, b: &Token| match (a.meaning, b.meaning) {
            (Meaning::Text(a), Meaning::Text(b)) if self.strictness != Strictness::Spelling => {
                a == b
            }
            (Meaning::Local(a), Meaning::Local(b)) if self.renamed.get(&a) == Some(&b) => true,
            _ => self.key(0, old, a) == self.key(1, new, b),
        };
        let mut others = new.operands();
        !old.operands().all(|a| others.next().is_some_and(|b| is_same(a, b)))
            || others.next().is_some()
    }

    fn row(&self, pair: Pair, is_changed: bool) -> Row {
        let equal = match pair {
            [Some(old), Some(new)] if is_changed => {
                let (old, new): (FxHashSet<_>, FxHashSet<_>) =
                    common(&self.keys(0, old), &self.keys(1, new)).into_iter().unzip();
                Some([old, new])
            }
            _ => None,
        };
        let [old, new] = [0, 1].map(|side| {
            let line = &self.sides[side][pair[side]?];
            let marked = line.operands().enumerate().filter(|(position, _)| {
                equal.as_ref().is_some_and(|equal| !equal[side].contains(position))
            });
            Some(marked_line(line, marked.map(|(_, token)| token.span.range())))
        });
        Row { old, new, is_changed }
    }

    fn hunks(&self, pairs: &[Pair], is_dependency: bool) -> Vec<Hunk> {
        let changed: Vec<bool> = pairs.iter().map(|&pair| self.is_changed(pair)).collect();
        let positions: Vec<usize> = (0..pairs.len()).filter(|&index| changed[index]).collect();
        let context = if is_dependency { pairs.len() } else { CONTEXT };
        let runs = positions.chunk_by(|a, b| b - a <= 2 * context + 1);
        let hunks = runs.map(|run| {
            let range =
                run[0].saturating_sub(context)..pairs.len().min(run[run.len() - 1] + context + 1);
            let rows = range.map(|index| self.row(pairs[index], changed[index])).collect();
            Hunk { rows, is_dependency }
        });
        hunks.collect()
    }
}

/// A quick hash. It only pairs lines, which are then compared in full.
fn mixed(parts: impl Iterator<Item = u64>) -> u64 {
    let mut hasher = FxHasher::with_seed(1);
    parts.for_each(|part| hasher.write_u64(part));
    hasher.finish()
}

/// A key for each line in which all locals are alike, and a label is like the line after it.
fn shapes(lines: &[CodeLine<'_>]) -> Vec<u64> {
    let word = |token: &Token| match token.meaning {
        Meaning::Text(hash) => hash,
        meaning => matches!(meaning, Meaning::Local(_)).into(),
    };
    let mut shapes = Vec::from_iter(lines.iter().map(|line| mixed(line.operands().map(word))));
    for index in (0..lines.len()).filter(|&index| lines[index].is_label()) {
        let next = shapes.get(index + 1).copied().unwrap_or(0);
        shapes[index] = tagged(b':', shapes[index] ^ next.rotate_left(1));
    }
    shapes
}

/// A key for each line in which a local counts by the shape of the line that defines it.
fn flows(lines: &[CodeLine<'_>], shapes: &[u64]) -> Vec<u64> {
    let mut producers = FxHashMap::with_capacity_and_hasher(lines.len(), Default::default());
    for (line, &shape) in lines.iter().zip(shapes) {
        producers
            .extend(line.bound().zip(0..).map(|(number, position)| (number, shape ^ position)));
    }
    let keys = lines.iter().zip(shapes).map(|(line, &shape)| {
        let operands = line.tokens.iter().filter_map(|token| match token.meaning {
            Meaning::Local(number) => Some(producers.get(&number).copied().unwrap_or(0)),
            _ => None,
        });
        mixed([shape].into_iter().chain(operands))
    });
    keys.collect()
}

fn opcode(line: &CodeLine<'_>) -> u64 {
    if line.text.starts_with(b"attributes #") {
        return hash(b"attributes");
    }
    let words = line.operands().map(|token| &line.text[token.span.range()]);
    let mut words = words.filter(|word| word[0].is_ascii_alphabetic() || word[0] == b'"');
    words.find(|&word| word != b"tail").map_or(0, hash)
}

/// Marks that only blanks keep apart are joined.
fn marked_line(line: &CodeLine<'_>, marked: impl Iterator<Item = Range<usize>>) -> Line {
    let (mut text, mut marks, mut copied) = (String::new(), Vec::<Range<usize>>::new(), 0);
    for range in marked {
        let gap = &line.text[copied..range.start];
        text.push_str(&String::from_utf8_lossy(gap));
        let start = text.len();
        text.push_str(&String::from_utf8_lossy(&line.text[range.clone()]));
        match marks.last_mut().filter(|_| gap.trim_ascii().is_empty()) {
            Some(last) => last.end = text.len(),
            None => marks.push(start..text.len()),
        }
        copied = range.end;
    }
    text.push_str(&String::from_utf8_lossy(&line.text[copied..]));
    Line { number: line.number, text, marks }
}

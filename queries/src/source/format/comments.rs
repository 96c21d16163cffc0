//! Putting a unit's comments back into its printed text.
//!
//! No query holds a comment, so editing one reruns only the parse. A printer says where each line
//! came from, and the comments are then fitted in by their positions in the source. They keep their
//! order, on which FileCheck depends, so those of an op that went or moved go to the next that stayed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::printed::LineSource;
use crate::ir::{Body, Origin, Region, Role};
use crate::source::{Db, Format, Parsed, Printed, SourceMap, Span, Spelling, Unit, UnitEnv};

impl Printed {
    /// What is written of a `body` that is printed only once. It has the comments of the unit's `text`, if
    /// the `reading` of that is given.
    pub(crate) fn once(
        format: &dyn Format,
        body: &Body,
        env: UnitEnv<'_>,
        text: &[u8],
        reading: Option<&Parsed>,
    ) -> Self {
        let comments = reading.map_or_else(Vec::new, |it| it.inner_comments(format, text));
        let printed = format.print(body, &env.wanting_lines(!comments.is_empty()));
        let commented = reading
            .and_then(|it| printed.with_comments(&comments, text, &it.body, &it.map, &it.spelling));
        commented.unwrap_or(printed).without_positions()
    }

    /// This text with the [inner comments](inner_comments) of the unit's source, if there are any. The source is
    /// `text`, which was read as `body`.
    pub(crate) fn with_comments(
        &self,
        comments: &[Span],
        text: &[u8],
        body: &Body,
        map: &SourceMap,
        spelling: &Spelling,
    ) -> Option<Self> {
        if comments.is_empty() {
            return None;
        }
        let source = Source::new(text, map, body, comments);
        let lines = self.lines.iter().map(|line| Line {
            at: line.at as usize,
            source: line.source.and_then(|it| source.span(it)).unwrap_or_default(),
        });
        let mut weaver = Weaver {
            text,
            newline: spelling.newline().as_bytes(),
            lines: &lines.collect::<Vec<_>>(),
            printed: &self.bytes,
            copied: 0,
            out: Self { extra: self.extra.clone(), ..Self::default() },
        };
        weaver.weave(comments);
        Some(weaver.out)
    }
}

impl Parsed {
    /// The [`inner_comments`] of the `text` that was read.
    pub(crate) fn inner_comments(&self, format: &dyn Format, text: &[u8]) -> Vec<Span> {
        inner_comments(format, text, self.map.content(), self.uncommented)
    }
}

impl Unit {
    /// Its [`inner_comments`].
    pub(crate) fn inner_comments(self, db: &dyn Db) -> Vec<Span> {
        let parsed = self.parsed(db);
        let (content, uncommented) = (parsed.map(db).content(), parsed.uncommented(db));
        inner_comments(self.format(db), self.text(db), content, uncommented)
    }
}

/// The comments within the `content` of a unit's `text`, which printing it has to put back.
fn inner_comments(format: &dyn Format, text: &[u8], content: Span, uncommented: Span) -> Vec<Span> {
    let search = |text| {
        let mut comments = format.comments(text);
        comments.retain(|comment| content.range().contains(&(comment.start as usize)));
        comments
    };
    let is_end_known = uncommented.end == content.end;
    let found = search(if is_end_known { &text[..uncommented.start as usize] } else { text });
    debug_assert_eq!(found, search(text));
    found
}

/// A printed line.
#[derive(Clone, Copy)]
struct Line {
    /// Where the text before it ends.
    at: usize,
    /// What it was in the source; empty if it is new.
    source: Span,
}

/// Where the lines of a unit stood in its source.
struct Source<'a> {
    map: &'a SourceMap,
    constants: FxHashSet<Origin>,
    region_ends: FxHashMap<LineSource, usize>,
}

impl<'a> Source<'a> {
    fn new(text: &[u8], map: &'a SourceMap, body: &Body, comments: &[Span]) -> Self {
        let constants = body.all_ops().filter(|&op| body.role(op) == Role::Constant);
        let constants = constants.filter_map(|op| body.op_origin(op)).collect();
        let end_of = |op| map.op(body.op_origin(op)).end as usize;
        let after_ops = |region: Region| {
            let ops = body.ops(body.last_block(region)?);
            let last = ops.filter(|&op| !body.shape(op).pieces().is_empty()).last()?;
            Some(next_token(text, end_of(last), comments))
        };
        let mut region_ends = FxHashMap::default();
        for holder in body.all_ops() {
            let regions = body.regions(holder);
            let last = regions.iter().copied().rfind(|&region| body.entry(region).is_some());
            for &region in regions {
                let is_last = Some(region) == last;
                let end = if is_last { end_of(holder).checked_sub(1) } else { after_ops(region) };
                region_ends.extend(LineSource::end_of(body, region).zip(end));
            }
        }
        Self { map, constants, region_ends }
    }

    fn span(&self, line: LineSource) -> Option<Span> {
        Some(match line {
            LineSource::Op(op) => self.map.op(Some(op)),
            LineSource::Constant(op) => self.map.op(self.constants.get(&op).copied()),
            // Its other lines belong to what it holds.
            LineSource::Holder(op) => {
                let whole = self.map.op(Some(op));
                Span { end: whole.end.min(whole.start + 1), ..whole }
            }
            LineSource::Label(block) => self.map.block(Some(block)),
            LineSource::Argument(value) => self.map.value(Some(value)),
            LineSource::RegionEnd(..) => Span::new(0, 1).shifted(*self.region_ends.get(&line)?),
        })
    }
}

/// The first offset from `at` on that is no blank and in none of the `comments`.
fn next_token(text: &[u8], mut at: usize, comments: &[Span]) -> usize {
    loop {
        at = text.len() - text[at..].trim_ascii_start().len();
        match comments.binary_search_by_key(&at, |comment| comment.start as usize) {
            Ok(index) => at = comments[index].end as usize,
            Err(_) => return at,
        }
    }
}

/// Copies printed text, and adds the comments of the source's `text`.
struct Weaver<'a> {
    text: &'a [u8],
    newline: &'a [u8],
    lines: &'a [Line],
    printed: &'a [u8],
    copied: usize,
    out: Printed,
}

impl Weaver<'_> {
    fn weave(&mut self, comments: &[Span]) {
        let (lines, stayed) = (self.lines, in_source_order(self.lines));
        let mut last_gap = None;
        for &comment in comments {
            let gap = stayed.partition_point(|&line| lines[line].source.start < comment.start);
            // A trailing comment may not overtake another.
            let is_first = last_gap.replace(gap) != Some(gap);
            let owner = gap.checked_sub(1).map(|previous| stayed[previous]).filter(|_| is_first);
            let (indent, text) = (indent_of(self.text, comment), &self.text[comment.range()]);
            if let Some(end) = owner.and_then(|owner| self.end_if_trailed(owner, comment)) {
                self.insert(end, &[b" ", text]);
                continue;
            }
            let next = stayed.get(gap).map(|&line| &lines[line]).or(lines.last());
            match next.map_or(0, |line| line.at) {
                0 => self.insert(0, &[indent, text, self.newline]),
                at => self.insert(at, &[self.newline, indent, text]),
            }
        }
        self.out.bytes.extend(&self.printed[self.copied..]);
    }

    /// Where the line `owner` ends, if `comment` trails what that was in the source.
    fn end_if_trailed(&self, owner: usize, comment: Span) -> Option<usize> {
        let between = self.text.get(self.lines[owner].source.end as usize..comment.start as usize);
        let is_apart = between.is_some_and(|between| between.iter().any(is_line_break));
        let next = self.lines.get(owner + 1)?;
        let trails = !is_apart && !starts_line(self.text, comment);
        trails.then(|| self.printed[..next.at].trim_ascii_end().len())
    }

    fn insert(&mut self, at: usize, parts: &[&[u8]]) {
        self.out.bytes.extend(&self.printed[self.copied..at]);
        self.out.bytes.extend(parts.iter().copied().flatten());
        self.out.shifts.push((at, self.out.bytes.len() - at));
        self.copied = at;
    }
}

/// The positions of as many `lines` as possible that stand in the order of their source: a longest
/// increasing subsequence. Of two with one source, the later is taken.
fn in_source_order(lines: &[Line]) -> Vec<usize> {
    // For each length, the end of the best subsequence so far.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = vec![None; lines.len()];
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.source.is_empty()) {
        let length = ends.partition_point(|&end| lines[end].source.start < line.source.start);
        previous[index] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut longest: Vec<usize> =
        std::iter::successors(ends.last().copied(), |&index| previous[index]).collect();
    longest.reverse();
    longest
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn is_blank(byte: &&u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Whether only blanks precede `comment` on its line.
pub fn starts_line(text: &[u8], comment: Span) -> bool {
    text[..comment.start as usize].iter().rfind(|byte| !is_blank(byte)).is_none_or(is_line_break)
}

/// How far to look back for the start of a line, since one may hold any number of comments.
const LONGEST_LINE: usize = 4096;

/// The blanks with which the line of `comment` starts.
fn indent_of(text: &[u8], comment: Span) -> &[u8] {
    let end = comment.start as usize;
    let before = &text[end.saturating_sub(LONGEST_LINE)..end];
    let line = before.rsplit(is_line_break).next().unwrap_or_default();
    &line[..line.iter().take_while(is_blank).count()]
}

/// What is left of `text` when all but its `comments` goes: a line for each, and the blank lines
/// that part them.
pub fn only_comments(text: &[u8], comments: &[Span]) -> Vec<u8> {
    let (mut left, mut end) = (Vec::new(), 0);
    let is_crlf = memchr::memchr(b'\n', text).is_some_and(|feed| text[..feed].ends_with(b"\r"));
    let newline: &[u8] = if is_crlf { b"\r\n" } else { b"\n" };
    for &comment in comments {
        let gap = &text[end..comment.start as usize];
        let blanks = &gap[..gap.len() - gap.trim_ascii_start().len()];
        if memchr::memchr_iter(b'\n', blanks).count() > usize::from(end > 0) {
            left.extend(newline);
        }
        left.extend([indent_of(text, comment), &text[comment.range()], newline].concat());
        end = comment.end as usize;
    }
    left
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_lines_that_stay_are_a_longest_ordered_choice() {
        let mut rng = SmallRng::seed_from_u64(1);
        for _ in 0..300 {
            let starts: Vec<usize> = (0..8).map(|_| rng.random_range(0..10)).collect();
            let line = |&start: &usize| Line { at: 0, source: Span::new(start, start + 1) };
            let found = in_source_order(&starts.iter().map(line).collect::<Vec<_>>());
            let rises = |choice: &[usize]| choice.is_sorted_by(|&a, &b| starts[a] < starts[b]);
            let choices = (0..256).map(|set| Vec::from_iter((0..8).filter(|n| set >> n & 1 == 1)));
            let longest = choices.filter(|choice| rises(choice)).map(|choice| choice.len()).max();
            assert!(found.is_sorted() && rises(&found), "{starts:?}");
            assert_eq!(Some(found.len()), longest, "{starts:?}");
        }
    }
}

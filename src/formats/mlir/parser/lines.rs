//! Reusing the plan of an earlier line that differs only in its values, blocks and symbols.
//!
//! Most lines of a large file are such, so the grammar runs on few of them. Nothing but speed may
//! depend on what is remembered: a line gives the same op and the same slots either way.
//!
//! The scan of a line takes no notice of strings. A plan is kept only if the grammar has found the
//! same tokens and the same end as the scan, and then it would in every line with that key.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::draft::{Draft, Form, Plan};
use super::numbers::{self, Number};
use super::reader::Reader;
use super::text::is_alias;
use crate::formats::mlir::lex::{self, byte};
use crate::formats::mlir::state::alias_name;
use crate::formats::scan::{Bytes, Members, Scan};
use crate::formats::shortcuts;
use crate::ir::Name;
use crate::source::Span;

/// Many ops may share a line, and each would scan the rest of it.
const LONGEST_LINE: usize = 4096;

/// All plans are forgotten when they take about this many bytes.
const MOST_BYTES: usize = 8 << 20;
const BYTES_PER_PLAN: usize = 320;

/// What all threads have learned. Each asks here only for a line that is new to it.
static SHARED: LazyLock<Mutex<Plans>> = LazyLock::new(Mutex::default);

thread_local! {
    static OWN: Cell<Option<Box<Lines>>> = const { Cell::new(None) };
}

/// A plan, and the key of the lines that it fits. Few are in the cache, and side by side the two are
/// fetched at once.
#[derive(Clone)]
struct Known {
    key: Arc<[u8]>,
    plan: Arc<Plan>,
}

impl Known {
    fn new(key: &Key, plan: Arc<Plan>) -> Self {
        Self { key: key.bytes.as_slice().into(), plan }
    }
}

#[derive(Default)]
pub(crate) struct Plans {
    /// A key is long, so it is hashed only once. Of those with one hash, the last stays.
    by_hash: FxHashMap<u64, Known>,
    bytes: usize,
}

impl Plans {
    #[inline(always)]
    fn known(&self, key: &Key) -> Option<&Known> {
        self.by_hash.get(&key.hash).filter(|known| *known.key == *key.bytes)
    }

    #[inline(always)]
    pub(crate) fn get(&self, line: &Line) -> Option<&Plan> {
        self.known(&line.key).map(|known| &*known.plan)
    }

    /// The plan for `line`, which may be taken over from another thread, or from a line with another number.
    #[inline(never)]
    pub(crate) fn find(&mut self, line: &Line) -> Option<&Plan> {
        if self.take_over(&line.key).is_none() {
            let (number, digits) = numbers::find(&line.key.bytes)?;
            let plan = self.take_over(&line.key.without(digits))?.with_number(number)?;
            self.insert(&line.key, Known::new(&line.key, Arc::new(plan)));
        }
        self.get(line)
    }

    fn take_over(&mut self, key: &Key) -> Option<&Plan> {
        if self.known(key).is_none() && shortcuts::are_on() {
            let known = SHARED.lock().unwrap_or_else(PoisonError::into_inner).known(key)?.clone();
            self.insert(key, known);
        }
        self.known(key).map(|known| &*known.plan)
    }

    /// Keeps `plan` for `line`. It serves for other numbers too, if the line's is the operand at this span.
    pub(crate) fn remember(&mut self, line: &Line, mut plan: Plan, number: Option<(Number, Span)>) {
        let found = number.and_then(|(number, span)| Some((number, line.digits_at(span)?)));
        plan.number = found.as_ref().map(|&(number, _)| number);
        let plan = Arc::new(plan);
        if let Some((_, digits)) = found {
            self.share(&line.key.without(digits), plan.clone());
        }
        self.share(&line.key, plan);
    }

    fn share(&mut self, key: &Key, plan: Arc<Plan>) {
        if shortcuts::are_on() {
            let known = Known::new(key, plan);
            SHARED.lock().unwrap_or_else(PoisonError::into_inner).insert(key, known.clone());
            self.insert(key, known);
        }
    }

    fn insert(&mut self, key: &Key, known: Known) {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        self.bytes += key.bytes.len() + BYTES_PER_PLAN;
        self.by_hash.insert(key.hash, known);
    }
}

/// The text of a line without the names of its tokens, with all else that its meaning depends on.
#[derive(Default)]
struct Key {
    bytes: Vec<u8>,
    hash: u64,
}

impl Key {
    /// The key of all lines that differ only in these `digits`. No line's own has a carriage return.
    fn without(&self, digits: Range<usize>) -> Self {
        let bytes = [&self.bytes[..digits.start], b"\r", &self.bytes[digits.end..]].concat();
        Self { hash: FxBuildHasher.hash_one(&bytes), bytes }
    }
}

/// What a thread has learned, and the line that it is reading.
#[derive(Default)]
pub(crate) struct Lines {
    pub(crate) plans: Plans,
    pub(crate) line: Line,
}

impl Lines {
    /// Lends those of this thread to `read`. A reading that starts meanwhile has none.
    pub(crate) fn lend(read: impl FnOnce(&mut Self)) {
        if !shortcuts::are_on() {
            return read(&mut Self::default());
        }
        let mut lines = OWN.take().unwrap_or_default();
        read(&mut lines);
        OWN.set(Some(lines));
    }
}

/// The rest of a line from an op's name on, without its location.
#[derive(Default)]
pub(crate) struct Line {
    key: Key,
    pub(crate) tokens: Vec<Span>,
    pub(crate) aliases: Vec<(Name, Span)>,
    start: usize,
    pub(crate) end: usize,
}

impl Line {
    /// Where the key has its [number](numbers::find), if that is the text at `span`.
    fn digits_at(&self, span: Span) -> Option<Range<usize>> {
        let earlier = self.tokens.iter().filter(|token| token.end <= span.start);
        let left_out: usize = earlier.map(|token| token.range().len() - 1).sum();
        let start = size_of::<u64>() + span.start as usize - self.start - left_out;
        let (_, digits) = numbers::find(&self.key.bytes)?;
        (digits == (start..start + span.range().len())).then_some(digits)
    }

    /// If this is all of an op that defines a symbol and has no operands, up to its only region, the
    /// tokens that follow its symbol and its arguments.
    pub(crate) fn rest_of_header(&self, draft: &Draft) -> Option<&[Span]> {
        let mut written = draft.regions.iter().filter(|braces| !braces.is_empty());
        let (end, names) = match (written.next(), written.next()) {
            (Some(braces), None) if braces.end == draft.span.end => {
                (braces.start + 1, &draft.arguments[..])
            }
            // Without a region, the names of arguments are part of the shape.
            (None, _) => (draft.span.end, &[][..]),
            _ => return None,
        };
        let (own, rest) = self.tokens.split_at_checked(1 + names.len())?;
        let tokens = [draft.symbol?].into_iter().chain(names.iter().map(|argument| argument.name));
        let is_header = draft.form == Form::Custom
            && draft.tokens.is_empty()
            && self.aliases.is_empty()
            && self.end == end as usize
            && tokens.eq(own.iter().copied());
        is_header.then_some(rest)
    }
}

/// The bytes at which a line's key may differ from its text, and a few more.
#[inline(always)]
fn special(bytes: Bytes) -> Members {
    let locations = bytes.any_of(b"(").and(bytes.before().any_of(b"c"));
    bytes.up_to(b'\r').or(bytes.any_of(b"%^@/")).or(locations)
}

impl Reader<'_> {
    /// Fills `line` from `start`, for an op with `named` results, but for its [aliases](Self::scan_aliases).
    /// Tells whether it may have a plan.
    #[inline]
    pub(crate) fn scan_line(&mut self, line: &mut Line, start: usize, named: usize) -> bool {
        let text = &self.bytes[..self.region.end.min(start + LONGEST_LINE)];
        line.key.bytes.clear();
        line.tokens.clear();
        line.aliases.clear();
        let context = self.dialects.identity() << 32 | u64::from(named as u32);
        line.key.bytes.extend_from_slice(&context.to_le_bytes());
        let mut copied = start;
        let mut scan = Scan::new(text, start, special);
        let end = loop {
            let Some(at) = scan.next() else { return false };
            let token_end = match text[at] {
                b'%' => lex::use_end(text, at),
                b'^' => lex::name_end(text, at),
                b'@' => lex::symbol_end(text, at),
                b'(' if text[..at].ends_with(b" loc") => break at - 3,
                b'/' if byte(text, at + 1) == b'/' => break at,
                b'\r' | b'\n' => break at,
                _ => continue,
            };
            if token_end == at + 1
                || (text[at + 1] == b'"' && lex::closed_string_end(text, at + 1).is_err())
            {
                return false;
            }
            line.key.bytes.extend_from_slice(&text[copied..=at]);
            line.tokens.push(Span::new(at, token_end));
            copied = token_end;
            scan.skip_to(token_end);
        };
        let rest = text[copied.min(end)..end].trim_ascii_end();
        line.key.bytes.extend_from_slice(rest);
        line.key.hash = FxBuildHasher.hash_one(&line.key.bytes);
        (line.start, line.end) = (start, copied + rest.len());
        true
    }

    /// Makes a slot for each alias of the scanned line. A shape holds those, so they join the key. No
    /// plan has the key of such a line without them, so one that is found by it needs no search.
    pub(crate) fn scan_aliases(&mut self, line: &mut Line) {
        let text = &self.bytes[..self.region.end];
        let (mut tokens, mut at) = (line.tokens.iter().peekable(), line.start);
        while let Some(offset) =
            memchr::memchr3(b'#', b'!', b'"', &text[at.min(line.end)..line.end])
        {
            let start = at + offset;
            if text[start] == b'"' {
                at = lex::string_end(text, start);
                continue;
            }
            at = lex::name_end(text, start);
            while tokens.next_if(|token| token.end as usize <= start).is_some() {}
            let is_in_token = tokens.peek().is_some_and(|token| token.range().contains(&start));
            if !is_in_token && is_alias(text, start, at) {
                let name = alias_name(&text[start..at], self.alias_scope);
                line.aliases.push((name, Span::new(start, at)));
                let slot = self.unit.slot_without_mention(name).as_u32();
                line.key.bytes.push(b'\n');
                line.key.bytes.extend(slot.to_le_bytes());
                line.key.hash = FxBuildHasher.hash_one((line.key.hash, slot));
            }
        }
    }
}

//! Splitting text into units, on several threads if there is much of it.

use std::ops::Range;

use bytes::Bytes;
use rayon::prelude::*;

use super::entry::{Entry, Lines};
use crate::ir::{Atom, Name};
use crate::source::unit::Head;
use crate::source::{Format, Unit};

/// Threads take stretches of about this many bytes.
pub(crate) const STRETCH: usize = 1 << 20;

/// The state at the first likely border after this many bytes is the guess for all others.
const LEAD: usize = 16 << 10;

/// A unit that has been split but has no input yet.
pub(crate) struct Piece {
    pub(crate) range: Range<usize>,
    pub(crate) head: Head,
    pub(crate) defines: Vec<Name>,
    pub(crate) looked_far: bool,
    /// Counted here, where the text is in the cache and threads share the work.
    pub(crate) lines: Lines,
}

impl Piece {
    pub(crate) fn into_entry(self, unit: Unit, text: Bytes) -> Entry {
        let Self { head, defines, looked_far, lines, .. } = self;
        Entry { unit, head, text, defines, looked_far, lines }
    }
}

/// Consecutive units, and where and in which state the next starts.
struct Run {
    pieces: Vec<Piece>,
    end: usize,
    state: Atom,
}

impl Run {
    fn at(start: usize, state: Atom) -> Self {
        Self { pieces: Vec::new(), end: start, state }
    }

    /// Goes on until a unit ends at or after `until`.
    fn extend(&mut self, format: &dyn Format, text: &[u8], until: usize) {
        while self.end < until {
            let split = format.split(&text[self.end..], self.state);
            let range = self.end..self.end + split.length.clamp(1, text.len() - self.end);
            let head = Head::new(&split, self.state);
            (self.end, self.state) = (range.end, split.next_state);
            self.pieces.push(Piece {
                lines: Lines::of(&text[range.clone()]),
                range,
                head,
                defines: split.defines,
                looked_far: split.looked_far,
            });
        }
    }
}

/// Splits units off `text` until one ends at or after `until`. Also gives the state that follows.
///
/// Later stretches are split from a guessed border and state. A stretch counts only if the one before
/// it ends just there and so; else it is split again.
pub(crate) fn split(
    format: &dyn Format,
    text: &[u8],
    state: Atom,
    until: usize,
) -> (Vec<Piece>, Atom) {
    let mut run = Run::at(0, state);
    let lead = (until > STRETCH).then(|| format.guess_border(&text[LEAD..STRETCH])).flatten();
    run.extend(format, text, lead.map_or(until.min(STRETCH), |border| LEAD + border));
    if run.end < until && rayon::current_num_threads() > 1 {
        let starts = (run.end..until).step_by(STRETCH).skip(1);
        let guesses = starts.filter_map(|start| {
            Some(start + format.guess_border(&text[start..until.min(start + STRETCH)])?)
        });
        let borders: Vec<usize> = [run.end].into_iter().chain(guesses).chain([until]).collect();
        let guessed_state = run.state;
        let stretches = borders.par_windows(2).with_max_len(1).map(|pair| {
            let mut stretch = Run::at(pair[0], guessed_state);
            stretch.extend(format, text, pair[1]);
            (pair[0], stretch)
        });
        let stretches: Vec<(usize, Run)> = stretches.collect();
        run.pieces.reserve(stretches.iter().map(|(_, stretch)| stretch.pieces.len()).sum());
        for (start, stretch) in stretches {
            run.extend(format, text, start);
            if (run.end, run.state) == (start, guessed_state) {
                run.pieces.extend(stretch.pieces);
                (run.end, run.state) = (stretch.end, stretch.state);
            }
        }
    }
    run.extend(format, text, until);
    (run.pieces, run.state)
}

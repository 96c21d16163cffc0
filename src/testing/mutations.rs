//! The edits with which a fixture is checked.

use std::ops::Range;

use crate::source::{Db, File};

/// Each kind of edit is made at no more than this many places, which are spread over the file.
const MOST_OF_A_KIND: usize = 25;

/// One edit of the original text.
pub(super) struct Mutation {
    pub(super) range: Range<usize>,
    pub(super) text: Vec<u8>,
    pub(super) description: String,
}

pub(super) fn mutations(db: &dyn Db, file: File) -> Vec<Mutation> {
    let text = file.text(db, 0..usize::MAX);
    let edit = |range: Range<usize>, text: Vec<u8>, action: &str| {
        let description = format!("{action} on line {}", file.line_at(db, range.start) + 1);
        Mutation { range, text, description }
    };
    let units = file.starts(db, |_| true).into_iter();
    let units: Vec<_> = units.map(|(unit, start)| start..start + unit.text(db).len()).collect();
    let lines = (0..).map_while(|line| file.line_range(db, line));
    let lines = lines.filter(|line| !text[line.clone()].trim_ascii().is_empty());

    let raised = spread(numbers(&text)).map(|(range, number)| {
        let next = number + 1;
        edit(range, next.to_string().into(), &format!("changing {number} to {next}"))
    });
    let shortened = spread(lines.collect()).map(|line| edit(line, Vec::new(), "deleting the text"));
    let deleted = spread(units.clone()).map(|unit| edit(unit, Vec::new(), "deleting the unit"));
    let swapped = spread(units.windows(2).collect()).map(|pair| {
        let both = [&text[pair[1].clone()], &text[pair[0].clone()]].concat();
        edit(pair[0].start..pair[1].end, both, "swapping the next unit with the one")
    });
    raised.chain(shortened).chain(deleted).chain(swapped).collect()
}

/// The decimal numbers that are no part of a name or a type.
fn numbers(text: &[u8]) -> Vec<(Range<usize>, u64)> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.%@#!^$".contains(byte);
    let mut end = 0;
    let words = text.chunk_by(|a, b| is_in_word(a) == is_in_word(b)).filter_map(|word| {
        end += word.len();
        let number: u32 = str::from_utf8(word).ok()?.parse().ok()?;
        Some((end - word.len()..end, number.into()))
    });
    words.collect()
}

fn spread<T>(places: Vec<T>) -> impl Iterator<Item = T> {
    let step = places.len().div_ceil(MOST_OF_A_KIND).max(1);
    places.into_iter().step_by(step)
}

//! The lines with which LLVM and MLIR announce a snapshot, and cutting a dump at them.

use std::io::{self, Read};

use memchr::memmem::Finder;

use crate::formats::lexer::{Notation, count_lines, lossy, plain};
use crate::formats::text::BYTE_ORDER_MARK;
use crate::source::{MAX_FILE_SIZE, SourceError};

const CHUNK_SIZE: u64 = 256 << 10;

/// When a snapshot was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// Before the first pass, as `-print-changed` does.
    Start,
    /// Before its pass.
    Before,
    /// After its pass.
    After,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Banner {
    /// `None` for a remark such as `IR Pass … ignored`, which only ends the snapshot before it.
    pub(super) moment: Option<Moment>,
    pub(super) pass: String,
    pub(super) subject: String,
    /// `None` for machine code.
    pub(super) notation: Option<Notation>,
    /// Its length in bytes. Old versions of LLVM go on with the snapshot on the same line.
    pub(super) length: usize,
}

impl Banner {
    pub(super) fn parse(line: &[u8]) -> Option<Self> {
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let forms: [(&[u8], &[u8], _); 5] = [
            (b"; *** IR ", b" ***", Some(Notation::Llvm)),
            (b"*** IR ", b" ***", Some(Notation::Llvm)),
            (b"# *** IR ", b" ***", None),
            (b"// -----// IR ", b" //----- //", Some(Notation::Mlir)),
            (b"// *** IR ", b" ***", Some(Notation::Mlir)),
        ];
        let (opening, closing, notation) = forms.into_iter().find(|it| text.starts_with(it.0))?;
        let rest = &text[opening.len()..];
        let end = memchr::memmem::find(rest, closing)?;
        let words = lossy(&rest[..end]);
        let moments = [
            ("Dump After ", Moment::After),
            ("Dump Before ", Moment::Before),
            ("Dump At Start", Moment::Start),
            ("Dump At ", Moment::Before),
        ];
        let found = moments.into_iter().find_map(|it| Some((it.1, words.strip_prefix(it.0)?)));
        let about = found.map_or("", |(_, about)| about);
        let (pass, subject) =
            if notation == Some(Notation::Mlir) { mlir_names(about) } else { llvm_names(about) };
        let length = line.len() - rest.len() + end + closing.len();
        Some(Self { moment: found.map(|it| it.0), pass, subject, notation, length })
    }
}

/// From `SROAPass on f omitted because no change`.
fn llvm_names(about: &str) -> (String, String) {
    let remarks = [" omitted because no change", " filtered out", " (invalidated)"];
    let about = remarks.iter().find_map(|remark| about.strip_suffix(remark)).unwrap_or(about);
    let (pass, subject) = about.split_once(" on ").unwrap_or((about, ""));
    (pass.to_owned(), subject.to_owned())
}

/// From `CSE Failed (cse) ('func.func' operation: @f)`.
fn mlir_names(about: &str) -> (String, String) {
    let end = [" Failed", " (", ": "].iter().filter_map(|next| about.find(next)).min();
    let symbol = about.rsplit_once("' operation: ").and_then(|(_, it)| it.strip_suffix(')'));
    (about[..end.unwrap_or(about.len())].to_owned(), plain(symbol.unwrap_or("").as_bytes()))
}

/// A place in a dump.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) offset: usize,
    /// How many lines have ended before it.
    pub(super) line: usize,
}

impl Place {
    pub(super) fn after(self, text: &[u8]) -> Self {
        Self { offset: self.offset + text.len(), line: self.line + count_lines(text) }
    }
}

/// The banners in `text`, which starts a line, and their offsets.
pub(super) fn banners(text: &[u8]) -> impl Iterator<Item = (usize, Banner)> {
    let (finder, mut at) = (Finder::new(" IR "), 0);
    std::iter::from_fn(move || {
        loop {
            let found = at + finder.find(&text[at..])?;
            let start = memchr::memrchr(b'\n', &text[..found]).map_or(0, |end| end + 1);
            at = memchr::memchr(b'\n', &text[found..]).map_or(text.len(), |end| found + end);
            if let Some(banner) = Banner::parse(&text[start..at]) {
                return Some((start, banner));
            }
        }
    })
}

/// Gives `visit` each banner, its place, and the text from there up to the next. No more than that
/// is in memory at a time.
pub(super) fn for_each_section(
    mut source: impl Read,
    mut visit: impl FnMut(Banner, Place, &[u8]),
) -> io::Result<()> {
    let (mut buffer, mut place, mut open) = (Vec::new(), Place::default(), None);
    // The whole lines at the start of the buffer that have been searched.
    let mut searched = 0;
    loop {
        let old_length = buffer.len();
        let is_last = (&mut source).take(CHUNK_SIZE).read_to_end(&mut buffer)? == 0;
        let end = match memchr::memrchr(b'\n', &buffer[old_length..]) {
            _ if is_last => buffer.len(),
            Some(last) => old_length + last + 1,
            None => searched,
        };
        let mut done = 0;
        let found = banners(&buffer[searched..end]).map(|(at, it)| (searched + at, Some(it)));
        for (start, next) in found.chain(is_last.then_some((end, None))) {
            if let Some(banner) = std::mem::replace(&mut open, next) {
                visit(banner, place, &buffer[done..start]);
            }
            (place, done) = (place.after(&buffer[done..start]), start);
        }
        if is_last {
            return Ok(());
        }
        if open.is_none() {
            (place, done) = (place.after(&buffer[..end]), end);
        }
        buffer.drain(..done);
        searched = end - done;
        if buffer.len() > MAX_FILE_SIZE {
            return Err(io::Error::other(SourceError::TooLarge));
        }
    }
}

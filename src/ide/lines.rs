//! Lines and columns, found from the file's units so that no index of all lines has to be kept.

use crate::source::{Db, File};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// Bytes.
    Utf8,
    /// UTF-16 code units.
    #[default]
    Utf16,
}

impl Encoding {
    /// The columns that a byte adds. In UTF-16 a character's first byte stands for all of it.
    fn width(self, byte: u8) -> usize {
        match (self, byte) {
            (Self::Utf16, 0x80..0xC0) => 0,
            (Self::Utf16, 0xF0..) => 2,
            _ => 1,
        }
    }
}

/// A line and a column, both from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// Up to this many bytes ahead, reading on is cheaper than looking the line up.
const NEAR: usize = 16 << 10;

/// Converts between offsets and positions. Rising offsets cost only the text between them.
pub struct Locator<'db> {
    db: &'db dyn Db,
    file: File,
    encoding: Encoding,
    /// The last offset that was converted, its position, and text that follows it.
    offset: usize,
    position: Position,
    ahead: &'db [u8],
}

impl std::fmt::Debug for Locator<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Locator").field("file", &self.file).finish_non_exhaustive()
    }
}

impl<'db> Locator<'db> {
    /// A locator for `file` as it is now.
    pub fn new(db: &'db dyn Db, file: File, encoding: Encoding) -> Self {
        Self { db, file, encoding, offset: 0, position: Position::default(), ahead: &[] }
    }

    /// The position of `offset`, or of the file's end if that comes first.
    pub fn position(&mut self, offset: usize) -> Position {
        if offset < self.offset || offset - self.offset > NEAR {
            let line = self.file.line_at(self.db, offset);
            self.offset = self.file.line_range(self.db, line).map_or(0, |range| range.start);
            (self.position, self.ahead) = (Position { line, column: 0 }, &[]);
        }
        while self.offset < offset && self.has_text_ahead() {
            let (passed, ahead) = self.ahead.split_at(self.ahead.len().min(offset - self.offset));
            let line_start = memchr::memrchr(b'\n', passed).map_or(0, |feed| feed + 1);
            if line_start > 0 {
                let line = self.position.line + memchr::memchr_iter(b'\n', passed).count();
                self.position = Position { line, column: 0 };
            }
            let widths = passed[line_start..].iter().map(|&byte| self.encoding.width(byte));
            self.position.column += widths.sum::<usize>();
            (self.offset, self.ahead) = (self.offset + passed.len(), ahead);
        }
        self.position
    }

    fn has_text_ahead(&mut self) -> bool {
        if self.ahead.is_empty()
            && let Some((unit, start)) = self.file.unit_at(self.db, self.offset)
        {
            self.db.unwind_if_revision_cancelled();
            self.ahead = &unit.text(self.db)[self.offset - start..];
        }
        !self.ahead.is_empty()
    }

    /// The offset of `position`, unless that lies past the end of its line or of the file.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let (offset, is_within) = self.find(position);
        is_within.then_some(offset)
    }

    /// The offset of `position`, or else of the end of its line or of the file.
    pub fn nearest_offset(&self, position: Position) -> usize {
        self.find(position).0
    }

    /// A column within a character stands for the start of that character.
    fn find(&self, position: Position) -> (usize, bool) {
        let Some(range) = self.file.line_range(self.db, position.line) else {
            return (self.file.size(self.db), false);
        };
        let text = self.file.text(self.db, range.clone());
        let line = text.strip_suffix(b"\n").unwrap_or(&text);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let (mut column, mut character) = (0, 0);
        for (index, &byte) in line.iter().enumerate() {
            if !(0x80..0xC0).contains(&byte) {
                character = index;
            }
            column += self.encoding.width(byte);
            if column > position.column {
                return (range.start + character, true);
            }
        }
        (range.start + line.len(), column == position.column)
    }
}

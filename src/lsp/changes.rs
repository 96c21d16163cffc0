//! Keeping the text of a document the same as the editor's.
//!
//! The protocol ends a line at a lone carriage return too, and the readers do not. So a line feed
//! stands in for each, and its place is remembered, since a later edit may make it half of a CRLF.

use std::sync::Arc;

use gen_lsp_types::{OptionalVersionedTextDocumentIdentifier, Position, Range};
use rayon::prelude::*;
use serde::Deserialize;

use super::content::{INVALID_BYTE, LONE_SURROGATE};
use super::document::Document;
use super::wire::from_position;
use crate::ide::Encoding;
use crate::source::SourceError;

/// The parameters of `didChange`. The protocol's own type would copy a whole text, and would take
/// a change with a malformed range for one of the whole document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Changes {
    pub(super) text_document: OptionalVersionedTextDocumentIdentifier,
    pub(super) content_changes: Vec<Change>,
}

/// New text for a range, or for the whole document.
#[derive(Deserialize)]
pub(super) struct Change {
    pub(super) range: Option<Range>,
    text: String,
}

/// Turns the lone carriage returns of `text` into line feeds, and tells where they were.
pub(super) fn replace_lone_returns(text: &mut [u8]) -> Vec<usize> {
    // Most files have no carriage return, and threads share the search of a large one.
    if !text.par_chunks(1 << 20).any(|chunk| memchr::memchr(b'\r', chunk).is_some()) {
        return Vec::new();
    }
    let returns = memchr::memchr_iter(b'\r', text);
    let lone: Vec<usize> = returns.filter(|&index| text.get(index + 1) != Some(&b'\n')).collect();
    lone.iter().for_each(|&index| text[index] = b'\n');
    lone
}

impl Document {
    pub(super) fn change(&mut self, changes: Vec<Change>) -> Result<(), SourceError> {
        std::mem::take(&mut self.is_outdated).raise();
        changes.into_iter().try_for_each(|Change { range, text }| match range {
            Some(range) => self.replace_range(range, text),
            None => self.replace_all(text.into_bytes()),
        })
    }

    /// The bytes in `range` as the editor has them.
    pub(super) fn editor_text(&self, range: std::ops::Range<usize>) -> Vec<u8> {
        let mut text = self.file.text(&self.db, range.clone());
        for &offset in self.lone_returns.iter().filter(|offset| range.contains(offset)) {
            text[offset - range.start] = b'\r';
        }
        text
    }

    fn replace_all(&mut self, mut text: Vec<u8>) -> Result<(), SourceError> {
        self.lone_returns = Arc::new(replace_lone_returns(&mut text));
        self.db.replace(self.file, text)
    }

    fn replace_range(&mut self, range: Range, new: String) -> Result<(), SourceError> {
        let (first, last) = (range.start.min(range.end), range.start.max(range.end));
        let (mut start, cut_before, _) = self.boundary(first);
        let (mut end, cut, rest) = self.boundary(last);
        let mut text = self.stand_ins(cut_before) + &new;
        if cut > 0 {
            let character = &rest[..rest.ceil_char_boundary(1)];
            text += &self.stand_ins(self.width(character) - cut);
            end += character.len();
        }
        let mut text = text.into_bytes();
        // Whether a carriage return is lone depends on what follows it.
        if start > 0 && self.lone_returns.binary_search(&(start - 1)).is_ok() {
            start -= 1;
            text.insert(0, b'\r');
        }
        if text.ends_with(b"\r") && self.editor_text(end..end + 1) == b"\n" {
            end += 1;
            text.push(b'\n');
        }
        let added = replace_lone_returns(&mut text).into_iter().map(|offset| start + offset);
        let before = self.lone_returns.iter().copied().filter(|&offset| offset < start);
        let after = self.lone_returns.iter().filter(|&&offset| offset >= end);
        let moved = after.map(|offset| offset - end + start + text.len());
        self.lone_returns = Arc::new(before.chain(added).chain(moved).collect());
        self.db.edit(self.file, start..end, text)
    }

    /// The offset of the character that holds `position`, how many of its columns precede the
    /// position, and the text that starts with it. An editor may delete half of a surrogate pair.
    fn boundary(&self, position: Position) -> (usize, usize, String) {
        let (mut locator, position) = (self.locator(), from_position(position));
        let offset = locator.nearest_offset(position);
        let rest = self.file.text(&self.db, offset..offset + char::MAX_LEN_UTF8);
        let is_wide = rest.first().is_some_and(|byte| !byte.is_ascii());
        let cut = if is_wide { position.column - locator.position(offset).column } else { 0 };
        (offset, cut, String::from_utf8_lossy(&rest).into_owned())
    }

    fn width(&self, text: &str) -> usize {
        match self.client.encoding {
            Encoding::Utf8 => text.len(),
            Encoding::Utf16 => text.encode_utf16().count(),
        }
    }

    /// Text that takes as many `columns` as what is left of a character.
    fn stand_ins(&self, columns: usize) -> String {
        let stand_in = match self.client.encoding {
            Encoding::Utf8 => char::from(INVALID_BYTE),
            Encoding::Utf16 => LONE_SURROGATE,
        };
        std::iter::repeat_n(stand_in, columns).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::Database;
    use crate::formats::Language;

    /// Each offset of `text` that has a position, with that position.
    fn positions(text: &[u16]) -> Vec<(usize, Position)> {
        let (mut all, mut position) = (vec![(0, Position::default())], Position::default());
        for (index, &unit) in text.iter().enumerate() {
            position = match unit {
                13 if text.get(index + 1) == Some(&10) => continue,
                10 | 13 => Position { line: position.line + 1, character: 0 },
                _ => Position { character: position.character + 1, ..position },
            };
            all.push((index + 1, position));
        }
        all
    }

    #[test]
    fn any_edits_leave_the_text_of_the_editor() {
        let mut random = SmallRng::seed_from_u64(1);
        let db = Database::new();
        let format = Language::Llvm.format(db.read_options());
        let mut document =
            Document::new(db, format, Vec::new(), ("a.ll".into(), 0), Arc::default()).unwrap();
        let mut editor: Vec<u16> = Vec::new();
        for _ in 0..3000 {
            let places = positions(&editor);
            let first = random.random_range(0..places.len());
            let last = (first + random.random_range(0..4)).min(places.len() - 1);
            let text = *["", "\r", "\n", "\r\n", "\n\r", "a", "é🦀"].choose(&mut random).unwrap();
            editor.splice(places[first].0..places[last].0, text.encode_utf16());
            let range = Some(Range { start: places[first].1, end: places[last].1 });
            document.change(vec![Change { range, text: text.to_owned() }]).unwrap();

            // Two halves that meet again stay two stand-ins.
            let blur = |unit| if (0xd800..0xe000).contains(&unit) { 0xfffd } else { unit };
            let ours = String::from_utf8(document.editor_text(0..usize::MAX)).unwrap();
            assert!(ours.encode_utf16().map(blur).eq(editor.iter().copied().map(blur)), "{ours:?}");
        }
    }
}

//! Text with named ranges that follow its edits.

use std::ops::Range;

use memchr::memmem;

const OPEN: &[u8] = b"<|";
const CLOSE: &[u8] = b"|>";

#[derive(Debug, Default)]
pub(super) struct MarkedText {
    pub(super) bytes: Vec<u8>,
    /// In the order of the text.
    markers: Vec<(String, Range<usize>)>,
}

/// If `text` follows the opening of a marker: its name, its content and the text after it.
#[track_caller]
fn marker(text: &[u8]) -> Option<(String, &[u8], &[u8])> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (name, rest) = text.split_at(text.iter().take_while(is_in_name).count());
    let name = Some(String::from_utf8_lossy(name).into_owned()).filter(|name| !name.is_empty())?;
    if let Some(rest) = rest.strip_prefix(CLOSE) {
        return Some((name, b"", rest));
    }
    let rest = rest.strip_prefix(b":")?;
    let end = memmem::find(rest, CLOSE).filter(|&end| memmem::find(&rest[..end], OPEN).is_none());
    let Some(end) = end else { panic!("the marker `{name}` needs `|>` before any other opens") };
    Some((name, &rest[..end], &rest[end + CLOSE.len()..]))
}

impl MarkedText {
    #[track_caller]
    pub(super) fn parse(mut text: &[u8]) -> Self {
        let mut parsed = Self::default();
        while let Some(open) = memmem::find(text, OPEN) {
            parsed.bytes.extend(&text[..open]);
            text = &text[open + OPEN.len()..];
            let Some((name, content, rest)) = marker(text) else {
                parsed.bytes.extend(OPEN);
                continue;
            };
            let start = parsed.bytes.len();
            parsed.markers.push((name, start..start + content.len()));
            parsed.bytes.extend(content);
            text = rest;
        }
        parsed.bytes.extend(text);
        parsed
    }

    /// The positions among all markers of those called `name`, of which there must be one.
    #[track_caller]
    pub(super) fn find(&self, name: &str) -> Vec<usize> {
        let found = (0..self.markers.len()).filter(|&index| self.markers[index].0 == name);
        let found: Vec<usize> = found.collect();
        let names = || self.markers.iter().map(|(name, _)| name).collect::<Vec<_>>();
        assert!(!found.is_empty(), "there is no marker `{name}`, only {:?}", names());
        found
    }

    pub(super) fn range(&self, index: usize) -> Range<usize> {
        self.markers[index].1.clone()
    }

    /// Replaces the content of the marker at `index`. Even an empty neighbour stays on its side.
    pub(super) fn fill(&mut self, index: usize, text: &[u8]) {
        let old = self.range(index);
        self.bytes.splice(old.clone(), text.iter().copied());
        let moved = |offset: usize| offset - old.len() + text.len();
        self.markers[index].1.end = moved(old.end);
        for (_, range) in &mut self.markers[index + 1..] {
            *range = moved(range.start)..moved(range.end);
        }
    }

    /// Replaces the bytes in `old`. A marker that loses one of its ends is dropped.
    pub(super) fn splice(&mut self, old: Range<usize>, text: &[u8]) {
        self.bytes.splice(old.clone(), text.iter().copied());
        let moved = |offset: usize| offset - old.len() + text.len();
        self.markers.retain_mut(|(_, range)| {
            *range = if range.end <= old.start {
                range.clone()
            } else if old.end <= range.start {
                moved(range.start)..moved(range.end)
            } else if range.start <= old.start && old.end <= range.end {
                range.start..moved(range.end)
            } else {
                return false;
            };
            true
        });
    }
}

//! The source of a front end, cut into items, so that an edit costs what the items that it touches do.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

/// The most items in one chunk. A position is found by going through the chunks, and then through one.
const CHUNK: usize = if cfg!(test) { 4 } else { 128 };

/// A line, and a column in UTF-16 units, both from zero. So the language server protocol counts.
pub type Position = (usize, usize);

/// One item of some [`Items`]. It stays the same while edits change the item, and is not used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(u64);

/// A text that is cut before each line which starts an item, such as a function. Lower each item to one
/// unit with spans that count from its start, and [`Items::position`] turns those into positions.
///
/// ```
/// use nestdb::build::Items;
///
/// let mut items = Items::new(|line| line.starts_with("fn "));
/// let [_, second] = items.edit(None, "fn a() {}\nfn b() {}\n")[..] else { unreachable!() };
/// assert_eq!(items.edit(Some([(0, 8), (0, 8)]), "\n").len(), 1);
/// assert_eq!((items.text(second), items.position(second, 3)), (Some("fn b() {}\n"), (2, 3)));
/// ```
#[derive(Debug)]
pub struct Items {
    starts_item: fn(&str) -> bool,
    /// There is at least one, and each has an item.
    chunks: Vec<Chunk>,
    items: FxHashMap<ItemId, Item>,
    last_id: u64,
}

#[derive(Debug)]
struct Item {
    text: String,
    chunk: u64,
}

/// An item, and the number of its line feeds.
type Member = (ItemId, usize);

#[derive(Debug)]
struct Chunk {
    id: u64,
    members: Vec<Member>,
    line_feeds: usize,
}

/// The index of a chunk, and that of an item in it.
type Place = (usize, usize);

/// The first of some parts with these `line_feeds` that holds the start of `line`, or else the last; and
/// the line within it.
fn find_line(line_feeds: impl ExactSizeIterator<Item = usize>, mut line: usize) -> (usize, usize) {
    let last = line_feeds.len() - 1;
    for (index, count) in line_feeds.enumerate().take(last) {
        if line < count {
            return (index, line);
        }
        line -= count;
    }
    (last, line)
}

/// A position past the end of a line or of the `text` stands for that end.
fn offset_of(text: &str, (line, mut column): Position) -> usize {
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let before = text[start..].chars().take_while(|&c| {
        let left = column.checked_sub(c.len_utf16()).filter(|_| !matches!(c, '\r' | '\n'));
        left.inspect(|&left| column = left).is_some()
    });
    start + before.map(char::len_utf8).sum::<usize>()
}

impl Items {
    /// An empty text. `starts_item` is shown one line at a time. What precedes the first line that it
    /// accepts is an item too.
    pub fn new(starts_item: fn(&str) -> bool) -> Self {
        let chunks = vec![Chunk { id: 0, members: vec![(ItemId(0), 0)], line_feeds: 0 }];
        let items = [(ItemId(0), Item { text: String::new(), chunk: 0 })].into_iter().collect();
        Self { starts_item, chunks, items, last_id: 0 }
    }

    /// The text of `item`, unless an edit has removed it.
    pub fn text(&self, item: ItemId) -> Option<&str> {
        self.items.get(&item).map(|item| &*item.text)
    }

    /// Each item with its text, in order.
    pub fn iter(&self) -> impl Iterator<Item = (ItemId, &str)> {
        self.members_from((0, 0)).map(|item| (item, &*self.items[&item].text))
    }

    /// The items that have any of these `lines`, in order.
    pub fn on_lines(&self, lines: RangeInclusive<usize>) -> impl Iterator<Item = ItemId> {
        let (first, last) = (self.place_of(*lines.start()).0, self.place_of(*lines.end()).0);
        let count = if lines.is_empty() { 0 } else { self.distance(first, last) + 1 };
        self.members_from(first).take(count)
    }

    /// The position in the whole text of the byte `offset` of `item`, or else of the item's end.
    ///
    /// # Panics
    /// If the item has been removed.
    pub fn position(&self, item: ItemId, offset: u32) -> Position {
        let Item { text, chunk } = &self.items[&item];
        let index =
            self.chunks.iter().position(|it| it.id == *chunk).expect("an item is in a chunk");
        let chunks = self.chunks[..index].iter().map(|chunk| chunk.line_feeds);
        let members = self.chunks[index].members.iter().take_while(|&&(other, _)| other != item);
        let first_line: usize = chunks.chain(members.map(|&(_, line_feeds)| line_feeds)).sum();
        let before = &text[..text.floor_char_boundary(offset as usize)];
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        (first_line + before.matches('\n').count(), column)
    }

    /// Replaces the text between two positions, or all of it. Returns the items that this has changed,
    /// added or removed.
    pub fn edit(&mut self, range: Option<[Position; 2]>, new: &str) -> Vec<ItemId> {
        let [start, end] = range.unwrap_or([(0, 0), (usize::MAX, usize::MAX)]);
        let [(start, start_offset), (last, end_offset)] =
            [start, end.max(start)].map(|it| self.locate(it));
        // The edit may break the word that starts its item, which then belongs to the one before.
        let first = match start {
            (0, 0) => start,
            (chunk, 0) => (chunk - 1, self.chunks[chunk - 1].members.len() - 1),
            (chunk, index) => (chunk, index - 1),
        };
        let before = if first == start { "" } else { self.text_at(first) };
        let text =
            [before, &self.text_at(start)[..start_offset], new, &self.text_at(last)[end_offset..]]
                .concat();
        let old: Vec<ItemId> =
            self.members_from(first).take(self.distance(first, last) + 1).collect();
        let (members, changed) = self.replace(&old, &self.split(&text));
        self.splice(first, last, members);
        changed
    }

    fn members_from(&self, (chunk, index): Place) -> impl Iterator<Item = ItemId> {
        self.chunks[chunk..]
            .iter()
            .flat_map(|chunk| &chunk.members)
            .skip(index)
            .map(|member| member.0)
    }

    /// The number of steps from `first` to `last`, which is not before it.
    fn distance(&self, first: Place, last: Place) -> usize {
        let between = self.chunks[first.0..last.0].iter().map(|chunk| chunk.members.len());
        between.sum::<usize>() + last.1 - first.1
    }

    fn text_at(&self, (chunk, index): Place) -> &str {
        &self.items[&self.chunks[chunk].members[index].0].text
    }

    /// The item that holds `line`, and the line within it.
    fn place_of(&self, line: usize) -> (Place, usize) {
        let (chunk, line) = find_line(self.chunks.iter().map(|chunk| chunk.line_feeds), line);
        let (index, line) =
            find_line(self.chunks[chunk].members.iter().map(|member| member.1), line);
        ((chunk, index), line)
    }

    /// The item that holds a position, and the offset in it.
    fn locate(&self, (line, column): Position) -> (Place, usize) {
        let (place, line) = self.place_of(line);
        (place, offset_of(self.text_at(place), (line, column)))
    }

    fn split<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let (mut pieces, mut start, mut end) = (Vec::new(), 0, 0);
        for line in text.split_inclusive('\n') {
            if end > 0 && (self.starts_item)(line) {
                pieces.push(&text[std::mem::replace(&mut start, end)..end]);
            }
            end += line.len();
        }
        pieces.push(&text[start..]);
        pieces
    }

    fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Makes items of `texts` in place of the `old` ones, and tells which that changes. Equal texts at
    /// both ends keep their items, and the others are paired in order.
    fn replace(&mut self, old: &[ItemId], texts: &[&str]) -> (Vec<Member>, Vec<ItemId>) {
        let is_same = |&(item, text): &(&ItemId, &&str)| self.items[item].text == *text;
        let prefix = old.iter().zip(texts).take_while(is_same).count();
        let suffix = old[prefix..]
            .iter()
            .rev()
            .zip(texts[prefix..].iter().rev())
            .take_while(is_same)
            .count();
        let mut reusable = old[prefix..old.len() - suffix].iter().copied();
        let (mut ids, mut changed) = (old[..prefix].to_vec(), Vec::new());
        for &text in &texts[prefix..texts.len() - suffix] {
            let id = reusable.next().unwrap_or_else(|| ItemId(self.new_id()));
            let item = self
                .items
                .entry(id)
                .or_insert_with(|| Item { text: String::new(), chunk: u64::MAX });
            if item.text != text {
                item.text = text.to_owned();
                changed.push(id);
            }
            ids.push(id);
        }
        changed.extend(reusable.inspect(|id| drop(self.items.remove(id))));
        ids.extend(&old[old.len() - suffix..]);
        (
            ids.into_iter().zip(texts.iter().map(|text| text.matches('\n').count())).collect(),
            changed,
        )
    }

    /// Puts `new`, which is not empty, in the place of the items from `first` to `last`.
    fn splice(&mut self, first: Place, last: Place, new: Vec<Member>) {
        let (before, after) =
            (&self.chunks[first.0].members[..first.1], &self.chunks[last.0].members[last.1 + 1..]);
        let all = [before, &new, after].concat();
        let is_one_chunk = first.0 == last.0 && all.len() <= CHUNK;
        let mut chunks = Vec::new();
        for members in all.chunks(all.len().div_ceil(all.len().div_ceil(CHUNK))) {
            let id = if is_one_chunk { self.chunks[first.0].id } else { self.new_id() };
            for (item, _) in if is_one_chunk { &new } else { members } {
                self.items.entry(*item).and_modify(|item| item.chunk = id);
            }
            chunks.push(Chunk {
                id,
                members: members.to_vec(),
                line_feeds: members.iter().map(|it| it.1).sum(),
            });
        }
        self.chunks.splice(first.0..=last.0, chunks);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn starts_item(line: &str) -> bool {
        line.starts_with("fn")
    }

    fn texts(items: &Items) -> BTreeMap<ItemId, String> {
        items.iter().map(|(item, text)| (item, text.to_owned())).collect()
    }

    #[test]
    fn edits_leave_what_they_leave_of_a_plain_string() {
        let mut rng = SmallRng::seed_from_u64(0);
        let (mut items, mut plain) = (Items::new(starts_item), String::new());
        for _ in 0..1500 {
            let words = ["fn", "\nfn", "\nfn a\n", "f", "n", "\n", "\r\n", "𝒳é"];
            let new: String =
                (0..rng.random_range(0..6)).map(|_| *words.choose(&mut rng).unwrap()).collect();
            let start = (rng.random_range(0..plain.lines().count() + 2), rng.random_range(0..4));
            let end = start.max((
                start.0 + [0, 0, 0, 1, 2, 7].choose(&mut rng).unwrap(),
                rng.random_range(0..4),
            ));
            let before = texts(&items);
            let mut changed = items.edit(Some([start, end]), &new);
            plain.replace_range(offset_of(&plain, start)..offset_of(&plain, end), &new);

            let after = texts(&items);
            let mut differing = Vec::from_iter(before.keys().chain(after.keys()).copied());
            differing.retain(|item| before.get(item) != after.get(item));
            differing.sort();
            differing.dedup();
            changed.sort();
            assert_eq!(changed, differing);
            assert_eq!(Vec::from_iter(items.iter().map(|it| it.1)), items.split(&plain));
            let mut line = 0;
            for (item, text) in items.iter() {
                assert_eq!(items.position(item, 0), (line, 0));
                assert_eq!(Vec::from_iter(items.on_lines(line..=line)), [item]);
                line += text.matches('\n').count();
            }
        }
        assert!(items.chunks.len() > 3);
    }
}

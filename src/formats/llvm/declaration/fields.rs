//! Finding the parts of a node without reading its tokens, since a module has millions of nodes.

use smallvec::SmallVec;

use crate::formats::scan::Scan;

/// The fields of a specialised node.
pub(crate) struct Fields<'a> {
    text: &'a str,
    /// Where the name of each ends.
    colons: SmallVec<[u32; 16]>,
}

impl<'a> Fields<'a> {
    /// Those of the node with which `text` starts, unless it is not closed or holds a comment.
    #[inline]
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        let (bytes, mut colons, mut depth) = (text.as_bytes(), SmallVec::new(), 0_usize);
        let mut marks = Scan::new(bytes, 0, |bytes| bytes.any_of(b":()\";/="));
        loop {
            let at = marks.next()?;
            match bytes[at] {
                b':' if depth == 1 => colons.push(at as u32),
                b':' => {}
                b'(' => depth += 1,
                b')' if depth > 1 => depth -= 1,
                b')' => return Some(Self { text, colons }),
                b'"' => marks.skip_to(string_end(bytes, at)?),
                _ => return None,
            }
        }
    }

    /// The name of each field that holds metadata, and the text from its `!` on.
    #[inline]
    pub(crate) fn references(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        self.colons.iter().filter_map(|&colon| {
            let (before, after) = self.text.as_bytes().split_at(colon as usize);
            let value = after[1..].trim_ascii_start();
            let name = || before.rsplit(|byte| !byte.is_ascii_alphabetic()).next();
            value.starts_with(b"!").then(name)?.map(|name| (name, value))
        })
    }

    /// The value of the field `name` up to any comma or bracket, unless it is `null`.
    #[inline]
    pub(crate) fn get(&self, name: &str) -> Option<&'a str> {
        let is_named = |&&colon: &&u32| {
            let before = self.text.as_bytes()[..colon as usize].strip_suffix(name.as_bytes());
            before.and_then(<[u8]>::last).is_some_and(|byte| !byte.is_ascii_alphabetic())
        };
        let rest = &self.text[*self.colons.iter().find(is_named)? as usize + 1..];
        let value = rest[..memchr::memchr2(b',', b')', rest.as_bytes())?].trim_ascii();
        (value != "null").then_some(value)
    }
}

#[inline]
fn string_end(text: &[u8], quote: usize) -> Option<usize> {
    Some(quote + 2 + memchr::memchr(b'"', &text[quote + 1..])?)
}

/// What stands between the commas in the first brackets of `text`, unless they are not closed or
/// hold a comment.
#[inline]
pub(crate) fn items(text: &str) -> Option<SmallVec<[&str; 16]>> {
    let bytes = text.as_bytes();
    let mut marks = Scan::new(bytes, 0, |bytes| bytes.any_of(b",()[]{}<>\";/"));
    let mut start = marks.next().filter(|&at| matches!(bytes[at], b'(' | b'{'))? + 1;
    let (mut found, mut depth) = (SmallVec::new(), 0_usize);
    loop {
        let at = marks.next()?;
        match bytes[at] {
            b',' | b')' | b'}' if depth == 0 => {
                match text[start..at].trim_ascii() {
                    "" => {}
                    item => found.push(item),
                }
                if bytes[at] != b',' {
                    return Some(found);
                }
                start = at + 1;
            }
            b',' => {}
            b'"' => marks.skip_to(string_end(bytes, at)?),
            b'(' | b'{' | b'[' | b'<' => depth += 1,
            b';' | b'/' => return None,
            _ => depth = depth.checked_sub(1)?,
        }
    }
}

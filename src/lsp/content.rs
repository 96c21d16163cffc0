//! Parsing the content of a message.
//!
//! A file's text is one string of many megabytes. Parsed whole, it would be copied three times, and
//! only after all of it had arrived. So it is unescaped piece by piece as it comes.
//!
//! An editor's text need not be Unicode. To refuse the message would lose the edit, so what is not
//! gets a stand-in that takes as many columns.

use std::io::{self, BufRead, Read};

use rayon::prelude::*;
use serde_json::{Deserializer, Value};
use wide::u8x16;

use super::transport::Message;

/// About as much as a pipe holds.
const PIECE: usize = 64 << 10;

const PAGE: usize = 4 << 10;

/// The system may map this many bytes at once. Two threads that wait for the same do the work twice.
const HUGE_PAGE: usize = 2 << 20;

/// A header may announce more than ever arrives.
const MOST_MAPPED_AHEAD: usize = 64 << 20;

/// What stands in for the long string while the rest is parsed, as JSON and as its value.
const STAND_IN: (&[u8], &str) = (br#""\u0000long\u0000""#, "\0long\0");

/// Stands for half of a surrogate pair.
pub(super) const LONE_SURROGATE: char = char::REPLACEMENT_CHARACTER;

/// Stands for a byte that is no part of a character.
pub(super) const INVALID_BYTE: u8 = 0x7f;

/// Parses all that `input` holds, which is `length` bytes unless it ends early. An invalid message
/// may be left partly unread.
pub(super) fn parse(
    mut input: impl BufRead,
    length: usize,
) -> io::Result<serde_json::Result<Message>> {
    let mut content = Vec::new();
    input.by_ref().take(2 * PIECE as u64).read_to_end(&mut content)?;
    let mut long_string = None;
    if let Some(start) = open_string(&content).filter(|start| content.len() - start > PIECE) {
        let mut pending = content.split_off(start);
        let mut text = room_for(length)?;
        if let Err(error) = unescape(&mut input, &mut pending, &mut text)? {
            return Ok(Err(error));
        }
        content.extend([STAND_IN.0, &pending].concat());
        long_string = Some(text);
    }
    input.read_to_end(&mut content)?;
    let message = serde_json::from_slice(&content).or_else(|_| {
        make_unicode(&mut content);
        serde_json::from_slice(&content)
    });
    Ok(message.map(|mut message: Message| {
        if let Some((text, place)) = long_string.zip(find_stand_in(&mut message.params)) {
            *place = text;
        }
        message
    }))
}

/// An empty string with room for `length` bytes. Threads share the wait for its first pages, which would
/// otherwise hold up the reading.
fn room_for(length: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length)?;
    let first = &mut bytes.spare_capacity_mut()[..length.min(MOST_MAPPED_AHEAD)];
    let unaligned = first.as_ptr().align_offset(HUGE_PAGE).min(first.len());
    let (head, rest) = first.split_at_mut(unaligned);
    let parts = rayon::iter::once(head).chain(rest.par_chunks_mut(HUGE_PAGE));
    parts.for_each(|part| part.chunks_mut(PAGE).for_each(|page| _ = page[0].write(0)));
    Ok(String::from_utf8(bytes).unwrap_or_default())
}

/// Where the string starts that is still open at the end of `json`.
fn open_string(json: &[u8]) -> Option<usize> {
    let (mut open, mut escaped) = (None, None);
    for at in memchr::memchr2_iter(b'"', b'\\', json) {
        match json[at] {
            _ if escaped == Some(at) => {}
            b'\\' => escaped = Some(at + 1),
            _ => open = open.xor(Some(at)),
        }
    }
    open
}

/// Appends to `text` the string that starts `pending` and goes on in `input`. What has been read
/// past its end is left in `pending`.
fn unescape(
    input: &mut impl BufRead,
    pending: &mut Vec<u8>,
    text: &mut String,
) -> io::Result<serde_json::Result<()>> {
    let mut buffer = Vec::new();
    loop {
        // A space is no part of an escape or of a wider character, so a piece may end after one.
        input.read_until(b' ', pending)?;
        let (end, has_more) = (pending.len(), pending.ends_with(b" "));
        pending.extend(has_more.then_some(b'"'));
        let piece = first_string(pending).or_else(|_| {
            make_unicode(&mut pending[..end]);
            first_string(pending)
        });
        let parsed = match piece {
            Ok((piece, parsed)) => {
                text.push_str(&piece);
                parsed
            }
            Err(error) => return Ok(Err(error)),
        };
        if parsed <= end {
            pending.truncate(end);
            pending.drain(..parsed);
            return Ok(Ok(()));
        }
        // The added quote has closed this piece, and opens the next.
        pending.drain(..end);
        let arrived = match input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            arrived => arrived?,
        };
        let length = memchr::memrchr(b' ', arrived).map_or(0, |space| space + 1);
        match plain_piece(&arrived[..length], &mut buffer) {
            Some(piece) => text.push_str(piece),
            None => pending.extend_from_slice(&arrived[..length]),
        }
        input.consume(length);
    }
}

/// What `json` spells, if it is a valid part of one string and has only the commonest escapes. A
/// file has one every few words, at each of which the JSON parser would start a new search and copy.
fn plain_piece<'a>(json: &[u8], buffer: &'a mut Vec<u8>) -> Option<&'a str> {
    const WIDTH: usize = 32;
    buffer.resize(json.len() + WIDTH, 0);
    let (mut rest, mut length) = (json, 0);
    while !rest.is_empty() {
        let chunk: [u8; WIDTH] = rest
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
        buffer[length..][..WIDTH].copy_from_slice(&chunk);
        let special = special_bytes(&chunk[..16]) | special_bytes(&chunk[16..]) << 16;
        if special == 0 {
            (rest, length) = (&rest[WIDTH..], length + WIDTH);
            continue;
        }
        let plain = special.trailing_zeros() as usize;
        length += plain;
        (buffer[length], rest) = match &rest[plain..] {
            [] => break,
            [b'\\', letter, rest @ ..] => (ESCAPED[usize::from(*letter)]?, rest),
            _ => return None,
        };
        length += 1;
    }
    simdutf8::basic::from_utf8(&buffer[..length]).ok()
}

/// What each letter of the commonest escapes stands for. Which comes next is too hard to predict for a branch.
static ESCAPED: [Option<u8>; 256] = {
    let (letters, bytes) = (b"\"\\/nrt", b"\"\\/\n\r\t");
    let (mut table, mut index) = ([None; 256], 0);
    while index < letters.len() {
        table[letters[index] as usize] = Some(bytes[index]);
        index += 1;
    }
    table
};

/// A bit for each of 16 `bytes` that cannot stand for itself in a string.
#[inline(always)]
fn special_bytes(bytes: &[u8]) -> u32 {
    let bytes = u8x16::from(bytes);
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let controls = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
    (is(b'"') | is(b'\\') | controls).to_bitmask()
}

/// The string with which `json` starts, and the length of its spelling.
fn first_string(json: &[u8]) -> serde_json::Result<(String, usize)> {
    let mut strings = Deserializer::from_slice(json).into_iter::<String>();
    Ok((strings.next().transpose()?.unwrap_or_default(), strings.byte_offset()))
}

/// Puts stand-ins in the place of invalid bytes and of the escapes of lone surrogates.
fn make_unicode(json: &mut [u8]) {
    let mut valid = 0;
    while let Err(error) = std::str::from_utf8(&json[valid..]) {
        valid += error.valid_up_to();
        json[valid] = INVALID_BYTE;
    }
    let code_unit = |json: &[u8], at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(distance) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += distance;
        match (code_unit(json, at), code_unit(json, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 12,
            (Some(0xd800..0xe000), _) => json[at..at + 6].copy_from_slice(b"\\ufffd"),
            _ => at += 2,
        }
    }
}

/// The parser limits how deeply values nest.
fn find_stand_in(value: &mut Value) -> Option<&mut String> {
    match value {
        Value::String(text) if text == STAND_IN.1 => Some(text),
        Value::Array(items) => items.iter_mut().find_map(find_stand_in),
        Value::Object(fields) => fields.values_mut().find_map(find_stand_in),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_message_in_pieces_is_what_it_is_whole() {
        let parts = ["word", "\\n", "\\\"", "\\\\", "é", "\\ud83e\\udd80", "\\u0020", " "];
        let mut random = SmallRng::seed_from_u64(1);
        for round in 0..24 {
            let mut choices = parts[..parts.len() - usize::from(round % 4 == 0)].to_vec();
            choices.retain(|part| round % 3 != 2 || !part.starts_with("\\u"));
            let mut string = |most: usize| -> String {
                let count = random.random_range(0..most);
                (0..count).map(|_| *choices.choose(&mut random).unwrap()).collect()
            };
            let (first, second, third) = (string(20_000), string(100_000), string(20_000));
            let fault = if round % 6 == 5 { "\\x" } else { "" };
            let json = format!(
                r#"{{"params": ["{first}", {{"text": "{second}{fault}"}}, "{third}"], "id": 1}}"#
            );
            let input =
                io::BufReader::with_capacity([PIECE, 1000, 7][round % 5 % 3], json.as_bytes());
            let found = parse(input, json.len()).unwrap().map(|message| message.params);
            let whole = serde_json::from_str(&json).map(|message: Message| message.params);
            assert!(found.ok() == whole.ok(), "round {round}");
        }
    }

    #[test]
    fn a_plain_piece_is_what_the_parser_reads() {
        let plain = ["a long word", " ", "é", "\\n", "\\r", "\\t", "\\/", "\\\"", "\\\\"];
        let (mut random, mut buffer) = (SmallRng::seed_from_u64(1), Vec::new());
        for _ in 0..5000 {
            let count = random.random_range(0..20);
            let mut parts = Vec::from_iter((0..count).map(|_| *plain.choose(&mut random).unwrap()));
            let odd = *["", "", "\"", "\\", "\n", "\0", "\\u0041"].choose(&mut random).unwrap();
            parts.insert(random.random_range(0..=count), odd);
            let json = parts.concat();
            let expected = serde_json::from_str::<String>(&format!("\"{json}\"")).ok();
            let found = plain_piece(json.as_bytes(), &mut buffer);
            assert!(found == expected.as_deref() || (found.is_none() && !odd.is_empty()), "{json}");
        }
    }

    #[test]
    fn what_is_not_unicode_keeps_its_width() {
        let odd = [&br"\ud83d \\ud83d \ud83d\ud83e\udd80\udd80 "[..], b"\xe9\xff "].concat();
        let read = "\u{fffd} \\ud83d \u{fffd}🦀\u{fffd} \x7f\x7f ";
        for count in [1, 10_000] {
            let json = [br#"{"params": ""#, &odd.repeat(count)[..], br#""}"#].concat();
            assert!(parse(&json[..], json.len()).unwrap().unwrap().params == read.repeat(count));
        }
    }
}

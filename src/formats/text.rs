//! What the text of all formats has in common.

use std::borrow::Cow;

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The text with a question mark for each byte that is not UTF-8, so that offsets stay as they are.
pub(crate) fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let chunks = bytes.utf8_chunks();
        chunks.map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect()
    })
}

/// A name with its escapes resolved, unless they spell no text.
pub(crate) fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or_default() as u8;
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [b'\\', escaped @ (b'\\' | b'"'), ..] => (escaped, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8(bytes).map_or(text.into(), Cow::Owned),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

//! The text that is being printed.
//!
//! It is made of short pieces. Each is copied with its padding, since a fixed width takes neither a call
//! nor a branch, and the padding is then taken back.

/// Each number that most functions need, as a local's name: `%`, the digits, and last their count.
static NUMBERED: [[u8; 8]; 10_000] = {
    let (mut names, mut number) = ([[b'%'; 8]; 10_000], 0_usize);
    while number < names.len() {
        let count = (number | 1).ilog10() as usize + 1;
        let (mut place, mut rest) = (count, number);
        while place > 0 {
            names[number][place] = b'0' + (rest % 10) as u8;
            (place, rest) = (place - 1, rest / 10);
        }
        names[number][7] = count as u8;
        number += 1;
    }
    names
};

pub(super) struct Text(Vec<u8>);

impl Text {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.0.truncate(length);
    }

    #[inline(always)]
    pub(super) fn push_str(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Appends the first `length` bytes of `padded`.
    #[inline(always)]
    pub(super) fn push_padded(&mut self, padded: &[u8], length: u8) {
        let end = self.0.len() + usize::from(length);
        self.0.extend_from_slice(padded);
        self.0.truncate(end);
    }

    #[inline(always)]
    pub(super) fn push_number(&mut self, number: u32) {
        match NUMBERED.get(number as usize) {
            Some(name) => self.push_padded(&name[1..5], name[7]),
            None => self.push_long_number("", number),
        }
    }

    /// Appends the name of the value or block with this `number`.
    #[inline(always)]
    pub(super) fn push_local(&mut self, number: u32) {
        match NUMBERED.get(number as usize) {
            Some(name) => self.push_padded(name, 1 + name[7]),
            None => self.push_long_number("%", number),
        }
    }

    #[inline(never)]
    fn push_long_number(&mut self, sigil: &str, number: u32) {
        self.push_str(sigil);
        self.push_str(itoa::Buffer::new().format(number));
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    #[test]
    fn a_number_is_written_as_it_is_displayed() {
        for number in (0..11_000).chain([u32::MAX]) {
            let mut text = Text::with_capacity(0);
            text.push_number(number);
            text.push_local(number);
            assert_eq!(text.as_bytes(), format!("{number}%{number}").as_bytes());
        }
    }
}

//! Reading the numbers of names, of which a module has millions.

/// The number whose digits `text` starts with and how many those are, if it fits.
#[inline(always)]
#[doc(hidden)]
pub fn leading_number(text: &[u8]) -> Option<(u32, usize)> {
    text.first_chunk().and_then(|&word| number_within(word)).or_else(|| digit_by_digit(text))
}

/// Like [`leading_number`], if it is spelled as a [name](crate::ir::Name) keeps it: with at most nine
/// digits and no leading zero.
#[inline(always)]
#[doc(hidden)]
pub fn plain_number(text: &[u8]) -> Option<(u32, usize)> {
    leading_number(text).filter(|&(_, count)| is_plain(text, count))
}

/// Like [`plain_number`], if it ends within `word`.
#[inline(always)]
#[doc(hidden)]
pub fn short_number(word: [u8; 8]) -> Option<(u32, usize)> {
    number_within(word).filter(|&(_, count)| is_plain(&word, count))
}

/// It does not ask for the number, which then is not worked out for a caller that only skips it.
#[inline(always)]
fn is_plain(text: &[u8], count: usize) -> bool {
    count < 10 && (count == 1) | (text.first() != Some(&b'0'))
}

/// The digits are taken as one word, so that their count costs no branch.
#[inline(always)]
fn number_within(word: [u8; 8]) -> Option<(u32, usize)> {
    const EACH: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(word) ^ (EACH * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(EACH * (0x80 - 10)) | digits) & (EACH * 0x80);
    if above_nine == 0 || above_nine & 0x80 != 0 {
        return None;
    }
    let count = above_nine.trailing_zeros() / 8;
    // Each step joins neighbours: digits into pairs, those into fours, and those into the number.
    let pairs =
        ((digits << (64 - 8 * count)).wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, count as usize))
}

#[cold]
#[inline(never)]
fn digit_by_digit(text: &[u8]) -> Option<(u32, usize)> {
    let count = text.iter().take(11).take_while(|byte| byte.is_ascii_digit()).count();
    let number = text[..count].iter().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    (1..=10).contains(&count).then_some((number.try_into().ok()?, count))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_number_is_what_parsing_its_digits_gives() {
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..20_000 {
            let count = random.random_range(0..12);
            let digits: String = (0..count).map(|_| random.random_range('0'..='9')).collect();
            let mut text = digits.clone().into_bytes();
            let rest = (0..random.random_range(0..9)).map(|_| random.random::<u8>());
            text.extend(rest.skip_while(u8::is_ascii_digit));
            let expected = digits.parse::<u32>().ok().filter(|_| count <= 10).map(|it| (it, count));
            assert_eq!(leading_number(&text), expected, "{text:?}");
            let is_plain = |&(number, _): &(u32, usize)| count < 10 && number.to_string() == digits;
            assert_eq!(plain_number(&text), expected.filter(is_plain), "{text:?}");
            if let Some(&word) = text.first_chunk() {
                assert_eq!(short_number(word), plain_number(&text).filter(|_| count < 8));
            }
        }
    }
}

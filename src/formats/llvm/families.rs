//! The keywords that stand for numbers, in text as in bitcode, from `families.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// The words of one enumeration, such as DWARF's tags.
#[derive(Default)]
pub(super) struct Family {
    /// What each word starts with when it is printed.
    pub prefix: &'static str,
    /// In the order of the file.
    words: Vec<&'static str>,
    ranks: FxHashMap<u64, usize>,
    codes: FxHashMap<&'static str, u64>,
}

static FAMILIES: LazyLock<FxHashMap<&str, Family>> = LazyLock::new(|| {
    let mut families = FxHashMap::<&str, Family>::default();
    for line in include_str!("families.txt").lines().filter(|line| !line.starts_with('#')) {
        let (name, pairs) = line.split_once(' ').expect("a line starts with its family");
        let family = families.entry(name).or_default();
        family.prefix = if name.starts_with(char::is_uppercase) { name } else { "" };
        for (code, word) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
            let code = code.parse().expect("a code is a number");
            family.ranks.insert(code, family.words.len());
            family.codes.insert(word, code);
            family.words.push(word);
        }
    }
    families
});

pub(super) fn family(name: &str) -> &'static Family {
    &FAMILIES[name]
}

impl Family {
    pub(super) fn words(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.words.iter().copied()
    }

    pub(super) fn word(&self, code: u64) -> Option<&'static str> {
        Some(self.words[self.rank(code)?])
    }

    /// The place of its word in the file.
    pub(super) fn rank(&self, code: u64) -> Option<usize> {
        self.ranks.get(&code).copied()
    }

    pub(super) fn code(&self, word: &str) -> Option<u64> {
        self.codes.get(word).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::super::attribute_kinds::attribute_kind;
    use super::family;

    #[test]
    fn each_attribute_of_bitcode_can_be_read_as_text() {
        let unknown = family("attribute").words().filter(|word| attribute_kind(word).is_none());
        assert_eq!(Vec::from_iter(unknown), [""; 0]);
    }
}

//! Finding what a misspelt name was meant to be.

/// The one of `known` that the fewest edits turn `name` into. Of several, the first by spelling.
pub fn nearest_name<T: AsRef<str>>(name: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let ranked = known.into_iter().map(|known| (strsim::osa_distance(name, known.as_ref()), known));
    ranked.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref()))).map(|(_, known)| known)
}

/// The [nearest](nearest_name) of `known`, if at most `edits` slips of the keyboard turn it into `name`.
pub fn near_miss<T: AsRef<str>>(
    name: &str,
    known: impl IntoIterator<Item = T>,
    edits: usize,
) -> Option<T> {
    // A slip adds at most one character and takes one away, which rules most names out quickly.
    let characters = |name: &str| name.chars().fold(0_u64, |set, it| set | 1 << (it as u32 % 64));
    let own = characters(name);
    let alike = known.into_iter().filter(|known| {
        known.as_ref().len().abs_diff(name.len()) <= edits
            && (characters(known.as_ref()) ^ own).count_ones() as usize <= 2 * edits
    });
    nearest_name(name, alike).filter(|known| strsim::osa_distance(name, known.as_ref()) <= edits)
}

//! JSON objects that are put together key by key, on any thread.

use serde::{Serialize, Serializer};

/// An object without its braces.
#[derive(Default)]
pub(super) struct Object(Vec<u8>);

impl Object {
    pub(super) fn add(&mut self, key: &str, value: &impl Serialize) {
        if !self.0.is_empty() {
            self.0.push(b',');
        }
        self.write(&key);
        self.0.push(b':');
        self.write(value);
    }

    fn write(&mut self, value: &impl Serialize) {
        serde_json::to_writer(&mut self.0, value).expect("every key is a string");
    }
}

/// Pairs that are written as an object, in their order.
pub(super) struct Map<K, V>(pub(super) Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for Map<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// An array with one object on each line.
pub(super) fn array(objects: Vec<Object>) -> String {
    if objects.is_empty() {
        return "[]\n".to_owned();
    }
    let lines: Vec<Vec<u8>> = objects.into_iter().map(|object| object.0).collect();
    let text = [b"[\n{", &lines.join(&b"},\n{"[..])[..], b"}\n]\n"].concat();
    String::from_utf8(text).expect("JSON is UTF-8")
}

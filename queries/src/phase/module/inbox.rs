//! What the users of a unit have sent to it, with a join that an edit redoes in logarithmic time.

use std::sync::{Arc, OnceLock};

use crate::source::Extra;
use crate::world::{PerUnit, UnitId};

/// A value that one decision sends, and the unit that receives it.
pub(super) type Message = (UnitId, Extra);

/// The messages to each unit of one column. A clone shares all that neither changes.
#[derive(Clone, Default)]
pub(super) struct Inboxes(PerUnit<Arc<Node>>);

/// A binary trie on the keys of messages, lowest bit first.
#[derive(Clone)]
enum Node {
    Leaf { key: u64, value: Extra },
    Branch { children: [Option<Arc<Node>>; 2], joined: OnceLock<Extra> },
}

/// A sender may have several messages for one unit, if that has several names.
fn key(sender: UnitId, position: usize) -> u64 {
    sender.index() as u64 | (position as u64) << u32::BITS
}

impl Inboxes {
    pub(super) fn post(&mut self, sender: UnitId, messages: &[Message]) {
        for (position, (receiver, value)) in messages.iter().enumerate() {
            insert(self.0.place(*receiver), key(sender, position), value.clone());
        }
    }

    /// Takes back the `messages` that `sender` has posted.
    pub(super) fn withdraw(&mut self, sender: UnitId, messages: &[Message]) {
        for (position, (receiver, _)) in messages.iter().enumerate() {
            remove(self.0.place(*receiver), key(sender, position));
        }
    }

    /// The join of all messages to `receiver`. Its order depends on the history of edits, so `join` has
    /// to be associative and commutative. Partial joins are kept, so it must be the same in each call.
    pub(super) fn joined(
        &self,
        receiver: UnitId,
        join: &dyn Fn(&Extra, &Extra) -> Extra,
    ) -> Option<&Extra> {
        self.0.get(receiver).map(|root| root.joined(join))
    }
}

impl Node {
    fn joined(&self, join: &dyn Fn(&Extra, &Extra) -> Extra) -> &Extra {
        match self {
            Self::Leaf { value, .. } => value,
            Self::Branch { children, joined } => joined.get_or_init(|| {
                let parts = children.iter().flatten().map(|child| child.joined(join).clone());
                parts.reduce(|a, b| if a == b { a } else { join(&a, &b) }).unwrap_or_default()
            }),
        }
    }
}

/// A leaf keeps only the bits of its key that the branches above it have not used.
fn insert(mut place: &mut Option<Arc<Node>>, mut key: u64, value: Extra) {
    while let Some(node) = place {
        let node = Arc::make_mut(node);
        if let Node::Leaf { key: other, value } = node {
            let mut children = [None, None];
            let leaf = Node::Leaf { key: *other >> 1, value: value.clone() };
            children[*other as usize & 1] = Some(Arc::new(leaf));
            *node = Node::Branch { children, joined: OnceLock::new() };
        }
        let Node::Branch { children, joined } = node else { unreachable!("a leaf was split") };
        joined.take();
        place = &mut children[key as usize & 1];
        key >>= 1;
    }
    *place = Some(Arc::new(Node::Leaf { key, value }));
}

fn remove(place: &mut Option<Arc<Node>>, key: u64) {
    if let Some(Node::Branch { children, joined }) = place.as_mut().map(Arc::make_mut) {
        joined.take();
        remove(&mut children[key as usize & 1], key >> 1);
        if children.iter().any(Option::is_some) {
            return;
        }
    }
    *place = None;
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeMap;

    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn bits(value: &Extra) -> u64 {
        *value.get().unwrap()
    }

    #[test]
    fn each_join_is_that_of_the_messages_which_stand() {
        let mut rng = SmallRng::seed_from_u64(0);
        let mut states = vec![(Inboxes::default(), BTreeMap::<UnitId, Vec<Message>>::new())];
        for _ in 0..600 {
            let recent = states.len().saturating_sub(3)..states.len();
            let (mut inboxes, mut sent) = states[rng.random_range(recent)].clone();
            let sender = UnitId::new(rng.random_range(0..24) * 3);
            let messages = (0..rng.random_range(0..4)).map(|_| {
                (UnitId::new(rng.random_range(0..3)), Extra::new(1_u64 << rng.random_range(0..64)))
            });
            let messages: Vec<Message> = messages.collect();
            inboxes.withdraw(sender, &sent.insert(sender, messages.clone()).unwrap_or_default());
            inboxes.post(sender, &messages);
            for receiver in (0..3).map(UnitId::new) {
                let all = sent.values().flatten().filter(|(to, _)| *to == receiver);
                let expected = all.map(|(_, value)| bits(value)).reduce(|a, b| a | b);
                let joined = inboxes.joined(receiver, &|a, b| Extra::new(bits(a) | bits(b)));
                assert_eq!(joined.map(bits), expected);
            }
            states.push((inboxes, sent));
        }
    }

    #[test]
    fn another_message_costs_a_join_for_each_level() {
        let (mut inboxes, receiver, joins) = (Inboxes::default(), UnitId::new(0), Cell::new(0));
        let message = |number: usize| [(receiver, Extra::new(number as u64))];
        let greatest = |a: &Extra, b: &Extra| {
            joins.set(joins.get() + 1);
            Extra::new(bits(a).max(bits(b)))
        };
        (0..1024).for_each(|sender| inboxes.post(UnitId::new(sender), &message(sender)));
        assert_eq!(inboxes.joined(receiver, &greatest).map(bits), Some(1023));
        joins.set(0);
        inboxes.withdraw(UnitId::new(1023), &message(1023));
        inboxes.post(UnitId::new(1023), &message(5));
        assert_eq!(inboxes.joined(receiver, &greatest).map(bits), Some(1022));
        assert_eq!(joins.get(), 10);
    }
}

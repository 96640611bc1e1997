//! One object's attributes, in the order in which they were put.

use rustc_hash::FxHashMap;

use super::{Keyval, Value};

/// No keyval has this number, so it marks the ends of a list.
const END: Keyval = 0;

/// A map whose entries are linked by age, so that every operation takes constant time.
#[derive(Clone, Default)]
pub(super) struct AttributeList {
    nodes: FxHashMap<Keyval, Node>,
    oldest: Keyval,
    newest: Keyval,
}

#[derive(Clone, Copy)]
struct Node {
    value: Value,
    older: Keyval,
    newer: Keyval,
}

impl AttributeList {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn get(&self, keyval: Keyval) -> Option<Value> {
        self.nodes.get(&keyval).map(|node| node.value)
    }

    /// Adds the newest attribute, under a key that is not in the list.
    pub fn push(&mut self, keyval: Keyval, value: Value) {
        *self.link_after(self.newest) = keyval;
        self.nodes.insert(keyval, Node { value, older: self.newest, newer: END });
        self.newest = keyval;
    }

    pub fn remove(&mut self, keyval: Keyval) -> Option<Value> {
        let node = self.nodes.remove(&keyval)?;
        *self.link_after(node.older) = node.newer;
        *self.link_before(node.newer) = node.older;
        // The limit on attributes bounds memory only if emptied tables give theirs back.
        if self.nodes.capacity() > 16 * (self.nodes.len() + 1) {
            self.nodes.shrink_to(2 * self.nodes.len());
        }
        Some(node.value)
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = (Keyval, Value)> {
        self.walk(self.oldest, |node| node.newer)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (Keyval, Value)> {
        self.walk(self.newest, |node| node.older)
    }

    /// The keys in an order that must not show, but is the quickest to go through.
    pub fn unordered(&self) -> impl Iterator<Item = Keyval> {
        self.nodes.keys().copied()
    }

    fn walk(
        &self,
        mut next: Keyval,
        follow: impl Fn(&Node) -> Keyval,
    ) -> impl Iterator<Item = (Keyval, Value)> {
        std::iter::from_fn(move || {
            let node = self.nodes.get(&next)?;
            Some((std::mem::replace(&mut next, follow(node)), node.value))
        })
    }

    fn link_after(&mut self, keyval: Keyval) -> &mut Keyval {
        self.nodes.get_mut(&keyval).map_or(&mut self.oldest, |node| &mut node.newer)
    }

    fn link_before(&mut self, keyval: Keyval) -> &mut Keyval {
        self.nodes.get_mut(&keyval).map_or(&mut self.newest, |node| &mut node.older)
    }
}

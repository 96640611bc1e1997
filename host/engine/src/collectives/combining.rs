//! The tree in which a collective's members arrive, so that no lock is taken by all of them.
//!
//! A leaf has the members of about one worker. Whoever fills a node takes its members to the parent.

/// Nodes that meet in one parent, and the fewest members of a leaf.
const FAN_IN: u32 = 4;
/// So few gain nothing by a tree.
const MOST_AT_ONE_NODE: u32 = 8;

/// Nodes share this many locks. Those of one collective each have their own, up to 128 workers.
pub const LOCKS: usize = 256;

/// The members whose places, divided by `width`, give `number`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node {
    level: u32,
    number: u32,
    width: u32,
}

impl Node {
    pub const ROOT: Node = Node { level: LOCKS.ilog2(), number: 0, width: u32::MAX };

    fn at(level: u32, place: u32, width: u32, members: u32) -> Node {
        let is_root = width >= members || level >= Node::ROOT.level;
        if is_root { Node::ROOT } else { Node { level, number: place / width, width } }
    }

    /// Where the member at `place` arrives.
    pub fn leaf(place: u32, members: u32, workers: u32) -> Node {
        let width = members.div_ceil(workers).max(FAN_IN);
        if members <= MOST_AT_ONE_NODE { Node::ROOT } else { Node::at(0, place, width, members) }
    }

    pub fn parent(self, members: u32) -> Option<Node> {
        let width = self.width.saturating_mul(FAN_IN);
        (self != Node::ROOT)
            .then(|| Node::at(self.level + 1, self.number * self.width, width, members))
    }

    /// How many of the `members` pass through it.
    pub fn size(self, members: u32) -> usize {
        self.width.min(members.saturating_sub(self.number * self.width)) as usize
    }

    /// Counted from its communicator's first.
    pub fn lock(self) -> usize {
        LOCKS - (LOCKS >> self.level) + self.number as usize
    }
}

//! The accesses to each rank's windows that a later one might race with.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::order::{Moment, Order};
use crate::Rank;
use crate::contract::races::{Effect, Epoch};
use crate::source::Visit;

/// After this many additions, all is forgotten. That bounds the memory, and loses few pairs.
const ADDITIONS_KEPT: usize = 1 << 17;
/// How many accesses to one byte are kept.
const DEPTH: usize = 32;

/// When some accesses were complete, once they are.
pub type End = Arc<OnceLock<Moment>>;

pub struct Access {
    pub rank: Rank,
    pub visit: Arc<Visit>,
    pub effect: Effect,
    /// Nothing for a rank's access to its own memory.
    pub epoch: Option<Epoch>,
    /// For an atomic access: the size of its elements, whether they are real, and where one begins,
    /// modulo that size.
    pub elements: (u32, bool, u64),
    pub end: End,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        let are_atomic = self.effect.is_atomic() && other.effect.is_atomic();
        (self.effect.writes() || other.effect.writes())
            && !(are_atomic && self.elements == other.elements)
    }

    fn precedes(&self, later: &Self, order: &Order) -> bool {
        self.end.get().is_some_and(|&end| order.is_past(end, later.rank))
    }

    /// Whether all that would race with this one also races with `later`, or is known not to.
    fn gives_way_to(&self, later: &Self, order: &Order) -> bool {
        let is_alike =
            (self.rank, self.effect, self.elements) == (later.rank, later.effect, later.elements);
        // An update whose result has been fetched is complete, whatever its origin knows.
        let is_seen =
            later.effect.is_atomic() && later.effect.returns_data() && self.effect.writes();
        is_seen
            || is_alike && Arc::ptr_eq(&self.end, &later.end)
            || (is_alike || later.effect == Effect::Write) && self.precedes(later, order)
    }
}

/// A rank, and an offset into its memory.
type Address = (Rank, u64);

#[derive(Default)]
pub struct History {
    /// Ranges that do not overlap, by their starts: the end of each, and its accesses.
    ranges: BTreeMap<Address, (u64, Vec<Arc<Access>>)>,
    additions: usize,
}

impl History {
    fn split(&mut self, (target, at): Address) {
        if let Some((start, (end, accesses))) = self.ranges.range_mut(..(target, at)).next_back()
            && start.0 == target
            && *end > at
        {
            let rest = (std::mem::replace(end, at), accesses.clone());
            self.ranges.insert((target, at), rest);
        }
    }

    /// Lets `change` see and alter the accesses to each part of `bytes`.
    fn visit(
        &mut self,
        target: Rank,
        bytes: Range<u64>,
        mut change: impl FnMut(Range<u64>, &mut Vec<Arc<Access>>),
    ) {
        if self.additions > ADDITIONS_KEPT {
            *self = Self::default();
        }
        [bytes.start, bytes.end].into_iter().for_each(|at| self.split((target, at)));
        let (mut at, mut previous) = (bytes.start, None);
        while at < bytes.end {
            let (end, mut accesses) = self.ranges.remove(&(target, at)).unwrap_or_else(|| {
                let next = self.ranges.range((target, at)..(target, bytes.end)).next();
                (next.map_or(bytes.end, |(start, _)| start.1), Vec::new())
            });
            change(at..end, &mut accesses);
            self.additions += 1;
            let is_same = |it: &&mut (u64, Vec<_>)| {
                it.1.iter().map(Arc::as_ptr).eq(accesses.iter().map(Arc::as_ptr))
            };
            match previous.and_then(|start| self.ranges.get_mut(&start)).filter(is_same) {
                Some(before) => before.0 = end,
                None => _ = self.ranges.insert(*previous.insert((target, at)), (end, accesses)),
            }
            at = end;
        }
    }

    /// Adds an access. Returns the first that it races with, and the bytes that both reach.
    pub fn add(
        &mut self,
        target: Rank,
        bytes: Range<u64>,
        access: &Arc<Access>,
        order: &Order,
    ) -> Option<(Arc<Access>, Range<u64>)> {
        let mut race = None;
        self.visit(target, bytes, |bytes, accesses| {
            let races =
                |it: &&Arc<Access>| it.conflicts_with(access) && !it.precedes(access, order);
            if race.is_none() {
                race = accesses.iter().find(races).map(|earlier| (earlier.clone(), bytes));
            }
            accesses.retain(|earlier| !earlier.gives_way_to(access, order));
            accesses.drain(..(accesses.len() + 1).saturating_sub(DEPTH));
            accesses.push(access.clone());
        });
        race
    }

    /// A fetch of `rank`'s is complete, and so are the updates of others that it may have seen.
    pub fn forget_updates(&mut self, target: Rank, bytes: Range<u64>, rank: Rank) {
        let is_seen = |it: &Access| it.rank != rank && it.effect.is_atomic() && it.effect.writes();
        self.visit(target, bytes, |_, accesses| accesses.retain(|it| !is_seen(it)));
    }

    /// The owner has polled these bytes, so the writes that it may have seen are complete.
    pub fn forget_writes(&mut self, target: Rank, bytes: Range<u64>) {
        self.visit(target, bytes, |_, accesses| accesses.retain(|it| !it.effect.writes()));
    }
}

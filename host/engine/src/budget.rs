//! The host memory that is kept on a rank's behalf: charged where it is taken, returned on drop.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::contract::Fault;

/// What changes with every message is paid for in blocks, so that it seldom touches the budget.
const BLOCK: u64 = 16 << 10;

/// The bytes that one rank may make its host hold.
#[derive(Debug)]
pub struct Budget {
    limit: u64,
    /// How far past the limit a call may go that cannot fail half-way, such as a collective.
    margin: u64,
    used: AtomicU64,
}

/// Part of a budget. Only one thread at a time may change it.
#[derive(Debug)]
pub struct Charge {
    budget: Arc<Budget>,
    bytes: AtomicU64,
}

impl Budget {
    pub fn new(limit: u64, margin: u64) -> Arc<Self> {
        Arc::new(Self { limit, margin, used: AtomicU64::new(0) })
    }

    /// Takes `bytes`, if so many are left.
    pub fn charge(self: &Arc<Self>, bytes: u64) -> Option<Charge> {
        Some(self.overdraw(bytes)).filter(|_| self.used.load(Relaxed) <= self.limit)
    }

    /// Takes `bytes` in any case. The rank's next call meets [`Budget::require_margin`].
    pub fn overdraw(self: &Arc<Self>, bytes: u64) -> Charge {
        self.used.fetch_add(bytes, Relaxed);
        Charge { budget: self.clone(), bytes: AtomicU64::new(bytes) }
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.used.load(Relaxed))
    }

    /// The limit, if it has been reached.
    pub fn spent(&self) -> Option<u64> {
        (self.left() < BLOCK).then_some(self.limit)
    }

    pub(crate) fn is_half_spent(&self) -> bool {
        self.left() < self.limit / 2
    }

    /// Stops a rank that does not heed [`Budget::spent`].
    pub(crate) fn require_margin(&self) -> Result<(), Fault> {
        let within = self.used.load(Relaxed) <= self.limit.saturating_add(self.margin);
        within.then_some(()).ok_or(Fault::OverBudget(self.limit))
    }
}

impl Charge {
    /// Grows to at least `bytes`, if the budget allows.
    #[inline]
    pub(crate) fn cover(&self, bytes: u64) -> bool {
        bytes <= self.bytes.load(Relaxed) || self.budget.spent().is_none() && self.grow(bytes, 0)
    }

    /// As [`Charge::cover`], into the budget's margin.
    #[inline]
    pub(crate) fn require(&self, bytes: u64) -> Result<(), Fault> {
        let covered = bytes <= self.bytes.load(Relaxed) || self.grow(bytes, self.budget.margin);
        covered.then_some(()).ok_or(Fault::OverBudget(self.budget.limit))
    }

    /// Gives back all that it has beyond `bytes`.
    pub fn shrink_to(&self, bytes: u64) {
        let before = self.bytes.fetch_min(bytes, Relaxed);
        self.budget.used.fetch_sub(before.saturating_sub(bytes), Relaxed);
    }

    /// Gives back most of what it has beyond `bytes`.
    #[inline]
    pub(crate) fn trim(&self, bytes: u64) {
        if self.bytes.load(Relaxed) > bytes + 2 * BLOCK {
            self.shrink_to(bytes + BLOCK);
        }
    }

    #[cold]
    fn grow(&self, bytes: u64, margin: u64) -> bool {
        let more = bytes.next_multiple_of(BLOCK) - self.bytes.load(Relaxed);
        let most = self.budget.limit.saturating_add(margin);
        let take = |used: u64| Some(used + more).filter(|&used| used <= most);
        let taken = self.budget.used.fetch_update(Relaxed, Relaxed, take);
        taken.map(|_| self.bytes.fetch_add(more, Relaxed)).is_ok()
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

/// Shrinks a queue that has mostly drained: nobody pays for its empty places.
#[inline(always)]
pub(crate) fn shrink<T>(queue: &mut VecDeque<T>) {
    if queue.capacity() > 256 && queue.len() < queue.capacity() / 8 {
        queue.shrink_to(queue.capacity() / 2);
    }
}

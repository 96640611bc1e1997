//! When sleeping ranks are due.

use std::collections::{BTreeMap, BTreeSet};

use crate::sync::{AtomicU64, Mutex, Ordering::Relaxed};
use crate::{Rank, lock};

const NEVER: u64 = u64::MAX;

#[derive(Default)]
struct Calendar {
    by_time: BTreeSet<(u64, Rank)>,
    by_rank: BTreeMap<Rank, u64>,
}

/// At most one alarm a rank. A rank that is woken early sets its alarm again.
pub struct Alarms {
    calendar: Mutex<Calendar>,
    earliest: AtomicU64,
}

impl Default for Alarms {
    fn default() -> Self {
        Self { calendar: Mutex::default(), earliest: AtomicU64::new(NEVER) }
    }
}

impl Alarms {
    pub fn earliest(&self) -> Option<u64> {
        Some(self.earliest.load(Relaxed)).filter(|&instant| instant != NEVER)
    }

    /// Sets a rank's alarm, unless it has an earlier one.
    pub fn set(&self, rank: Rank, instant: u64) {
        let mut calendar = lock(&self.calendar);
        let old = calendar.by_rank.get(&rank).copied().unwrap_or(NEVER);
        let instant = instant.min(old).min(NEVER - 1);
        calendar.by_time.remove(&(old, rank));
        calendar.by_time.insert((instant, rank));
        calendar.by_rank.insert(rank, instant);
        self.earliest.fetch_min(instant, Relaxed);
    }

    /// Removes every alarm that is due, and wakes its rank.
    pub fn ring(&self, now: u64, wake: impl Fn(Rank)) {
        if self.earliest.load(Relaxed) > now {
            return;
        }
        let mut calendar = lock(&self.calendar);
        while let Some(&(_, rank)) = calendar.by_time.first().filter(|(due, _)| *due <= now) {
            calendar.by_time.pop_first();
            calendar.by_rank.remove(&rank);
            wake(rank);
        }
        self.earliest.store(calendar.by_time.first().map_or(NEVER, |&(due, _)| due), Relaxed);
    }
}

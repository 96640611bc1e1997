//! Windows: the memory that ranks expose, and the locks on it.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::contract::{Access, Completion, Fault, Outcome, Span};
use crate::evidence::{Awaited, Pending, Snapshot};
use crate::sync::{Mutex, MutexGuard};
use crate::{Context, Host, Job, Rank, Token, limits, lock};

/// One rank's parts of windows. Its lock is what makes an access atomic.
#[derive(Default)]
pub struct Windows(Mutex<FxHashMap<Context, Window>>);

#[derive(Default)]
pub(super) struct Window {
    base: u32,
    unit: u64,
    /// The length of each attached region, by address.
    regions: BTreeMap<u32, u32>,
    /// The ranks that hold the lock, and whether each holds it alone.
    holders: BTreeMap<Rank, bool>,
    waiters: VecDeque<Waiter>,
}

struct Waiter {
    rank: Rank,
    token: Token,
    exclusive: bool,
}

impl Window {
    /// Where each piece of an access lies, if all lie inside regions.
    pub fn locate(&self, access: &Access) -> Option<Vec<Span>> {
        let start = i128::from(self.base) + i128::from(access.displacement) * i128::from(self.unit);
        let pieces = access.pieces.iter().filter(|piece| piece.length > 0).map(|piece| {
            let address = u32::try_from(start.checked_add(piece.offset.into())?).ok()?;
            let (&region, &length) = self.regions.range(..=address).next_back()?;
            // A piece may run on into regions that adjoin.
            let mut end = u64::from(region) + u64::from(length);
            while end < u64::from(address) + u64::from(piece.length) {
                end += u64::from(*self.regions.get(&end.try_into().ok()?)?);
            }
            Some(Span { address, length: piece.length })
        });
        pieces.collect()
    }

    /// Grants the lock to as many of the oldest waiters as may hold it now.
    fn grant(&mut self) -> Vec<Waiter> {
        let mut granted = Vec::new();
        loop {
            let held = self.holders.first_key_value().map(|(_, &exclusive)| exclusive);
            let admitted = |next: &mut Waiter| held.is_none_or(|alone| !alone && !next.exclusive);
            let Some(waiter) = self.waiters.pop_front_if(admitted) else { return granted };
            self.holders.insert(waiter.rank, waiter.exclusive);
            granted.push(waiter);
        }
    }
}

impl<H: Host> Job<H> {
    pub(super) fn windows(&self, rank: Rank) -> MutexGuard<'_, FxHashMap<Context, Window>> {
        lock(&self.windows[rank as usize].0)
    }

    /// `transport.open-window`.
    pub fn open_window(
        &self,
        rank: Rank,
        window: Context,
        base: u32,
        unit: u64,
    ) -> Result<(), Fault> {
        let mut windows = self.windows(rank);
        if windows.len() >= limits::WINDOWS {
            return Err(Fault::TooManyWindows);
        }
        if windows.contains_key(&window) {
            return Err(Fault::Invalid("the window is already open"));
        }
        windows.insert(window, Window { base, unit, ..Window::default() });
        Ok(())
    }

    /// `transport.attach`.
    pub fn attach(&self, rank: Rank, window: Context, region: Span) -> Result<(), Fault> {
        self.lent(rank, region)?;
        let mut windows = self.windows(rank);
        let window = windows.get_mut(&window).ok_or(Fault::Invalid("the window is not open"))?;
        if window.regions.len() >= limits::WINDOWS {
            return Err(Fault::TooManyWindows);
        }
        if region.length > 0 {
            window.regions.insert(region.address, region.length);
        }
        Ok(())
    }

    /// `transport.detach`.
    pub fn detach(&self, rank: Rank, window: Context, address: u32) {
        if let Some(window) = self.windows(rank).get_mut(&window) {
            window.regions.remove(&address);
        }
    }

    /// `transport.close-window`.
    pub fn close_window(&self, rank: Rank, window: Context) {
        let closed = self.windows(rank).remove(&window);
        for waiter in closed.into_iter().flat_map(|window| window.waiters) {
            self.complete(waiter.rank, Completion::bare(waiter.token, Outcome::OutOfRange));
        }
    }

    /// `transport.lock`.
    pub fn lock(
        &self,
        rank: Rank,
        token: Token,
        window: Context,
        target: Rank,
        exclusive: bool,
    ) -> Result<Option<Completion>, Fault> {
        self.require_rank(target)?;
        self.vitals(rank).begin()?;
        if let Some(remote) = self.remote(target) {
            remote.lock(rank, token, window, target, exclusive);
            return Ok(None);
        }
        Ok(self.settled(rank, self.request_lock(rank, token, window, target, exclusive)))
    }

    /// Returns the completion, unless the rank must wait for the lock.
    pub(crate) fn request_lock(
        &self,
        rank: Rank,
        token: Token,
        window: Context,
        target: Rank,
        exclusive: bool,
    ) -> Option<Completion> {
        let outcome = match self.windows(target).get_mut(&window) {
            Some(window) => {
                // Earlier waiters could not be granted before, so this one is alone if any is.
                window.waiters.push_back(Waiter { rank, token, exclusive });
                window.grant().pop().map(|_| Outcome::Done)?
            }
            None => Outcome::OutOfRange,
        };
        Some(Completion::bare(token, outcome))
    }

    /// `transport.unlock`.
    pub fn unlock(&self, rank: Rank, window: Context, target: Rank) -> Result<(), Fault> {
        self.require_rank(target)?;
        match self.remote(target) {
            Some(remote) => remote.unlock(rank, window, target),
            None => self.release_lock(rank, window, target),
        }
        Ok(())
    }

    pub(crate) fn release_lock(&self, rank: Rank, window: Context, target: Rank) {
        let granted = self.windows(target).get_mut(&window).map(|window| {
            window.holders.remove(&rank);
            window.grant()
        });
        for waiter in granted.into_iter().flatten() {
            self.complete(waiter.rank, Completion::bare(waiter.token, Outcome::Done));
        }
    }

    /// Adds those who wait for a rank's locks to a snapshot.
    pub(crate) fn list_locks(&self, target: Rank, snapshot: &mut Snapshot) {
        for (&window, Window { holders, waiters, .. }) in self.windows(target).iter() {
            snapshot.pending.extend(waiters.iter().map(|&Waiter { rank, token, .. }| {
                let holders = holders.keys().copied().collect();
                Pending {
                    rank,
                    token,
                    awaits: Awaited::Lock { window, target, holders },
                    note: Default::default(),
                }
            }));
        }
    }
}

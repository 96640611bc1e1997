//! One-sided access. The origin does all the work, so the target need not be in MPI at all.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use crate::contract::{Access, Completion, Fault, Outcome, Span, Update};
use crate::evidence::{Awaited, Pending, Snapshot};
use crate::sync::{Mutex, MutexGuard};
use crate::{Context, Host, Job, Place, Rank, Token, limits, lock};

/// The bytes that an update reads, combines and writes back at once.
const BLOCK: usize = 4 << 10;

/// One rank's parts of windows. Its lock is what makes an access atomic.
#[derive(Default)]
pub struct Windows(Mutex<FxHashMap<Context, Window>>);

#[derive(Default)]
struct Window {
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
    fn locate(&self, access: &Access) -> Option<Vec<Span>> {
        let start = i128::from(self.base) + i128::from(access.displacement) * i128::from(self.unit);
        let pieces = access.pieces.iter().filter(|piece| piece.length > 0).map(|piece| {
            let address = u32::try_from(start.checked_add(piece.offset.into())?).ok()?;
            let (region, length) = self.regions.range(..=address).next_back()?;
            let inside = (address - region).checked_add(piece.length)? <= *length;
            inside.then_some(Span { address, length: piece.length })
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
    fn windows(&self, rank: Rank) -> MutexGuard<'_, FxHashMap<Context, Window>> {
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

    /// `transport.access`.
    pub fn access(&self, rank: Rank, access: Access) -> Result<Option<Completion>, Fault> {
        self.require_rank(access.target)?;
        let total = access.pieces.iter().try_fold(0u32, |sum, piece| sum.checked_add(piece.length));
        let length = total.ok_or(Fault::OutsideMemory)?;
        let (origin, comparand) = match access.update {
            Update::Keep => (None, None),
            Update::Replace => (Some(access.origin), None),
            Update::Reduce(reduction) => {
                reduction.kernel(length).map(|_| (Some(access.origin), None))?
            }
            Update::ReplaceIfEqual(comparand) => (Some(access.origin), Some(comparand)),
        };
        for address in [origin, comparand, access.fetch].into_iter().flatten() {
            self.lent(rank, Span { address, length })?;
        }
        if origin.is_some() {
            self.vitals(rank).stir();
        }
        let bytes = |side: Option<u32>| side.map_or(0, |_| length.into());
        self.note(|observer| {
            observer.accessed(rank, access.target, bytes(origin), bytes(access.fetch), self.time());
        });
        let outcome = self.apply(rank, &access)?;
        Ok(Some(Completion::bare(access.token, outcome)))
    }

    fn apply(&self, rank: Rank, access: &Access) -> Result<Outcome, Fault> {
        let windows = self.windows(access.target);
        let Some(spans) = windows.get(&access.window).and_then(|window| window.locate(access))
        else {
            return Ok(Outcome::OutOfRange);
        };
        let mine = |address| Place { rank, address };
        let theirs = |span: &Span| Place { rank: access.target, address: span.address };
        let replace = match access.update {
            Update::Replace => true,
            Update::ReplaceIfEqual(comparand) => {
                let mut equal = true;
                self.in_blocks(mine(comparand), access.target, &spans, 1, |expected, found| {
                    equal &= expected == found;
                    false
                });
                equal
            }
            Update::Keep | Update::Reduce(_) => false,
        };
        let mut done = 0;
        for span in &spans {
            if let Some(fetch) = access.fetch {
                self.host.copy(theirs(span), mine(fetch + done), span.length);
            }
            if replace {
                self.host.copy(mine(access.origin + done), theirs(span), span.length);
            }
            done += span.length;
        }
        if let Update::Reduce(reduction) = access.update {
            let kernel = reduction.kernel(done)?;
            self.in_blocks(
                mine(access.origin),
                access.target,
                &spans,
                kernel.width(),
                |origin, old| {
                    kernel.apply(origin, old);
                    true
                },
            );
        }
        Ok(Outcome::Done)
    }

    /// Shows `visit` copies of the bytes at `origin` and of the target's `spans`, whole elements at
    /// a time, and writes the second back if it returns true. An element may lie across spans.
    fn in_blocks(
        &self,
        mut origin: Place,
        target: Rank,
        spans: &[Span],
        element: usize,
        mut visit: impl FnMut(&[u8], &mut [u8]) -> bool,
    ) {
        let block = BLOCK / element * element;
        let (mut left, mut right, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for (index, &Span { mut address, mut length }) in spans.iter().enumerate() {
            while length > 0 {
                let (at, start) = (Place { rank: target, address }, right.len());
                let part = (length as usize).min(block - start);
                right.resize(start + part, 0);
                self.host.read(at, &mut right[start..]);
                parts.push((at, start..right.len()));
                (address, length) = (address + part as u32, length - part as u32);
                if right.len() < block && index + 1 < spans.len() {
                    continue;
                }
                left.resize(right.len(), 0);
                self.host.read(origin, &mut left);
                origin = origin.offset(left.len() as u32);
                if visit(&left, &mut right) {
                    parts.iter().for_each(|(at, part)| self.host.write(*at, &right[part.clone()]));
                }
                right.clear();
                parts.clear();
            }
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
        let outcome = match self.windows(target).get_mut(&window) {
            Some(window) => {
                // Earlier waiters could not be granted before, so this one is alone if any is.
                window.waiters.push_back(Waiter { rank, token, exclusive });
                window.grant().pop().map(|_| Outcome::Done)
            }
            None => Some(Outcome::OutOfRange),
        };
        Ok(outcome.map(|outcome| {
            self.vitals(rank).settle();
            Completion::bare(token, outcome)
        }))
    }

    /// `transport.unlock`.
    pub fn unlock(&self, rank: Rank, window: Context, target: Rank) -> Result<(), Fault> {
        self.require_rank(target)?;
        let granted = self.windows(target).get_mut(&window).map(|window| {
            window.holders.remove(&rank);
            window.grant()
        });
        for waiter in granted.into_iter().flatten() {
            self.complete(waiter.rank, Completion::bare(waiter.token, Outcome::Done));
        }
        Ok(())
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

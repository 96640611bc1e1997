//! Windows: the memory that ranks expose, and the locks on it.

mod access;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::budget::{self, Charge};
use crate::contract::{Access, Begun, Completion, Fault, Outcome, Span, Update, WindowRequest};
use crate::evidence::{Awaited, Pending, Snapshot};
use crate::fabric::{Fabric, Operands, Transport, via};
use crate::limits::cost;
use crate::ranks::Ranks;
use crate::sync::{Mutex, MutexGuard};
use crate::{Context, Host, Rank, Token, lock};

pub struct Windows<H> {
    ranks: Arc<Ranks<H>>,
    fabric: Arc<Fabric<H>>,
    /// By rank. The lock is what makes an access atomic.
    exposed: Box<[Mutex<FxHashMap<Context, Window>>]>,
}

/// One rank's part of a window.
struct Window {
    base: u32,
    unit: u64,
    /// The length of each attached region, by address.
    regions: BTreeMap<u32, (u32, Charge)>,
    /// The ranks that hold the lock, and whether each holds it alone.
    holders: BTreeMap<Rank, bool>,
    waiters: VecDeque<Waiter>,
    _charge: Charge,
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
            let (&region, &(length, _)) = self.regions.range(..=address).next_back()?;
            // A piece may run on into regions that adjoin.
            let mut end = u64::from(region) + u64::from(length);
            while end < u64::from(address) + u64::from(piece.length) {
                end += u64::from(self.regions.get(&end.try_into().ok()?)?.0);
            }
            Some(Span { address, length: piece.length })
        });
        pieces.collect()
    }

    /// Grants the lock to as many of the oldest waiters as may hold it now.
    fn grant(&mut self) -> Vec<Waiter> {
        budget::shrink(&mut self.waiters);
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

impl<H: Host> Windows<H> {
    pub fn new(fabric: Arc<Fabric<H>>) -> Self {
        let exposed = fabric.ranks.possible().map(|_| Mutex::default()).collect();
        Self { ranks: fabric.ranks.clone(), fabric, exposed }
    }

    fn of(&self, rank: Rank) -> MutexGuard<'_, FxHashMap<Context, Window>> {
        lock(&self.exposed[rank as usize])
    }

    fn charge(&self, rank: Rank, bytes: u64) -> Result<Charge, Fault> {
        let budget = &self.ranks[rank].budget;
        budget.require_margin().map(|()| budget.overdraw(bytes))
    }

    pub fn open_window(
        &self,
        rank: Rank,
        window: Context,
        base: u32,
        unit: u64,
    ) -> Result<(), Fault> {
        let (mut windows, _charge) = (self.of(rank), self.charge(rank, cost::WINDOW)?);
        if windows.contains_key(&window) {
            return Err(Fault::Invalid("the window is already open"));
        }
        let (regions, holders, waiters) = Default::default();
        windows.insert(window, Window { base, unit, regions, holders, waiters, _charge });
        Ok(())
    }

    pub fn attach(&self, rank: Rank, window: Context, region: Span) -> Result<(), Fault> {
        self.ranks.lent(rank, region)?;
        let mut windows = self.of(rank);
        let window = windows.get_mut(&window).ok_or(Fault::Invalid("the window is not open"))?;
        if region.length > 0 {
            window
                .regions
                .insert(region.address, (region.length, self.charge(rank, cost::REGION)?));
        }
        Ok(())
    }

    pub fn detach(&self, rank: Rank, window: Context, address: u32) {
        self.of(rank).get_mut(&window).and_then(|window| window.regions.remove(&address));
    }

    pub fn close_window(&self, rank: Rank, window: Context) {
        let closed = self.of(rank).remove(&window);
        self.answer(closed.into_iter().flat_map(|window| window.waiters), Outcome::OutOfRange);
    }

    fn answer(&self, waiters: impl Iterator<Item = Waiter>, outcome: Outcome) {
        waiters
            .for_each(|one| self.fabric.complete(one.rank, Completion::bare(one.token, outcome)));
    }

    pub fn access(&self, rank: Rank, access: Access) -> Begun {
        let (target, length) = (access.target, access.length().ok_or(Fault::OutsideMemory)?);
        self.ranks.require(target)?;
        if let Update::Reduce(reduction) = access.update {
            reduction.kernel(length)?;
        }
        let [origin, comparand] = access.operands();
        for address in [origin, comparand, access.fetch].into_iter().flatten() {
            self.ranks.lent(rank, Span { address, length })?;
        }
        let bytes = |side: Option<u32>| side.map_or(0, |_| length.into());
        self.fabric.observe(|now| now.accessed(rank, target, bytes(origin), bytes(access.fetch)));
        let completion = self.request(rank, target, WindowRequest::Access(access))?;
        // A loop that only reads a window is polling.
        match completion {
            None => self.ranks[rank].begin()?,
            Some(_) if origin.is_some() => self.ranks[rank].stir(),
            Some(_) => {}
        }
        Ok(completion)
    }

    pub fn lock(
        &self,
        rank: Rank,
        token: Token,
        window: Context,
        target: Rank,
        exclusive: bool,
    ) -> Begun {
        self.ranks[rank].begin()?;
        let request = WindowRequest::Lock { token, window, target, exclusive };
        Ok(self.ranks[rank].settled(self.request(rank, target, request)?))
    }

    pub fn unlock(&self, rank: Rank, window: Context, target: Rank) -> Result<(), Fault> {
        self.request(rank, target, WindowRequest::Unlock { window, target }).map(drop)
    }

    #[inline]
    fn request(&self, rank: Rank, target: Rank, request: WindowRequest) -> Begun {
        self.ranks.require(target)?;
        let serve = |request, operands: &mut dyn Operands| self.serve(rank, request, operands);
        Ok(via!(self.fabric, target, |transport| transport.request(rank, request, serve)))
    }

    /// Serves a request of `rank`'s where the window is. Returns its completion, if it has one yet.
    pub fn serve(
        &self,
        rank: Rank,
        request: WindowRequest,
        operands: &mut dyn Operands,
    ) -> Option<Completion> {
        let (token, done) = match request {
            WindowRequest::Access(access) => {
                let windows = self.of(access.target);
                let spans = windows.get(&access.window).and_then(|window| window.locate(&access));
                (
                    access.token,
                    spans.map(|spans| access::apply(&self.ranks.host, &access, &spans, operands)),
                )
            }
            WindowRequest::Lock { token, window, target, exclusive } => {
                match self.of(target).get_mut(&window) {
                    Some(window) => {
                        // Earlier waiters could not be granted before, so this one is alone if any is.
                        window.waiters.push_back(Waiter { rank, token, exclusive });
                        (window.grant().pop()?.token, Some(()))
                    }
                    None => (token, None),
                }
            }
            WindowRequest::Unlock { window, target } => {
                let granted = self.of(target).get_mut(&window).map(|window| {
                    window.holders.remove(&rank);
                    window.grant()
                });
                self.answer(granted?.into_iter(), Outcome::Done);
                return None;
            }
        };
        Some(Completion::bare(token, done.map_or(Outcome::OutOfRange, |()| Outcome::Done)))
    }

    /// Adds those who wait for locks to a snapshot.
    pub fn list(&self, snapshot: &mut Snapshot) {
        for target in self.ranks.local() {
            for Window { holders, waiters, .. } in self.of(target).values() {
                snapshot.pending.extend(waiters.iter().map(|&Waiter { rank, token, .. }| {
                    let awaits =
                        Awaited::Lock { target, holders: holders.keys().copied().collect() };
                    Pending { rank, token, awaits, note: Default::default() }
                }));
            }
        }
    }
}

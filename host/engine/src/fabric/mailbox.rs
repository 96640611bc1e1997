//! What a room keeps for one rank, under a lock of its own, and the ring that leads into it.
//!
//! No code holds two mailboxes' locks, and long copies happen outside any.

use crossbeam_utils::{Backoff, CachePadded};
use spin::mutex::{SpinMutex, SpinMutexGuard as Guard};

use super::Fabric;
use super::ring::{Header, Ring};
use crate::contract::Completion;
use crate::{Host, Rank};

const RING_SLOTS: u64 = 64;

/// Nobody holds it for long, so nobody sleeps on it, and a plain store releases it.
#[derive(Default)]
pub(super) struct ShortLock<T>(SpinMutex<T>);

impl<T> ShortLock<T> {
    #[inline(always)]
    pub fn lock(&self) -> Guard<'_, T> {
        self.0.try_lock().unwrap_or_else(|| self.contend())
    }

    #[cold]
    fn contend(&self) -> Guard<'_, T> {
        let backoff = Backoff::new();
        loop {
            backoff.snooze();
            if let Some(guard) = (!self.0.is_locked()).then(|| self.0.try_lock()).flatten() {
                return guard;
            }
        }
    }
}

pub struct Mailbox<S> {
    state: CachePadded<ShortLock<S>>,
    ring: Option<Box<Ring>>,
}

impl<S> Mailbox<S> {
    pub fn new(state: S, with_ring: bool) -> Self {
        let ring = with_ring.then(|| Box::new(Ring::with_slots(RING_SLOTS)));
        Self { state: ShortLock(state.into()).into(), ring }
    }
}

/// A room that has a mailbox for each rank.
pub trait Mailboxes<H: Host> {
    type State;

    fn fabric(&self) -> &Fabric<H>;

    fn mailbox(&self, rank: Rank) -> &Mailbox<Self::State>;

    /// Takes in a cell of the ring. Returns the completion of the mailbox's rank that follows.
    fn take(
        &self,
        rank: Rank,
        state: &mut Self::State,
        header: Header,
        payload: &[u8],
    ) -> Option<Completion>;

    /// Whether senders must come to the mailbox, to be held back there.
    fn is_full(&self, _: &Self::State) -> bool {
        false
    }

    /// Locks a mailbox, and leaves its ring as it is.
    #[inline(always)]
    fn lock_past_ring(&self, rank: Rank) -> Guard<'_, Self::State> {
        self.mailbox(rank).state.lock()
    }

    /// Locks a mailbox for its own rank, and takes in what has come through the ring.
    #[inline(always)]
    fn lock_own(&self, rank: Rank) -> Guard<'_, Self::State> {
        let mut state = self.lock_past_ring(rank);
        if let Some(ring) = self.mailbox(rank).ring.as_ref().filter(|ring| ring.ready()) {
            self.drain(rank, ring, &mut state);
        }
        state
    }

    /// Locks a mailbox for anyone, once all that was pushed before is in it.
    #[inline(always)]
    fn lock(&self, rank: Rank) -> Guard<'_, Self::State> {
        let mut state = self.lock_past_ring(rank);
        if let Some(ring) = &self.mailbox(rank).ring {
            self.drain_claimed(rank, ring, &mut state);
        }
        state
    }

    /// Takes in the cells that senders are still writing, too.
    #[inline(always)]
    fn drain_claimed(&self, rank: Rank, ring: &Ring, state: &mut Self::State) {
        let claimed = ring.claimed();
        while ring.popped() < claimed {
            if !ring.ready() {
                std::thread::yield_now();
            }
            self.drain(rank, ring, state);
        }
    }

    #[inline(never)]
    fn drain(&self, rank: Rank, ring: &Ring, state: &mut Self::State) {
        while let Some(completion) = self.pop(rank, ring, state) {
            completion.inspect(|&completion| self.fabric().complete_here(rank, completion));
        }
    }

    #[inline(always)]
    fn pop(&self, rank: Rank, ring: &Ring, state: &mut Self::State) -> Option<Option<Completion>> {
        let completion = ring.pop(
            #[inline(always)]
            |header, payload| self.take(rank, state, header, payload),
        )?;
        if completion.is_none() && self.is_full(state) {
            ring.set_open(false);
        }
        Some(completion)
    }

    /// Sends a cell through a rank's ring. Returns false if it must go another way.
    #[inline(always)]
    fn push(
        &self,
        rank: Rank,
        header: Header,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        let Some(ring) = &self.mailbox(rank).ring else { return false };
        ring.push(header, length, fill)
    }

    /// Looks at a rank's own ring. Every nanosecond here adds to a message's latency, so what the
    /// first cell completes goes straight to the rank, past the cells behind it.
    #[inline(always)]
    fn look(&self, rank: Rank) -> Option<Completion> {
        let ring = self.mailbox(rank).ring.as_ref().filter(|ring| ring.ready())?;
        let state = &mut *self.mailbox(rank).state.lock();
        let completion = self.pop(rank, ring, state)?;
        if completion.is_none() {
            self.drain(rank, ring, state);
        }
        completion
    }

    /// As `look`, for up to `most` cells under one lock. `found` is given what they complete.
    #[inline(always)]
    fn look_at_many(&self, rank: Rank, most: u32, mut found: impl FnMut(Completion)) {
        let Some(ring) = self.mailbox(rank).ring.as_ref().filter(|ring| ring.ready()) else {
            return;
        };
        let state = &mut *self.mailbox(rank).state.lock();
        for _ in 0..ring.count_ready(most) {
            if let Some(Some(completion)) = self.pop(rank, ring, state) {
                found(completion);
            }
        }
    }

    /// Says whether a rank is `awake`, and so will look at its ring.
    fn attend(&self, rank: Rank, awake: bool) {
        if let Some(ring) = &self.mailbox(rank).ring {
            let state = &mut *self.mailbox(rank).state.lock();
            ring.set_open(awake && !self.is_full(state));
            self.drain_claimed(rank, ring, state);
        }
    }

    /// Lets senders use the ring again, if the rank itself has made room.
    #[inline(always)]
    fn reopen(&self, rank: Rank, state: &Self::State) {
        if let Some(ring) = self.mailbox(rank).ring.as_ref().filter(|_| !self.is_full(state)) {
            ring.set_open(true);
        }
    }
}

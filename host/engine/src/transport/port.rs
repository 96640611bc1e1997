//! A rank's mailbox, and how completions reach the rank.

use std::collections::VecDeque;
use std::sync::Arc;

use crossbeam_utils::{Backoff, CachePadded};
use rustc_hash::FxHashMap;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use super::chores::Chore;
use super::huddles::{self, Huddles};
use super::lane::{self, Lane, Pushed};
use super::messages::{Message, Posted};
use super::queue::Queue;
use crate::contract::Completion;
use crate::scheduler::Patience;
use crate::sync::{AtomicBool, Ordering::Relaxed};
use crate::{Host, Job, Rank, Token};

const LANE_SLOTS: u64 = 64;

pub struct Port {
    mailbox: CachePadded<SpinMutex<Mailbox>>,
    /// The mailbox has a completion or a chore. A lingering rank watches this, not the lock.
    bell: CachePadded<AtomicBool>,
    lane: Option<Lane>,
    patience: CachePadded<Patience>,
}

#[derive(Default)]
pub(super) struct Mailbox {
    pub completions: VecDeque<Completion>,
    /// The rank is parked, or about to be, until there is a completion.
    pub asleep: bool,
    pub posted: Queue<Posted>,
    pub unexpected: Queue<Message>,
    /// The cost of the copies in `unexpected` and `claimed`.
    pub buffered_bytes: u64,
    pub claimed: FxHashMap<Token, Message>,
    pub huddles: Option<Box<Huddles>>,
    pub chore: Option<Arc<Chore>>,
}

impl Port {
    pub fn new(with_lane: bool) -> Self {
        let (mailbox, bell, patience) = Default::default();
        Self { mailbox, bell, patience, lane: with_lane.then(|| Lane::with_slots(LANE_SLOTS)) }
    }

    /// Nobody holds the lock for long, so nobody sleeps on it, and a plain store releases it.
    #[inline(always)]
    fn lock(&self) -> SpinMutexGuard<'_, Mailbox> {
        self.mailbox.try_lock().unwrap_or_else(|| self.wait_for_lock())
    }

    #[cold]
    fn wait_for_lock(&self) -> SpinMutexGuard<'_, Mailbox> {
        let backoff = Backoff::new();
        loop {
            backoff.snooze();
            if !self.mailbox.is_locked()
                && let Some(mailbox) = self.mailbox.try_lock()
            {
                return mailbox;
            }
        }
    }
}

impl<H: Host> Job<H> {
    #[inline]
    fn port(&self, rank: Rank) -> &Port {
        &self.ports[rank as usize]
    }

    /// Locks a mailbox, and leaves alone what has come through the lane.
    #[inline(always)]
    pub(super) fn mailbox_as_it_is(&self, rank: Rank) -> SpinMutexGuard<'_, Mailbox> {
        self.port(rank).lock()
    }

    /// Locks a mailbox for its own rank, and takes in what has come through the lane.
    #[inline(always)]
    pub(super) fn own_mailbox(&self, rank: Rank) -> SpinMutexGuard<'_, Mailbox> {
        let port = self.port(rank);
        let mut mailbox = port.lock();
        if let Some(lane) = &port.lane
            && lane.ready()
        {
            self.empty_lane(rank, lane, &mut mailbox);
        }
        mailbox
    }

    /// Locks a mailbox for anyone, once all that was pushed before is in it.
    #[inline(always)]
    pub(super) fn mailbox(&self, rank: Rank) -> SpinMutexGuard<'_, Mailbox> {
        let mut mailbox = self.own_mailbox(rank);
        if let Some(lane) = &self.port(rank).lane {
            let claimed = lane.claimed();
            while lane.popped() < claimed {
                std::thread::yield_now();
                self.empty_lane(rank, lane, &mut mailbox);
            }
        }
        mailbox
    }

    #[inline(never)]
    fn empty_lane(&self, rank: Rank, lane: &Lane, mailbox: &mut Mailbox) {
        while let Some(parcel) = lane.front() {
            let header = parcel.header;
            parcel.open(|payload| match huddles::is_share(header) {
                true => self.take_share(rank, mailbox, header, payload),
                false => self.take_short_message(rank, mailbox, header, payload),
            });
            // Senders must come to the mailbox now, where they are held back.
            if mailbox.buffered_bytes > self.queue_budget {
                lane.set_attended(false);
            }
        }
    }

    /// Sends a parcel through a rank's lane. Returns false if it must go another way.
    #[inline(always)]
    pub(super) fn push(
        &self,
        rank: Rank,
        header: lane::Header,
        length: usize,
        fill: impl FnOnce(&mut [u8]),
    ) -> bool {
        let Some(lane) = &self.port(rank).lane else { return false };
        let pushed = lane.push(header, length, fill);
        if pushed == Pushed::Unattended {
            drop(self.mailbox(rank));
        }
        pushed != Pushed::Refused
    }

    pub(crate) fn complete(&self, rank: Rank, completion: Completion) {
        match self.remote(rank) {
            Some(remote) => remote.complete(rank, completion),
            None => self.complete_in(rank, &mut self.mailbox_as_it_is(rank), completion),
        }
    }

    pub(crate) fn has_completion(&self, rank: Rank) -> bool {
        self.port(rank).bell.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn complete_in(&self, rank: Rank, mailbox: &mut Mailbox, completion: Completion) {
        mailbox.completions.push_back(completion);
        self.port(rank).bell.store(true, Relaxed);
        if std::mem::take(&mut mailbox.asleep) {
            self.workers.wake(rank);
        }
    }

    /// Invites a rank to help with a chore, should it be lingering.
    pub(super) fn invite(&self, rank: Rank, chore: &Arc<Chore>) {
        let port = self.port(rank);
        let mut mailbox = port.lock();
        mailbox.chore = Some(chore.clone());
        port.bell.store(true, Relaxed);
    }

    #[inline(always)]
    fn pop_completion(&self, rank: Rank, mailbox: &mut Mailbox) -> Option<Completion> {
        let completion = mailbox.completions.pop_front();
        if mailbox.completions.is_empty() && mailbox.chore.is_none() {
            self.port(rank).bell.store(false, Relaxed);
        }
        completion.inspect(|_| self.vitals(rank).settle())
    }

    /// `transport.poll`.
    #[inline(always)]
    pub fn poll(&self, rank: Rank, linger: bool) -> Option<Completion> {
        let port = self.port(rank);
        if !(linger && self.dedicated) {
            return self.look(rank, port);
        }
        port.patience.spin(
            #[inline(always)]
            |_| self.look(rank, port),
        )
    }

    #[inline(always)]
    fn look(&self, rank: Rank, port: &Port) -> Option<Completion> {
        if !port.bell.load(Relaxed) {
            self.progress();
        }
        match &port.lane {
            _ if port.bell.load(Relaxed) => self.answer_bell(rank),
            Some(lane) if lane.ready() => self.answer_lane(rank, lane),
            _ => None,
        }
    }

    /// Every nanosecond from here on adds to a message's latency. So one that is awaited goes
    /// straight to its rank, past the queue of completions and the parcels behind it.
    #[inline(always)]
    fn answer_lane(&self, rank: Rank, lane: &Lane) -> Option<Completion> {
        let mut mailbox = self.mailbox_as_it_is(rank);
        if let Some(parcel) = lane.front().filter(|_| mailbox.completions.is_empty()) {
            let header = parcel.header;
            let completion = match huddles::is_share(header) {
                true => parcel.open(
                    #[inline(always)]
                    |share| self.file_share(&mut mailbox, header, share, None),
                ),
                false => self.receive_awaited(rank, &mut mailbox, parcel),
            };
            if completion.is_some() {
                return self.settled(rank, completion);
            }
        }
        drop(mailbox);
        self.answer_bell(rank)
    }

    /// Returns a completion or, if there is none, helps with a chore.
    #[inline(never)]
    fn answer_bell(&self, rank: Rank) -> Option<Completion> {
        let mut mailbox = self.own_mailbox(rank);
        let chore = mailbox.chore.take();
        let completion = self.pop_completion(rank, &mut mailbox);
        drop(mailbox);
        if let Some(chore) = chore.filter(|_| completion.is_none()) {
            self.help(rank, &chore);
        }
        completion
    }

    /// Returns a completion or, if there is none, arranges for the next one to wake the rank.
    pub(crate) fn complete_or_sleep(&self, rank: Rank) -> Option<Completion> {
        let port = self.port(rank);
        let mut mailbox = port.lock();
        if let Some(lane) = &port.lane {
            lane.set_attended(false);
            self.empty_lane(rank, lane, &mut mailbox);
        }
        mailbox.asleep = mailbox.completions.is_empty();
        if mailbox.asleep { None } else { self.awaken(rank, &mut mailbox) }
    }

    /// Undoes `complete_or_sleep`, and returns a completion if there is one.
    pub(crate) fn complete_on_waking(&self, rank: Rank) -> Option<Completion> {
        self.awaken(rank, &mut self.own_mailbox(rank))
    }

    fn awaken(&self, rank: Rank, mailbox: &mut Mailbox) -> Option<Completion> {
        mailbox.asleep = false;
        self.reopen_lane(rank, mailbox);
        self.pop_completion(rank, mailbox)
    }

    /// Lets senders use the lane of a rank that is awake, if its queue has room.
    #[inline]
    pub(super) fn reopen_lane(&self, rank: Rank, mailbox: &Mailbox) {
        if let Some(lane) = &self.port(rank).lane
            && mailbox.buffered_bytes <= self.queue_budget
        {
            lane.set_attended(true);
        }
    }
}

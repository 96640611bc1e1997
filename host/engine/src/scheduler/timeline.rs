//! The schedule of a simulated machine: whatever is due first happens first.
//!
//! A rank that does nothing but poll would cost a turn for every 100 ns. It backs off instead, ever
//! longer, and whatever arrives for it wakes it at once, so it notices that no later than it would
//! have. Pollers alone make no time pass that way, unless they watch the clock: a loop that ends by
//! itself is then charged for its polls and no more.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::Scheduler;
use crate::contract::Pause;
use crate::evidence::Standing;
use crate::ranks::{Clocks, State, clock};
use crate::sync::Mutex;
use crate::{Host, Rank, lock};

/// What a poll takes, in nanoseconds.
const POLL: u64 = 100;
/// After this many polls a back-off is twice as long, and it goes on to grow with their square.
const POLLS_TO_DOUBLE: u64 = 128;
/// The longest back-off of a rank that watches the clock.
const LONGEST_WATCH: u64 = 1_000_000;

#[derive(Default)]
pub struct Timeline {
    /// Ranks that are ready, by their clocks and then in the order in which they came.
    turns: BinaryHeap<Reverse<(u64, u64, Rank)>>,
    tickets: u64,
    /// Ranks that back off, by when they wake if nothing else is due, and by when they wake at last.
    by_earliest: BTreeSet<(u64, Rank)>,
    by_latest: BTreeSet<(u64, Rank)>,
    /// Those two times, by rank.
    backoffs: Vec<Option<(u64, u64)>>,
    /// When the network next has something to do.
    transfer: Option<u64>,
    /// The polls that were made while nothing else was due.
    lone_polls: u64,
}

/// At one time, they happen in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Transfer,
    Alarm,
    Turn(Rank),
    Poll(Rank),
}

impl Timeline {
    pub fn new(ranks: u32) -> Self {
        Self { backoffs: vec![None; ranks as usize], ..Self::default() }
    }

    /// For the network, whenever that changes.
    pub fn expect_transfer(&mut self, instant: Option<u64>) {
        self.transfer = instant;
    }

    fn add_turn(&mut self, rank: Rank, instant: u64) {
        self.tickets += 1;
        self.turns.push(Reverse((instant, self.tickets, rank)));
    }

    fn end_backoff(&mut self, rank: Rank) -> bool {
        let Some((earliest, latest)) = self.backoffs[rank as usize].take() else { return false };
        self.by_earliest.remove(&(earliest, rank)) && self.by_latest.remove(&(latest, rank))
    }

    /// The first of all that is due but polls.
    fn first_event(&self, alarm: Option<u64>) -> Option<(u64, Due)> {
        let turn = self.turns.peek().map(|&Reverse((instant, _, rank))| (instant, Due::Turn(rank)));
        let others = [(self.transfer, Due::Transfer), (alarm, Due::Alarm)];
        others.into_iter().filter_map(|(instant, due)| Some((instant?, due))).chain(turn).min()
    }

    fn first(&self, alarm: Option<u64>) -> Option<(u64, Due)> {
        let event = self.first_event(alarm);
        let pollers = if event.is_some() { &self.by_latest } else { &self.by_earliest };
        pollers
            .first()
            .map(|&(instant, rank)| (instant, Due::Poll(rank)))
            .into_iter()
            .chain(event)
            .min()
    }

    fn add_poller(&mut self, clocks: &mut Clocks, rank: Rank, activity: u32, alarm: Option<u64>) {
        let (streak, now) = (clocks.poll(rank, activity), clocks.time());
        let soon = now.saturating_add(POLL);
        if streak.polls == 0 {
            return self.add_turn(rank, clocks.idle_until(rank, soon));
        }
        self.lone_polls += u64::from(self.first_event(alarm).is_none());
        let growth = streak.polls.saturating_pow(2).saturating_mul(POLL) / POLLS_TO_DOUBLE.pow(2);
        let (earliest, latest) = match streak.watches_clock {
            true => [soon.saturating_add(growth.min(LONGEST_WATCH)); 2].into(),
            false => (soon, soon.saturating_add(growth)),
        };
        self.backoffs[rank as usize] = Some((earliest, latest));
        self.by_earliest.insert((earliest, rank));
        self.by_latest.insert((latest, rank));
    }
}

impl<H: Host> Scheduler<H> {
    /// Sleepers are not waited for once the job is ending.
    pub(super) fn next_alarm(&self) -> Option<u64> {
        self.alarms.earliest().filter(|_| !self.is_ending())
    }

    /// The time by which a job is judged to do nothing but poll. On a machine, polls that make
    /// little time pass count as they do under a seed.
    pub fn polling_time(&self) -> u64 {
        let lone_polls = self.timeline.as_ref().map_or(0, |timeline| lock(timeline).lone_polls);
        self.ranks.time().saturating_add(lone_polls * clock::POLL)
    }

    /// Whether more than polls is yet to happen on a machine. A long transfer is no stall, nor is a
    /// rank whose clock is far ahead.
    pub fn expects_events(&self) -> bool {
        let Some(timeline) = self.timeline.as_deref().map(lock) else { return false };
        let mut ready = timeline.turns.iter().map(|&Reverse((.., rank))| rank);
        timeline.transfer.is_some()
            || ready.any(|rank| self.ranks[rank].standing() != Standing::Polling)
    }

    /// Whether the running rank would be picked again at once. The job's time is then its own.
    pub fn is_first_in_time(&self, timeline: &Mutex<Timeline>) -> bool {
        let (timeline, mut clocks) = (lock(timeline), self.ranks.clocks());
        let (now, event) = (clocks.time(), timeline.first_event(self.next_alarm()));
        let is_first = event.is_none_or(|event| event >= (now, Due::Turn(0)))
            && timeline.by_latest.first().is_none_or(|&(latest, _)| latest >= now)
            && !self.workers.any_ready();
        if is_first {
            // A thread's clock may be behind what another has done.
            clocks.now = clocks.now.max(now);
        }
        is_first
    }

    /// Something has arrived for a rank, which it may be polling for.
    pub fn notify(&self, rank: Rank) {
        let Some(mut timeline) = self.timeline.as_deref().map(lock) else { return };
        if timeline.end_backoff(rank) {
            timeline.add_turn(rank, self.ranks.clocks().reach(rank));
        }
    }

    /// As [`Scheduler::pick`]. `carry` has the network do what is due next.
    pub fn pick_in_time(
        &self,
        timeline: &Mutex<Timeline>,
        suspended: Option<Rank>,
        carry: impl Fn(),
    ) -> Option<Rank> {
        self.leave_worker(&mut lock(timeline), suspended);
        loop {
            let (mut timeline, mut clocks) = (lock(timeline), self.ranks.clocks());
            while let Some(rank) = self.workers.take_own(0) {
                let slept = self.ranks[rank].state.load() == State::Away;
                timeline
                    .add_turn(rank, if slept { clocks.slept(rank) } else { clocks.reach(rank) });
            }
            clocks.serving = None;
            let (instant, due) = timeline.first(self.next_alarm())?;
            clocks.now = clocks.now.max(instant);
            let (now, rank) = match due {
                Due::Transfer => {
                    drop((timeline, clocks));
                    carry();
                    continue;
                }
                Due::Alarm => {
                    self.alarms.ring(clocks.now, |rank| self.workers.wake(rank));
                    continue;
                }
                Due::Turn(rank) => (timeline.turns.pop().map_or(instant, |turn| turn.0.0), rank),
                Due::Poll(rank) => {
                    timeline.end_backoff(rank);
                    (clocks.now, rank)
                }
            };
            clocks.idle_until(rank, now);
            clocks.running = Some(rank);
            return Some(self.put_on_worker(rank));
        }
    }

    fn leave_worker(&self, timeline: &mut Timeline, suspended: Option<Rank>) {
        let mut clocks = self.ranks.clocks();
        if let Some(rank) = suspended {
            let row = &self.ranks[rank];
            match self.take_off_worker(rank) {
                Some(Pause::Polling) => {
                    timeline.add_poller(&mut clocks, rank, row.activity.get(), self.next_alarm());
                }
                Some(_) => timeline.add_turn(rank, clocks.time()),
                None if row.state.load() == State::Away => {
                    clocks.end_computing(rank, <_>::default())
                }
                None => clocks.block(rank),
            }
        }
        clocks.running = None;
    }
}

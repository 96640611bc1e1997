//! Run queues, and the protocol by which ranks park and workers sleep.
//!
//! Only a running rank or something outside the job can wake a rank. So when the last worker finds
//! every queue empty, and no rank waits for the outside, nothing can ever run again. That is the
//! whole test for a deadlock, and it costs a running job nothing.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use crate::sync::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use crate::sync::{AtomicBool, AtomicU8, AtomicU32, Condvar, Mutex, fence, spin_loop};
use crate::{Rank, lock};

/// The rank is in no queue and on no worker.
const PARKED: u8 = 1;
/// The rank was woken since it last began to run.
const WOKEN: u8 = 2;

/// How often an idle worker looks at its own queue before it takes another's rank. Ranks that stay
/// where they ran last keep their caches, and a worker that is merely switching is soon back.
const LOOKS_PER_THEFT: u32 = 1024;

/// How long a thread spins before it sleeps. Spinning that keeps failing is cut short: on a busy
/// machine it takes the core from the very thread that it waits for.
pub struct Patience {
    failures: AtomicU32,
}

impl Default for Patience {
    fn default() -> Self {
        Self { failures: AtomicU32::new(0) }
    }
}

impl Patience {
    /// Some 200 µs.
    const MOST_LOOKS: u32 = 1 << 13;
    /// These come first, with no pause between them: one takes a tenth of a message's time.
    const EAGER_LOOKS: u32 = 128;
    const MOST_HALVINGS: u32 = 5;
    /// After this many failures, one spin is long again, in case the machine has become quiet.
    const RETRY: u32 = 128;

    /// Calls `look`, with a count from 1, until it finds something or patience ends.
    #[inline(always)]
    pub fn spin<T>(&self, mut look: impl FnMut(u32) -> Option<T>) -> Option<T> {
        let failures = self.failures.load(Relaxed);
        let halvings = if failures.is_multiple_of(Self::RETRY) { 0 } else { failures / 2 };
        let looks = Self::EAGER_LOOKS + (Self::MOST_LOOKS >> halvings.min(Self::MOST_HALVINGS));
        for count in 1..looks + 1 {
            if let Some(found) = look(count) {
                if count > 1 {
                    self.failures.store(0, Relaxed);
                }
                return Some(found);
            }
            if count > Self::EAGER_LOOKS {
                spin_loop();
            }
        }
        self.failures.store(failures.wrapping_add(1), Relaxed);
        None
    }
}

struct Seat {
    state: AtomicU8,
    /// The worker in whose queue the rank waits.
    home: AtomicU32,
    /// Its first home, among its neighbours.
    origin: u32,
    /// For this many more turns, a thief keeps the rank.
    restless: AtomicU8,
}

impl Seat {
    /// A rank that is stolen once goes back, so that neighbours stay together. Twice within this
    /// many turns means that its home has too much to do.
    const RESTLESS_TURNS: u8 = 2;

    fn begin_turn(&self, worker: u32) {
        let restless = self.restless.load(Relaxed);
        let restless = if worker == self.home.load(Relaxed) {
            restless.saturating_sub(1)
        } else if restless == 0 && worker != self.origin {
            Self::RESTLESS_TURNS
        } else {
            self.home.store(worker, Relaxed);
            0
        };
        self.restless.store(restless, Relaxed);
        self.state.swap(0, AcqRel);
    }
}

#[repr(align(128))]
struct Queue {
    ranks: Mutex<VecDeque<Rank>>,
    /// Readable without the lock, by idle workers.
    occupied: AtomicBool,
    patience: Patience,
}

/// How a worker's sleep ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Rest {
    /// There may be something to do.
    Roused,
    /// No rank runs, is ready or can be woken. Only one worker at a time is told so.
    Stalled,
}

pub struct Workers {
    first: Rank,
    seats: Box<[Seat]>,
    queues: Box<[Queue]>,
    idle: Mutex<()>,
    work: Condvar,
    sleepers: AtomicU32,
    /// Ranks that wait for something outside the job.
    away: AtomicU32,
    /// Ranks that are away will not be waited for.
    impatient: AtomicBool,
    dismissed: AtomicBool,
}

impl Workers {
    /// All of `ranks` begin ready, in consecutive blocks: neighbours tend to talk to each other.
    pub fn new(ranks: Range<Rank>, workers: u32) -> Self {
        let count = ranks.len() as u64;
        let home = |rank: Rank| (u64::from(rank - ranks.start) * u64::from(workers) / count) as u32;
        let seat = |rank| Seat {
            state: AtomicU8::new(0),
            home: AtomicU32::new(home(rank)),
            origin: home(rank),
            restless: AtomicU8::new(0),
        };
        let queue = |worker| {
            let ranks: VecDeque<_> = ranks.clone().filter(|&rank| home(rank) == worker).collect();
            Queue {
                occupied: AtomicBool::new(!ranks.is_empty()),
                ranks: Mutex::new(ranks),
                patience: Patience::default(),
            }
        };
        Self {
            first: ranks.start,
            seats: ranks.clone().map(seat).collect(),
            queues: (0..workers).map(queue).collect(),
            idle: Mutex::new(()),
            work: Condvar::new(),
            sleepers: AtomicU32::new(0),
            away: AtomicU32::new(0),
            impatient: AtomicBool::new(false),
            dismissed: AtomicBool::new(false),
        }
    }

    /// Adds seats for ranks that may be spawned. Each begins when it is woken.
    pub fn with_room_for(self, spare: u32) -> Self {
        let seat = |index| Seat {
            state: AtomicU8::new(PARKED),
            home: AtomicU32::new(index % self.queues.len() as u32),
            origin: index % self.queues.len() as u32,
            restless: AtomicU8::new(0),
        };
        let spare = Vec::from_iter((0..spare).map(seat));
        Self { seats: self.seats.into_iter().chain(spare).collect(), ..self }
    }

    fn seat(&self, rank: Rank) -> &Seat {
        &self.seats[(rank - self.first) as usize]
    }

    /// Makes a rank run again, even if it is only now on its way to parking.
    pub fn wake(&self, rank: Rank) {
        if self.seat(rank).state.fetch_or(WOKEN, AcqRel) == PARKED {
            self.enqueue(rank);
        }
    }

    /// Sets aside a rank that has left its worker, unless it was woken meanwhile.
    pub fn park(&self, rank: Rank) {
        if self.seat(rank).state.compare_exchange(0, PARKED, AcqRel, Acquire).is_err() {
            self.enqueue(rank);
        }
    }

    /// Makes a rank that is on no worker ready.
    pub fn enqueue(&self, rank: Rank) {
        let queue = &self.queues[self.seat(rank).home.load(Relaxed) as usize];
        {
            let mut ranks = lock(&queue.ranks);
            ranks.push_back(rank);
            if ranks.len() > 1 {
                // Whoever queued the first has seen to the sleepers, and `pop` passes the word on.
                return;
            }
            queue.occupied.store(true, Relaxed);
        }
        self.rouse_one();
    }

    /// Has one sleeping worker, if there is any, look again at the queues and at its time-out.
    pub fn rouse_one(&self) {
        // Pairs with the fence in `rest`: either we see the sleeper, or it sees the work.
        fence(SeqCst);
        if self.sleepers.load(Relaxed) > 0 {
            drop(lock(&self.idle));
            self.work.notify_one();
        }
    }

    fn pop(&self, from: usize, worker: u32) -> Option<Rank> {
        let queue = &self.queues[from];
        if !queue.occupied.load(Relaxed) {
            return None;
        }
        let mut ranks = lock(&queue.ranks);
        let rank = ranks.pop_front()?;
        let more = !ranks.is_empty();
        if !more {
            queue.occupied.store(false, Relaxed);
        }
        drop(ranks);
        if more {
            self.rouse_one();
        }
        self.seat(rank).begin_turn(worker);
        Some(rank)
    }

    /// The next rank in a worker's own queue.
    pub fn take_own(&self, worker: u32) -> Option<Rank> {
        self.pop(worker as usize, worker)
    }

    /// The next rank in any queue, the worker's own last.
    pub fn steal(&self, worker: u32) -> Option<Rank> {
        let count = self.queues.len();
        (1..=count).find_map(|step| self.pop((worker as usize + step) % count, worker))
    }

    /// Looks for work for a short while, calling `meanwhile` before each look.
    pub fn spin(&self, worker: u32, meanwhile: impl Fn()) -> Option<Rank> {
        let look = |count: u32| {
            meanwhile();
            if count.is_multiple_of(LOOKS_PER_THEFT) {
                self.steal(worker)
            } else {
                self.take_own(worker)
            }
        };
        self.queues[worker as usize].patience.spin(look).or_else(|| self.steal(worker))
    }

    pub fn awake(&self) -> u32 {
        self.queues.len() as u32 - self.sleepers.load(Relaxed)
    }

    pub fn any_ready(&self) -> bool {
        self.queues.iter().any(|queue| queue.occupied.load(Relaxed))
    }

    /// Sleeps until there may be work, or for as long as `timeout` says once it counts as asleep.
    pub fn rest(&self, timeout: impl FnOnce() -> Option<Duration>) -> Rest {
        let idle = lock(&self.idle);
        let sleepers = self.sleepers.fetch_add(1, Relaxed) + 1;
        fence(SeqCst);
        let (idle, rest) = if self.any_ready() || self.dismissed() {
            (Ok(idle), Rest::Roused)
        } else if sleepers as usize == self.queues.len() && !self.awaits_outside() {
            (Ok(idle), Rest::Stalled)
        } else if let Some(timeout) = timeout() {
            (
                self.work.wait_timeout(idle, timeout).map(|(idle, _)| idle).map_err(drop),
                Rest::Roused,
            )
        } else {
            (self.work.wait(idle).map_err(drop), Rest::Roused)
        };
        self.sleepers.fetch_sub(1, Relaxed);
        drop(idle);
        rest
    }

    /// Counts a rank as waiting for the outside, until `returned`.
    pub fn departed(&self) {
        self.away.fetch_add(1, AcqRel);
    }

    pub fn returned(&self) {
        self.away.fetch_sub(1, AcqRel);
    }

    pub fn awaits_outside(&self) -> bool {
        self.away.load(Acquire) > 0 && !self.impatient.load(Acquire)
    }

    /// From now on, a job stalls even while ranks are away.
    pub fn lose_patience(&self) {
        self.impatient.store(true, Release);
        self.rouse_one();
    }

    /// Sends every worker home.
    pub fn dismiss(&self) {
        self.dismissed.store(true, Release);
        drop(lock(&self.idle));
        self.work.notify_all();
    }

    pub fn dismissed(&self) -> bool {
        self.dismissed.load(Acquire)
    }
}

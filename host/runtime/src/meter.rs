//! Divides the processor time of worker threads among the ranks that they run.
//!
//! Reading a thread's processor time takes longer than switching ranks does. So in each tick of
//! Linux's coarse clock only the first few turns are measured, and the rest of the tick goes to the
//! rank that is running when it ends, as in Linux's own accounting.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::time::{ClockId, clock_gettime};
use wasmpi_engine::{Job, Rank};

use crate::native::Native;

const MEASURED_TURNS_PER_TICK: u32 = 8;

struct Worker {
    /// The coarse clock, when it was last seen to move.
    tick: Cell<u64>,
    /// How many more turns are measured in this tick.
    quota: Cell<u32>,
    /// The last reading was taken in the present turn.
    measuring: Cell<bool>,
    reading: Cell<u64>,
    /// Time of this tick that has been read, but belongs to turns that were not measured.
    unclaimed: Cell<u64>,
}

thread_local! {
    static WORKER: Worker = const {
        Worker {
            tick: Cell::new(0),
            quota: Cell::new(MEASURED_TURNS_PER_TICK),
            measuring: Cell::new(false),
            reading: Cell::new(0),
            unclaimed: Cell::new(0),
        }
    };
}

#[inline]
fn nanoseconds(clock: ClockId) -> u64 {
    let time = clock_gettime(clock);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Worker {
    /// Takes a reading, and returns the time since the last.
    fn lap(&self, job: &Job<Native>) -> u64 {
        let seeded = job.options().seed.is_some();
        let now = if seeded { job.time() } else { nanoseconds(ClockId::ThreadCPUTime) };
        now.saturating_sub(self.reading.replace(now))
    }
}

/// Each rank's processor time, in nanoseconds. Under a seed it is simulated, and exact.
pub(crate) struct Meter(Box<[AtomicU64]>);

impl Meter {
    pub fn new(ranks: u32) -> Self {
        Self((0..ranks).map(|_| AtomicU64::new(0)).collect())
    }

    /// This thread is about to run a rank.
    #[inline]
    pub fn begin_turn(&self, job: &Job<Native>) {
        WORKER.with(|worker| {
            worker.measuring.set(worker.quota.get() > 0);
            if worker.measuring.get() {
                worker.quota.set(worker.quota.get() - u32::from(job.options().seed.is_none()));
                worker.lap(job);
            }
        });
    }

    /// Charges the rank on this thread for its turn so far, if that can be told.
    #[inline]
    pub fn charge(&self, job: &Job<Native>, rank: Rank) {
        let tick = nanoseconds(ClockId::MonotonicCoarse);
        WORKER.with(|worker| {
            let mut unclaimed = 0;
            if worker.tick.replace(tick) != tick {
                worker.quota.set(MEASURED_TURNS_PER_TICK);
                unclaimed = worker.unclaimed.take() * u64::from(!worker.measuring.replace(true));
            }
            if worker.measuring.get() {
                self.0[rank as usize].fetch_add(worker.lap(job) + unclaimed, Relaxed);
            }
        });
    }

    /// The time of the rank on this thread. The rest of its turn is measured.
    pub fn read(&self, job: &Job<Native>, rank: Rank) -> u64 {
        self.charge(job, rank);
        WORKER.with(|worker| {
            if !worker.measuring.replace(true) {
                worker.unclaimed.set(worker.unclaimed.get() + worker.lap(job));
            }
        });
        self.0[rank as usize].load(Relaxed)
    }
}

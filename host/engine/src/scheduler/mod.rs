//! Which rank runs next, and on which worker.

mod alarms;
mod random;
mod standby;
mod timeline;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use alarms::Alarms;
use random::{Drawn, RandomSchedule};
use standby::Standby;
use timeline::Timeline;
use workers::Workers;
pub use workers::{Patience, Rest};

use crate::contract::{Pause, Wakeup};
use crate::ranks::{Ranks, State, clock};
use crate::sync::Ordering::{Acquire, Relaxed, Release};
use crate::sync::{AtomicBool, AtomicU32, Mutex};
use crate::{Host, Options, Rank, lock};

/// One poll in this many gives way to another worker's ranks first, since that worker may be held
/// up by a long computation while pollers keep this one's own queue full.
const POLLS_PER_THEFT: u32 = 8;

/// How many more times a rank may wait once another has failed. Often the rank that would print the
/// reason, such as a usage line, has not had its turn yet.
const GRACE_WAITS: u32 = 64;

pub struct Scheduler<H> {
    ranks: Arc<Ranks<H>>,
    pub workers: Workers,
    pub alarms: Alarms,
    /// Under a seed, what chooses in place of the workers' queues.
    pub random: Option<Mutex<RandomSchedule>>,
    /// On a simulated machine, what does.
    pub timeline: Option<Box<Mutex<Timeline>>>,
    spin: bool,
    standby: Standby,
    ending: AtomicBool,
    /// How often each rank may wait once the job is ending.
    grace: AtomicU32,
}

impl<H: Host> Scheduler<H> {
    pub fn new(ranks: Arc<Ranks<H>>, options: &Options) -> Self {
        let seed = options.seed.filter(|_| options.machine.is_none());
        let timeline = options.machine.as_ref().map(|_| Timeline::new(options.capacity()));
        Self {
            workers: Workers::new(ranks.local(), options.workers)
                .with_room_for(options.spare_ranks),
            alarms: Alarms::default(),
            random: seed.map(|seed| Mutex::new(RandomSchedule::new(seed))),
            timeline: timeline.map(|timeline| Mutex::new(timeline).into()),
            spin: options.spin,
            standby: Standby::default(),
            ending: AtomicBool::new(false),
            grace: AtomicU32::new(GRACE_WAITS),
            ranks,
        }
    }

    /// Whether a rank that is about to wait will ever run again.
    #[inline]
    pub fn spend_grace(&self, rank: Rank) -> bool {
        let waits = &self.ranks[rank].late_waits;
        !self.is_ending() || waits.get() < self.grace.load(Relaxed) && waits.add(1) > 0
    }

    /// Lets a rank go on at once, or returns `None` if it is to leave its worker.
    #[inline]
    pub fn pause(&self, rank: Rank, pause: Pause) -> Option<Wakeup> {
        let leaves = match pause {
            _ if self.random.is_some() => true,
            Pause::Blocked => true,
            _ if let Some(timeline) = &self.timeline => {
                self.ranks.clocks().catch_up(rank);
                pause == Pause::Polling || !self.is_first_in_time(timeline)
            }
            Pause::Polling | Pause::Turn => {
                self.workers.any_ready() || self.workers.awaits_outside()
            }
            Pause::Choice => false,
        };
        if leaves {
            self.ranks[rank].state.store(State::Paused(pause));
        }
        (!leaves).then_some(Wakeup::Resumed)
    }

    /// The rank that a worker runs next. `suspended` has just left it without ending. A worker that
    /// may spin calls `meanwhile` as it does.
    #[inline]
    pub fn pick(&self, worker: u32, suspended: Option<Rank>, meanwhile: impl Fn()) -> Option<Rank> {
        let yielded = suspended.and_then(|rank| Some((rank, self.take_off_worker(rank)?)));
        if let Some(random) = &self.random {
            return self.draw(&mut lock(random), yielded).map(|rank| self.put_on_worker(rank));
        }
        self.ring_alarms();
        meanwhile();
        let workers = &self.workers;
        let rank = match yielded {
            None if self.spin => {
                let spun = workers.take_own(worker).or_else(|| workers.spin(worker, &meanwhile));
                spun.or_else(|| self.stand_by(worker, meanwhile))
            }
            None => workers.take_own(worker).or_else(|| workers.steal(worker)),
            Some((poller, pause)) => {
                let thieving = pause != Pause::Polling
                    || self.ranks[poller].polls.get().is_multiple_of(POLLS_PER_THEFT);
                let other = if thieving { workers.steal(worker) } else { workers.take_own(worker) };
                other.inspect(|_| workers.enqueue(poller)).or(Some(poller))
            }
        };
        rank.map(|rank| self.put_on_worker(rank))
    }

    fn stand_by(&self, worker: u32, meanwhile: impl Fn()) -> Option<Rank> {
        let is_worthwhile = |standing| self.workers.awake() > standing && !self.is_ending();
        let look = || {
            self.ring_alarms();
            meanwhile();
            self.workers.take_own(worker).or_else(|| self.workers.steal(worker))
        };
        self.standby.wait(|| self.ranks.host.clock(), is_worthwhile, look)
    }

    /// Sleeps until a rank is ready or an alarm is due.
    pub fn rest(&self) -> Rest {
        let until = |due: u64| Duration::from_nanos(due.saturating_sub(self.ranks.time()));
        self.workers.rest(|| self.alarms.earliest().map(until))
    }

    /// Parks a rank that has left its worker or, if it only gave way, returns why.
    fn take_off_worker(&self, rank: Rank) -> Option<Pause> {
        let state = &self.ranks[rank].state;
        match state.load() {
            State::Paused(Pause::Blocked) | State::Held | State::Frozen | State::Halted => {}
            State::Paused(pause) => return Some(pause),
            State::Dozing => self.workers.departed(),
            State::Unstarted | State::Running | State::Away => {
                state.store(State::Away);
                self.workers.departed();
            }
        }
        self.workers.park(rank);
        None
    }

    fn put_on_worker(&self, rank: Rank) -> Rank {
        let state = &self.ranks[rank].state;
        match state.load() {
            State::Away => self.workers.returned(),
            State::Dozing => {
                self.workers.returned();
                state.store(State::Paused(Pause::Blocked));
                return rank;
            }
            State::Unstarted => {}
            _ => return rank,
        }
        state.store(State::Running);
        rank
    }

    #[inline]
    pub fn ring_alarms(&self) {
        // On a simulated machine the running rank may be ahead of the job's time.
        if self.alarms.earliest().is_some() && self.timeline.is_none() {
            self.alarms.ring(self.ranks.time(), |rank| self.workers.wake(rank));
        }
    }

    /// Lets the seed pick the next rank.
    fn draw(&self, random: &mut RandomSchedule, yielded: Option<(Rank, Pause)>) -> Option<Rank> {
        let simulation = self.ranks.simulation.as_ref()?;
        let polled = yielded.is_some_and(|(_, pause)| pause == Pause::Polling);
        simulation.advance(if polled { clock::POLL } else { clock::TICK });
        if let Some((rank, pause)) = yielded {
            random.enter(rank, pause);
        }
        loop {
            self.ring_alarms();
            while let Some(rank) = self.workers.take_own(0) {
                random.enter(rank, Pause::Turn);
            }
            let alarm = self.next_alarm();
            match random.draw(alarm.is_some()) {
                Drawn::Rank(rank) => return Some(rank),
                Drawn::Alarm => simulation.advance_to(alarm?),
                Drawn::Nothing => return None,
            }
        }
    }

    /// Wakes every rank, to say where it is.
    pub fn question_all(&self) {
        for rank in self.ranks.local() {
            self.ranks[rank].question();
            self.workers.wake(rank);
        }
    }

    /// Begins to bring the ranks to a stop. Returns false if that had begun already.
    pub fn begin_ending(&self, needs_answers: bool) -> bool {
        // Counting as away keeps the job from being over before every rank has been woken.
        self.workers.departed();
        let first = !self.ending.swap(true, Release);
        if first {
            if needs_answers {
                self.grace.store(0, Relaxed);
                self.question_all();
            }
            self.workers.lose_patience();
            self.ranks.host.attend();
        }
        self.workers.returned();
        first
    }

    #[inline]
    pub fn is_ending(&self) -> bool {
        self.ending.load(Acquire)
    }

    /// No rank will be picked again.
    pub fn dismiss(&self) {
        self.workers.dismiss();
        self.ranks.host.attend();
    }

    /// As `dismiss`, and ranks that still run get no further than their next wait.
    pub fn stop(&self) {
        self.grace.store(0, Relaxed);
        self.ending.store(true, Release);
        self.workers.dismiss();
    }
}

//! The clocks of ranks on a simulated machine.
//!
//! A rank's clock runs ahead of the job's time while the rank computes. It waits for the job to
//! catch up before it does what others can see.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::path::Path;
use crate::machine::{Activity, Line, Machine, Step, Timing};
use crate::{Options, Rank};

/// What a reading of the clock takes, in nanoseconds.
const READING: u64 = 25;
/// What it takes once a rank is seen to spin on the clock, so that spinning does not crawl.
const SPINNING_READING: u64 = 1_000;
/// A rank spins once so many readings have had the same few operations between them, and no message.
const READINGS_OF_A_SPIN: u32 = 1_000;
const OPERATIONS_OF_A_SPIN: u64 = 256;

/// A rank that does no more operations than this between two polls does nothing but poll.
const OPERATIONS_OF_AN_IDLE_POLL: u64 = 100;

/// How many steps of a path are kept, with a trace and without.
const STEPS_TO_SHOW: u32 = 200_000;
const STEPS_TO_SUM: u32 = 400;
/// How many all ranks together keep for a trace, since each may have a path of its own.
const STEPS_OF_A_JOB: u32 = 4_000_000;
/// How many lines are told apart. A program can make up any number of procedures.
const LINE_LIMIT: usize = 1 << 16;

/// What a transfer depends on: the path that led to it, and when that ended.
#[derive(Clone, Default)]
pub struct Dependency {
    pub since: u64,
    path: Path,
}

/// The polls that a rank has made since it did anything else.
#[derive(Clone, Copy, Default)]
pub struct Streak {
    pub polls: u64,
    /// It read the clock since the poll before, so it may be waiting for a time.
    pub watches_clock: bool,
}

/// A rank's last reading of its clock.
#[derive(Clone, Copy, Default)]
struct Reading {
    operations: u64,
    /// The operations since the reading before.
    gap: u64,
    /// That of the rank's row.
    activity: u32,
    /// How many readings in a row have had this `gap` and `activity`.
    repeats: u32,
}

#[derive(Default)]
struct Clock {
    now: u64,
    /// The furthest that any of its threads has computed. `now` is that of the running one.
    furthest: u64,
    operations: u64,
    computing: u64,
    transferring: u64,
    /// When it last blocked, began to poll, or got a transfer that it waited for.
    idle_since: u64,
    has_ended: bool,

    streak: Streak,
    /// At its last poll: `operations`, `computing` and its row's activity.
    polled: Option<(u64, u64, u32)>,
    reading: Reading,

    path: Path,
    /// The MPI call that it is in, or made last.
    call: Arc<Line>,
    /// Its last sample since then.
    sample: Option<Arc<Line>>,
}

pub struct Clocks {
    /// The job's time: all that others can see has happened up to here.
    pub now: u64,
    /// The rank that is on the worker.
    pub running: Option<Rank>,
    /// That of the transfer which is being served, while no rank runs.
    pub serving: Option<Dependency>,
    clocks: Vec<Clock>,
    nanoseconds_per_operation: f64,
    /// How many steps a path keeps, unless paths are not followed.
    most_steps: Option<u32>,
    lines: FxHashSet<Arc<Line>>,
    /// By MPI call: the last sample that any rank gave between that call and its next.
    samples: FxHashMap<Arc<Line>, Arc<Line>>,
}

impl Clocks {
    pub fn new(machine: &Machine, options: &Options) -> Self {
        let shown = if options.trace { STEPS_OF_A_JOB / options.size().max(1) } else { 0 };
        let steps = shown.clamp(STEPS_TO_SUM, STEPS_TO_SHOW);
        Self {
            now: 0,
            running: None,
            serving: None,
            clocks: (0..options.size()).map(|_| Clock::default()).collect(),
            nanoseconds_per_operation: machine.nanoseconds_per_operation(options),
            most_steps: options.follows_path().then_some(steps),
            lines: FxHashSet::default(),
            samples: FxHashMap::default(),
        }
    }

    pub(super) fn grow_to(&mut self, ranks: u32) {
        let Dependency { since: now, path } = self.dependency();
        let fresh = || Clock { now, idle_since: now, path: path.clone(), ..Clock::default() };
        self.clocks.resize_with(ranks as usize, fresh);
    }

    fn of(&mut self, rank: Rank) -> &mut Clock {
        &mut self.clocks[rank as usize]
    }

    fn extend_path(&mut self, rank: Rank, activity: Activity, line: Option<Arc<Line>>, end: u64) {
        if let Some(most) = self.most_steps {
            let Clock { path, call, .. } = self.of(rank);
            path.extend(rank, activity, line.as_ref().unwrap_or(call), end, most);
        }
    }

    /// The running rank's time, or else the job's.
    pub fn time(&self) -> u64 {
        self.running.map_or(self.now, |rank| self.clocks[rank as usize].now)
    }

    /// Advances a rank's clock to its count of `operations`.
    pub(super) fn count(&mut self, rank: Rank, operations: u64) {
        let rate = self.nanoseconds_per_operation;
        let (clock, time) = (self.of(rank), |operations| (operations as f64 * rate) as u64);
        if operations > clock.operations && !clock.has_ended {
            clock.compute(time(operations) - time(clock.operations));
            clock.operations = operations;
        }
    }

    /// The running rank reads its clock. `activity_of` gives that of its row.
    pub(super) fn read(&mut self, activity_of: impl FnOnce(Rank) -> u32) -> u64 {
        let Some(rank) = self.running else { return self.now };
        let clock = self.of(rank);
        let (last, operations, activity) = (clock.reading, clock.operations, activity_of(rank));
        let gap = operations - last.operations;
        let is_repeat = (gap, activity) == (last.gap, last.activity);
        let repeats = if is_repeat { last.repeats.saturating_add(1) } else { 0 };
        let spins = repeats >= READINGS_OF_A_SPIN && gap <= OPERATIONS_OF_A_SPIN;
        clock.reading = Reading { operations, gap, activity, repeats };
        clock.streak.watches_clock = true;
        clock.compute(if spins { SPINNING_READING } else { READING });
        clock.now
    }

    /// That of a transfer which begins now.
    pub fn dependency(&self) -> Dependency {
        match self.running.map(|rank| &self.clocks[rank as usize]) {
            Some(clock) => Dependency { since: clock.now, path: clock.path.clone() },
            None => {
                self.serving.clone().unwrap_or(Dependency { since: self.now, ..<_>::default() })
            }
        }
    }

    /// Another thread of a rank is to run, whose clock reads `instant`.
    pub fn set(&mut self, rank: Rank, instant: u64) {
        self.end_computing(rank, Arc::default());
        self.of(rank).now = instant;
    }

    /// What a rank does next cannot happen before what others have seen.
    pub fn catch_up(&mut self, rank: Rank) {
        self.idle_until(rank, self.now);
    }

    /// A rank begins to wait.
    pub fn block(&mut self, rank: Rank) {
        let clock = self.of(rank);
        clock.idle_since = clock.now;
    }

    /// A rank has polled in vain. `activity` is its row's.
    pub fn poll(&mut self, rank: Rank, activity: u32) -> Streak {
        let clock = self.of(rank);
        match clock.polled {
            Some((operations, computing, before))
                if before == activity
                    && clock.operations - operations <= OPERATIONS_OF_AN_IDLE_POLL
                    && clock.computing - computing <= 100 * SPINNING_READING =>
            {
                (clock.streak.polls, clock.computing) = (clock.streak.polls + 1, computing);
            }
            _ => (clock.streak.polls, clock.idle_since) = (0, clock.now),
        }
        clock.polled = Some((clock.operations, clock.computing, activity));
        let watches_clock = std::mem::take(&mut clock.streak.watches_clock);
        Streak { watches_clock, ..clock.streak }
    }

    /// What is being served has reached a rank that waits or polls. Returns when it can go on.
    pub fn reach(&mut self, rank: Rank) -> u64 {
        let (now, clock) = (self.now, &mut self.clocks[rank as usize]);
        if let Some(dependency) = self.serving.as_ref().filter(|_| now > clock.idle_since) {
            clock.transferring += now.saturating_sub(dependency.since.max(clock.idle_since));
            (clock.path, clock.idle_since) = (dependency.path.clone(), now);
            self.extend_path(rank, Activity::Transferring, None, now);
        }
        self.idle_until(rank, now)
    }

    /// Lets a rank's time pass up to `instant`, and returns its clock.
    pub fn idle_until(&mut self, rank: Rank, instant: u64) -> u64 {
        if instant > self.of(rank).now {
            self.of(rank).now = instant;
            self.extend_path(rank, Activity::Waiting, None, instant);
        }
        self.of(rank).now
    }

    /// A rank has slept until now. Returns its clock.
    pub fn slept(&mut self, rank: Rank) -> u64 {
        let (now, clock) = (self.now, self.of(rank));
        clock.compute(now.saturating_sub(clock.now));
        // The sleep is no part of the loop that was sampled last.
        clock.sample = None;
        let end = clock.now;
        if self.most_steps.is_some() {
            let line = self.intern(Line { function: "sleep".into(), ..Line::default() });
            self.extend_path(rank, Activity::Computing, Some(line), end);
        }
        end
    }

    fn intern(&mut self, line: Line) -> Arc<Line> {
        if let Some(known) = self.lines.get(&line) {
            return known.clone();
        }
        let line = Arc::new(if self.lines.len() < LINE_LIMIT { line } else { Line::default() });
        self.lines.insert(line.clone());
        line
    }

    /// A rank is computing at `line`, which stands for what it has computed since the sample before.
    pub fn sample(&mut self, rank: Rank, line: Line) {
        let line = self.intern(line);
        let clock = self.of(rank);
        clock.sample = Some(line.clone());
        let (call, now) = (clock.call.clone(), clock.now);
        self.samples.insert(call, line.clone());
        self.extend_path(rank, Activity::Computing, Some(line), now);
    }

    /// Charges what a rank has computed since its last sample or call to the likeliest line, which
    /// is `otherwise` if this stretch of the program has never been sampled.
    pub fn end_computing(&mut self, rank: Rank, otherwise: Arc<Line>) {
        let clock = &self.clocks[rank as usize];
        let sample = clock.sample.as_ref().or_else(|| self.samples.get(&clock.call)).cloned();
        self.extend_path(rank, Activity::Computing, sample.or(Some(otherwise)), clock.now);
    }

    /// A rank begins an MPI call.
    pub fn enter(&mut self, rank: Rank, call: Line) {
        let call = self.intern(call);
        self.end_computing(rank, call.clone());
        (self.of(rank).call, self.of(rank).sample) = (call, None);
    }

    pub fn end(&mut self, rank: Rank) {
        self.end_computing(rank, Arc::default());
        let furthest = self.of(rank).furthest;
        self.idle_until(rank, furthest);
        self.of(rank).has_ended = true;
    }

    fn last(&self) -> Option<&Clock> {
        self.clocks.iter().max_by_key(|clock| clock.now)
    }

    pub fn critical_path(&self) -> Vec<Step> {
        self.last().map(|clock| clock.path.steps()).unwrap_or_default()
    }

    pub fn timing(&self) -> Timing {
        let (nanoseconds, ranks) = (self.last().map_or(0, |clock| clock.now), self.clocks.len());
        let share = |part: fn(&Clock) -> u64| {
            let sum: f64 = self.clocks.iter().map(|clock| part(clock) as f64).sum();
            sum / (ranks as f64 * nanoseconds as f64).max(1.0)
        };
        let computing = share(|clock| clock.computing);
        let transferring = share(|clock| clock.transferring).min(1.0 - computing).max(0.0);
        Timing {
            ranks: ranks as u32,
            nanoseconds,
            computing,
            transferring,
            waiting: (1.0 - computing - transferring).max(0.0),
            critical_path: self.last().map(|clock| clock.path.costs()).unwrap_or_default(),
        }
    }
}

impl Clock {
    fn compute(&mut self, nanoseconds: u64) {
        let (start, end) = (self.now.max(self.furthest), self.now.saturating_add(nanoseconds));
        // Time in which several threads compute counts once.
        self.computing = self.computing.saturating_add(end.saturating_sub(start));
        (self.now, self.furthest) = (end, self.furthest.max(end));
    }
}

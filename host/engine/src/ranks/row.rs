//! What the engine knows of one rank's own progress.

use std::num::NonZeroU32;
use std::sync::Arc;

use crossbeam_utils::atomic::AtomicCell;

use crate::budget::{Budget, Charge};
use crate::contract::threads::Description;
use crate::contract::{Completion, Fault, Pause};
use crate::evidence::{Cause, Stack, Standing, Trap};
use crate::limits::{EAGER_BYTES, cost};
use crate::sync::Ordering::{AcqRel, Relaxed, Release};
use crate::sync::{AtomicBool, AtomicU32, AtomicU64, Mutex};
use crate::{Rank, lock};

/// Where a rank is, as far as the scheduler goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Unstarted,
    Running,
    Paused(Pause),
    /// It is blocked, but only until its alarm: one of its threads sleeps.
    Dozing,
    /// It waits outside MPI for what only another rank can do, such as unlocking a file.
    Held,
    /// It left its worker for some other reason than `wait`: input, or a sleep.
    Away,
    /// The job is ending, and the rank has had its grace.
    Frozen,
    /// The same, for one that was not blocked but only gave way.
    Halted,
}

#[derive(Default)]
struct Life {
    ever_active: bool,
    active: bool,
    exit: Option<(i32, Stack)>,
    end: Option<Standing>,
    /// Where the last C++ exception was thrown, and whether it has proved uncaught.
    throw: (Stack, bool),
    /// The thread for which the rank explains itself next.
    description: Option<Description>,
}

impl Life {
    /// Whether exiting now with `code` fails the job.
    fn is_early(&self, code: i32) -> bool {
        self.active || (code != 0 && !self.ever_active)
    }
}

/// A count that only the rank itself changes, so it needs no atomic addition.
#[derive(Default)]
pub struct Tally(AtomicU32);

impl Tally {
    #[inline]
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn add(&self, amount: i32) -> u32 {
        let sum = self.get().wrapping_add_signed(amount);
        self.0.store(sum, Relaxed);
        sum
    }
}

#[repr(C)] // What every message touches comes first, in one cache line.
pub struct Row {
    pending: Tally,
    /// Goes up whenever the rank does something that could let another go on.
    pub activity: Tally,
    for_pending: Charge,
    pub state: AtomicCell<State>,
    /// The longest standard send of its own that may be copied aside.
    pub eager_limit: AtomicU32,
    questioned: AtomicBool,
    pub polls: Tally,
    /// `activity` at the last poll that found nothing.
    polled_at: AtomicCell<Option<NonZeroU32>>,
    /// How often the rank has waited since the job began to end.
    pub late_waits: Tally,
    /// When its next wait ends at the latest, plus one, or 0.
    deadline: AtomicU64,
    pub budget: Arc<Budget>,
    life: Mutex<Life>,
}

impl Row {
    pub fn new(budget: Arc<Budget>) -> Self {
        let (pending, activity, questioned, polls, polled_at, late_waits, deadline, life) =
            <_>::default();
        let (for_pending, state) = (budget.overdraw(0), State::Unstarted.into());
        let eager_limit = EAGER_BYTES.into();
        #[rustfmt::skip]
        return Self {
            pending, activity, for_pending, state, questioned, polls, polled_at, late_waits, deadline,
            eager_limit, budget, life,
        };
    }

    #[inline]
    pub fn stir(&self) {
        self.activity.add(1);
    }

    /// Counts an operation as pending, until `settle`.
    #[inline]
    pub fn begin(&self) -> Result<(), Fault> {
        self.stir();
        self.for_pending.require(cost::OPERATION * u64::from(self.pending.add(1)))
    }

    #[inline]
    pub fn settle(&self) {
        self.settle_many(1);
    }

    #[inline]
    pub fn settle_many(&self, count: i32) {
        self.activity.add(count);
        self.for_pending.trim(cost::OPERATION * u64::from(self.pending.add(-count)));
    }

    /// Passes on a completion that the rank is about to be given.
    #[inline]
    pub fn settled(&self, completion: Option<Completion>) -> Option<Completion> {
        completion.inspect(|_| self.settle())
    }

    fn activity_mark(&self) -> Option<NonZeroU32> {
        NonZeroU32::new(self.activity.get().wrapping_add(1))
    }

    /// Counts a poll that found nothing, and returns how many there have been.
    pub fn polled(&self) -> u32 {
        self.polled_at.store(self.activity_mark());
        self.polls.add(1)
    }

    /// Has the rank say where it is, when it next waits.
    pub fn question(&self) {
        self.questioned.store(true, Release);
    }

    #[inline]
    pub fn take_question(&self) -> bool {
        self.questioned.load(Relaxed) && self.questioned.swap(false, AcqRel)
    }

    pub fn set_deadline(&self, instant: u64) {
        self.deadline.store(instant.saturating_add(1), Relaxed);
    }

    #[inline]
    pub fn take_deadline(&self) -> Option<u64> {
        self.deadline.load(Relaxed).checked_sub(1).inspect(|_| self.deadline.store(0, Relaxed))
    }

    pub fn describe(&self, description: Description) {
        lock(&self.life).description = Some(description);
    }

    pub fn take_description(&self) -> Option<Description> {
        lock(&self.life).description.take()
    }

    pub fn standing(&self) -> Standing {
        lock(&self.life).end.unwrap_or(match self.state.load() {
            State::Unstarted => Standing::Unstarted,
            State::Away | State::Dozing => Standing::Away,
            State::Paused(Pause::Blocked) | State::Held => Standing::Blocked,
            _ if self.polled_at.load() == self.activity_mark() => Standing::Polling,
            State::Frozen => Standing::Blocked,
            State::Running | State::Halted | State::Paused(_) => Standing::Running,
        })
    }

    pub fn set_active(&self, active: bool) {
        let mut life = lock(&self.life);
        (life.active, life.ever_active) = (active, life.ever_active | active);
    }

    pub fn set_exit_code(&self, code: i32, stack: impl FnOnce() -> Stack) {
        let mut life = lock(&self.life);
        life.exit = Some((code, if life.is_early(code) { stack() } else { Stack::new() }));
    }

    /// Returns why the job must end, if it must.
    pub fn exit(&self, rank: Rank, code: i32) -> Option<Cause> {
        let mut life = lock(&self.life);
        let (code, stack) = life.exit.take().unwrap_or((code, Stack::new()));
        life.end = Some(Standing::Exited(code));
        let initialized = life.ever_active;
        life.is_early(code).then_some(Cause::EarlyExit { rank, code, initialized, stack })
    }

    pub fn throw(&self, stack: Stack) {
        lock(&self.life).throw = (stack, false);
    }

    pub fn leave_uncaught(&self) {
        lock(&self.life).throw.1 = true;
    }

    /// The rank's code was stopped. Returns the trap of an uncaught exception, if that is why.
    pub fn stop(&self) -> Option<(Trap, Stack)> {
        let mut life = lock(&self.life);
        life.end = Some(Standing::Trapped);
        let (stack, uncaught) = std::mem::take(&mut life.throw);
        uncaught.then_some((Trap::Uncaught, stack))
    }
}

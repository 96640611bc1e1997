//! The threads of a rank: which waits for what, and which is next.

use alloc::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use wasmpi_mpi::prelude::*;

/// 0 for the first thread. No number is used twice.
pub type Number = u32;

/// How many places where it could lose its turn a thread passes before it does.
const OFFERS_PER_TURN: u32 = 1000;
/// On a simulated machine, how many nanoseconds a thread may be ahead of another that could run.
const LEAD: u64 = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// For a wake at this address.
    Word(usize),
    /// For its deadline.
    Time,
    /// For anything to happen in libmpi.
    Mpi,
}

/// Why a wait has ended. `c/threads.h` has the same values.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Woken,
    TimedOut,
    Interrupted,
}

#[derive(Default)]
pub struct Thread {
    /// The C part's.
    pub context: usize,
    pub has_started: bool,
    pub wait: Option<Wait>,
    pub deadline: Option<u64>,
    pub outcome: Outcome,
    /// It gave way last because it polled in vain.
    pub is_polling: bool,
    /// On a simulated machine.
    pub clock: u64,
}

#[derive(Default)]
pub struct Table {
    pub threads: BTreeMap<Number, Thread>,
    pub running: Number,
    created: Number,
    /// Each in the order in which they came.
    pub ready: VecDeque<Number>,
    waiting: Vec<Number>,
    /// How many of those wait in MPI, and how many have a deadline.
    pub in_mpi: usize,
    pub timed: usize,
    /// Under a seed, what draws the next thread.
    pub random: Option<Rng>,
    /// On a simulated machine, when each core is free. The running thread has the first.
    pub cores: Vec<u64>,
}

impl Table {
    pub fn thread(&mut self, number: Number) -> &mut Thread {
        self.threads.get_mut(&number).expect("the thread is alive")
    }

    pub fn is_simulated(&self) -> bool {
        !self.cores.is_empty()
    }

    /// The running thread's time on a simulated machine. Elsewhere threads have no clocks.
    fn clock(&self) -> u64 {
        if self.is_simulated() { job::now() } else { 0 }
    }

    pub fn add(&mut self, context: usize) -> Number {
        let (number, clock) = (self.created, self.clock());
        self.created += 1;
        self.threads.insert(number, Thread { context, clock, ..Thread::default() });
        self.ready.push_back(number);
        number
    }

    /// The running thread stops. Unless it has ended, it then waits or is ready.
    pub fn leave(&mut self, wait: Option<Wait>, deadline: Option<u64>) {
        let (number, clock) = (self.running, self.clock());
        self.cores.iter_mut().take(1).for_each(|free| *free = clock);
        let Some(thread) = self.threads.get_mut(&number) else { return };
        (thread.wait, thread.deadline, thread.clock) = (wait, deadline, clock);
        self.in_mpi += usize::from(wait == Some(Wait::Mpi));
        self.timed += usize::from(deadline.is_some());
        match wait {
            Some(_) => self.waiting.push(number),
            None => self.ready.push_back(number),
        }
    }

    /// Ends at most `most` of the waits that are `due`, oldest first, and returns how many.
    pub fn wake(
        &mut self,
        most: usize,
        outcome: Outcome,
        due: impl Fn(Number, &Thread) -> bool,
    ) -> usize {
        let (mut count, mut index, mut now) = (0, 0, None);
        while count < most && index < self.waiting.len() {
            let number = self.waiting[index];
            if !due(number, &self.threads[&number]) {
                index += 1;
                continue;
            }
            let now = *now.get_or_insert_with(|| self.clock());
            let thread = self.thread(number);
            let (wait, deadline) = (thread.wait.take(), thread.deadline.take());
            let at = deadline.filter(|_| outcome == Outcome::TimedOut).unwrap_or(now);
            (thread.outcome, thread.clock) = (outcome, thread.clock.max(at));
            self.in_mpi -= usize::from(wait == Some(Wait::Mpi));
            self.timed -= usize::from(deadline.is_some());
            self.ready.push_back(self.waiting.remove(index));
            count += 1;
        }
        count
    }

    fn waiters(&self) -> impl Iterator<Item = &Thread> {
        self.waiting.iter().map(|number| &self.threads[number])
    }

    pub fn first_deadline(&self) -> Option<u64> {
        if self.timed == 0 { None } else { self.waiters().filter_map(|it| it.deadline).min() }
    }

    /// The earliest clock of those that wait in MPI.
    pub fn first_in_mpi(&self) -> Option<u64> {
        self.waiters().filter(|it| it.wait == Some(Wait::Mpi)).map(|it| it.clock).min()
    }

    /// The earliest clock of those that are ready.
    pub fn first_ready(&self) -> Option<u64> {
        self.ready.iter().map(|number| self.threads[number].clock).min()
    }

    /// Whether nothing can happen here but polls.
    pub fn only_polls(&self) -> bool {
        self.timed == 0 && self.ready.iter().all(|number| self.threads[number].is_polling)
    }

    /// Takes the thread that is to run, with the offers that its turn lasts.
    pub fn pick(&mut self) -> Option<(Number, u32)> {
        let count = Some(self.ready.len()).filter(|&count| count > 0)?;
        if self.is_simulated() {
            return self.pick_in_time().map(|number| (number, 1));
        }
        let Some(random) = &mut self.random else {
            return self.ready.pop_front().map(|number| (number, OFFERS_PER_TURN));
        };
        // Short turns find races, and long ones let a thread get far ahead.
        let longest = 1 << random.u32(0..7);
        let offers = random.u32(1..=longest);
        self.ready.swap_remove_back(random.usize(..count)).map(|number| (number, offers))
    }

    /// The earliest goes first, on the core that is free first.
    fn pick_in_time(&mut self) -> Option<Number> {
        let (threads, running) = (&self.threads, self.running);
        let time =
            |number: Number| threads[&number].clock + if number == running { 0 } else { LEAD };
        let index = (0..self.ready.len()).min_by_key(|&index| time(self.ready[index]))?;
        let number = self.ready.remove(index)?;
        let clock = self.threads[&number].clock;
        // Of the cores that are free in time, it takes the one that has been idle least.
        let cost = |&core: &usize| (self.cores[core].max(clock), u64::MAX - self.cores[core]);
        let core = (0..self.cores.len()).min_by_key(cost)?;
        self.cores.swap(0, core);
        wasmpi_bindings::threads::set_clock(self.cores[0].max(clock));
        Some(number)
    }
}

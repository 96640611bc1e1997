//! How a thread gives up its turn, and how the rank waits in its host when none can run.
//!
//! The thread that stops also finds the next. If that is itself, as with one thread in MPI and the
//! others idle, no stack is unwound.

use alloc::collections::VecDeque;

use fastrand::Rng;
use wasmpi_bindings::threads::{self as host_threads, Need};
use wasmpi_bindings::transport::Pause;
use wasmpi_mpi::edge::frame::Frame;
use wasmpi_mpi::edge::sanitizer;
use wasmpi_mpi::prelude::*;
use wasmpi_mpi::progress::Woken;
use wasmpi_mpi::progress::threads::Threads;

use crate::table::{Number, Outcome, Table, Wait};
use crate::{edge, rules};

/// Other ranks get a turn after so many of this one's threads have had theirs.
const TURNS_PER_PAUSE: u32 = 64;

#[derive(Default)]
struct Rank {
    table: Table,
    turns: u32,
    /// libmpi's count of wakes when those in MPI last looked.
    wakes: u32,
    /// The threads that are yet to answer the host's question, and whether one has.
    questioned: VecDeque<Number>,
    has_answered: bool,
    /// The thread that now gets the stack is only to answer.
    is_answering: bool,
}

static RANK: Global<RefCell<Option<Rank>>> = Global(RefCell::new(None));
/// How many more offers the running thread may decline.
static OFFERS_LEFT: Global<Cell<u32>> = Global(Cell::new(0));

/// No switch may happen within `change`.
fn with_rank<R>(change: impl FnOnce(&mut Rank) -> R) -> R {
    change(RANK.borrow_mut().as_mut().expect("the first thread has started"))
}

pub fn with_table<R>(change: impl FnOnce(&mut Table) -> R) -> R {
    with_rank(|rank| change(&mut rank.table))
}

/// Makes the caller's context thread 0.
pub fn start(context: usize, seed: impl FnOnce() -> u64) {
    let mut table = Table::default();
    table.cores = vec![0; host_threads::cores() as usize];
    table.random = host::placement().seeded.then(|| Rng::with_seed(seed()));
    table.add(context);
    table.thread(0).has_started = true;
    OFFERS_LEFT.set(table.pick().map_or(0, |(_, offers)| offers));
    RANK.replace(Some(Rank { table, ..Rank::default() }));
    // A rank with threads holds no receives back.
    progress::burst::hand_over();
    progress::threads::install(&ForMpi);
}

impl Rank {
    fn wake_those_in_mpi(&mut self) {
        if core::mem::replace(&mut self.wakes, task::wakes()) != self.wakes && self.table.in_mpi > 0
        {
            self.table.wake(usize::MAX, Outcome::Woken, |_, it| it.wait == Some(Wait::Mpi));
        }
    }

    fn ring_alarms(&mut self, now: u64) {
        let is_due = |deadline| deadline <= now;
        self.table.wake(usize::MAX, Outcome::TimedOut, |_, it| it.deadline.is_some_and(is_due));
    }

    fn pause(&mut self, reason: Pause) {
        if progress::wait_for_host(reason) == Woken::Questioned {
            let started = self.table.threads.iter().filter(|(_, thread)| thread.has_started);
            (self.questioned, self.has_answered) = (started.map(|it| *it.0).collect(), false);
        }
    }

    fn pause_until(&mut self, deadline: Option<u64>) {
        deadline.inspect(|&deadline| host_threads::set_deadline(deadline));
        self.pause(Pause::Blocked);
    }

    /// Waits for a thread to be ready, or to be the first in simulated time. Returns false if
    /// something else may have happened first.
    fn has_next(&mut self) -> bool {
        let deadline = self.table.first_deadline();
        if !self.table.is_simulated() {
            deadline.inspect(|_| self.ring_alarms(job::now()));
            if self.table.ready.is_empty() {
                self.pause_until(deadline);
                return false;
            }
            return true;
        }
        // A message may reach a waiting thread before the time of the next.
        let due = self.table.first_ready().into_iter().chain(deadline).min();
        let waiter = self.table.first_in_mpi().filter(|&clock| due.is_none_or(|due| clock < due));
        waiter.inspect(|&clock| host_threads::set_clock(clock));
        if waiter.is_some() || due.is_none() {
            loop {
                self.pause_until(due);
                if task::wakes() != self.wakes || !self.questioned.is_empty() {
                    return false;
                } else if due.is_some_and(|due| job::now() >= due) {
                    break;
                }
            }
        }
        due.inspect(|&due| self.ring_alarms(due));
        true
    }

    /// The thread that is to get the stack.
    fn choose(&mut self) -> Number {
        loop {
            self.is_answering = !self.questioned.is_empty();
            if let Some(number) = self.questioned.pop_front() {
                return number;
            }
            while self.table.in_mpi > 0 && !self.table.ready.is_empty() && progress::take_in(false)
            {
            }
            self.wake_those_in_mpi();
            if self.has_next()
                && let Some((number, offers)) = self.table.pick()
            {
                OFFERS_LEFT.set(offers);
                return number;
            }
        }
    }

    /// Returns the context to switch to, unless that is the running one.
    fn hand_over(&mut self) -> Option<usize> {
        let (to, from) = (self.choose(), self.table.running);
        if to == from {
            return None;
        }
        let from = Some(from).filter(|from| self.table.threads.contains_key(from));
        sanitizer::get().inspect(|sanitizer| sanitizer.switch_thread(from, to));
        if host::placement().observed {
            host_threads::switch(to);
        }
        self.table.running = to;
        let thread = self.table.thread(to);
        thread.has_started = true;
        Some(thread.context)
    }
}

fn answer(explain: &dyn Fn()) {
    let (need, holder) = match with_table(|table| table.thread(table.running).wait) {
        None => (Need::Nothing, None),
        Some(Wait::Mpi) => (Need::Mpi, None),
        Some(Wait::Time) => (Need::Time, None),
        Some(Wait::Word(_)) => match edge::need() {
            Some(need) => need,
            None => return,
        },
    };
    let (number, is_first) =
        with_rank(|rank| (rank.table.running, !core::mem::replace(&mut rank.has_answered, true)));
    host_threads::describe(number, is_first, need, holder);
    explain();
}

/// Returns once the running thread, which has left the table's core, is picked again.
fn await_turn(explain: &dyn Fn()) {
    loop {
        if let Some(context) = with_rank(Rank::hand_over) {
            // The others find libmpi as they would between two calls.
            task::suspended(|| Frame::suspended(|| edge::switch_to(context)));
        }
        if !with_rank(|rank| rank.is_answering) {
            return;
        }
        answer(explain);
    }
}

fn explain_outside_mpi() {
    host::flush_output();
    diagnostics::explain(&diagnostics::Call { name: String::new(), arguments: String::new() }, &[]);
}

/// Blocks the running thread, for at most so many nanoseconds.
pub fn block(wait: Wait, timeout: Option<u64>) -> Outcome {
    let deadline = timeout.map(|length| job::now().saturating_add(length));
    with_table(|table| table.leave(Some(wait), deadline));
    await_turn(&explain_outside_mpi);
    with_table(|table| table.thread(table.running).outcome)
}

/// Lets the other threads run. With a `reason`, other ranks run too, and otherwise now and then.
fn give_way(reason: Option<Pause>, explain: &dyn Fn()) {
    with_rank(|rank| {
        rank.table.thread(rank.table.running).is_polling = reason == Some(Pause::Polling);
        let is_idle = reason == Some(Pause::Polling) && rank.table.only_polls();
        rank.turns = rank.turns.wrapping_add(1);
        if reason.is_some() || rank.turns.is_multiple_of(TURNS_PER_PAUSE) {
            rank.pause(if is_idle { Pause::Polling } else { Pause::Turn });
        }
        rank.table.leave(None, None);
    });
    await_turn(explain);
    with_table(|table| table.thread(table.running).is_polling = false);
}

/// `sched_yield`.
pub fn yield_now() {
    give_way(Some(Pause::Turn), &explain_outside_mpi);
}

/// Ends the running thread's turn, without troubling other ranks.
pub fn end_turn() {
    if !edge::are_turns_held() {
        give_way(None, &explain_outside_mpi);
    }
}

#[inline]
fn is_turn_over() -> bool {
    OFFERS_LEFT.replace(OFFERS_LEFT.get().saturating_sub(1)) <= 1
}

pub fn exit() -> ! {
    with_table(|table| {
        table.threads.remove(&table.running);
        table.leave(None, None);
    });
    await_turn(&|| ());
    unreachable!("a thread that has ended is not picked")
}

struct ForMpi;

impl Threads for ForMpi {
    fn current(&self) -> u32 {
        with_table(|table| table.running)
    }

    fn enter(&self) {
        if findings::checking() {
            rules::enter(self.current());
        }
        if host::placement().seeded && is_turn_over() && !edge::are_turns_held() {
            give_way(None, &|| findings::explain(&[]));
        }
    }

    fn leave(&self) {
        if findings::checking() {
            rules::leave(self.current());
        }
    }

    fn begin_collective(&self, context: u64) {
        rules::begin_collective(self.current(), context);
    }

    fn pause(&self, reason: Pause, explain: &dyn Fn()) {
        match reason {
            Pause::Blocked => {
                with_rank(|rank| {
                    rank.wake_those_in_mpi();
                    rank.table.leave(Some(Wait::Mpi), None);
                });
                await_turn(explain);
            }
            Pause::Turn if edge::are_turns_held() => {}
            _ => give_way(Some(reason), explain),
        }
    }

    fn offer_turn(&self) {
        // libmpi may be calling the program's own `malloc`.
        if is_turn_over() && Frame::with_current(|_| ()).is_none() {
            end_turn();
        }
    }
}

//! The loops in which a rank waits, and in which everything that it has started moves on.

use transport::{Pause, Wakeup};

use super::operation::{self, Pending};
use super::{describe, task};
use crate::prelude::*;

/// Picks, from all pending operations, those that a wait is for. It is asked only for a report.
pub type Awaited<'a> = &'a dyn Fn(Pending) -> bool;

/// Telling whether an operation is awaited may take a pass over a wait's requests, and no report
/// shows this many.
const MOST_EXPLAINED: usize = 1000;

/// Gives up the thread once, and takes in what that brings.
#[inline(never)]
pub(super) fn pause(reason: Pause, awaited: Awaited) {
    match transport::wait(reason) {
        Wakeup::Completed(completion) => operation::complete(completion),
        Wakeup::Resumed => {}
        Wakeup::Questioned => explain(awaited),
    }
}

#[cold]
fn explain(awaited: Awaited) {
    let pending = operation::pending().into_iter().filter(|&pending| awaited(pending));
    let tokens: Vec<_> = pending.map(|pending| pending.token).take(MOST_EXPLAINED).collect();
    // The job may be about to end, and what the program has printed should appear.
    host::flush_output();
    diagnostics::explain(&describe::current_call(), &tokens);
}

/// Blocks until `done` holds.
#[inline(always)]
pub fn wait_until(done: impl FnMut() -> bool, awaited: Awaited) {
    block(true, done, awaited);
}

/// Without `linger`, the first wait does not spin, because the caller just has.
#[inline(always)]
pub(super) fn block(mut linger: bool, mut done: impl FnMut() -> bool, awaited: Awaited) {
    loop {
        task::run_ready();
        let wakes = task::wakes();
        if done() {
            return;
        }
        // `done` may itself have taken in a completion after looking at its operation.
        if task::wakes() == wakes && !(linger && take_in(true)) {
            pause(Pause::Blocked, awaited);
        }
        linger = true;
    }
}

/// Takes in one completion, and says whether there was one.
#[inline(never)]
fn take_in(linger: bool) -> bool {
    transport::poll(linger).map(operation::complete).is_some()
}

/// The body of a polling call: says whether `done` holds, and lets other ranks run if it does not.
pub fn test(mut done: impl FnMut() -> bool, awaited: Awaited) -> bool {
    advance();
    if done() {
        return true;
    }
    pause(Pause::Polling, awaited);
    advance();
    done()
}

/// Takes in all completions and runs the tasks that they wake, without waiting.
#[inline(never)]
pub fn advance() {
    while take_in(false) {}
    task::run_ready();
}

/// Passes on the result of a call that had no need to wait, after letting any tasks move on: the
/// program may take this call's end as proof of theirs.
#[inline(always)]
pub fn keep_up<T>(result: T) -> T {
    if task::any_alive() {
        advance();
    }
    result
}

/// Under a seed, lets the engine run another rank before this one does something that others see.
#[inline(always)]
pub fn take_turn() {
    if host::placement().seeded {
        pause(Pause::Turn, &|_| false);
    }
}

/// `take_turn` before a receive or a probe.
#[inline(always)]
pub fn take_turn_to_match(pattern: transport::Pattern) {
    if host::placement().seeded {
        pause(if pattern.source < 0 { Pause::Choice } else { Pause::Turn }, &|_| false);
    }
}

/// Waits for a job that is ending to end.
#[cold]
pub fn await_end() -> ! {
    loop {
        if let Wakeup::Questioned = transport::wait(Pause::Blocked) {
            explain(&|_| false);
        }
    }
}

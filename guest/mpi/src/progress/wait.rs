//! The loops in which a rank waits, and in which everything that it has started moves on.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::pin::{Pin, pin};
use core::task::Poll;

use wasmpi_bindings::transport::{Completion, Outcome, Pause, Wakeup};

use super::task::{self, FOREGROUND, Pending, poll_as};
use super::{burst, threads, tokens, turn};
use crate::edge::global::Global;
use crate::edge::host::{self, completions, transport};
use crate::edge::memory::Span;
use crate::report::findings;

/// Picks, from all pending operations, those that a wait is for. It is asked only for a report.
pub type Awaited<'a> = &'a dyn Fn(Pending) -> bool;

/// Telling whether an operation is awaited may take a pass over a wait's requests, and no report
/// shows this many.
const MOST_EXPLAINED: usize = 1000;

/// Hands over the receives that are held back, and lets other ranks run if this one has had its turn.
#[cold]
#[inline(never)]
pub fn catch_up() {
    burst::hand_over();
    if turn::is_over() {
        pause(Pause::Turn, &|_| false);
    }
}

/// Follows each atomic instruction of a program that can share memory, which may be spinning on it.
pub fn offer_turn() {
    match threads::get() {
        Some(threads) => threads.offer_turn(),
        None if turn::count_call() => catch_up(),
        None => {}
    }
}

/// Lets other threads and ranks run once, and takes in what that brings.
#[inline(never)]
pub(super) fn pause(reason: Pause, awaited: Awaited) {
    // A callback may have begun a burst within this call.
    burst::hand_over();
    turn::begin();
    match threads::get() {
        Some(threads) => threads.pause(reason, &|| explain(awaited)),
        None => pause_rank(reason, awaited),
    }
}

/// The same, with no other thread running meanwhile. After a switch of stacks, each frame that is
/// returned from costs a wrong prediction.
#[inline(always)]
fn pause_rank(reason: Pause, awaited: Awaited) {
    if wait_for_host(reason) == Woken::Questioned {
        explain(awaited);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Woken {
    Plainly,
    /// The host wants to know where the rank is.
    Questioned,
}

#[inline(always)]
pub fn wait_for_host(reason: Pause) -> Woken {
    match transport::wait(reason) {
        Wakeup::Completed(completion) => tokens::complete(completion),
        Wakeup::Resumed => {}
        Wakeup::Questioned => return Woken::Questioned,
    }
    Woken::Plainly
}

#[cold]
fn explain(awaited: Awaited) {
    let pending = tokens::pending().into_iter().filter(|&pending| awaited(pending));
    let tokens: Vec<_> = pending.map(|pending| pending.token).take(MOST_EXPLAINED).collect();
    findings::explain(&tokens);
}

/// Blocks until `done` holds.
#[inline(always)]
pub fn wait_until(done: impl FnMut() -> bool, awaited: Awaited) {
    block(true, done, awaited);
}

/// Without `spin`, the first wait does not spin, because the caller just has.
#[inline(always)]
pub(super) fn block(mut spin: bool, mut done: impl FnMut() -> bool, awaited: Awaited) {
    loop {
        task::run_ready();
        let wakes = task::wakes();
        if done() {
            return;
        }
        // `done` may itself have taken in a completion after looking at its operation.
        if task::wakes() == wakes && !(spin && take_in(true)) {
            pause(Pause::Blocked, awaited);
        }
        spin = true;
    }
}

/// Runs a schedule to its end, without allocating.
#[inline]
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    run_in_place(pin!(future))
}

fn run_in_place<T>(mut future: Pin<&mut dyn Future<Output = T>>) -> T {
    let mut poll = Poll::Pending;
    loop {
        let done = || {
            poll = poll_as(FOREGROUND, future.as_mut());
            poll.is_ready()
        };
        wait_until(done, &|pending| pending.owner == FOREGROUND);
        if let Poll::Ready(output) = poll {
            return keep_up(output);
        }
    }
}

/// Takes in one completion, and says whether there was one.
#[inline(never)]
pub fn take_in(spin: bool) -> bool {
    transport::poll(spin).map(tokens::complete).is_some()
}

/// Takes in the completions that there are, in one call, and says whether there were any.
#[inline(never)]
pub fn take_in_many(spin: bool) -> bool {
    const OUTCOMES: [Outcome; 4] =
        [Outcome::Done, Outcome::Cancelled, Outcome::Mismatched, Outcome::OutOfRange];
    static RECORDS: Global<RefCell<[[u32; 5]; 32]>> = Global(RefCell::new([[0; 5]; 32]));
    let records = &mut *RECORDS.borrow_mut();
    let room = Span::of_mut(records);
    let count = completions::poll_many(room.offset(), room.len(), spin) as usize;
    for &[token, outcome, label, tag, length] in &records[..count] {
        let (outcome, tag) = (OUTCOMES[outcome as usize], tag as i32);
        tokens::complete(Completion { token, outcome, label, tag, length });
    }
    count > 0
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
        pause_for_seed(Pause::Turn);
    }
}

/// `take_turn` before a receive or a probe.
#[inline(always)]
pub fn take_turn_to_match(pattern: transport::Pattern) {
    if host::placement().seeded {
        pause_for_seed(if pattern.source < 0 { Pause::Choice } else { Pause::Turn });
    }
}

#[inline(never)]
fn pause_for_seed(reason: Pause) {
    turn::begin();
    pause_rank(reason, &|_| false);
}

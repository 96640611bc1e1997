//! Counts the program's calls, to find the few that have more to do than their own work.

use core::cell::Cell;

use crate::edge::global::Global;

/// A rank gives way after this many calls without a pause. Nothing preempts it, and a program can spin
/// on any call that shows what another rank has done, or on one that only passes the time.
const CALLS_PER_TURN: u32 = 1024;
/// In the count: receives are held back. One comparison then serves both purposes.
const HELD: u32 = 1 << 31;

static CALLS: Global<Cell<u32>> = Global(Cell::new(0));

/// Counts a call of the program, and says whether it must first [`catch_up`](super::catch_up).
#[inline(always)]
pub fn count_call() -> bool {
    CALLS.replace(CALLS.get() + 1) >= CALLS_PER_TURN
}

pub(super) fn is_over() -> bool {
    CALLS.get() & !HELD > CALLS_PER_TURN
}

/// No receive may be held.
#[inline(always)]
pub(super) fn begin() {
    CALLS.set(0);
}

#[inline(always)]
pub(super) fn note_held(held: bool) {
    CALLS.update(|calls| if held { calls | HELD } else { calls & !HELD });
}

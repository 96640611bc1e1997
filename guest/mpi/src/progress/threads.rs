//! What libmpi asks of guest/threads, which only a program that creates threads has.

use core::cell::Cell;

use wasmpi_bindings::transport::Pause;

use crate::edge::global::Global;

pub trait Threads {
    /// The running thread's number.
    fn current(&self) -> u32;
    /// An MPI call begins, in a run that is not plain or after many calls.
    fn enter(&self);
    fn leave(&self);
    /// Under `--check`: the call is a collective in this context.
    fn begin_collective(&self, context: u64);
    /// Lets other threads and ranks run. `explain` answers the host's question.
    fn pause(&self, reason: Pause, explain: &dyn Fn());
    /// The running thread may lose its turn here.
    fn offer_turn(&self);
}

static THREADS: Global<Cell<Option<&'static dyn Threads>>> = Global(Cell::new(None));

pub fn install(threads: &'static dyn Threads) {
    // Or LLVM, which sees no other value stored, calls it directly and links it into every program.
    THREADS.set(core::hint::black_box(Some(threads)));
}

#[inline(always)]
pub fn get() -> Option<&'static dyn Threads> {
    THREADS.get()
}

pub fn current() -> u32 {
    get().map_or(0, Threads::current)
}

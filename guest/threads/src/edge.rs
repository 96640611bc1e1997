//! What `c/` calls, and what it has for the scheduler. `c/threads.h` documents both.

use wasmpi_bindings::threads::Need;

use crate::table::{Number, Outcome, Wait};
use crate::turns::{self, with_table};

unsafe extern "C" {
    safe fn wasmpi_thread_switch(context: usize);
    safe fn wasmpi_thread_seed() -> u64;
    safe fn wasmpi_thread_need(holder: &mut i32) -> usize;
    safe fn wasmpi_thread_holds_turn() -> bool;
}

/// In the order of `enum need` in guest/linux/src/internal.h, whose last is an idle thread's.
const NEEDS: [Need; 6] =
    [Need::Other, Need::Lock, Need::Condition, Need::Join, Need::Barrier, Need::Semaphore];

pub fn switch_to(context: usize) {
    wasmpi_thread_switch(context);
}

pub fn are_turns_held() -> bool {
    wasmpi_thread_holds_turn()
}

/// Why the running thread waits for a word, and for whom. `None` if it only waits for work.
pub fn need() -> Option<(Need, Option<Number>)> {
    let mut holder = -1;
    let need = *NEEDS.get(wasmpi_thread_need(&mut holder))?;
    Some((need, holder.try_into().ok()))
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_threads_start(context: usize) {
    turns::start(context, || wasmpi_thread_seed());
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_add(context: usize) -> Number {
    with_table(|table| table.add(context))
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_wait(word: usize, nanoseconds: i64) -> u32 {
    let wait = if word == 0 { Wait::Time } else { Wait::Word(word) };
    turns::block(wait, nanoseconds.try_into().ok()) as u32
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_wake(word: usize, most: usize) -> usize {
    with_table(|table| table.wake(most, Outcome::Woken, |_, it| it.wait == Some(Wait::Word(word))))
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_interrupt(thread: Number) {
    with_table(|table| {
        table.wake(1, Outcome::Interrupted, |number, it| {
            number == thread && it.wait != Some(Wait::Mpi)
        })
    });
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_yield() {
    turns::yield_now();
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_end_turn() {
    turns::end_turn();
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_thread_exit() -> ! {
    turns::exit()
}

//! The host's interfaces.

use core::cell::OnceCell;

pub use wasmpi_bindings::{
    budget, completions, diagnostics, job, names, races, sharing, sources, spawning, tools,
    transport,
};

use super::global::Global;

/// Where this rank stands in its job.
#[inline]
pub fn placement() -> &'static job::Placement {
    static PLACEMENT: Global<OnceCell<job::Placement>> = Global(OnceCell::new());
    PLACEMENT.0.get_or_init(job::locate)
}

/// Writes out what libc holds in its buffers, since a job that fails runs no exit handlers.
pub fn flush_output() {
    unsafe extern "C" {
        fn fflush(stream: *mut u8) -> i32;
    }
    // SAFETY: null stands for all streams.
    unsafe { fflush(core::ptr::null_mut()) };
}

/// The least step of `job.now`, in nanoseconds. The C library's monotonic clock is the same clock.
pub fn clock_resolution() -> u64 {
    const MONOTONIC: u32 = 1;
    unsafe extern "C" {
        #[cfg(target_arch = "wasm32")]
        safe fn __wasi_clock_res_get(clock: u32, step: &mut u64) -> u16;
        #[cfg(target_arch = "wasm64")]
        safe fn clock_getres(clock: u32, step: &mut [u64; 2]) -> i32;
    }
    // Seconds and nanoseconds.
    let mut step = [0, 1];
    #[cfg(target_arch = "wasm32")]
    __wasi_clock_res_get(MONOTONIC, &mut step[1]);
    #[cfg(target_arch = "wasm64")]
    clock_getres(MONOTONIC, &mut step);
    step[0] * 1_000_000_000 + step[1]
}

/// Has the program linked with `wasmpi_turn` of guest/abi, since it may spin on memory that it shares.
pub fn keep_turns() {
    unsafe extern "C" {
        safe fn wasmpi_turn();
    }
    core::hint::black_box(wasmpi_turn as extern "C" fn());
}

/// Ranks of the job for which this is the same can share memory.
pub fn node_of(rank: u32) -> u32 {
    rank / sharing::ranks_per_node()
}

//! Where the C libraries of the two targets differ: musl on Linux's calls, and WASI's.

pub use target::*;

#[cfg(target_arch = "wasm64")]
mod target {
    pub const ENOENT: i32 = 2;
    pub const EEXIST: i32 = 17;
    /// Where scratch files go, as a prefix of their names.
    pub const SCRATCH_FOLDER: &str = "/tmp/";

    unsafe extern "C" {
        safe fn clock_gettime(clock: i32, seconds_and_nanoseconds: &mut [u64; 2]) -> i32;
        static mut __wasmpi_turn_holds: i32;
    }

    /// While the sum of these is positive, no thread loses its turn unless it waits.
    pub fn hold_turn(change: i32) {
        // SAFETY: threads take turns, and none ends within this statement.
        unsafe { __wasmpi_turn_holds += change };
    }

    pub fn nanoseconds(clock: i32) -> u64 {
        let mut time = [0; 2];
        clock_gettime(clock, &mut time);
        time[0] * 1_000_000_000 + time[1]
    }

    pub fn processor_nanoseconds() -> u64 {
        const CLOCK_PROCESS_CPUTIME_ID: i32 = 2;
        nanoseconds(CLOCK_PROCESS_CPUTIME_ID)
    }
}

#[cfg(not(target_arch = "wasm64"))]
mod target {
    use crate::abi::Global;

    pub const ENOENT: i32 = 44;
    pub const EEXIST: i32 = 20;
    /// There is no `/tmp`, so scratch files go in the working directory.
    pub const SCRATCH_FOLDER: &str = "";

    unsafe extern "C" {
        safe fn __wasi_clock_time_get(clock: i32, precision: u64, time: &mut u64) -> u16;
    }

    /// There are no threads.
    pub fn hold_turn(_: i32) {}

    pub fn nanoseconds(clock: i32) -> u64 {
        let mut time = 0;
        __wasi_clock_time_get(clock, 1, &mut time);
        time
    }

    /// WASI has no such clock, so this is the time since the first call, which a Fortran main
    /// program makes as it starts.
    pub fn processor_nanoseconds() -> u64 {
        static START: Global<Option<u64>> = Global::new(None);
        let now = crate::abi::system::monotonic_nanoseconds();
        now - *START.get().get_or_insert(now)
    }
}

//! The kernel inside a 64-bit program, over WASI: what the C library would otherwise import.

mod folder;
mod wasi;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use wasmpi_engine::console::Stream;
use wasmpi_engine::{Rank, lock};
use wasmpi_kernel::errno::Result;
use wasmpi_kernel::fs::Layout;
use wasmpi_kernel::wasi::WORKING_DIRECTORY_VARIABLE;
use wasmpi_kernel::{Kernel, Machine, Process, Reply, limits};

use crate::serve::{self, JOB, RANK};
use folder::Folder;
use wasi::result;

/// WASI's clocks.
const REALTIME: u32 = 0;
const MONOTONIC: u32 = 1;

/// Where the folders lie that the host names by relative paths, such as `.`.
const WORKING_DIRECTORY: &[u8] = b"/work";

static KERNEL: LazyLock<Kernel> = LazyLock::new(|| {
    let (mut layout, mut start) = (Layout::default(), &b"/"[..]);
    layout.clock().set(WasiHost.date());
    for (mut name, folder) in Folder::preopens() {
        if !name.starts_with(b"/") {
            (start, name) = (WORKING_DIRECTORY, [WORKING_DIRECTORY, b"/", &name].concat());
        }
        // WASI does not say which device a file stands for.
        if name != b"/dev" {
            layout.mount(&name, Arc::new(folder));
        }
    }
    let environment = wasi::strings(false).unwrap_or_default();
    let start = environment.iter().find_map(|each| working_directory(each)).unwrap_or(start);
    Kernel::new(layout.finish(start, limits::TMP_BYTES), 0o022)
});

static PROCESS: LazyLock<Mutex<Process>> = LazyLock::new(|| Process::new(&KERNEL, RANK).into());

/// For how many nanoseconds the rank has slept or waited for input.
static IDLE: AtomicU64 = AtomicU64::new(0);

/// The value of a variable by which wasmpi's own hosts name the working directory.
fn working_directory(variable: &[u8]) -> Option<&[u8]> {
    variable.strip_prefix(WORKING_DIRECTORY_VARIABLE.as_bytes())?.strip_prefix(b"=")
}

pub fn monotonic_clock() -> u64 {
    result(|time| wasi::clock_time_get(MONOTONIC, time)).unwrap_or_default()
}

fn idly<T>(wait: impl FnOnce() -> T) -> T {
    let (began, result) = (monotonic_clock(), wait());
    IDLE.fetch_add(monotonic_clock() - began, Relaxed);
    result
}

struct WasiHost;

impl Machine for WasiHost {
    fn print(&self, _: Rank, stream: Stream, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let written = result(|moved| wasi::fd_write(1 + stream as u32, bytes, moved))?;
            bytes = &bytes[written as usize..];
        }
        Ok(())
    }

    /// Reading may block, since there is no other rank to run meanwhile.
    fn input_is_ready(&self) -> bool {
        true
    }

    fn read_input(&self, into: &mut [u8]) -> usize {
        idly(|| result(|moved| wasi::fd_read(0, into, moved))).unwrap_or(0) as usize
    }

    fn date(&self) -> Duration {
        Duration::from_nanos(result(|time| wasi::clock_time_get(REALTIME, time)).unwrap_or(0))
    }

    fn resolution(&self) -> u64 {
        result(|step| wasi::clock_res_get(MONOTONIC, step)).unwrap_or(1)
    }

    fn processor_time(&self, _: Rank) -> u64 {
        JOB.time().saturating_sub(IDLE.load(Relaxed))
    }

    fn entropy(&self, bytes: &mut [u8]) -> Result<()> {
        wasi::random_get(bytes)
    }
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_kernel_call(
    number: u32,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
    f: u64,
) -> i64 {
    // The last reports are written through the C library, and so come back here.
    let reply = lock(&PROCESS).call(&KERNEL, &JOB, &WasiHost, number, [a, b, c, d, e, f]);
    match reply {
        Reply::Return(value) => value,
        Reply::Exit(code) => serve::exited(code),
    }
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_kernel_wait() {
    let mut goes_on = lock(&PROCESS).wait(&JOB, Vec::new);
    while !goes_on {
        serve::await_turn();
        goes_on = lock(&PROCESS).resumed(&JOB);
    }
}

pub fn sleep_until(instant: u64) {
    let on_clock = [0, 0, MONOTONIC.into(), instant.saturating_sub(JOB.time()), 0, 0];
    idly(|| wasi::poll_oneoff(&on_clock, &mut [0; 4])).ok();
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_kernel_read_vector(vector: u32, buffer: u64, capacity: u64) -> u64 {
    let arguments = vector == 0;
    let mut strings = wasi::strings(arguments).unwrap_or_default();
    strings.retain(|string| arguments || working_directory(string).is_none());
    lock(&PROCESS).read_vector(&JOB, strings, buffer, capacity)
}

/// A module cannot read its own stack, so a handler may be anywhere on it.
#[unsafe(no_mangle)]
extern "C" fn wasmpi_exceptions_note_throw() -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn wasmpi_exceptions_note_uncaught() {
    JOB.note_uncaught(RANK);
}

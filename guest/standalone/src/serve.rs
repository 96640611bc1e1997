//! Forwards the one rank's calls to the engine.

use std::sync::LazyLock;

use wasmpi_engine::contract::Fault;
use wasmpi_engine::diagnosis::Report;
use wasmpi_engine::evidence::{Stack, Trap};
use wasmpi_engine::{Application, Job, Next, Options, Rank};
use wasmpi_imports::{Import, List, Reply, Returns, Suspended};

use crate::process::{self, Process};

#[allow(unsafe_code, clippy::all, reason = "generated ABI glue")]
mod symbols {
    use super::{Import, Process, serve};

    include!(concat!(env!("OUT_DIR"), "/symbols.rs"));
}

pub const RANK: Rank = 0;

/// A module cannot read its own stack, so reports name calls but no lines.
const NO_STACK: Stack = Stack::new();

pub static JOB: LazyLock<Job<Process>> = LazyLock::new(|| {
    let applications = vec![Application { component: Default::default(), ranks: 1 }];
    let job = Job::new(Process::new(), Options { applications, ..Options::default() });
    // The rank is running already, and the scheduler must know it.
    job.try_next(None);
    job
});

fn show(reports: &[Report]) {
    for report in reports {
        process::complain(&report.render(&|_| None, false));
    }
}

pub fn conclude() -> ! {
    let outcome = JOB.conclude();
    show(&outcome.reports);
    process::exit(outcome.exit_code)
}

/// Ends the job, whose rank exits with `code`.
pub fn exited(code: i32) -> ! {
    JOB.exited(RANK, code);
    conclude()
}

/// Ends the job, as a host's trap would, if the rank broke the contract.
fn kept<T>(result: Result<T, Fault>) -> T {
    result.unwrap_or_else(|fault| {
        JOB.trapped(RANK, Trap::Other { message: fault.to_string(), memory_limit: None }, NO_STACK);
        conclude()
    })
}

/// Makes a call, and returns its core result. Inlined, it keeps only what this import needs.
#[inline(always)]
fn serve(import: &Import<Process>, words: &[u64]) -> u64 {
    // The exit that follows would not come back to the engine.
    if import.method == "set_exit_code" {
        exited(words[0] as i32);
    }
    let reply = kept((import.serve)(&JOB, RANK, words, &|| NO_STACK));
    if import.signature.returns == Returns::Later {
        show(&JOB.take_notices());
    }
    match reply {
        Reply::Done(word) => return word,
        Reply::List(list) => deliver(list),
        Reply::Suspended(call) => wait(call),
    }
    0
}

/// The caller takes the block over, and frees it.
fn deliver(list: List) {
    let block = vec![0u32; (list.size() / List::ALIGN) as usize].leak();
    kept(list.deliver(JOB.host(), wasmpi_bindings::offset_of(block.as_mut_ptr())));
}

fn wait(call: Suspended) {
    loop {
        await_turn();
        let ended = call.resume(&JOB);
        show(&JOB.take_notices());
        if ended {
            return;
        }
    }
}

/// Returns when the rank, which has been suspended, is picked again.
#[cfg_attr(target_arch = "wasm32", expect(clippy::never_loop, reason = "only threads doze"))]
pub fn await_turn() {
    let mut suspended = Some(RANK);
    loop {
        match JOB.try_next(suspended.take()) {
            Next::Run(_) => return,
            #[cfg(target_arch = "wasm64")]
            Next::Idle { until } => crate::kernel::sleep_until(until.unwrap_or(u64::MAX)),
            _ => conclude(),
        }
    }
}

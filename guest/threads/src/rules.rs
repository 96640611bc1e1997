//! What `--check` finds in the use of MPI by threads.

use alloc::collections::BTreeMap;

use wasmpi_mpi::prelude::*;
use wasmpi_mpi::process::{HIGHEST_THREAD_LEVEL, MAIN_THREAD, THREAD_LEVELS};

use crate::table::Number;

/// Beside those that need no `MPI_Init`, what any thread may call at any level.
const ALWAYS_ALLOWED: [&str; 3] = ["MPI_Query_thread", "MPI_Is_thread_main", "MPI_Pcontrol"];

/// The outermost call that a thread is in.
struct Call {
    name: &'static str,
    site: Site,
    /// How many of its callbacks' calls are open.
    nested: u32,
    /// The context of its communicator, if it is a collective.
    collective: Option<u64>,
}

static CALLS: Global<RefCell<BTreeMap<Number, Call>>> = Global(RefCell::new(BTreeMap::new()));

fn is_always_allowed(procedure: &Procedure) -> bool {
    procedure.anytime || ALWAYS_ALLOWED.contains(&procedure.name)
}

/// A finding about the call in progress and another thread's.
fn clash(kind: &'static str, message: String, other: &Call) -> Finding {
    Finding::new(kind, message).remark(other.site, &format!("another thread is in {}", other.name))
}

pub fn enter(thread: Number) {
    let (procedure, calls) = (call::procedure(), &mut *CALLS.borrow_mut());
    if let Some(outer) = calls.get_mut(&thread) {
        return outer.nested += 1;
    } else if is_always_allowed(procedure) {
        return;
    }
    let (name, level, other) = (procedure.name, HIGHEST_THREAD_LEVEL.get(), calls.values().next());
    let granted = THREAD_LEVELS.iter().find(|it| it.0 == level).map_or("", |it| it.1);
    match other {
        Some(other) if name == "MPI_Finalize" => {
            let message = "MPI_Finalize was called while another thread was in MPI";
            clash("finalize-with-threads", message.into(), other)
                .help("join the threads that use MPI before MPI_Finalize")
                .error();
        }
        _ if level <= MPI_THREAD_FUNNELED && thread != MAIN_THREAD.get() => {
            let message =
                format!("under {granted}, only the thread that initialized MPI may call {name}");
            Finding::new("thread-level", message)
                .help(
                    "make the call in that thread, as in `omp master`, or ask MPI_Init_thread for \
                     MPI_THREAD_MULTIPLE",
                )
                .error();
        }
        Some(other) if level == MPI_THREAD_SERIALIZED => {
            let message = format!("under {granted}, two threads may not be in MPI at once");
            clash("thread-level", message, other)
                .help(
                    "hold a lock around the calls, or ask MPI_Init_thread for MPI_THREAD_MULTIPLE",
                )
                .error();
        }
        _ => {}
    }
    calls.insert(thread, Call { name, site: call::site(), nested: 0, collective: None });
}

pub fn leave(thread: Number) {
    let calls = &mut *CALLS.borrow_mut();
    match calls.get_mut(&thread) {
        Some(Call { nested: nested @ 1.., .. }) => *nested -= 1,
        _ => _ = calls.remove(&thread),
    }
}

pub fn begin_collective(thread: Number, context: u64) {
    let calls = &mut *CALLS.borrow_mut();
    let is_rival =
        |(number, call): &(&Number, &Call)| **number != thread && call.collective == Some(context);
    if let Some((_, other)) = calls.iter().find(is_rival) {
        let message = "two threads are in collectives on one communicator, so ranks may pair them differently";
        clash("concurrent-collectives", message.into(), other)
            .help("give each thread a communicator of its own, from MPI_Comm_dup")
            .error();
    }
    if let Some(own) = calls.get_mut(&thread) {
        own.collective.get_or_insert(context);
    }
}

//! Words what the threads of a rank wait for.

use std::sync::Arc;

use crate::Rank;
use crate::contract::threads::{Description, Need, Thread};
use crate::diagnosis::report::Label;
use crate::source::Visit;

pub fn label(rank: Rank, thread: &Description, visit: &Visit) -> Label {
    let holder = thread.holder.map(|holder| format!("thread {holder}"));
    let state = match (thread.need, holder) {
        (Need::Nothing, _) if visit.call.name.is_empty() => "is running".into(),
        (Need::Nothing, _) => format!("is in {}", visit.call.name),
        (Need::Mpi, _) => format!("is blocked in {}", visit.call.name),
        (Need::Lock, _) if thread.holder == Some(thread.thread) => {
            "waits for a lock that it holds".into()
        }
        (Need::Lock, Some(holder)) => format!("waits for a lock that {holder} holds"),
        (Need::Lock, None) => "waits for a lock".into(),
        (Need::Join, holder) => {
            format!("waits for {} to end", holder.as_deref().unwrap_or("a thread"))
        }
        (Need::Condition, _) => "waits for a condition variable".into(),
        (Need::Barrier, _) => "waits at a barrier of threads".into(),
        (Need::Semaphore, _) => "waits for a semaphore".into(),
        (Need::Time, _) => "is asleep".into(),
        (Need::Other, _) => "waits for another thread".into(),
    };
    let label = Label::on(rank, visit, format!("thread {} {state}", thread.thread));
    // A join is seldom the cause.
    if thread.need == Need::Join { label.secondary() } else { label }
}

/// Threads of which each waits for the next, and the last for the first, in ascending order.
fn cycle(threads: &[(Description, Arc<Visit>)]) -> Option<Vec<Thread>> {
    let next = |number: &Thread| threads.iter().find(|it| it.0.thread == *number)?.0.holder;
    threads.iter().find_map(|(first, _)| {
        let path = std::iter::successors(first.holder, next).take(threads.len());
        let mut cycle = Vec::from_iter(path);
        cycle.truncate(cycle.iter().position(|&thread| thread == first.thread)? + 1);
        cycle.sort_unstable();
        Some(cycle)
    })
}

/// A headline and advice, if a rank is stuck whatever the other ranks do.
pub fn own_deadlock(
    rank: Rank,
    threads: &[(Description, Arc<Visit>)],
) -> Option<(String, &'static str)> {
    let has = |need| threads.iter().any(|it| it.0.need == need);
    let stuck = |advice| (format!("every thread of rank {rank} waits for another"), advice);
    Some(match cycle(threads).as_deref() {
        Some([thread]) => (
            format!("thread {thread} of rank {rank} waits for itself"),
            "unlock it on every path, or use a lock that nests",
        ),
        Some([others @ .., last]) => {
            let others = Vec::from_iter(others.iter().map(Thread::to_string)).join(", ");
            let message = format!("threads {others} and {last} of rank {rank} wait for each other");
            (message, "take locks in one order in every thread, and hold none while joining")
        }
        _ if threads.is_empty() || has(Need::Mpi) || has(Need::Nothing) => return None,
        _ if has(Need::Condition) => stuck(
            "a signal is lost if no thread waits yet: wait in a loop that tests a shared variable",
        ),
        _ if has(Need::Lock) => stuck("unlock on every path, also where a thread ends"),
        _ if has(Need::Barrier) => stuck("every thread of a team must come to the same barriers"),
        _ => stuck("check that what each waits for is done by a thread that is still running"),
    })
}

/// Whether a thread waits for a lock whose holder is blocked in MPI.
pub fn holds_lock_in_mpi(threads: &[(Description, Arc<Visit>)]) -> bool {
    let is_in_mpi =
        |number| threads.iter().any(|it| it.0.thread == number && it.0.need == Need::Mpi);
    threads.iter().any(|it| it.0.need == Need::Lock && it.0.holder.is_some_and(is_in_mpi))
}

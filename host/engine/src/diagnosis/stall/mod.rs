//! Words a job that makes no progress: a deadlock, real or hidden, endless polling, a timeout.

pub mod disagreement;
mod near_miss;
pub mod scene;
mod threads;
mod waits;

use std::time::Duration;

use crate::Rank;
use crate::contract::diagnostics::Severity;
use crate::contract::is_internal;
use crate::diagnosis::report::RankSet;
use crate::diagnosis::report::Report;
use crate::evidence::{Awaited, Pending};
use crate::text::{counted, duration};
use scene::Scene;
use waits::Waits;

/// How many ranks of a long cycle are named.
const CYCLE_SHOWN: usize = 5;

pub fn deadlock(scene: &Scene) -> Report {
    let (mut report, cycle) = who_waits(scene, "deadlock");
    let of_threads =
        (0..scene.size()).find_map(|rank| threads::own_deadlock(rank, scene.threads(rank)));
    if let Some((message, advice)) = of_threads {
        report.message = message;
        return report.help(advice);
    } else if (0..scene.size()).any(|rank| threads::holds_lock_in_mpi(scene.threads(rank))) {
        report
            .help
            .push("do not block in MPI while holding a lock that another thread needs".into());
    } else if !near_miss::add_hints(scene, &mut report) {
        report.help.push(advice(scene, &cycle).into());
    }
    let is_wildcard = |pending: &Pending| matches!(pending.awaits, Awaited::Message { context, source: None, .. } if !is_internal(context));
    if (0..scene.size()).flat_map(|rank| scene.awaited(rank)).any(is_wildcard) {
        report.help.push("a source of -1 means MPI_ANY_SOURCE: for a neighbour that does not exist, give MPI_PROC_NULL".into());
    }
    report
}

/// The deadlock that a job would have met, had its standard sends not been buffered.
pub fn hidden_deadlock(scene: &Scene) -> Report {
    let (mut report, cycle) = who_waits(scene, "hidden-deadlock");
    report.message = format!("deadlock unless a message is buffered: {}", report.message);
    report
        .note(
            "MPI need not buffer a message, and does not buffer large ones; this run did, and \
             went on",
        )
        .help(advice(scene, &cycle))
}

pub fn polling(scene: &Scene) -> Report {
    let message = "no progress for 2 s: every live rank only polls or waits, perhaps in a deadlock";
    let report = survey(scene, Report::new(Severity::Warning, "polling", message));
    report.note("the job goes on; --timeout would end it")
}

/// It follows the warning, which has said where the ranks are.
pub fn endless_polling() -> Report {
    Report::error("polling", "the job was ended after 10 s in which it only polled or waited").help(
        "if ranks work for that long between polls, give --timeout, which replaces this limit",
    )
}

pub fn timeout(scene: &Scene, limit: Duration) -> Report {
    let limit = duration(limit.as_nanos().try_into().unwrap_or(u64::MAX));
    let message = format!("the job timed out: it was still running after {limit}");
    survey(scene, Report::error("timeout", message))
}

/// Says where each rank is and what it waits for, with no verdict.
fn survey(scene: &Scene, mut report: Report) -> Report {
    // Those that could go on are what the others wait for.
    let active: Vec<Rank> = (0..scene.size())
        .filter(|&rank| scene.awaited(rank).next().is_none() && scene.finish(rank).is_none())
        .collect();
    scene.label_ranks(&mut report, &active);
    report.notes.extend(Waits::new(scene).sentences());
    near_miss::add_hints(scene, &mut report);
    report
}

/// A report on ranks that are all blocked, and their cycle if they have one.
fn who_waits(scene: &Scene, kind: &str) -> (Report, Vec<Rank>) {
    let waits = Waits::new(scene);
    let mut cycle = waits.cycle();
    let lowest = (0..cycle.len()).min_by_key(|&index| cycle[index]);
    cycle.rotate_left(lowest.unwrap_or(0));
    let (message, culprits) = match (&cycle[..], waits.dead_end()) {
        ([rank], _) => (format!("rank {rank} waits for itself"), cycle.clone()),
        ([_, ..], _) => {
            let ranks = RankSet::from_iter(cycle.iter().copied());
            (format!("{ranks} wait for each other"), cycle.clone())
        }
        ([], Some((rank, other, how))) => {
            (format!("rank {rank} waits for rank {other}, which {how}"), vec![rank])
        }
        ([], None) => {
            let stuck: RankSet =
                (0..scene.size()).filter(|&rank| scene.finish(rank).is_none()).collect();
            (format!("{} blocked, and no rank can go on", stuck.doing("is", "are")), Vec::new())
        }
    };
    let mut report = Report::error(kind, message);
    scene.label_ranks(&mut report, &culprits);
    report.notes.extend(waits.sentences());
    if let [first, _, ..] = cycle[..] {
        let mut steps: Vec<_> =
            cycle.iter().take(CYCLE_SHOWN).map(|r| format!("rank {r}")).collect();
        if cycle.len() > CYCLE_SHOWN {
            steps.push(format!("({})", counted((cycle.len() - CYCLE_SHOWN) as u64, "more rank")));
        }
        report.notes.push(format!("the cycle: {} -> rank {first}", steps.join(" -> ")));
    }
    (report, cycle)
}

fn advice(scene: &Scene, cycle: &[Rank]) -> &'static str {
    let stuck = (0..scene.size()).filter(|&rank| scene.finish(rank).is_none());
    let ranks: Vec<Rank> = if cycle.is_empty() { stuck.collect() } else { cycle.to_vec() };
    let awaited = || ranks.iter().flat_map(|&rank| scene.awaited(rank));
    let is_the_librarys = |awaits: &Awaited| match awaits {
        Awaited::Message { context, .. } => is_internal(*context),
        Awaited::Receiver { envelope, .. } => is_internal(envelope.context),
        _ => false,
    };
    if ranks.iter().any(|&rank| scene.waits_outside_mpi(rank)) {
        "do not wait for other ranks while holding a lock on a file, nor for a pipe that only the \
         same rank has"
    } else if awaited().any(|pending| matches!(pending.awaits, Awaited::Lock { .. })) {
        "take locks in one order on every rank, and do not block while holding one"
    } else if awaited().all(|pending| scene.collective_of(pending).is_some()) {
        disagreement::SAME_ORDER
    } else if awaited().any(|pending| scene.collective_of(pending).is_some()) {
        "a collective may hold a rank until all have called it: move the send and the receive to \
         the same side of it"
    } else if awaited().any(|pending| is_the_librarys(&pending.awaits)) {
        "a call that synchronizes ranks needs its counterpart on each of them"
    } else if cycle.is_empty() {
        "every receive needs a send, and every send a receive: count them on both sides"
    } else {
        "use MPI_Sendrecv, or start one side with MPI_Isend or MPI_Irecv"
    }
}

//! One budget pays for all that the engine keeps for a rank.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use wasmpi_engine::contract::{Fault, Span};
use wasmpi_engine::limits::{COLLECTIVES_AHEAD, cost, margin};
use wasmpi_engine::registry::{CopyRule, Definition, Error, Kind, Object, Value};
use wasmpi_engine::{Job, Options};

use crate::world::{self, Fake, call, completion, from, sending};

const BUDGET: u64 = 1 << 20;
/// Charges go by blocks, so a count may be off by two blocks' worth.
const SLACK: u64 = 32 << 10;
const KEYVAL: Definition =
    Definition { kind: Kind::Window, on_copy: CopyRule::Skip, on_delete: None, extra_state: 0 };

fn limited() -> Job<Fake> {
    world::job(2, Options { memory: Some(BUDGET), ..Options::default() })
}

/// How often `take` succeeds.
fn count(take: impl FnMut(&u32) -> bool) -> u64 {
    (0..1 << 20).take_while(take).count() as u64
}

#[track_caller]
fn assert_fills(count: u64, cost: u64, bytes: u64) {
    assert!((count * cost).abs_diff(bytes) <= SLACK, "{count} of {cost} bytes each, in {bytes}");
}

#[test]
fn a_rank_is_told_at_its_limit_and_stopped_past_the_margin() {
    type Take = fn(&Job<Fake>, u32) -> Result<(), Fault>;
    let kinds: [(u64, Take); 4] = [
        (cost::OPERATION, |job, token| {
            job.receive(0, token, from(1), Span::default(), false).map(drop)
        }),
        (cost::OPEN_COLLECTIVE + 8, |job, sequence| job.announce(0, call(2, sequence)).map(drop)),
        (cost::WINDOW, |job, window| job.open_window(0, u64::from(window) + 1, 0, 1)),
        (cost::REGION, |job, address| job.attach(0, 0, Span { address, length: 1 })),
    ];
    for (cost, take) in kinds {
        let job = limited();
        job.open_window(0, 0, 0, 1).unwrap();
        let within = count(|&index| job.budget(0).spent().is_none() && take(&job, index).is_ok());
        assert_fills(within, cost, BUDGET);
        assert_eq!((job.budget(0).spent(), job.budget(1).spent()), (Some(BUDGET), None));
        let beyond = count(|&index| take(&job, within as u32 + index).is_ok());
        assert_fills(within + beyond, cost, BUDGET + margin(2));
        assert_eq!(take(&job, 1 << 19), Err(Fault::OverBudget(BUDGET)));
    }
}

#[test]
fn messages_keyvals_and_attributes_share_it_and_give_it_back() {
    let job = limited();
    let queued = count(|&token| job.send(1, sending(token, 0, Span::default())).unwrap());
    assert_fills(queued, cost::queued_message(0), BUDGET / 2);

    let entries = || job.registry().of(0).unwrap();
    let keyvals = Vec::from_iter(std::iter::from_fn(|| entries().create_keyval(KEYVAL).ok()));
    assert_fills(keyvals.len() as u64, cost::KEYVAL, BUDGET / 2);
    assert_eq!(entries().create_keyval(KEYVAL), Err(Error::TooManyKeyvals(keyvals.len() as u32)));

    for _ in 0..=queued {
        assert!(job.receive(0, 0, from(1), Span::default(), false).unwrap().is_some());
    }
    keyvals[1..].iter().for_each(|&keyval| _ = entries().free_keyval(Kind::Window, keyval));
    let put = |&id: &u32| {
        entries().put(Object { kind: Kind::Window, id }, keyvals[0], Value::Integer(0), None)
    };
    let attributes = count(|id| put(id).is_ok());
    assert_fills(attributes, cost::ATTRIBUTE + cost::OBJECT_WITH_ATTRIBUTES, BUDGET - SLACK);
}

/// Enters `steps` collectives, none of which makes it wait, and keeps pace as libmpi does.
async fn run_ahead(job: &Job<Fake>, rank: u32, steps: u32, each_step: impl Fn(u32)) {
    for sequence in 0..steps {
        assert!(job.announce(rank, call(job.options().size(), sequence)).unwrap());
        if sequence % COLLECTIVES_AHEAD == 0 && !job.keep_pace(rank, 0, 0, sequence).unwrap() {
            completion(job, rank, None).await;
        }
        each_step(sequence);
    }
}

#[test]
fn no_rank_runs_far_ahead_in_a_loop_of_collectives() {
    let (job, reached) = (world::job(4, Options::default()), [0; 4].map(AtomicU32::new));
    let outcome = world::run(&job, |rank| {
        let reached = &reached;
        run_ahead(&job, rank, 1000, move |sequence| {
            reached[rank as usize].store(sequence, Relaxed);
            let slowest = reached.iter().map(|other| other.load(Relaxed)).min().unwrap();
            assert!(sequence - slowest <= 2 * COLLECTIVES_AHEAD + 1);
        })
    });
    assert_eq!(outcome.exit_code, 0);
}

#[test]
fn a_program_that_counts_on_running_ahead_still_ends() {
    let job = &world::job(2, Options::default());
    let outcome = world::run(job, |rank| async move {
        if rank == 1 {
            completion(job, 1, job.receive(1, 0, from(0), Span::default(), false).unwrap()).await;
        }
        run_ahead(job, rank, 10_000, drop).await;
        assert!(rank == 1 || job.send(0, sending(0, 1, Span::default())).unwrap());
    });
    assert_eq!((outcome.exit_code, outcome.reports), (0, Vec::new()));
}

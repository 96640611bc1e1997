//! Collectives on many workers: the tree in which members arrive, and the copying that workers share.

use wasmpi_engine::contract::{Exchange, Meeting, Outcome, Span};
use wasmpi_engine::{Host, Options, Place};

use crate::world::{self, MEMORY, call, collecting, completion};

const ROUNDS: u32 = 3;

/// How often an alltoall takes each lock that it takes at all.
fn locks_of_alltoall(size: u32, workers: u32, block: u32) -> Vec<u64> {
    let job = &world::job(size, Options { workers, spin: true, ..Options::default() });
    let outcome = world::run(job, |rank| async move {
        for round in 0..ROUNDS {
            let blocks = |byte: &dyn Fn(u32) -> u32| {
                Vec::from_iter((0..size * block).map(|index| (byte(index / block) + round) as u8))
            };
            job.host().write(Place { rank, address: 0 }, &blocks(&|to| 3 * rank + 5 * to));
            let alltoall = collecting(call(size, round), rank, Exchange::AllToAll, size * block);
            let begun = job.collect(rank, alltoall, true).unwrap();
            assert_eq!(completion(job, rank, begun).await.outcome, Outcome::Done);
            let received =
                job.host().bytes(rank, Span { address: MEMORY / 2, length: size * block });
            assert!(received == blocks(&|from| 3 * from + 5 * rank), "{size} ranks on {workers}");
        }
    });
    assert_eq!((outcome.exit_code, outcome.reports), (0, Vec::new()));
    job.lock_counts().into_iter().map(|count| count / u64::from(ROUNDS)).collect()
}

#[test]
fn with_a_worker_for_each_rank_no_lock_is_taken_more_than_8_times() {
    // The figures of architecture.md.
    for (workers, locks, taken, busiest) in
        [(2, 1, 2, 2), (4, 1, 4, 4), (8, 1, 8, 8), (16, 5, 20, 4), (32, 11, 42, 4), (64, 21, 84, 4)]
    {
        let counts = locks_of_alltoall(workers, workers, 64);
        let found = (counts.len(), counts.iter().sum::<u64>(), counts.iter().max());
        assert_eq!(found, (locks, taken, Some(&busiest)), "{workers} workers");
    }
}

#[test]
fn with_more_ranks_each_worker_has_a_leaf_and_shares_the_copying() {
    for (size, workers, leaf) in [(9, 2, 5), (50, 3, 17), (67, 7, 10)] {
        assert_eq!(locks_of_alltoall(size, workers, 100).into_iter().max(), Some(leaf));
    }
}

#[test]
fn members_that_differ_are_found_though_they_never_reach_one_node() {
    for waits in [true, false] {
        let job = &world::job(40, Options { workers: 4, ..Options::default() });
        let outcome = world::run(job, |rank| async move {
            let meeting = Meeting { fingerprint: rank, ..call(40, 0) };
            if rank % 39 == 0 && waits {
                let begun =
                    job.collect(rank, collecting(meeting, rank, Exchange::Barrier, 0), true);
                completion(job, rank, begun.unwrap()).await;
            } else if rank % 39 == 0 {
                job.announce(rank, meeting).unwrap();
            }
        });
        assert!(outcome.reports[0].kind.ends_with("mismatch"), "{:?}", outcome.reports);
    }
}

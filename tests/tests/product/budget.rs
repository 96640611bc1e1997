//! `--memory` bounds what the host keeps for a rank, at the figures that docs/running.md gives.

use wasmpi_engine::limits::COLLECTIVES_AHEAD;
use wasmpi_runtime::{Finished, Launch};
use wasmpi_tests::{program, text, transcript};

fn leak(arguments: &[&str]) -> Finished {
    let mut launch = Launch::new(&program("tests/runtime/leak.c", &[]), 1);
    launch.applications[0].arguments = arguments.iter().map(ToString::to_string).collect();
    launch.memory = Some(16 << 20);
    launch.run().unwrap()
}

fn numbers(finished: &Finished) -> Vec<i64> {
    assert_eq!(finished.outcome.exit_code, 0, "{}", transcript(finished));
    text(&finished.stdout).lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn each_thing_is_refused_at_its_documented_count_and_can_be_given_back() {
    let documented = [
        ("requests", 16_300),
        ("windows", 4_000),
        ("keyvals", 87_000),
        ("pipes", 250),
        ("pages", 4_000),
    ];
    for (what, count) in documented {
        let counts = numbers(&leak(&[what]));
        let near = |got: &i64| (count..count + count / 30).contains(got);
        assert!(counts.len() == 2 && counts.iter().all(near), "{what}: {counts:?}");
    }
}

#[test]
fn the_error_names_the_limit() {
    for what in ["requests", "windows", "keyvals"] {
        let said = transcript(&leak(&[what, "fatally"]));
        let words = ["MPI_ERR_NO_MEM", "limit of 16 MiB", "--memory", "leak.c", "exit code 1"];
        assert!(words.iter().all(|word| said.contains(word)), "{said}");
    }
}

#[test]
fn no_loop_of_collectives_lets_a_rank_run_far_ahead() {
    for (ranks, threads) in [(5, 1), (5, 2), (2, 2)] {
        let mut launch = Launch::new(&program("tests/runtime/run_ahead.c", &[]), ranks);
        launch.threads = Some(threads);
        let lead = numbers(&launch.run().unwrap())[0];
        // Twice, since the last loop has collectives of its own to keep pace by.
        assert!((1..=4 * i64::from(COLLECTIVES_AHEAD) + 2).contains(&lead), "{lead}");
    }
}

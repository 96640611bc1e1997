//! Threads and shared windows, beyond what tests/programs/threads checks in every host.

use std::collections::BTreeSet;

use serde_json::Value;
use wasmpi_runtime::Launch;
use wasmpi_tests::{component, program, ran, repository, text, transcript, wasmpi};

const HERE: &str = "tests/tests/product/threads";

fn team(ranks: u32, threads: u32) -> Launch {
    let mut launch = Launch::new(&program(&format!("{HERE}/team.c"), &[]), ranks);
    launch.environment = vec![("OMP_NUM_THREADS".into(), threads.to_string())];
    launch
}

#[test]
fn ranks_of_a_node_share_a_windows_pages_and_no_others() {
    for (per_node, flags) in [(2, "-O2"), (4, "-O0"), (3, wasmpi_tests::SANITIZE)] {
        let mut launch = Launch::new(&program(&format!("{HERE}/node.c"), &[flags]), 2 * per_node);
        launch.applications[0].arguments = vec![per_node.to_string()];
        launch.ranks_per_node = Some(per_node);
        for seed in [None, Some(1)] {
            launch.seed = seed;
            let finished = launch.run().unwrap();
            assert_eq!(text(&finished.stdout), "ok\n", "{}", transcript(&finished));
        }
    }
}

#[test]
fn a_seed_chooses_among_threads_and_always_alike() {
    let mut launch = Launch::new(&program(&format!("{HERE}/race.c"), &[]), 1);
    let mut codes = || {
        Vec::from_iter((1..=100).map(|seed| {
            launch.seed = Some(seed);
            launch.run().unwrap().outcome.exit_code
        }))
    };
    let first = codes();
    assert_eq!(BTreeSet::from_iter(first.iter().copied()), BTreeSet::from([0, 1]));
    assert_eq!(first, codes());
}

#[test]
fn on_a_machine_threads_gain_as_far_as_their_rank_has_cores() {
    let mut machine = wasmpi_scaling::machines::built_in("infiniband").unwrap();
    machine.cores_per_node = 8;
    let time = |threads, ranks_per_node| {
        let mut launch = team(2, threads);
        (launch.machine, launch.ranks_per_node) = (Some(machine.clone()), ranks_per_node);
        launch.run().unwrap().timing.unwrap().nanoseconds as f64
    };
    let alone = time(1, None);
    for (threads, ranks_per_node, speedup) in [(2, None, 2.0), (8, None, 4.0), (8, Some(1), 8.0)] {
        let found = alone / time(threads, ranks_per_node);
        assert!((0.93..1.01).contains(&(found / speedup)), "{threads} threads: {found}");
    }
}

#[test]
fn a_trace_has_a_lane_for_each_thread_that_calls_mpi() {
    let mut launch = team(2, 3);
    launch.trace = true;
    let trace: Value = serde_json::from_str(&launch.run().unwrap().trace.unwrap()).unwrap();
    assert_eq!(trace["otherData"]["threads"].to_string(), "[[0,1],[0,2],[1,1],[1,2]]");
    let events = trace["traceEvents"].as_array().unwrap();
    let lanes = |is_wanted: fn(&Value) -> bool| {
        let mut lanes = Vec::from_iter(
            events.iter().filter(|it| is_wanted(it)).map(|it| it["tid"].as_u64().unwrap()),
        );
        lanes.sort_unstable();
        lanes
    };
    assert_eq!(lanes(|it| it["name"] == "MPI_Sendrecv_replace"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(lanes(|it| it["ph"] == "f"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(lanes(|it| it["name"] == "MPI_Finalize"), [0, 1]);
}

#[test]
fn only_a_program_that_creates_threads_is_linked_with_them() {
    let has_threads = |path: &str| component(path, &[]).windows(10).any(|it| it == b"push frame");
    assert!(has_threads(&format!("{HERE}/race.c")));
    assert!(!has_threads("tests/programs/system/library.cpp"));
}

#[test]
fn the_first_threaded_component_still_runs() {
    for options in [&[][..], &["--seed", "1"], &["--machine", "ethernet"]] {
        let fixture = repository("tests/fixtures/component-threads-v1.wasm");
        let ended = ran(wasmpi().arg("run").args(options).arg(fixture));
        assert_eq!((ended.stdout.as_str(), ended.code), ("sum 6 limit 6\n", 0), "{ended:?}");
    }
}

#[test]
fn fortran_refuses_openmp_where_it_has_no_threads() {
    let (folder, source) =
        (tempfile::tempdir().unwrap(), repository("tests/programs/threads/openmp.f90"));
    let built =
        ran(wasmpi().current_dir(&folder).args(["fortran", "-m32", "-fopenmp"]).arg(source));
    assert!(built.code != 0 && built.stderr.contains("-fopenmp needs threads"), "{built:?}");
}

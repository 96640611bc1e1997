//! Spawning another program, beyond what tests/programs/process checks in every host.

use std::fs;

use serde_json::Value;
use tempfile::{TempDir, tempdir};
use wasmpi_tests::{Ran, component, ran, wasmpi};

/// `job/` has the programs and a file that is none. Another worker lies outside it.
fn folder() -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("job")).unwrap();
    for (name, source) in
        [("job/manager", "manager"), ("job/worker", "worker"), ("outside", "worker")]
    {
        let bytes = component(&format!("tests/tests/product/spawning/{source}.c"), &[]);
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    fs::write(folder.path().join("job/notes"), "not a program").unwrap();
    folder
}

fn run(folder: &TempDir, arguments: &str) -> Ran {
    ran(wasmpi()
        .current_dir(folder.path().join("job"))
        .args(["run", "-n", "1"])
        .args(arguments.split(' ')))
}

#[test]
fn spawned_ranks_run_another_program_and_are_in_the_trace() {
    let folder = folder();
    for options in ["--check", "--seed 3", "--machine ethernet"] {
        let ended = run(&folder, &format!("{options} --trace trace.json manager worker 5"));
        assert_eq!((ended.code, ended.stdout.as_str()), (0, "10\n"), "{ended:?}");
        let trace = fs::read(folder.path().join("job/trace.json")).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&trace).unwrap()["otherData"]["ranks"], 6);
    }
}

#[test]
fn what_cannot_be_spawned_is_refused_with_its_cause() {
    let folder = folder();
    for (arguments, cause) in [
        ("../outside 1", "cannot read the program"),
        ("notes 1", "no component"),
        ("worker 5000", "more ranks than its host allows"),
    ] {
        let ended = run(&folder, &format!("manager {arguments}"));
        assert!(ended.code != 0 && ended.stderr.contains(cause), "{ended:?}");
    }
}

#[test]
fn a_spawned_rank_that_fails_ends_the_job_at_its_own_line() {
    let ended = run(&folder(), "manager worker 7");
    assert!(ended.code != 0 && ended.stderr.contains("worker.c:11"), "{ended:?}");
}

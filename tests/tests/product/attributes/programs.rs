//! What a C program cannot check from inside: how its job ends, and what `--check` says of it.

use std::fs;
use std::sync::LazyLock;

use wasmpi_engine::registry::{MAX_ATTRIBUTES, MAX_KEYVALS};
use wasmpi_runtime::{Finished, Launch, Program, Report};
use wasmpi_tests::{component, program, repository, text, transcript};

const CASES: &str = "tests/fixtures/attributes/cases.c";

fn run(case: &str, ranks: u32, check: bool) -> Finished {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| program(CASES, &[]));
    let mut launch = Launch::new(&PROGRAM, ranks);
    launch.applications[0].arguments.push(case.into());
    launch.check = check;
    launch.run().unwrap()
}

/// The output of a case that must succeed.
fn output(case: &str, ranks: u32) -> String {
    let finished = run(case, ranks, false);
    assert_eq!(finished.outcome.exit_code, 0, "{}", transcript(&finished));
    text(&finished.stdout)
}

/// Asserts that a case gives one report under `--check`, and that it points at the lines whose
/// comments are the case's name followed by each of `marks`, the first as its primary.
fn assert_reported(case: &str, kind: &str, exit_code: i32, marks: &[&str]) -> Report {
    let finished = run(case, 1, true);
    let said = transcript(&finished);
    let [report] = finished.outcome.reports.as_slice() else { panic!("{case}: {said}") };
    assert_eq!((report.kind.as_str(), finished.outcome.exit_code), (kind, exit_code), "{said}");

    let source = fs::read_to_string(repository(CASES)).unwrap();
    let line_of = |mark: &&str| {
        let comment = format!("// {case}{mark}");
        source.lines().position(|line| line.ends_with(&comment)).expect(&comment) as u32 + 1
    };
    let lines = report.labels.iter().filter_map(|label| Some(label.location.as_ref()?.line));
    assert_eq!(Vec::from_iter(lines), Vec::from_iter(marks.iter().map(line_of)), "{said}");
    report.clone()
}

#[test]
fn row_03_a_call_outside_mpi_is_fatal_and_named() {
    for (case, message) in [
        ("before-init", "MPI_Comm_create_keyval was called before MPI_Init"),
        ("after-finalize", "MPI_Type_get_attr was called after MPI_Finalize"),
    ] {
        assert_eq!(assert_reported(case, "not-initialized", 1, &[""]).message, message);
        assert_eq!(run(case, 1, false).outcome.exit_code, 1);
    }
    assert_eq!(output("session", 1), "deleted\n");
}

#[test]
fn row_05_a_full_keyval_table_is_an_error_for_that_rank_alone() {
    let said = output("keyval-limit", 2);
    assert!(said.starts_with(&format!("made {MAX_KEYVALS}\n")), "{said}");
    assert!(said.contains(&format!("limit of {MAX_KEYVALS} keyvals")), "{said}");
}

#[test]
fn too_many_attributes_are_an_error_that_changes_nothing() {
    let said = output("attribute-limit", 1);
    assert!(said.starts_with(&format!("set {MAX_ATTRIBUTES}\n")), "{said}");
    assert!(said.contains(&format!("limit of {MAX_ATTRIBUTES} attributes")), "{said}");
}

#[test]
fn a_million_cycles_leave_a_programs_memory_flat() {
    assert_eq!(output("cycles", 1), "grew by 0 pages\n");
}

#[test]
fn rows_marked_as_not_portable_are_warned_of_once() {
    for (case, marks) in [
        ("row-08", &["", " created", " freed"][..]),
        ("row-11", &["", " created"]),
        ("row-21", &["", " created", " freed"]),
        ("row-22", &[""]),
        ("row-27", &["", " created"]),
        ("row-29", &[""]),
        ("row-31", &[""]),
    ] {
        assert_reported(case, "portability", 0, marks);
        assert!(run(case, 1, false).outcome.reports.is_empty(), "{case} warns without --check");
    }
}

#[test]
fn a_misused_keyval_is_shown_with_its_life() {
    assert_reported("stale", "stale-keyval", 1, &["", " created", " freed"]);
    assert_reported("wrong-kind", "wrong-kind-keyval", 1, &["", " created"]);
    let leak = assert_reported("leak", "leaked-keyval", 0, &[""]);
    assert_eq!(leak.message, "leak: 3 keyvals were never freed");
    let failure = assert_reported("failing-callback", "mpi-error", 1, &["", " created"]);
    assert!(failure.message.contains("the delete callback of keyval 1024"), "{}", failure.message);
}

#[test]
fn portable_use_and_handled_errors_get_no_report() {
    let finished = run("portable", 1, true);
    assert!(finished.outcome.reports.is_empty(), "{}", transcript(&finished));
}

#[test]
fn a_program_without_attribute_calls_imports_no_registry() {
    let imports_registry = |path| {
        let decoded = wit_component::decode(&component(path, &[])).unwrap();
        decoded
            .resolve()
            .interfaces
            .iter()
            .any(|(_, item)| item.name.as_deref() == Some("registry"))
    };
    assert!(imports_registry("examples/cached_comm.c"));
    assert!(!imports_registry("examples/hello.c"));
}

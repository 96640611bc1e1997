//! What the guest library says about mistakes in its use.

use std::fs;

use wasmpi_runtime::Launch;
use wasmpi_tests::{program, repository, transcript};

const SOURCE: &str = "tests/fixtures/core/faults.c";

/// Runs one case, and checks its exit code, its words and that every marked line is shown.
fn reports(case: &str, check: bool, exit_code: i32, words: &[&str]) {
    let mut launch = Launch::new(&program(SOURCE, &[]), 1);
    launch.applications[0].arguments.push(case.into());
    launch.check = check;
    let said = transcript(&launch.run().unwrap());

    let source = fs::read_to_string(repository(SOURCE)).unwrap();
    let marked: Vec<_> =
        source.lines().filter(|line| line.ends_with(&format!("<{case}>"))).collect();
    assert!(!marked.is_empty());
    for expected in marked.iter().map(|line| line.trim()).chain(words.iter().copied()) {
        assert!(said.contains(expected), "no `{expected}` in:\n{said}");
    }
    assert!(said.ends_with(&format!("exit code {exit_code}")), "{said}");
}

#[test]
fn a_call_outside_init_and_finalize_is_named() {
    reports("before-init", false, 1, &["MPI_Comm_rank was called before MPI_Init"]);
    reports("after-finalize", false, 1, &["MPI_Barrier was called after MPI_Finalize"]);
}

#[test]
fn a_bad_handle_is_explained() {
    reports("stale", true, 1, &["MPI_ERR_COMM", "it has been freed", "it was freed here"]);
    reports("wrong-kind", false, 1, &["MPI_ERR_GROUP", "the handle of a communicator"]);
}

#[test]
fn an_error_names_its_parameter_and_keeps_earlier_output() {
    reports("named", false, 1, &["recvcount is -2", "comm=\"solver\"", "no newline yet"]);
}

#[test]
fn a_message_that_does_not_fit_gives_its_sizes() {
    reports("late-truncation", true, 1, &["MPI_ERR_TRUNCATE", "12 bytes", "4 bytes"]);
    reports("half-element", false, 1, &["MPI_ERR_TYPE", "5 bytes", "request=<from MPI_Irecv>"]);
}

#[test]
fn check_finds_overlaps_with_a_pending_receive() {
    reports("strided-overlap", true, 1, &["the receive buffer overlaps"]);
    reports("aliased", true, 1, &["the send buffer overlaps"]);
}

#[test]
fn a_leaked_message_is_an_error_and_an_inactive_request_only_a_warning() {
    reports("claimed", true, 1, &["error[leaked-message]"]);
    reports("inactive", true, 0, &["warning[leaked-request]"]);
}

#[test]
fn the_limit_of_handles_is_stated() {
    reports("limit", false, 1, &["MPI_ERR_OTHER", "limit of 1048576 groups"]);
}

//! The projects in tests/projects, which know nothing of wasmpi.

use std::fs;

use wasmpi_tests::{Ran, ran, repository, wasmpi};

use super::{Workspace, assert_fails_saying, succeeded};

/// A copy of the project `name`, with shims in `bin/`.
fn checkout(name: &str) -> Workspace {
    let work = Workspace::new();
    succeeded(ran(work
        .command("cp")
        .arg("-R")
        .arg(repository(&format!("tests/projects/{name}/.")))
        .arg(".")));
    work.wasmpi("shims bin");
    work
}

fn shell(work: &Workspace, script: &str) -> Ran {
    succeeded(ran(work.command("sh").args(["-ec", script])))
}

#[test]
fn make_builds_in_parallel_and_follows_dependency_files() {
    let work = checkout("make");
    let check = || shell(&work, r#"PATH="$PWD/bin:$PATH" make -s -j CC=mpicc check"#);
    let first = check();
    assert_eq!((first.stdout.as_str(), first.stderr.as_str()), ("length 6\n", ""));

    let header = fs::read_to_string(work.path("include/norm.h")).unwrap();
    work.write("include/norm.h", &header.replace("3.0", "5.0"));
    assert_eq!(check().stdout, "length 10\n");
}

#[test]
fn cmake_finds_mpi_and_ctest_runs_it() {
    let work = checkout("cmake");
    let script = r#"cmake -B build --toolchain "$PWD/bin/toolchain.cmake"
        cmake --build build
        ctest --test-dir build --output-on-failure"#;
    let output = shell(&work, script).stdout;
    assert!(output.contains("100% tests passed, 0 tests failed out of 3"), "{output}");
}

#[test]
fn cargo_runs_a_program_written_for_the_mpi_crate() {
    let cargo = |line: &str| {
        let mut wasmpi = wasmpi();
        wasmpi.env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/rust-project"));
        ran(wasmpi.current_dir(repository("tests/projects/rust")).args(line.split(' ')))
    };
    succeeded(cargo("cargo build --locked"));
    assert_eq!(succeeded(cargo("cargo run -n 4 --locked")).stdout, "sum 6, 2 labels dropped\n");
    assert_fails_saying(&cargo("cargo locate-project --check"), &["--check"]);
    let failed = cargo("cargo run -np 1 -- 7");
    assert_eq!(
        (failed.code, failed.stdout.as_str()),
        (7, "sum 0, 2 labels dropped\n"),
        "{failed:#?}"
    );
}

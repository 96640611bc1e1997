//! The two routes onto the `wasmtime` command, which knows nothing of wasmpi.

use std::process::Command;

use wasmpi_tests::{Ran, ran, repository, wasmpi};

use super::instance::component_path;

/// `./dev test` installs the command and puts it on the path.
fn wasmtime() -> Command {
    let mut command = Command::new("wasmtime");
    command.args(["run", "-O", "opt-level=0"]);
    command
}

#[test]
fn the_rust_client_runs_its_own_callbacks() {
    let Ran { code, stdout, stderr } =
        ran(wasmtime().arg(component_path("attributes-client.wasm")));
    assert_eq!(code, 0, "{stderr}");
    let expected = "\
duplicate
  copy from communicator 1: 2 references
  the duplicate holds Some(Value::Integer(42))
free the keyval, then the duplicate while the buffer is in use
  delete on communicator 2: refused
  Err(Error::CallbackFailed(16))
free both
  delete on communicator 2: 1 left
  delete on communicator 1: 0 left
  the keyval now gives Err(Error::StaleKeyval)
";
    assert_eq!(stdout, expected);
}

#[test]
fn a_standalone_program_is_a_job_of_one_rank() {
    let folder = tempfile::tempdir().unwrap();
    let [program, compiled] = ["alone.wasm", "alone.cwasm"].map(|name| folder.path().join(name));
    let source = repository("tests/fixtures/attributes/alone.c");
    let built = ran(wasmpi().args(["cc", "--standalone", "-O2", "-o"]).arg(&program).arg(source));
    assert_eq!(built.code, 0, "{}", built.stderr);
    // The command is built without optimisation, so it compiles the program only once.
    let mut compile = Command::new("wasmtime");
    compile.args(["compile", "-O", "opt-level=0", "-o"]).arg(&compiled).arg(&program);
    let compiling = ran(&mut compile);
    assert_eq!(compiling.code, 0, "{}", compiling.stderr);

    for (ending, code, complaint) in [
        ("finalize", 7, ""),
        ("abort", 42, "MPI_Abort"),
        ("deadlock", 1, "MPI_Recv"),
        ("error", 1, "MPI_ERR_KEYVAL"),
        ("exit", 1, "MPI_Finalize"),
    ] {
        let run = ran(wasmtime().arg("--allow-precompiled").arg(&compiled).arg(ending));
        assert_eq!((run.code, run.stdout.as_str()), (code, "rank 0 of 1 is ok"), "{run:?}");
        assert!(run.stderr.contains(complaint), "{run:?}");
        assert_eq!(run.stderr.is_empty(), complaint.is_empty(), "{run:?}");
    }
}

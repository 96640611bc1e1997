//! Jobs that span processes, under Debian's MPICH. `./dev test-cluster` builds what this needs.

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};
use wasmpi_tests::{Ran, component, conformance_programs, ran, ranks, repository, wasmpi};

const BEHAVE: &str = "tests/runtime/behave.c";

/// These need one node's /tmp or its record locks, or one engine, which the processes of a cluster do
/// not share.
const FOR_ONE_PROCESS: [&str; 6] =
    ["/appends.c", "/file_locks.c", "/own_folders.c", "/spawn.c", "/ports.c", "/tools.c"];

/// `wasmpi run --cluster` in `processes`, each behind `wrapper`. `WASMPI_MPIEXEC` may name another
/// launcher.
fn launch(processes: u32, wrapper: &[&str]) -> Command {
    let binary = repository("target/cluster/wasmpi");
    assert!(binary.is_file(), "{} is missing; run `./dev build-cluster`", binary.display());
    let launcher = std::env::var("WASMPI_MPIEXEC").unwrap_or("mpiexec.mpich".into());
    let mut command = Command::new("timeout");
    command.arg("120").args(launcher.split_whitespace()).args(["-n", &processes.to_string()]);
    command.args(wrapper).arg(binary).args(["run", "--cluster"]);
    command
}

fn spread(processes: u32, ranks: u32, options: &str, source: &str, arguments: &str) -> Ran {
    let (mut command, folder) = (launch(processes, &[]), tempfile::tempdir().unwrap());
    command.args(["-n", &ranks.to_string()]).args(options.split_whitespace());
    ran(command.arg(repository(source)).args(arguments.split_whitespace()).current_dir(&folder))
}

fn expect(holds: bool, ran: &Ran) -> Result<(), Failed> {
    holds
        .then_some(())
        .ok_or_else(|| format!("exit code {}\n{}{}", ran.code, ran.stdout, ran.stderr).into())
}

fn conforms(path: &str, processes: u32) -> Result<(), Failed> {
    let program = tempfile::NamedTempFile::with_suffix(".wasm")?;
    std::fs::write(&program, component(path, &[]))?;
    let ran = spread(processes, ranks(path), "", &program.path().to_string_lossy(), "");
    // The launcher merges the processes' output in no fixed order.
    expect(ran.code == 0 && ran.stdout.lines().any(|line| line == "ok"), &ran)
}

fn ends(options: &str, act: &str, code: i32, words: &[&str]) -> Result<(), Failed> {
    let ran = spread(2, 4, options, BEHAVE, act);
    expect(ran.code == code && words.iter().all(|word| ran.stderr.contains(word)), &ran)
}

fn deadlock_has_its_line() -> Result<(), Failed> {
    let source = std::fs::read_to_string(repository(BEHAVE))?;
    let line = source.lines().position(|line| line.ends_with("// stuck")).ok_or("no mark")? + 1;
    ends("", "deadlock", 1, &["deadlock", &format!("behave.c:{line}"), "source=3", "source=0"])
}

fn sums_agree() -> Result<(), Failed> {
    let alone = ran(wasmpi().args(["run", "-n", "7"]).arg(repository(BEHAVE)).arg("sum"));
    [2, 3].into_iter().try_for_each(|processes| {
        let spread = spread(processes, 7, "", BEHAVE, "sum");
        expect(spread.stdout == alone.stdout && !alone.stdout.is_empty(), &spread)
    })
}

fn a_killed_process_ends_the_job() -> Result<(), Failed> {
    // Process 0, whose rank spins, is killed when its processor time runs out.
    let script = r#"[ "$PMI_RANK$OMPI_COMM_WORLD_RANK" = 0 ] && ulimit -t 5; exec "$@""#;
    let mut command = launch(2, &["sh", "-c", script, "sh"]);
    let ran = ran(command.args(["-n", "4"]).arg(repository(BEHAVE)).arg("spin"));
    expect(![0, 124].contains(&ran.code) && ran.stdout.contains("spinning"), &ran)
}

/// Under the launcher of another MPI, each process finds itself alone.
fn a_foreign_launcher_is_refused() -> Result<(), Failed> {
    let mut command = Command::new(repository("target/cluster/wasmpi"));
    command.env("SLURM_STEP_NUM_TASKS", "2").args(["run", "--cluster", "-n", "2"]);
    let ran = ran(command.arg(repository(BEHAVE)).arg("show"));
    expect(ran.code == 1 && ran.stdout.is_empty() && ran.stderr.contains("cannot find each"), &ran)
}

fn main() -> ExitCode {
    let can_spread = |path: &String| !FOR_ONE_PROCESS.iter().any(|name| path.ends_with(name));
    let mut trials = vec![
        Trial::test("abort", || ends("", "abort", 42, &["MPI_Abort", "rank 3"])),
        Trial::test("trap", || ends("", "trap", 134, &["trap", "rank 3", "behave.c:"])),
        Trial::test("early exit", || ends("", "quit", 1, &["MPI_Finalize", "rank 3"])),
        Trial::test("exit code", || ends("", "return 7", 7, &[])),
        Trial::test("timeout", || ends("--timeout 1", "spin", 124, &["MPI_Barrier"])),
        Trial::test("seed", || {
            ends("--seed 1", "show", 1, &["--seed needs all ranks in one process"])
        }),
        Trial::test("spawn", || {
            let ran = spread(2, 2, "", "tests/tests/product/spawning/manager.c", "worker 1");
            expect(ran.code != 0 && ran.stderr.contains("needs all ranks in one process"), &ran)
        }),
        Trial::test("deadlock", deadlock_has_its_line),
        Trial::test("foreign launcher", a_foreign_launcher_is_refused),
        Trial::test("same bits", sums_agree),
        Trial::test("killed process", a_killed_process_ends_the_job),
    ];
    for path in conformance_programs().into_iter().filter(can_spread) {
        for processes in [2, 3].into_iter().filter(|&processes| processes <= ranks(&path)) {
            let name = format!(
                "{} over {processes}",
                Path::new(&path).strip_prefix("tests/programs").unwrap().display()
            );
            let path = path.clone();
            trials.push(Trial::test(name, move || conforms(&path, processes)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

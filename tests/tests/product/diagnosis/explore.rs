//! `wasmpi explore`, and the seeds that it stands on.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use wasmpi_runtime::Launch;
use wasmpi_tests::{component, program, ran, repository, text, wasmpi};

use super::BUGS;

fn race() -> String {
    format!("{BUGS}/races/three_senders.c")
}

#[test]
fn seeds_reach_every_order_of_three_senders_and_repeat_exactly() {
    let mut launch = Launch::new(&program(&race(), &[]), 4);
    launch.trace = true;
    let run = |seed| {
        let mut launch = launch.clone();
        launch.seed = Some(seed);
        let finished = launch.run().unwrap();
        (text(&finished.stdout), finished.trace, finished.outcome)
    };
    let orders: BTreeSet<_> = (1..=100).map(|seed| run(seed).0).collect();
    assert_eq!(orders.len(), 6, "{orders:?}");
    (1..=10).for_each(|seed| assert_eq!(run(seed), run(seed)));
}

#[test]
fn the_printed_command_replays_the_race() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("it's a race.wasm"), component(&race(), &[])).unwrap();
    let words = ["explore", "-np", "4", "--runs", "200", "it's a race.wasm", "--runs", "$1"];
    let explored = ran(wasmpi().args(words).current_dir(&folder));
    assert_eq!(explored.code, 134, "{explored:?}");
    assert!(explored.stdout.starts_with("order 312\n"), "{explored:?}");
    assert!(explored.stderr.contains("three_senders.c:21:"), "{explored:?}");

    let command = explored.stdout.lines().last().unwrap();
    assert!(command.ends_with(" --runs '$1'") && !command.contains("200"), "{command}");
    let replayed = ran(Command::new("sh").args(["-c", command]).current_dir(&folder));
    assert_eq!((replayed.code, replayed.stdout.as_str()), (134, "order 312\n"));
    assert_eq!(replayed.stderr, explored.stderr);
}

#[test]
fn the_printed_command_of_several_programs_replays_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.wasm"), component(&race(), &[])).unwrap();
    let line = "explore a.wasm : -n=1 a.wasm : -n=1 a.wasm : --ranks=1 a.wasm";
    let explored = ran(wasmpi().args(line.split(' ')).current_dir(&folder));
    let command = explored.stdout.lines().last().unwrap();
    let replayed = ran(Command::new("sh").args(["-c", command]).current_dir(&folder));
    assert_eq!((explored.code, replayed.code), (134, 134), "{explored:?} {replayed:?}");
}

#[test]
fn every_run_gets_the_input_and_no_run_disturbs_the_files_of_another() {
    const PROGRAM: &str = r#"
        #include <mpi.h>
        #include <stdio.h>
        int main(void) {
            int number = 0;
            MPI_Init(0, 0);
            FILE *scratch = fopen("scratch", "wx");
            if (!scratch) return 3;
            for (volatile int work = 0; work < 1000000; work++) {}
            remove("scratch");
            MPI_Finalize();
            return scanf("%d", &number) == 1 && number == 42 ? 0 : 4;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("reader.c"), PROGRAM).unwrap();
    fs::write(folder.path().join("input"), "42\n").unwrap();
    let input = fs::File::open(folder.path().join("input")).unwrap();
    let explored = ran(wasmpi().args(["explore", "reader.c"]).stdin(input).current_dir(&folder));
    assert_eq!((explored.code, explored.stdout.as_str()), (0, "no failure in 100 runs\n"));
}

#[test]
fn check_explores_buffered_sends_too() {
    let path = repository(&format!("{BUGS}/races/forwarded_race.c"));
    let explored = ran(wasmpi().args(["explore", "--check", "-n", "3"]).arg(path));
    let command = explored.stdout.lines().last().unwrap();
    assert!(explored.code == 134 && command.contains(" --buffer-sends "), "{explored:?}");
    let replayed = ran(Command::new("sh").args(["-c", command]));
    assert_eq!((replayed.code, replayed.stderr), (134, explored.stderr));
}

#[test]
fn a_seed_that_only_polls_fails() {
    let path = repository(&format!("{BUGS}/endless/polling.c"));
    let explored = ran(wasmpi().args(["explore", "--runs", "1", "-n", "2"]).arg(path));
    assert!(explored.code == 1 && explored.stdout.starts_with("seed 1 fails"), "{explored:?}");
    let said = ["polling.c:13:", "error[polling]"].map(|text| explored.stderr.contains(text));
    assert_eq!(said, [true; 2], "{explored:?}");
}

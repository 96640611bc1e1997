//! How `wasmpi run` and the runtime library start, feed and end a job.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tempfile::TempDir;
use wasmpi_runtime::{Launch, Output};
use wasmpi_tests::{
    Ran, SANITIZE, component, program, ran, repository, text, transcript, wasmpi, wasmpi_path,
};

const BEHAVE: &str = "tests/runtime/behave.c";

/// `wasmpi run OPTIONS behave.c ACT`, both given as words.
fn behave(options: &str, act: &str) -> Command {
    let mut command = wasmpi();
    command
        .arg("run")
        .args(options.split_whitespace())
        .arg(repository(BEHAVE))
        .args(act.split_whitespace());
    command
}

fn piped(mut command: Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[track_caller]
fn assert_fails(ran: &Ran, words: &[&str]) {
    assert!(ran.code > 0 && !ran.stderr.contains("panicked"), "{ran:?}");
    for word in words {
        assert!(ran.stderr.contains(word), "{word:?} is not in {ran:?}");
    }
}

fn folder_with(name: &str, contents: impl AsRef<[u8]>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    folder
}

#[test]
fn lines_written_in_halves_stay_whole_and_carry_their_rank() {
    let stdout = ran(&mut behave("-np 5 --tag-output", "halves")).stdout;
    for rank in 0..5 {
        let whole = format!("[{rank}] rank {rank} begins and rank {rank} ends");
        assert_eq!(stdout.lines().filter(|line| *line == whole).count(), 50, "{stdout}");
    }
}

#[test]
fn a_prompt_shows_before_its_answer_which_only_rank_0_reads() {
    let mut child = piped(behave("-n 3 --threads 1", "ask"));
    let mut prompt = [0; 6];
    child.stdout.as_mut().unwrap().read_exact(&mut prompt).unwrap();
    assert_eq!(&prompt, b"name? ");
    child.stdin.take().unwrap().write_all(b"Ada\r\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (text(&output.stdout).as_str(), output.status.code()),
        ("rank 0 read Ada\n", Some(0))
    );
}

#[test]
fn a_sleeping_rank_holds_no_worker_and_is_not_deadlocked() {
    for options in ["-n 3 --threads 1", "-n 3 --seed 1"] {
        let folder = tempfile::tempdir().unwrap();
        let ran = ran(behave(options, "doze").current_dir(&folder));
        assert_eq!((ran.stdout.as_str(), ran.code), ("woke\n", 0), "{ran:?}");
    }
}

#[test]
fn a_closed_pipe_ends_the_job_quietly() {
    let mut child = piped(behave("-n 4", "flood"));
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (first.as_str(), output.status.code(), text(&output.stderr).as_str()),
        ("again", Some(141), "")
    );
}

#[test]
fn held_output_that_cannot_be_written_fails_the_job() {
    let ran = ran(behave("-n 2", "held").stdout(fs::File::create("/dev/full").unwrap()));
    assert_fails(&ran, &["cannot write the program's output"]);
}

#[test]
fn a_rank_in_a_loop_of_calls_is_not_called_blocked() {
    let ran = ran(&mut behave("--timeout 0.5", "ask_for_ever"));
    assert!(ran.code == 124 && !ran.stderr.contains("blocked"), "{ran:?}");
}

#[test]
fn a_file_that_shrinks_gives_its_memory_back() {
    assert_eq!(ran(&mut behave("--memory 64M", "shrink_files")).stdout, "00000000");
}

#[test]
fn ctrl_c_ends_a_job_that_spins() {
    let mut child = piped(behave("-n 2", "spin"));
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    ran(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_timeout_ends_a_job_that_spins() {
    let ran = ran(&mut behave("-n 2 --timeout 0.5", "spin"));
    assert_eq!(ran.code, 124, "{ran:?}");
}

#[test]
fn the_exit_code_is_the_programs() {
    let ran = ran(&mut behave("-n 3", "return 7"));
    assert_eq!((ran.code, ran.stderr.as_str()), (7, ""));
}

#[test]
fn an_abort_gives_its_code_and_lets_rank_0_say_why() {
    let ran = ran(&mut behave("-n 40 --threads 1", "abort"));
    assert_fails(&ran, &["MPI_Abort", "rank 39"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (42, "usage: something else\n"));
}

#[test]
fn a_rank_that_fails_is_named_and_its_output_kept() {
    for (act, word, stdout) in
        [("quit", "MPI_Finalize", "leaving"), ("trap", "trap", "before the trap\n")]
    {
        let ran = ran(&mut behave("-n 3", act));
        assert_fails(&ran, &[word, "rank 2"]);
        assert_eq!(ran.stdout, stdout);
    }
}

#[test]
fn a_deadlock_lists_the_calls() {
    for options in ["-n 2", "-n 5", "-n 5 --threads 1"] {
        assert_fails(&ran(&mut behave(options, "deadlock")), &["deadlock", "MPI_Recv", "source=1"]);
    }
}

#[test]
fn wild_arguments_are_named() {
    assert_fails(&ran(&mut behave("", "handle")), &["MPI_ERR_COMM", "MPI_Barrier"]);
    assert_fails(&ran(&mut behave("", "buffer")), &["MPI_ERR_BUFFER", "outside"]);
}

#[test]
fn ranks_reach_the_working_directory_and_what_they_are_given() {
    let root = folder_with("secret", "");
    let root_path = root.path().canonicalize().unwrap();
    for folder in ["here", "data"] {
        fs::create_dir(root_path.join(folder)).unwrap();
        fs::write(root_path.join(folder).join("file"), "").unwrap();
    }
    std::os::unix::fs::symlink("../secret", root_path.join("here/link")).unwrap();
    let paths = format!(
        "read file {0}/here/file ../data/file {0}/data/file ../secret {0}/secret link",
        root_path.display()
    );
    let opened = |options| {
        ran(behave(options, &paths).current_dir(root_path.join("here"))).stdout.replace('\n', " ")
    };
    assert_eq!(opened(""), "yes yes no no no no no ");
    assert_eq!(opened("--dir ../data"), "yes yes yes yes no no no ");
    assert_eq!(opened("--no-dir"), "no no no no no no no ");
}

#[test]
fn ranks_see_only_the_variables_they_are_given() {
    assert_eq!(ran(behave("", "show").env("MINE", "1")).stdout, "");
    let given = ran(behave("-x MINE -x UNSET -x NEW=a=b", "show --check").env("MINE", "1"));
    assert_eq!(given.stdout, "0 --check\nMINE=1\nNEW=a=b\n");
}

#[test]
fn programs_of_one_job_get_their_own_arguments() {
    let mut command = behave("--seed 1 -n 1", "show first : -np 2");
    let ran = ran(command.arg(repository(BEHAVE)).args(["show", "second"]));
    let mut lines: Vec<_> = ran.stdout.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["0 first", "1 second", "2 second"], "{ran:?}");
}

#[test]
fn memory_is_capped() {
    assert_eq!(ran(&mut behave("--memory 64M", "allocate 32")).stdout, "granted\n");
    assert_eq!(ran(&mut behave("--memory 64M", "allocate 64")).stdout, "refused\n");
    assert_fails(&ran(&mut behave("--memory 1M", "show")), &["memory limit"]);
}

#[test]
fn a_sender_that_outruns_its_receiver_is_held_back() {
    let ran = ran(&mut behave("-n 2", "outrun"));
    let mebibytes: u32 = ran.stdout.trim().parse().unwrap_or_else(|_| panic!("{ran:?}"));
    assert!((32..=64).contains(&mebibytes) && ran.code == 0, "{ran:?}");
}

#[test]
fn a_seed_fixes_everything_and_another_changes_it() {
    let output = |seed| ran(&mut behave(&format!("-n 5 --seed {seed}"), "chance")).stdout;
    assert_eq!(output(1).lines().count(), 5);
    assert_eq!(output(1), output(1));
    assert_ne!(output(1), output(2));
}

#[test]
fn a_sum_has_the_same_bits_however_it_is_scheduled() {
    for ranks in [2, 7] {
        let output = |options| ran(&mut behave(&format!("-n {ranks} {options}"), "sum")).stdout;
        assert!(output("").ends_with(" 1\n"), "MPI_Reduce differs from MPI_Allreduce");
        for options in ["--threads 1", "--threads 7", "--seed 3"] {
            assert_eq!(output(options), output(""));
        }
    }
}

#[test]
fn bad_input_is_named() {
    let memory = "(core module (memory 1))";
    let cases = [
        (b"hello".to_vec(), "not WebAssembly"),
        (wat::parse_str("(module)").unwrap(), "core WebAssembly module"),
        (wat::parse_str("(component)").unwrap(), "not an MPI program"),
        (wat::parse_str(format!("(component {memory} {memory})")).unwrap(), "2 memories"),
        (
            wat::parse_str(format!(r#"(component (import "a:b/c" (func)) {memory})"#)).unwrap(),
            "a:b/c",
        ),
        (component(BEHAVE, &[])[..5000].to_vec(), "damaged"),
    ];
    for (bytes, cause) in cases {
        let folder = folder_with("x.wasm", bytes);
        assert_fails(
            &ran(wasmpi().args(["run", "x.wasm"]).current_dir(&folder)),
            &["x.wasm", cause],
        );
    }
    let folder = folder_with("broken.c", "int main( {");
    assert_fails(&ran(wasmpi().args(["run", "broken.c"]).current_dir(&folder)), &["broken.c:1"]);
    assert_fails(&ran(wasmpi().args(["run", "absent.wasm"])), &["absent.wasm", "No such file"]);
    assert_fails(&ran(&mut behave("-n 0", "show")), &["at least 1"]);
    assert_fails(&ran(&mut behave("-n 1000000", "show")), &["limit is 131072 ranks"]);
    assert_fails(&ran(&mut behave("--dir /no/such/folder", "show")), &["/no/such/folder"]);
    assert_fails(
        &ran(&mut behave("--report /no/such/file", "show")),
        &["cannot write /no/such/file"],
    );
}

#[test]
fn the_default_build_explains_clusters() {
    assert_fails(&ran(&mut behave("--cluster", "show")), &["./dev build-cluster"]);
    let copy = ran(behave("", "show").env("PMI_SIZE", "4"));
    assert!(copy.code == 0 && copy.stderr.contains("each is a separate job"), "{copy:?}");
}

#[test]
fn a_thousand_ranks_fit_in_1024_descriptors() {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -n 1024 && exec "$0" run -n 1000 "$1""#]);
    let ran = ran(shell.arg(wasmpi_path()).arg(repository("bench/programs/startup.c")));
    assert_eq!((ran.stdout.as_str(), ran.code), ("1000\n", 0), "{ran:?}");
}

#[test]
fn mixed_traffic_survives_more_threads_than_cores() {
    let program = program("tests/programs/stress/traffic.c", &[]);
    for (seed, (ranks, threads)) in
        [(2, 2), (2, 1), (3, 3), (8, 2), (8, 8), (24, 12)].into_iter().enumerate()
    {
        let mut launch = Launch::new(&program, ranks);
        launch.threads = Some(threads);
        launch.applications[0].arguments = vec![seed.to_string(), "400".into()];
        let finished = launch.run().unwrap();
        assert_eq!(transcript(&finished), "ok\nexit code 0", "{ranks} ranks on {threads} threads");
    }
}

#[test]
fn a_component_of_the_first_release_runs() {
    for options in [&[][..], &["--check", "--seed", "1"]] {
        let fixture = repository("tests/fixtures/component-v1.wasm");
        let ran = ran(wasmpi().args(["run", "-n", "3"]).args(options).arg(fixture));
        assert_eq!(ran.stdout, "sum 3 got 2 cancelled 1 counter 3 deletes 2 clock 1\n", "{ran:?}");
        let said = Vec::from_iter(ran.stderr.lines().filter(|it| !it.ends_with(SANITIZE)));
        assert_eq!((ran.code, said), (5, vec![]));
    }
}

#[test]
fn each_program_of_a_job_has_its_own_environment() {
    let variables = |pairs: &[(&str, &str)]| {
        Vec::from_iter(pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())))
    };
    for target in ["-m64", "-m32"] {
        let mut launch = Launch::new(&program(BEHAVE, &[target]), 1);
        launch.applications[0].arguments = vec!["show".into()];
        launch.applications = vec![launch.applications[0].clone(); 3];
        launch.environment = variables(&[("A", "all")]);
        launch.application_environments = vec![variables(&[("A", "0")]), variables(&[("B", "1")])];
        let stdout = text(&launch.run().unwrap().stdout);
        let mut lines = Vec::from_iter(stdout.lines());
        lines.sort_unstable();
        assert_eq!(lines, ["A=0", "A=all", "A=all", "B=1"], "{target}");
    }
}

#[test]
fn a_timeout_ends_a_job_whose_output_nobody_reads() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = behave("-n 3 --timeout 1 --report report.json", "flood");
    let mut child =
        command.current_dir(&folder).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    assert_eq!(child.as_mut().unwrap().wait().unwrap().code(), Some(124));
    assert!(fs::read_to_string(folder.path().join("report.json")).unwrap().contains("timeout"));
}

/// Runs a test again in a process of its own, with a standard error that nobody reads. Returns
/// whether this is that process.
fn is_alone(test: &str) -> bool {
    if std::env::var_os("ALONE").is_some() {
        return true;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("runtime::{test}")]).env("ALONE", "1");
    let (mut child, mut said) = (piped(command), String::new());
    child.stdout.take().unwrap().read_to_string(&mut said).unwrap();
    assert!(child.wait().unwrap().success() && said.contains("1 passed"), "{said}");
    false
}

#[test]
fn a_stop_ends_a_job_whose_errors_nobody_reads() {
    if is_alone("a_stop_ends_a_job_whose_errors_nobody_reads") {
        let mut launch = Launch::new(&program(BEHAVE, &[]), 2);
        launch.applications[0].arguments = vec!["flood-errors".into()];
        launch.output = Output::Inherit;
        let running = launch.start().unwrap();
        let (mut errors, stopper) = (running.stderr(), running.stopper());
        // More than a pipe holds, so this returns only by giving up.
        let filling = std::thread::spawn(move || errors.write_all(&vec![b'x'; 1 << 22]));
        stopper.stop(143);
        assert_eq!(running.wait(|_| {}).outcome.exit_code, 143);
        filling.join().unwrap().unwrap();
    }
}

#[test]
fn a_panic_on_a_worker_ends_the_job_with_a_report() {
    /// wasmtime logs as it starts a rank, which is the one way to run a test's code on a worker.
    struct Panicking;

    impl log::Log for Panicking {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }

        fn log(&self, _: &log::Record) {
            static DONE: AtomicBool = AtomicBool::new(false);
            if std::thread::current().name() == Some("worker 0") && !DONE.swap(true, Relaxed) {
                panic!("on purpose");
            }
        }

        fn flush(&self) {}
    }

    if is_alone("a_panic_on_a_worker_ends_the_job_with_a_report") {
        let mut launch = Launch::new(&program(BEHAVE, &[]), 3);
        launch.applications[0].arguments = vec!["sum".into()];
        launch.threads = Some(1);
        log::set_logger(&Panicking).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        let said = transcript(&launch.run().unwrap());
        assert!(said.contains("has a bug: on purpose") && said.ends_with("code 125"), "{said}");
    }
}

/// Runs a component under `ulimit -v 16000000`.
fn in_16_gigabytes(source: &str, options: &str, arguments: &str) -> Ran {
    let folder = folder_with("x.wasm", component(source, &[]));
    let script = format!(r#"ulimit -v 16000000 && exec "$0" run {options} x.wasm {arguments}"#);
    ran(Command::new("sh").args(["-c", &script]).arg(wasmpi_path()).current_dir(&folder))
}

#[test]
fn ranks_share_a_limited_address_space_which_is_named_when_it_is_too_small() {
    let fits = in_16_gigabytes(BEHAVE, "-n 300 --threads 2", "allocate 8");
    assert_eq!((fits.stdout.as_str(), fits.stderr.as_str()), (&*"granted\n".repeat(300), ""));
    let refused = in_16_gigabytes(BEHAVE, "-n 20 --threads 2", "allocate 1000");
    assert_eq!(refused.stdout, "refused\n".repeat(20));
    assert_eq!(refused.stderr.matches("ulimit -v 16000000").count(), 1, "{refused:?}");
    assert_fails(&in_16_gigabytes(BEHAVE, "-n 20", "handle"), &["MPI_ERR_COMM"]);
    for ranks in ["-n 1200", "-n 5000"] {
        assert_fails(&in_16_gigabytes(BEHAVE, ranks, "show"), &["ulimit -v 16000000"]);
    }
}

#[test]
fn the_most_ranks_with_mappings_of_their_own_can_all_jump() {
    let ranks = "16000";
    let ran = ran(wasmpi().args(["run", "-n", ranks]).arg(repository("tests/runtime/jump.c")));
    assert_eq!((ran.stdout.as_str(), ran.code), (&*format!("{ranks} jumped\n"), 0), "{ran:?}");
}

#[test]
fn ranks_that_lie_end_to_end_cannot_reach_each_other() {
    let folder = folder_with("x.wasm", component("tests/runtime/neighbours.c", &[]));
    let run = |action| {
        ran(wasmpi()
            .args(["run", "-n", "16001", "--memory", "16M", "x.wasm", action])
            .current_dir(&folder))
    };
    let filled = run("fill");
    assert_eq!((filled.stdout.as_str(), filled.code), ("16001 intact\n", 0), "{filled:?}");
    for (action, kind) in
        [("end", "out of bounds"), ("next", "out of bounds"), ("recurse", "stack overflow")]
    {
        assert_fails(&run(action), &[kind, "neighbours.c", "rank 1"]);
    }
}

#[test]
fn under_a_seed_no_multiply_add_is_fused() {
    let folder = folder_with("x.wasm", component("tests/runtime/fused.c", &[]));
    for option in [["--seed", "1"], ["--machine", "ethernet"]] {
        let ended = ran(wasmpi().arg("run").args(option).arg("x.wasm").current_dir(&folder));
        assert_eq!(ended.stdout, "0 0 0 0\n", "{ended:?}");
    }
}

#[test]
fn a_seed_fixes_the_order_of_a_rust_hash_map() {
    let folder = tempfile::tempdir().unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--target", "wasm32-wasip2", "-Cstrip=symbols", "--out-dir"]).arg(folder.path());
    let built = ran(rustc.arg(repository("tests/runtime/hash_order.rs")));
    assert_eq!(built.code, 0, "{built:?}");
    let order = |seed| {
        ran(wasmpi().args(["run", "--seed", seed, "hash_order.wasm"]).current_dir(&folder)).stdout
    };
    assert_eq!(order("1"), order("1"));
    assert_ne!(order("1"), order("2"));
}

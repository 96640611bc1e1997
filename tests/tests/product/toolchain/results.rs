//! `--report` and `--trace` hold what wasmpi wrote, whatever the program and its reader do.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use wasmpi_tests::{Ran, component, ran, wasmpi_path};

use super::{Workspace, assert_fails_saying, succeeded};

const MEDDLE: &str = "tests/tests/product/toolchain/meddle.c";

impl Workspace {
    /// Runs meddle.c from the folder `inside`, which is made if need be.
    fn meddle(&self, options: &str, act: &str) -> Ran {
        ran(&mut self.meddling(options, act))
    }

    fn meddling(&self, options: &str, act: &str) -> std::process::Command {
        fs::create_dir_all(self.path("inside/out")).unwrap();
        fs::write(self.path("meddle.wasm"), component(MEDDLE, &[])).unwrap();
        let mut command = self.command(wasmpi_path());
        command.current_dir(self.path("inside")).arg("run").args(options.split_whitespace());
        command.arg(self.path("meddle.wasm")).args(act.split_whitespace());
        command
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn assert_has_results(&self, folder: &str, exit_code: i32) {
        let json = |name| serde_json::from_str::<Value>(&self.read(&format!("{folder}/{name}")));
        assert_eq!(json("report").unwrap()["exit_code"], exit_code);
        assert_eq!(json("trace").unwrap()["otherData"]["format"], "wasmpi-trace");
    }
}

const BOTH: &str = "--report out/report --trace out/trace";

#[test]
fn a_program_cannot_replace_its_results() {
    for act in [
        "fill out/report",
        "remove out/report fill out/report",
        "remove out/report symlink ../../grades/report out/report",
        "remove out/report link out/trace out/report",
        "remove out/report mkdir out/report fill out/report/inner",
        "rename out old symlink ../grades out",
        "rename out old fill out",
        "seal out/report seal out",
    ] {
        let work = Workspace::new();
        work.write("grades/report", "grades");
        let ran = work.meddle(BOTH, &format!("{act} exit 3"));
        assert_eq!((ran.code, ran.stderr.as_str()), (3, ""), "{act}");
        work.assert_has_results("inside/out", 3);
        assert_eq!(work.read("grades/report"), "grades", "{act}");
        for path in ["inside/out", "inside/out/report"] {
            assert_eq!(work.path(path).metadata().unwrap().permissions().mode() & 0o600, 0o600);
        }
    }
}

#[test]
fn a_rank_that_outlives_its_job_cannot_replace_them() {
    let work = Workspace::new();
    let ran = work.meddle(&format!("-n 2 --threads 2 {BOTH}"), "persist out/report");
    assert_eq!(ran.code, 3, "{ran:#?}");
    work.assert_has_results("inside/out", 3);
}

#[test]
fn links_that_an_earlier_job_left_are_not_written_through() {
    let work = Workspace::new();
    work.write("grades/report", "grades").write("inside/notes", "notes");
    let links = "symlink ../../grades/report out/report link notes out/trace symlink ../grades way";
    // The later job starts elsewhere, and its ranks could not have made them.
    let from_elsewhere = |options: &str| {
        fs::create_dir_all(work.path("elsewhere")).unwrap();
        ran(work.meddling(options, "").current_dir(work.path("elsewhere")))
    };
    succeeded(work.meddle("", links));
    let refused = from_elsewhere("--report ../inside/way/report");
    assert_fails_saying(&refused, &["way is a link, which a rank could have made"]);
    let ran =
        succeeded(from_elsewhere("--report ../inside/out/report --trace ../inside/out/trace"));
    assert!(ran.stderr.contains("replacing the link ../inside/out/report"), "{ran:#?}");
    work.assert_has_results("inside/out", 0);
    assert_eq!([work.read("grades/report"), work.read("inside/notes")], ["grades", "notes"]);
}

#[test]
fn the_compiler_and_the_shims_replace_links_too() {
    let work = Workspace::new();
    work.write("grades", "grades").write_program("main.c", "", "");
    for name in ["a.out", "main.o", "toolchain.cmake"] {
        symlink("grades", work.path(name)).unwrap();
    }
    for line in ["cc -c main.c", "cc main.o", "shims .", "run a.out"] {
        work.wasmpi(line);
    }
    assert_eq!(work.read("grades"), "grades");
}

#[test]
fn a_users_own_links_and_open_files_still_work() {
    let work = Workspace::new();
    work.write("real/report", "old").write("real/trace", "old");
    symlink("real", work.path("folder")).unwrap();
    symlink("real/trace", work.path("file")).unwrap();
    let mut held = File::open(work.path("real/report")).unwrap();
    // The user's own cache may know that ranks have had the folder of temporary files.
    let mut command = work.meddling("--report ../folder/report --trace ../file", "");
    succeeded(ran(command.env("WASMPI_CACHE_DIR", work.path("cache"))));
    work.assert_has_results("real", 0);
    let mut seen = String::new();
    held.read_to_string(&mut seen).unwrap();
    assert_eq!(seen, work.read("real/report"));
}

#[test]
fn results_follow_the_programs_output_on_a_stream() {
    let work = Workspace::new();
    let options = "--report /dev/stdout --trace /dev/fd/1";
    let piped = succeeded(work.meddle(options, "say hello")).stdout;
    succeeded(ran(work
        .meddling(options, "say hello")
        .stdout(File::create(work.path("log")).unwrap())));
    for output in [piped, work.read("log")] {
        let both = serde_json::Deserializer::from_str(output.strip_prefix("hello\n").unwrap());
        let both: Vec<Value> = both.into_iter().map(Result::unwrap).collect();
        assert_eq!([&both[0]["exit_code"], &both[1]["otherData"]["ranks"]], [0, 1]);
    }
}

#[test]
fn a_result_that_fails_does_not_cost_the_other() {
    let work = Workspace::new();
    for (lost, kept) in [("report", "trace"), ("trace", "report")] {
        let ran = work.meddle(&format!("--{lost} /dev/full --{kept} ../{kept}"), "");
        assert_fails_saying(&ran, &["cannot write /dev/full: No space left"]);
    }
    work.assert_has_results(".", 0);
}

#[test]
fn no_older_report_stays_and_no_source_is_overwritten() {
    let work = Workspace::new();
    work.write("report", "old").write("wrong.c", "wrong");
    assert_fails_saying(&work.try_wasmpi("run --report report wrong.c"), &["did not compile"]);
    assert_fails_saying(&work.try_wasmpi("run --report wrong.c 4"), &["named like a program"]);
    assert_eq!([work.read("report"), work.read("wrong.c")], ["", "wrong"]);
    work.write_program("main.c", "", "").wasmpi("cc main.c -o heat");
    for line in ["run --trace heat 4", "scale --json heat 4"] {
        assert_fails_saying(&work.try_wasmpi(line), &["cannot write heat: it is a program"]);
    }
    work.wasmpi("run heat");
}

/// Starts a job that prints for ever into a pipe, as do its reports. Returns once it has begun.
fn flood(work: &Workspace, options: &str) -> (Child, std::io::PipeReader) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut command = work.meddling(options, "flood");
    let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    drop(command);
    reader.read_exact(&mut [0]).unwrap();
    (child, reader)
}

#[test]
fn a_timeout_ends_a_job_whose_output_nobody_reads() {
    let work = Workspace::new();
    let (mut child, _unread) = flood(&work, &format!("-n 2 --timeout 2 {BOTH}"));
    assert_eq!(child.wait().unwrap().code(), Some(124));
    work.assert_has_results("inside/out", 124);
}

#[test]
fn so_does_a_signal() {
    let work = Workspace::new();
    let (mut child, _unread) = flood(&work, &format!("-n 2 --stats {BOTH}"));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    work.assert_has_results("inside/out", 143);
}

/// With so many ranks, the first has printed long before the last has started.
#[test]
fn a_signal_is_heard_from_the_first_ranks_first_word() {
    let work = Workspace::new();
    let mut command = work.meddling(&format!("-n 500 --threads 1 {BOTH}"), "flood");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    work.assert_has_results("inside/out", 130);
}

#[test]
fn a_full_disk_or_file_fails_the_write_and_leaves_the_results() {
    let work = Workspace::new();
    let ran = work.meddle(&format!("--disk 1M {BOTH}"), "grow big");
    assert_eq!((ran.stdout.as_str(), ran.code), ("No space left on device\n", 0), "{ran:#?}");
    assert!((512 << 10..=1 << 20).contains(&work.path("inside/big").metadata().unwrap().len()));
    work.assert_has_results("inside/out", 0);

    let limited = format!(r#"ulimit -f 1000 && exec "$0" run {BOTH} "$1" grow big"#);
    let mut shell = work.command("sh");
    shell.current_dir(work.path("inside")).args(["-c", &limited]);
    let ran = succeeded(wasmpi_tests::ran(shell.arg(wasmpi_path()).arg("../meddle.wasm")));
    assert_eq!(ran.stdout, "File too large\n");
    work.assert_has_results("inside/out", 0);
}

//! The faults in a program's own memory, which need `-fsanitize=address`.

use std::fs;

use wasmpi_runtime::Launch;
use wasmpi_tests::{SANITIZE, component, program, ran, ranks, repository, transcript, wasmpi};

use super::BUGS;
use super::reports::{assert_names_the_fault, assert_snapshot, file_name, printed, sources};

const PAIRS: &str = "tests/programs/memory";

fn checked(path: &str, flags: &[&str]) -> Launch {
    let mut launch = Launch::new(&program(path, flags), ranks(path));
    (launch.check, launch.seed) = (true, Some(1));
    launch
}

#[test]
fn each_whole_program_gets_one_report() {
    for path in sources(&format!("{BUGS}/memory")) {
        let outcome = checked(&path, &[SANITIZE]).run().unwrap().outcome;
        let printed = printed(&path, &outcome);
        assert_eq!((outcome.exit_code, outcome.reports.len()), (1, 1), "{printed}");
        assert_names_the_fault(&path, &printed);
        assert_snapshot(&file_name(&path).replace('.', "_"), &printed);
    }
}

/// The wrong half of a pair, as tests/programs/memory/pairs.h describes it.
struct Wrong {
    name: String,
    kind: String,
    words: Vec<String>,
    lines: Vec<usize>,
}

fn wrong_halves(path: &str) -> Vec<Wrong> {
    let mut all: Vec<Wrong> = Vec::new();
    let source = fs::read_to_string(repository(path)).unwrap();
    for (number, line) in (1..).zip(source.lines()).skip(2) {
        let comment =
            line.trim_start().strip_prefix("// ").or(line.trim_start().strip_prefix("! "));
        let heading = comment.and_then(|it| it.split_once(": ")).filter(|it| !it.0.contains(' '));
        if let Some((name, expected)) = heading {
            let mut words = expected.split(' ').map(String::from);
            let (name, kind) = (name.to_owned(), words.next().unwrap());
            all.push(Wrong { name, kind, words: words.collect(), lines: Vec::new() });
        } else if line.ends_with(" here") {
            all.last_mut().unwrap().lines.push(number);
        }
    }
    all
}

/// tests/programs.rs runs the right halves.
fn diagnose_pairs(path: &str, flags: &[&str]) -> Vec<String> {
    let (mut launch, mut failures) = (checked(path, flags), Vec::new());
    let halves = wrong_halves(path);
    assert!(halves.len() >= 5 && halves.iter().all(|it| !it.lines.is_empty()), "{path}");
    for Wrong { name, kind, words, lines } in halves {
        launch.applications[0].arguments = vec![name.clone()];
        // Races are found whichever access comes first.
        for seed in [Some(1), Some(2), Some(3), None] {
            launch.seed = seed;
            let outcome = launch.run().unwrap().outcome;
            let printed = printed(path, &outcome);
            let places = lines.iter().map(|line| format!("{}:{line}:", file_name(path)));
            let lacking = Vec::from_iter(
                words.iter().cloned().chain(places).filter(|it| !printed.contains(it)),
            );
            if !lacking.is_empty() || !outcome.reports.iter().map(|it| &it.kind).eq([&kind]) {
                failures.push(format!(
                    "{name}, seed {seed:?}: one {kind} with {lacking:?}, not\n{printed}"
                ));
                break;
            }
        }
    }
    failures
}

#[test]
fn the_wrong_half_of_each_pair_gets_one_report() {
    let failures =
        Vec::from_iter(sources(PAIRS).flat_map(|path| diagnose_pairs(&path, &[SANITIZE])));
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn objects_are_watched_without_optimization_too() {
    let (path, flags) = (format!("{PAIRS}/objects.c"), [SANITIZE, "-O0", "-g"]);
    let failures = diagnose_pairs(&path, &flags);
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    let right = checked(&path, &flags).run().unwrap();
    assert!(right.outcome.exit_code == 0, "{}", transcript(&right));
}

#[test]
fn crashes_are_still_named() {
    for name in ["root_only_buffer.c", "runaway_recursion.c"] {
        let path = format!("{BUGS}/{name}");
        assert_names_the_fault(
            &path,
            &printed(&path, &checked(&path, &[SANITIZE]).run().unwrap().outcome),
        );
    }
    // The frame overflows where it is made, before its first use.
    let path = format!("{BUGS}/huge_local_array.c");
    let said = printed(&path, &checked(&path, &[SANITIZE]).run().unwrap().outcome);
    assert!(said.starts_with("error[stack-overflow]") && said.contains("array.c:9:"), "{said}");
}

#[test]
fn without_the_sanitizer_what_mpi_sees_is_still_checked() {
    let kinds = |name: &str| {
        let outcome = checked(&format!("{BUGS}/memory/{name}"), &[]).run().unwrap().outcome;
        Vec::from_iter(outcome.reports.into_iter().map(|report| report.kind))
    };
    assert_eq!(kinds("racing_puts.c"), ["window-race"]);
    assert_eq!(kinds("gather_total_count.c"), ["count-mismatch"]);
}

#[test]
fn the_command_compiles_with_the_checks_or_says_how_to() {
    let (path, folder) = (format!("{BUGS}/memory/heap_overrun.c"), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("plain.wasm"), component(&path, &[])).unwrap();
    fs::write(folder.path().join("sanitized.wasm"), component(&path, &[SANITIZE])).unwrap();
    let run =
        |words: &[&str]| ran(wasmpi().args(["run", "-n", "2"]).args(words).current_dir(&folder));
    let source = repository(&path).display().to_string();
    for words in [&["--check", &source][..], &["--check", "sanitized.wasm"], &["sanitized.wasm"]] {
        let ran = run(words);
        assert!(ran.code == 1 && ran.stderr.starts_with("error[overrun]"), "{ran:?}");
    }
    let note = "wasmpi: note: to check its memory too, build plain.wasm with -fsanitize=address\n";
    assert!(run(&["--check", "plain.wasm"]).stderr.starts_with(note));
}

#[test]
fn undefined_behaviour_is_named_with_its_line() {
    let path = format!("{BUGS}/undefined/signed_overflow.c");
    let launch = Launch::new(&program(&path, &["-fsanitize=address,undefined"]), ranks(&path));
    let outcome = launch.run().unwrap().outcome;
    assert_names_the_fault(&path, &printed(&path, &outcome));
    assert_eq!((outcome.exit_code, outcome.reports.len()), (1, 1));
}

#[test]
fn what_is_not_asked_to_trap_is_still_named() {
    let path = format!("{BUGS}/undefined/signed_overflow.c");
    let program = program(&path, &["-fsanitize=undefined", "-fsanitize-trap=null"]);
    let outcome = Launch::new(&program, ranks(&path)).run().unwrap().outcome;
    assert_names_the_fault(&path, &printed(&path, &outcome));
}

//! What the tests share: the repository's files, the compiler and the `wasmpi` command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use wasmpi_runtime::{Finished, Program};

/// The flag that `--check` compiles sources with.
pub const SANITIZE: &str = "-fsanitize=address";

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tests/ has a parent").join(path)
}

/// The `wasmpi` command that was built beside the tests, or the one that `WASMPI` names.
pub fn wasmpi_path() -> PathBuf {
    let beside = || {
        let test = std::env::current_exe().expect("a test knows its own path");
        test.ancestors().nth(2).expect("a test lies in deps/").join("wasmpi")
    };
    let path = std::env::var_os("WASMPI").map_or_else(beside, PathBuf::from);
    assert!(path.is_file(), "{} is missing; run `./dev build`", path.display());
    path
}

/// `wasmpi`, to be given arguments.
pub fn wasmpi() -> Command {
    Command::new(wasmpi_path())
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command to its end, with no input unless it was given some.
pub fn ran(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let code = output.status.code().unwrap_or(-1);
    Ran { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Compiles a source file of the repository at `-O2`, then those of its `flags:` line, then `flags`.
/// The result is cached.
pub fn component(path: &str, flags: &[&str]) -> Vec<u8> {
    let own = find_header(path, "flags").unwrap_or_default();
    let flags =
        Vec::from_iter(own.split_whitespace().chain(flags.iter().copied()).map(String::from));
    wasmpi_toolchain::build_program(&[repository(path)], &flags)
        .unwrap_or_else(|error| panic!("cannot compile {path}: {error:#}"))
}

/// As [`component`], ready to launch.
pub fn program(path: &str, flags: &[&str]) -> Program {
    Program::load(path, component(path, flags)).unwrap_or_else(|error| panic!("{error:#}"))
}

/// The value of a `// name: value` line at the top of a test program.
pub fn header(path: &str, name: &str) -> String {
    find_header(path, name).unwrap_or_else(|| panic!("{path} has no `{name}:` line"))
}

fn find_header(path: &str, name: &str) -> Option<String> {
    let source =
        text(&fs::read(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}")));
    let value = source.lines().take(3).find_map(|line| line.split_once(&format!(" {name}: ")));
    Some(value?.1.trim().to_owned())
}

/// The rank count that a test program asks for.
pub fn ranks(path: &str) -> u32 {
    header(path, "ranks").parse().unwrap_or_else(|error| panic!("{path}: ranks: {error}"))
}

/// The paths of the entries of a folder of the repository, sorted.
pub fn entries(folder: &str) -> Vec<String> {
    let entries =
        fs::read_dir(repository(folder)).unwrap_or_else(|error| panic!("{folder}: {error}"));
    let mut paths: Vec<_> = entries
        .flatten()
        .map(|entry| format!("{folder}/{}", entry.file_name().display()))
        .collect();
    paths.sort();
    paths
}

/// The programs that check themselves and print `ok`: all of tests/programs but the wrong ones.
pub fn conformance_programs() -> Vec<String> {
    let is_area = |path: &String| repository(path).is_dir() && !path.ends_with("/bugs");
    let areas = entries("tests/programs").into_iter().filter(is_area);
    areas
        .flat_map(|area| entries(&area))
        .filter(|path| wasmpi_toolchain::is_source(Path::new(path)))
        .collect()
}

/// All that a job said, for the message of a failed assertion.
pub fn transcript(finished: &Finished) -> String {
    let source = |path: &str| fs::read(path).ok().map(|bytes| text(&bytes));
    let reports =
        finished.outcome.reports.iter().map(|report| report.render(&source, false) + "\n");
    let (stdout, stderr) = (text(&finished.stdout), text(&finished.stderr));
    format!(
        "{stdout}{stderr}{}exit code {}",
        reports.collect::<String>(),
        finished.outcome.exit_code
    )
}

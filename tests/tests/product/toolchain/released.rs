//! Every command and flag that a release has had. Lines may be added here, but none taken away.

use super::Workspace;

/// The options that `run` and `explore` share.
const JOB: &str = "--ranks 2 --check --timeout 1h --memory 64M --dir . --no-dir -x A=b -x PATH \
                   --no-attribute-cache";

const OF_OTHER_LAUNCHERS: &str = "-genv A b -env B c --oversubscribe --allow-run-as-root \
    --use-hwthread-cpus --report-bindings --bind-to core --map-by core --rank-by core -ppn 2 \
    --mca btl self";

#[test]
fn the_options_of_a_job_still_work() {
    let work = Workspace::new();
    work.write_program("main.c", "", r#"puts("hello");"#);
    let own = "--threads 1 --tag-output --seed 1 --stats --report report.json --trace trace.json";
    for options in [
        format!("{JOB} {own}"),
        format!("-np 2 -prepend-rank {OF_OTHER_LAUNCHERS}"),
        "--np 2 --tag-output".to_owned(),
        "--tag-output -n 1 main.c : -n 1".to_owned(),
    ] {
        let output = work.wasmpi(&format!("run {options} main.c")).stdout;
        let mut lines: Vec<_> = output.lines().collect();
        lines.sort_unstable();
        assert_eq!(lines, ["[0] hello", "[1] hello"], "{options}");
    }
    let explored = work.wasmpi(&format!("explore --runs 2 {JOB} {OF_OTHER_LAUNCHERS} main.c"));
    assert_eq!(explored.stdout, "no failure in 2 runs\n");
}

#[test]
fn the_commands_and_their_other_options_are_still_known() {
    let work = Workspace::new();
    let answers = |line: &str| assert_ne!(work.wasmpi(line).stdout, "", "{line}");
    let commands = "run explore cc c++ fortran cargo shims ar ranlib playground doctor completions";
    for command in commands.split(' ') {
        answers(&format!("help {command}"));
    }
    // An unknown option is refused before `--help` is reached.
    for line in ["run --cluster", "playground --port 0", "playground --export site"] {
        answers(&format!("{line} --help"));
    }
    for question in ["-show", "--showme", "-compile-info", "-link-info"] {
        answers(&format!("cc {question}"));
    }
    for part in ["compile", "link", "incdirs", "libdirs", "libs", "command", "version"] {
        answers(&format!("cc --showme:{part}"));
    }
    answers("--version");
    answers("run --version");
}

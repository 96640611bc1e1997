//! `--trusted`, executables, and the build systems under trusted shims.

use std::fs;

use wasmpi_runtime::{Launch, Program};
use wasmpi_tests::{Ran, ran, repository, text};

use super::{Workspace, assert_fails_saying, succeeded};

/// Prints its arguments and a few variables.
const SHOW: &str = r#"for (int i = 1; i < argc; i++) printf("[%s]", argv[i]);
    const char *names[] = {"PMI_RANK", "PMI_SIZE", "COLOUR"};
    for (int i = 0; i < 3; i++) printf(" %s", getenv(names[i]) ?: "-");
    puts("");"#;

fn with_shims(work: Workspace) -> Workspace {
    work.wasmpi("shims --trusted bin");
    work
}

/// libtool and Meson's probes cannot work in a folder whose name has a space.
fn checkout(name: &str) -> Workspace {
    let work = Workspace(tempfile::tempdir().unwrap());
    let project = repository(&format!("tests/projects/{name}/."));
    succeeded(ran(work.command("cp").arg("-R").arg(project).arg(".")));
    with_shims(work)
}

fn try_shell(work: &Workspace, script: &str) -> Ran {
    ran(work.command("sh").args(["-ec", &format!("PATH=\"$PWD/bin:$PATH\"\n{script}")]))
}

#[track_caller]
fn shell(work: &Workspace, script: &str) -> String {
    succeeded(try_shell(work, script)).stdout
}

#[test]
fn only_a_trusted_job_has_the_environment_and_the_files() {
    let (work, elsewhere) = (with_shims(Workspace::new()), Workspace::new());
    work.write_program("show.c", "#include <stdlib.h>", SHOW);
    for target in ["-m64", "-m32"] {
        work.wasmpi(&format!("cc {target} show.c -o show"));
        let output = shell(&work, "COLOUR=red PMI_RANK=9 mpiexec -genvall -n 2 show | sort");
        assert_eq!(output, " 0 2 red\n 1 2 red\n");
    }
    assert_eq!(shell(&work, "COLOUR=red mpiexec -genv COLOUR blue show"), " 0 1 blue\n");
    let plain =
        ran(work.command(wasmpi_tests::wasmpi_path()).args(["run", "show"]).env("COLOUR", "red"));
    assert_eq!(plain.stdout, " - - -\n");

    let body = r#"FILE *file = fopen(argv[1], "w"); struct stat made;
        if (!file || stat(argv[1], &made)) return puts("refused"), MPI_Finalize();
        printf("%d %d\n", getuid(), made.st_uid);"#;
    work.write_program("make.c", "#include <sys/stat.h>\n#include <unistd.h>", body);
    work.wasmpi("cc make.c -o bin/make-file");
    std::os::unix::fs::symlink(elsewhere.path(""), work.path("out")).unwrap();
    let ids = shell(&work, "echo $(id -u) $(id -u)");
    assert_eq!(shell(&work, "mpiexec make-file out/linked"), ids);
    assert_eq!(shell(&work, "mpiexec -wdir out bin/make-file within"), ids);
    assert!(elsewhere.path("linked").exists() && elsewhere.path("within").exists());
    assert_eq!(work.wasmpi("run bin/make-file out/linked").stdout, "refused\n");
    for options in ["-wdir out", "-genvall", "--trusted --no-dir"] {
        assert_fails_saying(&work.try_wasmpi(&format!("run {options} show")), &["--trusted"]);
    }
}

/// Libraries name their temporary files by it, and read their memory's size under it.
#[test]
fn trusted_ranks_have_process_ids_of_their_own() {
    let work = Workspace::new();
    let body = r#"char path[64]; sprintf(path, "/proc/%d/statm", getpid());
        if (fopen(path, "r") && !access("/dev/shm", W_OK)) printf("%d\n", getpid());"#;
    work.write_program("main.c", "#include <unistd.h>", body);
    let output = [(); 2].map(|()| work.wasmpi("run --trusted -n 3 main.c").stdout).concat();
    assert_eq!(std::collections::BTreeSet::from_iter(output.lines()).len(), 6, "{output}");
}

#[test]
fn an_executable_runs_by_itself_under_mpiexec_and_in_the_sandbox() {
    let work = with_shims(Workspace::new());
    work.write_program("show.c", "#include <stdlib.h>", SHOW);
    shell(&work, "mpicc show.c -o show && mpicc show.c -o show.wasm");
    assert!(fs::read(work.path("show.wasm")).unwrap().starts_with(b"\0asm"));
    let alone = shell(&work, "COLOUR=red ./show -n 2 : a.c -- '' 'b c' --help");
    assert_eq!(alone, "[-n][2][:][a.c][--][][b c][--help] - - red\n");
    assert_eq!(shell(&work, "mpiexec -n 2 ./show | sort"), " 0 2 -\n 1 2 -\n");
    assert_eq!(work.wasmpi("run show").stdout, " - - -\n");

    let size = || fs::metadata(work.path("show")).unwrap().len();
    let before = size();
    assert_eq!(shell(&work, "strip -osmall show && ./small"), " - - -\n");
    assert!(size() == before && fs::metadata(work.path("small")).unwrap().len() < before);
    assert_eq!(shell(&work, "strip show && ./show && nm show | grep -c PMPI_Init$"), " - - -\n1\n");
    assert!(size() < before);
    shell(
        &work,
        "mpicc -c show.c && strip show.o && nm show.o | grep 'U MPI_Init' && mpicc show.o",
    );
}

#[test]
fn shims_do_not_replace_the_tools_that_they_call() {
    let work = Workspace::new();
    for tool in ["cmake", "llvm-nm"] {
        let (shims, path) = (format!("shims --trusted has-{tool}"), format!("has-{tool}/{tool}"));
        work.write(&path, "real");
        assert_fails_saying(&work.try_wasmpi(&shims), &[&format!("{tool} is no shim")]);
        assert_eq!(fs::read(work.path(&path)).unwrap(), b"real");
    }
}

#[test]
fn a_serial_executable_fails_by_its_code_alone() {
    let work = with_shims(Workspace::new());
    work.write("tool.c", "int main(void) { return 2; }");
    shell(&work, "mpicc tool.c");
    let alone = try_shell(&work, "./a.out");
    assert_eq!((alone.code, alone.stderr.as_str()), (2, ""));
    assert_fails_saying(&try_shell(&work, "mpiexec -n 2 a.out"), &["before MPI_Init"]);
}

#[test]
fn a_trusted_job_takes_options_from_the_environment() {
    let work = with_shims(Workspace::new());
    let unreceived = "MPI_Request lost; MPI_Irecv(&argc, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &lost);";
    work.write_program("leak.c", "", unreceived);
    shell(&work, "mpicc leak.c");
    for command in ["./a.out", "mpiexec --check a.out"] {
        let script = format!("rm -f report; WASMPI_OPTIONS='--check --report report' {command}");
        let said = try_shell(&work, &script).stderr;
        assert!(said.contains("leak.c:4") && !said.contains("wasmpi: note"), "{said}");
        assert!(work.path("report").exists());
    }
    let mut plain = work.command(wasmpi_tests::wasmpi_path());
    let plain = ran(plain.args(["run", "a.out"]).env("WASMPI_OPTIONS", "--unknown"));
    assert!(!plain.stderr.contains("--unknown"), "{plain:#?}");
}

#[test]
fn a_stored_executable_still_runs_and_a_later_one_is_refused() {
    let read = |name| fs::read(repository("tests/fixtures").join(name)).unwrap();
    let bytes = ["executable-v1.sh", "component-v1.wasm"].map(read).concat();
    let work = Workspace::new();
    let finished = Launch::new(&Program::load("stored", bytes.clone()).unwrap(), 3).run().unwrap();
    assert_eq!(text(&finished.stdout), "sum 3 got 2 cancelled 1 counter 3 deletes 2 clock 1\n");

    // The wasmpi that linked it has gone.
    fs::create_dir(work.path("bin")).unwrap();
    std::os::unix::fs::symlink(wasmpi_tests::wasmpi_path(), work.path("bin/wasmpi")).unwrap();
    fs::write(work.path("stored"), &bytes).unwrap();
    let alone = try_shell(&work, "sh stored");
    assert_fails_saying(&alone, &["root is 2, but the valid ranks are 0 to 0"]);

    let start = b"#!/bin/sh\n# wasmpi executable ";
    fs::write(work.path("later"), [start, &b"2"[..], &bytes[start.len() + 1..]].concat()).unwrap();
    assert_fails_saying(&work.try_wasmpi("run later"), &["from a later wasmpi"]);
    fs::write(work.path("short"), &bytes[..start.len() + 9]).unwrap();
    assert_fails_saying(&work.try_wasmpi("run short"), &["cut short"]);
}

#[test]
fn cmake_needs_no_options() {
    let script = r#"cmake -G Ninja -B build -DCMAKE_INSTALL_PREFIX="$PWD/prefix"
        cmake --build build
        ctest --test-dir build --output-on-failure
        cmake --install build --strip
        rm -r build
        mpicc check.c -Lprefix/lib -Lprefix/lib64 -ltally
        export SOURCES=.
        prefix/bin/check
        mpiexec -n 2 a.out 2"#;
    let output = shell(&checkout("tally"), script);
    assert!(output.contains("100% tests passed, 0 tests failed out of 2"), "{output}");
}

#[test]
fn meson_needs_no_options_and_links_again_when_a_library_changes() {
    let work = checkout("tally");
    shell(&work, "meson setup build && meson test -C build --print-errorlogs");
    work.write("step.c", "int step(void) { return 2; }");
    let changed = try_shell(&work, "meson test -C build alone");
    assert!(changed.code > 0 && changed.stdout.contains("exit status 1"), "{changed:#?}");
}

#[test]
fn meson_passes_over_an_installed_mpi() {
    let work = with_shims(Workspace(tempfile::tempdir().unwrap()));
    work.write("wrapper", "#!/bin/sh\ncase $1 in *version) echo Open MPI 99.0.0;; esac\n");
    work.write(
        "meson.build",
        "project('probe', 'c', 'cpp')
        foreach language : ['c', 'cpp']
            assert(dependency('mpi', language: language).version() != '99.0.0')
        endforeach",
    );
    shell(
        &work,
        r#"mkdir installed && chmod +x wrapper
        for name in mpicc mpicxx mpic++ mpiCC; do cp wrapper installed/$name; done
        PATH="$PWD/bin:$PWD/installed:$PATH" meson setup build"#,
    );
}

#[test]
fn autoconf_and_libtool_need_no_options() {
    let work = checkout("tally");
    shell(
        &work,
        r#"autoreconf -i && ./configure --prefix="$PWD/prefix" && make check install-strip"#,
    );
    shell(
        &work,
        "test -f prefix/lib/libtally.so.1 && mpicc check.c -Lprefix/lib -ltally && SOURCES=. ./a.out",
    );
}

#[test]
fn cmake_learns_the_names_of_fortran_procedures() {
    let output = shell(&checkout("mixed"), "cmake -B build && cmake --build build && build/main");
    assert!(output.ends_with("\nhello 42\n"), "{output}");
}

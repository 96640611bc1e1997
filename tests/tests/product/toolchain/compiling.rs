use std::fs;

use wasmparser::{Parser, Validator};
use wasmpi_tests::{ran, repository, text, wasmpi_path};

use super::{Workspace, assert_fails_saying, succeeded};

#[test]
fn objects_archives_and_headers_link_from_anywhere() {
    let (work, elsewhere) = (Workspace::new(), Workspace::new());
    elsewhere
        .write("include/part.h", "int part(void);")
        .write("part.c", "int part(void) { return PART; }");
    elsewhere.wasmpi("cc -c -DPART=42 part.c");
    elsewhere.wasmpi("ar rcs libpart.a part.o");
    std::os::unix::fs::symlink(elsewhere.path(""), work.path("link")).unwrap();
    work.write_program("src/main.c", "#include <part.h>", r#"printf("%d\n", part());"#);

    let compiled = work.wasmpi("cc src/main.c -I link/include -Llink -lpart -lm");
    assert_eq!(compiled.stderr, "");
    let component = fs::read(work.path("a.out")).unwrap();
    assert!(Parser::is_component(&component));
    Validator::new().validate_all(&component).unwrap();
    assert_eq!(work.wasmpi("run -n 1 a.out").stdout, "42\n");
}

#[test]
fn simd_and_line_tables_are_on_by_default() {
    let work = Workspace::new();
    work.write("twice.c", "void twice(float *x, int n) { while (n--) *x++ *= 2; }");
    let assembly = work.wasmpi("cc -O2 -S twice.c -o -").stdout;
    assert!(assembly.contains("f32x4.") && assembly.contains(".loc\t"), "{assembly}");
}

#[test]
fn a_wrong_command_or_program_is_named_and_leaves_no_output() {
    let work = Workspace::new();
    work.write_program("wrong.c", "", "int x = ;").write_program(
        "lacking.c",
        "void absent(void);",
        "absent();",
    );
    work.write("empty.c", "").write("text.o", "text");
    for (args, words) in [
        ("wrong.c", "wrong.c:4:9: error: expected expression"),
        ("lacking.c", "undefined symbol: absent"),
        ("empty.c", "undefined symbol: main"),
        ("missing.c", "no such file or directory: 'missing.c'"),
        ("text.o", "text.o"),
        ("empty.c -lmissing", "-lmissing"),
        ("empty.c -shared -lmissing", "-lmissing"),
        ("-O2", "no input files"),
    ] {
        assert_fails_saying(&work.try_wasmpi(&format!("cc {args}")), &[words]);
        assert!(!work.path("a.out").exists());
    }
}

#[test]
fn old_c_runs_where_its_types_differ_harmlessly_and_traps_elsewhere() {
    let work = Workspace::new();
    work.write(
        "parts.c",
        "void note(int n) {} long long wide(void) { return 7; } double real(void) { return 1; }",
    );
    let calls = r#"note(1, 2); real(); printf("%d\n", wide()); note(real(), 0);"#;
    for main in ["void main()", "void main(int argc, char **argv)", "main(argc, argv) char **argv;"]
    {
        work.write("main.c", &format!("#include <stdio.h>\n{main} {{ {calls} }}"));
        for target in ["-m64", "-m32"] {
            let said = work.wasmpi(&format!("cc -w {target} main.c parts.c")).stderr;
            assert!(said.contains("signature mismatch: note"), "{said}");
            let ended = work.try_wasmpi("run -n 1 a.out");
            assert_eq!(ended.stdout, "7\n", "{ended:#?}");
            assert_fails_saying(&ended, &["signature_mismatch:real", "main.c:2"]);
        }
    }
}

#[test]
fn a_length_of_another_width_for_a_fortran_procedure_links_without_a_word() {
    let work = Workspace::new();
    work.write("part.c", "int measure_(char *text, int length) { return length; }");
    work.write_program(
        "main.c",
        "int measure_(char *, long);",
        r#"printf("%d\n", measure_("abc", 3));"#,
    );
    assert_eq!(work.wasmpi("cc main.c part.c").stderr, "");
    assert_eq!(work.wasmpi("run -n 1 a.out").stdout, "3\n");
}

#[test]
fn under_m32_openmp_runs_serially_and_says_so_once() {
    let work = Workspace::new();
    let body = "#pragma omp parallel\nprintf(\"%d\\n\", omp_get_num_threads());";
    work.write_program("main.c", "#include <omp.h>", body).write("other.c", "int other;");
    let said = work.wasmpi("cc -m32 -fopenmp -Wall main.c other.c").stderr;
    assert_eq!(said, "wasmpi: note: with -m32, OpenMP runs serially, on one thread in each rank\n");
    assert_eq!(work.wasmpi("run -n 1 a.out").stdout, "1\n");
}

#[test]
fn under_m32_a_throw_ends_the_job_with_its_type_its_line_and_the_reason() {
    let work = Workspace::new();
    let body = r#"try { throw std::range_error("too far"); } catch (...) { puts("caught"); }"#;
    work.write_program("main.cpp", "#include <stdexcept>", body);
    work.wasmpi("c++ -m32 main.cpp");
    let ended = work.try_wasmpi("run -n 1 a.out");
    assert_fails_saying(&ended, &["std::range_error: too far", "main.cpp:4", "cannot be caught"]);
}

#[test]
fn a_source_is_compiled_again_only_when_what_it_includes_changes() {
    let work = Workspace::new();
    let top = "#warning compiling\n#if __has_include(\"value.h\")\n#include \"value.h\"\n#else\n#define VALUE 0\n#endif";
    work.write_program("main.c", top, r#"printf("%d", VALUE);"#);
    let run = || {
        let ran = work.wasmpi("run -n 1 main.c");
        (ran.stdout.trim().to_owned(), ran.stderr.contains("compiling"))
    };
    assert_eq!([run(), run()], [("0".into(), true), ("0".into(), false)]);
    for value in ["1", "2"] {
        work.write("value.h", &format!("#define VALUE {value}"));
        assert_eq!(run(), (value.into(), true));
    }
}

#[test]
fn the_command_that_show_prints_builds_the_program() {
    let work = Workspace::new();
    work.write_program("main.c", "", "puts(GREETING);");
    let show = ["cc", "-show", "-DGREETING=\"good day\"", "main.c"];
    let command = succeeded(ran(work.command(wasmpi_path()).args(show))).stdout;
    assert!(!work.path("a.out").exists());
    succeeded(ran(work.command("sh").args(["-c", &command])));
    assert_eq!(work.wasmpi("run -n 1 a.out").stdout, "good day\n");

    let find =
        r#"eval "ls $("$0" cc --showme:incdirs)/mpi.h $("$0" c++ --showme:libdirs)/libmpi.a""#;
    succeeded(ran(work.command("sh").args(["-c", find]).arg(wasmpi_path())));
    assert_fails_saying(&work.try_wasmpi("cc --showme:colour"), &["--showme:colour is unknown"]);
}

#[test]
fn run_takes_every_ending_of_cxx_and_names_that_look_like_options() {
    let work = Workspace::new();
    let names = ["@one.C", "two.CPP", "three.CC", "four.cc", "five.cxx", "six.c++"];
    for (index, name) in names.iter().enumerate() {
        work.write(
            name,
            &format!(
                "static struct S{index} {{ S{index}() {{ __builtin_printf(\"{index}\"); }} }} s;"
            ),
        );
    }
    work.write("one.C", "--unknown").write("main.c", "int main(void) {}");
    assert_eq!(work.wasmpi(&format!("run {} main.c", names.join(" "))).stdout, "012345");
}

#[test]
fn response_files_may_name_others_but_not_themselves() {
    let work = Workspace::new();
    work.write("outer", "\u{feff}-E\r\n@inner\r\n").write("inner", "'-DWORDS=two words' main.c");
    work.write("main.c", "WORDS").write("endless", "@endless");
    assert!(work.wasmpi("cc @outer").stdout.contains("two words"));
    assert_fails_saying(&work.try_wasmpi("cc @endless"), &["@endless names itself"]);
}

#[test]
fn a_component_has_no_path_of_the_machine_that_built_wasmpi() {
    let work = Workspace::new();
    work.write_program("main.cpp", "#include <vector>", "std::vector<int>(argc).at(0);");
    let sysroot = ran(work.command("rustc").arg("--print=sysroot")).stdout;
    let cache = wasmpi_cache::Cache::open().unwrap();
    let folders =
        [repository(""), sysroot.trim().into(), cache.root().into(), env!("CARGO_HOME").into()];
    for flags in ["-m64", "-m32", "-m64 --standalone", "-m32 --standalone"] {
        work.wasmpi(&format!("c++ {flags} main.cpp"));
        let component = text(&fs::read(work.path("a.out")).unwrap());
        for folder in &folders {
            assert!(!component.contains(folder.to_str().unwrap()), "{flags}: {}", folder.display());
        }
    }
}

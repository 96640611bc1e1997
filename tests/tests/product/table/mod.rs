//! The table of procedures against the standard, the test programs and what is generated from it.

mod abi;
mod faults;
mod layers;

use std::collections::BTreeSet;
use std::fs;

use wasmparser::{KnownCustom, Name, Parser, Payload};
use wasmpi_runtime::Launch;
use wasmpi_table::{Procedure, generate, procedures};
use wasmpi_tests::{component, conformance_programs, program, ran, ranks, repository, wasmpi};

/// The procedures that a run of the program enters.
fn entered(path: &str) -> Vec<String> {
    let (mut launch, folder) =
        (Launch::new(&program(path, &[]), ranks(path)), tempfile::tempdir().unwrap());
    launch.stats = true;
    launch.working_directory = Some(folder.path().to_owned());
    let stats = launch.run().unwrap().outcome.stats.expect("statistics were asked for");
    stats.calls.into_keys().collect()
}

/// The functions that the linker kept, which are those that the program can reach.
fn linked(path: &str) -> Vec<String> {
    let mut functions = Vec::new();
    for payload in Parser::new(0).parse_all(&component(path, &[])) {
        if let Payload::CustomSection(section) = payload.unwrap()
            && let KnownCustom::Name(subsections) = section.as_known()
        {
            for subsection in subsections {
                if let Name::Function(names) = subsection.unwrap() {
                    functions.extend(names.into_iter().map(|name| name.unwrap().name.to_owned()));
                }
            }
        }
    }
    functions
}

/// Procedures that return a value and those of the tool interface are not traced, so for them being
/// linked has to do.
#[test]
fn every_implemented_procedure_is_called_by_a_test_program() {
    let mut paths = conformance_programs();
    paths.retain(|path| path.ends_with(".c"));
    paths.push("tests/programs/bugs/abort.c".into());
    let entered: BTreeSet<_> = paths.iter().flat_map(|path| entered(path)).collect();
    let linked: BTreeSet<_> = paths.iter().flat_map(|path| linked(path)).collect();

    let untested = |row: &Procedure| {
        let seen = if row.returns.is_some() || row.tool { &linked } else { &entered };
        row.implementation.is_some() && !seen.contains(&row.name)
    };
    let untested: Vec<_> = procedures().into_iter().filter(untested).map(|row| row.name).collect();
    assert!(untested.is_empty(), "no program in tests/programs calls {}", untested.join(", "));
}

#[test]
fn the_support_page_is_current() {
    let page = fs::read_to_string(repository("docs/support.md")).unwrap();
    assert!(page == generate::support(), "run the command on the first line of docs/support.md");
}

#[test]
fn every_name_links_from_c89_and_from_cpp_without_a_warning() {
    let reference = |row: &Procedure| format!("(Any){0}, (Any)P{0},\n", row.name);
    let source = format!(
        "#include <mpi.h>\ntypedef void (*Any)(void);\nstatic Any all[] = {{\n{}0}};\n\
         int main(int argc, char **argv) {{ (void)argv; return all[argc] == 0; }}\n",
        procedures().iter().map(reference).collect::<String>()
    );
    let folder = tempfile::tempdir().unwrap();
    for (driver, file, standard) in [("cc", "all.c", "-std=c89"), ("c++", "all.cpp", "-std=c++98")]
    {
        fs::write(folder.path().join(file), &source).unwrap();
        let flags = [standard, "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wl,--fatal-warnings"];
        let built = ran(wasmpi().current_dir(&folder).args([driver, file]).args(flags));
        assert_eq!((built.code, built.stderr.as_str()), (0, ""), "{standard}");
    }
}

#[test]
fn hello_world_links_only_what_it_uses() {
    let size = component("examples/hello.c", &["-g0", "-Wl,--strip-debug"]).len();
    assert!(size < 300_000, "hello world takes {size} bytes");
    let functions = linked("examples/hello.c");
    assert!(functions.iter().any(|name| name == "PMPI_Init"));
    for chapter in ["one_sided", "collective::", "datatype", "partitioned"] {
        let from_chapter =
            functions.iter().find(|name| name.contains(&format!("wasmpi_mpi::{chapter}")));
        assert_eq!(from_chapter, None);
    }
}

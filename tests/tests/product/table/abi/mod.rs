//! `mpi.h` against the names, types and values of the MPI 5.0 standard ABI.

use std::collections::BTreeSet;
use std::fs;

use wasmpi_table::procedures;
use wasmpi_tests::{ran, wasmpi};

#[test]
fn the_functions_are_the_standards_and_only_the_one_for_sockets_is_missing() {
    let standard: Vec<_> = procedures().into_iter().filter(|row| !row.extension).collect();
    let names: BTreeSet<_> = standard.iter().map(|row| row.name.as_str()).collect();
    assert_eq!(names, include_str!("functions.txt").lines().collect());
    assert_eq!(standard.len(), names.len());

    let unsupported = standard.iter().filter(|row| row.implementation.is_none());
    assert_eq!(Vec::from_iter(unsupported.map(|row| row.name.as_str())), ["MPI_Comm_join"]);
}

#[test]
fn a_program_sees_the_standards_type_and_value_of_every_constant() {
    let (mut source, mut expected) = (String::new(), String::new());
    for row in include_str!("constants.tsv").lines().skip(1) {
        let [name, kind, value] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
        source += &format!("SHOW({name}, {kind})\n");
        expected += &format!("{name} {value} 1\n");
    }
    let source = format!(
        "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n\
         #define SHOW(name, kind) printf(#name \" %ld %d\\n\", (long)name, _Generic(name, kind: 1, default: 0));\n\
         _Static_assert(sizeof(MPI_Status) == 32 && offsetof(MPI_Status, MPI_SOURCE) == 0 && \
         offsetof(MPI_Status, MPI_TAG) == 4 && offsetof(MPI_Status, MPI_ERROR) == 8, \"status\");\n\
         _Static_assert(sizeof(MPI_Aint) == sizeof(void *) && sizeof(MPI_Offset) == 8 && \
         sizeof(MPI_Count) == 8, \"integers\");\nint main(void) {{\n{source}}}\n"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("constants.c"), source).unwrap();
    for target in ["-m64", "-m32"] {
        let built = ran(wasmpi().current_dir(&folder).args(["cc", target, "constants.c"]));
        assert_eq!(built.code, 0, "{}", built.stderr);
        let found = ran(wasmpi().current_dir(&folder).args(["run", "-n", "1", "a.out"]));
        found
            .stdout
            .lines()
            .zip(expected.lines())
            .for_each(|it| assert_eq!(it.0, it.1, "{target}"));
        assert_eq!(found.stdout, expected, "{}", found.stderr);
    }
}

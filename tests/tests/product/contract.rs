//! The WIT only grows: every function of the first release keeps its name and its types. The hosts'
//! table of imports agrees with it.

use std::collections::BTreeSet;

use wasmpi_engine::{Host, Place, Rank};
use wasmpi_imports::{Import, Returns};
use wasmpi_runtime::{Launch, Program};
use wasmpi_tests::{repository, text};
use wit_parser::abi::{AbiVariant, WasmType};
use wit_parser::{Handle, Resolve, Type, TypeDefKind};

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

/// A type as the component model compares it: by its structure, whatever it is called.
fn spelled(resolve: &Resolve, value: &Type) -> String {
    let Type::Id(id) = value else { return format!("{value:?}").to_lowercase() };
    let inner = |value: &Type| spelled(resolve, value);
    let maybe = |value: &Option<Type>| value.as_ref().map_or("_".into(), inner);
    let definition = &resolve.types[*id];
    let parts = match &definition.kind {
        TypeDefKind::Type(alias) => return inner(alias),
        TypeDefKind::Resource => definition.name.clone().unwrap(),
        TypeDefKind::Handle(Handle::Own(id) | Handle::Borrow(id)) => inner(&Type::Id(*id)),
        TypeDefKind::List(item) | TypeDefKind::Option(item) => inner(item),
        TypeDefKind::Result(result) => list([&result.ok, &result.err].into_iter().map(maybe)),
        TypeDefKind::Enum(all) => list(all.cases.iter().map(|case| case.name.clone())),
        TypeDefKind::Record(all) => {
            list(all.fields.iter().map(|field| format!("{}: {}", field.name, inner(&field.ty))))
        }
        TypeDefKind::Variant(all) => {
            list(all.cases.iter().map(|case| format!("{}: {}", case.name, maybe(&case.ty))))
        }
        other => panic!("cannot spell a {}", other.as_str()),
    };
    format!("{}<{parts}>", definition.kind.as_str())
}

fn signatures(folder: &str) -> BTreeSet<String> {
    let mut resolve = Resolve::new();
    resolve.push_dir(repository(folder)).unwrap();
    let mut lines = BTreeSet::new();
    for (_, interface) in &resolve.interfaces {
        for (name, function) in &interface.functions {
            let parameters = function.params.iter();
            let parameters =
                list(parameters.map(|it| format!("{}: {}", it.name, spelled(&resolve, &it.ty))));
            let result = function.result.map_or("_".into(), |it| spelled(&resolve, &it));
            let interface = interface.name.as_ref().unwrap();
            lines.insert(format!("{interface}.{name}({parameters}) -> {result}"));
        }
    }
    lines
}

#[test]
fn every_function_of_the_first_release_is_unchanged() {
    assert_has_all_of("wit", "tests/fixtures/wit-v1.txt");
    assert_has_all_of("wit/linux", "tests/fixtures/wit-linux-v1.txt");
    assert_has_all_of("wit/limits", "tests/fixtures/wit-limits-v1.txt");
    assert_has_all_of("wit/check", "tests/fixtures/wit-check-v1.txt");
    assert_has_all_of("wit/runtime", "tests/fixtures/wit-runtime-v1.txt");
    assert_has_all_of("wit/runtime", "tests/fixtures/wit-runtime-v1.1.txt");
}

fn assert_has_all_of(folder: &str, fixture: &str) {
    let released = std::fs::read_to_string(repository(fixture)).unwrap();
    let present = signatures(folder);
    let lost = Vec::from_iter(released.lines().filter(|line| !present.contains(*line)));
    let present = Vec::from_iter(present).join("\n");
    assert!(!released.is_empty() && lost.is_empty(), "lost: {lost:#?}\nThe WIT has:\n{present}");
}

/// The table is only read here, and serves no call.
enum NoHost {}

impl Host for NoHost {
    fn memory_size(&self, _: Rank) -> u64 {
        match *self {}
    }

    fn read(&self, _: Place, _: &mut [u8]) {}

    fn write(&self, _: Place, _: &[u8]) {}

    fn copy(&self, _: Place, _: Place, _: u32) {}

    fn clock(&self) -> u64 {
        match *self {}
    }
}

#[test]
fn the_table_has_every_function_of_its_interfaces_with_the_same_core_signature() {
    let table = BTreeSet::from_iter(Import::<NoHost>::all().map(|import| {
        let signature = import.signature;
        let parameters = Vec::from_iter((0..signature.words).map(|word| signature.is_wide(word)));
        let result = [Returns::I32, Returns::I64].iter().position(|it| *it == signature.returns);
        (import.interface.to_owned(), import.name(), parameters, result.map(|index| index == 1))
    }));

    let mut resolve = Resolve::new();
    resolve.push_dir(repository("wit")).unwrap();
    for package in wasmpi_tests::entries("wit").iter().map(|path| repository(path)) {
        if package.is_dir() {
            resolve.push_dir(package).unwrap();
        }
    }
    let is_wide = |word: &WasmType| matches!(word, WasmType::I64 | WasmType::PointerOrI64);
    let mut wit = BTreeSet::new();
    for (id, interface) in &resolve.interfaces {
        for (name, function) in &interface.functions {
            let core = resolve.wasm_signature(AbiVariant::GuestImport, function);
            let parameters = Vec::from_iter(core.params.iter().map(is_wide));
            let result = core.results.first().map(is_wide);
            wit.insert((resolve.id_of(id).unwrap(), name.clone(), parameters, result));
        }
    }
    wit.retain(|function| table.iter().any(|row| row.0 == function.0));
    assert_eq!(table, wit);
}

#[test]
fn a_program_inside_another_component_reaches_the_engine() {
    let job = r#"(import "wasmpi:mpi/job@1.0.0"
        (instance $job (export "set-exit-code" (func (param "code" s32)))))"#;
    let component = format!(
        r#"(component {job}
            (component $inner {job}
                (core func $set (canon lower (func $job "set-exit-code")))
                (core module $main
                    (import "job" "set" (func $set (param i32)))
                    (memory 1)
                    (func (export "run") (result i32) (call $set (i32.const 42)) (i32.const 1)))
                (core instance $main
                    (instantiate $main (with "job" (instance (export "set" (func $set))))))
                (func (export "run") (result (result)) (canon lift (core func $main "run"))))
            (instance $run (instantiate $inner (with "wasmpi:mpi/job@1.0.0" (instance $job))))
            (export "wasi:cli/run@0.2.0" (instance $run)))"#
    );
    let program = Program::load("nested", wat::parse_str(component).unwrap()).unwrap();
    let finished = Launch::new(&program, 1).run().unwrap();
    assert_eq!(finished.outcome.exit_code, 42, "{}", text(&finished.stderr));
}

/// A component whose program calls `set-exit-code` of this version with 42, which `wiring` leads
/// to the core function `$set`.
fn exiting(version: &str, wiring: &str) -> anyhow::Result<i32> {
    let component = format!(
        r#"(component
            (import "wasmpi:mpi/job@{version}"
                (instance $job (export "set-exit-code" (func (param "code" s32)))))
            (core func $host (canon lower (func $job "set-exit-code")))
            (core instance $host (export "set-exit-code" (func $host)))
            {wiring}
            (core module $main
                (import "wasmpi:mpi/job@{version}" "set-exit-code" (func $set (param i32)))
                (memory 1)
                (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) unreachable)
                (func (export "wasi:cli/run@0.2.0#run") (result i32)
                    (call $set (i32.const 42)) (i32.const 1)))
            (core instance $main (instantiate $main
                (with "wasmpi:mpi/job@{version}" (instance (export "set-exit-code" (func $set))))))
            (func $run (result (result)) (canon lift (core func $main "wasi:cli/run@0.2.0#run")))
            (instance $run (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $run)))"#
    );
    let program = Program::load("wired", wat::parse_str(component)?)?;
    Ok(Launch::new(&program, 1).run()?.outcome.exit_code)
}

#[test]
fn a_component_is_left_out_only_if_it_adds_nothing() {
    let direct = r#"(alias core export $host "set-exit-code" (core func $set))"#;
    assert_eq!(exiting("1.0.0", direct).unwrap(), 42);
    let adding_one = r#"
        (core module $adapter
            (import "wasmpi:mpi/job@1.0.0" "set-exit-code" (func $set (param i32)))
            (func (export "set") (param i32) (call $set (i32.add (local.get 0) (i32.const 1)))))
        (core instance $adapter (instantiate $adapter (with "wasmpi:mpi/job@1.0.0" (instance $host))))
        (alias core export $adapter "set" (core func $set))"#;
    assert_eq!(exiting("1.0.0", adding_one).unwrap(), 43);
    let refusal = exiting("2.0.0", direct).unwrap_err().to_string();
    assert!(refusal.contains("wasmpi:mpi/job@2.0.0"), "{refusal}");
}

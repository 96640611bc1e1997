//! Calls every function of the host's interfaces directly, as a component without libmpi could.

use std::collections::BTreeSet;

use wasmpi_table::Target;
use wasmpi_tests::{repository, text, transcript};
use wit_parser::abi::{AbiVariant, WasmType};
use wit_parser::{Function, Resolve, Type, TypeDefKind};

use super::{build, run, went_wrong};

const JOBS: u64 = 1500;

/// A letter for each word of a flattened value, by which imports.c picks plausible ones: `r`ank,
/// `c`ontext, `p`ointer, list `l`ength, `o`perator, data`t`ype, any other `n`umber, or a digit for
/// one of that many cases.
fn roles(resolve: &Resolve, name: &str, value: &Type) -> String {
    let definition = match value {
        Type::Bool => return "2".into(),
        Type::String => return "pl".into(),
        Type::Id(id) => &resolve.types[*id],
        _ => {
            return match name {
                "rank" | "source" | "target" => "r",
                "context" | "window" => "c",
                "address" | "origin" | "output" | "base" | "fetch" => "p",
                "operator" => "o",
                "datatype" => "t",
                _ => "n",
            }
            .into();
        }
    };
    let choice = |cases: Vec<Option<Type>>| {
        let payloads = cases.iter().flatten().map(|payload| roles(resolve, name, payload));
        format!("{}{}", cases.len().min(9), payloads.max_by_key(String::len).unwrap_or_default())
    };
    match &definition.kind {
        TypeDefKind::Type(alias) => roles(resolve, definition.name.as_deref().unwrap(), alias),
        TypeDefKind::List(_) => "pl".into(),
        TypeDefKind::Record(record) => {
            record.fields.iter().map(|field| roles(resolve, &field.name, &field.ty)).collect()
        }
        TypeDefKind::Enum(choices) => choice(vec![None; choices.cases.len()]),
        TypeDefKind::Option(payload) => choice(vec![None, Some(*payload)]),
        TypeDefKind::Variant(variant) => choice(variant.cases.iter().map(|case| case.ty).collect()),
        other => panic!("no roles for a {}", other.as_str()),
    }
}

/// The C function that calls an import, and its row of `callees`.
fn callee(resolve: &Resolve, module: &str, function: &Function) -> (String, String) {
    let signature = resolve.wasm_signature(AbiVariant::GuestImport, function);
    let parameters = function.params.iter();
    let flat: String = parameters.map(|it| roles(resolve, &it.name, &it.ty)).collect();
    let roles = if signature.indirect_params { "p" } else { &flat };
    let roles = format!("{roles}{}", if signature.retptr { "p" } else { "" });
    assert_eq!(roles.len(), signature.params.len(), "{}", function.name);

    let c_type = |word: &WasmType| match word {
        WasmType::I64 | WasmType::PointerOrI64 => "int64_t",
        _ => "int32_t",
    };
    let types: Vec<_> = signature.params.iter().map(c_type).collect();
    let words: Vec<_> = (0..types.len()).map(|position| format!("words[{position}]")).collect();
    let (name, symbol) = (&function.name, function.name.replace('-', "_"));
    let definition = format!(
        "__attribute__((import_module(\"{module}\"), import_name(\"{name}\")))\n\
         {} raw_{symbol}({});\n\
         static int call_{symbol}(const int64_t *words) {{ raw_{symbol}({}); return 0; }}\n",
        signature.results.first().map_or("void", c_type),
        if types.is_empty() { "void".into() } else { types.join(", ") },
        words.join(", "),
    );
    (definition, format!("    {{\"{name}\", call_{symbol}, \"{roles}\"}},\n"))
}

#[test]
fn every_import_survives_wild_values() {
    let mut resolve = Resolve::default();
    let (package, _) = resolve.push_dir(repository("wit")).unwrap();
    let (limits, _) = resolve.push_dir(repository("wit/limits")).unwrap();
    let (check, _) = resolve.push_dir(repository("wit/check")).unwrap();
    let (runtime, _) = resolve.push_dir(repository("wit/runtime")).unwrap();
    let (mut source, mut rows) = (String::from("#include \"hostile.h\"\n"), String::new());
    let mut unreached = BTreeSet::from(["reached".to_owned()]);
    let interfaces = ["job", "transport", "diagnostics", "registry"];
    let interfaces = interfaces.map(|name| resolve.packages[package].interfaces[name]);
    let later = [limits, check].map(|package| resolve.packages[package].interfaces.values());
    let later =
        later.into_iter().flatten().chain([&resolve.packages[runtime].interfaces["completions"]]);
    for interface in interfaces.into_iter().chain(later.copied()) {
        for function in resolve.interfaces[interface].functions.values() {
            let (definition, row) = callee(&resolve, &resolve.id_of(interface).unwrap(), function);
            source += &definition;
            rows += &row;
            unreached.insert(format!("survived {}", function.name));
        }
    }
    source += &format!("const struct callee callees[] = {{\n{rows}}};\n");
    source += "const int callee_count = sizeof callees / sizeof callees[0];\n";

    // The host calls each target in its own way. Only on wasm32 is a pointer an offset, and plausible.
    let programs = [Target::Wasm32, Target::Wasm64].map(|target| build("imports", &source, target));
    for (seed, program) in
        (0..JOBS).map(|seed| (seed, 0)).chain((0..JOBS / 5).map(|seed| (seed, 1)))
    {
        let finished = run(&programs[program], vec![seed.to_string()], |launch| {
            (launch.check, launch.trace) = (seed % 2 == 1, seed % 4 == 1);
            launch.threads = Some(if seed % 5 == 0 { 2 } else { 1 });
        });
        assert!(!went_wrong(&finished), "seed {seed}:\n{}", transcript(&finished));
        for line in text(&finished.stdout).lines() {
            unreached.remove(line);
        }
    }
    assert!(unreached.is_empty(), "the values are too wild to get past the checks: {unreached:?}");
}

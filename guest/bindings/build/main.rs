//! Generates the imports from `wit/`, and encodes the worlds that objects declare.

mod functions;
mod types;

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use wit_component::StringEncoding;
use wit_parser::Resolve;

use types::Types;

const INTERFACES: &[&str] = &[
    "job",
    "transport",
    "diagnostics",
    "registry",
    "budget",
    "sources",
    "races",
    "threads",
    "completions",
    "sharing",
    "spawning",
    "names",
    "tools",
];

/// The worlds that are not in `wit/`, with as much of WASI as they name.
const WORLDS: &str = "
    package wasmpi:bindings;

    package wasi:cli@0.2.0 {
        interface run { run: func() -> result; }
    }
    package wasi:cli@0.2.12 {
        interface exit {
            exit: func(status: result);
            exit-with-code: func(status-code: u8);
        }
    }

    world linux-process {
        include wasmpi:linux/process@1.0.0;
        export wasi:cli/run@0.2.0;
    }
    world exiting { import wasi:cli/exit@0.2.12; }
";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../../wit");
    let folder = PathBuf::from(env::var_os("OUT_DIR").context("cargo sets OUT_DIR")?);
    let mut resolve = Resolve::default();
    let (mpi, _) = resolve.push_dir("../../wit")?;
    resolve.push_dir("../../wit/linux")?;
    let (limits, _) = resolve.push_dir("../../wit/limits")?;
    let (check, _) = resolve.push_dir("../../wit/check")?;
    let (runtime, _) = resolve.push_dir("../../wit/runtime")?;
    let own = resolve.push_str("worlds.wit", WORLDS)?;

    let mut worlds = String::new();
    let names = [
        (mpi, "rank"),
        (mpi, "registry-user"),
        (limits, "budget-user"),
        (check, "checked"),
        (runtime, "runtime-user"),
        (own, "linux-process"),
        (own, "exiting"),
    ];
    for (package, name) in names {
        let world = resolve.packages[package].worlds[name];
        let bytes = wit_component::metadata::encode(&resolve, world, StringEncoding::UTF8, None)?;
        let constant = name.replace('-', "_").to_uppercase();
        worlds += &format!("pub const {constant}: [u8; {}] = {bytes:?};\n", bytes.len());
    }
    fs::write(folder.join("worlds.rs"), worlds)?;

    let types = Types::new(&resolve);
    let module = |name: &str| {
        let find = |package| resolve.packages[package].interfaces.get(name).copied();
        let interface =
            [mpi, limits, check, runtime].into_iter().find_map(find).expect("it is in wit/");
        let items = types.definitions(interface) + &functions::imports(&types, interface);
        format!("pub mod {name} {{\nuse crate::abi::*;\n{items}}}\n")
    };
    Ok(fs::write(
        folder.join("imports.rs"),
        String::from_iter(INTERFACES.iter().copied().map(module)),
    )?)
}

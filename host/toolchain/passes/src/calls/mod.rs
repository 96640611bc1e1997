//! Adapts the calls that disagree with their functions in ways that x86-64 forgives.
//!
//! Old C has many: `void main`, an undeclared function, `int` for `long`, a Fortran procedure
//! called without its hidden lengths. WebAssembly checks every call, so each goes through an
//! adapter. A call that would get garbage on x86-64 still traps.

mod convention;
mod direct;
mod forwarders;
mod indirect;

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use wasmparser::{ExternalKind, Operator};
use wasmpi_target::Target;

use crate::Module;
use crate::writer::Site;
pub(crate) use convention::STACK_POINTER;
use indirect::IndirectCalls;

/// The linker sends a mismatched call to a stub that traps, and names the stub so.
const STUB_PREFIX: &str = "signature_mismatch:";
/// The linker shows both `main` and this, clang's name for `main(argc, argv)`, as `main`.
const MAIN_WITH_ARGUMENTS: &str = "__main_argc_argv";

/// Each stub, with a symbol that it may stand for.
fn stubs<'a>(module: &Module<'a>) -> impl Iterator<Item = (u32, &'a str)> {
    module.names.iter().flat_map(|(&stub, name)| {
        let symbol = name.strip_prefix(STUB_PREFIX);
        let main = (symbol == Some("main")).then_some(MAIN_WITH_ARGUMENTS);
        main.into_iter().chain(symbol).map(move |symbol| (stub, symbol))
    })
}

/// The functions that some call disagrees with. The linker must keep and export them.
pub fn mismatched_symbols(module: &Module) -> Vec<String> {
    stubs(module).map(|(_, symbol)| symbol.to_owned()).collect()
}

pub struct Calls<'a> {
    module: &'a Module<'a>,
    /// The function that each stub stands for.
    real: BTreeMap<u32, u32>,
    /// By stub, and by whether the result is used.
    adapters: HashMap<(u32, bool), Option<u32>>,
    /// The entry point that each forwarder calls.
    entries: HashMap<u32, u32>,
    /// Only a wasm64 module has room for the table of types that these need.
    indirect: Option<IndirectCalls<'a>>,
}

impl<'a> Calls<'a> {
    pub fn new(module: &'a Module<'a>, target: Target) -> Result<Self> {
        let exported = |(stub, symbol)| Some((stub, module.export(symbol, ExternalKind::Func)?));
        let real = stubs(module).filter_map(exported).collect();
        let entries = forwarders::find(module);
        let mut calls = Self { module, real, adapters: HashMap::new(), entries, indirect: None };
        if target == Target::Wasm64 {
            calls.indirect = Some(IndirectCalls::new(module, &calls.table())?);
        }
        Ok(calls)
    }

    /// The module's table, with real functions in place of stubs.
    pub fn table(&self) -> BTreeMap<u64, u32> {
        let real = |function| *self.real.get(function).unwrap_or(function);
        self.module.table.iter().map(|(&pointer, function)| (pointer, real(function))).collect()
    }

    /// What must lie at the end of a wasm64 module's static data.
    pub fn type_table(&self) -> Vec<u8> {
        self.indirect.as_ref().map(IndirectCalls::type_table).unwrap_or_default()
    }

    /// Returns whether the instruction is a call, which then needs nothing more.
    pub fn rewrite(&mut self, site: &mut Site) -> bool {
        match (&site.operator, &mut self.indirect) {
            (Operator::Call { function_index }, _) if self.entries.contains_key(function_index) => {
                let call = wasmpi_target::padded_call(self.entries[function_index]);
                site.raw().extend(call);
            }
            (&Operator::Call { function_index: stub }, _) => {
                let Some(&real) = self.real.get(&stub) else { return true };
                let uses_result = !site.is_dropped;
                let adapter = self.adapters.entry((stub, uses_result)).or_insert_with(|| {
                    direct::adapter(self.module, stub, real, uses_result, site.additions)
                });
                if let Some(adapter) = adapter {
                    site.code().call(*adapter);
                }
            }
            (&Operator::CallIndirect { type_index, .. }, Some(indirect)) => {
                indirect.rewrite(site, type_index);
            }
            _ => return false,
        }
        true
    }
}

//! Repairs to a wasm64 module's optimized IR, in LLVM's text, so that calls behave as on x86-64.
//!
//! They are part of the target's ABI: objects that users have stored depend on them.

mod spins;
pub mod syntax;
mod variadic;

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use anyhow::{Context, Result};

pub use spins::Spins;
use syntax::{Function, Kind, leading_type, register};

/// Returns `ir` repaired.
pub fn repair(ir: &str, spins: Spins) -> Result<String> {
    let parse = |line| {
        let function =
            Function::parse(line).with_context(|| format!("cannot read the IR `{line}`"))?;
        Ok((line, function.filter(|it| !it.name.starts_with("@llvm."))))
    };
    let lines = ir.lines().map(parse).collect::<Result<Vec<_>>>()?;
    let mut repairs = Repairs::survey(&lines);
    let mut repaired = String::with_capacity(ir.len() + ir.len() / 16);
    for (line, function) in &lines {
        match function {
            Some(function) => repairs.function(function, &mut repaired)?,
            // WebAssembly has no common symbols, which OpenMP's locks and caches would be.
            None if line.starts_with('@')
                && line.split('"').next().is_some_and(|it| it.contains(" = common ")) =>
            {
                repaired += &line.replacen(" = common ", " = weak ", 1);
            }
            None if line.starts_with('@') => repaired += &variadic::mark_alias(line),
            None if let Some(atomic) = spins.rewrite(line) => repaired += &atomic,
            // No repair, but Cranelift converts a signed number in half the time.
            None => repaired += &line.replacen(" = uitofp nneg ", " = sitofp ", 1),
        }
        repaired.push('\n');
    }
    Ok(repaired + &repairs.trailer)
}

#[derive(Default)]
struct Repairs<'a> {
    /// The groups of attributes, such as `#1`, that mark a function as declared with `()`.
    unprototyped_groups: HashSet<&'a str>,
    /// The functions that are called only through a pointer, so that a call which disagrees with
    /// one gets an adapter.
    indirect: HashSet<&'a str>,
    /// What is added at the module's end.
    trailer: String,
    pointers: usize,
}

/// The registers of a function's result and fixed parameters, and its `...`.
fn signature<'a>(function: &Function<'a>) -> Vec<&'a str> {
    let types = std::iter::once(function.result).chain(function.fixed_types());
    types.map(register).chain(function.is_variadic().then_some("...")).collect()
}

impl<'a> Repairs<'a> {
    fn survey(lines: &[(&'a str, Option<Function<'a>>)]) -> Self {
        let groups = lines.iter().filter_map(|(line, _)| line.strip_prefix("attributes "));
        let groups = groups.filter(|group| group.contains("\"no-prototype\"")).map(leading_type);
        let mut repairs = Self { unprototyped_groups: groups.collect(), ..Self::default() };
        let functions = || lines.iter().filter_map(|(_, function)| function.as_ref());

        // LLVM would make a call trap that disagrees with its function, or with another call.
        let mut signatures = HashMap::new();
        for function in functions().filter(|it| it.name.starts_with('@')) {
            if !repairs.is_unprototyped(function) {
                let own = signature(function);
                if *signatures.entry(function.name).or_insert_with(|| own.clone()) != own {
                    repairs.indirect.insert(function.name);
                }
            }
        }
        // If an object's calls disagree with another's function, the linker gives it a null pointer
        // for that function. A name that C++ has mangled leaves no room for that.
        let external = functions().filter(|it| it.kind == Kind::Declaration);
        let external: HashSet<_> =
            external.map(|it| it.name).filter(|it| !it.starts_with("@_Z")).collect();
        let addresses = lines.iter().flat_map(|(line, _)| syntax::addresses(line));
        repairs.indirect.extend(addresses.filter(|name| external.contains(name)));
        repairs
    }

    fn is_unprototyped(&self, function: &Function) -> bool {
        function.kind == Kind::Declaration
            && function.suffix.split(' ').any(|word| self.unprototyped_groups.contains(word))
    }

    /// Writes the line that declares, defines or calls a function.
    fn function(&mut self, function: &Function<'a>, output: &mut String) -> Result<()> {
        let mut name = function.name.to_owned();
        if function.kind == Kind::Definition && function.name == "@main" {
            // The start-up code calls every form of `main` by the name that clang gives the usual one.
            let linkage = if function.prefix.contains(" weak ") { "weak " } else { "" };
            let parameters = Vec::from_iter(function.fixed_types()).join(", ");
            let result = function.result;
            writeln!(
                self.trailer,
                "@__main_argc_argv = {linkage}hidden alias {result} ({parameters}), ptr @main"
            )?;
        }
        if function.kind == Kind::Call && self.indirect.contains(function.name) {
            self.pointers += 1;
            let pointer = format!("wasmpi.callee.{}", self.pointers);
            writeln!(self.trailer, "@{pointer} = private global ptr {name}")?;
            writeln!(output, "  %{pointer} = load volatile ptr, ptr @{pointer}")?;
            name = format!("%{pointer}");
        }
        if function.is_variadic() && !self.is_unprototyped(function) {
            *output += &variadic::rewrite(function, &name);
        } else {
            *output += &function.written(&name, function.call_type.as_deref(), &function.list);
        }
        Ok(())
    }
}

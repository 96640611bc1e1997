//! The passes over a linked module. They share one reader ([`Module`]) and one writer, which keeps
//! the map from new code offsets to those in the line tables.
//!
//! - `narrow` gives a wasm64 module a 32-bit memory, in which null pointers trap.
//! - `atomics` makes its atomic instructions plain, and places where a turn may end.
//! - `calls` adapts the calls that disagree with their functions in ways that x86-64 forgives, and
//!   leads MPI calls past their forwarders.
//! - `comparisons` lets Cranelift compute a wasm64 module's maxima without branches.
//! - [`unwind`] lets the threads of a rank take turns on one stack.
//! - [`count`] has a finished component count its operations.
//! - [`unfuse`] makes its multiply-adds round alike in every host.
//! - [`watch`] lets a browser tell at which address a narrowed module trapped.
//! - [`recursion`] lets a rank in a browser recurse deeper than one stack allows.
//! - [`ticks`] lets a browser interrupt a rank that computes.
//! - [`call_sites`] finds the lines of MPI calls in a browser whose stack traces cannot.

mod atomics;
pub mod call_sites;
mod calls;
mod code_map;
mod comparisons;
mod component;
pub mod count;
mod module;
mod narrow;
pub mod recursion;
pub mod ticks;
pub mod unfuse;
pub mod unwind;
pub mod watch;
mod writer;

use anyhow::Result;
use wasmpi_target::Target;

pub use atomics::TURN;
use calls::Calls;
pub use calls::mismatched_symbols;
pub use code_map::Moved;
pub use module::Module;
pub use narrow::HEAP_BASE;
use narrow::Narrowing;
use writer::Writer;

/// Returns what the linker wrote as a module that is fit for a component.
pub fn finish(module: &Module, target: Target) -> Result<Vec<u8>> {
    let mut writer = Writer::new(module);
    let mut calls = Calls::new(module, target)?;
    let mut narrowing = (target == Target::Wasm64)
        .then(|| Narrowing::new(atomics::turn(module, writer.additions())));
    writer.rewrite_code(|site| {
        let is_call = calls.rewrite(site);
        match &mut narrowing {
            Some(narrowing) if !is_call && !comparisons::rewrite(site) => narrowing.rewrite(site),
            _ => Ok(()),
        }
    })?;
    if narrowing.is_some() {
        narrow::sections(&mut writer, &calls.table(), calls.type_table())?;
    }
    let finished = writer.finish()?;
    Ok(unwind::add(&finished)?.unwrap_or(finished))
}

//! Rewrites the output of flang 22, which has no WebAssembly target, so that clang compiles it.
//!
//! flang is given a target that lays data out as WebAssembly does. Its own IR goes through
//! [`repair`], and the LLVM IR that it makes of that, before any LLVM pass, through [`retarget`].
//! What only one target needs is in the module of that name. What cannot be made right, or is not
//! recognised, is refused.

/// A regular expression that is compiled once.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a valid pattern"));
        &*REGEX
    }};
}

mod arguments;
mod bind_c;
pub mod common;
mod layout;
mod linkage;
mod mlir;
mod mpi;
mod refusal;
mod runtime;
mod syntax;
mod wasm32;
mod wasm64;
mod wide_loops;

use std::collections::HashSet;

pub use linkage::{header, name_source};
pub use mpi::MpiProcedures;
pub use refusal::{Refusal, Warning};
pub use wasm64::kinds;
pub use wasmpi_target::Target;

/// The options of flang's front end that stand in for a target.
pub fn flang_options(target: Target) -> &'static [&'static str] {
    match target {
        Target::Wasm64 => wasm64::FLANG_OPTIONS,
        Target::Wasm32 => wasm32::FLANG_OPTIONS,
    }
}

/// The options with which clang must compile what [`retarget`] returns.
pub fn clang_options(target: Target) -> &'static [&'static str] {
    match target {
        Target::Wasm64 => wasm64::CLANG_OPTIONS,
        Target::Wasm32 => wasm32::CLANG_OPTIONS,
    }
}

/// What the program will be linked with.
#[derive(Default)]
pub struct Libraries {
    /// The symbols that the Fortran runtime defines.
    pub runtime: HashSet<String>,
    pub mpi: MpiProcedures,
}

/// Returns flang's own IR, in MLIR's generic syntax, mended for `target`.
pub fn repair(
    fir: &str,
    libraries: &Libraries,
    target: Target,
) -> Result<(String, Vec<Warning>), Refusal> {
    mlir::recognise(fir)?;
    let fir = bind_c::drop_lengths(&runtime::hide_own_malloc(fir));
    match target {
        Target::Wasm64 => wasm64::repair(&fir, &libraries.mpi),
        Target::Wasm32 => Ok((wasm32::repair(&fir)?, Vec::new())),
    }
}

/// Returns the LLVM module `ir` as IR for `target`.
pub fn retarget(ir: &str, libraries: &Libraries, target: Target) -> Result<String, Refusal> {
    let mut lines: Vec<String> = ir.lines().map(String::from).collect();
    syntax::recognise(&lines)?;
    match target {
        Target::Wasm64 => wasm64::adapt_calls(&mut lines)?,
        Target::Wasm32 => wasm32::adapt_calls(&mut lines),
    }
    runtime::redirect(&mut lines);
    refusal::check(&lines, libraries)?;
    arguments::reconcile(&mut lines, &libraries.mpi, target)?;
    common::weaken(&mut lines, target);
    linkage::replace(&mut lines, target)?;
    Ok(lines.join("\n") + "\n")
}

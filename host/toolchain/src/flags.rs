//! `flags.json`: which compiler, with which flags. The browser host reads the same file.
//!
//! JSON has no comments, so the reasons are here.
//!
//! - `-disable-lsr`: strength reduction leaves addresses whose offsets wasm's loads cannot fold,
//!   and costs a stencil a fifth of its speed.
//! - `-force-vector-interleave` and `-funroll-loops`: LLVM leaves both to the wasm engine, and
//!   Cranelift does neither.
//! - `-unswitch-threshold`: at `-O3`, a test that does not change is lifted out of longer loops too.
//!   That frees registers, of which Cranelift is short, and saves CoMD a tenth of its time.
//! - The exception flags implement `setjmp`, and change only functions that use it.
//! - `-Wno-error=…`: what GCC long accepted with a warning, and so is common in MPI programs.
//! - `--table-base`: the standard ABI gives predefined callbacks small values, such as 1 for
//!   `MPI_COMM_DUP_FN`, which would otherwise also be pointers to the program's functions.
//! - `--stack-first`: the stack then overflows out of memory, and traps, not into static data.
//! - `--wrap`: see `guest/posix/src/start.c`.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

pub const JSON: &str = include_str!("../flags.json");

pub static FLAGS: LazyLock<Flags> =
    LazyLock::new(|| serde_json::from_str(JSON).expect("flags.json matches `Flags`"));

#[derive(Deserialize)]
pub struct Flags {
    /// The npm package that holds clang.
    pub package: String,
    pub version: String,
    /// The hash of that package's archive.
    pub blake3: String,
    /// For clang, before the user's arguments.
    pub compile: Vec<String>,
    /// For wasm-ld, before the user's arguments.
    pub link: Vec<String>,
    /// For wasm-ld, after the user's inputs and before the C library.
    pub libraries: Vec<String>,
    /// For clang, after `compile`, when it compiles the SDK's own sources.
    pub parts: Vec<String>,
}

/// `flags`, with the SDK's folder in place of `{sdk}`.
pub fn with_sdk(flags: &[String], sdk: &Path) -> Vec<String> {
    flags.iter().map(|flag| flag.replace("{sdk}", &sdk.to_string_lossy())).collect()
}

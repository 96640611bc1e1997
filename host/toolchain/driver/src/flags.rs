//! The flags that every program gets, with their reasons.

use anyhow::Result;
use wasmpi_target::Target;

use crate::{Folder, Tools, strings};

/// Raised whenever objects that were compiled before must not be used from the cache.
pub const REVISION: u32 = 2;

/// For clang, after the rest, when it compiles wasmpi's own libraries.
pub const FOR_LIBRARIES: [&str; 6] =
    ["-O2", "-g0", "-fno-unroll-loops", "-fno-vectorize", "-D", OWN_LIBRARY];
pub(crate) const OWN_LIBRARY: &str = "WASMPI_OWN_LIBRARY";

const COMMON: &[&[&str]] = &[
    &["-D__wasmpi__", "-gline-tables-only", "-msimd128"],
    // LLVM leaves unrolling and interleaving to the wasm engine, and Cranelift does neither.
    &["-funroll-loops", "-mllvm", "-force-vector-interleave=4"],
    // Strength reduction leaves addresses whose offsets wasm's loads cannot fold, and costs a
    // stencil a fifth of its speed.
    &["-mllvm", "-disable-lsr"],
    // At `-O3`, a test that does not change is lifted out of longer loops too. That frees
    // registers, of which Cranelift is short, and saves CoMD a tenth of its time.
    &["-mllvm", "-unswitch-threshold=300"],
    // These implement `setjmp`, and change only functions that use it.
    &["-mexception-handling", "-mllvm", "-wasm-enable-sjlj", "-mllvm", "-wasm-use-legacy-eh=false"],
    // What GCC long accepted with a warning, and so is common in MPI programs.
    &["-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int"],
    &["-Wno-error=incompatible-function-pointer-types", "-Wno-error=incompatible-pointer-types"],
    &["-Wno-error=int-conversion", "-Wno-error=return-mismatch"],
];

const WASM64: &[&[&str]] = &[
    &["-D__linux__", "-D__linux", "-D__gnu_linux__", "-D__unix__", "-D__unix"],
    &["-fwasm-exceptions"],
    // Or LLVM would take an access through null for one that never happens, and drop it.
    &["-fno-delete-null-pointer-checks"],
    // See `atomics` in wasmpi-passes.
    &["-matomics"],
    // Each variadic argument has 8 bytes, as on x86-64. `ir::variadic` is the caller's side.
    &["-D__builtin_va_arg(list,type)=__builtin_va_arg(*__extension__({\
       __builtin_va_list*__slot=(__builtin_va_list*)&(list);\
       *__slot=(__builtin_va_list)(((unsigned long)*__slot+7)&~7UL);__slot;}),type)"],
    // What libstdc++ and g++ still take in C++17.
    &["-D_LIBCPP_ENABLE_CXX17_REMOVED_AUTO_PTR", "-D_LIBCPP_ENABLE_CXX17_REMOVED_BINDERS"],
    &["-D_LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE", "-Wno-error=register"],
    &["-D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION", "-Wno-error=c++11-narrowing"],
    // `link` names the libraries.
    &["-nostdlib"],
];

const WASM32: &[&[&str]] = &[
    &["-D_WASI_EMULATED_GETPID", "-D_WASI_EMULATED_MMAN"],
    &["-D_WASI_EMULATED_PROCESS_CLOCKS", "-D_WASI_EMULATED_SIGNAL"],
];

pub(crate) fn triple(target: Target) -> &'static str {
    match target {
        Target::Wasm64 => "wasm64-unknown-unknown",
        Target::Wasm32 => "wasm32-wasip1",
    }
}

/// What goes before the user's `args`, which can therefore override it.
pub(crate) fn for_clang(
    tools: &mut dyn Tools,
    target: Target,
    args: &[String],
) -> Result<Vec<String>> {
    let (own, sysroot) = match target {
        Target::Wasm64 => (WASM64, Folder::Sysroot),
        Target::Wasm32 => (WASM32, Folder::Compiler),
    };
    let (compiler, sysroot) = (tools.folder(Folder::Compiler)?, tools.folder(sysroot)?);
    let sdk = tools.folder(Folder::Sdk(target))?;
    let mut flags = vec![
        "--start-no-unused-arguments".to_owned(),
        format!("--target={}", triple(target)),
        format!("--sysroot={sysroot}"),
        format!("-resource-dir={compiler}"),
        format!("-isystem{sdk}/include"),
        // Line tables name system headers alike everywhere, and say nothing of the user's cache.
        format!("-ffile-prefix-map={compiler}=/usr"),
        format!("-ffile-prefix-map={sysroot}=/usr"),
        format!("-ffile-prefix-map={sdk}=/wasmpi"),
    ];
    flags.extend(strings(&[COMMON, own].concat().concat()));
    let is_strict = args.iter().any(|arg| arg == "-ansi" || arg.starts_with("-std=c"));
    if target == Target::Wasm64 && !is_strict {
        flags.extend(strings(&["-Dlinux", "-Dunix"]));
    }
    flags.push("--end-no-unused-arguments".to_owned());
    Ok(flags)
}

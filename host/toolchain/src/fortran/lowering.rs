//! From Fortran to LLVM IR for 32-bit x86, in two runs of flang with a repair between them.

use std::fs;
use std::path::Path;

use anyhow::Result;
use wasmpi_retarget::fir;

use super::flang::Flang;
use super::text;
use crate::Session;

/// From source to flang's own IR.
const TO_FIR: &[&[&str]] = &[
    &["-emit-hlfir", "-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-op-generic"],
    // The runtime checks ALLOCATE for overflow and for memory.
    &["-mmlir", "-use-alloc-runtime"],
    // The main program's internal procedures then need no trampoline to be passed as arguments.
    &["-fsave-main-program"],
    // Every program that includes mpif.h passes buffers of several types.
    &["-Wno-incompatible-implicit-interfaces"],
];

const TO_LLVM: &[&[&str]] = &[
    &["-emit-llvm", "-mrelocation-model", "static", "-debug-info-kind=line-tables-only"],
    // Fortran's own optimizations run, but none of LLVM's, which would be for x86.
    &["-fversion-loops-for-stride", "-mllvm", "-opt-bisect-limit=0"],
    &["-mllvm", "-opt-bisect-verbose=false"],
    // Automatic and large local arrays stay off the stack, as with gfortran.
    &["-mmlir", "-fdynamic-heap-array", "-mmlir", "-fstack-array-size=8192"],
];

/// Compiles `source` with the user's `flags` into the file `output`, and returns the IR.
pub fn to_llvm(
    flang: &Flang,
    source: &str,
    flags: &[String],
    output: &Path,
    session: &mut Session,
) -> Result<String> {
    let mut run = |own: &[&[&str]], input: &str, output: &Path| {
        let files = [input.into(), "-o".into(), text(output)];
        let own = Vec::from_iter(own.concat().into_iter().map(String::from));
        flang.run(&[&own, flags, &files].concat(), session)
    };
    let between = output.with_extension("fir");
    run(TO_FIR, source, &between)?;
    fs::write(&between, fir::repair(&fs::read_to_string(&between)?))?;
    run(TO_LLVM, &text(&between), output)?;
    Ok(fir::name_source(&fs::read_to_string(output)?, source, &text(session.folder())))
}

//! The Fortran bindings: `mpif.h`, the modules `mpi` and `mpi_f08`, and C functions that serve them.
//!
//! A status and a LOGICAL have the same bits in both languages, and a handle the same value, so most
//! arguments are only taken by reference. The toolchain compiles these files when it first meets
//! Fortran.

mod binding;
mod declarations;
mod f08;
mod signatures;
mod wrappers;

use alloc::string::String;
use alloc::vec::Vec;

pub(crate) use binding::Binding;
use wasmpi_target::Target;

/// Each generated file with its path in the SDK.
pub fn generated_files(target: Target) -> Vec<(String, String)> {
    let procedures = crate::procedures();
    let bindings: Vec<_> = procedures.iter().filter_map(Binding::of).collect();
    let f08 = Binding::all_f08(&procedures);
    let all = || bindings.iter().chain(&f08);
    let files = [
        ("include/mpif.h", declarations::header(&bindings, target)),
        ("fortran/mpi.f90", declarations::module(&bindings, target)),
        ("fortran/mpi_f08.f90", f08::module(&f08, target)),
        ("fortran/bindings.c", wrappers::source(all())),
        ("lib/mpi/fortran_attributes.c", wrappers::attributes(all())),
        ("fortran/procedures.txt", signatures::list(&bindings, target)),
    ];
    files.map(|(path, text)| (path.into(), text)).into()
}

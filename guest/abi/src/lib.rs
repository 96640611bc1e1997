//! The entry points of `libmpi.a`, and what a Rust library needs to live inside a C program.
#![no_std]
// Exported symbols and calls into libc are this crate's whole job.
#![allow(unsafe_code)]

extern crate alloc;
// Only C calls them.
extern crate wasmpi_sanitizer;
extern crate wasmpi_threads;

mod fortran_addresses;
mod fortran_lengths;
mod fortran_sections;
mod runtime;
mod support;

wasmpi_bindings::declare_world!(RANK);
wasmpi_bindings::declare_world!(REGISTRY_USER);
wasmpi_bindings::declare_world!(CHECKED);
wasmpi_bindings::declare_world!(BUDGET_USER);
wasmpi_bindings::declare_world!(RUNTIME_USER);
// The C library makes this world's imports and its export, but C cannot encode a world.
#[cfg(target_arch = "wasm64")]
wasmpi_bindings::declare_world!(LINUX_PROCESS);

/// The `PMPI_` functions. Their weak `MPI_` twins are generated as C.
#[allow(unused_variables, clippy::unnecessary_cast, clippy::redundant_closure)]
mod entries {
    use wasmpi_mpi::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/entries.rs"));
}

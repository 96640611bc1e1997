//! The tests that need wasmtime or the `wasmpi` command. They share one binary, which links slowly.

mod attributes;
mod budget;
mod collectives;
mod contract;
mod diagnosis;
mod files;
mod fortran;
mod hostile;
mod machine;
mod playground;
mod runtime;
mod spawning;
mod table;
mod threads;
mod toolchain;
mod widths;

//! The engine inside a program: what `wasmpi cc --standalone` links, so that any WASI host can run
//! the program as a job of one rank.
//!
//! It exports the interfaces that `libmpi.a` imports. The toolchain then binds the one to the other,
//! so the library is the same as in every other program.

#[allow(unsafe_code)]
mod process;
mod serve;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "generated ABI glue")]
mod bindings {
    use super::serve::OneRank;

    wit_bindgen::generate!({
        path: "../../wit",
        inline: "package wasmpi:standalone;
            world engine {
                export wasmpi:mpi/job@1.0.0;
                export wasmpi:mpi/transport@1.0.0;
                export wasmpi:mpi/diagnostics@1.0.0;
            }",
        world: "wasmpi:standalone/engine",
        generate_all,
        // In a program, the C library runs the constructors, and they must not run again.
        disable_run_ctors_once_workaround: true,
    });

    export!(OneRank);
}

// It exports the fourth interface, `registry`.
use wasmpi_registry_component as _;

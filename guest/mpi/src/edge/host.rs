//! The host's interfaces.

use core::cell::OnceCell;

use super::global::Global;

#[allow(clippy::undocumented_unsafe_blocks)]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "rank" });
}

pub use bindings::wasmpi::mpi::{diagnostics, job, transport};

/// Where this rank stands in its job.
#[inline]
pub fn placement() -> &'static job::Placement {
    static PLACEMENT: Global<OnceCell<job::Placement>> = Global(OnceCell::new());
    PLACEMENT.0.get_or_init(job::locate)
}

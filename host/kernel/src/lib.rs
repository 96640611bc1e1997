//! The `wasmpi:linux/kernel` interface, once for every host.
//!
//! A host makes one [`Kernel`] for a job and a [`Process`] for each rank. Like the engine, the
//! kernel does no I/O: real folders come through [`fs::Directory`], and the rest through [`Machine`].

mod budget;
mod calls;
mod descriptors;
pub mod errno;
pub mod fs;
mod host;
pub mod limits;
mod locks;
mod process;
pub mod wasi;

use std::sync::RwLock;
use std::sync::atomic::AtomicU64;

pub use calls::Identity;
pub use host::Machine;
pub use process::{Process, Reply};

use fs::Namespace;
use locks::Locks;

/// The user and the group of every rank in a sandbox.
pub const USER: u32 = 1000;

/// What the processes of one job share.
pub struct Kernel {
    namespace: Namespace,
    /// The mask that each process starts with.
    umask: u32,
    identity: Identity,
    locks: Locks,
    /// Held for writing by an append that takes several steps, and for reading by any other.
    appending: RwLock<()>,
    next_description: AtomicU64,
}

impl Kernel {
    pub fn new(namespace: Namespace, umask: u32) -> Self {
        Self {
            namespace,
            umask,
            identity: Identity::default(),
            locks: Locks::default(),
            appending: RwLock::default(),
            next_description: AtomicU64::new(0),
        }
    }

    pub fn running_as(self, identity: Identity) -> Self {
        Self { identity, ..self }
    }

    pub fn namespace(&self) -> &Namespace {
        &self.namespace
    }
}

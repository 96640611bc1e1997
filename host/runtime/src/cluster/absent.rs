//! What stands for a cluster in a build that has no MPI.

use std::sync::Arc;

use wasmpi_engine::Share;
use wasmpi_engine::cluster::Link;

use crate::memory::Memories;

/// The processes of a job. This build cannot have any.
#[derive(Clone)]
pub enum Cluster {}

impl Cluster {
    /// Says how to get a build that can.
    pub fn join() -> anyhow::Result<Self> {
        anyhow::bail!(
            "this wasmpi was built without MPI, so it cannot span processes. With the site's mpicc \
             on PATH, run `./dev build-cluster` in a checkout, or add `--features cluster` to \
             `cargo install`"
        )
    }

    pub fn share(&self) -> Share {
        match *self {}
    }

    pub fn leave(&self) {}

    pub fn abandon(&self) {}

    pub(crate) fn cores(&self, _: u32) -> u32 {
        match *self {}
    }

    pub(crate) fn link(&self, _: Arc<Memories>) -> Box<dyn Link + Send + Sync> {
        match *self {}
    }
}

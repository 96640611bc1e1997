//! The engine's view of this host.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use wasmpi_engine::cluster::Link;
use wasmpi_engine::{Options, Place, Rank, lock};

use crate::memory::Memories;
use crate::{Program, address_space};

pub(crate) struct Native {
    pub memories: Arc<Memories>,
    pub link: Option<Box<dyn Link + Send + Sync>>,
    pub began: Instant,
    pub attention: SyncSender<()>,
    /// The job's own, and those that its ranks have spawned.
    pub programs: Mutex<Vec<Program>>,
}

impl wasmpi_engine::Host for Native {
    #[inline]
    fn memory_size(&self, rank: Rank) -> u64 {
        self.memories.size(rank) as u64
    }

    #[inline(always)]
    fn read(&self, from: Place, into: &mut [u8]) {
        self.memories.read(from, into);
    }

    #[inline(always)]
    fn write(&self, to: Place, bytes: &[u8]) {
        self.memories.write(to, bytes);
    }

    #[inline]
    fn copy(&self, from: Place, to: Place, length: u32) {
        self.memories.copy(from, to, length as usize);
    }

    fn clock(&self) -> u64 {
        self.began.elapsed().as_nanos() as u64
    }

    fn share(&self, (node, key): (u32, u64), members: u32, at: Place, length: u32) -> bool {
        let spare = address_space::spare_mappings(self.memories.unpacked());
        self.memories.share((node, key, length), members, at, spare)
    }

    fn unshare(&self, at: Place) {
        self.memories.unshare(at);
    }

    fn prepare(&self, file: Vec<u8>, job: &Options) -> Option<Arc<[u8]>> {
        let program = Program::load("a spawned program", file).ok()?.for_job(job).ok()?;
        Some(lock(&self.programs).push_mut(program).component())
    }

    fn attend(&self) {
        // If the channel is full, the watcher is about to look anyway.
        self.attention.try_send(()).ok();
    }

    #[inline]
    fn link(&self) -> Option<&dyn Link> {
        // Constant in a build without the feature, whose engine then has no code for it.
        Some(self.link.as_deref().filter(|_| cfg!(feature = "cluster"))?)
    }
}

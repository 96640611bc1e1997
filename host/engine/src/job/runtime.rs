//! The package `wasmpi:runtime`.

use super::Job;
use crate::contract::threads::{Description, Thread};
use crate::contract::{Fault, Span};
use crate::{Host, Place, Rank};

/// The WIT documents these.
impl<H: Host> Job<H> {
    pub fn switch_thread(&self, rank: Rank, thread: Thread) {
        self.fabric.observe(|now| now.switch(rank, thread));
    }

    pub fn set_deadline(&self, rank: Rank, instant: u64) {
        self.ranks[rank].set_deadline(instant);
    }

    pub fn cores(&self) -> u32 {
        self.options.machine.as_ref().map_or(0, |machine| machine.cores_per_rank(&self.options))
    }

    pub fn set_clock(&self, rank: Rank, instant: u64) {
        if self.options.machine.is_some() {
            self.ranks.clocks().set(rank, instant);
        }
    }

    pub fn describe(&self, rank: Rank, description: Description) {
        self.ranks[rank].describe(description);
    }

    pub fn ranks_per_node(&self) -> u32 {
        self.options.ranks_per_node.unwrap_or(1).max(1)
    }

    pub fn share(&self, rank: Rank, key: u64, members: u32, pages: Span) -> Result<bool, Fault> {
        let (place, node) = (self.ranks.lent(rank, pages)?, rank / self.ranks_per_node());
        Ok(self.ranks_per_node() > 1 && self.host().share((node, key), members, place, pages.length))
    }

    pub fn unshare(&self, rank: Rank, address: u32) {
        self.host().unshare(Place { rank, address });
    }
}

//! The interfaces `threads`, `sharing` and `tools` of `wasmpi:runtime`.

use super::Job;
use crate::contract::threads::{Description, Thread};
use crate::contract::tools::Variable;
use crate::contract::{Fault, Span};
use crate::sync::Ordering::Relaxed;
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
        Ok(self.ranks_per_node() > 1
            && self.host().share((node, key), members, place, pages.length))
    }

    pub fn unshare(&self, rank: Rank, address: u32) {
        self.host().unshare(Place { rank, address });
    }

    pub fn eager_limit(&self, rank: Rank) -> u32 {
        self.ranks[rank].eager_limit.load(Relaxed)
    }

    pub fn set_eager_limit(&self, rank: Rank, bytes: u32) {
        self.ranks[rank].eager_limit.store(bytes, Relaxed);
    }

    pub fn read_variable(&self, rank: Rank, variable: Variable) -> Option<u64> {
        let queue = |index: usize| self.messages.queue_lengths(rank)[index] as u64;
        let registry = |index: usize| Some(self.registry.of(rank)?.counts()[index] as u64);
        Some(match variable {
            Variable::PostedReceives => queue(0),
            Variable::UnexpectedMessages => queue(1),
            Variable::MessagesSent => self.observers.tools()?.of(rank).messages[0],
            Variable::MessagesReceived => self.observers.tools()?.of(rank).messages[1],
            Variable::BytesSent => self.observers.tools()?.of(rank).bytes[0],
            Variable::BytesReceived => self.observers.tools()?.of(rank).bytes[1],
            Variable::Keyvals => registry(0)?,
            Variable::Attributes => registry(1)?,
        })
    }

    pub fn listen(&self, rank: Rank, kinds: u32) -> bool {
        // Events of the registry take the time of the latest other.
        self.fabric.observe(|_| ());
        self.observers.tools().map(|mut tools| tools.of(rank).kinds = kinds).is_some()
    }

    pub fn take_events(&self, rank: Rank) -> Vec<u32> {
        self.fabric.observe(|_| ());
        self.observers.tools().map(|mut tools| tools.of(rank).take_events()).unwrap_or_default()
    }
}

//! The links of a simulated machine. Each is shared equally by the transfers that are on it.
//!
//! A transfer is on its sender's link and on its receiver's, and ends when both have served it. The
//! two do not know of each other, so a transfer costs the host the same however many others there are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Rank;
use crate::machine::{Interconnect, Machine};

/// Nodes and ranks each have one link out and one in. This numbers them all.
pub type LinkId = usize;

/// Where a job's ranks are.
pub struct Topology {
    pub between: Interconnect,
    pub within: Interconnect,
    pub nanoseconds_per_operation: f64,
    /// How many the job begins with, and may come to have.
    ranks: u32,
    capacity: u32,
    ranks_per_node: u32,
}

impl Topology {
    pub fn new(machine: &Machine, job: &crate::Options) -> Self {
        Self {
            between: machine.between_nodes,
            within: machine.within_node,
            nanoseconds_per_operation: machine.nanoseconds_per_operation(job),
            ranks: job.size(),
            capacity: job.capacity(),
            ranks_per_node: machine.ranks_per_node(job),
        }
    }

    pub fn links(&self) -> usize {
        4 * self.capacity as usize
    }

    pub fn node(&self, rank: Rank) -> u32 {
        rank / self.ranks_per_node
    }

    /// The way to other nodes, out of one rank's node and into another's.
    pub fn far_route(&self, from: Rank, to: Rank) -> (&Interconnect, [LinkId; 2]) {
        (&self.between, [4 * self.node(from) as usize, 4 * self.node(to) as usize + 1])
    }

    pub fn route(&self, from: Rank, to: Rank) -> (&Interconnect, [LinkId; 2]) {
        match self.node(from) == self.node(to) {
            true => (&self.within, [4 * from as usize + 2, 4 * to as usize + 3]),
            false => self.far_route(from, to),
        }
    }

    /// The latency between the ranks that are furthest apart.
    pub fn widest_delay(&self) -> u64 {
        self.route(0, self.ranks - 1).0.delay()
    }
}

/// A processor-sharing queue, kept in virtual time. Work is in nanoseconds of the whole link.
#[derive(Default)]
pub struct Link {
    /// The work that a transfer has had, if it has been here since the link was last idle.
    served: f64,
    updated: u64,
    /// The value of `served` at which each transfer ends, as bits, which are in the same order.
    transfers: BinaryHeap<Reverse<(u64, u64)>>,
    /// Goes up whenever the time of the next end may have changed.
    pub version: u64,
}

impl Link {
    fn catch_up(&mut self, now: u64) {
        self.served = match self.transfers.len() {
            0 => 0.0,
            count => self.served + now.saturating_sub(self.updated) as f64 / count as f64,
        };
        (self.updated, self.version) = (now, self.version + 1);
    }

    pub fn add(&mut self, now: u64, transfer: u64, work: f64) {
        self.catch_up(now);
        self.transfers.push(Reverse(((self.served + work).to_bits(), transfer)));
    }

    /// When the next transfer ends, unless another is added.
    pub fn next_end(&self) -> Option<u64> {
        let left = f64::from_bits(self.transfers.peek()?.0.0) - self.served;
        Some(self.updated.saturating_add((left * self.transfers.len() as f64).round() as u64))
    }

    /// Takes off the transfer that ends at [`Link::next_end`], which is `now`.
    pub fn take(&mut self, now: u64) -> Option<u64> {
        self.catch_up(now);
        self.transfers.pop().map(|Reverse((_, transfer))| transfer)
    }
}

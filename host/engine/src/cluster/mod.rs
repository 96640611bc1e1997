//! A job that spans processes. Each has an engine for its own ranks, and a [`Link`] to the others.
//!
//! Matching happens where the receiver is, and a window is served where its memory is. Process 0
//! finds out when the whole job stands still, and writes the reports.

mod census;
mod link;
mod traffic;
mod verdict;

pub use link::{Arrival, Link, Packet};
pub(crate) use verdict::Testimony;

use crate::sync::{AtomicU64, Mutex};

/// The process that speaks for the job.
const LEADER: u32 = 0;

/// One process's dealings with the others.
pub(crate) struct Cluster {
    /// By process: the bytes of copied messages that it may still be holding for us.
    debts: Box<[AtomicU64]>,
    /// By process: the bytes of its messages that were received since we last told it.
    credits: Box<[AtomicU64]>,
    /// Packets that can set ranks going, and bulk transfers, that this process has begun.
    begun: AtomicU64,
    /// Those that have ended here.
    ended: AtomicU64,
    /// Keeps bulk receives in the order of their acceptances.
    accepting: Mutex<()>,
    /// Held by the one thread that takes in arrivals.
    census: Mutex<census::Census>,
    verdict: Mutex<verdict::Verdict>,
}

impl Cluster {
    pub fn new(processes: u32) -> Self {
        let counters = || (0..processes).map(|_| AtomicU64::new(0)).collect();
        Self {
            debts: counters(),
            credits: counters(),
            begun: AtomicU64::new(0),
            ended: AtomicU64::new(0),
            accepting: Mutex::default(),
            census: Mutex::default(),
            verdict: Mutex::default(),
        }
    }
}

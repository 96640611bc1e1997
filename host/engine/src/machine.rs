//! A machine to simulate, and what a run on it comes to. docs/scaling.md gives the model.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Options, Rank};

/// Where in its memory a counted program has its count of operations, in 8 bytes, during each call
/// to the host. That is the far end of its stack.
pub const COUNT_OFFSET: u32 = 0;

/// Set in that count while `diagnostics.explain` only gives a sample of where the rank computes.
pub const SAMPLE_MARK: u64 = 1 << 63;

/// Nodes that are all alike, each with one link to a switch that never limits them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub name: String,
    /// Without a limit, there are as many as give each rank a core.
    pub nodes: Option<u32>,
    pub cores_per_node: u32,
    /// Of one core.
    pub operations_per_second: f64,
    /// Each node has one such link in each direction.
    pub between_nodes: Interconnect,
    /// Each rank has one such link in each direction.
    pub within_node: Interconnect,
}

/// What a transfer costs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interconnect {
    /// In seconds.
    pub latency: f64,
    /// In bytes a second, unless it has no limit.
    pub bandwidth: Option<f64>,
    /// The seconds for which a message occupies a link, beside those for its bytes.
    pub overhead: f64,
}

impl Machine {
    /// How many consecutive ranks of a job each node holds.
    pub(crate) fn ranks_per_node(&self, job: &Options) -> u32 {
        let crowded = self.nodes.map_or(0, |nodes| job.size().div_ceil(nodes.max(1)));
        job.ranks_per_node.unwrap_or(self.cores_per_node).max(crowded).max(1)
    }

    /// On how many cores a rank's threads can run at once.
    pub(crate) fn cores_per_rank(&self, job: &Options) -> u32 {
        (self.cores_per_node / self.ranks_per_node(job).min(job.size().max(1))).max(1)
    }

    /// Ranks that outnumber their node's cores share them, whether they compute or wait.
    pub(crate) fn nanoseconds_per_operation(&self, job: &Options) -> f64 {
        let sharing = f64::from(self.ranks_per_node(job)) / f64::from(self.cores_per_node.max(1));
        1e9 / self.operations_per_second * sharing.max(1.0)
    }
}

impl Interconnect {
    /// In nanoseconds.
    pub(crate) fn delay(&self) -> u64 {
        (self.latency * 1e9).round() as u64
    }

    /// The nanoseconds for which a message would occupy a link that it had to itself.
    pub(crate) fn work(&self, bytes: f64) -> f64 {
        1e9 * (self.overhead + self.bandwidth.map_or(0.0, |bandwidth| bytes / bandwidth))
    }
}

/// How a rank's time passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// Or sleeping.
    Computing,
    /// It waits for data that is under way.
    Transferring,
    /// It waits for another rank.
    Waiting,
}

/// A line of the user's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line {
    /// Empty if the line is not known.
    pub file: String,
    pub line: u32,
    pub function: String,
    /// The MPI procedure that is called there. Computing has one only if it was too short to be
    /// sampled, and then it is what led up to that call.
    pub call: String,
}

/// A stretch of the critical path, in nanoseconds.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub rank: Rank,
    pub start: u64,
    pub end: u64,
    pub activity: Activity,
    pub line: Arc<Line>,
}

/// What one line adds to the critical path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    pub activity: Activity,
    pub line: Line,
    pub nanoseconds: u64,
}

/// Where the time of a simulated run went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timing {
    pub ranks: u32,
    /// From the job's start to the end of its last rank.
    pub nanoseconds: u64,
    /// Shares of all ranks' time, which add up to 1. A rank that has ended is waiting.
    pub computing: f64,
    pub transferring: f64,
    pub waiting: f64,
    /// If it was asked for: the chain of work and transfers that ended last, the most costly line
    /// first. It adds up to `nanoseconds`.
    pub critical_path: Vec<Cost>,
}

impl fmt::Display for Timing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [computing, transferring, waiting] =
            [self.computing, self.transferring, self.waiting].map(|share| 100.0 * share);
        write!(
            out,
            "simulated time {:.9} s: {computing:.0}% computing, {transferring:.0}% transferring, \
             {waiting:.0}% waiting",
            self.nanoseconds as f64 / 1e9
        )
    }
}

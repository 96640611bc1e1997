//! How a job is to run.

use std::ops::Range;
use std::sync::Arc;

use wasmparser::{Parser, Payload};

use crate::machine::Machine;
use crate::{Rank, limits};

/// One program of a job, and how many consecutive ranks run it.
#[derive(Clone, Debug)]
pub struct Application {
    /// The component, in which reports look up source lines.
    pub component: Arc<[u8]>,
    pub ranks: u32,
}

/// The settings of a job.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub applications: Vec<Application>,
    /// How many threads will call [`crate::Job::next`]. 0 counts as 1, and so does any number
    /// under a seed.
    pub workers: u32,
    /// Every worker has a core to itself, so it may spin briefly before it sleeps.
    pub spin: bool,
    /// Makes the run a pure function of this number.
    pub seed: Option<u64>,
    /// Runs the job in this machine's time, in one process. The programs must count their operations.
    /// It implies a seed, which then decides only what the ranks draw at random.
    pub machine: Option<Machine>,
    /// How many consecutive ranks make a node, and can share memory. More than 1 implies one worker.
    pub ranks_per_node: Option<u32>,
    /// On a machine: find the critical path, as a trace does too.
    pub critical_path: bool,
    /// Look for faults that a run would otherwise survive.
    pub check: bool,
    /// Under `check`, buffer standard sends as in any other run, rather than hold them.
    pub buffer_sends: bool,
    /// End the job, as a failure, once it has long done nothing but poll.
    pub limit_polling: bool,
    /// The program may be a serial one, which fails before `MPI_Init` by its exit code alone.
    pub may_be_serial: bool,
    /// Record calls, messages and attribute events for a trace.
    pub trace: bool,
    /// Add up time and bytes by call and by rank.
    pub stats: bool,
    /// Send every attribute look-up to the registry.
    pub no_attribute_cache: bool,
    /// The bytes that the host may keep for each rank, in place of [`limits::DEFAULT_BUDGET`].
    pub memory: Option<u64>,
    /// How many ranks may be spawned. A host sets it if the job [may spawn](Self::may_spawn).
    pub spare_ranks: u32,
    /// Which of several processes this is, if the job spans them.
    pub share: Option<Share>,
}

/// One process's place among those that hold a job.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub process: u32,
    pub processes: u32,
}

impl Share {
    /// The ranks that this process holds, of a job of `size`.
    pub fn ranks(self, size: u32) -> Range<Rank> {
        let edge = |process: u32| {
            (u64::from(process) * u64::from(size)).div_ceil(self.processes.into()) as Rank
        };
        edge(self.process)..edge(self.process + 1)
    }

    /// The process that holds `rank`, of a job of `size`.
    pub fn process_of(self, rank: Rank, size: u32) -> u32 {
        (u64::from(rank) * u64::from(self.processes) / u64::from(size)) as u32
    }
}

impl Options {
    /// How many ranks the job begins with.
    pub fn size(&self) -> u32 {
        self.applications.iter().fold(0, |sum, application| sum.saturating_add(application.ranks))
    }

    /// How many it may come to have.
    pub fn capacity(&self) -> u32 {
        self.size().saturating_add(self.spare_ranks)
    }

    /// How many of those this process may hold.
    pub fn local_room(&self) -> u32 {
        self.local_ranks().len() as u32 + self.spare_ranks
    }

    /// Whether a program imports one of these functions of `wasmpi:runtime`, and can be served.
    fn asks_for(&self, interface: &str, names: &[&str]) -> bool {
        let interface = format!("wasmpi:runtime/{interface}");
        let asks = |it: &Application| imports(&it.component, &interface, names);
        self.share.is_none() && self.applications.iter().any(asks)
    }

    pub fn may_spawn(&self) -> bool {
        self.asks_for("spawning", &["spawn"])
    }

    /// Whether traffic must be counted for the tool interface, which costs each message a lock.
    pub(crate) fn has_tools(&self) -> bool {
        self.asks_for("tools", &["read", "listen"])
    }

    /// The ranks that this process begins with.
    pub fn local_ranks(&self) -> Range<Rank> {
        self.share.map_or(0..self.size(), |share| share.ranks(self.size()))
    }

    /// The index of the application that `rank` runs.
    pub fn application_of(&self, rank: Rank) -> usize {
        let ends = self.applications.iter().scan(0, |end, application| {
            *end += application.ranks;
            Some(*end)
        });
        ends.take_while(|&end| end <= rank).count()
    }

    pub(crate) fn budget(&self) -> u64 {
        self.memory.unwrap_or(limits::DEFAULT_BUDGET)
    }

    /// Whether ranks announce every MPI call.
    pub fn observed(&self) -> bool {
        self.check || self.trace || self.stats || self.follows_path()
    }

    /// Whether the critical path is found, for which the programs should give samples.
    pub fn follows_path(&self) -> bool {
        self.machine.is_some() && (self.critical_path || self.trace)
    }
}

/// Whether a component's first core module imports one of these functions, in any version.
pub(crate) fn imports(component: &[u8], interface: &str, names: &[&str]) -> bool {
    let section =
        Parser::new(0).parse_all(component).map_while(Result::ok).find_map(|it| match it {
            Payload::ImportSection(imports) => Some(imports),
            _ => None,
        });
    let mut all = section.into_iter().flat_map(|it| it.into_imports().map_while(Result::ok));
    all.any(|it| it.module.split('@').next() == Some(interface) && names.contains(&it.name))
}

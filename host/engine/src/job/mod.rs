//! A job: it composes the engine's rooms, and is the one type that hosts see.

mod check;
mod completions;
mod diagnostics;
mod ending;
mod runtime;
mod simulated;
mod spawning;
mod stall;
mod transport;
mod turns;

use std::sync::Arc;
use std::time::Duration;

pub use spawning::Spawned;
pub use turns::Next;

use crate::budget::Budget;
use crate::cluster::Cluster;
use crate::collectives::Collectives;
use crate::contract::Placement;
use crate::fabric::Fabric;
use crate::messages::Messages;
use crate::observers::Observers;
use crate::ranks::{Ranks, clock};
use crate::registry::Registry;
use crate::scheduler::Scheduler;
use crate::sync::Mutex;
use crate::windows::Windows;
use crate::{Host, Options, Rank};

/// All that the ranks of one job share.
///
/// A method that takes a `rank` first is that rank's call: only its own thread of control may make
/// it, and the rank must be one of this process's.
pub struct Job<H> {
    options: Options,
    ranks: Arc<Ranks<H>>,
    scheduler: Arc<Scheduler<H>>,
    fabric: Arc<Fabric<H>>,
    registry: Registry,
    messages: Messages<H>,
    collectives: Collectives<H>,
    windows: Windows<H>,
    cluster: Cluster<H>,
    observers: Observers,
    watch: Mutex<stall::Watch>,
    spawning: Mutex<spawning::Spawning>,
}

impl<H: Host> Job<H> {
    /// A job whose ranks are all ready to start.
    pub fn new(host: H, mut options: Options) -> Self {
        options.seed = options.seed.or(options.machine.as_ref().map(|_| 0));
        // Atomic instructions are plain ones, so ranks that share memory must take turns.
        let takes_turns = options.seed.is_some() || options.ranks_per_node > Some(1);
        options.workers = if takes_turns { 1 } else { options.workers.max(1) };
        options.spin &= options.workers > 1 || options.share.is_some();
        let ranks = Arc::new(Ranks::new(host, &options));
        let budgets: Vec<_> = ranks.possible().map(|rank| ranks[rank].budget.clone()).collect();
        let scheduler = Arc::new(Scheduler::new(ranks.clone(), &options));
        let observers = Observers::new(&options);
        let has_events = options.observed() || observers.tools().is_some();
        let events = has_events.then(|| Arc::new(observers.subscribe(&budgets, &options)));
        let mut registry = Registry::charged_to(budgets);
        if let Some(events) =
            events.clone().filter(|_| options.trace || observers.tools().is_some())
        {
            registry =
                registry.observed(move |rank, event| events.latest().attribute(rank, &event));
        }
        let fabric = Arc::new(Fabric::new(ranks.clone(), scheduler.clone(), events, &options));
        Self {
            messages: Messages::new(fabric.clone(), &options),
            collectives: Collectives::new(fabric.clone(), &options),
            windows: Windows::new(fabric.clone()),
            cluster: Cluster::new(fabric.clone()),
            watch: Mutex::default(),
            spawning: Mutex::default(),
            options,
            ranks,
            scheduler,
            fabric,
            registry,
            observers,
        }
    }

    pub fn host(&self) -> &H {
        &self.ranks.host
    }

    /// For measuring contention: how often collectives have taken each of their locks.
    pub fn lock_counts(&self) -> Vec<u64> {
        self.collectives.lock_counts()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What serves the `registry` interface.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// What a host charges for whatever else it keeps on a rank's behalf.
    pub fn budget(&self, rank: Rank) -> &Arc<Budget> {
        &self.ranks[rank].budget
    }

    /// `job.locate`.
    pub fn locate(&self, rank: Rank) -> Placement {
        let spawned = self.spawned(rank);
        let own_world = spawned.as_ref().map(|spawned| spawned.world.len() as u32);
        let local = self.options.local_ranks();
        let on_machine = self.options.machine.as_ref().map(|it| it.ranks_per_node(&self.options));
        let node = on_machine.or(self.options.ranks_per_node).map(|ranks| rank / ranks.max(1));
        Placement {
            rank,
            size: own_world.unwrap_or(self.options.size()),
            application: spawned
                .map_or(self.options.application_of(rank) as u32, |it| it.application),
            // A rank's processor name comes of this.
            process: node.unwrap_or(self.fabric.site.share.process),
            first_local: local.start,
            local_size: own_world.unwrap_or(local.len() as u32),
            observed: self.options.observed(),
            checked: self.options.check,
            seeded: self.options.seed.is_some(),
            cache_attributes: !self.options.no_attribute_cache,
        }
    }

    /// `job.now`, and WASI's monotonic clock.
    pub fn now(&self) -> u64 {
        self.ranks.read_clock()
    }

    /// The time, without advancing a simulated clock.
    pub fn time(&self) -> u64 {
        self.ranks.time()
    }

    /// Under a seed, WASI's wall clock: the time since 1970.
    pub fn seeded_date(&self) -> Option<Duration> {
        self.options.seed.map(|_| clock::EPOCH + Duration::from_nanos(self.now()))
    }

    /// Under a seed, WASI's next random number. Bytes are such numbers, least significant first.
    pub fn seeded_random(&self) -> Option<u64> {
        self.ranks.simulation.as_ref().map(clock::Simulation::random)
    }
}

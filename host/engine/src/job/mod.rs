//! A job: its ranks, and the `job` interface.

mod diagnostics;
mod ending;
mod turns;
mod vitals;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_utils::CachePadded;

pub(crate) use turns::LINK_NAP;
pub use turns::Next;
use vitals::Vitals;

use crate::clock::{self, Simulation};
use crate::cluster::Cluster;
use crate::contract::{Completion, Fault, Placement, Span};
use crate::diagnosis::Observer;
use crate::registry::Registry;
use crate::scheduler::{Alarms, Lottery, Workers};
use crate::sync::{AtomicBool, AtomicU32, AtomicU64, Mutex, Ordering::Relaxed};
use crate::transport::{Meetings, Port, Windows};
use crate::{Host, Options, Place, Rank, limits};

/// All that the ranks of one job share.
///
/// A method that takes a `rank` first is that rank's call: only its own thread of control may make
/// it, and the rank must be one of this process's.
pub struct Job<H> {
    pub(crate) host: H,
    options: Options,
    pub(crate) size: u32,
    pub(crate) local: Range<Rank>,
    /// Every rank has a core to itself, so waiting in place is quicker than parking.
    pub(crate) dedicated: bool,
    /// Ports have lanes, which carry no notes and so serve only a job that is not observed.
    pub(crate) lanes: bool,
    observed: bool,
    pub(crate) queue_budget: u64,
    /// `--check` makes standard sends wait for their receives.
    pub(crate) holding: AtomicBool,

    pub(crate) ports: Box<[Port]>,
    pub(crate) windows: Box<[Windows]>,
    pub(crate) meetings: Meetings,
    registry: Registry,
    pub(crate) cluster: Cluster,

    vitals: Box<[CachePadded<Vitals>]>,
    pub(crate) workers: Workers,
    alarms: Alarms,
    pub(crate) lottery: Option<Mutex<Lottery>>,
    simulation: Option<Simulation>,

    ending: AtomicBool,
    /// How often each rank may wait once the job is ending.
    grace: AtomicU32,
    inquiry: Mutex<ending::Inquiry>,
    pub(crate) observer: Arc<Observer>,
    /// The time of the last observed event, which attribute events carry too.
    last_event: Arc<AtomicU64>,
}

impl<H: Host> Job<H> {
    /// A job whose ranks are all ready to start.
    pub fn new(host: H, mut options: Options) -> Self {
        let (size, local, seed) = (options.size(), options.local_ranks(), options.seed);
        options.workers = if seed.is_some() { 1 } else { options.workers.max(1) };
        options.spin &= options.workers > 1 || options.share.is_some();
        let dedicated = options.spin && local.len() <= options.workers as usize;
        let lanes = dedicated && !options.observed();
        let observer = Arc::new(Observer::new(&options));
        let last_event = Arc::new(AtomicU64::new(0));
        let mut registry = Registry::new(size);
        if options.trace {
            let (observer, time) = (observer.clone(), last_event.clone());
            registry = registry.observed(move |rank, event| {
                observer.attribute_event(rank, event, time.load(Relaxed))
            });
        }
        Self {
            host,
            size,
            dedicated,
            lanes,
            observed: options.observed(),
            queue_budget: limits::queue_budget(local.len() as u32),
            holding: AtomicBool::new(options.check),
            ports: (0..size).map(|rank| Port::new(lanes && local.contains(&rank))).collect(),
            windows: (0..size).map(|_| Windows::default()).collect(),
            meetings: Meetings::default(),
            registry,
            cluster: Cluster::new(options.share.map_or(0, |share| share.processes)),
            vitals: (0..size).map(|_| CachePadded::default()).collect(),
            workers: Workers::new(local.clone(), options.workers),
            alarms: Alarms::default(),
            lottery: seed.map(|seed| Mutex::new(Lottery::new(seed))),
            simulation: seed.map(Simulation::new),
            ending: AtomicBool::new(false),
            grace: AtomicU32::new(ending::GRACE_WAITS),
            inquiry: Mutex::default(),
            observer,
            last_event,
            local,
            options,
        }
    }

    pub fn host(&self) -> &H {
        &self.host
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// What serves the `registry` interface.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// `job.locate`.
    pub fn locate(&self, rank: Rank) -> Placement {
        Placement {
            rank,
            size: self.size,
            application: self.options.application_of(rank) as u32,
            process: self.options.share.map_or(0, |share| share.process),
            first_local: self.local.start,
            local_size: self.local.len() as u32,
            observed: self.observed,
            checked: self.options.check,
            seeded: self.simulation.is_some(),
            cache_attributes: !self.options.no_attribute_cache,
        }
    }

    /// `job.now`, and WASI's monotonic clock.
    pub fn now(&self) -> u64 {
        if let Some(simulation) = &self.simulation {
            simulation.advance(clock::TICK);
        }
        self.time()
    }

    /// The time, without advancing a simulated clock.
    pub fn time(&self) -> u64 {
        self.simulation.as_ref().map_or_else(|| self.host.clock(), Simulation::now)
    }

    /// Under a seed, WASI's wall clock: the time since 1970.
    pub fn seeded_date(&self) -> Option<Duration> {
        self.simulation.as_ref().map(|_| clock::EPOCH + Duration::from_nanos(self.now()))
    }

    /// Under a seed, WASI's next random number. Bytes are such numbers, least significant first.
    pub fn seeded_random(&self) -> Option<u64> {
        self.simulation.as_ref().map(Simulation::random)
    }

    #[inline]
    pub(crate) fn vitals(&self, rank: Rank) -> &Vitals {
        &self.vitals[rank as usize]
    }

    /// Passes on a completion that goes straight back to the rank, not through its mailbox.
    #[inline]
    pub(crate) fn settled(&self, rank: Rank, completion: Option<Completion>) -> Option<Completion> {
        completion.inspect(|_| self.vitals(rank).settle())
    }

    /// Checks a span that a rank lends, and returns where it starts.
    #[inline]
    pub(crate) fn lent(&self, rank: Rank, span: Span) -> Result<Place, Fault> {
        // The end must be an address too, so that no offset within a span overflows.
        let end = span.address.checked_add(span.length).ok_or(Fault::OutsideMemory)?;
        let inside = span.length == 0 || u64::from(end) <= self.host.memory_size(rank);
        inside.then_some(Place { rank, address: span.address }).ok_or(Fault::OutsideMemory)
    }

    #[inline]
    pub(crate) fn require_rank(&self, rank: Rank) -> Result<(), Fault> {
        (rank < self.size).then_some(()).ok_or(Fault::NoSuchRank)
    }

    /// Tells the observer something, if the job is observed.
    #[inline]
    pub(crate) fn note<T: Default>(&self, tell: impl FnOnce(&Observer) -> T) -> T {
        if self.observed { tell(&self.observer) } else { T::default() }
    }
}

//! The table of ranks: a row for each, their memories, and the clock that they read.

pub mod clock;
mod path;
mod row;
mod virtual_time;

use std::ops::{Index, Range};

use crossbeam_utils::CachePadded;

use clock::Simulation;
pub use row::{Row, State};
pub use virtual_time::{Clocks, Dependency};

use crate::budget::Budget;
use crate::contract::{Fault, Span};
use crate::evidence::Standing;
use crate::machine::{COUNT_OFFSET, SAMPLE_MARK};
use crate::sync::Ordering::{Acquire, Release};
use crate::sync::{AtomicU32, Mutex, MutexGuard};
use crate::{Host, Options, Place, Rank, limits, lock};

pub struct Ranks<H> {
    pub host: H,
    /// Those that this process may come to hold.
    room: Range<Rank>,
    /// How many the job has. The rows after them are for spawning.
    count: AtomicU32,
    /// What stands in for the host's clock under a seed.
    pub simulation: Option<Simulation>,
    /// On a simulated machine, what stands in for that.
    clocks: Option<Box<Mutex<Clocks>>>,
    rows: Box<[CachePadded<Row>]>,
}

impl<H> Index<Rank> for Ranks<H> {
    type Output = Row;

    #[inline]
    fn index(&self, rank: Rank) -> &Row {
        &self.rows[rank as usize]
    }
}

impl<H: Host> Ranks<H> {
    pub fn new(host: H, options: &Options) -> Self {
        let (size, first) = (options.capacity(), options.local_ranks().start);
        let row = |_| Row::new(Budget::new(options.budget(), limits::margin(size))).into();
        let (simulation, rows) = (options.seed.map(Simulation::new), (0..size).map(row).collect());
        let clocks = options
            .machine
            .as_ref()
            .map(|machine| Mutex::new(Clocks::new(machine, options)).into());
        let (room, count) = (first..first + options.local_room(), options.size().into());
        Self { host, room, count, simulation, clocks, rows }
    }

    /// Those of the whole job.
    #[inline]
    pub fn all(&self) -> Range<Rank> {
        0..self.count.load(Acquire)
    }

    /// Those that it may come to have, for tables by rank.
    pub fn possible(&self) -> Range<Rank> {
        0..self.rows.len() as Rank
    }

    /// Those that this process holds.
    #[inline]
    pub fn local(&self) -> Range<Rank> {
        self.room.start..self.room.end.min(self.all().end)
    }

    /// Makes the ranks before `end` part of the job.
    pub fn grow_to(&self, end: Rank) {
        self.clocks.as_ref().inspect(|clocks| lock(clocks).grow_to(end));
        self.count.store(end, Release);
    }

    /// The time, without advancing a simulated clock.
    pub fn time(&self) -> u64 {
        match &self.simulation {
            None => self.host.clock(),
            Some(_) if self.clocks.is_some() => self.clocks().time(),
            Some(simulation) => simulation.now(),
        }
    }

    /// The time, as the running rank reads it.
    pub fn read_clock(&self) -> u64 {
        match &self.simulation {
            None => {}
            Some(_) if self.clocks.is_some() => {
                return self.clocks().read(|rank| self[rank].activity.get());
            }
            Some(simulation) => simulation.advance(clock::TICK),
        }
        self.time()
    }

    /// The clocks of a job on a simulated machine, with all that the running rank has counted.
    pub fn clocks(&self) -> MutexGuard<'_, Clocks> {
        let mut clocks = lock(self.clocks.as_ref().expect("the job has a machine"));
        if let Some(rank) = clocks.running {
            clocks.count(rank, self.count(rank) & !SAMPLE_MARK);
        }
        clocks
    }

    /// What a counted program has left at [`COUNT_OFFSET`].
    pub fn count(&self, rank: Rank) -> u64 {
        let mut bytes = [0; 8];
        if let Ok(from) = self.lent(rank, Span { address: COUNT_OFFSET, length: 8 }) {
            self.host.read(from, &mut bytes);
        }
        u64::from_le_bytes(bytes)
    }

    /// Checks a span that a rank lends, and returns where it starts.
    #[inline]
    pub fn lent(&self, rank: Rank, span: Span) -> Result<Place, Fault> {
        // The end must be an address too, so that no offset within a span overflows.
        let end = span.address.checked_add(span.length).ok_or(Fault::OutsideMemory)?;
        let inside = span.length == 0 || u64::from(end) <= self.host.memory_size(rank);
        inside.then_some(Place { rank, address: span.address }).ok_or(Fault::OutsideMemory)
    }

    #[inline]
    pub fn require(&self, rank: Rank) -> Result<(), Fault> {
        self.all().contains(&rank).then_some(()).ok_or(Fault::NoSuchRank)
    }

    /// A number that changes whenever a local rank does something that could let another go on.
    pub fn activity(&self) -> u32 {
        self.local().map(|rank| self[rank].activity.get()).fold(0, u32::wrapping_add)
    }

    pub fn all_exited(&self) -> bool {
        self.local().all(|rank| matches!(self[rank].standing(), Standing::Exited(_)))
    }
}

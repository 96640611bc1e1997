//! This process's membership of the site's MPI job, and the engine's link through it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use wasmpi_engine::cluster::{Arrival, Link, Packet};
use wasmpi_engine::contract::Completion;
use wasmpi_engine::{Place, Share, lock};

use super::wire::{Direction, Event, Wire};
use crate::memory::Memories;

/// Over TCP, MPICH 4.0's `MPI_Finalize` hangs if another process is still inside an earlier call,
/// as one may be in the last barrier. This lets them all leave it.
const QUIET_BEFORE_FINALIZING: Duration = Duration::from_millis(100);

/// The processes of a job. A process joins once, and runs one job.
#[derive(Clone)]
pub struct Cluster(Arc<Site>);

struct Site {
    share: Share,
    /// The processes on this machine, this one included.
    neighbours: u32,
    /// Every call of MPI is made under this lock. It is `None` once the process has left.
    session: Mutex<Option<(Wire, Universe)>>,
}

impl Cluster {
    /// Initializes the site's MPI.
    pub fn join() -> Result<Self> {
        let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)
            .context("MPI is already initialized in this process")?;
        ensure!(threading >= Threading::Serialized, "the site's MPI lacks MPI_THREAD_SERIALIZED");
        let world = universe.world();
        let share = Share { process: world.rank() as u32, processes: world.size() as u32 };
        let neighbours = world.split_shared(0).size() as u32;
        Ok(Self(Arc::new(Site {
            share,
            neighbours,
            session: Mutex::new(Some((Wire::open(), universe))),
        })))
    }

    /// Which process this is, of how many.
    pub fn share(&self) -> Share {
        self.0.share
    }

    /// Finalizes the site's MPI, once every process has come here.
    pub fn leave(&self) {
        if let Some((wire, universe)) = lock(&self.0.session).take() {
            wire.close();
            if self.0.neighbours < self.0.share.processes {
                std::thread::sleep(QUIET_BEFORE_FINALIZING);
            }
            drop(universe);
        }
    }

    /// Has the launcher end all processes, since this one cannot take part.
    pub fn abandon(&self) {
        // Launchers drop output that is still on its way when a job aborts.
        std::thread::sleep(Duration::from_millis(100));
        let _session = lock(&self.0.session);
        SimpleCommunicator::world().abort(1)
    }

    /// This process's part of the cores that it may run on. If the launcher bound it to some of the
    /// machine's, they are all its own.
    pub(crate) fn cores(&self, allowed: u32) -> u32 {
        let _session = lock(&self.0.session);
        let machine = SimpleCommunicator::world().split_shared(0);
        let allowed_set = rustix::thread::sched_getaffinity(None).unwrap_or_default();
        let mine: Vec<_> = (0..rustix::thread::CpuSet::MAX_CPU)
            .map(|cpu| u8::from(allowed_set.is_set(cpu)))
            .collect();
        let mut any = vec![0u8; mine.len()];
        machine.all_reduce_into(&mine[..], &mut any[..], SystemOperation::max());
        allowed.min(any.iter().map(|&used| u32::from(used)).sum::<u32>() / self.0.neighbours)
    }

    pub(crate) fn link(&self, memories: Arc<Memories>) -> Box<dyn Link + Send + Sync> {
        Box::new(SiteLink { site: self.0.clone(), memories })
    }
}

struct SiteLink {
    site: Arc<Site>,
    memories: Arc<Memories>,
}

impl SiteLink {
    fn wire<T>(&self, use_it: impl FnOnce(&mut Wire) -> T) -> Option<T> {
        lock(&self.site.session).as_mut().map(|(wire, _)| use_it(wire))
    }
}

impl Link for SiteLink {
    fn post(&self, process: u32, packet: &Packet, payload: &[u8]) {
        self.wire(|wire| {
            wire.post(process, |bytes| {
                let mut bytes = postcard::to_extend(packet, bytes).expect("a packet is plain data");
                bytes.extend(payload);
                bytes
            });
        });
    }

    fn send_bulk(&self, process: u32, from: Place, length: u32, then: Completion) {
        self.wire(|wire| {
            wire.transfer(Direction::Send, process, &self.memories, from, length, then)
        });
    }

    fn receive_bulk(&self, process: u32, to: Place, length: u32, then: Completion) {
        self.wire(|wire| {
            wire.transfer(Direction::Receive, process, &self.memories, to, length, then)
        });
    }

    fn fetch<'a>(&self, storage: &'a mut Vec<u8>) -> Option<Arrival<'a>> {
        Some(match self.wire(|wire| wire.next(storage))?? {
            Event::Transferred(rank, completion) => Arrival::Transferred(rank, completion),
            Event::Packet { process } => {
                let (packet, payload) = postcard::take_from_bytes(storage).unwrap_or_else(|_| {
                    eprintln!("wasmpi: error: process {process} runs another build of wasmpi");
                    Cluster(self.site.clone()).abandon();
                    std::process::exit(1)
                });
                Arrival::Packet { process, packet, payload }
            }
        })
    }
}

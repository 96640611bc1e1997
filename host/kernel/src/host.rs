//! What the kernel needs of its host, and of the job's engine.

use std::time::Duration;

use wasmpi_engine::console::Stream;
use wasmpi_engine::{Host, Job, Options, Place, Rank};

use crate::errno::Result;

/// The host's standard streams, clocks and randomness. A seed takes the place of the last two.
pub trait Machine {
    /// Writes all of `bytes` to a rank's standard output or error.
    fn print(&self, rank: Rank, stream: Stream, bytes: &[u8]) -> Result<()>;

    /// Whether reading rank 0's standard input would not block. If it would, the host must rouse
    /// that rank once it would not.
    fn input_is_ready(&self) -> bool;

    /// Takes input that is ready, and returns how many bytes that is: none at its end.
    fn read_input(&self, into: &mut [u8]) -> usize;

    /// The time since 1970.
    fn date(&self) -> Duration;

    /// The least step of the engine's clock, in nanoseconds.
    fn resolution(&self) -> u64;

    /// The nanoseconds for which the calling rank has run. Under a seed, they are the engine's.
    fn processor_time(&self, rank: Rank) -> u64;

    /// Fills `bytes` with what nobody can guess.
    fn entropy(&self, bytes: &mut [u8]) -> Result<()>;
}

/// A [`Job`], whatever its host.
pub(crate) trait Engine {
    fn memories(&self) -> &dyn Host;
    fn options(&self) -> &Options;
    fn now(&self) -> u64;
    fn time(&self) -> u64;
    fn seeded_random(&self) -> Option<u64>;
    fn rouse(&self, rank: Rank);
    fn is_ahead(&self) -> bool;
    /// The number in a rank's processor name.
    fn node(&self, rank: Rank) -> u32;

    fn read(&self, rank: Rank, address: u32, into: &mut [u8]) {
        self.memories().read(Place { rank, address }, into);
    }

    fn write(&self, rank: Rank, address: u32, bytes: &[u8]) {
        self.memories().write(Place { rank, address }, bytes);
    }

    /// The time since 1970. Asking does not advance a simulated clock, so a run does not depend on
    /// which of its files are in memory.
    fn date(&self, machine: &dyn Machine) -> Duration {
        match self.options().seed {
            Some(_) => wasmpi_engine::SEEDED_EPOCH + Duration::from_nanos(self.time()),
            None => machine.date(),
        }
    }

    fn random(&self, machine: &dyn Machine, bytes: &mut [u8]) -> Result<()> {
        if self.options().seed.is_none() {
            return machine.entropy(bytes);
        }
        for chunk in bytes.chunks_mut(8) {
            let number = self.seeded_random().unwrap_or_default();
            chunk.copy_from_slice(&number.to_le_bytes()[..chunk.len()]);
        }
        Ok(())
    }
}

impl<H: Host> Engine for Job<H> {
    fn memories(&self) -> &dyn Host {
        self.host()
    }

    fn options(&self) -> &Options {
        self.options()
    }

    fn now(&self) -> u64 {
        self.now()
    }

    fn time(&self) -> u64 {
        self.time()
    }

    fn seeded_random(&self) -> Option<u64> {
        self.seeded_random()
    }

    fn rouse(&self, rank: Rank) {
        self.rouse(rank);
    }

    fn is_ahead(&self) -> bool {
        self.is_ahead()
    }

    fn node(&self, rank: Rank) -> u32 {
        self.locate(rank).process
    }
}

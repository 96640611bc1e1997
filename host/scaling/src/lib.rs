//! What the command and the page both need around a simulated machine: its file, programs that
//! count their operations, and the study of runs at several sizes. It does no I/O.

pub mod machines;
mod plot;
mod sizes;
mod study;
mod tables;

use anyhow::{Context, Result};
use wasmpi_engine::Options;
pub use wasmpi_engine::machine::{Activity, Cost, Interconnect, Line, Machine, Timing};
use wasmpi_engine::machine::{COUNT_OFFSET, SAMPLE_MARK};
use wasmpi_passes::count::{self, Counter};
use wasmpi_passes::unfuse;
pub use wasmpi_passes::unfuse::may_fuse;

pub use sizes::{argument_for, is_weak, parse_sizes};
pub use study::{CostlyLine, Run, Study};

/// The C source of the MPI program that measures a real machine, and prints its file.
pub const CALIBRATION: &str = include_str!("calibrate.c");

/// What a job needs of a component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    /// It computes alike in every host.
    Seeded,
    /// It also counts its operations, for a simulated machine.
    Counted,
    /// It also tells at which lines it computes, which makes it slower and changes no count.
    Sampled,
}

impl Variant {
    pub const COUNT: usize = 3;

    /// `None` if the component serves the job as it is.
    pub fn of(component: &[u8], job: &Options) -> Option<Self> {
        match job.machine {
            Some(_) => Some(if job.follows_path() { Self::Sampled } else { Self::Counted }),
            None => (job.seed.is_some() && may_fuse(component)).then_some(Self::Seeded),
        }
    }

    pub fn make(self, component: &[u8]) -> Result<Vec<u8>> {
        let unfused = may_fuse(component).then(|| unfuse::component(component)).transpose()?;
        let component = unfused.as_deref().unwrap_or(component);
        if self == Self::Seeded {
            return Ok(component.to_vec());
        }
        let sample_mark = (self == Self::Sampled).then_some(SAMPLE_MARK);
        let counted = count::component(component, Counter { offset: COUNT_OFFSET, sample_mark });
        counted.context("its operations cannot be counted")
    }
}

//! Runs an MPI component as many ranks under wasmtime.
//!
//! ```no_run
//! use wasmpi_runtime::{Launch, Program};
//!
//! let program = Program::load("ring.wasm", std::fs::read("ring.wasm")?)?;
//! let mut launch = Launch::new(&program, 64);
//! launch.check = true;
//! let finished = launch.run()?;
//! assert_eq!(finished.outcome.exit_code, 0);
//! println!("{}", String::from_utf8_lossy(&finished.stdout));
//! # anyhow::Ok(())
//! ```

mod address_space;
mod cluster;
mod code;
mod compiled;
mod imports;
mod launch;
mod linux;
mod memory;
mod meter;
mod native;
mod outlet;
mod program;
mod rank;
pub mod registry;
mod running;
mod unwrapped;
mod wasi;
mod workers;

pub use address_space::jobs_that_fit;
pub use cluster::Cluster;
pub use launch::{Application, Input, Launch, MAX_RANKS, Output};
pub use outlet::Outlet;
pub use program::Program;
pub use running::{Finished, Running, Stopper};
pub use wasmpi_engine::diagnosis::{Outcome, Report};
pub use wasmpi_scaling::{Machine, Timing, machines};

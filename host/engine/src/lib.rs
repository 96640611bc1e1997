//! The engine of a wasmpi job: everything that its ranks share.
//!
//! A host makes one [`Job`], forwards each rank's WIT imports to it by the table of `wasmpi-imports`,
//! and asks the job which rank to run next. The engine does no I/O, knows no WebAssembly runtime and
//! spawns no thread, so the same code serves wasmtime, the browser and a standalone program.

pub mod budget;
pub mod cluster;
mod collectives;
pub mod console;
pub mod contract;
pub mod diagnosis;
mod events;
pub mod evidence;
mod fabric;
mod host;
mod job;
pub mod limits;
mod link;
pub mod machine;
mod messages;
mod observers;
mod options;
mod ranks;
pub mod registry;
mod scheduler;
mod source;
pub mod text;
mod windows;

pub use contract::Place;
pub use host::Host;
pub use job::{Job, Next, Spawned};
pub use options::{Application, Options, Share};
pub use ranks::clock::{EPOCH as SEEDED_EPOCH, SEEDED_PROGRAM_NAME, TICK as SEEDED_TICK};

/// A rank's number in the whole job.
pub type Rank = u32;
/// A rank's name for one of its pending operations.
pub type Token = u32;
/// What keeps one communicator's or window's traffic apart from all other.
pub type Context = u64;

/// The primitives under the scheduler, named apart so that its model check can supply others.
mod sync {
    pub use std::hint::spin_loop;
    pub use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering, fence};
    pub use std::sync::{Condvar, Mutex, MutexGuard};
}

/// Locks a mutex. Poison is ignored: a job that saw a panic is ending, and must still report.
pub fn lock<T: ?Sized>(mutex: &sync::Mutex<T>) -> sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

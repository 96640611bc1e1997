//! How ranks fit into this process's address space, and what to say when they do not.

use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};

use crate::program::{HOST_STACK, NATIVE_STACK};

/// All that a rank can address.
pub(crate) const WHOLE_MEMORY: u64 = 1 << 32;
pub(crate) const WASM_PAGE: u64 = 64 << 10;

/// A worker's stack, and the arena that `malloc` reserves for its thread.
const WORKER_BYTES: u64 = 130 << 20;
/// A memory and a stack, each with its inaccessible part.
const MAPPINGS_PER_RANK: u64 = 4;
const MAPPINGS_OF_HOST: u64 = 1000;
/// The most ranks that have mappings of their own. More would pass Linux's usual 65,530, and soon
/// the address space.
const MOST_UNPACKED: u32 = 16_000;
/// The longest range that is sure to be free.
const ADDRESS_SPACE: u64 = 1 << 46;

/// How many jobs of so many ranks this process can run at once.
pub fn jobs_that_fit(ranks: u32) -> usize {
    (MOST_UNPACKED / ranks.max(1)).max(1) as usize
}

/// What stops an access outside a rank's memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bounds {
    /// All that it can address is reserved, so the access faults.
    Reserved,
    /// Each access is checked. That is slower, and loses the address of a bad one.
    Checked,
    /// The same, with no gap between one rank's memory and the next.
    Packed,
}

impl Bounds {
    /// Checks only if the mappings or `ulimit -v` leave no room for reservations. `spare` ranks may
    /// be spawned.
    pub fn for_job(ranks: u32, spare: u32, workers: u32) -> Self {
        if ranks + spare > MOST_UNPACKED || spare_mappings(ranks + spare) == 0 {
            return Self::Packed;
        }
        let fits = share(ranks, workers, Self::Reserved) == WHOLE_MEMORY;
        if fits { Self::Reserved } else { Self::Checked }
    }

    /// The inaccessible bytes after a memory's capacity.
    pub fn guard(self) -> u64 {
        match self {
            Self::Reserved => 32 << 20,
            Self::Checked => WASM_PAGE,
            Self::Packed => 0,
        }
    }
}

fn first_number(path: &str) -> Option<u64> {
    std::fs::read_to_string(path).ok()?.split_whitespace().next()?.parse().ok()
}

/// The size to which each rank's memory can grow in the address space. An eighth of what is free stays
/// the host's, for messages and files in memory.
pub(crate) fn share(ranks: u32, workers: u32, bounds: Bounds) -> u64 {
    let (limit, used) = match getrlimit(Resource::As).current {
        Some(limit) => (
            limit,
            first_number("/proc/self/statm").unwrap_or(0) * rustix::param::page_size() as u64,
        ),
        None if bounds == Bounds::Packed => (ADDRESS_SPACE, 0),
        None => return WHOLE_MEMORY,
    };
    let free = limit.saturating_sub(used + u64::from(workers) * WORKER_BYTES);
    let beside = (NATIVE_STACK + HOST_STACK) as u64 + WASM_PAGE + bounds.guard();
    let share = (free / 8 * 7 / u64::from(ranks)).saturating_sub(beside);
    share.min(WHOLE_MEMORY) / WASM_PAGE * WASM_PAGE
}

/// For ranks whose [`share`] is too small.
pub(crate) fn too_little(ranks: u32, share: u64) -> String {
    let leaves = format!("leaves each of {ranks} ranks {} MiB of memory", share >> 20);
    match getrlimit(Resource::As).current {
        Some(limit) => {
            format!("`ulimit -v {}` {leaves}; raise it, or run fewer ranks", limit >> 10)
        }
        None => format!("the address space {leaves}; run fewer ranks"),
    }
}

/// How many mappings Linux allows a process.
static MAPPINGS_ALLOWED: LazyLock<u64> =
    LazyLock::new(|| first_number("/proc/sys/vm/max_map_count").unwrap_or(u32::MAX.into()));

/// How many are left beside those of so many ranks.
pub(crate) fn spare_mappings(ranks: u32) -> usize {
    MAPPINGS_ALLOWED.saturating_sub(u64::from(ranks) * MAPPINGS_PER_RANK + MAPPINGS_OF_HOST)
        as usize
}

//! What the engine needs of whoever embeds it.

use std::sync::Arc;

use crate::link::Link;
use crate::{Options, Place, Rank};

/// The ranks' memories, and a clock.
///
/// The engine checks every range against [`Host::memory_size`] when it is lent. A memory must
/// therefore never shrink, and must outlive its rank. Its owner may be running during any access.
/// A range of no bytes may have any address.
pub trait Host {
    /// The present size of a rank's memory, in bytes.
    fn memory_size(&self, rank: Rank) -> u64;

    /// Fills `into` from a rank's memory.
    fn read(&self, from: Place, into: &mut [u8]);

    /// Stores `bytes` in a rank's memory.
    fn write(&self, to: Place, bytes: &[u8]);

    /// Copies between ranks' memories, or within one. The two ranges may overlap.
    fn copy(&self, from: Place, to: Place, length: u32);

    /// Nanoseconds since the job began. It is not called under a seed.
    fn clock(&self) -> u64;

    /// Gives `length` bytes at a place the pages that the first `members` callers with this node, key
    /// and length all get. Returns false if it cannot. No other rank is running.
    fn share(&self, _key: (u32, u64), _members: u32, _at: Place, _length: u32) -> bool {
        false
    }

    /// Gives a rank pages of its own again, if it has shared some at this place.
    fn unshare(&self, _at: Place) {}

    /// The component that ranks are to run if this file is spawned, or `None` if it is no program.
    fn prepare(&self, _file: Vec<u8>, _job: &Options) -> Option<Arc<[u8]>> {
        None
    }

    /// The job has notices to take, has begun to end, or is over. Any thread may call this.
    fn attend(&self) {}

    /// The way to the other processes, if the job's options give this one a share.
    fn link(&self) -> Option<&dyn Link> {
        None
    }
}

//! Pages that lie in several ranks' memories, for shared windows.

use std::collections::HashMap;
use std::ffi::c_void;
use std::io;
use std::ptr;

use rustix::mm::{self, MapFlags};
use wasmpi_engine::{Place, Rank, lock};

use super::{Memories, READ_WRITE};

const PAGE: u32 = crate::address_space::WASM_PAGE as u32;

/// A node, a key and a length.
type Name = (u32, u64, u32);

/// The host's own mapping of some pages, which it keeps until all members have them.
struct Offer {
    address: usize,
    length: usize,
    /// How many members are yet to come.
    missing: u32,
    /// The range of the one that came first.
    first: (Rank, u32),
}

impl Offer {
    fn new(first: Place, length: usize, missing: u32) -> io::Result<Self> {
        let flags = MapFlags::SHARED | MapFlags::NORESERVE;
        // SAFETY: the kernel picks the address, so nothing is replaced.
        let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), length, READ_WRITE, flags)? };
        Ok(Self {
            address: start.expose_provenance(),
            length,
            missing,
            first: (first.rank, first.address),
        })
    }

    fn start(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// # Safety
    /// `to` must be a range of a rank's memory, as long as the offer.
    #[cfg(target_os = "linux")]
    unsafe fn map_at(&self, to: *mut u8) -> io::Result<()> {
        let flags = mm::MremapFlags::MAYMOVE;
        // SAFETY: an old length of 0 maps the same pages again, in place of the caller's range alone.
        unsafe { mm::mremap_fixed(self.start(), 0, self.length, flags, to.cast())? };
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    unsafe fn map_at(&self, _: *mut u8) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        // SAFETY: nothing points into the host's mapping. The ranks' have the pages for themselves.
        unsafe { mm::munmap(self.start(), self.length) }.ok();
    }
}

#[derive(Default)]
pub(super) struct SharedPages {
    offers: HashMap<Name, Offer>,
    /// The length of each range that a rank shares, and the sum of those for each rank.
    ranges: HashMap<(Rank, u32), u32>,
    totals: HashMap<Rank, usize>,
}

/// Gives a range of a rank's memory fresh pages of its own.
///
/// # Safety
/// No reference to the range may exist.
unsafe fn renew(start: *mut u8, length: usize) {
    let flags = MapFlags::PRIVATE | MapFlags::NORESERVE | MapFlags::FIXED;
    // SAFETY: only the caller's range is replaced, and it stays readable and writable.
    let renewed = unsafe { mm::mmap_anonymous(start.cast(), length, READ_WRITE, flags) };
    // With a hole in its memory the rank must not go on, and the job's one worker ends here.
    renewed.expect("a range that was mapped can be mapped again");
}

impl Memories {
    /// See [`wasmpi_engine::Host::share`]. `spare_mappings` is how many more Linux allows the process.
    pub fn share(&self, name: Name, members: u32, at: Place, spare_mappings: usize) -> bool {
        let (shared, length) = (&mut *lock(&self.shared), name.2);
        let is_whole = length > 0 && length.is_multiple_of(PAGE) && at.address.is_multiple_of(PAGE);
        // Each range also splits the mapping that it lies in.
        let has_room = 2 * (shared.ranges.len() + 1) + shared.offers.len() < spare_mappings;
        // Ranges that overlap would let a rank keep more pages alive than it has memory.
        let total = shared.totals.get(&at.rank).unwrap_or(&0) + length as usize;
        let is_new =
            total <= self.size(at.rank) && !shared.ranges.contains_key(&(at.rank, at.address));
        let start = self.pointer(at, length as usize).filter(|_| is_whole && has_room && is_new);
        let Some(start) = start else { return false };
        let known = shared.offers.remove(&name).map(Ok);
        let Ok(mut offer) = known.unwrap_or_else(|| Offer::new(at, length as usize, members))
        else {
            return false;
        };
        // SAFETY: `pointer` checked the range, and the host makes no references to rank memory.
        if unsafe { offer.map_at(start) }.is_err() {
            // SAFETY: as above. A failure may have left the range unmapped.
            unsafe { renew(start, length as usize) };
            return false;
        }
        shared.ranges.insert((at.rank, at.address), length);
        shared.totals.insert(at.rank, total);
        offer.missing = offer.missing.saturating_sub(1);
        if offer.missing > 0 {
            shared.offers.insert(name, offer);
        }
        true
    }

    pub fn unshare(&self, at: Place) {
        let shared = &mut *lock(&self.shared);
        let Some(length) = shared.ranges.remove(&(at.rank, at.address)) else { return };
        shared.totals.entry(at.rank).and_modify(|total| *total -= length as usize);
        // Pages that were offered in vain must not outlive their users.
        shared.offers.retain(|_, offer| offer.first != (at.rank, at.address));
        // SAFETY: `pointer` checked the range, and the host makes no references to rank memory.
        self.pointer(at, length as usize)
            .inspect(|&start| unsafe { renew(start, length as usize) });
    }
}

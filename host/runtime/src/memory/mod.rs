//! Rank memories: mappings that never move and that outlive their ranks, so that any thread can
//! reach what a rank has lent. All of this crate's access to them is here, but that the site's MPI is
//! given pointers that come from here.
#![allow(unsafe_code)]

mod creator;
mod packed;
mod shared;

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};
use wasmpi_engine::{Place, Rank};

pub use creator::Creator;
use packed::Slots;
pub use packed::Stacks;

const READ_WRITE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

/// Address space, which takes memory only where it is touched.
struct Reservation {
    base: *mut u8,
    length: usize,
}

// SAFETY: it belongs to no thread, and its bytes are reached only through raw pointers.
unsafe impl Send for Reservation {}
// SAFETY: as above.
unsafe impl Sync for Reservation {}

impl Reservation {
    fn new(length: usize, access: ProtFlags) -> std::io::Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: the kernel picks the address, so nothing is replaced.
        let base = unsafe { mm::mmap_anonymous(ptr::null_mut(), length, access, flags)? };
        Ok(Self { base: base.cast(), length })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the last owner is gone, so neither wasmtime nor a loan points into it.
        unsafe { mm::munmap(self.base.cast(), self.length) }.ok();
    }
}

/// One rank's memory, of which the first `length` bytes are in use.
struct Mapping {
    base: *mut u8,
    /// The bytes that it may grow to.
    capacity: usize,
    length: AtomicUsize,
    /// What lies past its length is inaccessible.
    is_guarded: bool,
    _reservation: Arc<Reservation>,
}

// SAFETY: as for its reservation, into which `base` points.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    fn new(memories: &Memories, reserved: usize, guard: usize) -> std::io::Result<Self> {
        let (capacity, is_guarded) = (memories.capacity.max(reserved), reserved + guard > 0);
        let (base, _reservation) = match memories.packed.as_ref().filter(|_| !is_guarded) {
            Some(packed) => packed.memories.take()?,
            None => Reservation::new(capacity + guard, ProtFlags::empty())
                .map(|it| (it.base, it.into()))?,
        };
        Ok(Self { base, capacity, length: AtomicUsize::new(0), is_guarded, _reservation })
    }

    /// Only the owning rank calls this.
    fn grow_to(&self, length: usize) -> std::io::Result<()> {
        let old = self.length.load(Ordering::Relaxed);
        if length > self.capacity {
            return Err(std::io::ErrorKind::OutOfMemory.into());
        }
        if length > old && self.is_guarded {
            let added = self.base.wrapping_add(old).cast::<c_void>();
            // SAFETY: the range lies within the reservation, and only gains permissions.
            unsafe {
                mm::mprotect(added, length - old, MprotectFlags::READ | MprotectFlags::WRITE)?
            };
        }
        self.length.fetch_max(length, Ordering::Release);
        Ok(())
    }
}

struct Packed {
    memories: Slots,
    stacks: Slots,
}

/// The memories of a job's ranks.
///
/// The owner of a memory may be running during any access. Bytes therefore move only by raw copies,
/// and no reference to them is ever made: a rank that races with its own loan gets torn bytes, as it
/// would from a network card, and the host decides nothing by them. Strings and lists are copied
/// out first, and only the copy is checked.
pub struct Memories {
    mappings: Box<[OnceLock<Arc<Mapping>>]>,
    /// The size to which each may grow.
    capacity: usize,
    packed: Option<Packed>,
    shared: Mutex<shared::SharedPages>,
}

thread_local! {
    /// The rank that this thread is instantiating. wasmtime does not tell a creator the store.
    static INSTANTIATING: RefCell<Option<(Arc<Memories>, Rank)>> = const { RefCell::new(None) };
}

impl Memories {
    pub fn new(ranks: u32, capacity: usize) -> Self {
        Self {
            mappings: (0..ranks).map(|_| OnceLock::new()).collect(),
            capacity,
            packed: None,
            shared: <_>::default(),
        }
    }

    /// Reserves the memories and the stacks of so many ranks at once.
    pub fn pack(&mut self, ranks: u32, stack_bytes: usize) -> std::io::Result<()> {
        let (memories, stacks) =
            (Slots::new(ranks, self.capacity)?, Slots::new(ranks, stack_bytes)?);
        self.packed = Some(Packed { memories, stacks });
        Ok(())
    }

    /// Takes the first memory that `instantiate` creates on this thread for `rank`'s.
    pub fn adopt<T>(self: &Arc<Self>, rank: Rank, instantiate: impl FnOnce() -> T) -> T {
        INSTANTIATING.set(Some((self.clone(), rank)));
        let result = instantiate();
        INSTANTIATING.set(None);
        result
    }

    /// How many ranks have mappings of their own.
    pub fn unpacked(&self) -> u32 {
        if self.packed.is_some() { 0 } else { self.mappings.len() as u32 }
    }

    #[inline]
    pub fn size(&self, rank: Rank) -> usize {
        self.mappings[rank as usize]
            .get()
            .map_or(0, |mapping| mapping.length.load(Ordering::Acquire))
    }

    /// The start of a range that lies in its rank's memory, and stays valid while `self` lives.
    #[inline(always)]
    pub fn pointer(&self, place: Place, length: usize) -> Option<*mut u8> {
        let mapping = self.mappings.get(place.rank as usize)?.get()?;
        let inside = place.address as usize + length <= mapping.length.load(Ordering::Acquire);
        inside.then(|| mapping.base.wrapping_add(place.address as usize))
    }

    #[inline(always)]
    pub fn read(&self, from: Place, into: &mut [u8]) {
        if let Some(from) = self.pointer(from, into.len()) {
            // SAFETY: `pointer` checked the range, and a host slice is no part of a rank's memory.
            unsafe { move_bytes(from, into.as_mut_ptr(), into.len()) };
        }
    }

    #[inline(always)]
    pub fn write(&self, to: Place, bytes: &[u8]) {
        if let Some(to) = self.pointer(to, bytes.len()) {
            // SAFETY: as in `read`.
            unsafe { move_bytes(bytes.as_ptr(), to, bytes.len()) };
        }
    }

    #[inline]
    pub fn copy(&self, from: Place, to: Place, length: usize) {
        if let (Some(from), Some(to)) = (self.pointer(from, length), self.pointer(to, length)) {
            // SAFETY: `pointer` checked both ranges, and `move_bytes` allows them to overlap.
            unsafe { move_bytes(from, to, length) };
        }
    }
}

/// Too few bytes for glibc to copy them with `rep movsb`.
const PIECE: usize = 2048;

/// On AMD processors `rep movsb` is some 18 times slower when the two addresses nearly agree modulo
/// 4096, as like buffers of two ranks often do. On Intel's it is the quickest way.
static COPY_IN_PIECES: LazyLock<bool> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    return std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() != *b"Genu";
    #[cfg(not(target_arch = "x86_64"))]
    false
});

/// # Safety
/// As for [`ptr::copy`].
#[inline(always)]
unsafe fn move_bytes(from: *const u8, to: *mut u8, length: usize) {
    // SAFETY: each arm gives a `T` that is between half the length and all of it.
    unsafe {
        match length {
            0 => {}
            4..8 => move_ends::<u32>(from, to, length),
            8..=16 => move_ends::<u64>(from, to, length),
            17..=32 => move_ends::<u128>(from, to, length),
            _ => move_in_pieces(from, to, length),
        }
    }
}

/// Moves a short message without a call, in stores from which the processor can forward to loads.
///
/// # Safety
/// As for [`ptr::copy`], with a `length` of one to two `T`s.
#[inline(always)]
unsafe fn move_ends<T>(from: *const u8, to: *mut u8, length: usize) {
    let last = length - size_of::<T>();
    // SAFETY: both ends lie within the ranges, and both are read before either is written.
    unsafe {
        let head = from.cast::<T>().read_unaligned();
        let tail = from.add(last).cast::<T>().read_unaligned();
        to.cast::<T>().write_unaligned(head);
        to.add(last).cast::<T>().write_unaligned(tail);
    }
}

/// # Safety
/// As for [`ptr::copy`].
#[inline]
unsafe fn move_in_pieces(from: *const u8, to: *mut u8, length: usize) {
    let mut done = 0;
    // SAFETY: the pieces lie within the caller's ranges, and ranges that overlap move in one piece.
    unsafe {
        while length - done > PIECE && from.addr().abs_diff(to.addr()) >= length && *COPY_IN_PIECES
        {
            ptr::copy(from.add(done), to.add(done), PIECE);
            done += PIECE;
        }
        ptr::copy(from.add(done), to.add(done), length - done);
    }
}

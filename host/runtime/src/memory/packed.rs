//! Memories and stacks that lie end to end in a few mappings, for more ranks than Linux has mappings.
//!
//! No inaccessible region parts them. Native code checks each access against its memory's size
//! instead, and each frame against its stack's limit.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustix::mm::{self, Advice};
use rustix::param::page_size;
use wasmtime::{StackCreator, StackMemory};

use super::{INSTANTIATING, READ_WRITE, Reservation};

/// Zeroed slots of one size. None is given out twice.
pub(super) struct Slots {
    all: Arc<Reservation>,
    bytes: usize,
    taken: AtomicUsize,
}

/// A slot's start, and what keeps it mapped.
pub(super) type Slot = (*mut u8, Arc<Reservation>);

fn reserve(bytes: usize) -> std::io::Result<Arc<Reservation>> {
    let reservation = Reservation::new(bytes.max(1), READ_WRITE)?;
    // Or a rank's first touch could cost 2 MiB. A kernel without huge pages refuses the advice.
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents.
    unsafe { mm::madvise(reservation.base.cast(), bytes, Advice::LinuxNoHugepage) }.ok();
    Ok(Arc::new(reservation))
}

impl Slots {
    pub fn new(count: u32, bytes: usize) -> std::io::Result<Self> {
        Ok(Self { all: reserve(count as usize * bytes)?, bytes, taken: AtomicUsize::new(0) })
    }

    /// Past the last, as for spawned ranks, each is a mapping of its own.
    pub fn take(&self) -> std::io::Result<Slot> {
        let start = self.taken.fetch_add(1, Relaxed) * self.bytes;
        if start + self.bytes <= self.all.length {
            return Ok((self.all.base.wrapping_add(start), self.all.clone()));
        }
        reserve(self.bytes).map(|own| (own.base, own))
    }
}

/// Gives wasmtime the stacks of a packed job's ranks.
pub struct Stacks;

// SAFETY: each stack is a zeroed slot of whole pages, which nothing else is given. A guest's frames
// stay within `max_wasm_stack`, which its code checks, and the host's within the margin below that.
unsafe impl StackCreator for Stacks {
    fn new_stack(&self, size: usize, _: bool) -> wasmtime::Result<Box<dyn StackMemory>> {
        unsafe extern "C" {
            fn madvise(start: *mut c_void, length: usize, advice: c_int) -> c_int;
        }
        /// From Linux 6.13 on, it makes a guard page without a mapping of its own.
        const MADV_GUARD_INSTALL: c_int = 102;

        let of_job = INSTANTIATING.with_borrow(|it| {
            let stacks = &it.as_ref()?.0.packed.as_ref()?.stacks;
            (stacks.bytes == size).then(|| stacks.take())
        });
        let (base, reservation) = of_job.unwrap_or_else(|| Slots::new(1, size)?.take())?;
        // SAFETY: the page is the slot's own, and lies outside the stack's range.
        unsafe { madvise(base.cast(), page_size(), MADV_GUARD_INSTALL) };
        Ok(Box::new(Stack { start: base.addr() - reservation.base.addr(), size, reservation }))
    }
}

/// Its first page is the guard.
struct Stack {
    reservation: Arc<Reservation>,
    start: usize,
    size: usize,
}

impl Stack {
    fn at(&self, offset: usize) -> *mut u8 {
        self.reservation.base.wrapping_add(self.start + offset)
    }
}

// SAFETY: see `Stacks`.
unsafe impl StackMemory for Stack {
    fn top(&self) -> *mut u8 {
        self.at(self.size)
    }

    fn range(&self) -> Range<usize> {
        self.at(page_size()).expose_provenance()..self.top().addr()
    }

    fn guard_range(&self) -> Range<*mut u8> {
        self.at(0)..self.at(page_size())
    }
}

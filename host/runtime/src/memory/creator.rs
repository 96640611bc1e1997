//! Rank memories as wasmtime sees them, and why it may.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use wasmtime::{LinearMemory, MemoryCreator, MemoryType};

use super::{INSTANTIATING, Mapping};

/// Gives wasmtime its memories.
pub struct Creator;

// SAFETY: every memory is zeroed, has the reservation and the guard that wasmtime asks for, and
// only the heap for exceptions moves.
//
// wasmtime takes a memory for its store's alone, and makes a slice of it for each function that is
// lowered with that memory, while here other threads may be writing a loan. An unwrapped module
// lowers nothing. In a component, the engine's functions are rewired to be lowered with none, and
// the kernel's pass only numbers. What remains is WASI, where a rank can race only with its own loan, and
// nothing that the host relies on can come of it:
// - The slice stays valid, since a memory never moves or shrinks. Its length is not in the memory.
// - Results are only stored, and never read back.
// - The pointers and lengths of WASI's parameters come in registers. Of the lists, those of bytes
//   are copied, and any bytes are valid. The elements of the others are loaded into host values, and
//   it is those that are checked.
// - A string is checked in place and then copied, so the copy may not be UTF-8. No such string is
//   used as text: `wasi/files.rs` takes only its bytes, and the only other function that
//   takes one, the look-up of a host name, is refused before it reads the name.
unsafe impl MemoryCreator for Creator {
    fn new_memory(
        &self,
        _: MemoryType,
        minimum: usize,
        _: Option<usize>,
        reserved: Option<usize>,
        guard: usize,
    ) -> Result<Box<dyn LinearMemory>, String> {
        // Only wasmtime's own heap for exceptions begins empty: `Program::load` sees to that.
        if (minimum, reserved, guard) == (0, Some(0), 0) {
            let mut heap = Box::new(ExceptionHeap::default());
            return heap.grow_to(minimum).map(|()| heap as _).map_err(|error| error.to_string());
        }
        let (memories, rank) = INSTANTIATING.take().ok_or("a rank may have only one memory")?;
        let mapping = Mapping::new(&memories, reserved.unwrap_or(0), guard)
            .and_then(|mapping| mapping.grow_to(minimum).map(|()| Arc::new(mapping)))
            .map_err(|error| format!("cannot map a rank's memory: {error}"))?;
        memories.mappings[rank as usize].set(mapping.clone()).ok();
        Ok(Box::new(Owner(mapping)))
    }
}

/// wasmtime's share in a mapping.
struct Owner(Arc<Mapping>);

// SAFETY: see `Creator`.
unsafe impl LinearMemory for Owner {
    fn byte_size(&self) -> usize {
        self.0.length.load(Ordering::Relaxed)
    }

    fn byte_capacity(&self) -> usize {
        self.0.capacity
    }

    fn grow_to(&mut self, length: usize) -> wasmtime::Result<()> {
        Ok(self.0.grow_to(length)?)
    }

    fn as_ptr(&self) -> *mut u8 {
        self.0.base
    }
}

/// It comes from the allocator, since a mapping for each rank would pass Linux's limit on their
/// number. No other rank can reach it.
#[derive(Default)]
struct ExceptionHeap(Vec<u128>);

// SAFETY: see `Creator`. It moves only when it grows past its capacity, and its elements give it the
// alignment that wasmtime's objects need.
unsafe impl LinearMemory for ExceptionHeap {
    fn byte_size(&self) -> usize {
        self.0.len() * size_of::<u128>()
    }

    fn byte_capacity(&self) -> usize {
        self.byte_size()
    }

    fn grow_to(&mut self, length: usize) -> wasmtime::Result<()> {
        let elements = length.div_ceil(size_of::<u128>());
        self.0.try_reserve_exact(elements - self.0.len())?;
        self.0.resize(elements, 0);
        Ok(())
    }

    fn as_ptr(&self) -> *mut u8 {
        self.0.as_ptr().cast_mut().cast()
    }
}

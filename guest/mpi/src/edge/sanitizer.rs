//! What libmpi asks of guest/sanitizer, which only a program compiled with `-fsanitize=address` has.

use alloc::vec::Vec;
use core::any::Any;
use core::cell::Cell;
use core::ops::Range;

use wasmpi_table::constants::MPI_ERR_NO_MEM;

use super::global::Global;
use super::memory::{Span, with_capacity};
use crate::ensure;
use crate::errors::Result;

/// Which of the program's accesses to some memory must be looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watch {
    Nothing,
    Writes,
    Everything,
}

/// This layer cannot name the types of the chapters, so they are `Any` here.
pub trait Sanitizer {
    /// An MPI call begins.
    fn enter(&self);
    fn leave(&self);
    /// Another thread is to run. `from` is `None` if it has ended.
    fn switch_thread(&self, from: Option<u32>, to: u32);
    /// Ends the job if the program's argument `name` has no room for `length` bytes.
    fn check_room(&self, name: &str, address: usize, length: u64);
    /// The same for instances of a `Datatype`. Under `--check` their types must agree, too.
    fn check_data(&self, name: &str, address: usize, count: u64, datatype: &dyn Any);
    /// Ends the job if a block of a collective lies so far from `origin` that no object has it.
    fn check_block(&self, name: &str, origin: usize, offset: i64, count: u64, datatype: &dyn Any);
    /// Warns if the program never set some of this `Data`.
    fn check_set(&self, data: &dyn Any, is_summed: bool);
    fn watch(&self, bytes: Range<usize>, watch: Watch);
    /// A block that the library keeps to itself, and `free` takes back. 0 stands for none.
    fn allocate_unwatched(&self, size: usize) -> usize;
    /// A block for the program.
    fn allocate(&self, alignment: usize, size: usize) -> usize;
    fn free(&self, address: usize);
}

static SANITIZER: Global<Cell<Option<&'static dyn Sanitizer>>> = Global(Cell::new(None));

pub fn install(sanitizer: &'static dyn Sanitizer) {
    // Or LLVM, which sees no other value stored, calls it directly and links it into every program.
    SANITIZER.set(core::hint::black_box(Some(sanitizer)));
}

#[inline(always)]
pub fn get() -> Option<&'static dyn Sanitizer> {
    SANITIZER.get()
}

/// Memory that MPI allocates for the program.
#[derive(Default)]
pub struct Allocation {
    address: usize,
    /// Unless the sanitizer has it. It is only reserved, so that its pages stay untouched.
    block: Vec<u8>,
}

impl Allocation {
    pub fn new(size: usize, alignment: usize) -> Result<Allocation> {
        let Some(sanitizer) = get() else {
            let block = with_capacity(size.saturating_add(alignment))?;
            let address = Span::of(&block).address().next_multiple_of(alignment);
            return Ok(Allocation { address, block });
        };
        let address = sanitizer.allocate(alignment, size);
        ensure!(address != 0, MPI_ERR_NO_MEM, "there is no memory left for {size} bytes");
        Ok(Allocation { address, block: Vec::new() })
    }

    /// 0 for the default.
    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(sanitizer) = get().filter(|_| self.block.capacity() == 0) {
            sanitizer.free(self.address);
        }
    }
}

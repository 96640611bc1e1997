//! Finds faults in the program's own memory. The driver's `sanitize` module writes the calls.
//!
//! | Module | Its job |
//! |---|---|
//! | `edge` | The entry points, the compiler's descriptors, the shadow and raw memory: all `unsafe` |
//! | `objects` | Every heap block and variable, by address |
//! | `heap`, `stack` | Their beginnings and ends |
//! | `access` | A load or a store that the shadow has stopped |
//! | `windows` | Those that reach a window, on their way to the host |
//! | `buffers`, `types` | Whether an MPI call's arguments fit their objects, in size and in type |
//! | `unset` | Whether a reduction's input holds values |

mod access;
mod buffers;
#[allow(unsafe_code)]
mod edge;
mod heap;
mod objects;
mod stack;
mod types;
mod unset;
mod windows;

use alloc::collections::BTreeMap;
use core::any::Any;
use core::ops::Range;

use wasmpi_mpi::edge::sanitizer::{Sanitizer, Watch};
use wasmpi_mpi::prelude::*;

/// How many MPI calls are in progress. Within one, the program's code is a callback, which MPI may
/// give a buffer that is lent.
static CALLS: Global<Cell<u32>> = Global(Cell::new(0));

/// That count and the stack of each thread that is not running.
static PARKED: Global<RefCell<BTreeMap<u32, (u32, stack::Stack)>>> =
    Global(RefCell::new(BTreeMap::new()));

struct ForMpi;

impl Sanitizer for ForMpi {
    fn enter(&self) {
        windows::deliver();
        CALLS.set(CALLS.get() + 1);
    }

    fn leave(&self) {
        CALLS.set(CALLS.get().saturating_sub(1));
    }

    fn switch_thread(&self, from: Option<u32>, to: u32) {
        if from.is_none() {
            stack::unwind(usize::MAX);
        }
        let parked = &mut *PARKED.borrow_mut();
        let (calls, entries) = parked.remove(&to).unwrap_or_default();
        let own = (CALLS.replace(calls), stack::STACK.replace(entries));
        parked.extend(from.map(|from| (from, own)));
    }

    fn check_room(&self, name: &str, address: usize, length: u64) {
        buffers::check_room(name, address, length);
    }

    fn check_data(&self, name: &str, address: usize, count: u64, datatype: &dyn Any) {
        datatype
            .downcast_ref()
            .inspect(|datatype| buffers::check_data(name, address, count, datatype));
    }

    fn check_block(&self, name: &str, origin: usize, offset: i64, count: u64, datatype: &dyn Any) {
        datatype.downcast_ref().inspect(|it| buffers::check_block(name, origin, offset, count, it));
    }

    fn check_set(&self, data: &dyn Any, is_summed: bool) {
        data.downcast_ref().inspect(|data| unset::check_input(data, is_summed));
    }

    fn watch(&self, bytes: Range<usize>, watch: Watch) {
        edge::shadow::mark(bytes, watch);
    }

    fn allocate_unwatched(&self, size: usize) -> usize {
        edge::raw::allocate(heap::ALIGNMENT, size)
    }

    fn allocate(&self, alignment: usize, size: usize) -> usize {
        heap::allocate(alignment, size, true)
    }

    fn free(&self, address: usize) {
        heap::free(address);
    }
}

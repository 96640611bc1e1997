//! The chain of MPI calls in progress, which lives on the stack.

use core::cell::Cell;
use core::ptr;

use super::global::Global;
use crate::base::call::Procedure;

/// One MPI call in progress. Nothing in it is formatted until someone asks.
pub struct Frame<'a> {
    pub procedure: &'static Procedure,
    /// The values of the parameters that `procedure.layout` lists.
    pub arguments: &'a [i64],
    pub site: Cell<u32>,
}

static CURRENT: Global<Cell<*const Frame<'static>>> = Global(Cell::new(ptr::null()));

impl Frame<'_> {
    /// Makes this the current frame while `body` runs.
    #[inline(always)]
    pub fn during<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(ptr::from_ref(self).cast());
        let result = body();
        CURRENT.set(outer);
        result
    }

    /// Looks at the innermost call in progress.
    #[inline]
    pub fn with_current<T>(look: impl FnOnce(&Frame) -> T) -> Option<T> {
        // SAFETY: `during` keeps the frame borrowed for as long as it is current. An error handler
        // that leaves by `longjmp` leaves a stale pointer, but the next call replaces it before
        // anything looks.
        unsafe { CURRENT.get().as_ref() }.map(look)
    }
}

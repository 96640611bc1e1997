//! The chain of MPI calls in progress, which lives on the stack.

use core::cell::Cell;
use core::ptr;

use super::global::Global;
use crate::errors::Site;

/// What the table says about a procedure, as far as it is needed while running.
pub struct Procedure {
    pub name: &'static str,
    /// The parameters whose values a frame holds: words of a letter for the kind, then the name.
    pub layout: &'static str,
    /// Stands for the name in collective calls. A large-count form has its plain form's.
    pub fingerprint: u32,
    pub anytime: bool,
    /// It makes or starts a request, so it may not wait for other ranks.
    pub nonblocking: bool,
}

/// One MPI call in progress. Nothing in it is formatted until someone asks.
pub struct Frame<'a> {
    pub procedure: &'static Procedure,
    /// The values of the parameters that `procedure.layout` lists.
    pub arguments: &'a [i64],
    pub site: Cell<u32>,
    /// The host has been told that the call is over.
    pub left: Cell<bool>,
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

    /// Runs the program's own code, with no current frame.
    #[inline(always)]
    pub fn suspended<T>(body: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(ptr::null());
        let result = body();
        CURRENT.set(outer);
        result
    }

    /// Looks at the innermost call in progress.
    #[inline]
    pub fn with_current<T>(look: impl FnOnce(&Frame) -> T) -> Option<T> {
        // SAFETY: `during` keeps the frame borrowed for as long as it is current. Only the program's
        // code can jump past it, and that runs `suspended`.
        unsafe { CURRENT.get().as_ref() }.map(look)
    }
}

/// The innermost procedure in progress.
#[inline]
pub fn procedure() -> &'static Procedure {
    static NONE: Procedure =
        Procedure { name: "MPI", layout: "", fingerprint: 0, anytime: true, nonblocking: false };
    Frame::with_current(|frame| frame.procedure).unwrap_or(&NONE)
}

/// Where the program made the call in progress, or 0 unless the run is observed.
#[inline]
pub fn site() -> Site {
    Frame::with_current(|frame| frame.site.get()).unwrap_or(0)
}

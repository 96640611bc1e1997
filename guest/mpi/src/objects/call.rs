//! What surrounds every MPI call: its frame, its trace events and the raising of its error.

use alloc::format;
use alloc::rc::Rc;
use core::any::Any;
use core::cell::Cell;

use wasmpi_table::constants::*;

use super::errhandler::Target;
use super::{codes, comm};
use crate::edge::frame::Frame;
pub use crate::edge::frame::{Procedure, procedure, site};
use crate::edge::global::Global;
use crate::edge::host::{self, diagnostics, job};
use crate::edge::sanitizer;
use crate::errors::{Error, Finding, Result};
use crate::handle::{CommHandle, Kind};
use crate::progress::budget;
use crate::report::{describe, findings};
use crate::{error, progress};

/// Finds, among a frame's arguments, the object on which errors are raised.
pub type Owner = fn(&[i64]) -> Option<Rc<Target>>;

/// How far the program is between `MPI_Init` and `MPI_Finalize`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum World {
    Unborn,
    Alive,
    Finalized,
}

pub(crate) static WORLD: Global<Cell<World>> = Global(Cell::new(World::Unborn));
/// MPI is in use, and the run is not observed, seeded or sanitized.
static PLAIN: Global<Cell<bool>> = Global(Cell::new(false));
static ACTIVE: Global<Cell<bool>> = Global(Cell::new(false));
type Hook = fn();
/// What the tool interface does after each call, while it has callbacks for events.
static AFTER_CALL: Global<Cell<Option<Hook>>> = Global(Cell::new(None));

/// Runs the body of an entry point, and returns its error code.
#[inline(always)]
pub fn run(
    procedure: &'static Procedure,
    arguments: &[i64],
    owner: Owner,
    body: impl FnOnce() -> Result,
) -> i32 {
    let frame = Frame { procedure, arguments, site: Cell::new(0), left: Cell::new(false) };
    frame.during(
        #[inline(always)]
        || {
            if progress::count_call() | !is_plain() {
                begin(&frame);
            }
            let room =
                if procedure.nonblocking { budget::require_room_for_request() } else { Ok(()) };
            match if room.is_ok() { body() } else { room } {
                Ok(()) if is_plain() => MPI_SUCCESS,
                result => end(&frame, owner, result),
            }
        },
    )
}

/// Whether a call has nothing to do but its work.
#[inline(always)]
pub fn is_plain() -> bool {
    PLAIN.get()
}

#[cold]
#[inline(never)]
fn begin(frame: &Frame) {
    sanitizer::get().inspect(|sanitizer| sanitizer.enter());
    if host::placement().observed {
        frame.site.set(diagnostics::enter(&describe::call(frame)));
    }
    if !ACTIVE.get() && !frame.procedure.anytime {
        let (when, help) = if WORLD.get() == World::Finalized {
            ("after MPI_Finalize", "move the call before MPI_Finalize")
        } else {
            ("before MPI_Init", "call MPI_Init first")
        };
        let message = format!("{} was called {when}", frame.procedure.name);
        Finding::new("not-initialized", message).help(help).fail(None);
    }
    progress::threads::get().inspect(|threads| threads.enter());
    progress::catch_up();
}

#[cold]
#[inline(never)]
fn end(frame: &Frame, owner: Owner, result: Result) -> i32 {
    let code = match result {
        Ok(()) => MPI_SUCCESS,
        Err(error) => raise(error, owner(frame.arguments)),
    };
    findings::leave_call();
    progress::threads::get().inspect(|threads| threads.leave());
    AFTER_CALL.get().inspect(|after| after());
    code
}

/// Says whether MPI is initialized, through `MPI_Init` or a session.
pub fn set_active(active: bool) {
    if ACTIVE.replace(active) != active {
        job::set_active(active);
    }
    let job::Placement { observed, seeded, .. } = *host::placement();
    PLAIN.set(
        active && !observed && !seeded && sanitizer::get().is_none() && AFTER_CALL.get().is_none(),
    );
}

pub fn set_after_call(after: Option<fn()>) {
    // Or LLVM, which sees no other value stored, calls it directly and links it into every program.
    AFTER_CALL.set(core::hint::black_box(after));
    set_active(ACTIVE.get());
}

/// The error of a procedure that the table marks `unsupported`.
pub fn unsupported() -> Error {
    error!(MPI_ERR_UNSUPPORTED_OPERATION, "{} is not supported by wasmpi", procedure().name)
        .help("a rank has no sockets: use MPI_Open_port, MPI_Comm_accept and MPI_Comm_connect")
}

/// Raises an error on the object that it names, or else on `owner`, the call's.
///
/// With neither, it goes to `MPI_COMM_SELF` as the standard says, or to `MPI_COMM_WORLD` if the
/// program never set SELF's handler, as programs older than MPI 4 expect. So does an error on a
/// window whose handler was never set, as programs written on MPICH expect.
fn raise(error: Error, owner: Option<Rc<Target>>) -> i32 {
    codes::remember(&error);
    let named = error.0.target.clone().and_then(|it| (it as Rc<dyn Any>).downcast().ok()).or(owner);
    let unset_window =
        |target: &Rc<Target>| !target.is_set() && Kind::of(target.handle.get()) == Some(Kind::Win);
    let lenient = named.as_ref().is_some_and(unset_window);
    let target = named.filter(|_| !lenient).unwrap_or_else(|| match comm::predefined() {
        Some([_, own]) if own.target.is_set() => own.target.clone(),
        Some([world, _]) => world.target.clone(),
        None => Target::new(CommHandle::NULL),
    });
    let code = target.handle_error(error);
    if lenient {
        findings::portability(
            "an error on a window went to a communicator's handler",
            "call MPI_Win_set_errhandler: elsewhere, errors on this window may be fatal",
        );
    }
    code
}

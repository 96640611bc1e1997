//! What a rank reports to its host.

use alloc::format;
use core::cell::Cell;
use core::panic::PanicInfo;

use super::describe;
use crate::edge::frame::Frame;
use crate::edge::global::Global;
use crate::edge::host::{self, diagnostics, transport};
use crate::edge::sanitizer;
use crate::errors::Finding;

/// Whether the run looks for the faults that `--check` finds.
#[inline]
pub fn checking() -> bool {
    host::placement().checked
}

/// Under `--check`, warns that the call in progress relies on what other implementations may not do.
pub fn portability(message: &str, help: &str) {
    if checking() {
        Finding::new("portability", message.into()).help(help).warning();
    }
}

impl Finding {
    /// Reports it, leaving the exit code alone.
    pub fn warning(self) {
        self.report(diagnostics::Severity::Warning);
    }

    /// Reports it. The job goes on, but exits non-zero.
    pub fn error(self) {
        self.report(diagnostics::Severity::Error);
    }

    #[inline(never)]
    pub(crate) fn report(self, severity: diagnostics::Severity) {
        diagnostics::report(severity, &self.in_current_call());
    }

    /// Ends the job. An exit code makes it an `MPI_Abort`.
    #[inline(never)]
    pub fn fail(self, exit_code: Option<i32>) -> ! {
        host::flush_output();
        diagnostics::fail(&self.in_current_call(), exit_code);
        await_end()
    }

    fn in_current_call(self) -> diagnostics::Finding {
        let Finding { kind, message, site, remarks, help } = self;
        let call = describe::current_call();
        diagnostics::Finding { kind: kind.into(), message, call, site, remarks, help }
    }
}

/// Ends the job after a panic in the library. It traps if even the report cannot be made, as when
/// memory has run out.
pub fn panicked(info: &PanicInfo) -> ! {
    static PANICKING: Global<Cell<bool>> = Global(Cell::new(false));
    if PANICKING.replace(true) {
        wasmpi_bindings::trap();
    }
    Finding::new("library-failure", format!("the MPI library cannot go on: {}", info.message()))
        .help("the rank ran out of memory, the program overwrote MPI's, or wasmpi has a bug")
        .fail(None)
}

/// Answers the host's question: the call in progress is waiting for these operations.
#[cold]
#[inline(never)]
pub fn explain(tokens: &[transport::Token]) {
    // The job may be about to end, and what the program has printed should appear.
    host::flush_output();
    diagnostics::explain(&describe::current_call(), tokens);
}

/// Waits for a job that is ending to end.
#[cold]
#[inline(never)]
pub fn await_end() -> ! {
    loop {
        if let transport::Wakeup::Questioned = transport::wait(transport::Pause::Blocked) {
            explain(&[]);
        }
    }
}

/// Tells the host and the sanitizer, once, that the call in progress is over.
pub fn leave_call() {
    if Frame::with_current(|frame| !frame.left.replace(true)) == Some(true) {
        sanitizer::get().inspect(|sanitizer| sanitizer.leave());
        if host::placement().observed {
            diagnostics::leave();
        }
    }
}

//! What the C parts of the SDK call that is not MPI.

use wasmpi_mpi::prelude::*;

/// Gives the host the code with which the rank is about to exit.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_set_exit_code(code: i32) {
    job::set_exit_code(code);
}

/// The rank's number in its job, also before `MPI_Init`.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_rank() -> u32 {
    host::placement().rank
}

/// Which process of a cluster holds the rank, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_process() -> u32 {
    host::placement().process
}

/// Under the sanitizer, ends the job unless an array that Fortran gives has so many default INTEGERs.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_check_integers(address: usize, count: i32) {
    if let Some(sanitizer) = wasmpi_mpi::edge::sanitizer::get().filter(|_| count > 0) {
        sanitizer.check_room("an array argument", address, 4 * count as u64);
    }
}

/// Has an error handler that was just created called as a Fortran subroutine.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_errhandler_use_fortran(errhandler: usize) -> i32 {
    ErrhandlerHandle::load(errhandler)
        .use_fortran()
        .map_or_else(|error| error.code(), |()| MPI_SUCCESS)
}

/// In a program that has this, `atomics` in host/toolchain/passes calls it after each atomic instruction.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_turn() {
    progress::offer_turn();
}

/// A system call may wait for a rank whose synchronous send needs a receive that is held back.
#[unsafe(no_mangle)]
pub extern "C" fn wasmpi_before_system_call() {
    progress::burst::hand_over();
}

//! Tool support (MPI 5.0, chapter 15). Profiling needs nothing here: every `MPI_` name is a weak
//! symbol, and the library never calls one.
//!
//! | Module | Its job |
//! |---|---|
//! | `catalogue` | What there is, and the calls that describe it |
//! | `variables` | Reading and writing control and performance variables |
//! | `events` | Registrations, and the calls of their callbacks |
//! | `handles` | What the program holds of all these |

mod catalogue;
mod events;
mod handles;
mod variables;

pub use catalogue::*;
pub use events::*;
pub use variables::*;

use crate::prelude::*;

/// The calls of `MPI_T_init_thread` that `MPI_T_finalize` has not matched.
static USERS: Global<Cell<u32>> = Global(Cell::new(0));

/// The standard gives it no meaning but what a profiling library gives it.
pub fn pcontrol(_level: i32) -> Result {
    Ok(())
}

/// Runs the body of an `MPI_T_` entry point, which returns codes of its own.
pub fn run(starts: bool, body: impl FnOnce() -> Result) -> i32 {
    crate::progress::burst::hand_over();
    if USERS.get() == 0 && !starts {
        return MPI_T_ERR_NOT_INITIALIZED;
    }
    match body().map_err(|error| error.code()) {
        Ok(()) => MPI_SUCCESS,
        Err(code @ MPI_T_ERR_CANNOT_INIT..) => code,
        Err(_) => MPI_T_ERR_INVALID,
    }
}

/// No message of this interface is ever shown.
fn failure(code: i32) -> Error {
    error!(code, "")
}

/// Stores a result that the program cannot do without.
fn give<T: Value>(place: Option<Out<T>>, value: T) -> Result {
    place.map(|place| place.set(value)).ok_or_else(|| failure(MPI_T_ERR_INVALID))
}

/// Stores one that it may not want.
fn offer<T: Value>(place: Option<Out<T>>, value: T) {
    place.inspect(|place| place.set(value));
}

pub fn t_init_thread(required: i32, provided: Option<Out<i32>>) -> Result {
    give(provided, required.clamp(MPI_THREAD_SINGLE, MPI_THREAD_MULTIPLE))?;
    USERS.set(USERS.get() + 1);
    Ok(())
}

pub fn t_finalize() -> Result {
    USERS.set(USERS.get() - 1);
    if USERS.get() == 0 {
        events::end();
    }
    Ok(())
}

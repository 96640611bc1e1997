//! Tool support (MPI 5.0, chapter 15). Profiling needs nothing here: every `MPI_` name is a weak
//! symbol, and the library never calls one.

use crate::prelude::*;

/// The standard gives it no meaning but what a profiling library gives it.
pub fn pcontrol(_level: i32) -> Result {
    Ok(())
}

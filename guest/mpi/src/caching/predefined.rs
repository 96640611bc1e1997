//! The values of MPI's own keys.

use super::{Language, checks};
use crate::prelude::*;

/// What a program reads where C reads `address`. All but a window's base point to an integer.
pub(super) fn word(language: Language, keyval: i32, address: usize) -> usize {
    match (language, keyval) {
        (Language::C, _) | (_, MPI_WIN_BASE) => address,
        (_, MPI_WIN_SIZE) => Out::peek(address),
        _ => Out::<i32>::peek(address) as usize,
    }
}

/// The address of the value of `keyval`, if it is a predefined key of communicators.
pub(super) fn of_communicator(comm: CommHandle, keyval: i32) -> Option<usize> {
    const KEYS: usize = (MPI_UNIVERSE_SIZE - MPI_TAG_UB + 1) as usize;
    static VALUES: Global<[Cell<i32>; KEYS]> = Global([const { Cell::new(0) }; KEYS]);

    let placement = host::placement();
    let value = match keyval {
        MPI_TAG_UB => crate::point_to_point::TAG_UB,
        MPI_IO => MPI_ANY_SOURCE,
        MPI_HOST => MPI_PROC_NULL,
        // The ranks of one process share a clock.
        MPI_WTIME_IS_GLOBAL => (placement.local_size == placement.size).into(),
        MPI_APPNUM => placement.application as i32,
        MPI_LASTUSEDCODE => crate::objects::codes::last_used_code(),
        MPI_UNIVERSE_SIZE => host::spawning::universe_size() as i32,
        _ => return None,
    };
    if comm.0 != MPI_COMM_WORLD {
        checks::predefined_key_off_world();
    }
    let cell = &VALUES[(keyval - MPI_TAG_UB) as usize];
    cell.set(value);
    Some(address_of(cell))
}

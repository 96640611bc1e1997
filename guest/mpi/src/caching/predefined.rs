//! The values of MPI's own keys.

use super::{Language, checks};
use crate::prelude::*;

/// The value of a predefined key. What it points to lives as long as its object.
#[derive(Clone, Copy)]
pub enum Predefined {
    /// Every language reads the address itself.
    Address(u32),
    Int(*const i32),
    Aint(*const isize),
}

impl Predefined {
    /// What a program reads: in C the pointer, in Fortran the integer.
    pub(super) fn word(self, language: Language) -> u32 {
        let address = match self {
            Predefined::Address(address) => return address,
            Predefined::Int(integer) => integer.expose_provenance() as u32,
            Predefined::Aint(integer) => integer.expose_provenance() as u32,
        };
        if language == Language::C { address } else { Out::peek(address) }
    }
}

pub(super) fn of_communicator(comm: CommHandle, keyval: i32) -> Option<Predefined> {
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
        MPI_LASTUSEDCODE => crate::environment::last_used_code(),
        MPI_UNIVERSE_SIZE => placement.size as i32,
        _ => return None,
    };
    if comm.0 != MPI_COMM_WORLD {
        checks::predefined_key_off_world();
    }
    let cell = &VALUES[(keyval - MPI_TAG_UB) as usize];
    cell.set(value);
    Some(Predefined::Int(cell.as_ptr()))
}

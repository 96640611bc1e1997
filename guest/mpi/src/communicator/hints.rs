//! A communicator's hints. The standard's assertions are remembered, and any other hint ignored.

use crate::info::{Info, MEMORY_KINDS};
use crate::prelude::*;

/// Bit `i` of `Comm::assertions` says whether the `i`th of these is true.
const ASSERTIONS: [&str; 5] = [
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
];

pub(super) fn apply(comm: &Comm, hints: &Info) {
    for (bit, key) in ASSERTIONS.iter().enumerate() {
        match hints.get(key) {
            Some(b"true") => comm.assertions.update(|bits| bits | 1 << bit),
            Some(b"false") => comm.assertions.update(|bits| bits & !(1 << bit)),
            _ => {}
        }
    }
}

pub fn comm_set_info(comm: CommHandle, info: InfoHandle) -> Result {
    apply(&*comm.get()?, &info.get()?);
    Ok(())
}

pub fn comm_get_info(comm: CommHandle, info_used: Out<InfoHandle>) -> Result {
    let (bits, mut info) = (comm.get()?.assertions.get(), Info::of(&[MEMORY_KINDS]));
    for (bit, &key) in ASSERTIONS.iter().enumerate() {
        info.set(key, if bits & 1 << bit != 0 { "true" } else { "false" });
    }
    info_used.set(info.publish()?);
    Ok(())
}

//! The keys that MPI defines itself. They can only be read, and their values are not stored here.

use core::ops::RangeInclusive;

use crate::{Error, Keyval, Kind};

/// `MPI_TAG_UB` to `MPI_UNIVERSE_SIZE` in the standard ABI.
const ON_COMMUNICATORS: RangeInclusive<Keyval> = 501..=507;
/// `MPI_WIN_BASE` to `MPI_WIN_MODEL`.
const ON_WINDOWS: RangeInclusive<Keyval> = 601..=605;

/// The kind of object that `keyval` belongs to, if it is predefined.
pub fn kind_of(keyval: Keyval) -> Option<Kind> {
    if ON_COMMUNICATORS.contains(&keyval) {
        Some(Kind::Communicator)
    } else {
        ON_WINDOWS.contains(&keyval).then_some(Kind::Window)
    }
}

pub(crate) fn refuse(keyval: Keyval) -> Result<(), Error> {
    kind_of(keyval).map_or(Ok(()), |_| Err(Error::PredefinedKeyval))
}

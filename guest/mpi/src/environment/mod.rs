//! Environmental management.

use crate::prelude::*;

pub fn code_name(code: i32) -> String {
    error_name(code).unwrap_or_default().into()
}

pub fn remember(_: &Error) {}

/// The value of the attribute `MPI_LASTUSEDCODE`.
pub fn last_used_code() -> i32 {
    MPI_ERR_LASTCODE
}

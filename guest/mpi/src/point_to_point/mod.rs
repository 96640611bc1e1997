//! Point-to-point communication.

/// The largest tag: the value of the attribute `MPI_TAG_UB`.
pub const TAG_UB: i32 = i32::MAX;

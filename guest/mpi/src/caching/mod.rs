//! Attribute caching.

use crate::prelude::*;

/// Copies an object's attributes to its duplicate. On failure, none are left on the duplicate.
pub fn copy(_from: u32, _to: u32) -> Result {
    Ok(())
}

/// Deletes an object's attributes, while its handle is still valid.
pub fn delete_all(_handle: u32) -> Result {
    Ok(())
}

/// Deletes the attributes of the predefined objects, at the start of `MPI_Finalize`.
pub fn finalize() -> Result {
    Ok(())
}

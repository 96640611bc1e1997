//! I/O.

use crate::prelude::*;

impl FileHandle {
    /// Where errors on the file are raised. `MPI_FILE_NULL` stands in for an invalid handle.
    pub fn target(self) -> Option<Rc<Target>> {
        Some(Target::null_file())
    }
}

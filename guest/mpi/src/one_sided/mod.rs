//! One-sided communication.

use crate::prelude::*;

impl WinHandle {
    /// Where errors on the window are raised, if the handle is valid.
    pub fn target(self) -> Option<Rc<Target>> {
        None
    }
}

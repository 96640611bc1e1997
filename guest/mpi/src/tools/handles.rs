//! The handles of the tool interface, which C has as pointers.

use alloc::collections::BTreeMap;

use super::{failure, give};
use crate::prelude::*;

/// No handle is given twice, nor for two kinds of object. Smaller ones are constants.
static LAST: Global<Cell<usize>> = Global(Cell::new(0xff));

pub struct Handles<T> {
    pub objects: Global<RefCell<BTreeMap<usize, T>>>,
    /// The code for one that is not in the table.
    invalid: i32,
}

impl<T> Handles<T> {
    pub const fn new(invalid: i32) -> Self {
        Self { objects: Global(RefCell::new(BTreeMap::new())), invalid }
    }

    /// Stores the new handle at the address `place`.
    pub fn insert(&self, object: T, place: usize) -> Result {
        LAST.set(LAST.get().checked_add(1).ok_or_else(|| failure(MPI_T_ERR_OUT_OF_HANDLES))?);
        give(Out::at(place), LAST.get())?;
        self.objects.borrow_mut().insert(LAST.get(), object);
        Ok(())
    }

    pub fn update<R>(&self, handle: usize, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.objects.borrow_mut().get_mut(&handle).map(change).ok_or_else(|| failure(self.invalid))
    }

    pub fn remove(&self, handle: usize) -> Result<T> {
        self.objects.borrow_mut().remove(&handle).ok_or_else(|| failure(self.invalid))
    }

    /// Removes the one whose handle is at the address `place`, and leaves null there.
    pub fn free(&self, place: usize) -> Result {
        self.remove(Out::peek(place))?;
        give(Out::at(place), 0usize)
    }
}

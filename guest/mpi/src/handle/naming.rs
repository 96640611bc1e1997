//! The names that a program gives to communicators, datatypes and windows.
//!
//! They are kept by handle and apart from the objects, so that a report can show one without
//! linking the chapter that owns it.

use alloc::vec::Vec;
use core::cell::RefCell;

use wasmpi_table::constants::*;

use super::kinds::Handle;
use crate::edge::arguments::{Out, Text};
use crate::edge::global::Global;
use crate::errors::Result;

type Name = Vec<u8>;

/// Sorted by handle.
static NAMES: Global<RefCell<Vec<(u32, Name)>>> = Global(RefCell::new(Vec::new()));

fn position(handle: u32) -> core::result::Result<usize, usize> {
    NAMES.borrow().binary_search_by_key(&handle, |entry| entry.0)
}

/// The name that was set for a handle, if any.
pub fn given(handle: u32) -> Option<Name> {
    position(handle).ok().map(|index| NAMES.borrow()[index].1.clone())
}

/// `MPI_*_set_name`, for a handle that the caller has checked.
pub fn set(handle: impl Handle, name: Text) -> Result {
    let mut name = name.read()?;
    name.truncate(MPI_MAX_OBJECT_NAME as usize - 1);
    while name.pop_if(|last| *last == b' ').is_some() {}
    give(handle.raw(), name);
    Ok(())
}

pub fn give(handle: u32, name: Name) {
    match position(handle) {
        Ok(index) => NAMES.borrow_mut()[index].1 = name,
        Err(index) => NAMES.borrow_mut().insert(index, (handle, name)),
    }
}

/// `MPI_*_get_name`, for a handle that the caller has checked. A predefined one starts out with the
/// name of its constant.
pub fn get(handle: impl Handle, name: Text, length: Out<i32>) -> Result {
    let given = given(handle.raw());
    let text = given.as_deref().unwrap_or(handle_name(handle.raw()).unwrap_or("").as_bytes());
    length.set(name.write(text, MPI_MAX_OBJECT_NAME)?);
    Ok(())
}

/// Called when a handle is given up.
pub(super) fn forget(handle: u32) {
    if let Ok(index) = position(handle) {
        NAMES.borrow_mut().remove(index);
    }
}

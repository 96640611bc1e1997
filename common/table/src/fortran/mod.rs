//! The Fortran bindings.

use alloc::string::String;
use alloc::vec::Vec;

/// Each generated file with its path in the SDK.
pub fn generated_files() -> Vec<(String, String)> {
    Vec::new()
}

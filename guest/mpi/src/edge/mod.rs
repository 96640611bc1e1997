//! Where Rust meets the program's memory, its callbacks and the host.
//!
//! The types here are safe on two conditions. A rank's threads take turns, and one loses its turn
//! in the library only where the program's own code could run too. And the program keeps MPI's
//! rules about the memory that it names: what can be checked, null and the bounds of the rank's
//! memory, is checked, but an address inside someone else's object is taken at its word, as it is
//! by any C library.

pub mod arguments;
pub mod callback;
pub mod files;
pub mod frame;
pub mod global;
pub mod host;
pub mod memory;
pub mod sanitizer;

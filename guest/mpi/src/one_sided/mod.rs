//! One-sided communication (MPI 5.0, chapter 12).
//!
//! The host carries out an access whatever its target is doing, so all that a window keeps is the
//! caller's own state: no rank holds anything for each member.
//!
//! | Module | Its job |
//! |---|---|
//! | `host_window` | A window as the host sees it |
//! | `window` | Making, describing and freeing windows |
//! | `regions`, `segment` | The memory of a dynamic window, and of a shared one |
//! | `epoch`, `synchronization` | Which accesses are allowed now, and the calls that change that |
//! | `access`, `transfer` | Checking an access, and carrying it out |
//! | `watch` | What `--check` follows of all that |

mod access;
mod epoch;
pub(crate) mod host_window;
mod regions;
mod segment;
mod synchronization;
mod transfer;
mod watch;
mod window;

pub use access::*;
pub use synchronization::*;
pub use window::*;

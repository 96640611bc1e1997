//! The life of data objects: allocation, association, assignment and finalization.

mod allocation;
mod assignment;
mod derived;
mod pointer;
mod temporaries;

pub use assignment::store;
pub use derived::{deep_copy, unshare};

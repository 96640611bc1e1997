//! The edge of the runtime: the program's memory, flang's data structures and the C library.
//!
//! All `unsafe` blocks are here. They rest on one contract: the addresses and descriptors that
//! compiled code passes to an entry point are valid for what that entry point does with them.

mod address;
mod array;
mod descriptor;
pub mod platform;
pub mod system;
mod type_info;

pub use address::{Address, Global, Source};
pub use array::{Array, Category, Dimension, Scalar, Type};
pub use descriptor::{Attribute, Descriptor, DescriptorStorage};
pub use type_info::{Component, DerivedType, Genre, Special};

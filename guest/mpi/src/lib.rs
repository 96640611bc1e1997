//! MPI for one rank.
//!
//! `edge` is where the program's raw memory and the host meet Rust, and holds all of the crate's
//! `unsafe`. `base` is the machinery that the chapters share. Every other module is a chapter of
//! the standard, whose functions the entry points call as `common/table/procedures` describes.
#![no_std]
// The standard fixes how many arguments a procedure has.
#![allow(clippy::too_many_arguments)]

extern crate alloc;

pub mod base;
#[allow(unsafe_code)]
pub mod edge;
pub mod prelude;

pub mod abi;
pub mod caching;
pub mod collective;
pub mod communicator;
pub mod datatype;
pub mod environment;
pub mod external;
pub mod info;
pub mod io;
pub mod language;
pub mod one_sided;
pub mod partitioned;
pub mod point_to_point;
pub mod process;
pub mod tools;
pub mod topology;

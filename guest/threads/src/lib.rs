//! Threads in a rank. They take turns, so the C library's and libmpi's state needs no locks of theirs.
//!
//! musl has the POSIX and C11 threads, and asks for Linux's `clone` and `futex`. `c/` serves those from
//! this scheduler, and `unwind` in host/toolchain/passes switches the stacks. Only a program that
//! creates threads is linked with any of it.
//!
//! | Module | Its job |
//! |---|---|
//! | `edge` | What the C part calls, and what is called there: all `unsafe` |
//! | `table` | Which thread waits for what, and which is next |
//! | `turns` | Blocking and switching, and the rank's own waits in the host |
//! | `rules` | What `--check` finds in the use of MPI by threads |
#![no_std]
#![cfg(target_arch = "wasm64")]

extern crate alloc;

#[allow(unsafe_code)]
mod edge;
mod rules;
mod table;
mod turns;

//! The imports of a rank, for Rust, generated from `wit/`, which documents them.
//!
//! wit-bindgen assumes that a pointer is an offset in the memory. On wasm64 it is wider and biased,
//! while the canonical ABI stays 32-bit, so these bindings convert wherever a pointer crosses.
#![no_std]
// The canonical ABI is this crate's whole job.
#![allow(unsafe_code)]
#![cfg_attr(target_arch = "wasm64", feature(simd_wasm64))]

extern crate alloc;

#[doc(hidden)]
pub mod abi;

#[cfg(target_arch = "wasm32")]
use core::arch::wasm32 as wasm;
#[cfg(target_arch = "wasm64")]
use core::arch::wasm64 as wasm;

pub use abi::{offset_of, pointer_at};
pub use imports::*;

#[allow(unused, unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]
mod imports {
    include!(concat!(env!("OUT_DIR"), "/imports.rs"));
}

/// How many pages of 64 KiB the memory has now.
#[inline(always)]
pub fn memory_pages() -> usize {
    wasm::memory_size::<0>()
}

pub fn trap() -> ! {
    wasm::unreachable()
}

/// The worlds that [`declare_world`] takes, encoded.
pub mod worlds {
    include!(concat!(env!("OUT_DIR"), "/worlds.rs"));
}

/// Declares, in a custom section, the types of what a module imports and exports. The linker joins
/// sections of one name, so only one object of a program may declare each world.
#[macro_export]
macro_rules! declare_world {
    ($world:ident) => {
        #[allow(unsafe_code)]
        #[unsafe(link_section = concat!("component-type:wasmpi:", stringify!($world)))]
        pub static $world: [u8; $crate::worlds::$world.len()] = $crate::worlds::$world;
    };
}

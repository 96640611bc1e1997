//! The allocator behind wasm64's `malloc`, which is in guest/linux/src/malloc.c.
//!
//! musl's own maps and unmaps all the time, which a memory that never shrinks cannot afford. The
//! archive that rustc writes for this crate also brings the compiler's 128-bit arithmetic.
#![no_std]
// Exported symbols are this crate's whole job.
#![allow(unsafe_code)]

use core::ptr;

use dlmalloc::{Allocator, Dlmalloc};

const PAGE: usize = 1 << 16;

unsafe extern "C" {
    /// Adds whole pages of zeros to the memory's end, and returns the first or null.
    safe fn wasmpi_grow_memory(bytes: usize) -> *mut u8;
    safe fn abort() -> !;
}

struct Pages;

// SAFETY: new pages belong to no one else, and none is ever taken back.
unsafe impl Allocator for Pages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        size.checked_next_multiple_of(PAGE)
            .map_or((ptr::null_mut(), 0, 0), |size| (wasmpi_grow_memory(size), size, 0))
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

static mut HEAP: Dlmalloc<Pages> = Dlmalloc::new_with_allocator(Pages);

/// What guest/sanitizer puts between `malloc` and the heap.
#[repr(C)]
struct Interceptor {
    allocate: unsafe extern "C" fn(usize, usize) -> *mut u8,
    resize: unsafe extern "C" fn(*mut u8, usize) -> *mut u8,
    free: unsafe extern "C" fn(*mut u8),
}

static mut INTERCEPTOR: Option<&Interceptor> = None;

#[unsafe(no_mangle)]
extern "C" fn wasmpi_heap_intercept(interceptor: &'static Interceptor) {
    // SAFETY: a rank's threads take turns, and none loses its turn here.
    unsafe { INTERCEPTOR = Some(interceptor) }
}

/// Defines functions that each make one call on the heap, and twins that any interceptor gets.
macro_rules! export {
    ($($name:ident = $method:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("wasmpi_heap_", stringify!($name), "_raw"))]
            unsafe extern "C" fn raw($($parameter: $type),*) $(-> $result)? {
                let heap = &raw mut HEAP;
                // SAFETY: no thread loses its turn in the heap, which never calls back in here, and
                // the caller keeps the rules of C's function.
                unsafe { (*heap).$method($($parameter),*) }
            }

            #[unsafe(export_name = concat!("wasmpi_heap_", stringify!($name)))]
            unsafe extern "C" fn intercepted($($parameter: $type),*) $(-> $result)? {
                // SAFETY: as above.
                unsafe {
                    match INTERCEPTOR {
                        Some(interceptor) => (interceptor.$name)($($parameter),*),
                        None => raw($($parameter),*),
                    }
                }
            }
        };
    )*};
}

export! {
    allocate = c_memalign(alignment: usize, size: usize) -> *mut u8;
    resize = c_realloc(block: *mut u8, size: usize) -> *mut u8;
    free = c_free(block: *mut u8);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}

//! Ranges of the rank's memory.
//!
//! An address is a pointer's value, so on wasm64 it is biased. Those that lie within the memory fit
//! 32 bits on both targets.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};
use core::{ptr, slice};

use wasmpi_bindings::{memory_pages, offset_of};
use wasmpi_table::constants::MPI_ERR_NO_MEM;
use wasmpi_target::Target;

use super::host::transport;
use crate::error;
use crate::errors::Result;

/// Whether pointers, `long` and `MPI_Aint` have 64 bits.
pub const IS_64_BIT: bool = Target::CURRENT.pointer_bytes() == 8;

/// The address of the memory's first byte.
pub const BIAS: u32 = Target::CURRENT.bias();

/// Nothing lives this low, so addresses below it are null or an offset from null.
pub const LOWEST_ADDRESS: u32 = if IS_64_BIT { BIAS } else { 1024 };

/// The address just past the rank's memory. It only grows.
#[inline(always)]
pub fn end() -> u64 {
    ((memory_pages() as u64) << 16) + u64::from(BIAS)
}

#[inline(always)]
pub fn contains(address: usize) -> bool {
    let page = address.wrapping_sub(BIAS as usize) >> 16;
    // With a bias, the lowest addresses wrap past the end.
    (IS_64_BIT || address >= LOWEST_ADDRESS as usize) && page < memory_pages()
}

/// # Safety
///
/// Every bit pattern must be a value of the type.
pub unsafe trait Plain: Copy {}

// SAFETY: an array has no bits but its elements'.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

/// Bytes that are known to lie within the rank's memory. Like a C pointer, it does not keep them
/// allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    address: u32,
    length: u32,
}

impl Span {
    pub const EMPTY: Span = Span { address: LOWEST_ADDRESS, length: 0 };

    /// Returns `None` if the range is null or leaves memory. An empty one is valid anywhere.
    #[inline(always)]
    pub fn new(address: usize, length: u32) -> Option<Span> {
        match u32::try_from(address) {
            Ok(address @ LOWEST_ADDRESS..) if u64::from(address) + u64::from(length) <= end() => {
                Some(Span { address, length })
            }
            _ => (length == 0).then_some(Span::EMPTY),
        }
    }

    /// A span to be read only.
    #[inline]
    pub fn of<T: Plain>(values: &[T]) -> Span {
        Span {
            address: values.as_ptr().expose_provenance() as u32,
            length: size_of_val(values) as u32,
        }
    }

    #[inline]
    pub fn of_mut<T: Plain>(values: &mut [T]) -> Span {
        let length = size_of_val(values) as u32;
        Span { address: values.as_mut_ptr().expose_provenance() as u32, length }
    }

    #[inline]
    pub fn address(self) -> usize {
        self.address as usize
    }

    /// Its address as the host counts it.
    #[inline(always)]
    pub fn offset(self) -> u32 {
        offset_of(self.pointer())
    }

    #[inline]
    pub fn len(self) -> u32 {
        self.length
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// As much as lies within this span of the `length` bytes from `offset`.
    #[inline]
    pub fn slice(self, offset: u32, length: u32) -> Span {
        let offset = offset.min(self.length);
        Span {
            address: self.address.wrapping_add(offset),
            length: length.min(self.length - offset),
        }
    }

    pub fn overlaps(self, other: Span) -> bool {
        !self.is_empty()
            && !other.is_empty()
            && (self.address.wrapping_sub(other.address) < other.length
                || other.address.wrapping_sub(self.address) < self.length)
    }

    #[inline(always)]
    fn pointer(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.address as usize)
    }

    /// Copies as many bytes as both spans hold. They may overlap.
    #[inline]
    pub fn copy_from(self, source: Span) {
        // SAFETY: both ranges are in bounds.
        unsafe {
            ptr::copy(source.pointer(), self.pointer(), self.length.min(source.length) as usize)
        }
    }

    #[inline]
    pub fn write(self, bytes: &[u8]) {
        self.copy_from(Span::of(bytes));
    }

    /// Looks at the bytes in place. `look` must not write them, or run the program's code.
    #[inline]
    pub fn with_bytes<T>(self, look: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: the range is in bounds and not null, and nothing else runs meanwhile.
        look(unsafe { slice::from_raw_parts(self.pointer(), self.length as usize) })
    }

    /// Changes the bytes in place. `change` must not reach them in any other way.
    #[inline]
    pub fn with_bytes_mut<T>(self, change: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: as for `with_bytes`.
        change(unsafe { slice::from_raw_parts_mut(self.pointer(), self.length as usize) })
    }

    /// Changes these bytes while looking at `source`, which is copied first if the two overlap.
    pub fn combine_from(self, source: Span, combine: impl FnOnce(&[u8], &mut [u8])) {
        let copy = self.overlaps(source).then(|| source.with_bytes(<[u8]>::to_vec));
        let source = copy.as_deref().map_or(source, Span::of);
        source.with_bytes(|source| self.with_bytes_mut(|target| combine(source, target)));
    }
}

impl From<Span> for transport::Span {
    #[inline(always)]
    fn from(span: Span) -> Self {
        transport::Span { address: span.offset(), length: span.length }
    }
}

/// Bytes of the library's own, aligned for any type, that stay where they are when it is moved.
/// Declare it before an `Operation` that borrows it, so that it is dropped after.
#[derive(Default)]
pub struct Scratch(Vec<u8>);

impl Scratch {
    /// Zeroed bytes, or `MPI_ERR_NO_MEM`.
    pub fn new(length: u32) -> Result<Scratch> {
        let mut bytes = with_capacity(length as usize)?;
        bytes.resize(length as usize, 0);
        Ok(Scratch(bytes))
    }

    pub fn copy_of(source: Span) -> Result<Scratch> {
        let mut bytes = with_capacity(source.len() as usize)?;
        source.with_bytes(|source| bytes.extend_from_slice(source));
        Ok(Scratch(bytes))
    }

    /// All of it, to be read or written.
    #[inline]
    pub fn span(&self) -> Span {
        // `Vec::as_ptr` makes no reference to the bytes, so the pointer keeps its right to write.
        Span { address: self.0.as_ptr().expose_provenance() as u32, length: self.0.len() as u32 }
    }
}

impl From<Vec<u8>> for Scratch {
    fn from(bytes: Vec<u8>) -> Scratch {
        Scratch(bytes)
    }
}

impl Deref for Scratch {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// An empty vector of a capacity that the program chose, or `MPI_ERR_NO_MEM`.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    match vector.try_reserve_exact(capacity) {
        Ok(()) => Ok(vector),
        Err(_) => {
            let bytes = (capacity as u64).saturating_mul(size_of::<T>() as u64);
            Err(error!(MPI_ERR_NO_MEM, "there is no memory left for {bytes} bytes"))
        }
    }
}

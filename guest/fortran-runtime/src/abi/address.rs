//! Addresses in the program's memory, and the runtime's own global state.

use alloc::string::String;
use core::cell::{RefCell, RefMut};
use core::ffi::CStr;
use core::fmt;

/// A place in the program's memory, or null.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(transparent)]
pub struct Address(pub(super) *mut u8);

impl Address {
    pub const NULL: Self = Self(core::ptr::null_mut());

    /// The address of one of the runtime's own values, which must outlive its use.
    pub fn of<T: ?Sized>(value: &mut T) -> Self {
        Self(core::ptr::from_mut(value).cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `None` for null, which is how an optional argument is left out.
    pub fn present(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    pub fn offset(self, bytes: isize) -> Self {
        Self(self.0.wrapping_offset(bytes))
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub fn read<T: Copy>(self) -> T {
        // SAFETY: by the module's contract, a `T` lies here.
        unsafe { self.0.cast::<T>().read_unaligned() }
    }

    pub fn write<T: Copy>(self, value: T) {
        // SAFETY: by the module's contract, there is room for a `T` here.
        unsafe { self.0.cast::<T>().write_unaligned(value) }
    }

    /// Copies `length` bytes to here. The two ranges may overlap.
    pub fn copy_from(self, source: Self, length: usize) {
        // SAFETY: by the module's contract, both ranges are valid.
        unsafe { core::ptr::copy(source.0, self.0, length) }
    }

    pub fn bytes(self, length: usize) -> &'static [u8] {
        if length == 0 {
            return &[];
        }
        // SAFETY: by the module's contract the range is valid, and no entry point keeps the slice.
        unsafe { core::slice::from_raw_parts(self.0, length) }
    }

    pub fn bytes_mut(self, length: usize) -> &'static mut [u8] {
        if length == 0 {
            return &mut [];
        }
        // SAFETY: as in `bytes`; Fortran forbids a result to overlap another argument.
        unsafe { core::slice::from_raw_parts_mut(self.0, length) }
    }

    /// A string whose length arrived as a 64-bit `size_t`.
    pub fn text(self, length: u64) -> &'static [u8] {
        self.bytes(length as usize)
    }

    /// The bytes before the first zero.
    pub fn c_string(self) -> &'static [u8] {
        // SAFETY: by the module's contract, a terminated string lies here.
        unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes()
    }

    /// Reads an INTEGER or a LOGICAL of `size` bytes.
    pub fn integer(self, size: usize) -> i64 {
        match size {
            1 => self.read::<i8>().into(),
            2 => self.read::<i16>().into(),
            4 => self.read::<i32>().into(),
            _ => self.read(),
        }
    }

    /// Stores an INTEGER or a LOGICAL of `size` bytes.
    pub fn set_integer(self, size: usize, value: i64) {
        self.bytes_mut(size).copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// Stores `text` in `length` characters, cut short or padded with blanks.
    pub fn set_text(self, length: usize, text: &[u8]) {
        let kept = text.len().min(length);
        self.copy_from(Self(text.as_ptr().cast_mut()), kept);
        self.plus(kept).bytes_mut(length - kept).fill(b' ');
    }
}

/// The Fortran statement on whose behalf the runtime works: a file name, or null, and a line.
#[derive(Clone, Copy)]
pub struct Source(pub Address, pub i32);

impl Source {
    pub const UNKNOWN: Self = Self(Address::NULL, 0);
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(file) = self.0.present() else { return Ok(()) };
        write!(formatter, "{}:{}: ", String::from_utf8_lossy(file.c_string()), self.1)
    }
}

/// State that lasts as long as the program.
pub struct Global<T>(RefCell<T>);

// SAFETY: an instance has one thread.
unsafe impl<T> Sync for Global<T> {}

impl<T> Global<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }

    pub fn get(&self) -> RefMut<'_, T> {
        self.0.borrow_mut()
    }
}

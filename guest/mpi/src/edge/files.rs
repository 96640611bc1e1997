//! The C library's file calls. Going through it gives paths the meaning that they have in `fopen`.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char};
use core::ptr;

use super::memory::Span;

/// How to open a file.
#[derive(Clone, Copy)]
pub struct Mode {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
}

const SEEK_END: i32 = 2;

unsafe extern "C" {
    // These four are in guest/abi/src/files.c.
    fn wasmpi_open(
        path: *const c_char,
        read: bool,
        write: bool,
        create: bool,
        exclusive: bool,
    ) -> i32;
    safe fn wasmpi_error_class(errno: i32) -> i32;
    safe fn wasmpi_own_name() -> *const c_char;
    fn wasmpi_is_directory(path: *const c_char) -> bool;

    fn getenv(name: *const c_char) -> *const c_char;
    fn unlink(path: *const c_char) -> i32;
    fn getcwd(buffer: *mut c_char, size: usize) -> *mut c_char;
    fn pread(descriptor: i32, buffer: usize, length: usize, offset: i64) -> isize;
    fn pwrite(descriptor: i32, buffer: usize, length: usize, offset: i64) -> isize;
    fn free(allocation: *mut u8);
    safe fn close(descriptor: i32) -> i32;
    safe fn lseek(descriptor: i32, offset: i64, whence: i32) -> i64;
    safe fn ftruncate(descriptor: i32, length: i64) -> i32;
    safe fn fsync(descriptor: i32) -> i32;
    safe fn strerror(errno: i32) -> *const c_char;
    safe fn __errno_location() -> *mut i32;
}

/// An error number of the C library's.
#[derive(Clone, Copy)]
pub struct Errno(i32);

impl Errno {
    fn last() -> Errno {
        // SAFETY: libc returns the address of its `errno`.
        Errno(unsafe { __errno_location().read() })
    }

    /// The MPI error class that comes nearest.
    pub fn class(self) -> i32 {
        wasmpi_error_class(self.0)
    }

    pub fn text(self) -> &'static str {
        // SAFETY: libc returns a constant C string for every number.
        unsafe { CStr::from_ptr(strerror(self.0)) }.to_str().unwrap_or_default()
    }
}

fn checked(result: impl Into<i64>) -> Result<u64, Errno> {
    u64::try_from(result.into()).map_err(|_| Errno::last())
}

pub fn delete(path: &CStr) -> Result<(), Errno> {
    // SAFETY: it is a C string.
    checked(unsafe { unlink(path.as_ptr()) }).map(drop)
}

pub fn working_directory() -> Result<Vec<u8>, Errno> {
    // SAFETY: without a buffer, `getcwd` returns null or a C string that is the caller's to free.
    unsafe {
        let text = ptr::NonNull::new(getcwd(ptr::null_mut(), 0)).ok_or_else(Errno::last)?;
        let directory = CStr::from_ptr(text.as_ptr()).to_bytes().to_vec();
        free(text.as_ptr().cast());
        Ok(directory)
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn bytes_of(text: *const c_char) -> Vec<u8> {
    // SAFETY: by the caller's word.
    if text.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(text) }.to_bytes().into() }
}

/// `argv[0]`.
pub fn own_name() -> Vec<u8> {
    // SAFETY: it returns a C string or null.
    unsafe { bytes_of(wasmpi_own_name()) }
}

/// `PATH`.
pub fn search_path() -> Vec<u8> {
    // SAFETY: it takes a C string, and returns one or null.
    unsafe { bytes_of(getenv(c"PATH".as_ptr())) }
}

pub fn is_directory(path: &[u8]) -> bool {
    // SAFETY: it is a C string.
    alloc::ffi::CString::new(path).is_ok_and(|path| unsafe { wasmpi_is_directory(path.as_ptr()) })
}

/// An open file. Offsets must fit an `i64`.
pub struct Descriptor(i32);

impl Descriptor {
    pub fn open(path: &CStr, mode: Mode) -> Result<Descriptor, Errno> {
        let Mode { read, write, create, exclusive } = mode;
        // SAFETY: it is a C string.
        checked(unsafe { wasmpi_open(path.as_ptr(), read, write, create, exclusive) })
            .map(|number| Descriptor(number as i32))
    }

    /// Returns how many bytes it read, which is 0 only at the end of the file.
    pub fn read(&self, buffer: Span, offset: u64) -> Result<u64, Errno> {
        // SAFETY: a span lies within memory.
        checked(
            unsafe { pread(self.0, buffer.address(), buffer.len() as usize, offset as i64) } as i64
        )
    }

    /// Returns how many bytes it wrote.
    pub fn write(&self, data: Span, offset: u64) -> Result<u64, Errno> {
        // SAFETY: a span lies within memory.
        checked(unsafe { pwrite(self.0, data.address(), data.len() as usize, offset as i64) } as i64)
    }

    pub fn size(&self) -> Result<u64, Errno> {
        checked(lseek(self.0, 0, SEEK_END))
    }

    pub fn resize(&self, size: u64) -> Result<(), Errno> {
        checked(ftruncate(self.0, size as i64)).map(drop)
    }

    pub fn sync(&self) -> Result<(), Errno> {
        checked(fsync(self.0)).map(drop)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        close(self.0);
    }
}

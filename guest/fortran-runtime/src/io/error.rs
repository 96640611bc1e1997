//! The conditions that end a statement early.

use alloc::string::String;

use crate::abi::system::Errno;

pub type Result<T = ()> = core::result::Result<T, Condition>;

pub struct Condition {
    /// What IOSTAT= gets: an `errno` value, or one of the constants below.
    pub code: i32,
    /// What IOMSG= gets.
    pub message: String,
}

pub const END_OF_FILE: i32 = -1;
pub const END_OF_RECORD: i32 = -2;
/// Any error that is not the system's.
pub const ERROR: i32 = 1001;

impl Condition {
    pub fn end_of_file() -> Self {
        Self { code: END_OF_FILE, message: "End of file".into() }
    }

    pub fn end_of_record() -> Self {
        Self { code: END_OF_RECORD, message: "End of record".into() }
    }
}

impl From<Errno> for Condition {
    fn from(errno: Errno) -> Self {
        Self { code: errno.0, message: errno.text() }
    }
}

/// An `Err` with a formatted message.
macro_rules! error {
    ($($argument:tt)*) => {
        Err($crate::io::error::Condition {
            code: $crate::io::error::ERROR,
            message: alloc::format!($($argument)*),
        })
    };
}
pub(super) use error;

/// A program's bytes, for a message.
pub fn shown(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

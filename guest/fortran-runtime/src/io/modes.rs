//! The changeable modes. OPEN sets them for a unit, and a statement or its format for a while.

use super::error::{Result, error, shown};
use crate::intrinsics::trimmed;

/// A specifier's possible values, in upper case, with their meanings.
pub type Keywords<T> = [(&'static str, T)];

pub const YES_NO: &Keywords<bool> = &[("YES", true), ("NO", false)];
pub const BLANK: &Keywords<bool> = &[("NULL", false), ("ZERO", true)];
pub const DECIMAL: &Keywords<bool> = &[("POINT", false), ("COMMA", true)];
pub const SIGN: &Keywords<bool> =
    &[("PROCESSOR_DEFINED", false), ("SUPPRESS", false), ("PLUS", true)];
pub const DELIMITER: &Keywords<Option<u8>> =
    &[("NONE", None), ("APOSTROPHE", Some(b'\'')), ("QUOTE", Some(b'"'))];
pub const ROUND: &Keywords<Rounding> = &[
    ("PROCESSOR_DEFINED", Rounding::Nearest),
    ("NEAREST", Rounding::Nearest),
    ("UP", Rounding::Up),
    ("DOWN", Rounding::Down),
    ("ZERO", Rounding::Zero),
    ("COMPATIBLE", Rounding::Compatible),
];

pub fn meaning<T: Copy>(specifier: &str, keywords: &Keywords<T>, given: &[u8]) -> Result<T> {
    let given = trimmed(given);
    match keywords.iter().find(|(word, _)| word.as_bytes().eq_ignore_ascii_case(given)) {
        Some(&(_, meaning)) => Ok(meaning),
        None => error!("{specifier}='{}' is not allowed", shown(given)),
    }
}

pub fn keyword<T: PartialEq>(keywords: &Keywords<T>, meaning: T) -> &'static str {
    keywords.iter().find(|row| row.1 == meaning).map_or("UNKNOWN", |row| row.0)
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rounding {
    /// Ties go to the even digit.
    #[default]
    Nearest,
    Up,
    Down,
    Zero,
    /// Ties go away from zero.
    Compatible,
}

#[derive(Clone, Copy, Default)]
pub struct Modes {
    pub blanks_are_zeros: bool,
    pub decimal_comma: bool,
    pub delimiter: Option<u8>,
    pub no_padding: bool,
    pub rounding: Rounding,
    pub plus_sign: bool,
    /// For INQUIRE alone: every transfer is done at once.
    pub asynchronous: bool,
    /// The k of kP.
    pub scale: i32,
}

impl Modes {
    pub fn decimal_mark(&self) -> u8 {
        if self.decimal_comma { b',' } else { b'.' }
    }

    /// What stands between the values of a list.
    pub fn separator(&self) -> u8 {
        if self.decimal_comma { b';' } else { b',' }
    }
}

//! The INQUIRE statement.

use alloc::vec::Vec;

use super::modes::{BLANK, DECIMAL, DELIMITER, ROUND, SIGN, YES_NO, keyword};
use super::open::{ACCESS, ACTION, CONVERT, FORM};
use super::unit::{self, Access, Direction, Shared, Unit};
use crate::abi::system::{self, File};

/// gfortran's record length for a file that was opened without one.
const UNLIMITED_RECORD: i64 = i32::MAX as i64;

/// A specifier, as the number that flang makes of its name.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Specifier(u64);

impl Specifier {
    fn is(self, name: &str) -> bool {
        let step = |hash: u64, letter| hash.wrapping_mul(26).wrapping_add(u64::from(letter - b'A'));
        self.0 == name.bytes().fold(1, step)
    }

    fn pick<T: Copy>(self, answers: &[(&str, T)]) -> Option<T> {
        answers.iter().find(|(name, _)| self.is(name)).map(|&(_, answer)| answer)
    }
}

pub struct Inquiry {
    unit: Option<Shared>,
    exists: bool,
    /// The name asked about, or the unit's.
    pub name: Option<Vec<u8>>,
}

fn position(unit: &Unit) -> &'static str {
    match (unit.position(), unit.file.size()) {
        _ if unit.access == Access::Direct => "UNDEFINED",
        (Ok(0), _) => "REWIND",
        (Ok(position), Ok(size)) if position == size => "APPEND",
        _ => "ASIS",
    }
}

impl Inquiry {
    pub fn of_unit(number: i32) -> Self {
        let unit = unit::find(number);
        let name = unit.as_ref().and_then(|unit| unit.borrow().name.clone());
        Self { exists: number >= 0 || unit.is_some(), unit, name }
    }

    pub fn of_file(name: &[u8]) -> Self {
        Self {
            unit: unit::find_by_name(name),
            exists: system::exists(name),
            name: Some(name.into()),
        }
    }

    pub fn logical(&self, specifier: Specifier) -> bool {
        let (opened, named) = (self.unit.is_some(), self.name.is_some());
        specifier.pick(&[("EXIST", self.exists), ("OPENED", opened), ("NAMED", named)])
            == Some(true)
    }

    /// `None` leaves the variable as it is.
    pub fn text(&self, specifier: Specifier) -> Option<&[u8]> {
        if specifier.is("NAME") {
            return self.name.as_deref();
        }
        let unit = self.unit.as_ref().map(|unit| unit.borrow());
        let unit = unit.as_deref();
        let known =
            |holds: fn(&Unit) -> bool| unit.map_or("UNKNOWN", |it| keyword(YES_NO, holds(it)));
        let (modes, edited) = unit.map(|unit| (unit.modes, unit.formatted)).unwrap_or_default();
        let mode = |value| Some(value).filter(|_| edited);
        let whether = specifier.pick(&[
            ("SEQUENTIAL", known(|unit| unit.access == Access::Sequential)),
            ("DIRECT", known(|unit| unit.access == Access::Direct)),
            ("STREAM", known(|unit| unit.access == Access::Stream)),
            ("FORMATTED", known(|unit| unit.formatted)),
            ("UNFORMATTED", known(|unit| !unit.formatted)),
            ("READ", known(|unit| unit.only != Some(Direction::Output))),
            ("WRITE", known(|unit| unit.only != Some(Direction::Input))),
            ("READWRITE", known(|unit| unit.only.is_none())),
            ("ENCODING", "UNKNOWN"),
        ]);
        let how = specifier.pick(&[
            ("ACCESS", unit.map(|unit| keyword(ACCESS, unit.access))),
            ("ACTION", unit.map(|unit| keyword(ACTION, unit.only))),
            ("FORM", unit.map(|unit| keyword(FORM, unit.formatted))),
            ("CONVERT", unit.map(|unit| keyword(CONVERT, unit.swapped))),
            ("POSITION", unit.filter(|_| specifier.is("POSITION")).map(position)),
            ("ASYNCHRONOUS", unit.map(|_| keyword(YES_NO, modes.asynchronous))),
            ("BLANK", mode(keyword(BLANK, modes.blanks_are_zeros))),
            ("DECIMAL", mode(keyword(DECIMAL, modes.decimal_comma))),
            ("DELIM", mode(keyword(DELIMITER, modes.delimiter))),
            ("PAD", mode(keyword(YES_NO, !modes.no_padding))),
            ("ROUND", mode(keyword(ROUND, modes.rounding))),
            ("SIGN", mode(keyword(SIGN, modes.plus_sign))),
        ]);
        Some(whether.or(how.flatten()).unwrap_or("UNDEFINED").as_bytes())
    }

    pub fn integer(&self, specifier: Specifier) -> i64 {
        let answer = match self.unit.as_ref().map(|unit| unit.borrow()) {
            Some(unit) if specifier.is("SIZE") => unit.file.size().ok(),
            Some(unit) if specifier.is("POS") => unit.position().ok().map(|at| at + 1),
            Some(unit) => {
                let unlimited = if unit.access == Access::Stream { -2 } else { UNLIMITED_RECORD };
                specifier.pick(&[
                    ("NUMBER", unit.number.into()),
                    ("NEXTREC", if unit.access == Access::Direct { unit.next_record } else { 0 }),
                    ("RECL", unit.record_length.map_or(unlimited, |length| length as i64)),
                ])
            }
            None => {
                let name = self.name.as_ref().filter(|_| specifier.is("SIZE"));
                name.and_then(|name| File::open(name, c"r").and_then(|file| file.size()).ok())
            }
        };
        answer.unwrap_or(-1)
    }
}

//! External units: the files that a program has connected, and where each stands.

use alloc::format;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;

use super::error::{Result, error};
use super::modes::Modes;
use crate::abi::Global;
use crate::abi::system::{self, File};

pub type Shared = Rc<RefCell<Unit>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Sequential,
    Direct,
    Stream,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Input,
    Output,
}

/// What a non-advancing statement left of its record.
pub enum Unfinished {
    /// The characters not yet read.
    Input(Vec<u8>),
    /// A line without its end. What stands right of the position is not yet in the file.
    Output(Vec<u8>),
}

pub struct Unit {
    pub number: i32,
    pub file: File,
    /// `None` for a scratch file.
    pub name: Option<Vec<u8>>,
    pub access: Access,
    pub formatted: bool,
    /// The one direction that ACTION= or the file's permissions allow.
    pub only: Option<Direction>,
    /// In bytes.
    pub record_length: Option<usize>,
    /// Unformatted data is big-endian.
    pub swapped: bool,
    pub modes: Modes,
    /// For direct access, from 1.
    pub next_record: i64,
    pub unfinished: Option<Unfinished>,
    /// The unit stands after the record that marks the end of a sequential file.
    pub past_end: bool,
    /// No line has been read yet, so a byte order mark may follow.
    pub at_start: bool,
    /// How many bytes ended the last line that was read: 0, 1 for LF or 2 for CR LF.
    pub line_end: usize,
    /// No line has been written since the file was positioned or read, so more may follow.
    has_tail: bool,
    /// The direction of the last transfer, unless the file has been positioned since.
    last: Option<Direction>,
}

impl Unit {
    pub fn new(number: i32, file: File, name: Option<Vec<u8>>, only: Option<Direction>) -> Self {
        Self {
            number,
            file,
            name,
            access: Access::Sequential,
            formatted: true,
            only,
            record_length: None,
            swapped: false,
            modes: Modes::default(),
            next_record: 1,
            unfinished: None,
            past_end: false,
            at_start: true,
            line_end: 0,
            has_tail: false,
            last: None,
        }
    }

    /// Readies the file for a transfer. A sequential write drops all that follows it.
    pub fn turn(&mut self, direction: Direction) -> Result {
        if self.only.is_some_and(|only| only != direction) {
            let verb = if direction == Direction::Input { "read" } else { "written" };
            return error!("unit {} is not open to be {verb}", self.number);
        }
        if self.last != Some(direction) && !self.file.is_standard {
            if self.last == Some(Direction::Input) {
                self.seek(self.position()?)?;
            } else if self.last.is_some() {
                self.finish_record()?;
                self.file.seek(self.file.position()?)?;
            }
            self.has_tail = self.access == Access::Stream;
            if direction == Direction::Output && self.access == Access::Sequential {
                self.file.truncate()?;
            }
        }
        self.last = Some(direction);
        self.past_end &= direction == Direction::Input;
        Ok(())
    }

    /// Where the program stands. After a non-advancing READ the file itself is beyond the line.
    pub fn position(&self) -> Result<i64> {
        let unread = match &self.unfinished {
            Some(Unfinished::Input(rest)) => rest.len() + self.line_end,
            _ => 0,
        };
        Ok(self.file.position()? - unread as i64)
    }

    /// As in gfortran, a stream ends after a line that is written, but not after part of one.
    pub fn drop_tail(&mut self) -> Result {
        if core::mem::take(&mut self.has_tail) {
            self.file.truncate()?;
        }
        Ok(())
    }

    /// Ends a line that a non-advancing WRITE left open, and forgets the rest of one being read.
    pub fn finish_record(&mut self) -> Result {
        if let Some(Unfinished::Output(rest)) = self.unfinished.take() {
            self.file.write(&rest)?;
            if self.access == Access::Sequential && !self.file.is_standard {
                self.file.write(b"\n")?;
            }
        }
        Ok(())
    }

    pub fn seek(&mut self, position: i64) -> Result {
        self.finish_record()?;
        self.file.seek(position)?;
        (self.last, self.past_end, self.at_start) = (None, false, position == 0);
        Ok(())
    }

    /// Goes to a record of a direct-access file.
    pub fn seek_record(&mut self, number: i64) -> Result {
        let length = self.record_length.unwrap_or_default() as i64;
        match number.checked_sub(1).and_then(|before| before.checked_mul(length)) {
            Some(position @ 0..) => self.seek(position)?,
            _ => return error!("REC={number} is not a record number"),
        }
        self.next_record = number;
        Ok(())
    }

    /// Fills `buffer` from a direct-access record that must exist.
    pub fn read_existing(&self, buffer: &mut [u8]) -> Result {
        if self.file.read(buffer)? < buffer.len() {
            return error!("unit {} has no record {}", self.number, self.next_record);
        }
        Ok(())
    }
}

static UNITS: Global<Option<Vec<(i32, Shared)>>> = Global::new(None);

/// The C library flushes the files themselves.
extern "C" fn finish_all_records() {
    for (_, unit) in UNITS.get().iter().flatten() {
        // A unit is borrowed if the program ends on an error inside a statement.
        let _ = unit.try_borrow_mut().map(|mut unit| unit.finish_record());
    }
}

fn with_units<T>(act: impl FnOnce(&mut Vec<(i32, Shared)>) -> T) -> T {
    act(UNITS.get().get_or_insert_with(|| {
        system::atexit(finish_all_records);
        let standard = [
            (6, File::output(), "stdout", Direction::Output),
            (5, File::input(), "stdin", Direction::Input),
            (0, File::error(), "stderr", Direction::Output),
        ];
        Vec::from(standard.map(|(number, file, name, only)| {
            (number, Rc::new(Unit::new(number, file, Some(name.into()), Some(only)).into()))
        }))
    }))
}

pub fn find(number: i32) -> Option<Shared> {
    with_units(|units| units.iter().find(|row| row.0 == number).map(|row| row.1.clone()))
}

pub fn find_by_name(name: &[u8]) -> Option<Shared> {
    all().into_iter().find(|unit| {
        let unit = unit.borrow();
        !unit.file.is_standard && unit.name.as_deref() == Some(name)
    })
}

pub fn all() -> Vec<Shared> {
    with_units(|units| units.iter().map(|row| row.1.clone()).collect())
}

pub fn connect(unit: Unit) -> Shared {
    with_units(|units| units.push_mut((unit.number, Rc::new(unit.into()))).1.clone())
}

pub fn disconnect(unit: &Shared) -> Result {
    with_units(|units| units.retain(|row| !Rc::ptr_eq(&row.1, unit)));
    let mut unit = unit.borrow_mut();
    unit.finish_record()?;
    Ok(unit.file.flush()?)
}

/// A number for NEWUNIT=, which no statement can give as a constant.
pub fn unused_number() -> i32 {
    (i32::MIN..=-10).rev().find(|&number| find(number).is_none()).unwrap_or(i32::MIN)
}

/// The file of a unit that was given no name.
pub fn default_name(number: i32) -> Vec<u8> {
    format!("fort.{number}").into()
}

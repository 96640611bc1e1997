//! Unformatted transfers. A sequential record has its length in 4 bytes before and after it.

use alloc::vec::Vec;

use super::error::{Condition, Result, error};
use super::unit::{Access, Direction, Shared, Unit};

const MARKER: i64 = 4;

/// A sequential record up to this size is held back until its length is known, which spares the
/// system calls that go back to write it.
const HELD_BACK: usize = 1 << 16;

fn marker(unit: &Unit, length: usize) -> Result<[u8; 4]> {
    match i32::try_from(length) {
        Ok(length) => Ok(if unit.swapped { length.to_be_bytes() } else { length.to_le_bytes() }),
        Err(_) => error!("an unformatted record holds at most 2 GiB"),
    }
}

/// `None` at the end of the file.
fn read_marker(unit: &Unit) -> Result<Option<usize>> {
    let mut bytes = [0; 4];
    let count = unit.file.read(&mut bytes)?;
    let length = if unit.swapped { i32::from_be_bytes(bytes) } else { i32::from_le_bytes(bytes) };
    match (count, usize::try_from(length)) {
        (0, _) => Ok(None),
        (4, Ok(length)) => Ok(Some(length)),
        _ => damaged(unit),
    }
}

fn damaged<T>(unit: &Unit) -> Result<T> {
    error!("the file of unit {} does not hold unformatted records", unit.number)
}

/// Where the sequential record begins that ends at `end`.
pub fn record_start(unit: &Unit, end: i64) -> Result<i64> {
    unit.file.seek(end - MARKER)?;
    match read_marker(unit)?.map(|length| end - length as i64 - 2 * MARKER) {
        Some(start @ 0..) => Ok(start),
        _ => damaged(unit),
    }
}

pub struct Unformatted {
    pub unit: Shared,
    direction: Direction,
    /// Bytes transferred so far.
    length: usize,
    /// The length of the sequential record being read, once its marker has been.
    available: Option<usize>,
    held: Vec<u8>,
    /// Where the marker goes of a record that was too long to hold back.
    start: Option<i64>,
}

impl Unformatted {
    pub fn new(unit: Shared, direction: Direction) -> Self {
        Self { unit, direction, length: 0, available: None, held: Vec::new(), start: None }
    }

    fn count(&mut self, bytes: usize, limit: Option<usize>) -> Result {
        match limit {
            Some(limit) if self.length + bytes > limit => {
                error!("the items need more than the {limit} bytes of the record")
            }
            _ => Ok(self.length += bytes),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result {
        let shared = self.unit.clone();
        let unit = shared.borrow();
        self.count(bytes.len(), unit.record_length.filter(|_| unit.access != Access::Stream))?;
        if unit.access == Access::Sequential && self.start.is_none() {
            if self.length <= HELD_BACK {
                return Ok(self.held.extend_from_slice(bytes));
            }
            self.start = Some(unit.file.position()?);
            unit.file.write(&marker(&unit, 0)?)?;
            unit.file.write(&self.held)?;
        }
        Ok(unit.file.write(bytes)?)
    }

    fn record_length(&mut self, unit: &mut Unit) -> Result<usize> {
        if self.available.is_none() {
            self.available = read_marker(unit)?;
            unit.past_end = self.available.is_none();
        }
        self.available.ok_or_else(Condition::end_of_file)
    }

    pub fn read(&mut self, bytes: &mut [u8]) -> Result {
        let shared = self.unit.clone();
        let unit = &mut *shared.borrow_mut();
        let limit = match unit.access {
            Access::Sequential => Some(self.record_length(unit)?),
            Access::Direct => unit.record_length,
            Access::Stream => None,
        };
        self.count(bytes.len(), limit)?;
        match unit.access {
            Access::Direct => unit.read_existing(bytes),
            _ if unit.file.read(bytes)? == bytes.len() => Ok(()),
            Access::Sequential => damaged(unit),
            Access::Stream => Err(Condition::end_of_file()),
        }
    }

    fn finish_reading(&mut self, unit: &mut Unit) -> Result {
        let length = self.record_length(unit)?;
        if length > self.length {
            unit.file.seek(unit.file.position()? + (length - self.length) as i64)?;
        }
        if read_marker(unit)? == Some(length) { Ok(()) } else { damaged(unit) }
    }

    fn finish_writing(&self, unit: &Unit) -> Result {
        let marker = marker(unit, self.length)?;
        let Some(start) = self.start else {
            return Ok(unit.file.write(&[&marker, &self.held[..], &marker].concat())?);
        };
        unit.file.write(&marker)?;
        unit.file.seek(start)?;
        unit.file.write(&marker)?;
        Ok(unit.file.seek_end()?)
    }

    /// Skips the rest of a record that could not be read whole.
    pub fn abandon(&mut self) {
        if self.available.is_some() {
            // The first error is the one to report.
            let _ = self.finish();
        }
    }

    /// Leaves the file after the record.
    pub fn finish(&mut self) -> Result {
        let shared = self.unit.clone();
        let unit = &mut *shared.borrow_mut();
        match (unit.access, self.direction) {
            (Access::Stream, _) => Ok(()),
            (Access::Sequential, Direction::Input) => self.finish_reading(unit),
            (Access::Sequential, Direction::Output) => self.finish_writing(unit),
            (Access::Direct, direction) => {
                if direction == Direction::Output {
                    let unused = unit.record_length.unwrap_or_default() - self.length;
                    unit.file.write(&alloc::vec![0; unused])?;
                }
                Ok(unit.next_record += 1)
            }
        }
    }
}

//! The records of a formatted statement, in a file or in strings, and the position within one.

use alloc::vec::Vec;

use super::error::{Condition, Result, error};
use super::modes::Modes;
use super::unit::{Access, Direction, Shared, Unfinished, Unit};
use crate::abi::{Address, Array};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

enum Medium {
    External(Shared),
    /// The strings that are still to come, each `length` long.
    Internal {
        strings: alloc::vec::IntoIter<Address>,
        length: usize,
    },
}

pub struct Records {
    medium: Medium,
    direction: Direction,
    /// The current record from the left tab limit on. For input, `None` until it is needed.
    text: Option<Vec<u8>>,
    pub position: usize,
    pub modes: Modes,
    pub advancing: bool,
    /// How many characters were read, for SIZE=.
    pub consumed: usize,
}

fn read_line(unit: &mut Unit) -> Result<Vec<u8>> {
    if let Some(Unfinished::Input(rest)) = unit.unfinished.take() {
        return Ok(rest);
    }
    if let (Access::Direct, Some(length)) = (unit.access, unit.record_length) {
        let mut line = alloc::vec![0; length];
        unit.read_existing(&mut line)?;
        unit.next_record += 1;
        return Ok(line);
    }
    let Some(mut line) = unit.file.read_line()? else {
        unit.past_end = true;
        return Err(Condition::end_of_file());
    };
    let whole = line.len();
    line.pop_if(|byte| *byte == b'\n');
    line.pop_if(|byte| *byte == b'\r');
    unit.line_end = whole - line.len();
    if core::mem::take(&mut unit.at_start) && line.starts_with(BYTE_ORDER_MARK) {
        line.drain(..BYTE_ORDER_MARK.len());
    }
    Ok(line)
}

fn write_line(unit: &mut Unit, mut line: Vec<u8>) -> Result {
    match (unit.access, unit.record_length) {
        (Access::Direct, Some(length)) => {
            line.resize(length, b' ');
            unit.next_record += 1;
        }
        _ => line.push(b'\n'),
    }
    unit.unfinished = None;
    unit.file.write(&line)?;
    unit.drop_tail()
}

impl Records {
    fn new(medium: Medium, direction: Direction, modes: Modes) -> Self {
        Self { medium, direction, text: None, position: 0, modes, advancing: true, consumed: 0 }
    }

    pub fn external(unit: Shared, direction: Direction) -> Self {
        let modes = unit.borrow().modes;
        Self::new(Medium::External(unit), direction, modes)
    }

    pub fn internal(strings: &Array, direction: Direction) -> Self {
        let (length, strings) = (strings.element.size, strings.addresses().collect::<Vec<_>>());
        Self::new(
            Medium::Internal { strings: strings.into_iter(), length },
            direction,
            Modes::default(),
        )
    }

    pub fn is_external(&self) -> bool {
        matches!(self.medium, Medium::External(_))
    }

    /// How long an output record may be.
    pub fn limit(&self) -> usize {
        match &self.medium {
            Medium::External(unit) => unit.borrow().record_length.unwrap_or(usize::MAX),
            Medium::Internal { length, .. } => *length,
        }
    }

    /// The output record. It begins as what a non-advancing statement left right of its position.
    fn output(&mut self) -> &mut Vec<u8> {
        self.text.get_or_insert_with(|| {
            let Medium::External(unit) = &self.medium else { return Vec::new() };
            match &mut unit.borrow_mut().unfinished {
                Some(Unfinished::Output(rest)) => core::mem::take(rest),
                _ => Vec::new(),
            }
        })
    }

    /// Writes at the position. What it has skipped over becomes blank.
    pub fn put(&mut self, bytes: &[u8]) -> Result {
        let (start, limit) = (self.position, self.limit());
        let end = start.saturating_add(bytes.len());
        if end > limit {
            return error!("the output does not fit in a record of {limit} characters");
        }
        let text = self.output();
        text.resize(text.len().max(end), b' ');
        text[start..end].copy_from_slice(bytes);
        self.position = end;
        Ok(())
    }

    /// What is left of the input record.
    pub fn rest(&mut self) -> Result<&[u8]> {
        if self.text.is_none() {
            self.text = Some(match &mut self.medium {
                Medium::External(unit) => read_line(&mut unit.borrow_mut())?,
                Medium::Internal { strings, length } => {
                    strings.next().ok_or_else(Condition::end_of_file)?.bytes(*length).to_vec()
                }
            });
        }
        Ok(self.text.as_deref().unwrap_or_default().get(self.position..).unwrap_or_default())
    }

    /// Takes a field of `width` characters, or fewer at the end of the record.
    pub fn take(&mut self, width: usize) -> Result<Vec<u8>> {
        let field: Vec<u8> = self.rest()?.iter().take(width).copied().collect();
        if field.len() < width && self.modes.no_padding {
            return Err(Condition::end_of_record());
        }
        self.position = self.position.saturating_add(width);
        self.consumed += field.len();
        Ok(field)
    }

    /// Whether input has gone beyond the end of the record.
    pub fn is_overrun(&self) -> bool {
        self.text.as_ref().is_some_and(|text| self.position > text.len())
    }

    /// Moves to the next record.
    pub fn advance(&mut self) -> Result {
        if self.direction == Direction::Input {
            self.rest()?;
        } else {
            self.output();
        }
        self.position = 0;
        let text = self.text.take().unwrap_or_default();
        match &mut self.medium {
            _ if self.direction == Direction::Input => Ok(()),
            Medium::External(unit) => write_line(&mut unit.borrow_mut(), text),
            Medium::Internal { strings, length } => match strings.next() {
                Some(string) => Ok(string.set_text(*length, &text)),
                None => error!("the output needs more records than the internal file has"),
            },
        }
    }

    /// Moves to the next output record, unless this is the last one of an internal file.
    pub fn next_line(&mut self) -> Result {
        match &self.medium {
            Medium::Internal { strings, .. } if strings.len() == 1 => Ok(()),
            _ => self.advance(),
        }
    }

    /// Ends a statement that went well.
    pub fn finish(&mut self) -> Result {
        let (Medium::External(unit), false) = (&self.medium, self.advancing) else {
            return self.advance();
        };
        let unit = unit.clone();
        if self.direction == Direction::Input {
            let rest = self.rest()?.to_vec();
            unit.borrow_mut().unfinished = Some(Unfinished::Input(rest));
            return Ok(());
        }
        self.put(b"")?;
        let (done, rest) = self.text.as_deref().unwrap_or_default().split_at(self.position);
        let mut unit = unit.borrow_mut();
        unit.unfinished = Some(Unfinished::Output(rest.to_vec()));
        unit.file.write(done)?;
        // This is how programs write a prompt.
        Ok(if unit.file.is_standard {
            unit.file.flush()?
        })
    }

    /// Ends a statement that failed. What it wrote so far still appears.
    pub fn abandon(&mut self) {
        if self.direction == Direction::Output && self.text.is_some() {
            // The first error is the one to report.
            let _ = self.advance();
        }
    }
}

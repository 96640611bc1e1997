//! The OPEN statement.

use alloc::format;
use alloc::vec::Vec;

use super::error::{Condition, Result, error, shown};
use super::modes::{Keywords, Modes};
use super::unit::{self, Access, Direction, Shared, Unit};
use crate::abi::system::{self, Errno, File, SCRATCH_FOLDER};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Status {
    Old,
    New,
    Replace,
    Scratch,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Position {
    #[default]
    AsIs,
    Rewind,
    Append,
}

pub const STATUS: &Keywords<Status> = &[
    ("OLD", Status::Old),
    ("NEW", Status::New),
    ("REPLACE", Status::Replace),
    ("SCRATCH", Status::Scratch),
    ("UNKNOWN", Status::Unknown),
];
pub const POSITION: &Keywords<Position> =
    &[("ASIS", Position::AsIs), ("REWIND", Position::Rewind), ("APPEND", Position::Append)];
pub const ACCESS: &Keywords<Access> =
    &[("SEQUENTIAL", Access::Sequential), ("DIRECT", Access::Direct), ("STREAM", Access::Stream)];
pub const ACTION: &Keywords<Option<Direction>> =
    &[("READ", Some(Direction::Input)), ("WRITE", Some(Direction::Output)), ("READWRITE", None)];
pub const FORM: &Keywords<bool> = &[("FORMATTED", true), ("UNFORMATTED", false)];
pub const CONVERT: &Keywords<bool> =
    &[("LITTLE_ENDIAN", false), ("BIG_ENDIAN", true), ("NATIVE", false), ("SWAP", true)];

/// A longer RECL= means "no limit", which direct access cannot have.
pub const LONGEST_RECORD: usize = isize::MAX as usize;

/// The specifiers of an OPEN statement.
#[derive(Default)]
pub struct Open {
    pub number: i32,
    pub is_new_unit: bool,
    pub name: Option<Vec<u8>>,
    pub status: Status,
    pub access: Option<Access>,
    pub formatted: Option<bool>,
    pub action: Option<Option<Direction>>,
    pub position: Position,
    pub record_length: Option<usize>,
    pub swapped: bool,
    pub modes: Modes,
}

/// Opens a file to read and write, and makes it if it is missing. Other ranks may be doing the
/// same at this moment.
fn open_or_create(name: &[u8]) -> core::result::Result<File, Errno> {
    match File::open(name, c"r+") {
        Err(Errno::NOT_FOUND) => match File::open(name, c"w+x") {
            Err(Errno::EXISTS) => File::open(name, c"r+"),
            outcome => outcome,
        },
        outcome => outcome,
    }
}

/// A file that has no name, and so goes when the program does.
fn scratch_file() -> core::result::Result<File, Errno> {
    loop {
        let name = format!("{SCRATCH_FOLDER}.scratch-{}-{:x}", system::getpid(), system::entropy());
        match File::open(name.as_bytes(), c"w+x") {
            Err(Errno::EXISTS) => {}
            outcome => {
                return outcome.and_then(|file| system::remove(name.as_bytes()).map(|()| file));
            }
        }
    }
}

impl Open {
    pub fn new(number: i32) -> Self {
        let modes = unit::find(number).map(|unit| unit.borrow().modes).unwrap_or_default();
        Self { number, modes, ..Self::default() }
    }

    fn open_file(&self, name: &[u8]) -> core::result::Result<(File, Option<Direction>), Errno> {
        let only = self.action.flatten();
        let file = match self.status {
            Status::Scratch => scratch_file(),
            Status::New => File::open(name, c"w+x"),
            Status::Replace => File::open(name, c"w+"),
            _ if only == Some(Direction::Input) => File::open(name, c"r"),
            Status::Old => File::open(name, c"r+"),
            Status::Unknown => open_or_create(name),
        };
        match file {
            // Without ACTION=, a file that cannot be written is opened to be read.
            Err(errno)
                if self.action.is_none()
                    && matches!(self.status, Status::Old | Status::Unknown) =>
            {
                File::open(name, c"r").map(|file| (file, Some(Direction::Input))).or(Err(errno))
            }
            file => file.map(|file| (file, only)),
        }
    }

    fn connect(&self) -> Result<Shared> {
        let access = self.access.unwrap_or(Access::Sequential);
        if access == Access::Direct && self.record_length.is_none_or(|it| it == LONGEST_RECORD) {
            return error!("ACCESS='DIRECT' needs a RECL= of less than {LONGEST_RECORD}");
        }
        let name = self.name.clone().unwrap_or_else(|| unit::default_name(self.number));
        let (file, only) = self.open_file(&name).map_err(|errno| {
            let what = if self.status == Status::Scratch { b"(scratch)" } else { &name[..] };
            let message = format!("Cannot open file '{}': {}", shown(what), errno.text());
            Condition { code: errno.0, message }
        })?;
        let name = Some(name).filter(|_| self.status != Status::Scratch);
        let mut unit = Unit::new(self.number, file, name, only);
        unit.access = access;
        unit.formatted = self.formatted.unwrap_or(access == Access::Sequential);
        unit.record_length = self.record_length;
        unit.swapped = self.swapped;
        Ok(unit::connect(unit))
    }

    /// Connects the unit, or changes the modes of one that is connected to the same file.
    pub fn execute(&self) -> Result<Shared> {
        let same_file = |unit: &Shared| {
            let unit = unit.borrow();
            self.status != Status::Scratch
                && (self.name.is_none() || !unit.file.is_standard && self.name == unit.name)
        };
        let shared = match unit::find(self.number) {
            Some(unit) if same_file(&unit) => unit,
            Some(unit) => unit::disconnect(&unit).and_then(|()| self.connect())?,
            None if self.number < 0 && !self.is_new_unit => {
                return error!("unit {} is not open, and only NEWUNIT= is negative", self.number);
            }
            None => self.connect()?,
        };
        let mut unit = shared.borrow_mut();
        unit.modes = self.modes;
        match self.position {
            _ if unit.file.is_standard => {}
            Position::AsIs => {}
            Position::Rewind => unit.seek(0)?,
            Position::Append => {
                unit.file.size().map_err(Into::into).and_then(|end| unit.seek(end))?
            }
        }
        drop(unit);
        Ok(shared)
    }
}

/// The unit of a statement, opened on its default file if the program has not opened it.
pub fn find_or_open(number: i32, formatted: bool) -> Result<Shared> {
    match unit::find(number) {
        Some(unit) => Ok(unit),
        None => Open { formatted: Some(formatted), ..Open::new(number) }.execute(),
    }
}

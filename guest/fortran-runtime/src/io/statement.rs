//! A statement in progress: its handlers, its specifiers and its end, and the start of all that
//! transfer no data.

use alloc::boxed::Box;

use super::auxiliary::{self, Action};
use super::error::{Condition, END_OF_FILE, END_OF_RECORD, ERROR, Result, error};
use super::inquire::{Inquiry, Specifier};
use super::modes::{self, Keywords, Modes, YES_NO, meaning};
use super::open::{self, Open, Position};
use super::transfer::Transfer;
use super::unit;
use crate::abi::{Address, Source};
use crate::intrinsics::trimmed;
use crate::termination::fail;

pub enum Task {
    Transfer(Transfer),
    Open(Open),
    Inquire(Inquiry),
    /// INQUIRE(IOLENGTH=), with the bytes counted so far.
    Measure(u64),
    Auxiliary(i32, Action),
    /// The statement failed as it began.
    Nothing,
}

/// What flang calls a cookie.
pub struct Statement {
    pub task: Task,
    source: Source,
    /// The first condition that arose. Nothing more is done after it.
    condition: Option<Condition>,
    handles_error: bool,
    handles_end_of_file: bool,
    handles_end_of_record: bool,
    /// The task has been brought to its end.
    complete: bool,
}

impl Statement {
    pub fn begin(task: Result<Task>, file: Address, line: i32) -> Box<Self> {
        // Another thread's statement would be taken for recursive I/O.
        crate::abi::platform::hold_turn(1);
        let (task, condition) = task.map_or_else(|it| (Task::Nothing, Some(it)), |it| (it, None));
        Box::new(Self {
            task,
            source: Source(file, line),
            condition,
            handles_error: false,
            handles_end_of_file: false,
            handles_end_of_record: false,
            complete: false,
        })
    }

    /// Takes one step, and tells whether all has gone well so far.
    pub fn attempt(&mut self, step: impl FnOnce(&mut Task) -> Result) -> bool {
        if self.condition.is_none() {
            self.condition = step(&mut self.task).err();
            self.check();
        }
        self.condition.is_none()
    }

    /// Ends the program on a condition that it does not handle.
    fn check(&mut self) {
        let Some(Condition { code, message }) = &self.condition else { return };
        let handled = match *code {
            END_OF_FILE => self.handles_end_of_file,
            END_OF_RECORD => self.handles_end_of_record,
            _ => self.handles_error,
        };
        if let (false, Task::Transfer(transfer)) = (self.complete, &mut self.task) {
            transfer.abandon();
        }
        self.complete = true;
        if !handled {
            fail(self.source, format_args!("{message}"));
        }
    }

    fn complete(&mut self) {
        self.check();
        if !core::mem::replace(&mut self.complete, true) {
            self.attempt(|task| match task {
                Task::Transfer(transfer) => transfer.finish(),
                Task::Open(open) => open.execute().map(drop),
                Task::Auxiliary(number, action) => auxiliary::execute(*number, *action),
                _ => Ok(()),
            });
        }
    }

    fn set_mode(&mut self, set: impl FnOnce(&mut Modes) -> Result) -> bool {
        self.attempt(|task| match task {
            Task::Open(open) => set(&mut open.modes),
            Task::Transfer(transfer) => transfer.records().map_or(Ok(()), |it| set(&mut it.modes)),
            _ => Ok(()),
        })
    }

    fn set_for_open(&mut self, set: impl FnOnce(&mut Open) -> Result) -> bool {
        self.attempt(|task| if let Task::Open(open) = task { set(open) } else { Ok(()) })
    }

    fn inquire(&mut self, answer: impl FnOnce(&Inquiry)) -> bool {
        self.attempt(|task| {
            Ok(if let Task::Inquire(inquiry) = task {
                answer(inquiry)
            })
        })
    }
}

/// Exports the entries that begin a statement on a unit.
macro_rules! export_begin {
    ($($name:ident => $task:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(number: i32, file: Address, line: i32) -> Box<Statement> {
            Statement::begin(Ok($task(number)), file, line)
        }
    )*};
}

export_begin! {
    _FortranAioBeginOpenUnit => |number| Task::Open(Open::new(number));
    _FortranAioBeginInquireUnit => |number| Task::Inquire(Inquiry::of_unit(number));
    _FortranAioBeginClose => |number| Task::Auxiliary(number, Action::Close { delete: false });
    _FortranAioBeginFlush => |number| Task::Auxiliary(number, Action::Flush);
    _FortranAioBeginRewind => |number| Task::Auxiliary(number, Action::Rewind);
    _FortranAioBeginBackspace => |number| Task::Auxiliary(number, Action::Backspace);
    _FortranAioBeginEndfile => |number| Task::Auxiliary(number, Action::Endfile);
    _FortranAioBeginWaitAll => |number| Task::Auxiliary(number, Action::Wait);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioBeginWait(
    number: i32,
    _id: i32,
    file: Address,
    line: i32,
) -> Box<Statement> {
    _FortranAioBeginWaitAll(number, file, line)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioBeginOpenNewUnit(file: Address, line: i32) -> Box<Statement> {
    let mut open = Open::new(unit::unused_number());
    open.is_new_unit = true;
    Statement::begin(Ok(Task::Open(open)), file, line)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioBeginInquireFile(
    name: Address,
    length: u64,
    file: Address,
    line: i32,
) -> Box<Statement> {
    Statement::begin(Ok(Task::Inquire(Inquiry::of_file(trimmed(name.text(length))))), file, line)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioBeginInquireIoLength(file: Address, line: i32) -> Box<Statement> {
    Statement::begin(Ok(Task::Measure(0)), file, line)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioCheckUnitNumberInRange64(
    number: i64,
    handled: bool,
    message: Address,
    length: u64,
    file: Address,
    line: i32,
) -> i32 {
    const TEXT: &str = "the unit number is out of range";
    if i32::try_from(number).is_ok() {
        return 0;
    }
    if !handled {
        fail(Source(file, line), format_args!("{TEXT}"));
    }
    message.present().inspect(|message| message.set_text(length as usize, TEXT.as_bytes()));
    ERROR
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioEnableHandlers(
    statement: &mut Statement,
    has_iostat: bool,
    has_err: bool,
    has_end: bool,
    has_eor: bool,
    _has_iomsg: bool,
) {
    statement.handles_error = has_iostat || has_err;
    statement.handles_end_of_file = has_iostat || has_end;
    statement.handles_end_of_record = has_iostat || has_eor;
}

/// Exports specifiers whose value is a keyword.
macro_rules! export_keyword {
    ($($name:ident $specifier:literal $keywords:expr, $setter:ident $apply:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(statement: &mut Statement, value: Address, length: u64) -> bool {
            statement.$setter(|target| {
                meaning($specifier, $keywords, value.text(length)).map(|it| $apply(target, it))
            })
        }
    )*};
}

/// Text passes through as bytes, whatever its encoding.
const ENCODING: &Keywords<()> = &[("DEFAULT", ()), ("UTF-8", ())];
const CARRIAGE_CONTROL: &Keywords<()> = &[("LIST", ())];

export_keyword! {
    _FortranAioSetBlank "BLANK" modes::BLANK, set_mode |m: &mut Modes, it| m.blanks_are_zeros = it;
    _FortranAioSetDecimal "DECIMAL" modes::DECIMAL, set_mode |m: &mut Modes, it| m.decimal_comma = it;
    _FortranAioSetDelim "DELIM" modes::DELIMITER, set_mode |m: &mut Modes, it| m.delimiter = it;
    _FortranAioSetPad "PAD" YES_NO, set_mode |m: &mut Modes, it: bool| m.no_padding = !it;
    _FortranAioSetRound "ROUND" modes::ROUND, set_mode |m: &mut Modes, it| m.rounding = it;
    _FortranAioSetSign "SIGN" modes::SIGN, set_mode |m: &mut Modes, it| m.plus_sign = it;
    _FortranAioSetAsynchronous "ASYNCHRONOUS" YES_NO, set_mode |m: &mut Modes, it| m.asynchronous = it;
    _FortranAioSetAction "ACTION" open::ACTION, set_for_open |o: &mut Open, it| o.action = Some(it);
    _FortranAioSetForm "FORM" open::FORM, set_for_open |o: &mut Open, it| o.formatted = Some(it);
    _FortranAioSetConvert "CONVERT" open::CONVERT, set_for_open |o: &mut Open, it| o.swapped = it;
    _FortranAioSetPosition "POSITION" open::POSITION, set_for_open |o: &mut Open, it| o.position = it;
    _FortranAioSetEncoding "ENCODING" ENCODING, set_for_open |_, ()| ();
    _FortranAioSetCarriagecontrol "CARRIAGECONTROL" CARRIAGE_CONTROL, set_for_open |_, ()| ();
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetAccess(statement: &mut Statement, value: Address, length: u64) -> bool {
    let value = value.text(length);
    statement.set_for_open(|open| match meaning("ACCESS", open::POSITION, value) {
        // ACCESS='APPEND' is older than POSITION=.
        Ok(Position::Append) => Ok(open.position = Position::Append),
        _ => meaning("ACCESS", open::ACCESS, value).map(|access| open.access = Some(access)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetStatus(statement: &mut Statement, value: Address, length: u64) -> bool {
    let value = value.text(length);
    statement.attempt(|task| match task {
        Task::Open(open) => meaning("STATUS", open::STATUS, value).map(|it| open.status = it),
        Task::Auxiliary(_, Action::Close { delete }) => {
            meaning("STATUS", &[("KEEP", false), ("DELETE", true)], value).map(|it| *delete = it)
        }
        _ => Ok(()),
    })
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetFile(statement: &mut Statement, name: Address, length: u64) -> bool {
    statement.set_for_open(|open| Ok(open.name = Some(trimmed(name.text(length)).into())))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetRecl(statement: &mut Statement, length: i64) -> bool {
    statement.set_for_open(|open| match length {
        1.. => Ok(open.record_length = Some(length.min(open::LONGEST_RECORD as i64) as usize)),
        _ => error!("RECL={length} is not positive"),
    })
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioGetNewUnit(statement: &mut Statement, number: Address, kind: i32) -> bool {
    statement.complete();
    statement.set_for_open(|open| Ok(number.set_integer(kind as usize, open.number.into())))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioInquireCharacter(
    statement: &mut Statement,
    specifier: Specifier,
    result: Address,
    length: u64,
) -> bool {
    statement.inquire(|inquiry| {
        inquiry.text(specifier).inspect(|text| result.set_text(length as usize, text));
    })
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioInquireLogical(
    statement: &mut Statement,
    specifier: Specifier,
    result: Address,
) -> bool {
    statement.inquire(|inquiry| result.write(inquiry.logical(specifier)))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioInquirePendingId(
    statement: &mut Statement,
    _: i32,
    result: Address,
) -> bool {
    statement.inquire(|_| result.write(false))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioInquireInteger64(
    statement: &mut Statement,
    specifier: Specifier,
    result: Address,
    kind: i32,
) -> bool {
    statement.inquire(|inquiry| result.set_integer(kind as usize, inquiry.integer(specifier)))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioGetAsynchronousId(_: &mut Statement) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioGetIoLength(statement: &mut Statement) -> u64 {
    if let Task::Measure(bytes) = statement.task { bytes } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioGetIoMsg(statement: &mut Statement, message: Address, length: u64) {
    statement.complete();
    if let Some(condition) = &statement.condition {
        message.set_text(length as usize, condition.message.as_bytes());
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioEndIoStatement(mut statement: Box<Statement>) -> i32 {
    statement.complete();
    crate::abi::platform::hold_turn(-1);
    statement.condition.map_or(0, |condition| condition.code)
}

//! READ, WRITE and PRINT: how they begin, and where each item goes.

use alloc::boxed::Box;

use super::error::{Condition, Result, error};
use super::format::Format;
use super::items::for_each_scalar;
use super::list_input::ListInput;
use super::list_output::ListOutput;
use super::modes::{YES_NO, meaning};
use super::record::Records;
use super::statement::{Statement, Task};
use super::unformatted::Unformatted;
use super::unit::Direction::{self, Input, Output};
use super::unit::{Access, Shared};
use super::{edit_input, edit_output, namelist, open};
use crate::abi::{Address, Array, Category, Descriptor, Scalar, Source, Type};

enum Editor {
    Format(Format),
    ListInput(ListInput),
    ListOutput(ListOutput),
}

impl Editor {
    fn list(direction: Direction) -> Self {
        match direction {
            Input => Self::ListInput(ListInput::default()),
            Output => Self::ListOutput(ListOutput::default()),
        }
    }

    /// The format is a string, or else an array that may have gaps.
    fn format(text: Address, length: u64, array: Option<Descriptor>) -> Result<Self> {
        let Some(array) = array else { return Format::parse(text.text(length)).map(Self::Format) };
        let packed = array.read().packed(Source::UNKNOWN);
        let format = Format::parse(packed.base.bytes(packed.count() * packed.element.size));
        packed.free();
        format.map(Self::Format)
    }
}

enum Channel {
    Formatted(Records, Editor),
    Unformatted(Unformatted),
}

pub struct Transfer {
    direction: Direction,
    channel: Channel,
    /// The external unit, until the first item, since REC= and POS= come before that.
    unready: Option<Shared>,
    has_record_number: bool,
}

fn transfer_bytes(
    unformatted: &mut Unformatted,
    direction: Direction,
    at: Address,
    size: usize,
) -> Result {
    match direction {
        Input => unformatted.read(at.bytes_mut(size)),
        Output => unformatted.write(at.bytes(size)),
    }
}

fn transfer_unformatted(
    unformatted: &mut Unformatted,
    direction: Direction,
    array: &Array,
) -> Result {
    let swapped = unformatted.unit.borrow().swapped;
    if !swapped && array.element.derived.is_none() && array.is_contiguous() && !array.base.is_null()
    {
        return transfer_bytes(
            unformatted,
            direction,
            array.base,
            array.count() * array.element.size,
        );
    }
    for_each_scalar(array, &mut |item| {
        let word = match item.category {
            Category::Complex if swapped => item.size / 2,
            Category::Integer | Category::Real | Category::Logical if swapped => item.size,
            _ => return transfer_bytes(unformatted, direction, item.address, item.size),
        };
        let mut buffer = [0; 16];
        let buffer = &mut buffer[..item.size];
        let swap = |bytes: &mut [u8]| bytes.chunks_mut(word).for_each(<[u8]>::reverse);
        if direction == Output {
            buffer.copy_from_slice(item.bytes());
            swap(buffer);
            return unformatted.write(buffer);
        }
        unformatted.read(buffer)?;
        swap(buffer);
        Ok(item.address.bytes_mut(item.size).copy_from_slice(buffer))
    })
}

fn edit(format: &mut Format, records: &mut Records, direction: Direction, item: Scalar) -> Result {
    if item.category == Category::Complex {
        return item
            .parts()
            .into_iter()
            .try_for_each(|part| edit(format, records, direction, part));
    }
    let Some(edit) = format.proceed(records, direction, true)? else { return Ok(()) };
    if direction == Output {
        return records.put(&edit_output::field(item, edit, &records.modes)?);
    }
    edit_input::field(item, edit, records)?;
    if !records.advancing && records.is_overrun() {
        Err(Condition::end_of_record())
    } else {
        Ok(())
    }
}

impl Transfer {
    fn external(number: i32, direction: Direction, editor: Option<Editor>) -> Result<Task> {
        let unit = open::find_or_open(number, editor.is_some())?;
        match (unit.borrow().formatted, editor.is_some()) {
            (true, false) => return error!("unit {number} is open for formatted transfers"),
            (false, true) => return error!("unit {number} is open for unformatted transfers"),
            _ => {}
        }
        let channel = match editor {
            Some(editor) => Channel::Formatted(Records::external(unit.clone(), direction), editor),
            None => Channel::Unformatted(Unformatted::new(unit.clone(), direction)),
        };
        Ok(Task::Transfer(Self {
            direction,
            channel,
            unready: Some(unit),
            has_record_number: false,
        }))
    }

    fn internal(strings: &Array, direction: Direction, editor: Editor) -> Task {
        let channel = Channel::Formatted(Records::internal(strings, direction), editor);
        Task::Transfer(Self { direction, channel, unready: None, has_record_number: false })
    }

    pub fn records(&mut self) -> Option<&mut Records> {
        if let Channel::Formatted(records, _) = &mut self.channel { Some(records) } else { None }
    }

    fn ready(&mut self) -> Result {
        let Some(unit) = self.unready.take() else { return Ok(()) };
        let mut unit = unit.borrow_mut();
        if unit.access == Access::Direct && !self.has_record_number {
            return error!("unit {} has direct access, which needs REC=", unit.number);
        }
        unit.turn(self.direction)
    }

    fn item(&mut self, array: &Array) -> Result {
        self.ready()?;
        let direction = self.direction;
        match &mut self.channel {
            Channel::Unformatted(unformatted) => {
                transfer_unformatted(unformatted, direction, array)
            }
            Channel::Formatted(records, editor) => {
                for_each_scalar(array, &mut |item| match editor {
                    Editor::Format(format) => edit(format, records, direction, item),
                    Editor::ListInput(list) => list.read(item, records),
                    Editor::ListOutput(list) => list.write(item, records),
                })
            }
        }
    }

    pub fn finish(&mut self) -> Result {
        self.ready()?;
        match &mut self.channel {
            Channel::Unformatted(unformatted) => unformatted.finish(),
            Channel::Formatted(records, editor) => {
                if let Editor::Format(format) = editor {
                    format.proceed(records, self.direction, false)?;
                }
                records.finish()
            }
        }
    }

    /// Leaves the file after the record in which the statement failed.
    pub fn abandon(&mut self) {
        match &mut self.channel {
            Channel::Formatted(records, _) => records.abandon(),
            Channel::Unformatted(unformatted) => unformatted.abandon(),
        }
    }
}

/// Exports the six ways to begin a formatted transfer, and the unformatted one, for a direction.
macro_rules! export_begin {
    ($direction:ident: $list:ident, $formatted:ident, $unformatted:ident, $string_list:ident,
     $string_formatted:ident, $array_list:ident, $array_formatted:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $list(number: i32, file: Address, line: i32) -> Box<Statement> {
            let task = Transfer::external(number, $direction, Some(Editor::list($direction)));
            Statement::begin(task, file, line)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $formatted(
            format: Address,
            length: u64,
            format_array: Option<Descriptor>,
            number: i32,
            file: Address,
            line: i32,
        ) -> Box<Statement> {
            let editor = Editor::format(format, length, format_array);
            let task = editor.and_then(|it| Transfer::external(number, $direction, Some(it)));
            Statement::begin(task, file, line)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $unformatted(number: i32, file: Address, line: i32) -> Box<Statement> {
            Statement::begin(Transfer::external(number, $direction, None), file, line)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $string_list(
            text: Address,
            length: u64,
            _: Address,
            _: u64,
            file: Address,
            line: i32,
        ) -> Box<Statement> {
            let task =
                Transfer::internal(&string(text, length), $direction, Editor::list($direction));
            Statement::begin(Ok(task), file, line)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $string_formatted(
            text: Address,
            length: u64,
            format: Address,
            format_length: u64,
            format_array: Option<Descriptor>,
            _: Address,
            _: u64,
            file: Address,
            line: i32,
        ) -> Box<Statement> {
            let editor = Editor::format(format, format_length, format_array);
            let task = editor.map(|it| Transfer::internal(&string(text, length), $direction, it));
            Statement::begin(task, file, line)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $array_list(
            strings: Descriptor,
            _: Address,
            _: u64,
            file: Address,
            line: i32,
        ) -> Box<Statement> {
            let task = Transfer::internal(&strings.read(), $direction, Editor::list($direction));
            Statement::begin(Ok(task), file, line)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $array_formatted(
            strings: Descriptor,
            format: Address,
            length: u64,
            format_array: Option<Descriptor>,
            _: Address,
            _: u64,
            file: Address,
            line: i32,
        ) -> Box<Statement> {
            let editor = Editor::format(format, length, format_array);
            let task = editor.map(|it| Transfer::internal(&strings.read(), $direction, it));
            Statement::begin(task, file, line)
        }
    };
}

export_begin!(Output: _FortranAioBeginExternalListOutput, _FortranAioBeginExternalFormattedOutput,
    _FortranAioBeginUnformattedOutput, _FortranAioBeginInternalListOutput,
    _FortranAioBeginInternalFormattedOutput, _FortranAioBeginInternalArrayListOutput,
    _FortranAioBeginInternalArrayFormattedOutput);
export_begin!(Input: _FortranAioBeginExternalListInput, _FortranAioBeginExternalFormattedInput,
    _FortranAioBeginUnformattedInput, _FortranAioBeginInternalListInput,
    _FortranAioBeginInternalFormattedInput, _FortranAioBeginInternalArrayListInput,
    _FortranAioBeginInternalArrayFormattedInput);

fn string(text: Address, length: u64) -> Array {
    Array::scalar(text, Type::character(length as usize))
}

fn in_transfer(statement: &mut Statement, step: impl FnOnce(&mut Transfer) -> Result) -> bool {
    statement
        .attempt(|task| if let Task::Transfer(transfer) = task { step(transfer) } else { Ok(()) })
}

/// Positions the unit, which must have this kind of access.
fn position(statement: &mut Statement, access: Access, place: i64) -> bool {
    in_transfer(statement, |transfer| {
        let Some(unit) = &transfer.unready else { return Ok(()) };
        let mut unit = unit.borrow_mut();
        transfer.has_record_number = true;
        match access {
            _ if unit.access != access => {
                error!("REC= needs direct access, and POS= stream access")
            }
            Access::Direct => unit.seek_record(place),
            _ if place < 1 => error!("POS={place} is not positive"),
            _ => unit.seek(place - 1),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetRec(statement: &mut Statement, record: i64) -> bool {
    position(statement, Access::Direct, record)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetPos(statement: &mut Statement, byte: i64) -> bool {
    position(statement, Access::Stream, byte)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetAdvance(
    statement: &mut Statement,
    value: Address,
    length: u64,
) -> bool {
    in_transfer(statement, |transfer| {
        let advancing = meaning("ADVANCE", YES_NO, value.text(length))?;
        transfer.records().into_iter().for_each(|records| records.advancing = advancing);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioGetSize(statement: &mut Statement) -> u64 {
    let Task::Transfer(transfer) = &mut statement.task else { return 0 };
    transfer.records().map_or(0, |records| records.consumed as u64)
}

fn item(statement: &mut Statement, array: &Array) -> bool {
    statement.attempt(|task| match task {
        Task::Transfer(transfer) => transfer.item(array),
        Task::Measure(bytes) => for_each_scalar(array, &mut |it| {
            *bytes += it.size as u64;
            Ok(())
        }),
        _ => Ok(()),
    })
}

fn scalar(statement: &mut Statement, category: Category, size: usize, address: Address) -> bool {
    item(statement, &Array::scalar(address, Type::new(category, size)))
}

macro_rules! export_items {
    ($($name:ident($($parameter:ident: $type:ty),*) => $item:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(statement: &mut Statement, $($parameter: $type),*) -> bool {
            $item(statement)
        }
    )*};
}

/// An item that arrives by value.
fn value<T>(category: Category, mut value: T) -> impl FnOnce(&mut Statement) -> bool {
    move |statement| scalar(statement, category, size_of::<T>(), Address::of(&mut value))
}

/// An item that arrives by address.
fn variable(category: Category, size: u64, at: Address) -> impl FnOnce(&mut Statement) -> bool {
    move |statement| scalar(statement, category, size as usize, at)
}

fn described(object: Descriptor) -> impl FnOnce(&mut Statement) -> bool {
    move |statement| item(statement, &object.read())
}

fn group(
    group: &namelist::Group,
    act: fn(&namelist::Group, &mut Records) -> Result,
) -> impl FnOnce(&mut Statement) -> bool {
    move |statement| {
        in_transfer(statement, |transfer| {
            transfer.ready()?;
            transfer.records().map_or(Ok(()), |records| act(group, records))
        })
    }
}

export_items! {
    _FortranAioOutputInteger8(number: i8) => value(Category::Integer, number);
    _FortranAioOutputInteger16(number: i16) => value(Category::Integer, number);
    _FortranAioOutputInteger32(number: i32) => value(Category::Integer, number);
    _FortranAioOutputInteger64(number: i64) => value(Category::Integer, number);
    _FortranAioOutputReal32(number: f32) => value(Category::Real, number);
    _FortranAioOutputReal64(number: f64) => value(Category::Real, number);
    _FortranAioOutputComplex32(x: f32, y: f32) => value(Category::Complex, [x, y]);
    _FortranAioOutputComplex64(x: f64, y: f64) => value(Category::Complex, [x, y]);
    _FortranAioOutputLogical(truth: bool) => value(Category::Logical, truth);
    _FortranAioOutputAscii(at: Address, length: u64) => variable(Category::Character, length, at);
    _FortranAioOutputDescriptor(object: Descriptor) => described(object);
    _FortranAioOutputDerivedType(object: Descriptor, _procedures: Address) => described(object);
    _FortranAioOutputNamelist(names: &namelist::Group) => group(names, namelist::write);
    _FortranAioInputInteger(at: Address, kind: u32) => variable(Category::Integer, kind.into(), at);
    _FortranAioInputReal32(at: Address) => variable(Category::Real, 4, at);
    _FortranAioInputReal64(at: Address) => variable(Category::Real, 8, at);
    _FortranAioInputComplex32(at: Address) => variable(Category::Complex, 8, at);
    _FortranAioInputComplex64(at: Address) => variable(Category::Complex, 16, at);
    _FortranAioInputLogical(at: Address) => variable(Category::Logical, 1, at);
    _FortranAioInputAscii(at: Address, length: u64) => variable(Category::Character, length, at);
    _FortranAioInputDescriptor(object: Descriptor) => described(object);
    _FortranAioInputDerivedType(object: Descriptor, _procedures: Address) => described(object);
    _FortranAioInputNamelist(names: &namelist::Group) => group(names, namelist::read);
}

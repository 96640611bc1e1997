//! CLOSE, FLUSH, REWIND, BACKSPACE and ENDFILE.

use super::error::{Result, error};
use super::unit::{self, Access, Direction, Shared, Unit};
use super::{open, unformatted};
use crate::abi::system;

#[derive(Clone, Copy)]
pub enum Action {
    Close {
        delete: bool,
    },
    Flush,
    Rewind,
    Backspace,
    Endfile,
    /// Every transfer is complete when its statement ends, so there is nothing to wait for.
    Wait,
}

fn close(unit: Shared, delete: bool) -> Result {
    unit::disconnect(&unit)?;
    let doomed = delete && !unit.borrow().file.is_standard;
    let name = unit.borrow_mut().name.take().filter(|_| doomed);
    drop(unit);
    Ok(name.map_or(Ok(()), |name| system::remove(&name))?)
}

/// Where the line begins whose last byte is just before `end`.
fn line_start(unit: &Unit, end: i64) -> Result<i64> {
    let mut block = [0; 256];
    let mut unsearched = end - 1;
    while unsearched > 0 {
        let start = (unsearched - block.len() as i64).max(0);
        let block = &mut block[..(unsearched - start) as usize];
        unit.file.seek(start)?;
        unit.file.read(block)?;
        if let Some(index) = block.iter().rposition(|&byte| byte == b'\n') {
            return Ok(start + index as i64 + 1);
        }
        unsearched = start;
    }
    Ok(0)
}

fn backspace(unit: &mut Unit) -> Result {
    unit.finish_record()?;
    let position = unit.file.position()?;
    let start = match (unit.past_end || position == 0, unit.formatted) {
        (true, _) => position,
        (false, true) => line_start(unit, position)?,
        (false, false) => unformatted::record_start(unit, position)?,
    };
    unit.seek(start)
}

fn endfile(unit: &mut Unit) -> Result {
    unit.finish_record()?;
    unit.turn(Direction::Output)?;
    unit.file.truncate()?;
    unit.past_end = true;
    Ok(())
}

pub fn execute(number: i32, action: Action) -> Result {
    let shared = match (action, unit::find(number)) {
        (_, Some(unit)) => unit,
        (Action::Endfile, None) => open::find_or_open(number, true)?,
        (Action::Flush | Action::Backspace, None) => return error!("unit {number} is not open"),
        (_, None) => return Ok(()),
    };
    if let Action::Close { delete } = action {
        return close(shared, delete);
    }
    let unit = &mut shared.borrow_mut();
    match action {
        Action::Close { .. } | Action::Wait => Ok(()),
        Action::Flush if unit.only == Some(Direction::Input) => Ok(()),
        Action::Flush => Ok(unit.file.flush()?),
        _ if unit.access == Access::Direct => error!("unit {number} has direct access"),
        Action::Rewind => unit.seek(0),
        Action::Backspace => backspace(unit),
        Action::Endfile => endfile(unit),
    }
}

/// The FLUSH subroutine, which flushes every unit when it is given none.
#[unsafe(no_mangle)]
extern "C" fn _FortranAFlush(number: i32) {
    const EVERY_UNIT: i32 = -1;
    for unit in unit::all() {
        let unit = unit.borrow().number;
        if [unit, EVERY_UNIT].contains(&number) {
            // The subroutine has no way to report an error.
            let _ = execute(unit, Action::Flush);
        }
    }
}

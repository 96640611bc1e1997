//! Reading and writing control and performance variables.

use super::catalogue::{CONTROLS, Control, PERFORMANCE, at};
use super::handles::Handles;
use super::{failure, give};
use crate::edge::host::tools::{self, Variable};
use crate::prelude::*;

static CONTROL_HANDLES: Handles<&Control> = Handles::new(MPI_T_ERR_INVALID_HANDLE);
static SESSIONS: Handles<Handles<Experiment>> = Handles::new(MPI_T_ERR_INVALID_SESSION);

fn value_in<T: Value>(buffer: Buffer) -> Result<T> {
    Out::at(buffer.address).map(Out::get).ok_or_else(|| failure(MPI_T_ERR_INVALID))
}

pub fn t_cvar_handle_alloc(
    index: i32,
    _object: usize,
    handle: usize,
    count: Option<Out<i32>>,
) -> Result {
    let control = &at(&CONTROLS, index)?.details;
    give(count, 1)?;
    CONTROL_HANDLES.insert(control, handle)
}

pub fn t_cvar_handle_free(handle: usize) -> Result {
    CONTROL_HANDLES.free(handle)
}

pub fn t_cvar_read(handle: usize, buffer: Buffer) -> Result {
    give(Out::at(buffer.address), CONTROL_HANDLES.update(handle, |control| (control.read)())?)
}

pub fn t_cvar_write(handle: usize, buffer: Buffer) -> Result {
    let write = CONTROL_HANDLES.update(handle, |control| control.write)?;
    let write = write.ok_or_else(|| failure(MPI_T_ERR_CVAR_SET_NEVER))?;
    write(value_in::<i32>(buffer)?.try_into().map_err(|_| failure(MPI_T_ERR_INVALID))?);
    Ok(())
}

/// One session's use of a performance variable.
struct Experiment {
    variable: Variable,
    is_level: bool,
    /// What it had when it was last started, stopped or written, and while it runs, the host's total then.
    base: u64,
    since: Option<u64>,
}

impl Experiment {
    fn total(&self) -> u64 {
        tools::read(self.variable).unwrap_or(0)
    }

    /// Its value when the host's total is `total`.
    fn value(&self, total: u64) -> u64 {
        self.base.wrapping_add(self.since.map_or(0, |since| total - since))
    }

    fn set_running(&mut self, runs: bool) -> Result {
        ensure!(!self.is_level, MPI_T_ERR_PVAR_NO_STARTSTOP, "");
        let total = self.total();
        (self.base, self.since) = (self.value(total), runs.then_some(total));
        Ok(())
    }

    /// Returns the value that it had.
    fn write(&mut self, value: u64) -> Result<u64> {
        ensure!(!self.is_level, MPI_T_ERR_PVAR_NO_WRITE, "");
        let total = self.total();
        let old = self.value(total);
        (self.base, self.since) = (value, self.since.map(|_| total));
        Ok(old)
    }
}

fn with_one<R>(
    session: usize,
    handle: usize,
    change: impl FnOnce(&mut Experiment) -> Result<R>,
) -> Result<R> {
    SESSIONS.update(session, |experiments| experiments.update(handle, change))??
}

/// `MPI_T_PVAR_ALL_HANDLES` stands for those that can be changed.
fn with_each(session: usize, handle: usize, change: impl Fn(&mut Experiment) -> Result) -> Result {
    if handle != MPI_T_PVAR_ALL_HANDLES as usize {
        return with_one(session, handle, change);
    }
    SESSIONS.update(session, |experiments| {
        experiments.objects.borrow_mut().values_mut().filter(|it| !it.is_level).try_for_each(change)
    })?
}

pub fn t_pvar_session_create(session: usize) -> Result {
    SESSIONS.insert(Handles::new(MPI_T_ERR_INVALID_HANDLE), session)
}

pub fn t_pvar_session_free(session: usize) -> Result {
    SESSIONS.free(session)
}

pub fn t_pvar_handle_alloc(
    session: usize,
    index: i32,
    _object: usize,
    handle: usize,
    count: Option<Out<i32>>,
) -> Result {
    SESSIONS.update(session, |experiments| {
        let (variable, class) = at(&PERFORMANCE, index)?.details;
        ensure!(tools::read(variable).is_some(), MPI_T_ERR_NOT_ACCESSIBLE, "");
        give(count, 1)?;
        let is_level = class == MPI_T_PVAR_CLASS_LEVEL;
        experiments.insert(
            Experiment { variable, is_level, base: 0, since: is_level.then_some(0) },
            handle,
        )
    })?
}

pub fn t_pvar_handle_free(session: usize, handle: usize) -> Result {
    SESSIONS.update(session, |experiments| experiments.free(handle))?
}

pub fn t_pvar_start(session: usize, handle: usize) -> Result {
    with_each(session, handle, |experiment| experiment.set_running(true))
}

pub fn t_pvar_stop(session: usize, handle: usize) -> Result {
    with_each(session, handle, |experiment| experiment.set_running(false))
}

pub fn t_pvar_reset(session: usize, handle: usize) -> Result {
    with_each(session, handle, |experiment| experiment.write(0).map(drop))
}

pub fn t_pvar_read(session: usize, handle: usize, buffer: Buffer) -> Result {
    give(Out::at(buffer.address), with_one(session, handle, |it| Ok(it.value(it.total())))?)
}

pub fn t_pvar_readreset(session: usize, handle: usize, buffer: Buffer) -> Result {
    value_in::<u64>(buffer)?;
    give(Out::at(buffer.address), with_one(session, handle, |experiment| experiment.write(0))?)
}

pub fn t_pvar_write(session: usize, handle: usize, buffer: Buffer) -> Result {
    with_one(session, handle, |experiment| experiment.write(value_in(buffer)?).map(drop))
}

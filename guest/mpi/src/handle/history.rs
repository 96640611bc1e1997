//! Where each handle was made and freed, by which an invalid one is explained.

use alloc::collections::VecDeque;
use alloc::format;
use alloc::vec::Vec;
use core::cell::RefCell;

use wasmpi_table::constants::*;

use super::kinds::{GENERATION_MASK, INDEX_BITS, INDEX_MASK, KIND_SHIFT, Kind, WILD};
use super::naming;
use super::parameters::parameter_with;
use crate::edge::frame::{self, Procedure};
use crate::edge::global::Global;
use crate::error;
use crate::errors::{Error, Site};

/// Freed places wait in a queue of this length, so that a stale handle is recognised until at
/// least a thousand more have been freed.
const QUARANTINE: usize = 8;

const KINDS: usize = Kind::Win as usize + 1;

/// The call that makes a handle, and where the program made that.
pub type Origin = (&'static Procedure, Site);

/// The history of one place in a table.
#[derive(Clone, Copy)]
struct Record {
    /// The latest handle that named this place.
    handle: u32,
    live: bool,
    /// The program need not free it.
    is_exempt: bool,
    origin: &'static Procedure,
    made: Site,
    freed: Site,
}

impl Record {
    #[inline(always)]
    fn new(handle: u32, (origin, made): Origin) -> Record {
        Record { handle, live: true, is_exempt: false, origin, made, freed: 0 }
    }
}

/// What is known about the handles of one kind, whatever they stand for.
struct History {
    records: Vec<Record>,
    vacant: VecDeque<u32>,
}

impl History {
    /// The next generation of the place that has been vacant longest.
    #[inline(always)]
    fn reuse(&mut self) -> Option<u32> {
        let old = self.vacant.pop_front()?;
        Some((old & !GENERATION_MASK) | ((old + (1 << INDEX_BITS)) & GENERATION_MASK))
    }

    /// The handle of a new place or, if there can be no more, of any vacant one.
    #[cold]
    fn extend(&mut self, kind: Kind, origin: Origin) -> Option<u32> {
        if self.records.len() > INDEX_MASK as usize {
            return self.reuse();
        }
        let handle = (kind as u32) << KIND_SHIFT | self.records.len() as u32;
        self.records.push(Record::new(handle, origin));
        Some(handle)
    }
}

static HISTORIES: Global<[RefCell<History>; KINDS]> = Global(
    [const { RefCell::new(History { records: Vec::new(), vacant: VecDeque::new() }) }; KINDS],
);

#[inline(always)]
pub(super) fn index(handle: u32) -> usize {
    (handle & INDEX_MASK) as usize
}

fn record(handle: u32) -> Option<Record> {
    let history = HISTORIES[Kind::of(handle)? as usize].borrow();
    history.records.get(index(handle)).copied().filter(|_| handle >> KIND_SHIFT != 0)
}

/// The procedure that made a handle, also one that has just been freed.
pub fn origin(handle: u32) -> Option<&'static str> {
    record(handle).filter(|record| record.handle == handle).map(|r| r.origin.name)
}

/// Where a handle was made, or 0.
pub fn site(handle: u32) -> Site {
    record(handle).filter(|record| record.handle == handle).map_or(0, |record| record.made)
}

/// Gives `None` if the rank has all the handles of this kind that it can have.
#[inline(always)]
pub(super) fn issue(kind: Kind, origin: Origin) -> Option<u32> {
    let history = &mut *HISTORIES[kind as usize].borrow_mut();
    let handle = match history.vacant.len() > QUARANTINE {
        true => history.reuse()?,
        false => history.extend(kind, origin)?,
    };
    history.records[index(handle)] = Record::new(handle, origin);
    Some(handle)
}

#[cold]
pub(super) fn exhausted(kind: Kind) -> Error {
    let (noun, limit) = (kind.noun(), INDEX_MASK + 1);
    error!(MPI_ERR_OTHER, "the rank has reached its limit of {limit} {noun}s")
}

#[inline(always)]
pub(super) fn retire(kind: Kind, handle: u32) {
    let mut history = HISTORIES[kind as usize].borrow_mut();
    let record = &mut history.records[index(handle)];
    (record.live, record.freed) = (false, frame::site());
    history.vacant.push_back(handle);
    if matches!(kind, Kind::Comm | Kind::Datatype | Kind::Win) {
        naming::forget(handle);
    }
}

/// Says why `handle` does not stand for an object of this kind.
#[cold]
pub fn invalid(kind: Kind, handle: u32) -> Error {
    let (class, noun) = (kind.class(), kind.noun());
    let name = parameter_with(b'H', handle.into()).unwrap_or("a handle");
    match (handle_name(handle), Kind::of(handle).zip(record(handle))) {
        (Some(constant), _) => {
            error!(class, "{name} is {constant}, which is not a valid {noun} here")
        }
        (_, Some((other, _))) if other != kind => {
            error!(class, "{name} is not a valid {noun}, but the handle of a {}", other.noun())
        }
        (_, Some((_, record))) => {
            let error = error!(class, "{name} is not a valid {noun}: it has been freed");
            if record.handle != handle {
                return error;
            }
            error.remark(record.made, "it was made here").remark(record.freed, "it was freed here")
        }
        _ => {
            let value = if handle == WILD { "its value".into() } else { format!("{handle:#x}") };
            error!(class, "{name} is not a valid {noun}: {value} is not a handle")
                .help("check that the variable was initialized")
        }
    }
}

pub(super) fn exempt(kind: Kind, handle: u32) {
    HISTORIES[kind as usize].borrow_mut().records[index(handle)].is_exempt = true;
}

/// Visits, once, each handle that the program has yet to free, with where and by what it was made.
pub fn for_each_leak(kind: Kind, mut visit: impl FnMut(u32, Site, &'static str)) {
    for record in &mut HISTORIES[kind as usize].borrow_mut().records {
        if record.live && !core::mem::replace(&mut record.is_exempt, true) {
            visit(record.handle, record.made, record.origin.name);
        }
    }
}

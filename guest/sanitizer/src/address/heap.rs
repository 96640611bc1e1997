//! Heap blocks, with red zones around them, which are not used again soon after they are freed.

use alloc::collections::VecDeque;

use wasmpi_mpi::edge::sanitizer::Watch;
use wasmpi_mpi::prelude::*;

use super::edge::descriptors::{FortranArray, Kind, Line, Type};
use super::edge::{raw, shadow};
use super::objects::{self, Ending, Home, Object};

pub const ALIGNMENT: usize = 16;

/// How much of a block gets the pattern. To fill it all would make a reservation take real memory.
const MOST_FILLED: usize = 256 << 10;
/// Freed blocks are kept up to half the size of the live ones, or up to this.
const LEAST_QUARANTINE: usize = 1 << 20;
/// What the sanitizer's own record of a block takes, roughly.
const RECORD_BYTES: usize = 128;

static QUARANTINE: Global<RefCell<VecDeque<Rc<Object>>>> = Global(RefCell::new(VecDeque::new()));
static QUARANTINED_BYTES: Global<Cell<usize>> = Global(Cell::new(0));
static LIVE_BYTES: Global<Cell<usize>> = Global(Cell::new(0));
/// The block that was allocated last, until it is given a type.
static NEWEST: Global<Cell<usize>> = Global(Cell::new(0));

/// An object in a block of its own, or nothing if there is no memory.
pub fn place(alignment: usize, size: usize, home: Home) -> Option<Rc<Object>> {
    let before = alignment.max(ALIGNMENT).max((size / 64).min(256).next_power_of_two());
    let length = before.checked_add(size)?.checked_add((size / 8).clamp(32, 4096))?;
    let alignment = alignment.max(ALIGNMENT);
    let mut block = (length < 1 << 32).then(|| raw::allocate(alignment, length))?;
    if block == 0 {
        release(0, 0);
        block = raw::allocate(alignment, length);
    }
    let (start, zone, ending, ty) =
        (block + before, block..block + length, None.into(), None.into());
    (block != 0).then(|| {
        LIVE_BYTES.set(LIVE_BYTES.get() + length);
        // As `malloc_usable_size` reads it.
        raw::store(start - 8, size << 3 | 4);
        objects::add(Object { start, size: size.into(), zone, home, ending, ty })
    })
}

pub fn allocate(alignment: usize, size: usize, is_fresh: bool) -> usize {
    let Some(object) = place(alignment, size, Home::Heap(Line::noted())) else { return 0 };
    if is_fresh {
        raw::unset(object.start, size, MOST_FILLED);
    }
    NEWEST.set(object.start);
    object.start
}

/// Ends an object of `place`. Its block stays unused for good if other ranks may still reach it.
pub fn retire(object: Rc<Object>, ending: Ending) {
    if object.finish(ending) {
        LIVE_BYTES.set(LIVE_BYTES.get() - object.zone.len());
        QUARANTINED_BYTES.set(QUARANTINED_BYTES.get() + object.zone.len() + RECORD_BYTES);
        QUARANTINE.borrow_mut().push_back(object);
        release(LEAST_QUARANTINE.max(LIVE_BYTES.get() / 2), 1);
    }
}

/// Frees the oldest blocks until there are only so many bytes, or so many blocks.
fn release(bytes: usize, blocks: usize) {
    while QUARANTINED_BYTES.get() > bytes && QUARANTINE.borrow().len() > blocks {
        let Some(object) = QUARANTINE.borrow_mut().pop_front() else { return };
        QUARANTINED_BYTES.set(QUARANTINED_BYTES.get() - object.zone.len() - RECORD_BYTES);
        objects::remove(&object);
        raw::free(object.zone.start);
    }
}

/// The live block at `address`. Nothing for a block of the library's own, or from before the start.
fn block_to_free(address: usize) -> Option<Rc<Object>> {
    let object = objects::at(address)?;
    let (kind, message, help) = match (object.home, object.ending.get()) {
        (Home::Heap(_), None) if address == object.start => return Some(object),
        (Home::Heap(_), _) if address == object.start => (
            "double-free",
            format!("double free: {object} is freed again"),
            "free each block once, and set the pointer to null then",
        ),
        (Home::Heap(_), _) => (
            "invalid-free",
            format!(
                "invalid free: the pointer is at byte {} of {object}",
                address.wrapping_sub(object.start) as isize
            ),
            "free the pointer that the allocation returned",
        ),
        _ => (
            "invalid-free",
            format!("invalid free: {object} is not on the heap"),
            "free only what was allocated",
        ),
    };
    object.remark(Finding::new(kind, message)).help(help).fail(None)
}

pub fn free(address: usize) {
    match block_to_free(address) {
        Some(object) => retire(object, Ending::Freed),
        None => raw::free(address),
    }
}

/// A block always moves, so that a pointer to its old place shows.
pub fn resize(address: usize, size: usize) -> usize {
    if address == 0 {
        return allocate(ALIGNMENT, size, Line::takes_fresh_block());
    }
    let Some(old) = block_to_free(address) else { return raw::resize(address, size) };
    let moved = allocate(ALIGNMENT, size, Line::takes_fresh_block());
    let span = |address, size: usize| Span::new(address, size as u32).filter(|_| address != 0);
    if let Some((to, from)) = span(moved, size).zip(span(address, old.size.get())) {
        to.copy_from(from);
        // It may hold several types, so a new pointer to it proves nothing.
        NEWEST.set(0);
        objects::at(moved).inspect(|new| new.ty.set(old.ty.get()));
        retire(old, Ending::Freed);
    }
    moved
}

/// Gives the newest block its type, if it is at `address` and has one of these sizes. A pool, which
/// returns a part of its block, does not pass for an allocator then.
pub fn give_type(address: usize, ty: &'static Type, sizes: [usize; 3]) -> bool {
    let newest = (address == NEWEST.get()).then(|| objects::at(NEWEST.take())).flatten();
    let fits =
        |it: &Rc<Object>| sizes.contains(&it.size.get()) && it.size.get().is_multiple_of(ty.size);
    newest.filter(fits).inspect(|object| object.ty.set(Some(ty))).is_some()
}

/// After `ALLOCATE`.
pub fn describe_fortran(array: &FortranArray, is_fresh: bool) {
    /// By flang's `CFI_type_t`.
    static TYPES: Global<[(u8, Type); 8]> = Global([
        (8, Type::scalar(c"integer(kind=2)", Kind::Integer, 2)),
        (9, Type::scalar(c"integer", Kind::Integer, 4)),
        (10, Type::scalar(c"integer(kind=8)", Kind::Integer, 8)),
        (14, Type::scalar(c"logical", Kind::Logical, 4)),
        (27, Type::scalar(c"real", Kind::Real, 4)),
        (28, Type::scalar(c"real(kind=8)", Kind::Real, 8)),
        (34, Type::scalar(c"complex", Kind::Real, 4)),
        (35, Type::scalar(c"complex(kind=8)", Kind::Real, 8)),
    ]);
    // With STAT=, the statement may have failed because the array was allocated before.
    let Some(object) = objects::at(NEWEST.take()).filter(|it| it.start == array.address) else {
        return;
    };
    let Some((_, ty)) = TYPES.0.iter().find(|it| it.0 == array.type_code) else { return };
    object.ty.set(Some(ty));
    // The run-time library keeps a word of its own after a pointer's target.
    let size = array.size().min(object.size.get());
    shadow::mark(object.start + size..object.end(), Watch::Everything);
    object.size.set(size);
    if is_fresh {
        raw::unset(object.start, size, MOST_FILLED);
    }
}

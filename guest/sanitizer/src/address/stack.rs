//! The frames that hold functions' variables in place of the stack, and their arrays of variable length.

use alloc::collections::VecDeque;

use wasmpi_mpi::edge::sanitizer::Watch;
use wasmpi_mpi::prelude::*;

use super::edge::descriptors::{Layout, Variable};
use super::edge::{raw, shadow};
use super::heap;
use super::objects::{self, Ending, Home, Object};

/// How many later calls of a function a pointer into its frame is caught after.
const FRAMES_RESTING: usize = 4;
/// Past this size, one rests.
const LARGE_FRAME: usize = 64 << 10;
/// How much of a variable gets the pattern.
const MOST_FILLED: usize = 4 << 10;
/// The part of the gap between two variables that counts as lying before the second.
const BEFORE: usize = 16;

pub struct Frame {
    base: usize,
    layout: &'static Layout,
    objects: Vec<Rc<Object>>,
}

pub enum Entry {
    Frame(Frame),
    Array(Rc<Object>),
}

/// Innermost last, each with its address on the real stack. An exception or a `longjmp` leaves entries
/// behind, which are ended when that shows.
pub type Stack = Vec<(usize, Entry)>;

/// The running thread's.
pub static STACK: Global<RefCell<Stack>> = Global(RefCell::new(Vec::new()));
/// For each function, its frames that are not in use, oldest first.
static POOLS: Global<RefCell<Vec<VecDeque<Frame>>>> = Global(RefCell::new(Vec::new()));

fn out_of_memory() -> ! {
    Finding::new("library-failure", "there is no memory left for a function's variables".into())
        .help("allow more with --memory, or run without --check")
        .fail(None)
}

impl Frame {
    #[cold]
    fn new(layout: &'static Layout) -> Frame {
        let (base, variables) = (raw::allocate(layout.alignment, layout.size), layout.variables());
        if base == 0 {
            out_of_memory();
        }
        shadow::mark(base..base + layout.size, Watch::Everything);
        let object = |(index, variable): (usize, &'static Variable)| {
            let start = if index == 0 { 0 } else { variable.offset - BEFORE };
            let end = variables.get(index + 1).map_or(layout.size, |next| next.offset - BEFORE);
            let object = Object::local(base + variable.offset, base + start..base + end, variable);
            object.ending.set(Some((Ending::OutOfScope, None)));
            objects::add(object)
        };
        Frame { base, layout, objects: variables.iter().enumerate().map(object).collect() }
    }

    fn retire(self) {
        let mut is_free = true;
        for object in &self.objects {
            match object.ending.get() {
                None => is_free &= object.finish(Ending::Returned),
                Some((_, line)) => object.ending.set(Some((Ending::Returned, line))),
            }
        }
        if is_free {
            POOLS.borrow_mut()[self.layout.pool.get() - 1].push_back(self);
        }
    }
}

fn begin(object: &Object, variable: &'static Variable) {
    object.ending.set(None);
    object.ty.set(variable.ty);
    shadow::mark(object.bytes(), Watch::Nothing);
    raw::unset(object.start, object.size.get(), MOST_FILLED);
}

/// Ends the innermost entries for as long as they satisfy `is_over`.
fn pop_while(is_over: impl Fn(usize, &Entry) -> bool) {
    loop {
        let popped = STACK.borrow_mut().pop_if(|(depth, entry)| is_over(*depth, entry));
        match popped {
            Some((_, Entry::Frame(frame))) => frame.retire(),
            Some((_, Entry::Array(object))) => heap::retire(object, Ending::OutOfScope),
            None => return,
        }
    }
}

pub fn enter(layout: &'static Layout, depth: usize) -> usize {
    pop_while(|other, _| other <= depth);
    let rested = {
        let pools = &mut *POOLS.borrow_mut();
        if layout.pool.get() == 0 {
            pools.push(VecDeque::new());
            layout.pool.set(pools.len());
        }
        let pool = &mut pools[layout.pool.get() - 1];
        let resting = if layout.size > LARGE_FRAME { 1 } else { FRAMES_RESTING };
        if pool.len() > resting { pool.pop_front() } else { None }
    };
    let frame = rested.unwrap_or_else(|| Frame::new(layout));
    let variables = frame.objects.iter().zip(layout.variables());
    variables.filter(|it| !it.1.is_scoped()).for_each(|(object, variable)| begin(object, variable));
    let base = frame.base;
    STACK.borrow_mut().push((depth, Entry::Frame(frame)));
    base
}

fn is_frame(entry: &Entry, base: usize) -> bool {
    matches!(entry, Entry::Frame(frame) if frame.base == base)
}

pub fn leave(base: usize) {
    pop_while(|_, entry| !is_frame(entry, base));
    pop_while(|_, entry| is_frame(entry, base));
}

fn with_variable(base: usize, index: usize, change: impl FnOnce(&Object, &'static Variable)) {
    if let Some((_, Entry::Frame(frame))) = STACK.borrow().iter().rfind(|it| is_frame(&it.1, base))
    {
        change(&frame.objects[index], &frame.layout.variables()[index]);
    }
}

pub fn begin_scope(base: usize, index: usize) {
    with_variable(base, index, begin);
}

pub fn end_scope(base: usize, index: usize) {
    with_variable(base, index, |object, _| {
        if object.ending.get().is_none() {
            object.finish(Ending::OutOfScope);
        }
    });
}

pub fn add_array(
    variable: &'static Variable,
    size: usize,
    alignment: usize,
    depth: usize,
) -> usize {
    let object =
        heap::place(alignment, size, Home::Stack(variable)).unwrap_or_else(|| out_of_memory());
    begin(&object, variable);
    let start = object.start;
    // An empty array has the address of whatever is next above it.
    STACK.borrow_mut().push((depth - usize::from(size == 0), Entry::Array(object)));
    start
}

pub fn unwind(depth: usize) {
    pop_while(|other, _| other < depth);
}

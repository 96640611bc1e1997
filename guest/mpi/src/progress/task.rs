//! The executor on which schedules run.
//!
//! A schedule is an `async fn` over `Operation`s. A blocking call runs it in place, with
//! `progress::block_on`; a nonblocking one spawns it, and every later wait or test moves it on. Wakers are
//! not used: an operation remembers which task awaits it.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use crate::edge::callback::{Arguments, Callback, Returned};
use crate::edge::global::Global;
use crate::edge::host::transport;

/// An index into the spawned tasks, or one of the two values below.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TaskId(u32);

const OUTSIDE: TaskId = TaskId(u32::MAX);
pub(super) const FOREGROUND: TaskId = TaskId(u32::MAX - 1);

/// An operation that has not completed, as a wait sees it when it says what it is waiting for.
#[derive(Clone, Copy)]
pub struct Pending {
    pub(super) token: transport::Token,
    pub(super) owner: TaskId,
}

struct Spawned {
    /// `None` while it runs, and once it has ended.
    future: Option<Pin<Box<dyn Future<Output = ()>>>>,
    queued: bool,
    /// Its turn came while it was running, from a call that one of its callbacks made.
    missed: bool,
}

struct Executor {
    tasks: Vec<Spawned>,
    vacant: Vec<TaskId>,
    ready: VecDeque<TaskId>,
    /// Those that wait in `until`.
    watching: Vec<TaskId>,
}

static EXECUTOR: Global<RefCell<Executor>> = Global(RefCell::new(Executor {
    tasks: Vec::new(),
    vacant: Vec::new(),
    ready: VecDeque::new(),
    watching: Vec::new(),
}));
static CURRENT: Global<Cell<TaskId>> = Global(Cell::new(OUTSIDE));
static ALIVE: Global<Cell<u32>> = Global(Cell::new(0));
static RUNNING: Global<Cell<bool>> = Global(Cell::new(false));
static WAKES: Global<Cell<u32>> = Global(Cell::new(0));

#[inline(always)]
pub(super) fn current() -> TaskId {
    CURRENT.get()
}

#[inline(always)]
pub fn any_alive() -> bool {
    ALIVE.get() != 0
}

/// Changes whenever something has happened that a waiter should look at.
#[inline(always)]
pub fn wakes() -> u32 {
    WAKES.get()
}

#[inline(always)]
pub(super) fn wake(id: TaskId) {
    WAKES.set(WAKES.get().wrapping_add(1));
    if id.0 < FOREGROUND.0 {
        enqueue(id);
    }
}

#[inline(never)]
fn enqueue(id: TaskId) {
    let executor = &mut *EXECUTOR.borrow_mut();
    if !core::mem::replace(&mut executor.tasks[id.0 as usize].queued, true) {
        executor.ready.push_back(id);
    }
}

pub(super) fn poll_as<T>(id: TaskId, future: Pin<&mut dyn Future<Output = T>>) -> Poll<T> {
    let outer = CURRENT.replace(id);
    let poll = future.poll(&mut Context::from_waker(Waker::noop()));
    CURRENT.set(outer);
    poll
}

/// Runs every task that can go on. It does nothing inside a task: the loop that is running that
/// task will come to the others.
#[inline(always)]
pub(super) fn run_ready() {
    if any_alive() && !RUNNING.replace(true) {
        while run_next().is_some() {}
        RUNNING.set(false);
    }
}

/// Runs the program's own code, as if no task were running. If it never returns, the task that
/// called it is as good as ended.
#[inline(always)]
pub fn suspended<T>(body: impl FnOnce() -> T) -> T {
    let (current, running) = (CURRENT.replace(OUTSIDE), RUNNING.replace(false));
    ALIVE.update(|alive| alive - u32::from(running));
    let result = body();
    ALIVE.update(|alive| alive + u32::from(running));
    CURRENT.set(current);
    RUNNING.set(running);
    result
}

impl Callback {
    /// Calls it with a tuple of arguments; `R` is `i32` or `()`. The rank traps if it is not a
    /// function of that signature.
    pub fn call<R: Returned>(self, arguments: impl Arguments) -> R {
        suspended(|| self.enter(arguments))
    }
}

fn run_next() -> Option<()> {
    let (id, future) = {
        let executor = &mut *EXECUTOR.borrow_mut();
        let id = executor.ready.pop_front()?;
        let task = &mut executor.tasks[id.0 as usize];
        (task.queued, task.missed) = (false, task.future.is_none());
        (id, task.future.take())
    };
    if let Some(mut future) = future {
        if poll_as(id, future.as_mut()).is_pending() {
            EXECUTOR.borrow_mut().tasks[id.0 as usize].future = Some(future);
            if EXECUTOR.borrow().tasks[id.0 as usize].missed {
                wake(id);
            }
        } else {
            drop(future);
            EXECUTOR.borrow_mut().vacant.push(id);
            ALIVE.set(ALIVE.get() - 1);
            notify();
        }
    }
    Some(())
}

/// A spawned schedule. Dropping this lets it run on unobserved.
pub struct Task<T> {
    id: TaskId,
    output: Rc<RefCell<Option<T>>>,
}

/// Starts a schedule, and runs it until it first has to wait.
pub fn spawn<T: 'static>(future: impl Future<Output = T> + 'static) -> Task<T> {
    let output = Rc::new(RefCell::new(None));
    let place = output.clone();
    // Boxed first: an `async` block holds a future that it awaits twice over.
    let future = Box::pin(future);
    let id = launch(Box::pin(async move { drop(place.replace(Some(future.await))) }));
    Task { id, output }
}

fn launch(future: Pin<Box<dyn Future<Output = ()>>>) -> TaskId {
    let id = {
        let executor = &mut *EXECUTOR.borrow_mut();
        let id = executor.vacant.pop().unwrap_or_else(|| {
            executor.tasks.push(Spawned { future: None, queued: false, missed: false });
            TaskId(executor.tasks.len() as u32 - 1)
        });
        executor.tasks[id.0 as usize].future = Some(future);
        id
    };
    ALIVE.set(ALIVE.get() + 1);
    wake(id);
    run_ready();
    id
}

impl<T> Task<T> {
    pub fn is_done(&self) -> bool {
        self.output.borrow().is_some()
    }

    /// What it gave, once it has ended.
    pub fn output(&self) -> Option<T>
    where
        T: Clone,
    {
        self.output.borrow().clone()
    }

    pub fn awaits(&self, pending: Pending) -> bool {
        pending.owner == self.id && !self.is_done()
    }
}

/// Waits, in a schedule, for something other than an operation. The condition is tested again
/// whenever a task ends or `notify` is called.
pub async fn until(mut condition: impl FnMut() -> bool) {
    poll_fn(|_| {
        if condition() {
            return Poll::Ready(());
        }
        if current() != FOREGROUND {
            EXECUTOR.borrow_mut().watching.push(current());
        }
        Poll::Pending
    })
    .await;
}

/// Has every `until` test its condition again.
pub fn notify() {
    wake(FOREGROUND);
    let watching = core::mem::take(&mut EXECUTOR.borrow_mut().watching);
    watching.into_iter().for_each(wake);
}

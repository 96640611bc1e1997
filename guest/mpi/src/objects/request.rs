//! Requests: what stands behind the handle, and how a chapter makes one.
//! The calls that complete them are in `point_to_point`.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::any::Any;
use core::cell::Cell;

use wasmpi_bindings::transport::{self, Meeting, Pattern, SendMode};
use wasmpi_table::constants::*;

use super::comm::Comm;
use super::errhandler::Target;
use super::status::{Status, conclude, status_of};
use crate::edge::arguments::Out;
use crate::edge::memory::Span;
use crate::errors::Result;
use crate::handle::{CommHandle, InfoHandle, RequestHandle, Table};
use crate::progress::task::{self, Task};
use crate::progress::{self, Checkpoint, Envelope, Operation, Pending};
use crate::{ensure, error};

/// Work that a request stands for.
pub trait Activity: Any {
    /// It does not ask the host.
    fn is_done(&self) -> bool;

    /// The outcome, once it is done. `MPI_Request_get_status` may ask more than once.
    fn conclude(&self) -> (Status, Result);

    /// Whether it is waiting for this operation.
    fn awaits(&self, pending: Pending) -> bool;

    fn cancel(&self) -> Result {
        Err(error!(
            MPI_ERR_REQUEST,
            "only point-to-point and generalized requests can be cancelled"
        ))
    }

    /// The program has completed the request.
    fn release(&self) -> Result {
        Ok(())
    }

    /// The program frees the request without completing it. The work must go on.
    fn detach(self: Rc<Self>) -> Result {
        Ok(())
    }

    /// Whether the handle must stay valid if the request is freed now. The work then removes it.
    fn needs_handle(&self) -> bool {
        false
    }
}

/// What a persistent request does each time that it is started.
pub trait Persistent: Any {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>>;
}

#[derive(Clone)]
pub struct Request {
    /// `None` while a persistent request is inactive.
    pub activity: Option<Rc<dyn Activity>>,
    pub persistent: Option<Rc<dyn Persistent>>,
    /// Where errors in starting and completing it are raised.
    pub target: Option<Rc<Target>>,
}

/// What a request's handle stands for.
pub enum Entry {
    /// The usual send or receive. It needs no allocation as long as only waits look at it.
    Direct(Transfer, Rc<Target>),
    General(Request),
}

pub static REQUESTS: Table<RequestHandle, Entry> = Table::new();

impl Entry {
    #[inline]
    fn general(&mut self) -> &mut Request {
        if let Entry::Direct(transfer, target) = self {
            let activity: Rc<dyn Activity> = Rc::new(transfer.take());
            let (activity, target) = (Some(activity), Some(target.clone()));
            *self = Entry::General(Request { activity, persistent: None, target });
        }
        let Entry::General(request) = self else { unreachable!() };
        request
    }
}

/// Reads or changes a request in place. `change` must not use any other.
#[inline]
pub fn update<R>(handle: RequestHandle, change: impl FnOnce(&mut Request) -> R) -> Result<R> {
    REQUESTS.update(handle, |entry| change(entry.general()))
}

/// As `update`, without the cost of an error if there is no request.
#[inline]
pub fn visit<R>(handle: RequestHandle, change: impl FnOnce(&mut Request) -> R) -> Option<R> {
    REQUESTS.visit(handle, |entry| change(entry.general()))
}

pub fn get(handle: RequestHandle) -> Result<Request> {
    update(handle, |request| request.clone())
}

/// A request for work that has begun.
pub fn publish(activity: Rc<dyn Activity>, target: Option<&Rc<Target>>) -> Result<RequestHandle> {
    let request = Request { activity: Some(activity), persistent: None, target: target.cloned() };
    REQUESTS.insert(Entry::General(request))
}

/// An inactive persistent request.
pub fn publish_persistent(plan: Rc<dyn Persistent>, target: &Rc<Target>) -> Result<RequestHandle> {
    let request = Request { activity: None, persistent: Some(plan), target: Some(target.clone()) };
    REQUESTS.insert(Entry::General(request))
}

/// A request that a schedule completes, with the status that it gives.
pub fn spawn(
    target: Option<&Rc<Target>>,
    schedule: impl Future<Output = Result<Status>> + 'static,
) -> Result<RequestHandle> {
    publish(Rc::new(Scheduled { task: task::spawn(schedule), collective: false }), target)
}

/// A request whose work is already done.
pub fn completed(target: Option<&Rc<Target>>, status: Status) -> Result<RequestHandle> {
    publish(Rc::new(status), target)
}

/// Concludes the work of a freed request once `done` has ended. Nothing can return an error of that
/// work, so the standard makes it fatal.
pub fn finish_unobserved(activity: Rc<dyn Activity>, done: impl Future<Output = ()> + 'static) {
    task::spawn(async move {
        done.await;
        if let (_, Err(error)) = activity.conclude() {
            Target::new(CommHandle::NULL).handle_error(error);
        }
    });
}

impl Activity for Status {
    fn is_done(&self) -> bool {
        true
    }

    fn conclude(&self) -> (Status, Result) {
        (*self, Ok(()))
    }

    fn awaits(&self, _: Pending) -> bool {
        false
    }

    fn cancel(&self) -> Result {
        Ok(())
    }
}

struct Scheduled {
    task: Task<Result<Status>>,
    collective: bool,
}

impl Scheduled {
    fn collective(
        schedule: impl Future<Output = Result> + 'static,
        checkpoint: Option<Checkpoint>,
    ) -> Rc<dyn Activity> {
        let schedule = Box::pin(schedule);
        let task = task::spawn(async move {
            let result = schedule.await;
            checkpoint.map_or_else(Operation::done, Checkpoint::start).await;
            result.map(|()| Status::EMPTY)
        });
        Rc::new(Scheduled { task, collective: true })
    }
}

impl Activity for Scheduled {
    fn is_done(&self) -> bool {
        self.task.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        match self.task.output().expect("the task has ended") {
            Ok(status) => (status, Ok(())),
            Err(error) => (Status::EMPTY, Err(error)),
        }
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.task.awaits(pending)
    }

    /// Cancelling other work is allowed, and never in time.
    fn cancel(&self) -> Result {
        ensure!(!self.collective, MPI_ERR_REQUEST, "a collective operation cannot be cancelled");
        Ok(())
    }

    fn detach(self: Rc<Self>) -> Result {
        let busy = self.collective && !self.is_done();
        ensure!(!busy, MPI_ERR_REQUEST, "an active collective request cannot be freed");
        Ok(())
    }
}

/// How a collective was called: the last argument of a `three-forms` function.
#[derive(Clone, Copy)]
pub enum Form {
    Blocking,
    Nonblocking(Out<RequestHandle>),
    Persistent(InfoHandle, Out<RequestHandle>),
}

/// A persistent collective. Its starts are announced only to keep pace, in a context of their own.
struct Repeated<S> {
    schedule: S,
    next: Cell<Meeting>,
}

impl<S: AsyncFn() -> Result + 'static> Persistent for Repeated<S> {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        let start = self.next.get();
        self.next.set(Meeting { sequence: start.sequence.wrapping_add(1), ..start });
        let checkpoint = Checkpoint::of(&start).filter(|_| transport::announce(start));
        Ok(Scheduled::collective(async move { (self.schedule)().await }, checkpoint))
    }
}

impl Form {
    /// Runs a schedule now, in the background, or at each `MPI_Start`. Check the arguments, the
    /// info among them, and announce the call first. Let the schedule read the program's buffers.
    pub fn run(self, comm: &Comm, schedule: impl AsyncFn() -> Result + 'static) -> Result {
        match self {
            Form::Persistent(_, request) => {
                let plan = Repeated { schedule, next: Cell::new(comm.first_start()) };
                request.set(publish_persistent(Rc::new(plan), &comm.target)?);
                Ok(())
            }
            _ => self.run_once(comm, async move { schedule().await }),
        }
    }

    /// `run` for work that cannot be repeated, such as a `Comm::collect`.
    ///
    /// # Panics
    ///
    /// If the form is persistent.
    pub fn run_once(self, comm: &Comm, schedule: impl Future<Output = Result> + 'static) -> Result {
        match self {
            Form::Blocking => progress::block_on(schedule),
            Form::Nonblocking(request) => {
                let activity = Scheduled::collective(schedule, comm.checkpoint.take());
                request.set(publish(activity, Some(&comm.target))?);
                Ok(())
            }
            Form::Persistent(..) => unreachable!("a persistent schedule must be repeatable"),
        }
    }
}

/// A send or a receive of contiguous data.
pub struct Transfer {
    pub operation: Operation,
    /// The length of a receive's buffer. `None` for a send.
    pub room: Option<u32>,
}

impl Transfer {
    #[inline(always)]
    pub fn send(envelope: Envelope, data: Span, mode: SendMode) -> Transfer {
        Transfer { operation: Operation::send_cancellable(envelope, data, mode), room: None }
    }

    #[inline(always)]
    pub fn receive(pattern: Pattern, room: Span) -> Transfer {
        Transfer { operation: Operation::receive_in_burst(pattern, room), room: Some(room.len()) }
    }

    /// Moves it out, and leaves one that is done.
    fn take(&mut self) -> Transfer {
        core::mem::replace(self, Transfer { operation: Operation::done(), room: None })
    }

    /// Its status, if it has succeeded. It was not cancelled, since only a general request can be.
    #[inline(always)]
    pub fn success(&self) -> Option<Status> {
        let completion = self.operation.completion()?;
        match self.room {
            Some(room) => (completion.length <= room).then(|| status_of(completion)),
            None => Some(Status::EMPTY),
        }
    }
}

impl Activity for Transfer {
    fn is_done(&self) -> bool {
        self.operation.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        let completion = self.operation.completion().expect("the transfer is done");
        match self.room {
            Some(room) => conclude(completion, room),
            None => (Status::without_message(completion), Ok(())),
        }
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.operation.is(pending)
    }

    fn cancel(&self) -> Result {
        self.operation.cancel();
        Ok(())
    }

    fn detach(self: Rc<Self>) -> Result {
        finish_unobserved(self.clone(), async move { _ = (&self.operation).await });
        Ok(())
    }
}

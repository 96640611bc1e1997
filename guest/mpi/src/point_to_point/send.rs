//! Sends in every mode and form.

use transport::SendMode;

use super::watch::{self, Checksum};
use super::{Message, Route, buffered, check_tag, data, direct};
use crate::check;
use crate::datatype::Data;
use crate::edge::host::races;
use crate::objects::request::{Activity, Persistent};
use crate::prelude::*;
use crate::progress::{Envelope, Pending};

/// Checks where a send goes. `None` stands for `MPI_PROC_NULL`.
#[inline(always)]
pub(super) fn envelope(comm: &Comm, dest: i32, tag: i32) -> Result<Option<Envelope>> {
    check_tag(tag)?;
    if dest == MPI_PROC_NULL {
        return Ok(None);
    }
    let destination = comm.peer(dest)?;
    Ok(Some(Envelope { context: comm.context, destination, label: comm.rank, tag }))
}

/// A send whose arguments have been checked.
#[derive(Clone)]
pub(crate) struct Outgoing {
    pub comm: Rc<Comm>,
    pub data: Data,
    /// `None` for `MPI_PROC_NULL`.
    pub envelope: Option<Envelope>,
    pub mode: SendMode,
}

impl Outgoing {
    #[inline(never)]
    pub fn new(message: Message, (dest, tag, comm): Route, mode: SendMode) -> Result<Outgoing> {
        let comm = comm.get()?;
        let data = data(dest, message)?;
        Ok(Outgoing { envelope: envelope(&comm, dest, tag)?, comm, data, mode })
    }

    /// With `copy`, the program's buffer is free again at once.
    pub fn begin(&self, copy: bool) -> Result<Sending> {
        let Some(envelope) = self.envelope else {
            return Ok(Sending {
                operation: Operation::done(),
                _packed: None,
                receiver: None,
                checksum: Cell::new(None),
            });
        };
        let (span, packed) = match self.data.contiguous() {
            Some(span) if !copy => (span, None),
            _ => self.data.pack().map(|packed| (packed.span(), Some(packed)))?,
        };
        progress::take_turn();
        if findings::checking() {
            watch::sending(&self.data);
        }
        let operation = Operation::send_cancellable(envelope, span, self.mode);
        let receiver = (self.mode == SendMode::Synchronous).then_some(envelope.destination);
        Ok(Sending { operation, _packed: packed, receiver, checksum: Cell::new(None) })
    }

    /// `begin`, for a call that returns while the buffer is still lent.
    pub fn begin_watched(&self) -> Result<Sending> {
        let sending = self.begin(false)?;
        if findings::checking() && self.envelope.is_some() {
            sending.checksum.set(Some(Checksum::of(&self.data)));
        }
        Ok(sending)
    }
}

impl Persistent for Outgoing {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        check::check_kept(&self.data);
        Ok(Rc::new(self.begin_watched()?))
    }
}

/// A send that has begun.
pub(crate) struct Sending {
    pub operation: Operation,
    _packed: Option<Scratch>,
    /// For a synchronous send, the rank that has begun to receive when it is done.
    receiver: Option<u32>,
    checksum: Cell<Option<Box<Checksum>>>,
}

impl Sending {
    fn follow_receiver(&self) {
        if let Some(receiver) = self.receiver.filter(|_| findings::checking()) {
            races::follow(receiver);
        }
    }

    /// With its request freed, there is no call before which the buffer must not change.
    pub fn forget_checksum(&self) {
        self.checksum.take();
    }
}

impl Activity for Sending {
    fn is_done(&self) -> bool {
        self.operation.is_done()
    }

    fn conclude(&self) -> (Status, Result) {
        if let Some(checksum) = self.checksum.take() {
            checksum.verify();
        }
        self.follow_receiver();
        let completion = self.operation.completion().expect("the send is done");
        (Status::without_message(completion), Ok(()))
    }

    fn awaits(&self, pending: Pending) -> bool {
        self.operation.is(pending)
    }

    fn cancel(&self) -> Result {
        self.operation.cancel();
        Ok(())
    }

    fn detach(self: Rc<Self>) -> Result {
        self.forget_checksum();
        request::finish_unobserved(self.clone(), async move { _ = (&self.operation).await });
        Ok(())
    }
}

struct BufferedPlan(Outgoing);

impl Persistent for BufferedPlan {
    fn start(self: Rc<Self>) -> Result<Rc<dyn Activity>> {
        Ok(Rc::new(buffered::send_copy(self.0.clone())?))
    }
}

#[inline(always)]
fn blocking(message: Message, route: Route, mode: SendMode) -> Result {
    #[inline(never)]
    fn general(message: Message, route: Route, mode: SendMode) -> Result {
        let sending = Outgoing::new(message, route, mode)?.begin(false)?;
        sending.operation.wait();
        sending.follow_receiver();
        Ok(())
    }
    direct::send(message, route, mode).map_or_else(|| general(message, route, mode), Ok)
}

#[inline(never)]
fn nonblocking(message: Message, route: Route, mode: SendMode) -> Result<RequestHandle> {
    let outgoing = Outgoing::new(message, route, mode)?;
    request::publish(Rc::new(outgoing.begin_watched()?), Some(&outgoing.comm.target))
}

fn persistent(message: Message, route: Route, mode: SendMode) -> Result<RequestHandle> {
    let outgoing = Outgoing::new(message, route, mode)?;
    let target = outgoing.comm.target.clone();
    request::publish_persistent(Rc::new(outgoing), &target)
}

fn blocking_copy(message: Message, route: Route, mode: SendMode) -> Result {
    buffered::send_copy(Outgoing::new(message, route, mode)?).map(drop)
}

fn nonblocking_copy(message: Message, route: Route, mode: SendMode) -> Result<RequestHandle> {
    let outgoing = Outgoing::new(message, route, mode)?;
    let target = outgoing.comm.target.clone();
    request::publish(Rc::new(buffered::send_copy(outgoing)?), Some(&target))
}

fn persistent_copy(message: Message, route: Route, mode: SendMode) -> Result<RequestHandle> {
    let outgoing = Outgoing::new(message, route, mode)?;
    let target = outgoing.comm.target.clone();
    request::publish_persistent(Rc::new(BufferedPlan(outgoing)), &target)
}

/// Defines functions that take a send's six arguments, and perhaps a request.
macro_rules! sends {
    ($($name:ident = $form:ident($mode:ident $(, $request:ident)?);)*) => {$(
        #[inline(always)]
        pub fn $name(
            buf: Buffer,
            count: i64,
            datatype: DatatypeHandle,
            dest: i32,
            tag: i32,
            comm: CommHandle,
            $($request: Out<RequestHandle>,)?
        ) -> Result {
            $form((buf, count, datatype), (dest, tag, comm), SendMode::$mode)
                $(.map(|handle| $request.set(handle)))?
        }
    )*};
}

sends! {
    send = blocking(Standard);
    ssend = blocking(Synchronous);
    bsend = blocking_copy(Buffered);
    isend = nonblocking(Standard, request);
    issend = nonblocking(Synchronous, request);
    ibsend = nonblocking_copy(Buffered, request);
    send_init = persistent(Standard, request);
    ssend_init = persistent(Synchronous, request);
    bsend_init = persistent_copy(Buffered, request);
}

//! The short way for the usual message: valid, contiguous, and in a run that is neither observed
//! nor seeded. It stays in registers, where the general way builds several structures in memory.
//!
//! Each function gives `None`, having done nothing, for any other message. The general way then
//! takes it, and words any error.

use transport::{Pattern, SendMode};

use super::receive::{conclude, pattern};
use super::send::envelope;
use super::{Message, Route};
use crate::base::operation::Pending;
use crate::base::request::Activity;
use crate::prelude::*;

#[inline(always)]
fn resolve((buf, count, datatype): Message, comm: CommHandle) -> Option<(Rc<Comm>, Span)> {
    let count = u64::from(u32::try_from(count).ok().filter(|_| call::is_plain())?);
    let datatype = datatype.committed().ok()?;
    if datatype.true_lower_bound() != 0 || !datatype.is_dense(count) {
        return None;
    }
    let length = u64::from(u32::try_from(datatype.size()).ok()?) * count;
    Some((comm.find()?, Span::new(buf.address, length.try_into().ok()?)?))
}

#[inline(always)]
fn begin_send(
    message: Message,
    (dest, tag, comm): Route,
    mode: SendMode,
) -> Option<(Rc<Comm>, Operation)> {
    let (comm, span) = resolve(message, comm)?;
    let operation = Operation::send(envelope(&comm, dest, tag).ok()??, span, mode);
    Some((comm, operation))
}

#[inline(always)]
fn resolve_receive(
    message: Message,
    (source, tag, comm): Route,
) -> Option<(Rc<Comm>, Pattern, Span)> {
    let (comm, span) = resolve(message, comm)?;
    let pattern = pattern(&comm, source, tag).ok()??;
    Some((comm, pattern, span))
}

#[inline(always)]
pub fn send(message: Message, route: Route, mode: SendMode) -> Option<()> {
    begin_send(message, route, mode)?.1.wait();
    Some(())
}

#[inline(always)]
pub fn recv(message: Message, route: Route, status: StatusOut) -> Option<Result> {
    let (_, pattern, span) = resolve_receive(message, route)?;
    Some(status.conclude(conclude(Operation::receive_and_wait(pattern, span), span.len())))
}

#[inline(always)]
pub fn isend(message: Message, route: Route, mode: SendMode) -> Option<Result<RequestHandle>> {
    let (comm, operation) = begin_send(message, route, mode)?;
    let activity = if operation.is_done() {
        request::nothing()
    } else {
        Rc::new(Transfer { operation, room: None })
    };
    Some(request::publish(activity, Some(&comm.target)))
}

#[inline(always)]
pub fn irecv(message: Message, route: Route) -> Option<Result<RequestHandle>> {
    let (comm, pattern, span) = resolve_receive(message, route)?;
    let transfer =
        Transfer { operation: Operation::receive(pattern, span, false), room: Some(span.len()) };
    Some(request::publish(Rc::new(transfer), Some(&comm.target)))
}

struct Transfer {
    operation: Operation,
    /// The length of a receive's buffer. `None` for a send.
    room: Option<u32>,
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
        request::finish_unobserved(self.clone(), async move { _ = (&self.operation).await });
        Ok(())
    }
}
